"""A verbatim slice of a document, with its place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from periscope.documents.chunking import clip, sentences
from periscope.documents.extracted import Part
from periscope.documents.sources import Source

LONGEST = 1200  # bytes of a passage that is grown beyond its chunk

_LAST_WORD = re.compile(r"(?<=\S)\s+\S{0,40}\Z")
_LINE = re.compile(r".*\n|.+")
_AT_A_STOP = re.compile(r"[.!?:。！？][\"'”’)\]」』）]*\Z|[}\]\"],\Z")  # or a JSON value's end
_WRAPPED = re.compile(r"[\w,]\n[a-z]")
_MARGIN = 200  # characters of white space between a passage and what is beside it
_MAX_CONTEXT = 800  # bytes; the names of a dozen columns under three headings take 500

Cut = Literal["", "start", "end", "both"]
_CUTS: dict[tuple[bool, bool], Cut] = {
    (False, False): "",
    (True, False): "start",
    (False, True): "end",
    (True, True): "both",
}


@dataclass(frozen=True)
class Passage:
    """`text` is the document's `[start_char:end_char]`. Lines are 1-based and inclusive."""

    path: str
    start_line: int
    end_line: int
    start_char: int
    end_char: int
    score: float
    text: str
    page: int | None = None
    location: str = ""
    focus: int = field(default=0, repr=False, compare=False)
    """The offset in the document of the sentence that matters most."""
    context: str = ""
    """What the text needs from before it: its heading, title, column names or signature."""
    ocr: bool = False
    """The text was recognised in a picture, so single characters may be wrong."""
    parts: tuple[Part, ...] = field(default=(), repr=False, compare=False)
    """Those that it touches, from which a shortened passage takes its context."""
    cut: Cut = ""
    """The side on which a sentence, row, clause or definition goes on beyond the text."""
    via: str = ""
    """The name that led here from an earlier passage, as in `"Section 5.2", from passage 1`."""
    count: int | None = None
    """For repeats: how often the file has it; in a log, with any times, numbers and names."""
    last_line: int | None = None
    """The line of the last of those."""

    @classmethod
    def at(cls, source: Source, start: int, end: int, score: float = 0, focus: int = 0) -> Passage:
        """Exactly these characters of a document."""
        document = source.document
        section = document.section_at(start)
        parts = tuple(document.outline.touching(start, end))
        count, last_line = document.repeats_at(start) or (None, None)
        return cls(
            source.path,
            document.line_at(start),
            document.line_at(max(end - 1, start)),
            start,
            end,
            score,
            document.text[start:end],
            section.page,
            section.location,
            focus,
            _context(parts, start, end, section.location),
            section.ocr,
            parts,
            _CUTS[_divides(document.text, start, 0, parts), _divides(document.text, end, 0, parts)],
            count=count,
            last_line=last_line,
        )

    def part(self, start: int, end: int) -> Passage:
        """The passage that is `text[start:end]`."""
        text = self.text[start:end]
        line = self.start_line + self.text.count("\n", 0, start)
        first, last = self.start_char + start, self.start_char + start + len(text)
        before, after = self.cut in ("start", "both"), self.cut in ("end", "both")
        if self.text[:start].strip():
            before = _divides(self.text, start, self.start_char, self.parts)
        if self.text[end:].strip():
            after = _divides(self.text, end, self.start_char, self.parts)
        return replace(
            self,
            cut=_CUTS[before, after],
            text=text,
            start_line=line,
            end_line=line + text.count("\n", 0, -1),
            start_char=first,
            end_char=last,
            context=_context(self.parts, first, last, self.location),
        )

    def stripped(self) -> Passage:
        """Without blank lines before it or white space after it. Indentation is kept."""
        if not self.text.strip():
            return self
        ink = len(self.text) - len(self.text.lstrip())
        start = self.text.rfind("\n", 0, ink) + 1
        return self.part(start if ink - start <= 40 else ink, len(self.text.rstrip()))

    def shortened(self, size: int) -> Passage:
        """At most `size` bytes of text, and as many of context."""
        short = self._around_focus(size)
        return replace(short, context=_fitted(short.context, size))

    def _around_focus(self, size: int) -> Passage:
        """The sentence that matters most, and whole neighbours that fit."""
        if len(self.text.encode()) <= size:
            return self
        if not self.text.strip():
            return self.part(0, size // 4)
        in_table = any(p.kind == "table" and p.start <= self.focus < p.end for p in self.parts)
        ranges = [m.span() for m in _LINE.finditer(self.text)] if in_table else sentences(self.text)
        focus = min(max(self.focus - self.start_char, 0), len(self.text) - 1)
        start, end = next(r for r in ranges if r[1] > focus)
        if len(self.text[start:end].encode()) > size:
            start = max(start, self.text.rfind("\n", 0, focus) + 1)
            is_far = len(self.text[start:focus].encode()) > size // 2
            if is_far and not self.text[focus].isspace():  # a few words before it will do
                near = focus - len(clip(self.text[start:focus][::-1], size // 4))
                start = self.text.find(" ", near, focus) + 1 or near
            kept = _LAST_WORD.sub("", clip(self.text[start:], size))
            return self.part(start, start + len(kept)).stripped()
        for low, high in sorted(ranges, key=lambda r: abs(r[0] - focus)):
            wider = min(low, start), max(high, end)
            if len(self.text[wider[0] : wider[1]].encode()) <= size:
                start, end = wider
        return self.part(start, end).stripped()


def _divides(text: str, at: int, base: int, parts: Sequence[Part]) -> bool:
    """Whether an offset is within something that is read as one. The text starts at `base`."""
    before, after = text[max(at - _MARGIN, 0) : at], text[at : at + _MARGIN]
    if not (before.strip() and after.strip()):
        return False
    low, high = at - len(before) + len(before.rstrip()), at + len(after) - len(after.lstrip())
    units = [(p.start - base, p.end - base) for p in parts if p.kind not in ("heading", "table")]
    if any(low <= edge <= high for unit in units for edge in unit):
        return False
    # Hard-wrapped prose goes on in a small letter. So may rows and code, which have a head.
    wrapped = text[low:high] == "\n" and _WRAPPED.fullmatch(text, low - 1, high + 1)
    in_line = "\n" not in text[low:high] or (wrapped and not any(p.head for p in parts))
    in_sentence = bool(in_line) and not _AT_A_STOP.search(before.rstrip())
    return in_sentence or any(start < at < end for start, end in units)


def _context(parts: Sequence[Part], start: int, end: int, location: str) -> str:
    lines: list[str] = []
    for part in parts:
        if part.end <= start or part.start >= end:
            continue
        is_over_most = part.start < start and part.end > (start + end) / 2
        if part.kind in ("heading", "clause") and is_over_most and part.name not in location:
            lines += [] if part.name.isdigit() else [part.name]  # which may be a mere list's
        if part.kind == "table" and part.start <= start and part.name not in location:
            lines = [line for line in lines if line not in part.name] + [part.name]
        # A doc comment comes before its signature, whose line feed a passage may lack.
        ends_before_head = part.kind == "definition" and end < part.body - 1
        is_doc_comment = ends_before_head and part.start < (start + end) / 2
        if part.head and (part.start < start or part.start == part.body or is_doc_comment):
            lines.append(part.head)
    return _fitted("\n".join(dict.fromkeys(lines)), _MAX_CONTEXT)


def _fitted(context: str, size: int) -> str:
    """The last lines that fit, which are the nearest; or else the start of the last."""
    while len(context.encode()) > size and "\n" in context:
        context = context.partition("\n")[2]
    return context if len(context.encode()) <= size else f"{clip(context, size - 3)}…"

"""A verbatim slice of a document, with its place."""

import re
from dataclasses import dataclass, field, replace

from periscope.documents.chunking import clip, sentences
from periscope.documents.sources import Source

_LAST_WORD = re.compile(r"(?<=\S)\s+\S{0,40}\Z")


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

    @classmethod
    def at(
        cls, source: Source, start: int, end: int, score: float = 0, focus: int = 0
    ) -> "Passage":
        """Exactly these characters of a document."""
        document = source.document
        section = document.section_at(start)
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
        )

    def part(self, start: int, end: int) -> "Passage":
        """The passage that is `text[start:end]`."""
        text = self.text[start:end]
        line = self.start_line + self.text.count("\n", 0, start)
        return replace(
            self,
            text=text,
            start_line=line,
            end_line=line + text.count("\n", 0, -1),
            start_char=self.start_char + start,
            end_char=self.start_char + start + len(text),
        )

    def stripped(self) -> "Passage":
        """Without blank lines before it or white space after it. Indentation is kept."""
        if not self.text.strip():
            return self
        ink = len(self.text) - len(self.text.lstrip())
        start = self.text.rfind("\n", 0, ink) + 1
        return self.part(start if ink - start <= 40 else ink, len(self.text.rstrip()))

    def shortened(self, size: int) -> "Passage":
        """At most `size` bytes: the sentence that matters most, and whole neighbours that fit."""
        if len(self.text.encode()) <= size:
            return self
        if not self.text.strip():
            return self.part(0, size // 4)
        ranges = sentences(self.text)
        focus = min(max(self.focus - self.start_char, 0), len(self.text) - 1)
        start, end = next(r for r in ranges if r[1] > focus)
        if len(self.text[start:end].encode()) > size:
            start = max(start, self.text.rfind("\n", 0, focus) + 1)
            kept = _LAST_WORD.sub("", clip(self.text[start:], size))
            return self.part(start, start + len(kept)).stripped()
        for low, high in sorted(ranges, key=lambda r: abs(r[0] - focus)):
            wider = min(low, start), max(high, end)
            if len(self.text[wider[0] : wider[1]].encode()) <= size:
                start, end = wider
        return self.part(start, end).stripped()

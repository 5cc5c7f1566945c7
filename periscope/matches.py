"""The result of `find_text`: every line that matches, counted, with repeats folded."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, count, pairwise
from typing import NamedTuple, overload

import numpy as np

from periscope.cancelling import cancellable
from periscope.documents import exclusions, logs, readers
from periscope.documents.document import Document
from periscope.documents.lines import Numbers, blocks_of, is_short, joined
from periscope.documents.matching import Pattern
from periscope.documents.passage import Passage
from periscope.documents.sources import Skipped, Source
from periscope.documents.spelling import first_few
from periscope.results import FileCount, Matches

_LONGEST = 400  # bytes of a match's text
_VALUE = 200  # characters of a value that are shown
_FEW = 3  # so few repeats are each shown
_NAMED = 3  # places that a note names


class _Shown(NamedTuple):
    lines: Numbers
    totals: Numbers
    """How many lines each stands for."""
    last_lines: Numbers


@dataclass(frozen=True)
class _Found:
    """One file's lines that match, counted from 0."""

    source: Source
    pattern: Pattern
    lines: Numbers
    spans: dict[int, tuple[int, int]]
    """For a line of converted text, its first match, which may run on into the next."""

    @cached_property
    def shown(self) -> _Shown:
        """The first line of each kind, or all of them where they are few."""
        lines, document = self.lines, self.source.document
        if len(lines) <= _FEW or document.form == "code":  # where each call is a place of its own
            return _Shown(lines, np.ones(len(lines), np.intp), lines)
        if document.form == "log":
            kinds = logs.line_kinds(document).of_line[lines]
        else:
            known: dict[str, int] = {}
            kinds = np.fromiter(map(known.setdefault, self.texts(), count()), np.intp)
        counts, firsts, lasts = logs.tally(kinds)
        kept = counts[kinds] <= _FEW
        kept[firsts[counts > 0]] = True
        totals = np.where(counts > _FEW, counts, 1)
        return _Shown(lines[kept], totals[kinds[kept]], lines[lasts[kinds[kept]]])

    def texts(self) -> Iterator[str]:
        """Of the lines."""
        for block in cancellable(blocks_of(self.source.document)):
            low, high = self.lines.searchsorted([block.line, block.line + len(block.starts)])
            yield from map(block.text, self.lines[low:high].tolist())

    def passage(self, number: int) -> Passage:
        """One of those shown: its line, or of a long one the part with the match."""
        line, total, last = (int(each[number]) for each in self.shown)
        text, start = self.source.document.text, self.source.document.line_start(line + 1)
        focus, stop = self.spans.get(line, (start, start))
        if (end := text.find("\n", stop)) < 0:
            end = len(text)
        if line not in self.spans:
            focus += next((match.start() for match in self.pattern.matches(text[start:end])), 0)
        focus = end - len(text[focus:end].lstrip()) if text[focus:end].strip() else focus
        low, high = max(start, focus - 2 * _LONGEST), min(end, focus + 2 * _LONGEST)
        passage = Passage.at(self.source, low, high, focus=focus)
        if (low, high) == (start, end):
            passage = replace(passage, cut="")
        passage = passage.shortened(_LONGEST)
        around = (own for own in passage.context.split("\n") if own not in passage.text)
        passage = replace(passage, context="\n".join(around))  # a signature is not under itself
        return replace(passage, count=total, last_line=last + 1) if total > 1 else passage


class _Passages(Sequence[Passage]):
    """Each is made when it is asked for, as there may be millions."""

    def __init__(self, files: Sequence[_Found]) -> None:
        self._files = files
        self._before = [0, *accumulate(len(file.shown.lines) for file in files)]
        self._numbers = range(self._before[-1])

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Passage: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Passage, ...]: ...
    def __getitem__(self, index: int | slice) -> Passage | tuple[Passage, ...]:
        if isinstance(index, slice):
            return tuple(map(self.__getitem__, range(len(self))[index]))
        file = bisect_right(self._before, number := self._numbers[index]) - 1
        return self._files[file].passage(number - self._before[file])


def find(sources: Sequence[Source], skipped: Sequence[Skipped], pattern: Pattern) -> Matches:
    """Files with the same content each count."""
    files: list[_Found] = []
    nearly: list[str] = []
    matching = _lines([source.document for source in sources], pattern)
    for source in cancellable(sources):
        lines, spans = matching[source.document], _typeset(source.document, pattern)
        if spans and readers.format_of(source.name) in readers.CONVERTED:
            lines = np.array([*spans])
        elif spans:  # a plain file's count is grep's
            nearly += (f"{source.path}:{n + 1}" for n in np.setdiff1d([*spans], lines))
            spans = {}
        if len(lines):
            files.append(_Found(source, pattern, lines, spans))
            files += (_Found(replace(source, path=x), pattern, lines, spans) for x in source.copies)
    counts = [FileCount(file.source.path, len(file.lines)) for file in files]
    return Matches(
        total=sum(each.count for each in counts),
        total_files=len(files),
        files=tuple(sorted(counts, key=lambda each: -each.count)),
        matches=_Passages(files),
        values=_values(files, pattern) if pattern.groups else {},
        skipped=tuple(skipped),
        note=_note(nearly, sources, skipped)
        if nearly or not files
        else _on_repeats(files, pattern),
    )


def _lines(documents: Sequence[Document], pattern: Pattern) -> dict[Document, Numbers]:
    short = tuple(filter(is_short, documents))
    blocks, firsts = joined(short)
    lines = pattern.lines(blocks)
    edges = pairwise(lines.searchsorted(firsts).tolist())
    own = (lines[low:high] - first for (low, high), first in zip(edges, firsts, strict=False))
    found = dict(zip(short, own, strict=True))
    return found | {x: pattern.lines(blocks_of(x)) for x in documents if x not in found}


def _typeset(document: Document, pattern: Pattern) -> dict[int, tuple[int, int]]:
    """In prose, each line's first occurrence of the text however it is typeset."""
    spans: dict[int, tuple[int, int]] = {}
    line = counted = 0
    for start, end in pattern.typeset(document) if document.form == "prose" else ():
        line, counted = line + document.text.count("\n", counted, start), start
        spans.setdefault(line, (start, end))
    return spans


def _values(files: Sequence[_Found], pattern: Pattern) -> dict[str, int]:
    """For each text that the named groups matched, in how many lines; the commonest first."""
    values = Counter[str]()
    for line in cancellable(line for file in files for line in file.texts()):
        own = (filter(None, map(match.group, pattern.groups)) for match in pattern.matches(line))
        values.update([*dict.fromkeys(" | ".join(texts) for texts in own)])
    del values[""]
    return dict(_shortened(values.most_common()))


def _shortened(values: Sequence[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    """Long values are cut. Those that then look like an earlier one are numbered."""
    seen = Counter[str]()
    for value, lines in values:
        if len(value) > _VALUE:
            value = f"{value[:_VALUE]}…"
            seen[value] += 1
            value += f" (different ending {seen[value]})" if seen[value] > 1 else ""
        yield value, lines


def _on_repeats(files: Sequence[_Found], pattern: Pattern) -> str:
    own = (file for file in files if file.source.document.form == "log")
    if pattern.groups or all(len(file.shown.lines) == len(file.lines) for file in own):
        return ""
    return "Lines that are shown once differ in numbers and names: a named group lists those."


def _note(nearly: Sequence[str], sources: Sequence[Source], skipped: Sequence[Skipped]) -> str:
    if nearly:
        return (
            "Not counted, as it runs over a line break or differs in spacing or quotation marks: "
            f"{first_few(nearly, _NAMED)}."
        )
    if any(item.unreadable for item in skipped):
        return "Nothing in what was read, but see what was skipped."
    if any(section.ocr for source in sources for section in source.document.sections):
        return "No line matches, but some text was recognised in pictures, and may be misspelt."
    if any(item.reason not in exclusions.NO_WORDS for item in skipped):
        return "These words are absent from all but what was skipped; it may be said in others."
    return "All the text was searched: these words are absent, though it may be said in others."

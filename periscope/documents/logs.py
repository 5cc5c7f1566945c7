"""A log as a search reads it: one entry of each kind, which stands for the rest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from periscope.cache import key
from periscope.documents import shapes
from periscope.documents.chunking import clip, cuts
from periscope.documents.corpus import per_document
from periscope.documents.document import Document, Repeats
from periscope.documents.extracted import Extracted, Part
from periscope.documents.lines import Numbers, blocks_of
from periscope.documents.matching import Pattern
from periscope.documents.readers.log import has_stamp, is_stamped

_IN_A_TRACE = re.compile(r"\s|Caused by|Traceback |During handling|[\w.$]+(?:Error|Exception)\b")
_HEAD = 400  # bytes of an entry's first line, as the context of the rest of it


@dataclass(frozen=True)
class _Entries:
    """An entry is a line, with any stack trace or other lines that go on from it."""

    offsets: Numbers
    """Where each line starts, and then the text's length."""
    first_lines: Numbers
    """Of each entry, and then the number of lines. Lines count from 0."""
    kinds: Numbers


@per_document
def line_kinds(document: Document) -> shapes.Kinds:
    """The kind of each line of a log."""
    return shapes.kinds(blocks_of(document))


@per_document
def _entries(document: Document) -> _Entries:
    text, kinds = document.text, line_kinds(document).of_line
    offsets = np.concatenate([*(block.offsets() for block in blocks_of(document)), [len(text)]])
    samples = [text[offsets[n] : offsets[n + 1]] for n in np.unique(kinds, return_index=True)[1]]
    stamped = is_stamped(text)
    opens = np.array([not _IN_A_TRACE.match(x) and (not stamped or has_stamp(x)) for x in samples])
    inked = np.flatnonzero(np.array([not line.isspace() for line in samples])[kinds])
    of_inked = kinds[inked]
    # Each entry is a run of the inked lines, and one of several lines gets a new kind.
    edges = np.concatenate([[0], np.flatnonzero(opens[of_inked[1:]]) + 1, [len(inked)]])
    of_entry, longer = of_inked[edges[:-1]], dict[bytes, int]()
    for n in np.flatnonzero(np.diff(edges) > 1).tolist():
        own = of_inked[edges[n] : edges[n + 1]].tobytes()
        of_entry[n] = longer.setdefault(own, len(samples) + len(longer))
    return _Entries(offsets, np.append(inked[edges[:-1]], len(offsets) - 1), of_entry)


class Log(Document):
    """Its chunks are the first entry of each kind.

    Entries that have one of `values`, such as an id or a time from a question, are kinds apart.
    """

    def __init__(self, whole: Document, values: Sequence[str] = ()) -> None:
        entries, text = _entries(whole), whole.text
        kinds = _told_apart(whole, values)
        _, firsts, counts = np.unique(kinds, return_index=True, return_counts=True)
        lasts = np.zeros(kinds.max() + 1, np.intp)
        lasts[kinds] = entries.first_lines[:-1]
        order = np.argsort(firsts)
        firsts, self._counts = firsts[order], counts[order]
        self._last_lines = lasts[kinds[firsts]] + 1
        self._spans = entries.offsets[entries.first_lines[np.column_stack([firsts, firsts + 1])]]
        self._chunks = [[*_chunks(text, *span)] for span in self._spans.tolist()]
        parts = (_part(text, own[0][0], own[-1][1]) for own in self._chunks if own[1:])
        digest = key(whole.digest, firsts.tolist(), self._counts.tolist()).hex()
        super().__init__(digest, Extracted(text, gaps=whole.gaps, parts=tuple(parts), form="log"))
        self._whole = whole

    @property
    def whole(self) -> Document:
        """The log with all its entries."""
        return self._whole

    def repeats_at(self, offset: int) -> Repeats | None:
        """Of the entry that holds a character."""
        number = self._spans[:, 0].searchsorted(offset, "right") - 1
        total = int(self._counts[number])
        return Repeats(total, int(self._last_lines[number])) if total > 1 else None

    def line_at(self, offset: int) -> int:
        """As the whole log has counted them."""
        return self._whole.line_at(offset)

    def _cut(self) -> NDArray[np.int64]:
        return np.array([chunk for own in self._chunks for chunk in own], np.int64)


def _told_apart(document: Document, values: Sequence[str]) -> Numbers:
    """Each entry's kind, where those that have different ones of the values differ."""
    entries, variable = _entries(document), line_kinds(document).variable
    kinds = entries.kinds
    for value in values:
        if re.search(r"\d", value) or variable.intersection(re.findall(r"[^\W_]+", value.lower())):
            lines = Pattern.of_value(value).lines(blocks_of(document))
            kinds = 2 * np.unique(kinds, return_inverse=True)[1]
            kinds[entries.first_lines.searchsorted(lines, "right") - 1] |= 1
    return kinds


def _chunks(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for low, high in pairwise(cuts(text[start:end], "log")):
        if not text[start + low : start + high].isspace():
            yield start + low, start + high


def _part(text: str, start: int, end: int) -> Part:
    head = clip(text[start : start + _HEAD], _HEAD).partition("\n")[0]
    return Part("entry", start, start + len(head), end, "", head)

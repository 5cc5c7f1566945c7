"""A text with its chunks and positions. It knows nothing of where it came from."""

import re
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from periscope.cache import Cache, key
from periscope.cancelling import cancellable, holding
from periscope.documents.chunking import code_cuts, cuts
from periscope.documents.clauses import with_clauses
from periscope.documents.extracted import Extracted, Section, digest
from periscope.documents.outline import Outline
from periscope.version import LEARNING

_WORTH_STORING = 4000  # characters: what is learnt of fewer is as quickly learnt again
_INK = re.compile(r"\S")
_STEP = 1 << 12  # characters between the places up to which lines are counted beforehand


class Repeats(NamedTuple):
    """How often a document has something, and the line at which the last starts."""

    total: int
    last_line: int


class Document:
    """Immutable. `digest` changes whenever the text or its structure do."""

    def __init__(self, digest: str, extracted: Extracted, cache: Cache | None = None) -> None:
        self.digest = digest
        self.cache = cache
        """Where what is learnt of it is kept."""
        self.text = extracted.text
        self.sections = extracted.sections
        self.gaps = extracted.gaps
        self.form = extracted.form
        self._parts = extracted.parts
        # Not a cached_property, with which two calls at once would both do the cutting.
        self._cutting = threading.Lock()
        self._bounds: NDArray[np.int64] | None = None

    @staticmethod
    def of(extracted: Extracted, cache: Cache | None = None) -> Document:
        """With the digest of what it holds."""
        return Document(digest(extracted), extracted, cache)

    @cached_property
    def outline(self) -> Outline:
        """Its parts, with the numbered clauses of prose."""
        is_prose = self.form == "prose"
        return Outline(with_clauses(self.text, self._parts) if is_prose else self._parts)

    def stored(self, name: str, compute: Callable[[], NDArray[np.int64]]) -> NDArray[np.int64]:
        """Numbers that depend on nothing but this document, from the cache if they are there."""
        if not self.cache or len(self.text) < _WORTH_STORING:
            return compute()
        place = key(name, LEARNING, self.digest)
        if not (arrays := self.cache.get_arrays(place)):
            self.cache.put_arrays(place, arrays := {name: compute()})
        return arrays[name]

    @property
    def whole(self) -> Document:
        """Itself, unless its chunks are a choice from another's text."""
        return self

    def repeats_at(self, offset: int) -> Repeats | None:
        """None, unless its chunks stand for repeats."""
        return None

    @property
    def bounds(self) -> NDArray[np.int64]:
        """Start and end of each chunk. Chunks cover the text, but for stretches of white space."""
        with holding(self._cutting):
            if self._bounds is None:
                self._bounds = self.stored("bounds", self._cut)
            return self._bounds

    def _cut(self) -> NDArray[np.int64]:
        edges = sorted({0, len(self.text), *(section.start for section in self.sections)})
        ranges = (r for edge in pairwise(edges) for r in pairwise(cancellable(self._cuts(*edge))))
        return np.array([r for r in ranges if _INK.search(self.text, *r)], np.int64).reshape(-1, 2)

    def _cuts(self, start: int, end: int) -> Iterator[int]:
        def allowed(cut: int) -> bool:
            return self.outline.allows_cut(self.text, start + cut)

        if self.form == "code" and self.outline.parts:  # which has no sections
            return code_cuts(self.text, self.outline.parts)
        check = allowed if self.outline.parts else bool
        return (start + cut for cut in cuts(self.text[start:end], self.form, check))

    def chunk(self, number: int) -> str:
        """The text of one chunk."""
        start, end = self.bounds[number]
        return self.text[start:end]

    def chunks(self) -> Iterator[str]:
        """The text of each chunk."""
        return (self.text[start:end] for start, end in self.bounds.tolist())

    @cached_property
    def _lines_before(self) -> NDArray[np.int64]:
        marks = range(0, len(self.text) + 1, _STEP)
        return np.cumsum([self.text.count("\n", max(mark - _STEP, 0), mark) for mark in marks])

    def line_at(self, offset: int) -> int:
        """The 1-based line of the character at `offset`."""
        block = offset // _STEP
        return int(self._lines_before[block]) + self.text.count("\n", block * _STEP, offset) + 1

    def line_start(self, line: int) -> int:
        """The offset at which a 1-based line starts, or the text's length past the last line."""
        block = max(int(np.searchsorted(self._lines_before, line - 1)) - 1, 0)
        offset = block * _STEP
        for _ in range(line - 1 - int(self._lines_before[block])):
            offset = self.text.find("\n", offset) + 1
            if not offset:
                return len(self.text)
        return offset

    def section_at(self, offset: int) -> Section:
        """The section that holds the character at `offset`."""
        index = bisect_right(self.sections, offset, key=lambda section: section.start)
        return self.sections[index - 1] if index else Section(0)

"""What a search came to for one question, in a form that is cached by the documents' hashes."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from periscope.documents.corpus import Corpus
from periscope.documents.passage import Passage
from periscope.method import readouts
from periscope.method.grid import Grid
from periscope.results import Cells
from periscope.search.state import State
from periscope.search.verdict import Facts


class Hit(NamedTuple):
    """A chunk, or the stretch in and around it that matters. Offsets are from the chunk's start."""

    chunk: int
    score: float
    start: int = 0
    end: int = 0
    """0 for the chunk's end."""
    focus: int = 0
    via: str = ""
    times: int | None = None
    """The passage's `count`, a name that a tuple has already."""
    last_line: int | None = None

    def passage(self, corpus: Corpus) -> Passage:
        """Its text and place."""
        low, high = corpus.bounds[self.chunk].tolist()
        end = low + self.end if self.end else high
        source = corpus.source(self.chunk)
        passage = Passage.at(source, low + self.start, end, self.score, low + self.focus)
        if self.times:
            passage = replace(passage, count=self.times, last_line=self.last_line)
        return replace(passage.stripped(), via=self.via)

    def shortened(self, corpus: Corpus, size: int) -> Hit:
        """At most `size` bytes around its focus."""
        short, low = self.passage(corpus).shortened(size), int(corpus.bounds[self.chunk, 0])
        return self._replace(start=short.start_char - low, end=short.end_char - low)


@dataclass(frozen=True)
class Findings:
    """It names no path, so it outlives a rename."""

    hits: list[Hit]
    facts: Facts
    selection: list[int] = field(default_factory=list)
    """Chunks for the selected read, the most needed first."""
    direct: list[float] = field(default_factory=list)
    """score(y) for each answer, where the whole grid was probed."""
    table: list[NDArray[Any]] = field(default_factory=list)
    """The map, where one was asked for: see `tabulate`."""
    probes: int = 0

    def dump(self) -> bytes:
        """As bytes for the cache."""
        fields = vars(self) | {"facts": vars(self.facts)}
        return zlib.compress(json.dumps(fields, default=np.ndarray.tolist).encode(), 1)

    @classmethod
    def load(cls, data: bytes) -> Findings:
        """From the cache."""
        fields = json.loads(zlib.decompress(data))
        hits, table = [Hit(*hit) for hit in fields["hits"]], [*map(np.array, fields["table"])]
        return cls(**fields | {"hits": hits, "facts": Facts(**fields["facts"]), "table": table})

    def cells(self, corpus: Corpus) -> Cells:
        """The map."""
        tile, row, column, scores, local, strided = self.table
        peaks = tuple(hit.chunk for hit in self.hits)

        def passage(chunk: int) -> Passage:
            return Hit(chunk, float(scores[chunk])).passage(corpus)

        grid = Grid(tile, row, column)
        return Cells(grid, scores, local, strided, passage, peaks, lambda: corpus)


def tabulate(state: State) -> list[NDArray[Any]]:
    """A question's grid and scores."""
    grid = state.grid
    assert grid
    alone = state.alone.max(axis=1)
    scores = np.where(np.isnan(alone), state.evidence() / 2, alone)
    spans = state.local.max(axis=1), state.strided.max(axis=1)
    return [grid.tile, grid.local, grid.strided, scores, *spans]


def joined(parts: Sequence[Findings]) -> list[NDArray[Any]]:
    """The tables of several texts as that of one, with tiles, rows and columns numbered through."""
    *places, scores, local, strided = zip(*(part.table for part in parts), strict=True)

    def through(own: Sequence[NDArray[Any]]) -> NDArray[Any]:
        before = np.cumsum([0, *(numbers.max() + 1 for numbers in own[:-1])])
        return np.concatenate([*map(np.add, own, before, strict=True)])

    return [*map(through, places), *map(np.concatenate, (scores, local, strided))]


def direct(state: State) -> list[float]:
    """The direct readout of a question, if its whole grid has been probed."""
    if state.grid is None or np.isnan(state.local).any() or np.isnan(state.strided).any():
        return []
    return [float(x) for x in readouts.direct(state.grid, state.local, state.strided)]

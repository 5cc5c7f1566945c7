"""What a search came to for one question, in a form that is cached by the documents' hashes."""

import json
import zlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from periscope.documents.corpus import Corpus
from periscope.documents.passage import Passage
from periscope.method import readouts
from periscope.method.grid import Grid
from periscope.results import Cells, Verdict
from periscope.search.reading import Reading


class Hit(NamedTuple):
    """A chunk, or the part of it that matters. Offsets are within the chunk."""

    chunk: int
    score: float
    start: int = 0
    end: int = 0
    """0 for the chunk's end."""
    focus: int = 0

    def passage(self, corpus: Corpus) -> Passage:
        """Its text and place."""
        low, high = corpus.bounds[self.chunk].tolist()
        end = low + self.end if self.end else high
        source = corpus.source(self.chunk)
        return Passage.at(source, low + self.start, end, self.score, low + self.focus).stripped()


@dataclass(frozen=True)
class Findings:
    """It names no path, so it outlives a rename."""

    hits: list[Hit]
    coverage: float
    verdict: Verdict = "undetermined"
    note: str = ""
    selection: list[int] = field(default_factory=list)
    """Chunks for the selected read, the most needed first."""
    direct: list[float] = field(default_factory=list)
    """score(y) for each answer, where the whole grid was probed."""
    table: list[NDArray[Any]] = field(default_factory=list)
    """The map, where one was asked for: see `tabulate`."""
    probes: int = 0

    def dump(self) -> bytes:
        """As bytes for the cache."""
        return zlib.compress(json.dumps(vars(self), default=np.ndarray.tolist).encode(), 1)

    @classmethod
    def load(cls, data: bytes) -> "Findings":
        """From the cache."""
        fields = json.loads(zlib.decompress(data))
        hits, table = [Hit(*hit) for hit in fields["hits"]], [*map(np.array, fields["table"])]
        return cls(**fields | {"hits": hits, "table": table})

    def cells(self, corpus: Corpus) -> Cells:
        """The map."""
        tile, row, column, scores, local, strided = self.table
        peaks = tuple(hit.chunk for hit in self.hits)

        def passage(chunk: int) -> Passage:
            return Hit(chunk, float(scores[chunk])).passage(corpus)

        return Cells(Grid(tile, row, column), scores, local, strided, passage, peaks)


def tabulate(reading: Reading) -> list[NDArray[Any]]:
    """A reading's grid and scores."""
    grid = reading.grid
    assert grid
    alone = reading.alone.max(axis=1)
    scores = np.where(np.isnan(alone), reading.evidence() / 2, alone)
    spans = reading.local.max(axis=1), reading.strided.max(axis=1)
    return [grid.tile, grid.local, grid.strided, scores, *spans]


def direct(reading: Reading) -> list[float]:
    """The direct readout of a reading, if its whole grid has been probed."""
    if reading.grid is None or reading.unprobed():
        return []
    return [float(x) for x in readouts.direct(reading.grid, reading.local, reading.strided)]

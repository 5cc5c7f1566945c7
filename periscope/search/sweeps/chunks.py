"""Chunk by chunk, for a judge that cannot read a span of several."""

from collections.abc import Iterator, Sequence

import numpy as np

from periscope.documents.corpus import Corpus
from periscope.method.grid import Grid, square
from periscope.search.state import Mask, Span, State


class ChunkSweep:
    """Reads the text once."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.characters = float(corpus.lengths.sum())

    def grid(self) -> Grid:
        """A square for each file. It only serves to draw the map."""
        return Grid.of(map(square, np.diff(self._corpus.first).tolist()))

    def unread(self, state: State, wanted: Mask | None = None) -> float:
        """The chunks not yet read."""
        unread = ~state.read if wanted is None else ~state.read & wanted
        return float(self._corpus.lengths @ unread)

    async def spans(self, states: Sequence[State], wanted: Mask) -> Iterator[Span]:
        """Each chunk alone."""
        order = np.argsort(-np.max([state.prior for state in states], axis=0), kind="stable")
        needed = wanted & ~np.logical_and.reduce([state.read for state in states])
        return map(Span.alone, order[needed[order]].tolist())

    def peaks(self, state: State, count: int) -> list[int]:
        """None: every chunk was read alone."""
        return []

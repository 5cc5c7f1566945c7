"""Local spans, then strided spans, for a language model."""

from collections.abc import Iterator, Sequence
from zlib import crc32

import anyio
import numpy as np

from periscope.documents import corpus as corpora
from periscope.documents.corpus import Corpus
from periscope.documents.document import Document
from periscope.method.grid import Grid, stable_tiles
from periscope.method.readouts import locate
from periscope.search.state import Mask, Span, State

_SPARE = 1.1  # chunks vary in size, and a span that overflows costs two probes


class GridSweep:
    """Reads the text twice. `room` is how many tokens of text fit in a probe."""

    def __init__(self, corpus: Corpus, room: int) -> None:
        self._corpus = corpus
        self._room = room
        self._grid: Grid | None = None
        self.characters = 2 * float(corpus.lengths.sum())

    def grid(self) -> Grid:
        """Tiles that depend on one file alone, so that its probes survive changes elsewhere."""
        self._grid = self._grid or Grid.of(
            tile
            for document in (source.document for source in self._corpus.sources)
            for tile in stable_tiles(
                [crc32(chunk.encode()) for chunk in document.chunks()],
                max(int(self._room / _SPARE / _chunk_tokens(document)), 1),
            )
        )
        return self._grid

    def unread(self, state: State, wanted: Mask | None = None) -> float:
        """A chunk counts once for its row and once for its column."""
        lengths = self._corpus.lengths if wanted is None else self._corpus.lengths * wanted
        if (grid := state.grid) is None:
            return 2 * float(lengths.sum())
        spans = state.local[grid.local, 0], state.strided[grid.strided, 0]
        return float(lengths @ np.isnan(spans).sum(axis=0))

    async def spans(self, states: Sequence[State], wanted: Mask) -> Iterator[Span]:
        """All rows come before any column, since the rows alone cover the text."""
        grid = await anyio.to_thread.run_sync(self.grid)
        for state in states:
            if state.grid is None:
                state.lay(grid)
        prior = np.max([state.prior for state in states], axis=0)
        rows = [Span("local", *span) for span in enumerate(grid.local_spans())]
        columns = [Span("strided", *span) for span in enumerate(grid.strided_spans())]
        return (
            span
            for kind in (rows, columns)
            for span in sorted(kind, key=lambda span: -prior[span.chunks].max())
            if wanted[span.chunks].any() and any(state.needs(span) for state in states)
        )

    def peaks(self, state: State, count: int) -> list[int]:
        """The highest cells that could displace a hit; and in the end the highest, however low.

        They are probed alone because n true hits light up n² cells, and a row whose columns are
        unread lights up all of its own.
        """
        if state.grid is None:
            return []
        evidence, alone = state.evidence() / 2, state.alone.max(axis=1)
        likeliest = np.argsort(-state.prior, kind="stable")  # which orders the cells of one row
        cells = likeliest[locate(evidence[likeliest], len(evidence))]
        hits = np.sort(alone[alone > 0])
        lit = cells[evidence[cells] > (hits[-count] if len(hits) >= count else 0)]
        peaks = lit[np.isnan(alone[lit])][: count * max(count, state.grid.side)]
        return [*peaks.tolist(), *([] if self.unread(state) else cells[:count].tolist())]


def _chunk_tokens(document: Document) -> float:
    """Of its mean chunk."""
    share = np.diff(document.bounds).mean() / len(document.text)
    return float(share * corpora.tokens(document.whole))

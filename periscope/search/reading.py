"""What the judge has read for one question, and the three kinds of probe that add to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal
from zlib import crc32

import numpy as np

from periscope.documents import corpus as corpora
from periscope.documents.corpus import Corpus
from periscope.engines.protocol import Question
from periscope.method import readouts
from periscope.method.grid import Grid, Indices, square, stable_tiles
from periscope.method.readouts import Scores
from periscope.search.call import Call
from periscope.search.prober import each

_SPARE = 1.1  # chunks vary in size, and a span that overflows costs two probes


@dataclass(frozen=True)
class Span:
    """Chunks to probe together: one alone, a row or a column."""

    kind: Literal["alone", "local", "strided"]
    number: int
    chunks: Indices

    @classmethod
    def alone(cls, chunk: int) -> "Span":
        """One chunk by itself."""
        return cls("alone", chunk, np.array([chunk]))


def spans(grid: Grid) -> tuple[list[Span], list[Span]]:
    """A grid's local spans and its strided spans."""
    return (
        [Span("local", *span) for span in enumerate(grid.local_spans())],
        [Span("strided", *span) for span in enumerate(grid.strided_spans())],
    )


def file_grids(call: Call, questions: Sequence[Question]) -> Grid:
    """Tiles that depend on one file alone, so that its probes survive changes elsewhere."""
    documents = [source.document for source in call.corpus.sources]
    if not call.judge.card.generative:
        return Grid.of(square(len(document.bounds)) for document in documents)
    room = call.judge.room(questions)
    return Grid.of(
        tile
        for document in documents
        for tile in stable_tiles(
            [crc32(chunk.encode()) for chunk in document.chunks()],
            max(int(room * len(document.bounds) / (_SPARE * corpora.tokens(document))), 1),
        )
    )


class Reading:
    """Log-odds for each answer, of chunks alone and of a grid's spans. NaN is unread."""

    def __init__(self, corpus: Corpus, question: Question) -> None:
        self.corpus = corpus
        self.question = question
        self.alone = self._unread(len(corpus))
        self.local = self.strided = self._unread(0)
        self.grid: Grid | None = None
        self.read = np.zeros(len(corpus), bool)

    def _unread(self, count: int) -> Scores:
        return np.full((count, len(self.question.options) or 1), np.nan)

    def lay(self, grid: Grid) -> None:
        """Make room for a grid's scores."""
        self.grid = grid
        self.local = self._unread(int(grid.local.max()) + 1)
        self.strided = self._unread(int(grid.strided.max()) + 1)

    def scores(self, span: Span) -> Scores:
        """A span's log-odds, as a view that can be written to."""
        table: Scores = getattr(self, span.kind)
        return np.asarray(table[span.number])

    def needs(self, span: Span) -> bool:
        """Whether the span has not been probed for this question."""
        return bool(np.isnan(self.scores(span)[0]))

    @property
    def coverage(self) -> float:
        """The share of the text that has been read."""
        return (
            1.0
            if self.read.all()
            else float(self.corpus.lengths @ self.read / self.corpus.lengths.sum())
        )

    def unprobed(self) -> float:
        """Characters in the rows and columns that have not been probed."""
        if self.grid is None:
            return 2 * float(self.corpus.lengths.sum())
        spans = self.local[self.grid.local, 0], self.strided[self.grid.strided, 0]
        return float(self.corpus.lengths @ np.isnan(spans).sum(axis=0))

    def evidence(self) -> Scores:
        """The evidence map. Until a chunk's column has been probed, its row counts twice."""
        if self.grid is None:
            return np.full(len(self.corpus), np.nan)
        both = readouts.evidence_map(self.grid, self.local, self.strided)
        return np.where(np.isnan(both), 2 * self.local.max(axis=1)[self.grid.local], both)


async def probe(call: Call, work: Iterable[tuple[Span, Sequence[Reading]]]) -> None:
    """Probe spans in order, each for all of its questions while its prefix is cached."""

    async def one(item: tuple[Span, Sequence[Reading]]) -> None:
        span, readings = item
        if readings := [reading for reading in readings if reading.needs(span)]:
            text = call.corpus.span(span.chunks.tolist())
            answers = await call.judge.ask(text, [reading.question for reading in readings])
            for reading, logprobs in zip(readings, answers, strict=True):
                reading.scores(span)[:] = readouts.log_odds(logprobs)
                reading.read[span.chunks] = True

    await each(work, one, call.judge.card.in_flight)

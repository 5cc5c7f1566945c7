"""One question's scores. Scouts and probes add to them here, and all else only reads them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from periscope.engines.protocol import Question
from periscope.method import readouts
from periscope.method.grid import Grid, Indices
from periscope.method.readouts import Scores
from periscope.search import language
from periscope.search.mentions import Mentions
from periscope.search.profile import Profile, weighted_sum
from periscope.search.terms import ENGLISH

if TYPE_CHECKING:
    from periscope.search.leads import Lead, Link

Mask = NDArray[np.bool_]
Signal = NDArray[np.float32]


@dataclass(frozen=True)
class Span:
    """Chunks to probe together: one alone, a row or a column."""

    kind: Literal["alone", "local", "strided"]
    number: int
    chunks: Indices

    @classmethod
    def alone(cls, chunk: int) -> Span:
        """One chunk by itself."""
        return cls("alone", chunk, np.array([chunk]))


def _has_english(mentions: Mentions) -> bool:
    """Whether the question is English, and any of a sample of the text or its likely chunks is."""
    corpus, holders = mentions.corpus, map(mentions.holders, mentions.places)
    likely = (int(n) for chunks in holders for n in chunks[: language.SAMPLE] if n < len(corpus))
    sample = chain(language.spread(len(corpus)), likely)
    is_asked = mentions.language == ENGLISH
    return is_asked and not all(language.is_foreign(corpus, chunk) for chunk in sample)


class State:
    """`question` is as the judge is asked it, and `also` has the agent's wordings, a line each."""

    def __init__(
        self, mentions: Mentions, question: Question, profile: Profile, also: Mentions | None = None
    ) -> None:
        self.corpus = corpus = mentions.corpus
        self.mentions = mentions
        self.question = question
        self.profile = profile
        self.margins = profile.margins
        """The profile's, for as long as the search is hurried."""
        self.also = also
        self.words_only = profile.english_only and not _has_english(mentions)
        """The judge cannot read the question or the text, so word matching ranks alone."""
        self.signals: dict[str, Signal] = {}
        """What the scouts say of each chunk."""
        self.prior: Scores = np.zeros(len(corpus))
        """The signals' weighted sum, which orders the reading."""
        self.alone = self._unprobed(len(corpus))
        """The judge's log-odds: a row for each chunk, a column for each answer. NaN is unread."""
        self.local = self.strided = self._unprobed(0)
        """The same for the grid's rows and columns."""
        self.grid: Grid | None = None
        self.read = np.zeros(len(corpus), bool)
        self.foreign = np.full(len(corpus), self.words_only)
        """Chunks known to be in a language that the judge cannot read."""
        self.leads: tuple[Lead, ...] = ()
        """Best first, as last weighed."""
        self.links: tuple[Link, ...] = ()
        """From the best leads to what they name."""

    def add(self, signals: Mapping[str, Signal]) -> None:
        """Take in what a scout found."""
        self.signals = self.signals | dict(signals)
        self.prior = np.zeros(len(self.corpus)) + weighted_sum(self.signals, self.profile.prior)

    def parts(self) -> list[Signal]:
        """A prior for each thing that the question, or `also`, joins."""
        return [values for name, values in self.signals.items() if name.startswith("part ")]

    def lay(self, grid: Grid) -> None:
        """Make room for a grid's scores."""
        self.local = self._unprobed(int(grid.local.max()) + 1)
        self.strided = self._unprobed(int(grid.strided.max()) + 1)
        self.grid = grid

    def needs(self, span: Span) -> bool:
        """Whether the span is still to be probed for this question."""
        return not self.words_only and bool(np.isnan(getattr(self, span.kind)[span.number, 0]))

    def record(self, span: Span, log_odds: Scores) -> None:
        """Take in a probe."""
        getattr(self, span.kind)[span.number] = log_odds
        if self.profile.english_only:
            for chunk in span.chunks[~self.read[span.chunks]].tolist():
                self.foreign[chunk] = language.is_foreign(self.corpus, chunk)
        self.read[span.chunks] = True

    def coverage(self) -> float:
        """The share of the text that the judge has read."""
        lengths = self.corpus.lengths
        return 1 if self.read.all() else float(lengths @ self.read / lengths.sum())

    def judged(self) -> Scores:
        """The judge's score for each chunk read alone; in other languages, a guess at it."""
        scores: Scores = self.alone.max(axis=1)
        if self.foreign.any():
            known = {**self.signals, "prior": self.prior}
            scores[self.foreign] = weighted_sum(known, self.profile.guesses["judge"])[self.foreign]
        return scores

    def rows(self) -> Scores:
        """For each chunk, the log-odds of its local span where that is above zero."""
        if self.grid is None:
            return np.zeros(len(self.corpus))
        return np.asarray(np.fmax(self.local.max(axis=1), 0)[self.grid.local])

    def evidence(self) -> Scores:
        """The evidence map. Until a chunk's column has been probed, its row counts twice."""
        if self.grid is None:
            return np.full(len(self.corpus), np.nan)
        both = readouts.evidence_map(self.grid, self.local, self.strided)
        return np.where(np.isnan(both), 2 * self.local.max(axis=1)[self.grid.local], both)

    def cues(self) -> dict[str, Scores | Signal]:
        """Every cue that is known for each chunk without another probe."""
        return {**self.signals, "prior": self.prior, "judge": self.judged(), "row": self.rows()}

    def first_look(self) -> Scores:
        """A score from those cues for each chunk read alone. NaN for the rest."""
        return np.asarray(weighted_sum(self.cues(), self.profile.first_look))

    def contenders(self, chunks: Sequence[int], scores: Any, name: str, least: int) -> list[int]:
        """The first `least` of the chunks, and the others that are within a score's margin."""
        bar = max((scores[chunk] for chunk in chunks), default=0) - self.margins.get(name, math.inf)
        return [chunk for n, chunk in enumerate(chunks) if n < least or scores[chunk] >= bar]

    def _unprobed(self, count: int) -> Scores:
        return np.full((count, len(self.question.options) or 1), np.nan)

"""What is known about each judge: how to weigh its scores, and when to believe them.

Figures fitted to one model are never applied to another. The weights are regressions on the tuning
cases (`python -m bench.fit`), rounded. The thresholds are where 83% of questions asked of the wrong
story are absent and 6% are found.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from periscope.engines.embedded.engine import JUDGE, READER
from periscope.engines.protocol import Card


@dataclass(frozen=True)
class Cues:
    """Everything known about one chunk; or the weight that each such cue has."""

    words: float = 0
    """The scout's prior."""
    judge: float = 0
    """The judge's log-odds for the chunk alone."""
    row: float = 0
    """The log-odds of its local span, where that is above zero."""
    zoom: float = 0
    """How much higher the judge scores its best sentence."""
    meaning: float = 0
    """Its cosine with the question."""
    standout: float = 0
    """How much nearer to the question its best sentence is than those of the other leads."""
    second: float = 0
    """flan-t5's log-odds that it, or its best sentence, holds the answer."""
    likelihood: float = 0
    """flan-t5's log-probability of the question, given the chunk."""

    def __matmul__(self, weights: "Cues") -> float:
        return sum(cue * getattr(weights, name) for name, cue in vars(self).items())


def peak(leads: Sequence[Cues], witnesses: int) -> Cues:
    """The highest value of each cue. Only the first `witnesses` have had a second opinion."""
    return Cues(
        words=max(lead.words for lead in leads),
        judge=max(lead.judge + lead.zoom for lead in leads),
        meaning=max(lead.meaning for lead in leads),
        standout=max(lead.standout for lead in leads),
        second=max(lead.second for lead in leads[:witnesses]),
    )


@dataclass(frozen=True)
class Calibration:
    """The defaults are the method's own: the judge decides, at zero log-odds."""

    lead: Cues = Cues(words=0.5, judge=1, row=0.1)
    """Ranks the chunks that were read. Words and rows only settle what the judge finds close."""
    close_call: Cues | None = None
    """Ranks the best leads again, with flan-t5's cues, when no one of them is clearly first."""
    sure: float = 0
    """A judge's score at which the search ends, with no need of the other models."""
    strength: Cues = Cues(judge=1)
    """Weighs the highest value of each cue among the leads, for the next three thresholds."""
    decisive: float = 0
    """Above this the search ends, even before meanings have been compared."""
    found: float = 0
    absent: float = 0
    small: bool = False
    """True for a judge that scores long questions and unedited speech low, even on evidence."""
    document: float = 0.5
    """The weight of a document's own BM25 in a ranking."""
    by_options: bool = True
    """False for a judge that seldom abstains when it is offered options."""
    candidates: int = 24
    """How many of the scout's best are verified at the least."""

    @property
    def embeds(self) -> bool:
        """Whether embeddings are known to help this judge."""
        return self.lead.meaning > 0


_MEASURED = {
    JUDGE: Calibration(
        lead=Cues(words=2.6, judge=0.27, zoom=0.3, meaning=3.8, standout=6),
        close_call=Cues(
            words=2.5, judge=0.03, zoom=0.04, meaning=3.2, standout=5.3, second=0.9, likelihood=0.14
        ),
        sure=2.5,
        # Meaning counts against: the same topic raises the judge's score without answering.
        strength=Cues(words=0.85, judge=0.4, meaning=-6.7, standout=10.5, second=1.1),
        decisive=-0.7,
        found=-1.4,
        absent=-2.7,
        document=4,
        by_options=False,
        small=True,
        candidates=48,
    ),
    READER: Calibration(
        lead=Cues(words=2.9, judge=1.1, meaning=3.8, standout=6.8),
        close_call=Cues(words=2.3, judge=0.9, meaning=2.3, standout=4.5, likelihood=0.12),
        strength=Cues(words=2.8, judge=1.25, standout=16),
        decisive=5,
        found=5,
        absent=2.5,
        document=4,
        by_options=False,
        small=True,
        candidates=14,
    ),
}


def calibration(card: Card) -> Calibration:
    """What was measured for this very model, or else the method's own zero."""
    if card.kind == "embedded" and card.name in _MEASURED:
        return _MEASURED[card.name]
    return Calibration()

"""What is known about each judge: how to weigh its scores, and when to believe them.

Figures fitted to one model are never applied to another. Weights come from `python -m bench.fit`,
a softmax regression on the tuning cases; thresholds from the tuning part of `python -m bench.checks`.
"""

import math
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


@dataclass(frozen=True)
class Calibration:
    """The defaults are the method's own: the judge decides, at zero log-odds."""

    lead: Cues = Cues(words=0.5, judge=1)
    """Ranks the chunks that were read. Words only settle what the judge finds close."""
    close_call: Cues | None = None
    """Ranks the best leads again, with flan-t5's cues, when no one of them is clearly first."""
    sure: float = 0
    """A judge's score at which the search ends, with no need of the other models."""
    strength: Cues = Cues(judge=1, zoom=1)
    """How strongly a lead is evidence, on the scale of the next two."""
    found: float = 0
    absent: float = 0
    odd_one_out: float = math.inf
    """A standout at which a text is not called absent, whatever the strength."""
    document: float = 0.5
    """The weight of a document's own BM25 in a ranking."""
    by_options: bool = True
    """Whether probes offer a question's options, or only ask for relevance."""
    candidates: int = 24
    """How many of the scout's best are verified at the least."""

    @property
    def embeds(self) -> bool:
        """Whether embeddings are known to help this judge."""
        return self.lead.meaning > 0


_MEASURED = {
    JUDGE: Calibration(
        lead=Cues(words=2.6, judge=0.24, zoom=0.1, meaning=4, standout=10),
        close_call=Cues(
            words=2.2, judge=0.04, zoom=0.05, meaning=3.3, standout=10, second=0.83, likelihood=0.14
        ),
        sure=2.5,
        strength=Cues(judge=1, zoom=1, second=2, standout=40),
        found=2,
        absent=-1,
        odd_one_out=0.08,
        document=4,
        by_options=False,
        candidates=48,
    ),
    READER: Calibration(
        lead=Cues(words=2.6, judge=1.0, meaning=4, standout=10),
        close_call=Cues(words=2.2, judge=0.85, meaning=3.5, standout=10, likelihood=0.14),
        sure=0.5,
        strength=Cues(judge=1, standout=10),
        found=1.2,
        absent=-0.5,
        odd_one_out=0.08,
        document=4,
        by_options=False,
        candidates=16,
    ),
}


def calibration(card: Card) -> Calibration:
    """What was measured for this very model, or else the method's own zero."""
    if card.kind == "embedded" and card.name in _MEASURED:
        return _MEASURED[card.name]
    return Calibration()

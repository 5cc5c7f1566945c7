"""The numbers that order chunks, leads and documents."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from bench.fit.samples import Sample
from bench.marks import ranking_ndcg
from periscope.calibration import ranking
from periscope.calibration.ranking import Rows, best_rows, leads
from periscope.search.leads import CLOSE_CUES
from periscope.search.profile import FAR, Numbers, Weights, weighted_sum
from periscope.search.scouts.meaning import Meaning
from periscope.search.scouts.words import Words
from periscope.search.state import State

# Of the signals, those that say something once the models' cues are known.
LEAD = (
    *"judge zoom match whole standout filed comment talk together".split(),
    *"also aside defines exact file label length nearby pasted phrase starts within".split(),
    *"trouble value".split(),
)
# Not fitted. What is pasted comes first, which is a promise. And as no set has its evidence in a
# test or a manual, a fit would rule those out, where they should only give way.
# The logs are too few for a fit.
_SET = {"pasted": FAR, "aside": -FAR, "trouble": FAR, "value": FAR}


def fit(samples: Sequence[Sample], names: Sequence[str], rows: Callable[[Sample], Rows]) -> Weights:
    """Weights for these cues, but for those that are set by hand."""
    weights = ranking.fit(samples, names, rows)
    return {name: _SET.get(name, weight) for name, weight in weights.items()}


def prior(samples: Sequence[Sample]) -> Weights:
    """Of the scouts' signals. Those of the words are fitted first, since they often rank alone."""

    def rows(one: Sample) -> Rows:
        return best_rows(one, one.state.prior)

    def with_words(one: Sample) -> Rows:
        return [(n, {**cues, "words": weighted_sum(cues, words)}) for n, cues in rows(one)]

    words = fit([one for one in samples if not one.case.also], sorted(Words.signals), rows)
    others = "also", *sorted(Meaning.signals)
    both = fit(samples, ["words", *others], with_words)
    return {**words, **{name: both[name] / both["words"] for name in others}}


def spread(samples: Sequence[Sample]) -> float:
    """Of the meaning scout's cosines, to which another embedder's are scaled."""
    signals = (one.state.signals for one in samples)
    return float(np.median([own["nearest"].std() for own in signals if "nearest" in own]))


def guesses(samples: Sequence[Sample]) -> dict[str, Weights]:
    """For each cue that needs a model, its line on the prior."""
    rows = [cues for one in samples for _, cues in leads(one)]
    priors = [cues["prior"] for cues in rows]
    names = "judge", *CLOSE_CUES
    lines = (np.polyfit(priors, [cues.get(name, 0) for cues in rows], 1) for name in names)
    return {name: {"prior": a, "base": b} for name, (a, b) in zip(names, lines, strict=True)}


def top_three(samples: Sequence[Sample], numbers: Numbers) -> list[list[bool]]:
    """For each case, which of its first three leads are evidence under these numbers."""
    return [[one.is_gold(chunk) for chunk in _ranked(one, numbers)[:3]] for one in samples]


def document(samples: Sequence[Sample]) -> float:
    """The least that gives the best NDCG@10 on the rankings."""

    def ndcg(value: float) -> float:
        orders = ((one, _ranked(one, {"document": value})) for one in samples)
        return sum(
            ranking_ndcg(one.case, [one.state.corpus.source(chunk).path for chunk in order])
            for one, order in orders
        )

    return max((0, 0.5, 1, 2, 4, 8, 16), key=ndcg)


def rescored(one: Sample, numbers: Numbers) -> State:
    """The state that the search had, with its leads weighed by other numbers."""
    state = copy(one.state)
    state.profile = replace(state.profile, **numbers)
    scores = (weighted_sum(cues, state.profile.lead) for _, cues in leads(one))
    anew = (replace(lead, score=x) for lead, x in zip(state.leads, scores, strict=True))
    state.leads = tuple(sorted(anew, key=lambda lead: -lead.score))
    return state


def _ranked(one: Sample, numbers: Numbers) -> list[int]:
    return [lead.chunk for lead in one.task.ranked(rescored(one, numbers))]

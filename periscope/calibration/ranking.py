"""The weights that order chunks and leads."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from periscope.calibration import regressions
from periscope.calibration.trials import Trial, shares
from periscope.engines.embedded.engine import JUDGE
from periscope.method.readouts import Scores, locate
from periscope.search.profile import Numbers, Weights, weighted_sum

FIRST_LOOK = "prior", "judge"
_RIVALS = 300  # chunks of a trial that are fitted on, the likeliest
Rows = list[tuple[int, Mapping[str, float]]]
"""Chunks, with their cues."""


def fit[T: Trial](
    trials: Sequence[T],
    names: Sequence[str],
    rows: Callable[[T], Rows],
    others: Weights | None = None,
) -> dict[str, float]:
    """Weights for these cues beside `others`, from the trials with evidence among their rows."""
    others = {name: weight for name, weight in (others or {}).items() if name not in names}
    kept, cues, gold, known = [], [], [], []
    for one in trials:
        own = rows(one)
        if any(right := [one.is_gold(chunk) for chunk, _ in own]):
            kept.append(one)
            cues.append(np.array([[each.get(name, 0) for name in names] for _, each in own]))
            gold.append(np.array(right))
            known.append(np.array([weighted_sum(each, others) for _, each in own]))
    weights = regressions.softmax(cues, gold, shares(kept), known).tolist()
    return dict(zip(names, weights, strict=True)) | others


def best_rows(one: Trial, scores: Scores) -> Rows:
    """The chunks with the highest scores."""
    cues, chunks = one.state.cues(), locate(scores, _RIVALS).tolist()
    return [(n, {name: float(values[n]) for name, values in cues.items()}) for n in chunks]


def leads(one: Trial) -> Rows:
    """With the prior as it is now."""
    state = one.state
    return [(x.chunk, {**x.cues, "prior": float(state.prior[x.chunk])}) for x in state.leads]


def first_look(trials: Sequence[Trial]) -> Weights:
    """Of the chunks that were read alone."""
    return fit(trials, FIRST_LOOK, lambda one: best_rows(one, one.state.first_look()))


def borrowed(fitted: Mapping[str, Numbers]) -> Numbers:
    """What another small judge can take from the default, which is fitted on every kind of text."""
    [model] = (numbers for numbers in fitted.values() if numbers.get("name") == JUDGE)
    return {name: model[name] for name in "first_look lead next brief nothing document".split()}


def trusted(trials: Sequence[Trial], numbers: Numbers) -> Numbers:
    """The borrowed weights, with those of the judge's scores raised if it has earned that.

    One factor is all that planted questions can tell: free weights learn how they were planted.
    """
    lead = numbers["lead"]
    own = {name: lead[name] for name in ("judge", "zoom")}

    def rows(one: Trial) -> Rows:
        return [(n, {**cues, "more": weighted_sum(cues, own)}) for n, cues in leads(one)]

    factor = 1 + max(fit(trials, ["more"], rows, lead)["more"], 0)
    return {
        field: {name: weight * (factor if name in own else 1) for name, weight in weights.items()}
        for field, weights in (("first_look", numbers["first_look"]), ("lead", lead))
    }

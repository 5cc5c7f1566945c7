"""The numbers that choose which references to follow, and each passage after the first."""

from collections.abc import Iterator, Sequence

import numpy as np

from bench.fit import ranking
from bench.fit.samples import Sample
from periscope.calibration import regressions
from periscope.calibration.trials import shares
from periscope.search import order
from periscope.search.profile import Numbers, Weights
from periscope.search.scouts import references

NEXT = "repeat", "part", "beside", "new", "led", "again", "lift"
_STEPS = 6  # passages
_IN_FULL, _AT_ALL = 0.9, 0.98  # of the evidence among five passages, the shares that are shown so
_ROUNDS = 2  # each fits on the orders that the last one gave


def link(samples: Sequence[Sample], names: Sequence[str] = references.CUES) -> Weights:
    """On the links from evidence in the cases of two steps: does it lead to the other step?"""
    links = [
        (one, link)
        for one in samples
        for link in one.state.links
        if one.case.task == "cover" and one.is_gold(link.source)
    ]
    table = np.array([[link.cues.get(name, 0) for name in names] for _, link in links])
    truth = np.array([bool(one.gives(x.target) - one.gives(x.source)) for one, x in links])
    weights, base = regressions.logistic(table, truth, shares([one for one, _ in links]))
    base += np.log(truth.mean() / (1 - truth.mean()))
    return dict(zip(names, weights.tolist(), strict=True)) | {"base": base}


def next_passage(
    samples: Sequence[Sample], numbers: Numbers, names: Sequence[str] = NEXT
) -> Weights:
    """The weights under which the next passage is likeliest to be evidence not yet shown."""
    weights: Weights = {}
    for _ in range(_ROUNDS):
        now = numbers | {"next": weights}
        steps = [(n, step) for n, one in enumerate(samples) for step in _steps(one, now, names)]
        cases = [n for n, _ in steps]
        own = shares(samples)[cases] / np.sqrt(np.bincount(cases)[cases])
        cues, gold = zip(*(step for _, step in steps), strict=True)
        score, *others = regressions.softmax(cues, gold, own).tolist()
        weights = {name: weight / score for name, weight in zip(names, others, strict=True)}
    return weights


def gaps(samples: Sequence[Sample], numbers: Numbers) -> Numbers:
    """How far below the best a lead is shown briefly, and left out: where little evidence is."""
    found, own = [], []
    for one, share in zip(samples, shares(samples), strict=True):
        shown, had = order.ordered(ranking.rescored(one, numbers), _STEPS - 1), set[int]()
        for lead in shown:
            if one.gives(lead.chunk) - had:
                found.append(shown[0].score - lead.score)
                own.append(share)
            had |= one.gives(lead.chunk)
    brief, nothing = np.quantile(found, (_IN_FULL, _AT_ALL), weights=own, method="inverted_cdf")
    return {"brief": float(brief), "nothing": float(nothing)}


def _steps(
    one: Sample, numbers: Numbers, names: Sequence[str]
) -> Iterator[tuple[regressions.Floats, regressions.Truths]]:
    state = ranking.rescored(one, numbers)
    passages = order.ordered(state, _STEPS - 1)
    for count in range(1, len(passages) + 1):
        shown = passages[:count]
        had = set[int]().union(*(one.gives(lead.chunk) for lead in shown))
        rest = [lead for lead in state.leads if all(lead.chunk != x.chunk for x in shown)]
        if any(gold := [bool(one.gives(lead.chunk) - had) for lead in rest]):
            known = ((lead.score, order.cues(state, lead, shown)) for lead in rest)
            yield (
                np.array([[x, *(cues[name] for name in names)] for x, cues in known]),
                np.array(gold),
            )

"""The probability that a text answers a question, and the thresholds on it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bench.fit import regressions
from bench.fit.samples import Numbers, Sample, groups, shares
from periscope.method.readouts import locate
from periscope.results import Verdict
from periscope.search import blind_spots, verdict
from periscope.search.profile import Weights, weighted_sum
from periscope.search.scouts.words import Words

ANSWERED = "best", "match", "sentence", "meaning", "name"
WRONG_FOUND = 0.05  # the most, of any set's questions that have no answer
RIGHT_ABSENT = 0.72  # the least, of the set that is asked of the wrong texts
_SWEPT = 0.6  # of that set, were its texts long: a sweep seldom changes a small judge's passages
_RESCUED = 0.9  # of the cases that need meaning search, the share that is to get it


def answered(samples: Sequence[Sample], names: Sequence[str] = ANSWERED) -> Weights:
    """The weights of the log-odds."""
    cues = (verdict.cues(one.state, one.state.leads) for one in samples)
    table = np.array([[known[name] for name in names] for known in cues])
    truth = np.array([bool(one.case.gold) for one in samples])
    weights, base = regressions.logistic(table, truth, shares(samples))
    return dict(zip(names, weights.tolist(), strict=True)) | {"base": base}


def facts(one: Sample, weights: Weights) -> verdict.Facts:
    """As if all the text had been read, which is when `absent` can be wrong."""
    state = one.state
    odds = weighted_sum(verdict.cues(state, state.leads), weights)
    unproven = blind_spots.unproven(state) if state.profile.small else ""
    return replace(one.findings.facts, log_odds=odds, coverage=1, unproven=unproven)


def thresholds(samples: Sequence[Sample], known: Sequence[verdict.Facts], wrong: str) -> Numbers:
    """Each is as cautious as it has to be, or can be. `wrong` is the set asked of wrong texts."""
    may_be_found, may_be_absent = defaultdict(list), []
    for one, its in zip(samples, known, strict=True):
        if not one.case.gold:
            may_be_found[one.set].append(its.log_odds if _gives(one, its, "found") else -math.inf)
        if one.set == wrong:
            may_be_absent.append(its.log_odds if _gives(one, its, "absent") else math.inf)
    found = max(_quantile(each, 1 - WRONG_FOUND) for each in may_be_found.values())
    absent, swept = (min(_quantile(may_be_absent, x), found) for x in (RIGHT_ABSENT, _SWEPT))
    return {"found": found, "absent": absent, "sweep_below": swept}


def scout_below(samples: Sequence[Sample], weights: Weights, found: float) -> float:
    """How sure the words' leads can look where only meaning search brings the evidence."""
    misled = []
    for one in samples:
        state = one.state
        by_words = {name: state.signals[name] for name in Words.signals}
        known = locate(weighted_sum(by_words, state.profile.prior), state.profile.candidates)
        leads = [lead for lead in state.leads if lead.chunk in known]
        hits = [hit.chunk for hit in one.findings.hits[:3] if one.is_gold(hit.chunk)]
        if leads and hits and not np.isin(hits, known).any():
            misled.append(weighted_sum(verdict.cues(state, leads), weights))
    return max(_quantile(misled, _RESCUED), found) if misled else found


def rates(
    samples: Sequence[Sample], known: Sequence[verdict.Facts], numbers: Numbers
) -> dict[str, tuple[float, float]]:
    """For each group, its shares of `found` and of `absent`."""
    given = defaultdict(list)
    for group, one, its in zip(groups(samples), samples, known, strict=True):
        given[group].append(verdict.decide(its, replace(one.state.profile, **numbers)).verdict)
    return {g: (v.count("found") / len(v), v.count("absent") / len(v)) for g, v in given.items()}


def _gives(one: Sample, known: verdict.Facts, wanted: Verdict) -> bool:
    """Whether the facts allow this verdict at all."""
    sure = replace(known, log_odds=math.inf if wanted == "found" else -math.inf)
    return verdict.decide(sure, one.state.profile).verdict == wanted


def _quantile(values: Sequence[Any], share: float) -> float:
    return float(np.quantile(values, share, method="inverted_cdf"))

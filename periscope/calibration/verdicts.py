"""The probability that a text answers a question, and the thresholds on it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from periscope.calibration import regressions
from periscope.calibration.trials import Trial, groups, shares
from periscope.method.readouts import locate
from periscope.search import blind_spots, verdict
from periscope.search.profile import Numbers, Weights, weighted_sum
from periscope.search.scouts.words import Words

ANSWERED = "best", "match", "sentence", "meaning", "name"
WRONG_FOUND = 0.05  # the most, of any set's questions that have no answer
_BELOW_ABSENT = 0.85  # of the set that is asked of the wrong texts. Facts may still overrule it.
_SWEPT = 0.68  # of that set, were its texts long: a sweep seldom changes a small judge's passages
_RESCUED = 0.9  # of the cases that need meaning search, the share that is to get it


def answered(trials: Sequence[Trial], names: Sequence[str] = ANSWERED) -> Weights:
    """The weights of the log-odds."""
    cues = (verdict.cues(one.state, one.state.leads) for one in trials)
    table = np.array([[known[name] for name in names] for known in cues])
    truth = np.array([one.answerable for one in trials])
    weights, base = regressions.logistic(table, truth, shares(trials))
    return dict(zip(names, weights.tolist(), strict=True)) | {"base": base}


def facts(one: Trial, weights: Weights) -> verdict.Facts:
    """As if all the text had been read, which is when `absent` can be wrong."""
    state = one.state
    odds = weighted_sum(verdict.cues(state, state.leads), weights)
    unproven = blind_spots.unproven(state)
    return replace(one.findings.facts, log_odds=odds, coverage=1, unproven=unproven)


def found_bar(
    trials: Sequence[Trial], known: Sequence[verdict.Facts], most: float = WRONG_FOUND
) -> float:
    """The lowest that few unanswered questions of any set pass."""
    by_set = defaultdict(list)
    for one, its in zip(trials, known, strict=True):
        if not one.answerable:
            by_set[one.set].append(its.log_odds if _may_be_found(one, its) else -math.inf)
    return max(quantile(each, 1 - most) for each in by_set.values())


def thresholds(
    trials: Sequence[Trial],
    known: Sequence[verdict.Facts],
    wrong: str,
    most_found: float = WRONG_FOUND,
) -> Numbers:
    """Each is as cautious as it has to be, or can be. `wrong` is the set asked of wrong texts."""
    odds = [its.log_odds for one, its in zip(trials, known, strict=True) if one.set == wrong]
    found = found_bar(trials, known, most_found)
    absent, swept = (min(quantile(odds, x), found) for x in (_BELOW_ABSENT, _SWEPT))
    return {"found": found, "absent": absent, "sweep_below": swept}


def scout_below(trials: Sequence[Trial], weights: Weights, found: float) -> float:
    """How sure the words' leads can look where only meaning search brings the evidence."""
    misled = []
    for one in trials:
        state = one.state
        by_words = {name: state.signals[name] for name in Words.signals}
        known = locate(weighted_sum(by_words, state.profile.prior), state.profile.candidates)
        leads = [lead for lead in state.leads if lead.chunk in known]
        hits = [hit.chunk for hit in one.findings.hits[:3] if one.is_gold(hit.chunk)]
        if leads and hits and not np.isin(hits, known).any():
            misled.append(weighted_sum(verdict.cues(state, leads), weights))
    return max(quantile(misled, _RESCUED), found) if misled else found


def rates(
    trials: Sequence[Trial], known: Sequence[verdict.Facts], numbers: Numbers
) -> dict[str, tuple[float, float]]:
    """For each group, its shares of `found` and of `absent`."""
    given, numbers = defaultdict(list), numbers | {"calibrated": "absent" in numbers}
    for group, one, its in zip(groups(trials), trials, known, strict=True):
        given[group].append(verdict.decide(its, replace(one.state.profile, **numbers)).verdict)
    return {g: (v.count("found") / len(v), v.count("absent") / len(v)) for g, v in given.items()}


def _may_be_found(one: Trial, known: verdict.Facts) -> bool:
    """Whether the facts allow that verdict at all."""
    return verdict.decide(replace(known, log_odds=math.inf), one.state.profile).verdict == "found"


def quantile(values: Sequence[Any], share: float) -> float:
    """The least of the values that has this share of them at or below it."""
    return float(np.quantile(values, share, method="inverted_cdf"))

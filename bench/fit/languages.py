"""The multilingual judge's profile: the default judge's, with the models' own cues weighed anew."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bench import cases
from bench.fit.samples import sample
from periscope import AsyncPeriscope
from periscope.calibration import ranking, verdicts
from periscope.engines.embedded.engine import MULTILINGUAL_JUDGE
from periscope.search.profile import Numbers
from periscope.search.scouts.meaning import Meaning

_OF_MODELS = "judge", "zoom", "match", "whole", "standout"  # the leads' cues that a model gives
_LIMIT = 60  # cases from each set
_CANDIDATES = 24  # half the default judge's, as it is twice as deep
_MARGINS = {"prior": 7, "rival": 2, "first_look": 4, "lead": 2, "link": 3}  # its scores vary more
_WRONG_FOUND = 0.1  # of near misses: as many as the default judge lets through in English
_SWEPT = 0.2  # of all the cases, the least likely: a sweep seldom changes the passages


async def fit(periscope: AsyncPeriscope, sets: Sequence[Path], known: Numbers) -> Numbers:
    """It gets no `absent` bar, as no set here could show that one holds in every language."""
    own: Numbers = {"name": MULTILINGUAL_JUDGE, "multilingual": True, "candidates": _CANDIDATES}
    own["margins"] = {}
    own = known["any"] | ranking.borrowed(known) | own
    tuning = [case for folder in sets for case in cases.load(folder, "tuning", _LIMIT)]
    answerable = [await sample(periscope, case, own) for case in tuning if case.gold]
    own["prior"] = ranking.fit(
        answerable,
        sorted(Meaning.signals),
        lambda one: ranking.best_rows(one, one.state.prior),
        own["prior"],
    )
    for state in (one.state for one in answerable):
        state.profile = replace(state.profile, prior=own["prior"])
        state.add({})
    own["first_look"] = ranking.first_look(answerable)
    own["lead"] = ranking.fit(answerable, _OF_MODELS, ranking.leads, own["lead"])

    own["margins"] = _MARGINS
    samples = [await sample(periscope, case, own) for case in tuning]
    weights = own["answered"] = verdicts.answered(samples)
    facts = [verdicts.facts(one, weights) for one in samples]
    own["found"] = verdicts.found_bar(samples, facts, _WRONG_FOUND)
    own["scout_below"] = verdicts.scout_below(samples, weights, verdicts.found_bar(samples, facts))
    own["sweep_below"] = verdicts.quantile([x.log_odds for x in facts], _SWEPT)
    for group, (share, _) in verdicts.rates(samples, facts, own).items():
        print(f"{MULTILINGUAL_JUDGE} on {group}: found {share:.2f}", flush=True)
    return {name: value for name, value in own.items() if value != known["any"].get(name)}

"""Fit the embedded models' profiles, write them, and print what each cue and rule is worth."""

import argparse
import json
from collections.abc import Awaitable, Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from bench import cases
from bench.fit import ablation, confirming, following, languages, ranking, reading
from bench.fit.samples import Sample, sample
from bench.run import CACHE_MB
from periscope import AsyncPeriscope
from periscope.calibration import verdicts
from periscope.calibration.ranking import first_look, leads
from periscope.engines.embedded.engine import JUDGE, MULTILINGUAL_JUDGE, READER
from periscope.search import profile
from periscope.search.profile import Numbers, Weights


@dataclass(frozen=True)
class Judge:
    """`candidates` and `margins` are prices, not fits.

    The first is about a second of this model's reading. Narrower margins lose evidence.
    """

    name: str
    candidates: int
    limit: int = 0
    """Cases from each set, for a model that is too slow for all."""
    margins: Weights = field(default_factory=dict)


_MARGINS = {"prior": 7, "rival": 2, "first_look": 5, "lead": 1, "link": 3}
# The first is the default. What holds for any judge is fitted on its searches.
_JUDGES = (
    Judge(JUDGE, candidates=48, margins=_MARGINS),
    Judge(READER, candidates=14, limit=40),
)


async def fit(judge: Judge, sets: Sequence[Path], wrong: str, work: Path, known: Numbers) -> None:
    """Add one judge's numbers to `known`, under the digest of its weights."""
    tuning = [case for folder in sets for case in cases.load(folder, "tuning", judge.limit)]
    choices = [case for case in tuning if case.task == "choice"]
    rankings = [case for case in tuning if case.task == "rank"]
    located = [case for case in tuning if case.task not in ("choice", "rank")]
    async with _embedded(judge.name, work) as periscope:
        card, is_default = await periscope.lineup.judge.start(print), judge.name == JUDGE
        own = known.setdefault(card.weights, {})
        own |= {"name": judge.name, "small": True, "candidates": judge.candidates}
        own["margins"] = {}  # the weights are fitted on the chunks that a hurry leaves out, too
        # Only to choose the first leads, if this model has never been fitted.
        start = {} if profile.profile_of(card).embeds else {"lead": dict.fromkeys(ranking.LEAD, 1)}

        async def search(these: Sequence[cases.Case]) -> list[Sample]:
            return [await sample(periscope, x, start | known["any"] | own) for x in these]

        answerable = await search([case for case in located if case.gold])
        if is_default:
            known["any"]["prior"] = ranking.prior(answerable)
            known["any"]["spread"] = ranking.spread(answerable)
            known["any"]["link"] = following.link(answerable)
            for state in (one.state for one in answerable):
                state.profile = replace(state.profile, **known["any"])
                state.add({})
        answerable = _judged(answerable)
        own["guesses"] = ranking.guesses(answerable)
        own["first_look"] = first_look(answerable)
        own["lead"] = ranking.fit(answerable, ranking.LEAD, leads)
        own["next"] = following.next_passage(answerable, own)
        own |= following.gaps(answerable, own)
        print(judge.name, *ablation.of_ranking(answerable, own), sep="\n  ", flush=True)

        own["margins"] = judge.margins
        samples = _judged(await search(located))
        weights = own["answered"] = verdicts.answered(samples)
        own |= verdicts.thresholds(samples, [verdicts.facts(x, weights) for x in samples], wrong)
        own["scout_below"] = verdicts.scout_below(samples, weights, own["found"])
        print(judge.name, *ablation.of_verdicts(samples, own, wrong), sep="\n  ", flush=True)
        if is_default:
            known["any"]["guesses"] = own["guesses"]
            own["document"] = ranking.document(await search(rankings))
            reader = await periscope.lineup.flan.start(print)
            known[reader.weights] = await reading.reader(periscope, choices, known["any"] | own)
            known[reader.weights] |= await confirming.reader(periscope, tuning, known["any"] | own)
            known[reader.weights]["document"] = own["document"]  # its leads have the same scale


async def fit_languages(sets: Sequence[Path], work: Path, known: Numbers) -> None:
    """Add the multilingual judge's numbers to `known`, which has the default judge's."""
    async with _embedded(MULTILINGUAL_JUDGE, work) as periscope:
        card = await periscope.lineup.judge.start(print)
        own = known[card.weights] = await languages.fit(periscope, sets, known)
        known["other languages"] = {name: own[name] for name in ("multilingual", "prior")}


def _embedded(model: str, work: Path) -> AsyncPeriscope:
    settings: Numbers = {"cache_dir": work / "cache", "cache_mb": CACHE_MB}
    return AsyncPeriscope(engine="embedded", model=model, **settings)


def _judged(samples: Sequence[Sample]) -> list[Sample]:
    return [one for one in samples if not one.findings.facts.words_only]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(part) for name, part in value.items()}
    return round(value, 3) if isinstance(value, float) else value


def main(argv: Sequence[str] | None = None) -> None:
    """Searches start from the profiles as they stand, so a second run moves the numbers a bit."""
    parser = argparse.ArgumentParser(prog="python -m bench.fit", description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, help="of every task, answerable and not")
    parser.add_argument("--languages", nargs="+", type=Path, help="the multilingual judge's sets")
    parser.add_argument("--wrong", default="wrong_story", help="the set that is to be `absent`")
    parser.add_argument("--work", type=Path, default=Path(".bench"), help="keeps scores")
    parser.add_argument("--out", type=Path, default=profile.FILE)
    options = parser.parse_args(argv)
    known: Numbers = deepcopy(profile.fitted())

    def run(fitting: Callable[..., Awaitable[None]], *arguments: Any) -> None:
        anyio.run(partial(fitting, *arguments, options.work, known))
        text = json.dumps(_rounded(known), indent=1, allow_nan=False)
        options.out.write_text(text + "\n", encoding="utf-8")

    for judge in _JUDGES if options.sets else ():
        run(fit, judge, options.sets, options.wrong)
    if options.languages:
        run(fit_languages, options.languages)


if __name__ == "__main__":
    main()

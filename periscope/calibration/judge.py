"""Calibrate the judge in use on planted questions, and keep its profile."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from periscope.aio import AsyncPeriscope
from periscope.calibration import ranking, verdicts
from periscope.calibration.planting import WRONG, Planted, planted
from periscope.calibration.trials import Trial, searched
from periscope.documents.sources import Text
from periscope.engines.protocol import Card, Report
from periscope.errors import InputError
from periscope.search.leads import FEW
from periscope.search.profile import Numbers, calibration_file, fitted, profile_of
from periscope.search.tasks.locate import Locate

_WRONG_ABSENT = 0.01  # the most, of the questions that have an answer
_WRONG_FOUND = 0.15  # the most, of those without: their texts have all but the one sentence
_HARD = 0.2  # the share of them that only imply it


@dataclass(frozen=True)
class Calibration:
    """`rates` has the shares of `found` and of `absent` for each group of planted questions."""

    file: Path
    rates: dict[str, tuple[float, float]]


async def calibrate(
    periscope: AsyncPeriscope, report: Report, questions: Sequence[Planted] = ()
) -> Calibration:
    """A language model keeps its own ranking and gets only bars. A reranker gets weights too."""
    card = await periscope.lineup.judge.start(report)
    profile, questions = profile_of(card), questions or [*planted()]
    if profile.calibrated:
        raise InputError(f"{card.name} comes with a profile, and needs no calibration.")
    numbers: Numbers = {}

    async def trials(chosen: Sequence[Planted], stage: str) -> list[Trial]:
        done = list[Trial]()
        for one in chosen:
            report(f"{stage}: question {len(done) + 1} of {len(chosen)}")
            done.append(await _trial(periscope, one, vars(profile) | numbers))
        return done

    if profile.small and not profile.embeds:
        numbers |= ranking.borrowed(fitted())
        answerable = await trials([one for one in questions if one.answer], "weighing its scores")
        numbers |= ranking.trusted(answerable, numbers)
    every = await trials(questions, "setting its bars")
    numbers["answered"] = verdicts.answered(every) if profile.small else profile.answered
    facts = [verdicts.facts(one, numbers["answered"]) for one in every]
    numbers |= verdicts.thresholds(every, facts, WRONG, _WRONG_FOUND)
    odds = [its.log_odds for one, its in zip(every, facts, strict=True) if one.answerable]
    below_answers = math.nextafter(verdicts.quantile(odds, _WRONG_ABSENT), -math.inf)
    numbers["absent"] = min(numbers["absent"], below_answers)
    # Longer texts have nearer misses, so where there is a gap the bar goes to its middle.
    numbers["found"] += max(verdicts.quantile(odds, _HARD) - numbers["found"], 0) / 2
    numbers["scout_below"] = max(numbers["found"], profile.scout_below)
    if not profile.small:  # its sweep finds what the scouts miss
        numbers["sweep_below"] = numbers["scout_below"]
    file = _keep(numbers, card, periscope.cache.path.parent)
    return Calibration(file, verdicts.rates(every, facts, numbers))


async def _trial(periscope: AsyncPeriscope, one: Planted, numbers: Numbers) -> Trial:
    task = Locate(FEW, follows_references=False)
    state = await searched(periscope, Text(one.text), one.question, task, numbers)
    gold = state.corpus.chunks_in(0, one.answer.start, one.answer.stop) if one.answer else range(0)
    return Trial(one.set, bool(one.answer), gold.__contains__, state, task)


def _keep(numbers: Numbers, card: Card, folder: Path) -> Path:
    file = calibration_file(card, folder)
    draft = file.with_suffix(".draft")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps({"name": card.name} | numbers, indent=1), encoding="utf-8")
        return draft.replace(file)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error}. Set PERISCOPE_CACHE_DIR.") from error

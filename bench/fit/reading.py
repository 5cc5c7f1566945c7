"""When a small reader's answer may be given, and how far the rest are to be trusted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench.cases import Case
from periscope import AsyncPeriscope, Evidence
from periscope.answers import PEAKS
from periscope.calibration.trials import refitted
from periscope.call import Call
from periscope.engines.protocol import Question
from periscope.search import selected_read
from periscope.search.profile import Numbers, profile_of
from periscope.search.searching import findings_for
from periscope.search.selected_read import Decision
from periscope.search.tasks.choose import Choose

_PRECISION = 0.95  # of the answers that are given
_STEPS = 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99


async def reader(periscope: AsyncPeriscope, cases: Sequence[Case], numbers: Numbers) -> Numbers:
    """The reader's numbers. `numbers` are the judge's."""
    for sure in _STEPS:
        decisions = [await _decision(periscope, case, numbers, sure) for case in cases]
        truth = (case.fields["answer"] for case in cases)
        chances = [d.probabilities[n] for d, n in zip(decisions, truth, strict=True)]
        right = np.equal(chances, [decision.probabilities.max() for decision in decisions])
        given = np.array([decision.confident for decision in decisions])
        if right[given].sum() >= _PRECISION * given.sum():
            break
    guess = np.mean([1 / len(case.fields["options"]) for case in cases])
    trust = (right[~given].mean() - guess) / (1 - guess)
    return {"reader_sure": sure, "reader_trust": max(float(trust), 0.1)}


async def _decision(
    periscope: AsyncPeriscope, case: Case, numbers: Numbers, sure: float
) -> Decision:
    question, decisions = Question(case.question, tuple(case.fields["options"])), []

    async def decide(call: Call) -> Evidence:
        call, model = refitted(call, numbers), await call.models.reader()
        task = Choose(PEAKS, question.options)
        [found] = await findings_for(call, [question.text], task, lambda _: None)
        profile = replace(profile_of(model.card), small=True, reader_sure=sure, reader_trust=1)
        decisions.append(await selected_read.decision(call, model, question, found, profile))
        return Evidence()

    await periscope.run(case.path, "auto", None, Evidence, decide)
    return decisions[0]

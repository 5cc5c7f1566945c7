"""The numbers with which the reader settles a yes-or-no question about one file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench.cases import Case
from bench.marks import is_on
from periscope import AsyncPeriscope, Evidence
from periscope.calibration import regressions
from periscope.calibration.trials import refitted
from periscope.call import Call
from periscope.search import asking, confirming
from periscope.search.confirming import Sentence
from periscope.search.loop import scout_and_sweep
from periscope.search.prober import Prober, each
from periscope.search.profile import Numbers, Weights, profile_of, weighted_sum
from periscope.search.searching import plan_for
from periscope.search.state import State
from periscope.search.tasks.by_file import ByFile

LIKELY = "prior", "match", "sentence", "share"
QUOTE = "prior", "match", "reader"
CONFIRMED = "match", "usual", "reader"
RIGHT_FOUND = 0.85  # the least share of `found` cells whose file has the clause
Cell = tuple[Case, State, list[Sentence]]


async def reader(periscope: AsyncPeriscope, cases: Sequence[Case], numbers: Numbers) -> Numbers:
    """From the `each` cases. `numbers` are the judge's."""
    cells, prober = await scouted(periscope, cases, numbers)
    profile = replace(profile_of(prober.card), likely=ranking(cells, LIKELY))

    async def read(number: int) -> None:
        case, state, found = cells[number]
        cells[number] = case, state, await confirming.read(state, found, prober, profile)

    await each(range(len(cells)), read, prober.card.in_flight)
    quote = ranking(cells, QUOTE)
    return {"likely": profile.likely, "quote": quote, "confirmed": confirmed(cells, quote)}


async def scouted(
    periscope: AsyncPeriscope, cases: Sequence[Case], numbers: Numbers
) -> tuple[list[Cell], Prober]:
    """Each yes-or-no case with its candidates, and the reader."""
    by_path, cells, readers = defaultdict(list), list[Cell](), list[Prober]()
    for case in cases:
        if case.task == "each" and asking.is_yes_or_no(asking.gist(case.question)):
            by_path[case.path].append(case)

    async def keep(call: Call) -> Evidence:
        call = refitted(call, numbers)
        await scout_and_sweep(
            plan := await plan_for(call, [case.question for case in own], ByFile(1))
        )
        for case, state in zip(own, plan.states, strict=True):
            cells.append((case, state, await confirming.candidates(state, call.vectors)))
        readers.append(await call.models.reader())
        return Evidence()

    for path, own in by_path.items():  # noqa: B007
        await periscope.run(path, "auto", None, Evidence, keep)
    return cells, readers[0]


def is_gold(cell: Cell, sentence: Sentence) -> bool:
    """Whether a sentence is on a clause."""
    return is_on(cell[0], sentence.passage, cell[0].gold)


def ranking(cells: Sequence[Cell], names: Sequence[str]) -> Weights:
    """The weights under which a sentence that is on a clause comes first."""
    gold = [np.array([is_gold(cell, x) for x in cell[2]]) for cell in cells]
    cues = [np.array([[x.cues[name] for name in names] for x in cell[2]]) for cell in cells]
    kept = [n for n, right in enumerate(gold) if right.any()]
    rows, rights = [cues[n] for n in kept], [gold[n] for n in kept]
    weights = regressions.softmax(rows, rights, np.ones(len(kept)))
    return dict(zip(names, weights.tolist(), strict=True))


def confirmed(cells: Sequence[Cell], quote: Weights, names: Sequence[str] = CONFIRMED) -> Weights:
    """Of the log-odds that the best sentence is on a clause, less the lowest that are `found`."""
    best = [max(cell[2], key=lambda x: weighted_sum(x.cues, quote)) for cell in cells]
    cues = np.array([[x.cues[name] for name in names] for x in best])
    right = np.array([*map(is_gold, cells, best, strict=True)])
    weights, _ = regressions.logistic(cues, right, np.ones(len(cells)))
    order = np.argsort(-(odds := cues @ weights))
    has_clause = np.array([bool(case.gold) for case, _, _ in cells])[order]
    shares = np.cumsum(has_clause) / np.arange(1, len(cells) + 1)
    lowest = odds[order][np.flatnonzero(shares >= RIGHT_FOUND).max(initial=0)]
    return dict(zip(names, weights.tolist(), strict=True)) | {"base": -float(lowest)}

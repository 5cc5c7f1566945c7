"""A question whose answer is known, and the product's own search for it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from periscope.aio import AsyncPeriscope
from periscope.calibration.regressions import Floats
from periscope.call import Call
from periscope.checks import Inputs
from periscope.results import Evidence
from periscope.search.findings import Findings
from periscope.search.loop import search
from periscope.search.profile import Numbers
from periscope.search.searching import plan_for
from periscope.search.state import State
from periscope.search.tasks.locate import Locate


@dataclass(frozen=True)
class Trial:
    """`set` names the trials of one kind, and `is_gold` tells whether a chunk is evidence."""

    set: str
    answerable: bool
    is_gold: Callable[[int], bool]
    state: State
    task: Locate

    @cached_property
    def findings(self) -> Findings:
        """As the search left them."""
        return self.task.findings(self.state)


def refitted(call: Call, numbers: Numbers) -> Call:
    """The call, with the numbers that have been fitted so far."""
    return replace(call, profile=replace(call.profile, **numbers))


async def searched(
    periscope: AsyncPeriscope, text: Inputs, question: str, task: Locate, numbers: Numbers
) -> State:
    """Every scout has been sent, and only a short text has been swept."""
    states: list[State] = []

    async def keep(call: Call) -> Evidence:
        call = refitted(call, numbers | {"scout_below": math.inf, "sweep_below": -math.inf})
        plan = await plan_for(call, [question], task)
        await search(plan)
        states.extend(plan.states)
        return Evidence()

    await periscope.run(text, "auto", None, Evidence, keep, [question])
    return states[0]


def groups(trials: Sequence[Trial]) -> list[str]:
    """Each trial's set. The questions of a set that have no answer are a group of their own."""
    return [one.set + ("" if one.answerable else " (no answer)") for one in trials]


def shares(trials: Sequence[Trial]) -> Floats:
    """How much each counts. A group counts as the root of its size, so none drowns the rest."""
    sizes = Counter(names := groups(trials))
    return np.array([sizes[name] ** -0.5 for name in names])

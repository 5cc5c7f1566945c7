"""A tuning case, and the product's own search of it."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from bench.cases import Case
from bench.fit.regressions import Floats
from bench.marks import is_on, top_k
from periscope import AsyncPeriscope, Evidence
from periscope.call import Call
from periscope.search.findings import Findings, Hit
from periscope.search.loop import search
from periscope.search.searching import plan_for
from periscope.search.state import State
from periscope.search.tasks.locate import Locate
from periscope.search.tasks.rank import Rank

Numbers = dict[str, Any]
"""Fields of a `Profile`."""


@dataclass(frozen=True)
class Sample:
    """Every scout has been sent, and only a short text has been swept."""

    case: Case
    state: State
    task: Locate

    @property
    def set(self) -> str:
        """The name of its set."""
        return self.case.folder.name

    @cached_property
    def findings(self) -> Findings:
        """As the search left them."""
        return self.task.findings(self.state)

    def is_gold(self, chunk: int) -> bool:
        """Whether a chunk is evidence."""
        return bool(self.gives(int(chunk)))

    @cached_property
    def gives(self) -> Callable[[int], frozenset[int]]:
        """For a chunk, which of the things that the case wants it holds."""

        @cache
        def held(chunk: int) -> frozenset[int]:
            passage, wanted = Hit(chunk, 0).passage(self.state.corpus), self.case.wanted
            return frozenset(n for n, at in enumerate(wanted) if is_on(self.case, passage, at))

        return held


def refitted(call: Call, numbers: Mapping[str, Any]) -> Call:
    """The call, with the numbers that have been fitted so far."""
    return replace(call, profile=replace(call.profile, **numbers))


async def sample(periscope: AsyncPeriscope, case: Case, numbers: Numbers) -> Sample:
    """Search one case."""
    task = (Rank if case.task == "rank" else Locate)(top_k(case), also=tuple(case.also))
    states: list[State] = []

    async def keep(call: Call) -> Evidence:
        call = refitted(call, numbers | {"scout_below": math.inf, "sweep_below": -math.inf})
        plan = await plan_for(call, [case.question], task)
        await search(plan)
        states.extend(plan.states)
        return Evidence()

    await periscope.run(case.path, "auto", None, Evidence, keep)
    return Sample(case, states[0], task)


def groups(samples: Sequence[Sample]) -> list[str]:
    """Each sample's set. The questions of a set that have no answer are a group of their own."""
    return [one.set + ("" if one.case.gold else " (no answer)") for one in samples]


def shares(samples: Sequence[Sample]) -> Floats:
    """How much each counts. A group counts as the root of its size, so none drowns the rest."""
    sizes = Counter(names := groups(samples))
    return np.array([sizes[name] ** -0.5 for name in names])

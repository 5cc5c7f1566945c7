"""A tuning case, and the product's own search of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from bench.cases import Case
from bench.marks import is_on, top_k
from periscope import AsyncPeriscope
from periscope.calibration.trials import Trial, searched
from periscope.search.findings import Hit
from periscope.search.profile import Numbers
from periscope.search.tasks.locate import Locate
from periscope.search.tasks.rank import Rank


@dataclass(frozen=True)
class Sample(Trial):
    """`gives` tells for a chunk which of the things that the case wants it holds."""

    case: Case
    gives: Callable[[int], frozenset[int]]


async def sample(periscope: AsyncPeriscope, case: Case, numbers: Numbers) -> Sample:
    """Search one case."""
    task = (Rank if case.task == "rank" else Locate)(top_k(case), also=tuple(case.also))
    state = await searched(periscope, case.path, case.question, task, numbers)

    @cache
    def gives(chunk: int) -> frozenset[int]:
        passage = Hit(chunk, 0).passage(state.corpus)
        return frozenset(n for n, at in enumerate(case.wanted) if is_on(case, passage, at))

    def is_gold(chunk: int) -> bool:
        return bool(gives(int(chunk)))

    return Sample(case.folder.name, bool(case.gold), is_gold, state, task, case, gives)

"""Run one method on one set, and record each case's figures."""

import math
import resource
import sys
import time
from collections.abc import Sequence
from functools import partial
from typing import cast

import anyio

from bench import baselines
from bench.cases import Case
from bench.marks import MAX_PASSAGE_BYTES, Row, marks, top_k
from periscope import AsyncPeriscope
from periscope.results import Effort, Judged

EFFORTS = ("auto", "full", "paper")
CACHE_MB = 20_000  # holds every probe of every set
METHODS = (*EFFORTS, "bm25", "embeddings", "window")


def run(method: str, cases: Sequence[Case], cache_dir: str) -> tuple[list[Row], float]:
    """A row for each case, and this process's peak memory in megabytes."""
    rows = anyio.run(_rows, method, cases, cache_dir)
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return rows, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


async def _rows(method: str, cases: Sequence[Case], cache_dir: str) -> list[Row]:
    baseline = baselines.window if method == "window" else baselines.Retriever(method)
    rows = []
    limit = math.inf if method == "paper" else MAX_PASSAGE_BYTES  # its chunks are as published
    async with AsyncPeriscope(cache_dir=cache_dir, cache_mb=CACHE_MB) as periscope:
        for case in cases:
            started = time.perf_counter()
            if method in EFFORTS:
                result = await ask(periscope, case, cast(Effort, method))
            else:
                answer = partial(baseline, case=case)
                result = await periscope.run(case.path, "auto", None, Judged, answer)
            costs = {"seconds": time.perf_counter() - started, "tokens": result.cost.model_tokens}
            rows.append(marks(case, result, limit) | costs)
    return rows


async def ask(periscope: AsyncPeriscope, case: Case, effort: Effort) -> Judged:
    """Put a case to the tool for its task."""
    if case.task == "choice":
        options = case.fields["options"]
        return await periscope.answer_choice(case.path, case.question, options, effort=effort)
    tool = periscope.rank_documents if case.task == "rank" else periscope.locate_evidence
    return await tool(case.path, case.question, also=case.also, top_k=top_k(case), effort=effort)

"""Run one method on one set, and record each case's figures."""

import math
import resource
import sys
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import anyio

from bench import baselines
from bench.cases import MAX_PASSAGE_BYTES, Case
from periscope import AsyncPeriscope, Choice, Evidence, Ranking
from periscope.results import Effort, Judged

EFFORTS = ("auto", "full", "paper")
METHODS = (*EFFORTS, "bm25", "embeddings", "window")
Row = dict[str, float]


def run(method: str, cases: Sequence[Case], cache_dir: str) -> tuple[list[Row], float]:
    """A row for each case, and this process's peak memory in megabytes."""
    rows = anyio.run(_rows, method, cases, cache_dir)
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return rows, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


async def _rows(method: str, cases: Sequence[Case], cache_dir: str) -> list[Row]:
    baseline = baselines.window if method == "window" else baselines.Retriever(method)
    rows = []
    async with AsyncPeriscope(cache_dir=cache_dir, embed_seconds=0) as periscope:
        for case in cases:
            started = time.perf_counter()
            if method in EFFORTS:
                result = await _ask(periscope, case, cast(Effort, method))
            else:
                answer = partial(baseline, case=case)
                result = await periscope.run(case.path, "auto", None, Judged, answer)
            costs = {"seconds": time.perf_counter() - started, "tokens": result.cost.model_tokens}
            rows.append(_marks(case, result, method) | costs)
    return rows


async def _ask(periscope: AsyncPeriscope, case: Case, effort: Effort) -> Judged:
    asked: Any = case.path, case.question
    if case.task == "choice":
        options = case.fields["options"]
        return await periscope.answer_choice(case.path, case.question, options, effort=effort)
    if case.task == "rank":
        top_k = 10 + min(len(case.fields.get("excluded", ())), 90)
        return await periscope.rank_documents(*asked, top_k=top_k, effort=effort)
    return await periscope.locate_evidence(*asked, effort=effort)


def _marks(case: Case, result: Judged, method: str) -> Row:
    if isinstance(result, Ranking):
        paths = [path for found in result.documents for path in (found.path, *found.copies)]
        return {"NDCG@10": case.ndcg(paths)}
    if isinstance(result, Choice):
        right = result.probabilities.index(max(result.probabilities)) == case.fields["answer"]
        marks: Row = {"accuracy": right, "confident": result.answer is not None}
        return marks | ({} if result.answer is None else {"confident right": right})
    assert isinstance(result, Evidence)
    limit = math.inf if method == "paper" else MAX_PASSAGE_BYTES  # its chunks are as published
    shown = result.passages[:3]
    return {
        "hit@1": case.hit(shown, 1, limit),
        "hit@3": case.hit(shown, 3, limit),
        "found": result.verdict == "found",
        "absent": result.verdict == "absent",
        "bytes": sum(len(passage.text.encode()) for passage in shown) / len(shown),
    }

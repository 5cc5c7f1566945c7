"""How each task's result is scored."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.cases import Case
from periscope import Choice, Evidence, Passage, Ranking
from periscope.results import Judged

MAX_PASSAGE_BYTES = 1200
Row = dict[str, float]


def top_k(case: Case) -> int:
    """How many passages or documents the task's metric needs."""
    if case.task == "rank":
        return 10 + min(len(case.fields.get("excluded", ())), 90)
    return 10 if case.task in ("files", "cover") else 5


def is_on(
    case: Case, passage: Passage, places: Sequence[dict[str, Any]], limit: float = MAX_PASSAGE_BYTES
) -> bool:
    """Whether a passage touches one of the places, and has the case's quotation if it gives one.

    A passage that is too long, or claims more lines than it has, is on none.
    """
    return (
        len(passage.text.encode()) <= limit
        and passage.end_line - passage.start_line <= passage.text.count("\n")
        and case.fields.get("quote", "") in passage.text
        and any(
            Path(passage.path) == case.folder / place["path"]
            and place.get("page", passage.page) == passage.page
            and place.get("start_line", 0) <= passage.end_line
            and place.get("end_line", math.inf) >= passage.start_line
            for place in places
        )
    )


def marks(case: Case, result: Judged, limit: float = MAX_PASSAGE_BYTES) -> Row:
    """One case's figures. One that does not apply to the case is left out."""
    if isinstance(result, Ranking):
        paths = [path for found in result.documents for path in (found.path, *found.copies)]
        return {"NDCG@10": ranking_ndcg(case, paths)}
    if isinstance(result, Choice):
        right = result.probabilities.index(max(result.probabilities)) == case.fields["answer"]
        row: Row = {"accuracy": right, "confident": result.answer is not None}
        return row | ({} if result.answer is None else {"confident right": right})
    assert isinstance(result, Evidence)
    hits = [is_on(case, passage, case.gold, limit) for passage in result.passages]
    found, absent = result.verdict == "found", result.verdict == "absent"
    if not case.gold:
        return {"right absent": absent, "wrong found": found}
    shown = result.passages[:3]
    return _accuracy(case, result.passages, hits) | {
        "found": found,
        "wrong absent": absent,
        "wrong found": found and not any(hits),
        "bytes": sum(len(passage.text.encode()) for passage in shown) / len(shown),
    }


def ranking_ndcg(case: Case, paths: Sequence[str]) -> float:
    """NDCG@10 of a ranking, after taking out the documents that the case excludes."""
    gains = {str(case.folder / path): gain for path, gain in case.fields["relevant"].items()}
    excluded = {str(case.folder / path) for path in case.fields.get("excluded", ())}
    return _ndcg([gains.get(path, 0) for path in paths if path not in excluded], [*gains.values()])


def _accuracy(case: Case, passages: Sequence[Passage], hits: Sequence[bool]) -> Row:
    def first_on(places: Sequence[dict[str, Any]]) -> float:
        return next((n for n, p in enumerate(passages) if is_on(case, p, places)), math.inf)

    if case.task == "files":
        firsts = [first_on([place]) for place in case.gold]
        return {"NDCG@10": _ndcg([n in firsts for n in range(len(passages))], [1] * len(firsts))}
    if case.task == "cover":
        firsts = [*map(first_on, case.groups)]
        touched = {"groups@10": sum(n < 10 for n in firsts) / len(firsts)}
        if case.path.is_file() and any(passage.count for passage in passages):  # as in a log
            shown = [(n, group) for n, group in zip(firsts, case.groups, strict=True) if n < 10]
            true = [(passages[int(n)].count or 1) == len(group) for n, group in shown]
            touched["true counts"] = sum(true) / (len(true) or 1)
        return {f"all@{k}": max(firsts) < k for k in (5, 8)} | touched
    row: Row = {f"hit@{k}": any(hits[:k]) for k in (1, 3, 5)}
    if len({place.get("page") for place in case.gold}) > 1:
        row["every page@5"] = max(map(first_on, case.wanted)) < 5
    return row


def _ndcg(ranked: Sequence[float], gains: Sequence[float]) -> float:
    def dcg(values: Sequence[float]) -> float:
        return sum(gain / math.log2(rank + 2) for rank, gain in enumerate(values[:10]))

    return dcg(ranked) / dcg(sorted(gains, reverse=True))

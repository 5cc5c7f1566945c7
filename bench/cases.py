"""Evaluation sets: a folder with `docs/` and `cases.jsonl`, and how each task is scored."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from zlib import crc32

from periscope import Passage

Part = Literal["all", "tuning", "held-out"]
MAX_PASSAGE_BYTES = 1200


@dataclass(frozen=True)
class Case:
    """One line of `cases.jsonl`."""

    folder: Path
    fields: dict[str, Any]

    @property
    def task(self) -> str:
        """locate, choice or rank."""
        return str(self.fields["task"])

    @property
    def path(self) -> Path:
        """The file or folder to read."""
        return self.folder / str(self.fields.get("doc") or self.fields["corpus"])

    @property
    def question(self) -> str:
        """Or the query."""
        return str(self.fields.get("question") or self.fields["query"])

    def overlaps(self, passage: Passage) -> bool:
        """Whether a passage touches a gold range, and has the case's quotation if it gives one."""
        return self.fields.get("quote", "") in passage.text and any(
            Path(passage.path) == self.folder / gold["path"]
            and gold.get("start_line", 0) <= passage.end_line
            and gold.get("end_line", math.inf) >= passage.start_line
            for gold in self.fields["gold"]
        )

    def hit(self, passages: Sequence[Passage], k: int, limit: float = MAX_PASSAGE_BYTES) -> bool:
        """hit@k. A passage that is too long, or claims more lines than it has, is a miss."""
        return any(
            self.overlaps(p)
            and len(p.text.encode()) <= limit
            and p.end_line - p.start_line <= p.text.count("\n")
            for p in passages[:k]
        )

    def ndcg(self, paths: Sequence[str], k: int = 10) -> float:
        """NDCG@k of a ranking, after taking out the documents that the case excludes."""
        gains = {str(self.folder / path): gain for path, gain in self.fields["relevant"].items()}
        excluded = {str(self.folder / path) for path in self.fields.get("excluded", ())}

        def dcg(values: Sequence[float]) -> float:
            return sum(gain / math.log2(rank + 2) for rank, gain in enumerate(values[:k]))

        ranked = [gains.get(path, 0) for path in paths if path not in excluded]
        return dcg(ranked) / dcg(sorted(gains.values(), reverse=True))


def load(folder: Path, part: Part = "all", limit: int = 0) -> list[Case]:
    """A set's cases, spread evenly if limited. A third, by a hash of ids, is held out."""
    with (folder / "cases.jsonl").open(encoding="utf-8") as lines:
        cases = [Case(folder.resolve(), json.loads(line)) for line in lines if line.strip()]
    if part != "all":
        cases = [case for case in cases if held_out(case) == (part == "held-out")]
    if 0 < limit < len(cases):
        cases = [cases[n * len(cases) // limit] for n in range(limit)]
    return cases


def held_out(case: Case) -> bool:
    """Whether the case is kept out of all tuning."""
    return crc32(case.fields["id"].encode()) % 3 == 0

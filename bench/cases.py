"""Evaluation sets: a folder with `docs/` and `cases.jsonl`, and their split by document."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Part = Literal["all", "tuning", "held-out"]
_VARIANT = re.compile(r"-\d$")  # NAME-0 and NAME-1 are versions of one text


@dataclass(frozen=True)
class Case:
    """One line of `cases.jsonl`; or, of an `each` line, one file."""

    folder: Path
    fields: dict[str, Any]

    @property
    def task(self) -> str:
        """locate, files, cover, each, choice or rank."""
        return str(self.fields["task"])

    @property
    def path(self) -> Path:
        """The file or folder to read."""
        return self.folder / str(self.fields.get("doc") or self.fields["corpus"])

    @property
    def question(self) -> str:
        """Or the query."""
        return str(self.fields.get("question") or self.fields["query"])

    @property
    def gold(self) -> list[dict[str, Any]]:
        """Every place that is evidence. Empty if the text has no answer."""
        return list(self.fields.get("gold", ())) + [p for group in self.groups for p in group]

    @property
    def groups(self) -> list[list[dict[str, Any]]]:
        """For `cover`: the things to find, each with the places of which any will do."""
        return [[*map(self._place, group)] for group in self.fields.get("groups", ())]

    @property
    def wanted(self) -> list[list[dict[str, Any]]]:
        """The same for any task: each file of a `files` case is wanted, and each page."""
        apart = self.task == "files" or all("page" in place for place in self.gold)
        return self.groups or ([[place] for place in self.gold] if apart else [self.gold])

    @property
    def also(self) -> list[str]:
        """Other wordings to pass with the question."""
        return list(self.fields.get("also", ()))

    @property
    def held_out(self) -> bool:
        """Whether the case is kept out of all fitting and tuning."""
        return bool(self.fields["held_out"])

    def _place(self, lines: list[Any]) -> dict[str, Any]:
        start, end, path = [*lines, self.fields["doc"]][:3]
        return {"path": path, "start_line": start, "end_line": end}


def load(folder: Path, part: Part = "all", limit: int = 0) -> list[Case]:
    """A set's cases, spread evenly if limited."""
    with (folder / "cases.jsonl").open(encoding="utf-8") as lines:
        records = [one for line in lines if line.strip() for one in _by_file(json.loads(line))]
    held = _held_out([*map(_document, records)])
    cases = [Case(folder.resolve(), {"held_out": _document(r) in held} | r) for r in records]
    if part != "all":
        cases = [case for case in cases if case.held_out == (part == "held-out")]
    if 0 < limit < len(cases):
        cases = [cases[n * len(cases) // limit] for n in range(limit)]
    return cases


def _by_file(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if record["task"] != "each":
        yield record
        return
    for path in sorted({gold["path"] for gold in record["gold"]} | set(record["lacks"])):
        gold = [place for place in record["gold"] if place["path"] == path]
        yield record | {"id": f"{record['id']}:{path}", "doc": path, "gold": gold}


def _document(record: dict[str, Any]) -> str:
    return _VARIANT.sub("", Path(record.get("doc") or min(record["relevant"])).stem)


def _held_out(documents: Sequence[str]) -> set[str]:
    """Every third document, by name; or all, of a set that has too few to split."""
    names = sorted(set(documents))
    return set(names[2::3] or names)

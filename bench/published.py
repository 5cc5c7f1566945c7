"""The paper's three benchmarks, from their published files into this benchmark's format."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.planted import write_cases, write_document


def sets(given: str, work: Path) -> list[Path]:
    """The set folders that an argument stands for."""
    name, _, path = given.partition("=")
    loader = {"longbench": longbench, "infinitebench": infinitebench, "bright": bright}.get(name)
    return loader(Path(path), work / name) if loader and path else [Path(given)]


def _records(path: Path) -> Iterator[dict[str, Any]]:
    if path.suffix == ".parquet":
        from pyarrow import parquet

        yield from parquet.read_table(path).to_pylist()
        return
    with path.open(encoding="utf-8") as file:
        yield from (
            json.load(file) if path.suffix == ".json" else map(json.loads, filter(str.strip, file))
        )


def _name(text: str) -> str:
    return f"{hashlib.sha1(text.encode()).hexdigest()[:16]}.txt"


def _choice(
    folder: Path, name: object, text: str, question: str, options: list[str], answer: int
) -> dict[str, Any]:
    distinct = list(dict.fromkeys(options))
    case = {"id": str(name), "task": "choice", "doc": write_document(folder, _name(text), text)}
    return case | {
        "question": question,
        "options": distinct,
        "answer": distinct.index(options[answer]),
    }


def longbench(file: Path, folder: Path) -> list[Path]:
    """LongBench v2's `data.json`."""
    lines = [
        _choice(
            folder,
            r["_id"],
            r["context"],
            r["question"],
            [r[f"choice_{x}"] for x in "ABCD"],
            "ABCD".index(r["answer"]),
        )
        for r in _records(file)
    ]
    return [write_cases(folder, lines)]


def infinitebench(file: Path, folder: Path) -> list[Path]:
    """InfiniteBench's En.MC, `longbook_choice_eng.jsonl`."""
    lines = [
        _choice(
            folder,
            r["id"],
            r["context"],
            r["input"],
            r["options"],
            r["options"].index(r["answer"][0]),
        )
        for r in _records(file)
    ]
    return [write_cases(folder, lines)]


def bright(source: Path, work: Path) -> list[Path]:
    """BRIGHT's long-document task: a set for each domain in `long_documents/` and `examples/`."""
    folders = []
    for file in sorted((source / "long_documents").iterdir()):
        folder = work / file.stem.partition("-")[0]
        # Named by hash, as a document's id gives away its topic, and paths inform the scout.
        docs = {
            r["id"]: write_document(folder, _name(r["id"]), r["content"]) for r in _records(file)
        }
        lines = [
            {"id": str(r["id"]), "task": "rank", "corpus": "docs", "query": r["query"]}
            | {"relevant": {f"docs/{_name(name)}": 1 for name in r["gold_ids_long"]}}
            | {"excluded": [docs[name] for name in r["excluded_ids"] if name in docs]}
            for r in _records(source / "examples" / file.name)
        ]
        folders.append(write_cases(folder, lines))
    return folders

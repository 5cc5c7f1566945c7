"""Sets made by script: sentences planted in novels, wrong stories, and docstrings as questions."""

import argparse
import ast
import json
import random
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench import cases

_CHARACTERS = 105_000  # about 25,000 tokens


def write_cases(folder: Path, lines: Iterable[dict[str, Any]]) -> Path:
    """Write a set's `cases.jsonl`."""
    text = "".join(json.dumps(line) + "\n" for line in lines)
    (folder / "cases.jsonl").write_text(text, encoding="utf-8")
    return folder


def write_document(folder: Path, name: str, text: str) -> str:
    """Write one of a set's documents, and return its path within the set."""
    path = folder / "docs" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return f"docs/{name}"


def paraphrases(novels: list[Path], folder: Path, *, held_out: bool) -> Path:
    """Sentences that share no content word with their questions, each inside a paragraph."""
    pairs = (Path(__file__).parent / "paraphrases.tsv").read_text(encoding="utf-8").splitlines()
    chance, lines = random.Random(int(held_out)), []
    for number, pair in enumerate(pairs[80:] if held_out else pairs[:80]):
        question, sentence = pair.split("\t")
        start = 200_000 + held_out * 2 * _CHARACTERS
        text = novels[number % len(novels)].read_text(encoding="utf-8")[start : start + _CHARACTERS]
        at = chance.choice([match.end() for match in re.finditer(r"[a-z]{3}\. (?=[A-Z])", text)])
        doc = write_document(folder, f"{number}.txt", f"{text[:at]}{sentence} {text[at:]}")
        line = text.count("\n", 0, at) + 1
        gold = [{"path": doc, "start_line": line, "end_line": line}]
        lines.append(
            {
                "id": doc,
                "task": "locate",
                "doc": doc,
                "question": question,
                "gold": gold,
                "quote": sentence,
            }
        )
    return write_cases(folder, lines)


def wrong_documents(source: Path, folder: Path) -> Path:
    """Each question of a set, asked of another of its documents."""
    found = cases.load(source)
    paths = sorted({case.path for case in found})
    other = dict(zip(paths, paths[7:] + paths[:7], strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    return write_cases(folder, (c.fields | {"doc": str(other[c.path]), "gold": []} for c in found))


def docstrings(packages: Path, folder: Path, each: int = 25) -> Path:
    """A function's summary is the question and its lines the answer. Docstrings are removed."""
    lines = []
    for package in sorted(path for path in packages.iterdir() if (path / "__init__.py").exists()):
        found = []
        for file in sorted(package.rglob("*.py")):
            text, summaries = _without_docstrings(file.read_text(encoding="utf-8"))
            doc = write_document(folder, str(file.relative_to(packages)), text)
            for summary, start, end in summaries:
                gold = [{"path": doc, "start_line": start, "end_line": end}]
                case = {"id": f"{doc}:{start}", "task": "locate", "doc": f"docs/{package.name}"}
                found.append(case | {"question": summary, "gold": gold})
        questions = [case["question"] for case in found]
        unique = [case for case in found if questions.count(case["question"]) == 1]
        lines += random.Random(0).sample(unique, min(each, len(unique)))
    return write_cases(folder, lines)


def _without_docstrings(source: str) -> tuple[str, list[tuple[str, int, int]]]:
    lines, dropped, functions = source.split("\n"), set[int](), []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and (
            doc := ast.get_docstring(node)
        ):
            dropped.update(range(node.body[0].lineno, (node.body[0].end_lineno or 0) + 1))
            summary = " ".join(doc.split("\n\n")[0].split()).split(". ")[0]
            if len(node.body) > 1 and len(summary.split()) >= 6:
                functions.append((summary, node.lineno, node.end_lineno or 0))

    def moved(line: int) -> int:
        return line - sum(gone < line for gone in dropped)

    text = "\n".join(line for number, line in enumerate(lines, 1) if number not in dropped)
    return text, [(summary, moved(start), moved(end)) for summary, start, end in functions]


def main() -> None:
    """Write the four sets."""
    parser = argparse.ArgumentParser(prog="python -m bench.planted", description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--novels", type=Path, nargs="+", required=True)
    parser.add_argument("--stories", type=Path, required=True, help="a locate set")
    parser.add_argument("--packages", type=Path, required=True, help="a folder of Python packages")
    options = parser.parse_args()
    print(paraphrases(options.novels, options.out / "planted_tuning", held_out=False))
    print(paraphrases(options.novels, options.out / "planted", held_out=True))
    print(wrong_documents(options.stories, options.out / "wrong_story"))
    print(docstrings(options.packages, options.out / "docstrings"))


if __name__ == "__main__":
    main()

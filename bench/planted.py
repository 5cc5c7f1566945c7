"""Sets made by script: planted sentences, questions with no answer, docstrings as questions."""

import argparse
import ast
import json
import random
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench import cases

_LONG, _SHORT = 105_000, 21_000  # characters: about 25,000 and 5,000 tokens
_TUNING_PARAPHRASES = 80


def write_cases(folder: Path, lines: Iterable[dict[str, Any]]) -> Path:
    """Write a set's `cases.jsonl`."""
    text = "".join(json.dumps(line) + "\n" for line in lines)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cases.jsonl").write_text(text, encoding="utf-8")
    return folder


def write_document(folder: Path, name: str, text: str) -> str:
    """Write one of a set's documents, and return its path within the set."""
    path = folder / "docs" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return f"docs/{name}"


def _table(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines]


def paraphrases(novels: list[Path], folder: Path, characters: int) -> Path:
    """Sentences that share no content word with their questions, each inside a paragraph."""
    pairs, lines = _table("paraphrases.tsv"), list[dict[str, Any]]()
    for held_out, part in enumerate((pairs[:_TUNING_PARAPHRASES], pairs[_TUNING_PARAPHRASES:])):
        chance, start = random.Random(held_out), 200_000 + held_out * 2 * _LONG
        for number, (question, sentence) in enumerate(part):
            novel = novels[number % len(novels)].read_text(encoding="utf-8")
            text = novel[start : start + characters]
            at = chance.choice([end.end() for end in re.finditer(r"[a-z]{3}\. (?=[A-Z])", text)])
            doc = write_document(folder, f"{len(lines)}.txt", f"{text[:at]}{sentence} {text[at:]}")
            line = text.count("\n", 0, at) + 1
            gold = [{"path": doc, "start_line": line, "end_line": line}]
            case = {"id": doc, "task": "locate", "doc": doc, "held_out": bool(held_out)}
            lines.append(case | {"question": question, "gold": gold, "quote": sentence})
    return write_cases(folder, lines)


def wrong_documents(source: Path, folder: Path) -> Path:
    """Each question of a set, asked of another of its documents on the same side of the split."""
    lines = []
    for part in (cases.load(source, "tuning"), cases.load(source, "held-out")):
        paths = sorted({case.path for case in part})
        half = len(paths) // 2
        other = dict(zip(paths, paths[half:] + paths[:half], strict=True))
        lines += [case.fields | {"doc": str(other[case.path]), "gold": []} for case in part if half]
    return write_cases(folder, lines)


def unanswerable(reports: Path, folder: Path) -> Path:
    """Model-written questions about a year, a party or a thing that a report does not have."""
    by_name = {case.path.stem: case for case in cases.load(reports)}
    lines = (
        {"id": question, "task": "locate", "doc": str(by_name[name].path), "question": question}
        | {"gold": [], "held_out": by_name[name].held_out}
        for name, question in _table("unanswerable.tsv")
    )
    return write_cases(folder, lines)


def choices(source: Path, folder: Path) -> Path:
    """A set's questions with their own answers, and three answers to others on the same text."""
    chance, lines = random.Random(0), []
    found = [case for case in cases.load(source) if case.fields.get("answer")]
    for case in found:
        right = case.fields["answer"]
        others = sorted({c.fields["answer"] for c in found if c.path == case.path} - {right})
        if len(others) >= 3:
            options = sorted([right, *chance.sample(others, 3)], key=lambda _: chance.random())
            choice = {"task": "choice", "options": options, "answer": options.index(right)}
            lines.append(case.fields | choice | {"doc": str(case.path)})
    return write_cases(folder, lines)


def native_questions(source: Path, folder: Path) -> Path:
    """A cross-lingual set, asked in each text's own language."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copytree(
        source / "docs", folder / "docs", copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    return write_cases(
        folder, (c.fields | {"question": c.fields["native"]} for c in cases.load(source))
    )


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
    """Write these sets beside those that they are made from."""
    parser = argparse.ArgumentParser(prog="python -m bench.planted", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the sets, and haystacks/")
    data = parser.parse_args().data
    novels = sorted((data / "haystacks").glob("*.txt"))
    print(paraphrases(novels, data / "planted", _LONG))
    print(paraphrases(novels, data / "planted_short", _SHORT))
    print(wrong_documents(data / "planted", data / "not_planted"))
    print(wrong_documents(data / "fairytaleqa", data / "wrong_story"))
    print(wrong_documents(data / "qmsum", data / "wrong_meeting"))
    print(unanswerable(data / "finance", data / "not_in_report"))
    print(choices(data / "fairytaleqa", data / "story_choice"))
    print(native_questions(data / "crosslingual", data / "native"))
    print(docstrings(data / "code" / "docs", data / "docstrings"))


if __name__ == "__main__":
    main()

"""Sets made by script: planted sentences, questions with no answer, docstrings as questions."""

import argparse
import ast
import json
import random
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench import cases

_LONG, _SHORT = 105_000, 21_000  # characters: about 25,000 and 5,000 tokens
_TUNING_PARAPHRASES = 80
_SOURCE = ".c", ".go", ".java", ".rb", ".rs", ".ts"
# Not the product's own reader, which would label what it can find.
_DEFINED = re.compile(
    r" {0,4}(?:\w+ )*(?:class|def|fn|func|function|struct|(?:int|void)(?= \w+\(.*\{)) (\w{6,})\b"
)
_MESSAGE = re.compile(r"(?i).*(?:error|raise|throw|panic).*?[\"']([a-z]+(?: [a-z]+){3,})[.!]?[\"']")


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


def table(name: str) -> list[list[str]]:
    """The rows of one of the tab-separated files beside this one."""
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines]


def paraphrases(novels: list[Path], folder: Path, characters: int) -> Path:
    """Sentences that share no content word with their questions, each inside a paragraph."""
    pairs, lines = table("paraphrases.tsv"), list[dict[str, Any]]()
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
        for name, question in table("unanswerable.tsv")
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


def without_answers(source: Path, folder: Path) -> Path:
    """A set's questions, on their texts without the lines that answer any of them."""
    found, lines = cases.load(source), []
    for path in sorted({case.path for case in found}):
        own = [case for case in found if case.path == path]
        places = [place for case in own for place in case.gold]
        gone = {n for at in places for n in range(at["start_line"], at["end_line"] + 1)}
        numbered = enumerate(path.read_text(encoding="utf-8").split("\n"), 1)
        doc = write_document(folder, path.name, "\n".join(x for n, x in numbered if n not in gone))
        lines += [case.fields | {"doc": doc, "gold": []} for case in own]
    return write_cases(folder, lines)


def in_language(name: str, asked: str, folder: Path) -> Path:
    """A model-written text with its "native" or "english" questions. Some have no answer."""
    text = Path(__file__).with_name("languages").joinpath(f"{name}.md").read_text(encoding="utf-8")
    doc, (header, *rows) = (
        write_document(folder, f"{name}.md", text),
        table(f"languages/{name}.tsv"),
    )
    lines = []
    for row in rows:
        question, line = row[header.index(asked)], int(row[0])
        gold = [{"path": doc, "start_line": line, "end_line": line}] if line else []
        lines.append(
            {"id": question, "task": "locate", "doc": doc, "question": question, "gold": gold}
        )
    return write_cases(folder, lines)


def by_question(source: Path, folder: Path) -> Path:
    """A set of one document, with every second question held out."""
    found = enumerate(cases.load(source))
    return write_cases(folder, (_moved(case) | {"held_out": bool(n % 2)} for n, case in found))


def with_also(source: Path, folder: Path) -> Path:
    """A set's cases with `also`, which a model wrote from the questions alone."""
    also = {name: phrases for name, *phrases in table("also.tsv")}
    found = (case for case in cases.load(source) if case.fields["id"] in also)
    return write_cases(folder, (_moved(x) | {"also": also[x.fields["id"]]} for x in found))


def reworded(source: Path, folder: Path) -> Path:
    """Some of a set's questions, as a model put them in other words than the text's."""
    questions = dict(table("reworded.tsv"))
    found = (case for case in cases.load(source) if case.fields["id"] in questions)
    return write_cases(folder, (_moved(x) | {"question": questions[x.fields["id"]]} for x in found))


def two_steps(source: Path, folder: Path) -> Path:
    """Model-labelled questions whose first place names the second."""

    def place(text: str) -> list[list[Any]]:
        path, start, end = re.split(r"[:-](?=\d+(?:-\d+)?$)", text)
        return [[int(start), int(end), str((source / "docs" / path).resolve())]]

    held_out = {case.path.name: case.held_out for case in cases.load(source)}
    lines = (
        {"id": question, "task": "cover", "doc": str((source / "docs" / name).resolve())}
        | {"question": question, "groups": [*map(place, places)], "held_out": held_out[name]}
        for of, name, question, *places in table("two_steps.tsv")
        if of == source.name
    )
    return write_cases(folder, lines)


def _moved(case: cases.Case) -> dict[str, Any]:
    """A case's fields, to stand in another folder."""
    gold = [at | {"path": str(case.folder / at["path"])} for at in case.fields.get("gold", ())]
    return case.fields | {"doc": str(case.path), "gold": gold}


def pasted(source: Path, folder: Path, each: int = 10) -> Path:
    """From each repository's source: names that it defines once, and messages that it has once."""
    lines = []
    for repository, held_out in sorted({(x.path, x.held_out) for x in cases.load(source)}):
        kinds: list[dict[str, list[dict[str, Any]]]] = [defaultdict(list), defaultdict(list)]
        for file in sorted(repository.rglob("*.*")):
            if "test" in str(file.relative_to(repository)).lower() or file.suffix not in _SOURCE:
                continue
            for number, line in enumerate(file.read_text(encoding="utf-8").split("\n"), 1):
                for found, pattern in zip(kinds, (_DEFINED, _MESSAGE), strict=True):
                    if match := pattern.match(line):
                        at = {"path": str(file), "start_line": number, "end_line": number}
                        found[match[1]].append(at)
        for found in kinds:
            once = sorted(text for text, places in found.items() if len(places) == 1)
            lines += [
                {"id": text, "task": "locate", "doc": str(repository), "held_out": held_out}
                | {"question": text, "gold": found[text]}
                for text in random.Random(0).sample(once, min(each, len(once)))
            ]
    return write_cases(folder, lines)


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
    for name in ("crosslingual", "native"):
        print(without_answers(data / name, data / f"not_{name}"))
    for name in ("korean", "japanese"):
        print(in_language(name, "native", data / name))
        print(in_language(name, "english", data / f"{name}_english"))
    print(by_question(data / "multihop", data / "multihop_halves"))
    print(pasted(data / "repos", data / "pasted"))
    for name in ("contracts", "repos"):
        print(two_steps(data / name, data / f"{name}_two_steps"))
    for name in ("finance", "cuad", "fairytaleqa", "commits"):
        print(with_also(data / name, data / f"{name}_also"))
    for name in ("fairytaleqa", "xquad_en"):
        print(reworded(data / name, data / f"{name}_reworded"))
    print(docstrings(data / "code" / "docs", data / "docstrings"))


if __name__ == "__main__":
    main()

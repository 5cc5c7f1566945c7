"""Model-written questions on a novel, terms, manuals and minutes that nothing is tuned on."""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from bench.planted import table, write_cases, write_document
from bench.unseen import git


class Source(NamedTuple):
    """A document's set, and where it is published."""

    set_name: str
    repository: str
    revision: str
    path: str


SOURCES = {
    "stradivarius.txt": Source(
        "unseen_book", "GITenberg+The-Lost-Stradivarius_14107", "92e46f89", "14107.txt"
    ),
    "wordpress-terms.md": Source(
        "unseen_terms",
        "Automattic+legalmattic",
        "79db26db",
        "Terms of Service/WordPress.com/EN-Terms-of-Service.md",
    ),
    "github-privacy.md": Source(
        "unseen_terms",
        "github+site-policy",
        "b9578b54",
        "Policies/privacy-policies/github-general-privacy-statement.md",
    ),
    "ninja-manual.asciidoc": Source(
        "unseen_manuals", "ninja-build+ninja", "a85cbaf4", "doc/manual.asciidoc"
    ),
    "tuf-specification.md": Source(
        "unseen_manuals", "theupdateframework+specification", "e2bc7d83", "tuf-spec.md"
    ),
    "tc39-2023-05-18.md": Source(
        "unseen_meetings", "tc39+notes", "749ff741", "meetings/2023-05/may-18.md"
    ),
    "webassembly-2018-10.md": Source(
        "unseen_meetings", "WebAssembly+meetings", "a7211c13", "main/2018/TPAC.md"
    ),
}


def write_sets(texts: dict[str, str], data: Path) -> list[Path]:
    """Write each question to its document's set, or to `not_unseen` if no lines answer it."""
    sets: dict[Path, list[dict[str, Any]]] = defaultdict(list)
    for number, (name, question, *answers) in enumerate(table("prose_questions.tsv")):
        folder = data / (SOURCES[name].set_name if answers else "not_unseen")
        doc = write_document(folder, name, texts[name])
        ranges = (map(int, lines.split("-")) for lines in "".join(answers).split())
        gold = [{"path": doc, "start_line": start, "end_line": end} for start, end in ranges]
        case = {"id": f"{Path(name).stem}-{number}", "task": "locate", "doc": doc}
        sets[folder].append(case | {"question": question, "gold": gold, "held_out": True})
    return [write_cases(folder, lines) for folder, lines in sets.items()]


def main() -> None:
    """Write a set for each kind of document, and `not_unseen`."""
    parser = argparse.ArgumentParser(prog="python -m bench.unseen_prose", description=__doc__)
    repositories = ", ".join(source.repository for source in SOURCES.values())
    parser.add_argument("clones", type=Path, help=f"has NAME/repo for {repositories}")
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    texts = {
        name: git(options.clones / repository / "repo", "show", f"{revision}:{path}")
        for name, (_, repository, revision, path) in SOURCES.items()
    }
    print(*write_sets(texts, options.data), sep="\n")


if __name__ == "__main__":
    main()

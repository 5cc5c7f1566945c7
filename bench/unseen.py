"""Two sets on repositories that nothing is tuned on: questions, and commit subjects."""

import argparse
import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from bench.planted import table, write_cases, write_document

# Each with its revision, and the folder that is searched.
_REPOSITORIES = {
    "spf13+cobra": ("adbc8813", "."),
    "jhy+jsoup": ("46b62086", "src/main"),
    "honojs+hono": ("28a9c128", "src"),
    "sharkdp+bat": ("2ba8db9c", "src"),
}
_SOURCE = re.compile(r"(?!.*test).*\.(?:go|java|ts|rs)")
_CHORE = re.compile(r"(?i)\b(?:merge|typos?|docs?|javadoc|lint\w*|clippy|format|release|tests?)\b")
_SUBJECTS = 20  # from each repository
_WORDS, _FILES, _LINES = (
    5,
    2,
    range(4, 61),
)  # a subject's fewest; the most, and the lines, that stand


def git(clone: Path, *arguments: str) -> str:
    """What a git command prints in a clone."""
    done = subprocess.run(["git", "-C", clone, *arguments], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def _commits(clone: Path, revision: str, files: dict[str, str]) -> Iterator[dict[str, Any]]:
    """Small commits that change source, each with those of its lines that still stand."""
    standing: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for there in filter(_SOURCE.fullmatch, files):
        blame = git(clone, "blame", "-ls", "--root", revision, "--", there)
        commits = enumerate((line[:40] for line in blame.split("\n")[:-1]), 1)
        for commit, run in groupby(commits, key=lambda line: line[1]):
            lines = [number for number, _ in run]
            place = {"path": files[there], "start_line": lines[0], "end_line": lines[-1]}
            standing[commit].append(place)
    for commit, gold in standing.items():
        subject = re.sub(r" \(#\d+\)$", "", git(clone, "log", "-1", "--format=%s", commit).strip())
        count = sum(place["end_line"] - place["start_line"] + 1 for place in gold)
        is_small = len({place["path"] for place in gold}) <= _FILES and count in _LINES
        if is_small and len(subject.split()) >= _WORDS and not _CHORE.search(subject):
            yield {"id": commit[:8], "task": "locate", "question": subject, "gold": gold}


def main() -> None:
    """Write `unseen_repos` and `unseen_commits`."""
    parser = argparse.ArgumentParser(prog="python -m bench.unseen", description=__doc__)
    parser.add_argument("clones", type=Path, help=f"has NAME/repo for {', '.join(_REPOSITORIES)}")
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    repos, commits = options.data / "unseen_repos", options.data / "unseen_commits"
    subjects: list[dict[str, Any]] = []
    for repository, (revision, folder) in _REPOSITORIES.items():
        clone, name, files = options.clones / repository / "repo", repository.split("+")[1], {}
        for there in git(clone, "ls-tree", "-r", "--name-only", revision, folder).splitlines():
            text = git(clone, "show", f"{revision}:{there}")
            here = f"{name}/{Path(there).relative_to(folder)}"
            for own in (repos, commits) if "\0" not in text else ():
                files[there] = write_document(own, here, text)
        chosen = random.Random(0).sample([*_commits(clone, revision, files)], _SUBJECTS)
        subjects += (case | {"doc": f"docs/{name}"} for case in chosen)
    questions = (
        {"id": f"{name}-{number}", "task": "files", "doc": f"docs/{name}", "question": question}
        | {"gold": [{"path": f"docs/{name}/{path}"} for path in paths.split()]}
        for number, (name, question, paths) in enumerate(table("code_questions.tsv"))
    )
    for folder_of_set, lines in ((repos, questions), (commits, subjects)):
        print(write_cases(folder_of_set, (line | {"held_out": True} for line in lines)))


if __name__ == "__main__":
    main()

"""A folder's table of files by questions, in one call; and the files that have several clauses."""

import argparse
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from bench import cases
from bench.__main__ import summary
from bench.cases import Case
from bench.marks import Row, is_on
from bench.run import CACHE_MB
from periscope import Periscope
from periscope.results import Effort


def table(periscope: Periscope, cells: Sequence[Case], effort: Effort) -> list[Row]:
    """Each cell's figures."""
    questions = [*dict.fromkeys(case.question for case in cells)]
    paths = sorted({case.path for case in cells})
    maps = periscope.probe_document(paths, questions, by_file=True, effort=effort).maps
    given = {(found.question, Path(file.path)): file for found in maps for file in found.files}
    rows = []
    for case in cells:
        file, row = given[case.question, case.path], dict[str, float]()
        quoted, found = is_on(case, file.passage, case.gold), file.verdict == "found"
        if case.gold:
            row |= {"quote": quoted, "found": found, "wrong absent": file.verdict == "absent"}
        if found:
            row |= {"found has clause": bool(case.gold), "found quotes it": quoted}
        rows.append(row)
    return rows


def several(periscope: Periscope, cells: Sequence[Case]) -> list[Row]:
    """For each clause of a file that has several of one category: whether ten passages hold it."""
    rows = []
    for case in (case for case in cells if len(case.gold) > 1):
        passages = periscope.locate_evidence(case.path, case.question, top_k=10).passages
        for clause in case.gold:
            held = any(is_on(case, passage, [clause]) for passage in passages)
            rows.append({"held": float(held), "passages": len(passages)})
    return rows


def main(argv: Sequence[str] | None = None) -> None:
    """Print the figures, and the table's time."""
    parser = argparse.ArgumentParser(prog="python -m bench.contracts", description=__doc__)
    parser.add_argument("set", type=Path, help="a set whose task is `each`")
    parser.add_argument("--part", choices=get_args(cases.Part), default="all")
    parser.add_argument("--effort", choices=("auto", "full"), default="auto")
    parser.add_argument("--work", type=Path, help="keeps scores; without it the cache is empty")
    options = parser.parse_args(argv)
    cells = cases.load(options.set, options.part)
    with tempfile.TemporaryDirectory() as empty:
        cache = options.work / "cache" if options.work else empty
        with Periscope(cache_dir=cache, cache_mb=CACHE_MB) as periscope:
            started = time.perf_counter()
            rows = table(periscope, cells, options.effort)
            seconds = time.perf_counter() - started
            print(f"{len(cells)} cells in {seconds:.0f} s  {summary([rows])}", flush=True)
            rows = several(periscope, cells)
            print(f"{len(rows)} clauses beside others  {summary([rows])}")


if __name__ == "__main__":
    main()

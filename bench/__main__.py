"""Accuracy and cost of each method, side by side. PERISCOPE_* variables choose the engine."""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import get_args

import numpy as np

from bench import cases, published
from bench.marks import Row
from bench.run import METHODS, run

_WITH_INTERVAL = ("hit@1", "hit@3", "accuracy", "NDCG@10")
_FORMATS = {"tokens": ",.0f", "bytes": ".0f", "seconds": ".2f"}


def summary(sets: Sequence[Sequence[Row]]) -> str:
    """Each figure's mean over the sets, with a 95% bootstrap interval for the accuracies."""
    chance, parts = np.random.default_rng(0), []
    for name in dict.fromkeys(name for rows in sets for row in rows for name in row):
        columns = [c for rows in sets if (c := [float(row[name]) for row in rows if name in row])]
        parts.append(f"{name} {np.mean([np.mean(c) for c in columns]):{_FORMATS.get(name, '.3f')}}")
        if name in _WITH_INTERVAL:
            means = np.mean(
                [chance.choice(c, (2000, len(c))).mean(axis=1) for c in columns], axis=0
            )
            parts[-1] += " [{:.2f}, {:.2f}]".format(*np.percentile(means, (2.5, 97.5)))
    return "  ".join(parts)


def _averaged(chosen: Sequence[cases.Case], rows: Sequence[Row]) -> list[list[Row]]:
    """The groups whose means are averaged: for `files` each repository, or else the whole set."""
    groups = defaultdict(list)
    for case, row in zip(chosen, rows, strict=True):
        groups[case.path if case.task == "files" else None].append(row)
    return list(groups.values())


def main(argv: Sequence[str] | None = None) -> None:
    """Print a line for each set and method, and the means over the sets."""
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "sets",
        nargs="+",
        help="a set's folder, or longbench=FILE, infinitebench=FILE, bright=FOLDER",
    )
    parser.add_argument("--methods", default=",".join(METHODS), help="default: %(default)s")
    parser.add_argument("--part", choices=get_args(cases.Part), default="all")
    parser.add_argument("--limit", type=int, default=0, help="cases from each set, evenly spread")
    parser.add_argument("--fresh", action="store_true", help="give each method an empty cache")
    parser.add_argument(
        "--work", type=Path, default=Path(".bench"), help="keeps scores between runs"
    )
    options = parser.parse_args(argv)
    if unknown := set(options.methods.split(",")) - set(METHODS):
        parser.error(f"no such method: {', '.join(unknown)}")
    options.work.mkdir(parents=True, exist_ok=True)
    totals: dict[str, list[list[Row]]] = defaultdict(list)
    for folder in (f for given in options.sets for f in published.sets(given, options.work)):
        chosen = cases.load(folder, options.part, options.limit)
        for method in options.methods.split(",") if chosen else ():
            if method == "window" and chosen[0].task not in ("choice", "rank"):
                continue
            # A process of its own, so that its peak memory is its own.
            with (
                tempfile.TemporaryDirectory() as empty,
                ProcessPoolExecutor(1, get_context("spawn")) as pool,
            ):
                cache = empty if options.fresh else str(options.work / "cache")
                rows, peak = pool.submit(run, method, chosen, cache).result()
            raw = {case.fields["id"]: row for case, row in zip(chosen, rows, strict=True)}
            (options.work / f"{folder.name}.{method}.json").write_text(json.dumps(raw), "utf-8")
            head = f"{folder.name:<15} {method:<11}n {len(rows)}"
            print(f"{head}  {summary(_averaged(chosen, rows))}  peak {peak:,.0f} MB", flush=True)
            totals[method].append(rows)
            if held := [row for case, row in zip(chosen, rows, strict=True) if case.held_out]:
                totals[f"{method}, held out"].append(held)
    for method, sets in totals.items():
        print(f"mean of {len(sets)}: {method:<22}{summary(sets)}")


if __name__ == "__main__":
    main()

"""`python -m bench.timing NAME NOVEL`"""

import argparse
import tempfile
from pathlib import Path

import anyio

from bench.timing import (
    books,
    files,
    interfaces,
    logs,
    matches,
    repositories,
    scale,
    servers,
    sets,
    share,
)

_RUNS = (
    books.first,
    books.neighbours,
    sets.sets,
    books.polls,
    books.edits,
    books.fidelity,
    share.share,
    files.report,
    files.scan,
    files.growth,
    scale.long,
    scale.stdlib,
    repositories.repository,
    matches.find,
    logs.known,
    logs.growing,
    servers.questions,
    servers.questions_paper,
    servers.overhead,
    interfaces.table,
    interfaces.counting,
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.timing")
    names = parser.add_subparsers(required=True)
    for run in _RUNS:
        sub = names.add_parser(run.__name__, help=run.__doc__)
        sub.add_argument(
            "novel",
            type=Path,
            help="a novel; for `report` a PDF, for `repository` and `sets` a folder, "
            "and for `find`, `known` and `growing` a folder of logs",
        )
        sub.set_defaults(run=run)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        anyio.run(options.run, options.novel.resolve(), Path(work).resolve())

"""A tool call from the command line: a progress bar, then the reply for a person or as JSON."""

import json
import os
import re
import shutil
import sys
from argparse import Namespace
from pathlib import Path
from typing import Literal

import anyio

from periscope import AsyncPeriscope, Choice, InputError, Maps, Settings, Watch
from periscope.results import Result
from periscope_schema import TOOLS
from periscope_server import calls, table
from periscope_server.budget import fit, structured
from periscope_server.rendering import render

_NO_BUDGET = 10**9  # a person's screen is not a model's context
_BAR = 20  # characters
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


async def ask(arguments: Namespace, settings: Settings) -> None:
    """Make the call, however long it takes, and print the reply."""
    tool = TOOLS[arguments.tool]
    given = {k: v for k, v in vars(arguments).items() if k in tool.arguments.model_fields}
    if arguments.command == "probe":
        given["questions"] = [arguments.question, *arguments.more]
        given["by_file"] = arguments.by_file or bool(arguments.csv)
    if not arguments.json:
        given["max_tokens"] = given["max_tokens"] or _NO_BUDGET
    valid = calls.validate(tool, {name: v for name, v in given.items() if v is not None})
    async with AsyncPeriscope(settings) as periscope:
        result = await _with_progress(calls.Work(periscope, tool, valid))
    reply = fit(tool, result, valid["max_tokens"], valid.get("offset", 0))
    if arguments.json:
        print(json.dumps(structured(reply), indent=2))
    else:
        _show(result, render(reply), valid.get("options", []))
    if isinstance(result, Maps) and arguments.csv:
        _write(Path(arguments.csv), table.as_csv(result), "utf-8-sig", "--csv")  # as Excel needs
    if isinstance(result, Maps) and arguments.report:
        from periscope_server.drawing.report import page

        _write(Path(arguments.report), page(result), "utf-8", "--report")


async def _with_progress(work: calls.Work) -> Result:
    watch = Watch()
    outcome: Result | Exception
    async with anyio.create_task_group() as group:
        group.start_soon(_bar if sys.stderr.isatty() else _log, watch)
        try:
            outcome = await work.run(watch)
        except Exception as error:  # raised below, where the group cannot wrap it
            outcome = error
        group.cancel_scope.cancel()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


async def _bar(watch: Watch) -> None:
    await anyio.sleep(0.5)
    width = shutil.get_terminal_size().columns - 1  # in the last column, some terminals wrap
    try:
        while True:
            bar = ("#" * round(watch.done() * _BAR)).ljust(_BAR, "-")
            line = f"{bar} {watch.status()}"[:width].ljust(width)
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            await anyio.sleep(0.2)
    finally:
        print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)


async def _log(watch: Watch) -> None:
    while True:
        await anyio.sleep(10)
        print(watch.status(), file=sys.stderr)


def _show(result: Result, text: str, options: list[str]) -> None:
    if isinstance(result, Maps) and result.maps[0].files:
        text = f"{text}\n\n{table.drawn(result)}"
    elif isinstance(result, Maps):
        from periscope_server.drawing.terminal import draw

        for found in result.maps:
            _print(draw(found, shutil.get_terminal_size().columns, _colours()) + "\n")
    if isinstance(result, Choice):
        shares = zip(result.probabilities, options, strict=True)
        text = "".join(f"{share:6.1%}  {option}\n" for share, option in shares) + text
    # A document must not be able to steer the terminal.
    text = _CONTROL.sub("\ufffd", text.replace("\f", "\n"))
    if _colours() != "none":
        text = re.sub(
            r"(?m)^(\d+\. .* score -?[\d.]+|verdict: .*|answer: .*)$", "\x1b[1m\\1\x1b[0m", text
        )
    _print(text)


def _colours() -> Literal["none", "256", "true"]:
    """What the terminal shows. Windows' old console, which sets none of these, prints the codes."""
    variable = os.environ.get
    is_old = os.name == "nt" and not any(map(variable, ("WT_SESSION", "TERM_PROGRAM", "TERM")))
    if not sys.stdout.isatty() or variable("NO_COLOR") or variable("TERM") == "dumb" or is_old:
        return "none"
    return "true" if variable("COLORTERM") in ("truecolor", "24bit") else "256"


def _print(text: str) -> None:
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "replace").decode(encoding))


def _write(path: Path, text: str, encoding: str, option: str) -> None:
    try:
        path.write_text(text, encoding=encoding, newline="")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Change {option}.") from error
    print(f"Wrote {path}", file=sys.stderr)

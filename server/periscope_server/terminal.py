"""A tool call from the command line: a progress bar, then the reply for a person or as JSON."""

import json
import re
import sys
from argparse import Namespace
from pathlib import Path

import anyio

from periscope import AsyncPeriscope, Choice, InputError, Maps, Settings, Watch
from periscope.results import Result
from periscope_schema import TOOLS
from periscope_server import calls
from periscope_server.budget import fit, structured
from periscope_server.rendering import render

_NO_BUDGET = 10**9  # a person's screen is not a model's context
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


async def ask(arguments: Namespace, settings: Settings) -> None:
    """Make the call, however long it takes, and print the reply."""
    tool = TOOLS[arguments.tool]
    given = {k: v for k, v in vars(arguments).items() if k in tool.arguments.model_fields}
    if arguments.command == "probe":
        given["questions"] = [arguments.question, *arguments.more]
    if not arguments.json:
        given["max_tokens"] = given["max_tokens"] or _NO_BUDGET
    valid = calls.validate(tool, {name: v for name, v in given.items() if v is not None})
    async with AsyncPeriscope(settings, embed_seconds=0) as periscope:
        result = await _with_progress(calls.Call(periscope, tool, valid))
    reply = fit(tool, result, valid["max_tokens"])
    if arguments.json:
        print(json.dumps(structured(reply), indent=2))
    else:
        _show(result, render(reply), valid.get("options", []))
    if isinstance(result, Maps) and arguments.report:
        _report(result, Path(arguments.report))


async def _with_progress(call: calls.Call) -> Result:
    watch = Watch()
    outcome: Result | Exception
    async with anyio.create_task_group() as group:
        group.start_soon(_bar if sys.stderr.isatty() else _log, watch)
        try:
            outcome = await call.run(watch)
        except Exception as error:  # raised below, where the group cannot wrap it
            outcome = error
        group.cancel_scope.cancel()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


async def _bar(watch: Watch) -> None:
    await anyio.sleep(0.5)
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("", total=1)
        while True:
            progress.update(task, completed=watch.done(), description=watch.status())
            await anyio.sleep(0.2)


async def _log(watch: Watch) -> None:
    while True:
        await anyio.sleep(10)
        print(watch.status(), file=sys.stderr)


def _show(result: Result, text: str, options: list[str]) -> None:
    if isinstance(result, Maps):
        from rich.console import Console

        from periscope_server.drawing.terminal import draw

        console = Console()
        for found in result.maps:
            console.print(draw(found, console.width), end="\n\n")
    if isinstance(result, Choice):
        shares = zip(result.probabilities, options, strict=True)
        text = "".join(f"{share:6.1%}  {option}\n" for share, option in shares) + text
    # A document must not be able to steer the terminal.
    text = _CONTROL.sub("\ufffd", text.replace("\f", "\n"))
    if sys.stdout.isatty():
        text = re.sub(
            r"(?m)^(\d+\. .* score -?[\d.]+|verdict: .*|answer: .*)$", "\x1b[1m\\1\x1b[0m", text
        )
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "replace").decode(encoding))


def _report(result: Maps, path: Path) -> None:
    from periscope_server.drawing.report import page

    try:
        path.write_text(page(result), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Change --report.") from error
    print(f"Wrote {path}", file=sys.stderr)

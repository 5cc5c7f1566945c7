"""A long log that is known, and one that grows.

Set OTHER_PERISCOPE to another install's `periscope` command to have `known` time that too.
"""

import os
import statistics
import time
from pathlib import Path

import anyio

from bench.timing import inputs
from bench.timing.harness import PERISCOPE, installs, say, served
from bench.timing.matches import long_log

_QUESTIONS = (
    "Which host could not be reached?",
    "Why was the TLS certificate rejected?",
    "Which replica lost its quorum?",
    "Why did a worker fail to start?",
    "Whose password was refused?",
    "Which lease could not be renewed?",
    "What happened to the queued jobs?",
)
_MORE = 10**6  # bytes


async def known(logs: Path, work: Path) -> None:
    """New questions from the command line on 200 MB logs: of a folder's lines, and a service's."""
    commands = installs()
    for log in long_log(logs, work / "mixed.log", 200), inputs.log(work / "service.log", 200):
        os.utime(log, (0, 0))
        first, *later = _QUESTIONS
        times: dict[str, list[float]] = {name: [] for name in (*commands, "appended")}
        for name, command in commands.items():
            say(f"{log.name}, first, {name}", seconds=await _ask(command, first, log, work / name))
        for question in later[::2]:
            for name, command in commands.items():
                times[name].append(await _ask(command, question, log, work / name))
        for question in later[1::2]:
            _append(log, _MORE)
            times["appended"].append(await _ask(PERISCOPE, question, log, work / "this"))
        say(f"{log.name}, seconds", **times)
        ours = statistics.median(times.pop("this"))
        say("  times this", **{name: statistics.median(own) / ours for name, own in times.items()})


async def growing(logs: Path, work: Path) -> None:
    """Calls with `wait_seconds=2` on a 100 MB log that grows every second."""
    log = long_log(logs, work / "growing.log", 100)

    async def grow() -> None:
        while True:
            _append(log, 1000)
            await anyio.sleep(1)

    async with served(work) as server, anyio.create_task_group() as group:
        group.start_soon(grow)
        calls = [("locate_evidence", {"question": question}) for question in _QUESTIONS[:3]]
        for tool, asked in (*calls, ("find_text", {"pattern": "NoRouteToHostException"})):
            timed = await server.call(tool, paths=[str(log)], wait_seconds=2, **asked)
            say(tool, seconds=timed.seconds, calls=timed.polls, note=timed.reply["note"])
        say("the server", MB=server.peak_mb())
        group.cancel_scope.cancel()


async def _ask(command: str, question: str, log: Path, cache: Path) -> float:
    started = time.perf_counter()
    await anyio.run_process([command, "locate", question, log, "--cache-dir", cache])
    return time.perf_counter() - started


def _append(log: Path, size: int) -> None:
    """About so many bytes of its own first lines."""
    with log.open("r+b") as file:
        lines = file.readlines(size)
        file.seek(0, os.SEEK_END)
        file.writelines(lines)

"""The time of a question on four evaluation sets, beside the install in OTHER_PERISCOPE."""

import statistics
from collections import defaultdict
from pathlib import Path

from bench import cases
from bench.timing.harness import installs, say, served

_SETS = "qmsum", "cuad", "repos", "finance"


async def sets(data: Path, _: Path) -> None:
    """Each set's held-out questions over stdio, from an empty cache. Opening files counts."""
    every = defaultdict[str, list[float]](list)
    for name in _SETS:
        for install, command in installs().items():
            # That turns off the idle work of releases that have any.
            async with served(data, "--embed-seconds", 0, command=command) as server:
                asked = cases.load(data / name, "held-out")
                seconds = [(await server.locate(x.path, x.question)).seconds for x in asked]
            say(f"{name}, {install}", seconds=seconds, total=sum(seconds))
            every[install] += seconds
    ours = every["this"]
    for install, seconds in every.items():
        median, total = (of(seconds) / of(ours) for of in (statistics.median, sum))
        say(f"all, {install}", seconds=seconds, total=sum(seconds))
        say("  times this", median=median, total=total)

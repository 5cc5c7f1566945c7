"""`find_text` beside ripgrep, and a whole log read by its kinds."""

import random
import re
import shutil
import statistics
import sysconfig
import time
from pathlib import Path

import anyio

from bench.timing.harness import Served, say, served

_RUNS = 5
_IN_LOGS = {
    "NoRouteToHostException": False,
    "Failed password for": False,
    "error": False,
    "nowhere to be found": False,
    "WARN|ERROR|FATAL": True,
    r"blk_\d+": True,
    r"\d+\.\d+\.\d+\.\d+": True,
}
_IN_CODE = {"ThreadPoolExecutor": False, "raise ValueError": False, "self": False}
_IN_CODE |= {r"def \w+_lock\(": True}


async def find(logs: Path, work: Path) -> None:
    """On 200 MB of the lines of a folder of logs, and on the installed Python packages."""
    log = long_log(logs, work / "long.log", 200)
    packages = Path(sysconfig.get_path("purelib"))
    for file in packages.rglob("*.py"):
        (copy := work / "code" / file.relative_to(packages)).parent.mkdir(
            parents=True, exist_ok=True
        )
        shutil.copy(file, copy)
    await anyio.sleep(3)  # a file that was written a moment ago is read again for each call
    async with served(work) as server:
        timed = await server.locate(log, "What errors and warnings occurred?", effort="full")
        figures = {"seconds": timed.seconds, "polls": timed.polls, "MB": server.peak_mb()}
        say("all of the log", coverage=timed.reply["coverage"], **figures)
        for pattern, regex in _IN_LOGS.items():
            await _beside_ripgrep(server, log, pattern, regex=regex)
        say("code", files=sum(1 for _ in (work / "code").rglob("*.py")))
        for pattern, regex in _IN_CODE.items():
            await _beside_ripgrep(server, work / "code", pattern, regex=regex)


async def _beside_ripgrep(server: Served, path: Path, pattern: str, *, regex: bool) -> None:
    command = ["rg", "--count", "--no-filename", "--ignore-case", *["-F"] * (not regex)]
    ours, theirs = [], []
    for _ in range(_RUNS):
        timed = await server.call("find_text", paths=[str(path)], pattern=pattern, regex=regex)
        started = time.perf_counter()
        counts = (await anyio.run_process([*command, pattern, str(path)], check=False)).stdout
        theirs.append(time.perf_counter() - started)
        ours.append(timed.seconds)
    say(
        f"{path.name}, {pattern}",
        lines=timed.reply["total"],
        ripgrep_lines=sum(map(int, counts.split())),
        seconds=ours,
        ripgrep=theirs,
        ratio=statistics.median(ours) / statistics.median(theirs),
    )


def long_log(logs: Path, path: Path, megabytes: int) -> Path:
    """The lines of a folder of logs over and over, with other digits."""
    text = "".join(
        log.read_text(encoding="utf-8").rstrip() + "\n" for log in sorted(logs.iterdir())
    )
    chance = random.Random(0)

    def anew(number: re.Match[str]) -> str:
        return f"{chance.randrange(10 ** len(number[0])):0{len(number[0])}}"

    with path.open("w", encoding="utf-8") as file:
        while file.tell() < megabytes * 10**6:
            file.write(re.sub(r"\d\d+", anew, text))
    return path

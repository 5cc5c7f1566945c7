"""A server process with an empty cache, and a stopwatch on its calls."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mcp
import psutil

PERISCOPE = str(Path(sys.executable).with_name("periscope"))


def installs() -> dict[str, str]:
    """The `periscope` command of this install, and that in OTHER_PERISCOPE if it is set."""
    other = os.environ.get("OTHER_PERISCOPE")
    return {"this": PERISCOPE} | ({"other": other} if other else {})


def say(label: str, **figures: object) -> None:
    """Print a line of named figures. A list of seconds is shown as its median and range."""

    def shown(value: object) -> str:
        if isinstance(value, list):
            return f"{statistics.median(value):.3g} ({min(value):.3g} to {max(value):.3g})"
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    named = (f"{name.replace('_', ' ')} {shown(value)}" for name, value in figures.items())
    print(f"{label}: {', '.join(named)}", flush=True)


@dataclass
class Timed:
    """A call, polled to its end."""

    reply: dict[str, Any]
    seconds: float
    polls: int

    @property
    def best(self) -> str:
        """The first passage's text."""
        return str(self.reply["passages"][0]["text"])


@dataclass
class Served:
    """A connected client."""

    client: mcp.Client
    launched: float
    pid: int = 0

    async def once(self, tool: str, **arguments: Any) -> dict[str, Any]:
        """One reply, which may be partial."""
        result = await self.client.call_tool(tool, arguments)
        if result.is_error:
            raise RuntimeError(result.content)
        return dict(result.structured_content or {})

    async def call(self, tool: str, **arguments: Any) -> Timed:
        """Call until the reply is complete."""
        started, polls = time.perf_counter(), 1
        while (reply := await self.once(tool, **arguments))["status"] == "partial":
            polls += 1
        return Timed(reply, time.perf_counter() - started, polls)

    async def locate(self, path: Path, question: str, **arguments: Any) -> Timed:
        """`locate_evidence` on one path."""
        return await self.call("locate_evidence", paths=[str(path)], question=question, **arguments)

    def uptime(self) -> float:
        """Seconds since the launch."""
        return time.perf_counter() - self.launched

    def peak_mb(self) -> float:
        """The server's peak resident memory. Linux only."""
        status = Path(f"/proc/{self.pid}/status").read_text(encoding="utf-8")
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000


@asynccontextmanager
async def served(
    *arguments: object, command: str = PERISCOPE, cache: Path | None = None
) -> AsyncIterator[Served]:
    """`periscope serve` over stdio. Without a `cache` folder, it has an empty one."""
    with tempfile.TemporaryDirectory() as empty:
        args = ["serve", *map(str, arguments), "--cache-dir", str(cache or empty)]
        before, launched = set(psutil.Process().children()), time.perf_counter()
        parameters = mcp.StdioServerParameters(command=command, args=args, env=dict(os.environ))
        async with mcp.Client(parameters) as client:
            [process] = set(psutil.Process().children()) - before
            yield Served(client, launched, process.pid)

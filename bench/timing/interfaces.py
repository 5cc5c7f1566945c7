"""Each tool through each interface: cold (launch included), warm (a new question) and cached."""

import asyncio
import sysconfig
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from subprocess import PIPE
from typing import Any

import anyio
import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from bench.timing import inputs
from bench.timing.harness import PERISCOPE, Served, served
from periscope import AsyncPeriscope

Ask = Callable[[str, Path, str], Awaitable[object]]
_OPTIONS = ["behind the barometer", "eleven shillings", "it expired", "replica 7"]
_COMMANDS = {
    "locate_evidence": "locate",
    "rank_documents": "rank",
    "answer_choice": "answer",
    "probe_document": "probe",
    "read_passage": "read",
}
_COUNTING = {"find_text": "find", "by_file": "probe"}


def _arguments(tool: str, path: Path, question: str) -> dict[str, Any]:
    if tool == "read_passage":
        return {
            "path": str(next(path.glob("*.py"), path) if path.is_dir() else path),
            "end_line": len(question),
        }
    asked: dict[str, dict[str, Any]] = {
        "locate_evidence": {"question": question},
        "rank_documents": {"query": question},
        "answer_choice": {"question": question, "options": _OPTIONS},
        # A full read of a long input is timed by `share` and `polls`.
        "probe_document": {"questions": [question], "effort": "auto" if _long(path) else "full"},
        "by_file": {"questions": [question], "effort": "auto", "by_file": True},
        "find_text": {"pattern": question.split()[-2]},
    }
    return {"paths": [str(path)]} | asked[tool]


def _name(tool: str) -> str:
    return "probe_document" if tool == "by_file" else tool


def _long(path: Path) -> bool:
    return path.is_dir() or path.stat().st_size > 200_000


@asynccontextmanager
async def _stdio(work: Path, _: str) -> AsyncIterator[Ask]:
    async with served(work) as server:
        yield lambda tool, *asked: server.call(_name(tool), **_arguments(tool, *asked))


@asynccontextmanager
async def _http(work: Path, cache: str) -> AsyncIterator[Ask]:
    flags = "--http", "--port", "0", "--token", "bench", "--cache-dir", cache
    process = await asyncio.create_subprocess_exec(PERISCOPE, "serve", work, *flags, stderr=PIPE)
    try:
        assert process.stderr
        url = (await process.stderr.readline()).decode().split()[-1]
        async with (
            httpx2.AsyncClient(
                headers={"authorization": "Bearer bench"}, timeout=60, trust_env=False
            ) as http,
            mcp.Client(streamable_http_client(url, http_client=http)) as client,
        ):
            yield lambda tool, *asked: Served(client, 0).call(
                _name(tool), **_arguments(tool, *asked)
            )
    finally:
        process.terminate()
        await process.wait()


@asynccontextmanager
async def _command_line(_: Path, cache: str) -> AsyncIterator[Ask]:
    async def ask(tool: str, path: Path, question: str) -> None:
        given = _arguments(tool, path, question)
        words = (
            [given["path"], f"--end-line={given['end_line']}"]
            if "path" in given
            else [given.get("pattern", question), str(path)]
        )
        words += [f"--option={option}" for option in given.get("options", ())]
        words += [f"--effort={given['effort']}"] if "effort" in given else []
        words += ["--by-file"] if "by_file" in given else []
        await anyio.run_process(
            [PERISCOPE, (_COMMANDS | _COUNTING)[tool], *words, "--json", "--cache-dir", cache]
        )

    yield ask


@asynccontextmanager
async def python(_: Path, cache: str) -> AsyncIterator[Ask]:
    """The library, in this process."""
    async with AsyncPeriscope(cache_dir=cache) as periscope:
        yield lambda tool, *asked: getattr(periscope, _name(tool))(**_arguments(tool, *asked))


def written(novel: Path, work: Path) -> dict[str, Path]:
    """The inputs, by name. Each has the planted facts."""
    text = novel.read_text(encoding="utf-8")[50_000:]
    paths = {"2 KB note": work / "note.txt"}
    paths["2 KB note"].write_text(inputs.with_facts(text[:2000]), encoding="utf-8")
    plain = inputs.with_facts(text[:1_200_000]).encode("ascii", "ignore").decode()
    pages = [plain[n * len(plain) // 600 : (n + 1) * len(plain) // 600] for n in range(600)]
    paths["600-page PDF"] = import_module("tests.documents.samples").write_pdf(
        work / "b.pdf", pages, width=95
    )
    packages = Path(sysconfig.get_path("purelib"))
    for file in (
        f for name in ("numpy", "mcp", "pydantic", "rich") for f in (packages / name).rglob("*.py")
    ):
        copy = work / "repository" / file.relative_to(packages)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    notes = "\n\n".join(f"# {fact}" for fact in inputs.FACTS.values())
    (work / "repository" / "notes.py").write_text(notes, encoding="utf-8")
    return paths | {
        "repository": work / "repository",
        "20 files": inputs.many_files(novel, work / "20", 20, 30_000),
    }


async def table(novel: Path, work: Path) -> None:
    """Print a Markdown table of seconds, cold / warm / cached."""
    rows = [(name, tool) for name in ("2 KB note", "600-page PDF") for tool in _COMMANDS]
    await _print([*rows, ("repository", "locate_evidence")], written(novel, work), work)


async def counting(novel: Path, work: Path) -> None:
    """The same for `find_text`, a table of files, and a long log."""
    rows = [(name, "find_text") for name in ("2 KB note", "600-page PDF", "repository")]
    rows += [
        ("200 MB log", "find_text"),
        ("200 MB log", "locate_evidence"),
        ("20 files", "by_file"),
    ]
    paths = written(novel, work) | {"200 MB log": inputs.log(work / "service.log", 200)}
    await _print(rows, paths, work)


async def _print(rows: list[tuple[str, str]], paths: dict[str, Path], work: Path) -> None:
    doors = {"stdio": _stdio, "HTTP": _http, "command line": _command_line, "Python": python}
    print(f"| Input | Tool | {' | '.join(doors)} |\n{'|---' * (2 + len(doors))}|")
    for name, tool in rows:
        path, cells = paths[name], []
        one, two = inputs.LOG_FACTS if path.suffix == ".log" else inputs.FACTS
        for door in doors.values():
            with tempfile.TemporaryDirectory() as cache:
                marks = [time.perf_counter()]
                async with door(work, cache) as ask:
                    for question in (one, two, two):
                        await ask(tool, path, question)
                        marks.append(time.perf_counter())
            seconds = (b - a for a, b in pairwise(marks))
            cells.append(" / ".join(f"{x:.{1 if x >= 1 else 2}f}" for x in seconds))
        print(f"| {name} | {_COMMANDS.get(tool, tool)} | {' | '.join(cells)} |", flush=True)

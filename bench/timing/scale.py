"""Time and memory on very long text, and on very many files."""

import shutil
import sysconfig
import time
from pathlib import Path

import anyio
import bm25s
import Stemmer

from bench.timing import inputs
from bench.timing.harness import say, served


async def long(novel: Path, work: Path) -> None:
    """A 20 MB text, 20,000 files and a ranking of 500."""
    for name, path, facts in (
        ("20 MB text", inputs.long_text(novel, work / "text.txt", 20), inputs.FACTS),
        ("20,000 files", inputs.many_files(novel, work / "many", 20_000, 2000), inputs.FACTS),
    ):
        async with served(work) as server:
            for label, (question, fact) in zip(("first", "next"), facts.items(), strict=True):
                timed = await server.locate(path, question)
                say(
                    f"{name}, {label}",
                    seconds=timed.seconds,
                    right=fact in timed.best,
                    MB=server.peak_mb(),
                )
            timed = await server.locate(path, "Who composed the opera Carmen?")
            say(
                f"{name}, no answer",
                seconds=timed.seconds,
                polls=timed.polls,
                verdict=timed.reply["verdict"],
                MB=server.peak_mb(),
            )
    folder = inputs.many_files(novel, work / "ranked", 500, 20_000)
    async with served(work) as server:
        timed = await server.call(
            "rank_documents", paths=[str(folder)], query=next(iter(inputs.FACTS))
        )
        right = timed.reply["documents"][0]["path"].endswith("333.txt")
        say("500 files, ranked", seconds=timed.seconds, right=right, MB=server.peak_mb())


async def stdlib(_: Path, work: Path) -> None:
    """Twenty questions on a copy of Python's standard library, beside plain bm25s."""
    folder = work / "stdlib"
    left_out = shutil.ignore_patterns("site-packages", "__pycache__")
    shutil.copytree(sysconfig.get_path("stdlib"), folder, ignore=left_out)
    started = time.perf_counter()
    texts = [file.read_text(encoding="utf-8", errors="replace") for file in folder.rglob("*.py")]
    tokens = bm25s.tokenize(texts, stemmer=Stemmer.Stemmer("english"), show_progress=False)
    bm25s.BM25().index(tokens, show_progress=False)
    say("bm25s reads and indexes", files=len(texts), seconds=time.perf_counter() - started)
    lines = Path(__file__).with_name("stdlib.tsv").read_text(encoding="utf-8").splitlines()
    glob = folder / "**" / "*.py"
    async with served(folder) as server:
        for label, ending in (("cold", "?"), ("known", " ?")):  # asked anew, not from the cache
            hits, seconds = 0, []
            for question, gold in (line.split("\t") for line in lines):
                timed = await server.locate(glob, question.removesuffix("?") + ending)
                paths = [Path(passage["path"]) for passage in timed.reply["passages"][:3]]
                hits += folder / gold in paths
                seconds.append(timed.seconds)
            say(label, right=hits, of=len(lines), first=seconds[0], the_rest=seconds[1:])
        added = "def brew_tea(leaves):\n    # Steep the tea leaves for four minutes.\n    pass\n"
        await anyio.Path(folder / "this.py").write_text(added, encoding="utf-8")
        timed = await server.locate(glob, "How long are the tea leaves steeped?")
        say(
            "after an edit",
            seconds=timed.seconds,
            right="brew_tea" in timed.best,
            MB=server.peak_mb(),
        )

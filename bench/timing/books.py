"""On one novel: the first answer beside a peer's, polls, edits, and the share of the model."""

import json
import os
import statistics
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import anyio
import mcp
import numpy as np

from bench.timing import inputs
from bench.timing.harness import served
from periscope import AsyncPeriscope, Text
from periscope.documents.chunking import cuts
from periscope.engines.embedded.engine import JUDGE, READER, Embedded
from periscope.engines.embedded.flan import prompt
from periscope.engines.protocol import Question
from periscope.search.prober import each

# For Pride and Prejudice.
QUESTIONS = (
    "Who has rented Netherfield Park?",
    "How much money does Mr. Darcy have a year?",
    "With whom does Lydia run away?",
    "Who is the patroness of Mr. Collins?",
    "Why did Jane fall ill at Netherfield?",
    "Where do Mr. and Mrs. Gardiner live?",
    "Who paid Wickham's debts?",
)


async def first(novel: Path, work: Path) -> None:
    """From launch to the first answer, for each question in turn. PEER is mcp-local-rag's command."""
    book, firsts = work / "book.txt", []
    book.write_bytes(novel.read_bytes())
    for question in QUESTIONS:
        async with served(work) as server:
            handshake = server.uptime()
            await server.locate(book, question)
            firsts.append(server.uptime())
    print(f"handshake {handshake:.2f} s; launch to first answer: {_spread(firsts)}")
    async with served(work) as server:
        await server.locate(book, "Who is Mr. Bennet?")
        await server.idle()
        for label in ("new", "repeated"):
            seconds = [(await server.locate(book, question)).seconds for question in QUESTIONS]
            print(f"{label} question on a known book: {_spread(seconds)}")
    if peer := os.environ.get("PEER"):
        env = os.environ | {
            "BASE_DIR": str(work),
            "DB_PATH": str(work / "db"),
            "ORT_DISABLE_TELEMETRY": "1",
        }
        command, *args = peer.split()
        started = time.perf_counter()
        async with mcp.Client(
            mcp.StdioServerParameters(command=command, args=args, env=env), mode="legacy"
        ) as client:
            for tool, arguments in (
                ("ingest_file", {"filePath": str(book)}),
                ("query_documents", {"query": QUESTIONS[0]}),
            ):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result
            seconds_taken = time.perf_counter() - started
        print(
            f"peer: {seconds_taken:.1f} s, {seconds_taken / statistics.median(firsts):.1f} times our median"
        )


def _spread(seconds: list[float]) -> str:
    return (
        f"median {statistics.median(seconds):.3f} s, from {min(seconds):.3f} to {max(seconds):.3f}"
    )


async def polls(novel: Path, work: Path) -> None:
    """A full read in polls of 2 s, with calls on a small file meanwhile, beside one long call."""
    small = work / "small.txt"
    small.write_text(inputs.with_facts(novel.read_text(encoding="utf-8")[:6000]), encoding="utf-8")
    ask = {"paths": [str(novel)], "question": "Who set fire to Moscow?", "effort": "full"}
    question = next(iter(inputs.FACTS))
    async with served(work, novel.parent, "--embed-seconds", 0) as server:
        idle = [(await server.locate(small, f"{question} {n}")).seconds for n in range(6)][1:]
        replies, waits, busy = [], [], []
        while not replies or replies[-1][0]["status"] == "partial":
            started = time.perf_counter()
            replies.append(
                (await server.once("locate_evidence", **ask, wait_seconds=2), time.perf_counter())
            )
            waits.append(time.perf_counter() - started)
            if len(replies) % 4 == 2 and replies[-1][0]["status"] == "partial":
                busy.append((await server.locate(small, f"{question} {len(replies) + 9}")).seconds)
    coverages = [reply["coverage"] for reply, _ in replies]
    print(
        f"{len(waits)} polls, longest {max(waits):.2f} s, coverage rises {coverages == sorted(coverages)}"
    )
    ratios = [
        r["seconds_left"] / (replies[-1][1] - at) for r, at in replies[:-3] if "seconds_left" in r
    ]
    print(
        f"time left, said over real: {min(ratios):.2f} to {max(ratios):.2f}, median {statistics.median(ratios):.2f}"
    )
    print(f"small file, idle: {_spread(idle)}; meanwhile: {_spread(busy)}")
    async with served(novel.parent) as server:
        whole = await server.call("locate_evidence", **ask, wait_seconds=3600)
    print(
        f"one call: {whole.seconds:.1f} s, equal to the polled result {whole.reply == replies[-1][0]}"
    )


async def edits(novel: Path, work: Path) -> None:
    """The share of a full read that is done again after each kind of change, at three places."""
    text, question = novel.read_text(encoding="utf-8"), QUESTIONS[0]
    paragraph = "A letter came that morning which nobody had expected. " * 8
    async with AsyncPeriscope(cache_dir=work / "cache", embed_seconds=0) as periscope:

        async def tokens(text: str) -> int:
            return (
                await periscope.locate_evidence(Text(text), question, effort="full")
            ).cost.model_tokens

        whole = await tokens(text)
        places = [text.index("\n\n", len(text) * n // 4) for n in (1, 2, 3)]
        for label, changed in {
            "one-line edit": [f"{text[:at]} So it was said.{text[at:]}" for at in places],
            "inserted paragraph": [f"{text[:at]}\n\n{paragraph}{text[at:]}" for at in places],
            "append": [text + f"\n\n{paragraph}{n}" * n for n in (1, 2, 3)],
        }.items():
            print(label, *[f"{await tokens(version) / whole:.2%}" for version in changed])


async def fidelity(novel: Path, _: Path) -> None:
    """int8 beside the fp32 originals in PyTorch, which REFERENCE_PYTHON must have."""
    text = novel.read_text(encoding="utf-8")
    chunks = [text[start:end] for start, end in pairwise(cuts(text))]
    for model, count in ((JUDGE, 500), (READER, 150)):
        pairs = [
            (QUESTIONS[n % len(QUESTIONS)], chunks[n * len(chunks) // count]) for n in range(count)
        ]
        given = pairs if model == JUDGE else [prompt(span, Question(q)) for q, span in pairs]
        command = [os.environ.get("REFERENCE_PYTHON", sys.executable), "bench/original.py", model]
        done = await anyio.run_process(
            command, input=json.dumps(given).encode(), stderr=subprocess.DEVNULL
        )
        original = json.loads(done.stdout)
        scores, speed = await _scored(model, pairs)
        ranks = np.argsort(np.argsort([scores, original["scores"]]))
        print(
            f"{model}: rank correlation {np.corrcoef(ranks)[0, 1]:.4f}, {speed:,.0f} tokens/s, {speed / original['tokens_per_second']:.2f} times PyTorch"
        )


async def _scored(model: str, pairs: list[tuple[str, str]]) -> tuple[list[float], float]:
    engine, scores, tokens = Embedded(model), [0.0] * len(pairs), [0] * len(pairs)
    card = await engine.start(print)

    async def score(n: int) -> None:
        [probe] = await engine.probe(pairs[n][1], [Question(pairs[n][0])])
        scores[n], tokens[n] = probe.logprobs[0] - probe.logprobs[1], probe.tokens

    await score(0)
    started = time.perf_counter()
    await each(range(len(pairs)), score, card.in_flight)
    return scores, sum(tokens) / (time.perf_counter() - started)


async def share(novel: Path, work: Path) -> None:
    """A full read's time, and how much of it is spent inside the models."""
    from periscope.engines.embedded.runtime import Runtime

    moments: list[tuple[float, int]] = []
    load = Runtime._load

    class Clocked:
        def __init__(self, model: object) -> None:
            self._model = model

        def __getattr__(self, name: str) -> object:
            def run(*args: object, **options: object) -> object:
                moments.append((time.perf_counter(), 1))
                result = getattr(self._model, name)(*args, **options)
                moments.append((time.perf_counter(), -1))
                return result

            return run

    Runtime._load = lambda self: (load(self)[0], Clocked(load(self)[1]))  # type: ignore[method-assign]
    async with AsyncPeriscope(cache_dir=work / "cache") as periscope:
        started = time.perf_counter()
        await periscope.locate_evidence(novel, QUESTIONS[0], effort="full")
        seconds = time.perf_counter() - started
    times, changes = np.array(sorted(moments)).T
    cores = os.cpu_count() or 1
    busy = np.diff(times) @ np.minimum(changes.cumsum()[:-1], cores) / cores
    print(f"full read {seconds:.1f} s, {busy / seconds:.0%} of all cores' time inside the models")

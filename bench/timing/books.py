"""On one novel: the first answer beside a peer's, polls, edits, and int8 beside fp32."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import AsyncExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any

import anyio
import mcp
import numpy as np
import psutil

from bench.timing import inputs
from bench.timing.harness import say, served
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
    "Whom does Charlotte Lucas marry?",
    "What instrument does Miss Darcy play?",
    "Where is the regiment sent for the summer?",
)


async def first(novel: Path, work: Path) -> None:
    """From launch through ten questions, in five runs. PEER is mcp-local-rag's command."""
    book, runs = work / "book.txt", []
    book.write_bytes(novel.read_bytes())
    for start in range(0, len(QUESTIONS), 2):
        async with served(work) as server:
            moments = [server.uptime()]
            for question in (*QUESTIONS[start:], *QUESTIONS[:start]):
                await server.locate(book, question)
                moments.append(server.uptime())
            repeated = [(await server.locate(book, question)).seconds for question in QUESTIONS]
        runs.append(moments)
    ours = _from_launch("this", runs)
    say("this", handshake=[moments[0] for moments in runs], repeated_question=repeated)
    if peer := os.environ.get("PEER"):
        theirs = _from_launch("peer", [await _peer(peer, book, work)])
        say("this over the peer", **{name: ours[name] / theirs[name] for name in ours})


def _from_launch(label: str, runs: list[list[float]]) -> dict[str, float]:
    """Each run has the moments at which it was ready, and then at which it gave each answer."""
    seconds = {
        "first_answer": [moments[1] for moments in runs],
        "ten_questions": [moments[-1] for moments in runs],
        "new_question": [b - a for moments in runs for a, b in pairwise(moments[1:])],
    }
    say(label, **seconds)
    return {name: statistics.median(own) for name, own in seconds.items()}


async def _peer(peer: str, book: Path, work: Path) -> list[float]:
    own = {"BASE_DIR": str(work), "DB_PATH": str(work / "db"), "ORT_DISABLE_TELEMETRY": "1"}
    command, *args = peer.split()
    parameters = mcp.StdioServerParameters(command=command, args=args, env=os.environ | own)
    calls = [("query_documents", {"query": question}) for question in QUESTIONS]
    started, moments = time.perf_counter(), []
    async with mcp.Client(parameters, mode="legacy") as client:
        for tool, arguments in (("ingest_file", {"filePath": str(book)}), *calls):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            moments.append(time.perf_counter() - started)
    return moments


async def neighbours(novel: Path, _: Path) -> None:
    """A program that takes every core: alone, and beside three servers that have just answered."""

    async def busy() -> float:
        started = time.perf_counter()
        async with anyio.create_task_group() as group:
            for _ in range(os.cpu_count() or 1):
                group.start_soon(anyio.run_process, [sys.executable, "-c", "sum(range(10**8))"])
        return time.perf_counter() - started

    alone = [await busy() for _ in range(5)]
    async with AsyncExitStack() as stack:
        for question in QUESTIONS[:3]:
            server = await stack.enter_async_context(served(novel.parent))
            await server.locate(novel, question)
        servers = psutil.Process().children(recursive=True)
        before, beside = _cpu_seconds(servers), [await busy() for _ in range(5)]
        taken = (_cpu_seconds(servers) - before) / sum(beside)
    ratio = statistics.median(beside) / statistics.median(alone)
    say("busy program", alone=alone, beside_three_servers=beside, ratio=ratio)
    say("idle servers", share_of_a_core=taken)  # which, unlike the ratio, no other load can move


def _cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


async def polls(novel: Path, work: Path) -> None:
    """A full read in polls of 2 s, with calls on a small file meanwhile, beside one long call."""
    small = work / "small.txt"
    small.write_text(inputs.with_facts(novel.read_text(encoding="utf-8")[:6000]), encoding="utf-8")
    ask = {"paths": [str(novel)], "question": "Who set fire to Moscow?", "effort": "full"}
    question = next(iter(inputs.FACTS))
    async with served(work, novel.parent) as server:
        idle = [(await server.locate(small, f"{question} {n}")).seconds for n in range(6)][1:]
        replies: list[tuple[dict[str, Any], float]] = []
        waits, busy = [], []
        while not replies or replies[-1][0]["status"] == "partial":
            started = time.perf_counter()
            replies.append(
                (await server.once("locate_evidence", **ask, wait_seconds=2), time.perf_counter())
            )
            waits.append(time.perf_counter() - started)
            if len(replies) % 4 == 2 and replies[-1][0]["status"] == "partial":
                busy.append((await server.locate(small, f"{question} {len(replies) + 9}")).seconds)
    coverages = [reply["coverage"] for reply, _ in replies]
    say("polls", count=len(waits), longest=max(waits), rising=coverages == sorted(coverages))
    ratios = [
        r["seconds_left"] / (replies[-1][1] - at) for r, at in replies[:-3] if "seconds_left" in r
    ]
    say("time left", said_over_real=ratios)
    say("small file", idle=idle, meanwhile=busy)
    async with served(novel.parent) as server:
        whole = await server.call("locate_evidence", **ask, wait_seconds=3600)
    say("one call", seconds=whole.seconds, equal_to_the_polled=whole.reply == replies[-1][0])


async def edits(novel: Path, work: Path) -> None:
    """The share of a full read that is done again after each kind of change, at three places."""
    text, question = novel.read_text(encoding="utf-8"), QUESTIONS[0]
    paragraph = "A letter came that morning which nobody had expected. " * 8
    async with AsyncPeriscope(cache_dir=work / "cache") as periscope:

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
    for model, count, batches in ((JUDGE, 500, ["1", "8", "32"]), (READER, 150, ["4"])):
        pairs = [
            (QUESTIONS[n % len(QUESTIONS)], chunks[n * len(chunks) // count]) for n in range(count)
        ]
        given = pairs if model == JUDGE else [prompt(span, Question(q)) for q, span in pairs]
        command = [os.environ.get("REFERENCE_PYTHON", sys.executable), "bench/original.py", model]
        done = await anyio.run_process(
            command + batches, input=json.dumps(given).encode(), stderr=subprocess.DEVNULL
        )
        original = json.loads(done.stdout)
        scores, speed = await _scored(model, pairs)
        ranks = np.corrcoef(np.argsort(np.argsort([scores, original["scores"]])))
        faster = speed / original["tokens_per_second"]
        say(model, rank_correlation=ranks.min(), tokens_a_second=round(speed), times_pytorch=faster)


async def _scored(model: str, pairs: list[tuple[str, str]]) -> tuple[list[float], float]:
    engine, scores, tokens = Embedded(model), [0.0] * len(pairs), [0] * len(pairs)
    card = await engine.start(print)

    async def score(n: int) -> None:
        [probe] = await engine.probe(pairs[n][1], [Question(pairs[n][0])])
        scores[n], tokens[n] = probe.logprobs[0] - probe.logprobs[1], probe.tokens

    await score(0)
    started = time.perf_counter()
    await each(range(len(pairs)), score, card.in_flight)
    seconds = time.perf_counter() - started
    await engine.aclose()
    return scores, sum(tokens) / seconds

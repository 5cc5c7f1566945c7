"""On a model server: what many questions in one pass save, and our own overhead."""

import os
import re
import time
from importlib import import_module
from pathlib import Path

import httpx2

from bench.timing import inputs
from bench.timing.books import QUESTIONS
from bench.timing.harness import say, served


def computed_tokens(url: str) -> dict[str, float]:
    """For each replica, the prompt tokens that were not in its prefix cache, by vLLM's counters."""
    metrics = httpx2.get(f"{url}/metrics", trust_env=False).text
    line = r'(?m)^vllm:prompt_tokens_by_source_total\{engine="(\d+)".*"local_compute"\} (\S+)$'
    return {replica: float(tokens) for replica, tokens in re.findall(line, metrics)}


async def questions(novel: Path, work: Path) -> None:
    """Eight questions in one call, then one at a time. Give vLLM a KV cache under 30,000 tokens."""
    await _questions(novel.read_text(encoding="utf-8")[:135_000], work, "full")


async def questions_paper(novel: Path, work: Path) -> None:
    """The same with the published grid, whose spans are as long in a text of 8,000 tokens."""
    await _questions(novel.read_text(encoding="utf-8")[:32_000], work, "paper")


async def _questions(text: str, work: Path, effort: str) -> None:
    url, path = os.environ["PERISCOPE_URL"], work / "part.txt"
    path.write_text(text, encoding="utf-8")
    asked, computed = [*QUESTIONS, "Where is the ball held?"], []
    for calls in ([asked], [[question] for question in asked]):
        async with served(work) as server:
            before, seconds = sum(computed_tokens(url).values()), 0.0
            for batch in calls:
                timed = await server.call(
                    "probe_document", paths=[str(path)], questions=batch, effort=effort
                )
                seconds += timed.seconds
            computed.append(sum(computed_tokens(url).values()) - before)
            side, tokens = timed.reply["maps"][0]["side"], timed.reply["cost"]["document_tokens"]
            say(
                f"{len(calls)} calls",
                computed=round(computed[-1]),
                text=tokens,
                side=side,
                seconds=seconds,
            )
    say("together over in turn", ratio=computed[0] / computed[1])


async def overhead(novel: Path, work: Path) -> None:
    """A sweep of a million tokens against a stand-in that reads 10,000 a second."""
    path = inputs.long_text(novel, work / "text.txt", 2)
    with import_module("tests.standin").StandIn(tokens_per_second=10_000, window=32_768) as model:
        async with served(work, "--url", model.url) as server:
            started = time.perf_counter()
            await server.locate(path, next(iter(inputs.FACTS)), effort="full")
            seconds, needed = time.perf_counter() - started, model.computed_tokens / 10_000
    say("sweep", tokens=model.computed_tokens, seconds=seconds, overhead=seconds / needed - 1)

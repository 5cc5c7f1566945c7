"""`python -m bench.replicas NOVEL URL URL`: one vLLM replica beside several behind one URL."""

import argparse
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial
from pathlib import Path

import anyio
import numpy as np
from numpy.typing import NDArray

from bench.timing.books import QUESTIONS
from bench.timing.harness import say
from bench.timing.servers import computed_tokens
from periscope.engines.protocol import Question
from periscope.engines.served.link import gather
from periscope.engines.served.remote import Remote

_SPANS, _CHARACTERS = 8, 1000


async def _scores(url: str, spans: Sequence[str], asked: Sequence[Question]) -> NDArray[np.float64]:
    async with aclosing(Remote(url)) as engine:
        card = await engine.start(lambda _: None)
        before = computed_tokens(url)
        probes = await gather(partial(engine.probe, span, asked) for span in spans)
    work = {f"replica_{n}": round(total - before[n]) for n, total in computed_tokens(url).items()}
    say(f"{url}, {len(asked)} a span", in_flight=card.in_flight, **work)
    return np.array([[probe.logprobs for probe in of_span] for of_span in probes])


async def compare(novel: Path, one: str, several: str) -> None:
    """Periscope names the replica for a span's several questions, and vLLM does for a lone one."""
    text = novel.read_text(encoding="utf-8")
    spans = [text[n * _CHARACTERS : (n + 1) * _CHARACTERS] for n in range(2 * _SPANS)]
    for part, count in ((spans[:_SPANS], 4), (spans[_SPANS:], 1)):
        asked = [Question(question) for question in QUESTIONS[:count]]
        expected, scores = await _scores(one, part, asked), await _scores(several, part, asked)
        say("log-probabilities", count=scores.size, largest_difference=abs(scores - expected).max())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.replicas")
    parser.add_argument("novel", type=Path)
    parser.add_argument("one", help="the URL of a vLLM with one replica")
    parser.add_argument("several", help="that of the same model with --data-parallel-size")
    options = parser.parse_args()
    anyio.run(compare, options.novel, options.one, options.several)

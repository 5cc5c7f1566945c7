"""An engine for unit tests: it implements the protocol, and judges by the words it sees."""

import math
import re
from dataclasses import dataclass, field
from zlib import crc32

import anyio

from periscope import Periscope
from periscope.engines.lineup import Lineup
from periscope.engines.protocol import Card, Probe, TooLongError
from tests.standin import content_words


def by_words(span, question):
    """Log-odds above zero for an answer whose words are all in the span."""
    text = content_words(span)
    wanted = [content_words(answer) for answer in question.options or [question.text]]
    return [12 * len(words & text) / len(words) - 10 for words in wanted]


def by_hash(span, question):
    """Arbitrary log-odds that depend on every character."""
    answers = question.options or ["Yes"]
    return [crc32(f"{span}|{question.text}|{a}".encode()) / 2**29 - 4 for a in answers]


@dataclass(eq=False)
class FakeEngine:
    judge: object = by_words
    window: int = 8192
    identity: str = "fake"
    tokens_per_second: float = 1e9
    seconds: float = 0
    longest: float = math.inf
    asked: list = field(default_factory=list)

    async def start(self, report):
        speed = self.tokens_per_second
        return Card(self.identity, self.identity, self.window, 4, "fake", tokens_per_second=speed)

    async def probe(self, span, questions):
        if len(span) > self.longest:
            raise TooLongError
        await anyio.sleep(self.seconds)
        self.asked += [(span, question) for question in questions]
        return [self._probe(span, question) for question in questions]

    def _probe(self, span, question):
        logits = [*self.judge(span, question), *[0.0] * question.abstain]
        total = math.log(sum(map(math.exp, logits)))
        return Probe(tuple(x - total for x in logits), len(re.findall(r"\S+", span)))

    async def aclose(self):
        pass


def with_engine(engine, reader=None, **settings):
    return Periscope(lineup=Lineup(engine, reader), **settings)

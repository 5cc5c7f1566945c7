"""Models for unit tests: they implement the protocols, and go by the words that they see."""

import math
import re
from dataclasses import dataclass, field, replace
from zlib import crc32

import anyio
import numpy as np

from periscope import Periscope
from periscope.engines.embedded.engine import JUDGE
from periscope.engines.lineup import Lineup
from periscope.engines.protocol import Card, Probe, TooLongError
from periscope.search import profile
from tests.standin import content_words

SYNONYMS = {"physician": "doctor", "cello": "instrument", "practises": "play"}
profile.fitted()["calibrated"] = {"absent": 0}  # a judge whose log-odds are what they claim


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
    weights: str = "calibrated"
    tokens_per_second: float = 1e9
    seconds: float = 0
    longest: float = math.inf
    asked: list = field(default_factory=list)

    async def start(self, report):
        facts = {"tokens_per_second": self.tokens_per_second, "weights": self.weights}
        return Card(self.identity, self.identity, self.window, 4, "fake", **facts)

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


@dataclass(eq=False)
class FakeCrossEncoder(FakeEngine):
    """It claims the default judge's weights, and so is searched with that judge's profile."""

    async def start(self, report):
        fitted = profile.fitted()
        [weights] = [key for key, numbers in fitted.items() if numbers.get("name") == JUDGE]
        card = await super().start(report)
        return replace(card, generative=False, english_only=True, weights=weights)


class FakeEmbedder:
    """Each word has a direction of its own, which its synonyms share."""

    width, in_flight, tokens_per_second = 1024, 2, 20_000

    def __init__(self):
        self.embedded = []

    def identity(self):
        return "fake embedder"

    async def start(self, report):
        pass

    async def embed(self, texts):
        self.embedded += texts
        vectors = np.zeros((len(texts), self.width), np.int8)
        for vector, text in zip(vectors, texts, strict=True):
            vector[[crc32(word.encode()) % self.width for word in _meanings(text) or {""}]] = 1
        return vectors

    async def match(self, words, text):
        meanings = _meanings(text)
        asked = _meanings(" ".join(words))
        whole = len(asked & meanings) / (math.sqrt(len(asked) * len(meanings)) or 1)
        return np.array([*(bool(_meanings(word) & meanings) for word in words), whole], np.float32)

    async def alike(self, asked, words):
        own = [_meanings(word) for word in words]
        return np.array([[bool(a & x) for x in own] for a in map(_meanings, asked)], np.float32)

    async def aclose(self):
        pass


def _meanings(text):
    return {SYNONYMS.get(word, word) for word in content_words(text)}


def lineup(engine, reader=None, **others):
    fakes = {"embedder": FakeEmbedder(), "multilingual_embedder": FakeEmbedder()}
    return Lineup(engine, reader, **fakes | {"multilingual_judge": engine} | others)


def with_engine(engine, reader=None, **settings):
    return Periscope(lineup=lineup(engine, reader), **settings)

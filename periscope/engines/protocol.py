"""What every engine offers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from periscope.errors import EngineError

CHARACTERS_PER_TOKEN = 4  # for planning, as models count that skip white space
ENGLISH_VOCABULARY = 40_000  # multilingual models have several times as many tokens
Report = Callable[[str], None]
"""Told what a slow start is waiting for, such as "downloading google/flan-t5-base: 40%"."""


@dataclass(frozen=True)
class Question:
    """What a probe asks of a span.

    With no options it asks for relevance: the one answer is Yes, and No abstains. With options,
    each has a letter, and one more letter abstains unless `abstain` is off.
    """

    text: str
    options: tuple[str, ...] = ()
    abstain: bool = True
    direct: bool = False
    """Embedded flan-t5 only: the question is put as it stands. With one option, the result is the
    mean log-probability of that option's own words as the answer."""


@dataclass(frozen=True)
class Probe:
    """One forward pass: a finite log-probability for each answer, then for any abstaining."""

    logprobs: tuple[float, ...]
    tokens: int


@dataclass(frozen=True)
class Card:
    """What a model is and what it can take."""

    name: str
    identity: str
    """Changes with anything in the engine that can change a score: weights, prompt, method."""
    window: int
    """The most tokens to plan for in one probe, prompt included."""
    in_flight: int
    """How many calls of `probe` at once keep the engine busy."""
    kind: str
    """For people: "embedded", "vLLM", "Ollama"."""
    generative: bool = True
    """False for a cross-encoder, which judges relevance only, one chunk at a time."""
    english_only: bool = False
    tokens_per_second: float = 0
    """A fixed speed to plan by, so that plans repeat. 0: plan by the speed measured."""
    weights: str = ""
    """The SHA-256 of the model's weights as published, where they can be seen."""


class TooLongError(EngineError):
    """A span and a question do not fit the window together. The caller splits the span."""


class Engine(Protocol):
    """One model. Making one costs nothing; all waiting is in its methods."""

    async def start(self, report: Report) -> Card:
        """Get ready and say what the model is. Safe to repeat, also after a failure or a cancel."""

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """Ask each question of one span. Never cuts the span, and never invents a score."""

    async def aclose(self) -> None:
        """Release what was started."""


class Embedder(Protocol):
    """A sentence encoder. Making one costs nothing."""

    width: int
    in_flight: int
    tokens_per_second: float
    """A fixed speed to plan by."""

    def identity(self) -> str:
        """Changes with anything that can change a vector. Empty until the model is on disk."""

    async def start(self, report: Report) -> None:
        """Get ready. Safe to repeat."""

    async def embed(self, texts: Sequence[str]) -> NDArray[np.int8]:
        """A vector for each text. Only its direction means anything."""

    async def aclose(self) -> None:
        """Release what was started."""


class Matcher(Embedder, Protocol):
    """An embedder that also compares word by word."""

    async def match(self, words: Sequence[str], text: str) -> NDArray[np.float32]:
        """For each word of a question, its cosine with the text's nearest, both read in context.

        One more number follows: the cosine of the whole question with the whole text.
        """

    async def alike(self, asked: Sequence[str], words: Sequence[str]) -> NDArray[np.float32]:
        """For each asked word, its cosine with each of the others, cheaply: out of context."""

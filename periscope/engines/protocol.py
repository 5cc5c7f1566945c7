"""What every engine offers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from periscope.errors import EngineError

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
    likelihood: bool = False
    """Embedded flan-t5 only: ask instead for the log-probability of the question's own words, or,
    given one option, for the mean log-probability of that option's words as the answer."""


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

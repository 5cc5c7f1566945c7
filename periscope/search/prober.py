"""Probes for one call: cached by content, sent once, split if too long, and counted."""

import math
import time
from array import array
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field

import anyio
import numpy as np

from periscope.cache import Cache, key
from periscope.documents import ruler
from periscope.engines.protocol import CHARACTERS_PER_TOKEN, Card, Engine, Question, TooLongError
from periscope.errors import InputError

Logprobs = tuple[float, ...]

_PROMPT_TOKENS = 90  # an upper bound for the words and template around a span
_SMALL_WINDOW, _BRIEF_PROMPT_TOKENS = 1024, 30  # such a window has no room to keep spare
_LEAST_ROOM = 100  # tokens of text, below which a question is refused as too long
_MARGIN = 0.9  # an engine's tokenizer may count more than the ruler does
_OVERLAP = 0.1  # of a span that is halved, so that a sentence on the cut is whole in one part


@dataclass
class Tally:
    """The judge's and the reader's work in one call."""

    model_tokens: int = 0
    probes: int = 0
    cached_probes: int = 0


@dataclass
class Flight:
    """A probe that some call is waiting for."""

    landed: anyio.Event = field(default_factory=anyio.Event)
    logprobs: Logprobs | None = None


async def each[T](items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int) -> None:
    """Do `work` for every item, in order, a few at a time. The first error stops all."""
    queue = iter(items)

    async def worker() -> None:
        for item in queue:
            await work(item)
            await anyio.lowlevel.checkpoint()

    try:
        async with anyio.create_task_group() as group:
            for _ in range(at_once):
                group.start_soon(worker)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


@dataclass
class Prober:
    """One started engine, as one call sees it. `flights` is shared between calls."""

    engine: Engine
    card: Card
    cache: Cache
    flights: dict[bytes, Flight]
    tally: Tally
    _counted: set[bytes] = field(default_factory=set)
    _characters: int = 0
    _seconds: float = 0
    _busy: int = 0
    _since: float = 0

    def room(self, questions: Sequence[Question]) -> int:
        """How many ruler tokens of text fit beside the longest of these questions."""
        asked = max(ruler.count("\nA. ".join([q.text, *q.options])) for q in questions)
        room = self.card.window - _BRIEF_PROMPT_TOKENS - asked
        if self.card.window > _SMALL_WINDOW:
            room = int(self.card.window * _MARGIN) - _PROMPT_TOKENS - asked
        if room < _LEAST_ROOM:
            raise self._too_long()
        return room

    @property
    def speed(self) -> float:
        """Characters of text a second in this call so far, or 0 before any were read."""
        seconds = self._seconds + (time.monotonic() - self._since if self._busy else 0)
        return self._characters / seconds if seconds else 0

    @property
    def silence(self) -> float:
        """For how many seconds it has been waited for with no probe sent or answered."""
        return time.monotonic() - self._since if self._busy else 0

    @property
    def has_speed(self) -> bool:
        """Whether there is a speed to plan by."""
        return bool(self.card.tokens_per_second or self.speed)

    def planned_seconds(self, characters: float) -> float:
        """To read so much: at a fixed speed where there is one, so that plans repeat."""
        speed = self.card.tokens_per_second * CHARACTERS_PER_TOKEN or self.speed
        return characters / speed if speed else math.inf

    def expected_seconds(self, characters: float) -> float:
        """The best guess of how long that really takes."""
        return characters / self.speed if self.speed else self.planned_seconds(characters)

    async def ask(self, span: str, questions: Sequence[Question]) -> list[Logprobs]:
        """Each question's label log-probabilities for the span."""
        keys = {q: key(self.card.identity, span, *vars(q).values()) for q in questions}
        found: dict[Question, Logprobs] = {}
        while missing := [question for question in keys if question not in found]:
            theirs, ours = {}, {}
            for question in missing:
                if flight := self.flights.get(keys[question]):
                    theirs[question] = flight
                elif stored := self.cache.get(keys[question]):
                    found[question] = tuple(array("d", stored))
                    self.tally.cached_probes += keys[question] not in self._counted
                else:
                    ours[question] = keys[question]
            if ours:
                found |= await self._send(span, ours)
            for question, flight in theirs.items():
                await flight.landed.wait()
                if flight.logprobs:  # else its sender failed or was cancelled, and we send it
                    found[question] = flight.logprobs
                    self.tally.cached_probes += keys[question] not in self._counted
        self._counted.update(keys.values())
        return [found[question] for question in questions]

    async def _send(self, span: str, keys: dict[Question, bytes]) -> dict[Question, Logprobs]:
        self.flights.update({probe: Flight() for probe in keys.values()})
        try:
            answers = dict(zip(keys, await self._probe(span, list(keys)), strict=True))
            for question, logprobs in answers.items():
                self.flights[keys[question]].logprobs = logprobs
                self.cache.put(keys[question], array("d", logprobs).tobytes())
            return answers
        finally:
            for probe in keys.values():
                self.flights.pop(probe).landed.set()

    async def _probe(self, span: str, questions: list[Question]) -> list[Logprobs]:
        self._clock(+1)
        try:
            probes = await self.engine.probe(span, questions)
        except TooLongError:
            return await self._halves(span, questions)
        finally:
            self._clock(-1)
        self._characters += len(span) * len(questions)
        self.tally.model_tokens += sum(probe.tokens for probe in probes)
        self.tally.probes += len(probes)
        return [probe.logprobs for probe in probes]

    async def _halves(self, span: str, questions: list[Question]) -> list[Logprobs]:
        """Read a span that does not fit in two parts, and keep the more decided answer."""
        if len(span) < _LEAST_ROOM:
            raise self._too_long()
        middle = len(span) // 2
        overlap = int(len(span) * _OVERLAP)
        first = await self.ask(span[: middle + overlap], questions)
        second = await self.ask(span[middle - overlap :], questions)

        def decided(question: Question, logprobs: Logprobs) -> float:
            if question.direct:
                return logprobs[0]
            if question.abstain:
                return max(logprobs[:-1]) - logprobs[-1]
            return float(max(logprobs) - np.logaddexp.reduce(logprobs))

        return [
            a if decided(question, a) >= decided(question, b) else b
            for question, a, b in zip(questions, first, second, strict=True)
        ]

    def _clock(self, change: int) -> None:
        now = time.monotonic()
        if self._busy:
            self._seconds += now - self._since
        self._busy += change
        self._since = now

    def _too_long(self) -> InputError:
        return InputError(
            "The question, with any options, leaves no room for text in the "
            f"{self.card.window}-token window of {self.card.name}. Shorten it."
        )

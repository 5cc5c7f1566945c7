"""Which spans may be at the server now, and on which replica."""

import heapq
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import anyio

# One batch running and one ready, at 8,192 tokens a batch: the most that a local vLLM is given,
# and vLLM's own default on an H100 (on smaller cards that is 2,048, and /metrics does not tell it).
# A longer queue there adds no speed, and a short call could not pass it.
BUSY_TOKENS = 16_384
_PASSES = 16  # a span may be passed by smaller ones until this many times its size has gone in


@dataclass(order=True)
class _Ticket:
    due: int
    number: int
    tokens: int = field(compare=False)
    replica: int | None = field(default=None, compare=False)
    admitted: anyio.Event = field(default_factory=anyio.Event, compare=False)


class Admission:
    """Keeps each replica busy, and its spans within its KV cache. Small spans go first."""

    def __init__(self, capacity: int, replicas: int = 1) -> None:
        self._capacity = capacity
        self._held: list[list[int]] = [[] for _ in range(replicas)]
        self._waiting: list[_Ticket] = []
        self._numbers = itertools.count()
        self._tokens_admitted = 0

    @asynccontextmanager
    async def admit(self, tokens: int) -> AsyncIterator[int]:
        """Wait for room for so many tokens, and yield the replica that has it."""
        ticket = _Ticket(self._tokens_admitted + _PASSES * tokens, next(self._numbers), tokens)
        heapq.heappush(self._waiting, ticket)
        self._advance()
        try:
            await ticket.admitted.wait()
            assert ticket.replica is not None
            yield ticket.replica
        finally:
            if ticket.replica is None:
                self._waiting.remove(ticket)
                heapq.heapify(self._waiting)
            else:
                self._held[ticket.replica].remove(tokens)
            self._advance()

    def _advance(self) -> None:
        while self._waiting:
            ticket = self._waiting[0]
            replica = min(range(len(self._held)), key=lambda index: sum(self._held[index]))
            held = self._held[replica]
            busy = len(held) > 1 and sum(held) >= BUSY_TOKENS
            if held and (busy or sum(held) + ticket.tokens > self._capacity):
                return
            heapq.heappop(self._waiting)
            held.append(ticket.tokens)
            self._tokens_admitted += ticket.tokens
            ticket.replica = replica
            ticket.admitted.set()

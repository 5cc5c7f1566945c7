"""Sweeps have the judge read what no scout pointed to."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from periscope.method.grid import Grid
from periscope.search.state import Mask, Span, State


class Sweep(Protocol):
    """The order and the price of one corpus's spans. Prices are in characters of text."""

    characters: float
    """The price of all its spans, for one question."""

    def grid(self) -> Grid:
        """Where each chunk lies on the map. It may take a while, so call it in a thread."""

    def unread(self, state: State, wanted: Mask | None = None) -> float:
        """The price of the spans not yet probed for a question, or of those on wanted chunks."""

    async def spans(self, states: Sequence[State], wanted: Mask) -> Iterator[Span]:
        """The spans on wanted chunks that some question needs, the most promising first."""

    def peaks(self, state: State, count: int) -> list[int]:
        """The chunks that its spans point to, to be probed alone, if `count` hits are wanted."""

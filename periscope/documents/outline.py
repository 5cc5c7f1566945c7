"""A document's parts, looked up by offset."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from periscope.documents.extracted import Part


class Outline:
    """Which heading, table and definitions a character lies in."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = parts

    @cached_property
    def _starts(self) -> list[int]:
        return [part.start for part in self.parts]

    @cached_property
    def _outer(self) -> list[int]:
        """For each part, the number of the one around it, or -1."""
        outer, still_open = [], list[int]()
        for number, part in enumerate(self.parts):
            while still_open and self.parts[still_open[-1]].end <= part.start:
                still_open.pop()
            outer.append(still_open[-1] if still_open else -1)
            still_open.append(number)
        return outer

    def around(self, offset: int) -> Iterator[Part]:
        """The parts that hold the character at `offset`, innermost first."""
        number = bisect_right(self._starts, offset) - 1
        while number >= 0:
            if offset < self.parts[number].end:
                yield self.parts[number]
            number = self._outer[number]

    def touching(self, start: int, end: int) -> list[Part]:
        """The parts that hold a stretch's start or start inside it, in reading order."""
        first, last = (bisect_right(self._starts, offset) for offset in (start, end - 1))
        return [*reversed(list(self.around(start))), *self.parts[first:last]]

    def allows_cut(self, text: str, offset: int) -> bool:
        """Whether a cut leaves rows whole, and headings and column names with what they name."""
        for part in self.around(offset - 1):
            if offset <= part.body < part.end:
                return False
            if part.kind == "table" and text[offset - 1] != "\n":
                return False
        return True

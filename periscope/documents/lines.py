"""A text as blocks of whole lines in UTF-8, for work that goes through all of it quickly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.intp]
_BLOCK = 1 << 19  # characters: a few copies of one fit the processor's cache


@dataclass(frozen=True)
class Block:
    """`line` and `offset` are how many lines and characters of the text come before it."""

    data: bytes
    line: int
    offset: int

    @cached_property
    def starts(self) -> Numbers:
        """The byte at which each of its lines starts."""
        breaks = np.flatnonzero(np.frombuffer(self.data, np.uint8)[:-1] == ord("\n"))
        return np.concatenate([[0], breaks + 1])

    def lines_at(self, places: Numbers) -> Numbers:
        """The lines of the text, counted from 0, that hold these bytes. Both are in order."""
        own = self.starts.searchsorted(places, "right")
        is_new = np.ones(len(own), bool)
        is_new[1:] = own[1:] != own[:-1]
        return own[is_new] + (self.line - 1)

    def offsets(self) -> Numbers:
        """The character of the text at which each of its lines starts."""
        if self.data.isascii():
            return self.starts + self.offset
        opens_character = np.frombuffer(self.data, np.uint8) >> 6 != 0b10
        return np.asarray(np.cumsum(opens_character)[self.starts] + (self.offset - 1))


def blocks(text: str) -> Iterator[Block]:
    """All of a text, in order."""
    line = start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        yield Block(text[start:end].encode(), line, start)
        line, start = line + text.count("\n", start, end), end

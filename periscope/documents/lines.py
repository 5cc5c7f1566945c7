"""A text as blocks of whole lines in UTF-8, for work that goes through all of it quickly."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from periscope.cancelling import cancellable
from periscope.documents.corpus import per_document
from periscope.documents.document import Document

Numbers = NDArray[np.intp]
_BLOCK = 1 << 18  # characters: at twice this, each copy of one costs fresh pages of memory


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

    def lines_at(self, places: Sequence[int]) -> Numbers:
        """The lines of the text, counted from 0 and in order, that hold these bytes."""
        if not places:
            return np.empty(0, np.intp)
        is_held = np.zeros(len(self.starts), bool)
        is_held[self.starts.searchsorted(np.array(places), "right") - 1] = True
        return np.flatnonzero(is_held) + self.line

    def text(self, line: int) -> str:
        """Of one of those lines, without its line feed."""
        start = self.starts[line - self.line]
        end = self.data.find(b"\n", start)
        return self.data[start : end if end >= 0 else None].decode()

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


def line_starts(blocks: Iterable[Block]) -> Numbers:
    """The character at which each line starts."""
    return np.concatenate([np.empty(0, np.intp), *(block.offsets() for block in blocks)])


@per_document
def blocks_of(document: Document) -> list[Block]:
    """A document's text."""
    return [*cancellable(blocks(document.text))]


def is_short(document: Document) -> bool:
    """Whether it is quicker to go through together with others."""
    return len(document.text) < _BLOCK


@lru_cache(maxsize=1)
def joined(documents: tuple[Document, ...]) -> tuple[list[Block], Numbers]:
    """Several as one text; and the line at which each starts, and the last one ends."""
    texts = [document.text.removesuffix("\n") + "\n" for document in documents]
    return [*blocks("".join(texts))], np.cumsum([0, *(text.count("\n") for text in texts)])

"""The grid: which local span and which strided span each chunk is in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isqrt

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
QUESTION_CHUNK, RANKING_CHUNK = 500, 100  # tokens


def side(chunks: int) -> int:
    """K = ⌈√N⌉."""
    return isqrt(chunks - 1) + 1


def chunk_tokens(window: int, *, ranking: bool) -> int:
    """c. A window that holds too few of the larger chunks gets the smaller."""
    return RANKING_CHUNK if ranking or window < 2048 else QUESTION_CHUNK


@dataclass(frozen=True)
class Tile:
    """One grid over consecutive chunks: the row and the column of each."""

    rows: Indices
    columns: Indices


def square(chunks: int) -> Tile:
    """The published grid: chunk n sits in cell (n div K, n mod K)."""
    return Tile(*np.divmod(np.arange(chunks), side(chunks)))


def plain_tiles(chunks: int, max_side: int) -> Iterator[Tile]:
    """Published grids side by side, as many as a window of `max_side` chunks needs."""
    for start in range(0, chunks, max_side**2):
        yield square(min(max_side**2, chunks - start))


def stable_tiles(hashes: Sequence[int], max_side: int) -> Iterator[Tile]:
    """Grids in which a chunk's content picks its cell, so that an edit changes few spans.

    In the published grid, one inserted chunk moves all later ones and so changes every column.
    Here a row is still a run of consecutive chunks and a column still takes at most one chunk from
    each row, but rows end, and chunks take their columns, by hash. Some cells stay empty.
    """
    width = min(_rounded(side(len(hashes))), max_side)
    rows = [hashes[start:end] for start, end in _runs(hashes, width)]
    for start, end in _runs([row[0] // width for row in rows], max_side):
        tile = rows[start:end]
        yield Tile(
            np.repeat(np.arange(len(tile)), [len(row) for row in tile]),
            np.concatenate([_columns(row, width) for row in tile]),
        )


def _rounded(width: int) -> int:
    """Round up to three binary digits, so that a growing text seldom changes its width."""
    step = 1 << max(width.bit_length() - 3, 0)
    return -(-width // step) * step


def _runs(hashes: Sequence[int], longest: int) -> Iterator[tuple[int, int]]:
    """Runs of at most `longest`, each of which starts at the highest hash within reach."""
    start = 0
    while len(hashes) - start > longest:
        reach = range(start + (longest + 1) // 2, start + longest + 1)
        end = max(reach, key=hashes.__getitem__)
        yield start, end
        start = end
    yield start, len(hashes)


def _columns(hashes: Sequence[int], width: int) -> Indices:
    """A different column for each chunk of a row: the one that its hash names, or the next free."""
    columns = np.empty(len(hashes), np.intp)
    taken: set[int] = set()
    for index in sorted(range(len(hashes)), key=hashes.__getitem__):
        column = hashes[index] % width
        while column in taken:
            column = (column + 1) % width
        taken.add(column)
        columns[index] = column
    return columns


@dataclass(frozen=True)
class Grid:
    """Tiles side by side, with their spans numbered through. Each array has an entry a chunk."""

    tile: Indices
    local: Indices
    strided: Indices

    @classmethod
    def of(cls, tiles: Iterable[Tile]) -> Grid:
        """Join tiles that follow each other in the text."""
        parts, local, strided = [], 0, 0
        for number, tile in enumerate(tiles):
            used, columns = np.unique(tile.columns, return_inverse=True)
            parts.append((np.full(len(columns), number), tile.rows + local, columns + strided))
            local += int(tile.rows[-1]) + 1
            strided += len(used)
        return cls(*(np.concatenate(part) for part in zip(*parts, strict=True)))

    @property
    def side(self) -> int:
        """K of the largest tile."""
        return int(np.bincount(self.tile[np.unique(self.strided, return_index=True)[1]]).max())

    def local_spans(self) -> list[Indices]:
        """The chunks of each row."""
        return _members(self.local)

    def strided_spans(self) -> list[Indices]:
        """The chunks of each column, in reading order."""
        return _members(self.strided)


def _members(span_of: Indices) -> list[Indices]:
    order = np.argsort(span_of, kind="stable")
    return [order[start:end] for start, end in pairwise([0, *np.bincount(span_of).cumsum()])]

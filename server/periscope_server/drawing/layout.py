"""Where each chunk lies on a flat sheet, in units of one cell."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from periscope.method.grid import Grid, Indices
from periscope.method.readouts import Scores
from periscope.results import Cells

_ASPECT = 1.5  # of a sheet of many tiles: screens are wider than they are tall
_GUTTER = 0.7  # times the root of a tile's side: by eye, its edges then show at any size
_EDGE_GAP, _EDGE_DEPTH = 0.12, 0.36  # shares of the gutter, leaving the wider half between tiles


@dataclass(frozen=True)
class Layout:
    """Tiles on shelves in reading order, each with its edges: rows' scores and columns' scores."""

    width: int
    height: int
    x: Indices
    y: Indices
    edges: NDArray[np.float64]
    """Left, top, width and height of a bar for each span in `spans`."""
    spans: Indices
    """Indices into the local spans followed by the strided ones."""

    @classmethod
    def of(cls, grid: Grid) -> Layout:
        """Lay a grid's tiles out."""
        starts = np.flatnonzero(np.diff(grid.tile, prepend=-1))
        row, heights = _within_tiles(grid.local, grid.tile, starts)
        column, widths = _within_tiles(grid.strided, grid.tile, starts)
        gutters = np.rint(_GUTTER * np.sqrt(np.maximum(widths, heights))).astype(np.intp)
        single = widths * heights == 1
        if single.mean() > 0.5:  # or the sheet would be three quarters gutter
            gutters[single] = 0
        left, top = _shelve(widths + gutters, heights + gutters)
        x, y = left[grid.tile] + column, top[grid.tile] + row

        gap, depth, one = gutters * _EDGE_GAP, gutters * _EDGE_DEPTH, np.ones(len(x))
        beside = np.column_stack([(left + widths + gap)[grid.tile], y, depth[grid.tile], one])
        below = np.column_stack([x, (top + heights + gap)[grid.tile], one, depth[grid.tile]])
        in_row, in_column = (np.unique(s, return_index=True)[1] for s in (grid.local, grid.strided))
        # A tile of one chunk has no edges: they would only repeat it.
        spans = np.flatnonzero(~single[grid.tile[np.concatenate([in_row, in_column])]])
        edges = np.concatenate([beside[in_row], below[in_column]])[spans]
        width, height = (left + widths + gutters).max(), (top + heights + gutters).max()
        return cls(int(width), int(height), x, y, edges, spans)

    def sheet(self, scores: Scores, across: int, down: int) -> Scores:
        """The best score of each block of cells. NaN is unread, and -inf holds no chunk."""
        places = self.y // down, self.x // across
        sheet = np.full([place.max() + 1 for place in places], -np.inf)
        sheet[places] = np.nan
        np.fmax.at(sheet, places, scores)
        return sheet


def probed(cells: Cells) -> bool:
    """Whether any span was read. A cross-encoder reads chunks only."""
    return not (np.isnan(cells.local).all() and np.isnan(cells.strided).all())


def span_scores(cells: Cells) -> tuple[Scores, Scores]:
    """The score of each local and each strided span, or its best chunk's if none was probed."""
    if probed(cells):
        return cells.local, cells.strided
    return best_of(cells.scores, cells.grid.local), best_of(cells.scores, cells.grid.strided)


def best_of(scores: Scores, group: Indices) -> Scores:
    """The highest score in each group, or NaN if none of it was read."""
    best = np.full(group.max() + 1, np.nan)
    np.fmax.at(best, group, scores)
    return best


def pooled(scores: Scores, step: int) -> Scores:
    """The best of every `step` consecutive scores."""
    return best_of(scores, np.arange(len(scores)) // step)


def step_to_fit(size: int, room: int) -> int:
    """How many must be pooled into one for `size` to fit `room`."""
    return -(-size // max(room, 1))


def _within_tiles(span: Indices, tile: Indices, starts: Indices) -> tuple[Indices, Indices]:
    """Each chunk's span counted from its tile's first, and each tile's number of spans."""
    within = span - np.minimum.reduceat(span, starts)[tile]
    return within, np.maximum.reduceat(within, starts) + 1


def _shelve(widths: Indices, heights: Indices) -> tuple[Indices, Indices]:
    """Left and top of each box. Short boxes stack beside a tall one, so as to waste little room."""
    room = max(widths.max(), sqrt(_ASPECT * (widths * heights).sum()))
    corners = []
    left = right = top = bottom = shelf = floor = 0
    for width, height in zip(widths.tolist(), heights.tolist(), strict=True):
        if bottom + height <= floor and left + width <= room:
            top = bottom
        elif right + width / 2 <= room:
            left, top = right, shelf
        else:
            left, right, top, shelf = 0, 0, floor, floor
        corners.append((left, top))
        right, bottom = max(right, left + width), top + height
        floor = max(floor, bottom)
    lefts, tops = np.array(corners, np.intp).T
    return lefts, tops

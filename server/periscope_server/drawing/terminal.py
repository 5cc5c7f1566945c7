"""The evidence map in a terminal. It is all ASCII, and loses nothing without colour."""

from bisect import bisect_right
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

import numpy as np

from periscope.results import EvidenceMap
from periscope_server.drawing.layout import Layout, pooled, probed, span_scores, step_to_fit
from periscope_server.drawing.palette import DARK, Colour, levels

Colours = Literal["none", "256", "true"]

_ROWS = 20
_GLYPHS = "..", "::", "++", "##", "@@"
_CUTS = -6, -2, 2, 6  # log-odds between one glyph and the next
_BOLD, _DIM, _PEAK = "1", "2", "1;30;107"  # the last is bold black on white
_CUBE = 0, 95, 135, 175, 215, 255  # the levels of each channel in a terminal of 256 colours


class _Run(NamedTuple):
    text: str
    style: str | Colour = ""
    """The parameters of an escape code, or a cell's colour."""


def draw(found: EvidenceMap, width: int, colours: Colours = "none") -> str:
    """The question, a heat map of two characters a cell, and a legend."""
    cells, layout = found.cells, Layout.of(found.cells.grid)
    across = step_to_fit(int(layout.x.max()) + 1, width // 2 - 2)
    down = step_to_fit(int(layout.y.max()) + 1, _ROWS)
    rows = [[_cell(score) for score in row] for row in layout.sheet(cells.scores, across, down)]
    for rank, chunk in reversed(list(enumerate(cells.peak_chunks[:99], 1))):
        rows[layout.y[chunk] // down][layout.x[chunk] // across] = _Run(f"{rank:2}", _PEAK)

    legend = _legend()
    # The edges of many tiles would take more lines than their cells.
    if cells.grid.tile[-1] == 0 and found.chunks > 1:
        local, strided = span_scores(cells)
        for row, score in zip(rows, pooled(local, down), strict=True):
            row += [_Run("  "), _cell(score)]
        rows += [[], [_cell(score) for score in pooled(strided, across)]]
        legend.append(_Run(f", edges: {'span scores' if probed(cells) else 'best chunk'}"))

    question = _Run("".join(c if c.isprintable() else " " for c in found.question), _BOLD)
    lines = [[question], [_size(found, across, down)], *rows, legend]
    return "\n".join(_line(runs, width, colours) for runs in lines)


def _cell(score: float) -> _Run:
    if np.isnan(score):
        return _Run("??", _DIM)
    if score == -np.inf:
        return _Run("  ")
    return _Run(_GLYPHS[bisect_right(_CUTS, score)], DARK[levels(np.array([score]))[0]])


def _size(found: EvidenceMap, across: int, down: int) -> _Run:
    facts = [f"{found.chunks:,} chunk{'s' * (found.chunks != 1)}"]
    # A block shows its best chunk, and so can hide unread ones.
    if unread := np.isnan(found.cells.scores).sum():
        facts.append(f"{unread:,} unread")
    if across * down > 1:
        facts.append(f"best of each {across}x{down}")
    return _Run(", ".join(facts), _DIM)


def _legend() -> list[_Run]:
    legend = [_Run("log-odds "), _cell(_CUTS[0] - 2)]
    for cut in _CUTS:
        legend += _Run(f" {cut} "), _cell(cut + 2)
    legend += _Run(", "), _cell(np.nan), _Run(" unread, ")
    return [*legend, _Run("1", _PEAK), _Run(" top peak")]


def _line(runs: list[_Run], width: int, colours: Colours) -> str:
    """As much as fits the width, with its escape codes."""
    line = ""
    for text, style in runs:
        shown = ""
        for character in text:
            width -= 2 if east_asian_width(character) in "WF" else 1
            shown += character if width >= 0 else ""
        if shown and style and colours != "none":
            if not isinstance(style, str):
                ink = tuple(channel * 8 // 10 for channel in style)
                style = f"38;{_code(ink, colours)};48;{_code(style, colours)}"
            shown = f"\x1b[{style}m{shown}\x1b[0m"
        line += shown
    return line


def _code(colour: Colour, colours: Colours) -> str:
    if colours == "true":
        return "2;{};{};{}".format(*colour)
    red, green, blue = np.abs(np.subtract.outer(colour, _CUBE)).argmin(axis=1)
    return f"5;{16 + 36 * red + 6 * green + blue}"

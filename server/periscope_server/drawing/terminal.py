"""The evidence map in a terminal. It is all ASCII, and loses nothing without colour."""

from bisect import bisect_right

import numpy as np
from rich.text import Text

from periscope.results import EvidenceMap
from periscope_server.drawing.layout import Layout, pooled, probed, span_scores, step_to_fit
from periscope_server.drawing.palette import DARK, levels

_ROWS = 20
_GLYPHS = "..", "::", "++", "##", "@@"
_CUTS = -6, -2, 2, 6  # log-odds between one glyph and the next
_PEAK = "bold black on bright_white"


def draw(found: EvidenceMap, width: int) -> Text:
    """The question, a heat map of two characters a cell, and a legend."""
    cells, layout = found.cells, Layout.of(found.cells.grid)
    across = step_to_fit(int(layout.x.max()) + 1, width // 2 - 2)
    down = step_to_fit(int(layout.y.max()) + 1, _ROWS)
    rows = [[_cell(score) for score in row] for row in layout.sheet(cells.scores, across, down)]
    for rank, chunk in reversed(list(enumerate(cells.peak_chunks[:99], 1))):
        rows[layout.y[chunk] // down][layout.x[chunk] // across] = Text(f"{rank:2}", _PEAK)

    legend = _legend()
    # The edges of many tiles would take more lines than their cells.
    if cells.grid.tile[-1] == 0 and found.chunks > 1:
        local, strided = span_scores(cells)
        for row, score in zip(rows, pooled(local, down), strict=True):
            row += [Text("  "), _cell(score)]
        rows += [[], [_cell(score) for score in pooled(strided, across)]]
        legend.append(f", edges: {'span scores' if probed(cells) else 'best chunk'}")

    question = Text("".join(c if c.isprintable() else " " for c in found.question), "bold")
    lines = [question, _size(found, across, down), *(Text.assemble(*row) for row in rows), legend]
    for line in lines:
        line.truncate(width, overflow="crop")
    return Text("\n").join(lines)


def _cell(score: float) -> Text:
    if np.isnan(score):
        return Text("??", "dim")
    if score == -np.inf:
        return Text("  ")
    colour = DARK[levels(np.array([score]))[0]]
    ink, paper = (",".join(str(c * tenths // 10) for c in colour) for tenths in (8, 10))
    return Text(_GLYPHS[bisect_right(_CUTS, score)], f"rgb({ink}) on rgb({paper})")


def _size(found: EvidenceMap, across: int, down: int) -> Text:
    facts = [f"{found.chunks:,} chunk{'s' * (found.chunks != 1)}"]
    # A block shows its best chunk, and so can hide unread ones.
    if unread := np.isnan(found.cells.scores).sum():
        facts.append(f"{unread:,} unread")
    if across * down > 1:
        facts.append(f"best of each {across}x{down}")
    return Text(", ".join(facts), "dim")


def _legend() -> Text:
    legend = Text.assemble("log-odds ", _cell(_CUTS[0] - 2))
    for cut in _CUTS:
        legend += Text.assemble(f" {cut} ", _cell(cut + 2))
    return Text.assemble(legend, ", ", _cell(np.nan), " unread, ", ("1", _PEAK), " top peak")

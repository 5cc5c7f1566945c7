"""The lines of a table become its column names and its rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from periscope.documents.blocks import Block, Paragraph, Table
from periscope.documents.readers.layout import rows
from periscope.documents.readers.layout.extents import HEADER_LINES, HEADER_STEP
from periscope.documents.readers.layout.grid import Grid
from periscope.documents.readers.layout.lines import Line, Rules, has_figures, is_amount, step
from periscope.documents.readers.tables import row

_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_MARGINS = 250  # characters in a footer, a header and a title


class Tables:
    """A table with no column names takes those of the last, if it goes on from that one."""

    def __init__(self) -> None:
        self._last: Grid | None = None
        self._between = 0
        self._opening: int | None = None  # the page's characters, until it is known if it is fresh
        self.fresh_starts = 0
        """How many pages have ended the last table before one of their own."""

    def turn_page(self) -> None:
        """Call before each page."""
        self._opening = 0

    def pass_over(self, lines: Sequence[Line]) -> None:
        """Take note of lines that are no table. More than a page's margins hold end the last."""
        self._between += (size := sum(len(phrase.text) for line in lines for phrase in line))
        if self._opening is not None:
            self._opening += size
            if self._opening > _MARGINS:
                self._opening, self.fresh_starts = None, self.fresh_starts + 1
        if self._between > _MARGINS or (lines and lines[-1][-1].text.endswith(":")):
            self._last = None

    def read(self, lines: Sequence[Line], rules: Rules) -> Iterator[Block]:
        """Of lines that `extents` gave."""
        self._opening = None
        start, end = _stacked_header(lines)
        if start:  # such as the addresses above an invoice's items
            self._last = None
            yield self._table([], lines[:start], rules)
        if not end and not self._goes_on(lines):
            end = _first_row(lines, rules)
        yield self._table(lines[start:end], lines[end:], rules)

    def _goes_on(self, lines: Sequence[Line]) -> bool:
        """Whether they are more rows of the last table, without its names said again."""
        if self._last is None or lines[0][0].bold or not self._last.fits(lines):
            return False
        return self._last.cells(lines[0]) != self._last.names

    def _table(self, header: Sequence[Line], body: Sequence[Line], rules: Rules) -> Block:
        if not header and self._last and self._last.fits(body):
            grid = self._last
        else:
            grid = Grid(body, header, rules)
        if len(grid.columns) < 2:
            lines = (" ".join(phrase.text for phrase in line) for line in (*header, *body))
            return Paragraph("\n".join(lines))
        names = row(grid.names)
        self._last, self._between = grid if names else None, 0
        head = [*filter(None, (grid.title, names))] if header else []
        return Table([*head, *map(row, rows.of(body, grid, rules))], len(head), names, grid.title)


def _stacked_header(lines: Sequence[Line]) -> tuple[int, int]:
    """Where the names start and end, if they stand close together over rows of figures."""
    first = next((n for n, line in enumerate(lines) if has_figures(line)), 0)
    if not first or 2 * sum(map(is_amount, lines[first][1:])) < len(lines[first]):
        return 0, 0
    margin = min(line[0].right for line in lines[first:])
    named = [n for n in range(first) if lines[n][1:] or lines[n][0].left >= margin]
    while named and 0 < lines[named[-1]][0].first - lines[first][0].first < len(lines[first]):
        named.pop()  # the top of a cell that is centred in the first row
    if not named or _is_form(lines[named[-1]]):
        return 0, 0
    start, end = named[-1], named[-1] + 1
    while start and end - start < HEADER_LINES and not _is_form(lines[start - 1]):
        is_spanning = lines[start - 1][0].left >= margin  # such names often leave more room
        if step(lines, start) > HEADER_STEP + is_spanning:
            break
        start -= 1
    # Rows of words may come before the first row of figures. Each has a label of its own.
    labelled = [n for n in range(start, end) if lines[n][0].left < margin and lines[n][1:]]
    for above, below in pairwise(labelled):
        is_plain = not all(p.bold or _YEAR.search(p.text) for p in lines[below][1:])
        if (
            is_plain
            and len(lines[above]) >= len(lines[below])
            and lines[below][0].text[0].isupper()
        ):
            return start, below
    return start, end


def _first_row(lines: Sequence[Line], rules: Rules) -> int:
    """How many lines the first row has, if it looks like names; or else 0."""
    grid = Grid(lines, (), rules)
    first, *others = rows.grouped(lines, grid, rules)
    stands_out = all(p.bold for p in first) and not all(p.bold for line in others for p in line)
    is_wide = len(grid.columns) > 2 and 2 * len(first) > len(grid.columns)
    if not others or has_figures(first) or _is_form(first) or not (stands_out or is_wide):
        return 0
    bottom = max(phrase.y + phrase.size / 2 for phrase in first)
    return min(sum(line[0].y <= bottom for line in lines), len(lines) - 1)


def _is_form(line: Line) -> bool:
    """Whether it has labels with their values, which name no column."""
    labels = (a.text.endswith(":") and not b.text.startswith("(") for a, b in pairwise(line))
    return any(labels) or any(p.text[0] in "☐☒" for p in line)

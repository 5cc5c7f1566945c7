"""One sheet's cells, whatever file they came from, as tables."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from periscope.documents.blocks import Block, Paragraph, Place
from periscope.documents.readers.marks import Style, marked
from periscope.documents.readers.numbers import formatted
from periscope.documents.readers.tables import are_amounts, repeated, table

_BATCH = 50_000  # numbers that are formatted at once
# In a page header: an ampersand; a font, size, colour or style; and a section or a field.
_CODE = re.compile(r'&(?:(&)|"[^"]*"|\d+|K.{6}|[BEHIOSUXY]|([A-Z]))')


@dataclass
class Sheet:
    """Rows and columns count from 0."""

    name: str
    hidden: bool = False
    cells: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    merged: list[tuple[range, range]] = field(default_factory=list)
    comments: list[tuple[int, int, str]] = field(default_factory=list)
    margins: list[str] = field(default_factory=list)
    """The text of its page headers and footers."""

    def blocks(self) -> Iterator[Block]:
        """Only the rows and columns that hold something, so that a stray cell costs nothing."""
        yield Place(location=f"sheet {self.name}{' (hidden)' * self.hidden}")
        rows = sorted({*self.cells, *(row for row, _, _ in self.comments)})
        used = {column for cells in self.cells.values() for column in cells}
        columns = sorted(used.union(column for _, column, _ in self.comments))
        for down, across in self.merged:
            if origin := self.cells[down.start].get(across.start):
                for row in _within(rows, down):
                    self.cells[row] |= dict.fromkeys(_within(columns, across), repeated(origin))
                self.cells[down.start][across.start] = origin
        for row, column, comment in self.comments:
            self.cells[row][column] = f"{self.cells[row].get(column, '')} [comment: {comment}]"
        for group in self._tables(rows):
            own = sorted({column for row in group for column in self.cells[row]})
            grid = [
                [cells.get(column, "") for column in own] for cells in map(self.cells.pop, group)
            ]
            yield table(grid, [f"row {row + 1}: " for row in group])
        yield from map(Paragraph, dict.fromkeys(self.margins))

    def _tables(self, rows: Sequence[int]) -> list[Sequence[int]]:
        """Another starts where, after figures and a blank row, names stand over more figures."""
        starts, has_figures, after_blank, named = [0], False, 0, 0
        for number, row in enumerate(rows):
            if number and row > rows[number - 1] + 1:
                after_blank = after_blank or number
            if len(set(cells := self.cells[row].values())) < 2:
                continue
            if are_amounts(cells):
                starts += [named] if named else []
                has_figures, named = True, 0
            elif has_figures:
                named = named or after_blank
            after_blank = 0
        return [rows[start:end] for start, end in pairwise([*starts, len(rows)])]


def margin(coded: str) -> str:
    """The words of one of Excel's page headers or footers."""
    return " ".join(_CODE.sub(lambda code: code[1] or " " * bool(code[2]), coded).split())


def _within(numbers: Sequence[int], span: range) -> Sequence[int]:
    return numbers[bisect_left(numbers, span.start) : bisect_left(numbers, span.stop)]


class Look(NamedTuple):
    """How a cell is formatted: by a format code, or by the number of a built-in one."""

    format: int | str = 0
    style: Style = Style()


class Numbers:
    """Puts numbers in a sheet. Call `flush` after the last."""

    def __init__(self, sheet: Sheet, *, from_1904: bool) -> None:
        self._sheet = sheet
        self._from_1904 = from_1904
        self._waiting: list[tuple[int, int, float, Look]] = []

    def put(self, row: int, column: int, value: float, look: Look) -> None:
        """One cell."""
        if look.format in (0, "General"):  # Excel shows 15 digits
            self._sheet.cells[row][column] = marked(f"{value:.15g}", look.style)
            return
        self._waiting.append((row, column, value, look))
        if len(self._waiting) == _BATCH:
            self.flush()

    def flush(self) -> None:
        """Format those that are waiting."""
        pairs = list(dict.fromkeys((value, look.format) for _, _, value, look in self._waiting))
        shown = dict(zip(pairs, formatted(pairs, self._from_1904), strict=True))
        for row, column, value, look in self._waiting:
            self._sheet.cells[row][column] = marked(shown[value, look.format], look.style)
        self._waiting = []

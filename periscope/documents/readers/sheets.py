"""Spreadsheets: a line for each row that has a value, led by the row's number."""

import io
import re
from collections.abc import Iterator
from functools import reduce
from zipfile import ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
)

from periscope.documents.extracted import Extracted
from periscope.documents.readers.faults import ENCRYPTED
from periscope.documents.readers.layout import Block, assemble, row
from periscope.errors import UnreadableError

# calamine takes 32 bytes for every cell, filled or not, of the rectangle around a sheet's values,
# and ends the process if it cannot have them. One stray value in the last row is enough for that.
_MAX_EMPTY_CELLS = 20_000_000
_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d+)"')
_FILLED = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^<>/]*>(?!</)')


def read(data: bytes) -> Extracted:
    """A section for each sheet. A formula is read as the value last saved for it."""
    if data.startswith(b"PK"):
        _check_extent(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise UnreadableError(ENCRYPTED) from error
    with book:
        names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        blocks, gaps = [], []
        for name in names:
            try:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                blocks.append(Block("\n".join(_rows(sheet)), location=f"sheet {name}"))
            except CalamineError:
                gaps.append(f"sheet {name} is damaged, or spans too many cells")
    return assemble(blocks, gaps)


def _check_extent(data: bytes) -> None:
    with ZipFile(io.BytesIO(data)) as package:
        for part in package.namelist():
            with package.open(part) as stream:
                declared = _DIMENSION.search(stream.read(4096))
                if not declared or _column(declared[1]) * int(declared[2]) < _MAX_EMPTY_CELLS:
                    continue
                stream.seek(0)  # the declared range also counts cells that are only formatted
                width = height = filled = 0
                while piece := stream.read(1 << 20):
                    for letters, digits in _FILLED.findall(piece):
                        width, height = max(width, _column(letters)), max(height, int(digits))
                        filled += 1
            if width * height - filled > _MAX_EMPTY_CELLS:
                raise UnreadableError(
                    f"a sheet spans {height:,} rows and {width:,} columns, mostly empty; "
                    "clear its stray cells or export it as CSV"
                )


def _column(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters, 0)


def _rows(sheet: CalamineSheet) -> Iterator[str]:
    if sheet.start is None:
        return
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if cells.count("") < len(cells):
            yield f"row {number}: {row(map(_value, cells))}"


def _value(cell: object) -> str:
    # Excel keeps every number as a float, and shows 15 digits of it.
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)

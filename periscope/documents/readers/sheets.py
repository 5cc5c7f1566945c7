"""Spreadsheets: a line for each row that has a value, led by the row's number."""

import io
from collections.abc import Iterator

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


def read(data: bytes) -> Extracted:
    """A section for each sheet. A formula is read as the value last saved for it."""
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


def _rows(sheet: CalamineSheet) -> Iterator[str]:
    if sheet.start is None:
        return
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if cells.count("") < len(cells):
            yield f"row {number}: {row(map(_value, cells))}"


def _value(cell: object) -> str:
    # Excel keeps every number as a float, and shows 15 digits of it.
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)

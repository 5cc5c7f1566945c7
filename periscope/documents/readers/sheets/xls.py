"""Excel's binary workbooks."""

import io
from collections.abc import Iterator
from itertools import pairwise

import xlrd

from periscope.documents.blocks import Block
from periscope.documents.readers import office
from periscope.documents.readers.marks import Style, joined, marked, symbol_font
from periscope.documents.readers.sheets.records import Unparsed
from periscope.documents.readers.sheets.sheet import Look, Numbers, Sheet

_SCRIPTS = (0, 1, -1)


def read(data: bytes) -> Iterator[Block]:
    """Each sheet's cells, comments, and page headers and footers."""
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError:  # encrypted, or no workbook: anydoc tells which
        yield from office.read(data)
        return
    fonts = [
        Style(_SCRIPTS[font.escapement], bool(font.struck_out), symbol_font(font.name))
        for font in book.font_list
    ]
    codes = {number: form.format_str or number for number, form in book.format_map.items()}
    looks = [Look(codes.get(xf.format_key, 0), fonts[xf.font_index]) for xf in book.xf_list]
    unparsed = Unparsed(data, book)
    for source in book.sheets():
        sheet = Sheet(source.name, bool(source.visibility), margins=unparsed.margins[source.number])
        numbers = Numbers(sheet, from_1904=bool(book.datemode))
        for row in range(source.nrows):
            for column, cell in enumerate(source.row(row)):
                if cell.value == "":
                    continue
                look = looks[cell.xf_index]
                if cell.ctype == xlrd.XL_CELL_TEXT:
                    runs = source.rich_text_runlist_map.get((row, column), ())
                    edges = [
                        (0, look.style),
                        *((at, fonts[font]) for at, font in runs),
                        (len(cell.value), Style()),
                    ]
                    pieces = (
                        marked(cell.value[a:b], style) for (a, style), (b, _) in pairwise(edges)
                    )
                    sheet.cells[row][column] = joined("".join(pieces))
                elif cell.ctype == xlrd.XL_CELL_ERROR:
                    sheet.cells[row][column] = xlrd.error_text_from_code.get(cell.value, "#ERROR")
                elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                    sheet.cells[row][column] = "TRUE" if cell.value else "FALSE"
                else:
                    numbers.put(row, column, cell.value, look)
        numbers.flush()
        sheet.merged += [(range(*span[:2]), range(*span[2:])) for span in source.merged_cells]
        sheet.comments += [(*at, note.text) for at, note in source.cell_note_map.items()]
        yield from sheet.blocks()
    yield from unparsed.gaps()

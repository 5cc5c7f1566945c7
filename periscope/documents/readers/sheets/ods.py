"""OpenDocument workbooks, which save each cell as it is shown."""

import re
from collections import defaultdict
from collections.abc import Iterator
from zipfile import ZipFile

from periscope.documents.blocks import Block, Paragraph, Place
from periscope.documents.readers import image, office, opendocument
from periscope.documents.readers.marks import PLAIN
from periscope.documents.readers.package import Element, attribute, stream, tag
from periscope.documents.readers.sheets.sheet import Sheet

_SHAPE = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}*"
# They are saved with a stand-in for what is printed, such as "???".
_FIELDS = "page-number page-count sheet-name date time file-name title".split()


def read(package: ZipFile) -> Iterator[Block]:
    """Each sheet's cells, comments, page headers and shapes; and last the charts and pictures."""
    styles = opendocument.styles(package)
    margins = _margins(package, styles)
    sheet, row, boxes = Sheet(""), 0, list[Paragraph]()
    for element in stream(package, opendocument.CONTENT, "table-row", "table"):
        shapes = dict.fromkeys(p for shape in element.iter(_SHAPE) for p in shape.iter("{*}p"))
        boxes += [Paragraph(opendocument.text(paragraph, styles)) for paragraph in shapes]
        if tag(element) == "table":
            sheet.name = attribute(element, "name")
            sheet.margins += margins.get(attribute(element, "style-name"), ())
            yield from (*sheet.blocks(), *boxes)
            sheet, row, boxes = Sheet(""), 0, []
            continue
        rows, column = range(row, row + _count(element, "rows-repeated")), 0
        for cell in element:
            columns = range(column, column + _count(cell, "columns-repeated"))
            if len(cell):
                _put(cell, sheet, rows, columns, styles)
            column = columns.stop
        row = rows.stop
    yield Place()
    yield from opendocument.embedded(package)
    for name in package.namelist():
        if name.startswith("Pictures/"):
            yield from image.figure(package.read(name))
        elif re.fullmatch(r"Object \d+", name):
            yield office.embedded(f"{name}.bin", package.read(name))


def _margins(package: ZipFile, styles: opendocument.Styles) -> dict[str, list[str]]:
    """The text of the page headers and footers, by the name of a sheet's style."""
    texts = defaultdict[str, list[str]](list)
    for piece in opendocument.master_pieces(opendocument.shared_styles(package)):
        for field in piece.findall(".//{*}p//*"):
            if tag(field) in _FIELDS:
                field.clear(keep_tail=True)
        shown = (paragraph.text for paragraph in opendocument.paragraphs([piece], styles))
        texts[attribute(piece.getparent(), "name")] += (" ".join(x.split()) for x in shown)
    return {
        attribute(style, "name"): texts[attribute(style, "master-page-name")]
        for style in opendocument.definitions(package, opendocument.CONTENT)
    }


def _put(
    cell: Element, sheet: Sheet, rows: range, columns: range, styles: opendocument.Styles
) -> None:
    style = opendocument.styled(cell, styles, PLAIN)
    if text := " ".join(opendocument.text(p, styles, style) for p in cell.iterfind("{*}p")):
        for row in rows:
            sheet.cells[row] |= dict.fromkeys(columns, text)
    for note in cell.iterfind("{*}annotation"):
        sheet.comments.append((rows.start, columns.start, opendocument.comment(note, styles)))
    tall, wide = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
    if tall * wide > 1:
        top, left = rows.start, columns.start
        sheet.merged.append((range(top, top + tall), range(left, left + wide)))


def _count(element: Element, what: str) -> int:
    return int(attribute(element, f"number-{what}", "1"))

"""Excel's XML workbooks, read a row at a time."""

import re
from collections.abc import Iterator
from functools import cache, reduce
from zipfile import ZipFile

from periscope.documents.blocks import Block, Gap, Place
from periscope.documents.readers import drawings, image
from periscope.documents.readers.marks import Style, joined, marked, symbol_font
from periscope.documents.readers.package import (
    Element,
    attribute,
    is_on,
    links,
    main_part,
    script_of,
    stream,
    tag,
    tree,
)
from periscope.documents.readers.sheets.sheet import Look, Numbers, Sheet, margin
from periscope.documents.tidying import label

_ESCAPED = re.compile(r"_x([0-9A-F]{4})_")
_UNSAVED = "formulas with no saved value; save it in Excel"
_RICH = "cells with a picture or linked data in place of a value"
_MEDIA = re.compile(r"/media/.")
_TRUE = ("1", "true")
_DIGITS = "0123456789"

_Runs = str | list[tuple[str, Style | None]]  # None is the cell's own style


def read(package: ZipFile) -> Iterator[Block]:
    """Each sheet's cells and comments, then its text boxes, charts and pictures.

    Last come the pictures in page headers, behind sheets and in cells.
    """
    main = main_part(package)
    book = _Book(package, main)
    parts = links(package, main, "worksheet", "chartsheet", "dialogsheet", "xlMacrosheet")
    drawn = set[str]()
    for entry in book.root.iterfind("{*}sheets/{*}sheet"):
        sheet = Sheet(entry.get("name"), entry.get("state", "visible") != "visible")
        if not (part := parts.get(attribute(entry, "id"))):
            yield Gap(f"sheet {label(sheet.name)} is missing from the file")
            continue
        for fault in sorted(book.fill(sheet, part)):
            yield Gap(f"sheet {label(sheet.name)} has {fault}")
        sheet.comments += _comments(package, part)
        yield from sheet.blocks()
        for drawing in links(package, part, "drawing").values():
            yield from drawings.of_part(package, drawing)
            drawn.update(links(package, drawing, "image").values())
        yield from drawings.embedded(package, part)
    yield Place()
    media = (name for name in package.namelist() if _MEDIA.search(name) and name not in drawn)
    yield from image.in_margin(map(package.read, media))


class _Book:
    def __init__(self, package: ZipFile, main: str) -> None:
        self.package = package
        self.root = tree(package, main)
        self.from_1904 = attribute(self.root.find("{*}workbookPr"), "date1904") in _TRUE
        # A program that cannot calculate saves 0 for every formula, and asks Excel to do it.
        self.is_stale = attribute(self.root.find("{*}calcPr"), "fullCalcOnLoad") in _TRUE
        shared = links(package, main, "sharedStrings").values()
        self.strings = [_runs(item) for part in shared for item in stream(package, part, "si")]
        styles = (tree(package, part) for part in links(package, main, "styles").values())
        self.looks = {str(n): look for root in styles for n, look in enumerate(_looks(root))}

    def fill(self, sheet: Sheet, part: str) -> set[str]:
        """Returns the kinds of cell that have no value to read."""
        numbers, row, faults = Numbers(sheet, from_1904=self.from_1904), -1, set[str]()
        for element in stream(self.package, part, "row", "mergeCell", "headerFooter"):
            if tag(element) == "headerFooter":
                sheet.margins += (margin(_text(each.text or "", Style())) for each in element)
                continue
            if tag(element) == "mergeCell":
                first, _, last = element.get("ref").partition(":")
                (top, left), (bottom, right) = _position(first), _position(last or first)
                sheet.merged.append((range(top, bottom + 1), range(left, right + 1)))
                continue
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                at = cell.get("r")
                column = _column(at.rstrip(_DIGITS)) if at else column + 1
                if len(cell):
                    faults.add(self._put(cell, sheet, numbers, row, column))
        numbers.flush()
        return faults - {""}

    def _put(self, cell: Element, sheet: Sheet, numbers: Numbers, row: int, column: int) -> str:
        value, formula, kind = "", None, cell.get("t", "n")
        runs: _Runs = ""
        for child in cell:
            if (name := child.tag).endswith("}v"):
                runs = value = child.text or ""
            elif name.endswith("}is"):
                runs = _runs(child)
            elif name.endswith("}f"):
                formula = child.text or "…"
        if formula and kind == "n" and (not value or (self.is_stale and value == "0")):
            sheet.cells[row][column] = f"={formula} (not calculated)"
            return _UNSAVED
        if kind == "e" and cell.get("vm"):  # the error is only for older programs
            sheet.cells[row][column] = "(not read)"
            return _RICH
        look = self.looks.get(cell.get("s", "0")) or Look()
        if value and kind == "n":
            numbers.put(row, column, float(value), look)
        elif value and kind == "b":
            sheet.cells[row][column] = "TRUE" if value in _TRUE else "FALSE"
        elif text := _text(self.strings[int(value)] if value and kind == "s" else runs, look.style):
            sheet.cells[row][column] = text
        return ""


def _looks(styles: Element) -> Iterator[Look]:
    codes = {
        f.get("numFmtId"): f.get("formatCode") for f in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    fonts = {str(n): _style(font) for n, font in enumerate(styles.iterfind("{*}fonts/{*}font"))}
    for look in styles.iterfind("{*}cellXfs/{*}xf"):
        number = look.get("numFmtId", "0")
        yield Look(codes.get(number) or int(number), fonts.get(look.get("fontId"), Style()))


def _style(font: Element) -> Style:
    if font is None:
        return Style()
    script = script_of(font.find("{*}vertAlign"))
    name = attribute(next(font.iterchildren("{*}name", "{*}rFont"), None), "val")
    return Style(script, is_on(font.find("{*}strike")), symbol_font(name))


def _runs(item: Element) -> _Runs:
    """Without the reading aid that Japanese strings have. A plain string is kept as just that."""
    if len(item) == 1 and item[0].tag.endswith("}t"):
        return item[0].text or ""
    pieces = ((r.findtext("{*}t", ""), r.find("{*}rPr")) for r in item.iterchildren("{*}r"))
    own = [(text, None if font is None else _style(font)) for text, font in pieces]
    return [(item.findtext("{*}t", ""), None), *own]


def _text(runs: _Runs, cell: Style) -> str:
    if isinstance(runs, str):
        text = marked(runs, cell)
    else:
        text = joined("".join(marked(piece, style or cell) for piece, style in runs))
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def _comments(package: ZipFile, part: str) -> Iterator[tuple[int, int, str]]:
    """A thread of comments also has a plain one in its place, for older programs."""
    threads = [
        c for p in links(package, part, "threadedComment").values() for c in tree(package, p)
    ]
    for comment in threads:
        if comment.get("ref"):
            yield *_position(comment.get("ref")), comment.findtext("{*}text", "")
    threaded = {comment.get("ref") for comment in threads}
    for target in links(package, part, "comments").values():
        for comment in tree(package, target).iter("{*}comment"):
            if comment.get("ref") not in threaded:
                yield *_position(comment.get("ref")), _text(_runs(comment.find("{*}text")), Style())


def _position(reference: str) -> tuple[int, int]:
    letters = reference.partition(":")[0].rstrip(_DIGITS)
    return int(reference.partition(":")[0][len(letters) :]) - 1, _column(letters)


@cache
def _column(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, letters, 0) - 1

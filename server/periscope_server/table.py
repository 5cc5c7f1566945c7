"""The table of files by questions, for a terminal and as CSV."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from periscope import FileVerdict, Maps
from periscope.documents.spelling import shared_folder

_MARKS = {"found": "found", "undetermined": "?", "absent": "absent"}
_FORMULA = tuple("=+-@＝＋－＠")


def drawn(result: Maps) -> str:
    """The questions by number, then a row for each file: its verdicts, and the line of each."""
    numbers = range(1, len(result.maps) + 1)
    paths = [file.path for file in result.maps[0].files]
    folder = shared_folder(paths)
    rows = [[str(Path(folder)), *map(str, numbers)]]
    for row in _rows(result):
        cells = (f"{_MARKS[cell.verdict]}:{cell.passage.start_line}" for cell in row)
        rows.append([row[0].path.removeprefix(folder), *cells])
    rows.append(["found", *(f"{found.totals['found']}/{len(paths)}" for found in result.maps)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
    questions = (f"{n}: {found.question}" for n, found in enumerate(result.maps, 1))
    return "\n".join([*questions, "", *lines, "? is undetermined; each number is a line.", ""])


def as_csv(result: Maps) -> str:
    """A row for each file, and for each question its verdict, place and quotation."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    heads = ((found.question, "place", "quote") for found in result.maps)
    writer.writerow(map(_inert, ["file", *(head for own in heads for head in own)]))
    for row in _rows(result):
        cells = ((cell.verdict, _place(cell), cell.passage.text) for cell in row)
        writer.writerow(map(_inert, [row[0].path, *(value for own in cells for value in own)]))
    for item in (item for item in result.skipped if item.unreadable):
        writer.writerow(map(_inert, [item.path, *["not read", "", item.reason] * len(result.maps)]))
    return text.getvalue()


def _rows(result: Maps) -> Iterator[tuple[FileVerdict, ...]]:
    return zip(*(found.files for found in result.maps), strict=True)


def _place(cell: FileVerdict) -> str:
    page = f"page {cell.passage.page}, " if cell.passage.page else ""
    return f"{page}line {cell.passage.start_line}"


def _inert(value: str) -> str:
    """On one line, and after an apostrophe if a spreadsheet would take it for a formula."""
    line = " ".join(value.split())
    return f"'{line}" if line.startswith(_FORMULA) else line

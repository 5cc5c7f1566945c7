"""Spreadsheets: a line for each row that has a value, led by the row's number."""

import io
from collections.abc import Iterator
from zipfile import ZipFile

from periscope.documents.blocks import Block, Gap
from periscope.documents.readers import office, opendocument
from periscope.documents.readers.sheets import ods, xls, xlsx


def read(data: bytes) -> Iterator[Block]:
    """A section for each sheet. Programs give all of these formats the suffix `xls`."""
    if not data.startswith(b"PK"):
        yield from xls.read(data)
        return
    with ZipFile(io.BytesIO(data)) as package:
        if opendocument.CONTENT in package.NameToInfo:
            yield from ods.read(package)
        elif "xl/workbook.bin" in package.NameToInfo:
            yield from office.read(data)
            yield Gap("only its cells are read; save it as xlsx")
        else:
            yield from xlsx.read(package)

"""What anydoc loses of a .doc or a .ppt without saying so. The offsets are those of [MS-DOC]."""

import io
import re
import struct
from collections.abc import Iterator
from itertools import pairwise

import olefile

from periscope.documents.blocks import Gap

WORD_ART = re.compile(rb"[\x08-\x0a]\x0a\xf0\x08\0\0\0")
"""How the record of such a shape opens, in any of Office's binary files."""
# Where a .doc counts the characters of other stories than the body, and the codes with which it
# raises text, strikes it twice and tracks its deletion.
_STORIES = {"comments": 0x5C, "text boxes": 0x64}
_STYLE_CODES = {
    "raised text": (b"\x48\x2a\x01",),
    "struck or deleted text": (b"\x53\x2a\x01", b"\x00\x08\x01\x63\x48", b"\x00\x08\x81\x63\x48"),
}
_TABLE_FLAG = 0x0B  # its second bit says which of two streams has the tables
_MARGINS = 0xF2  # the place and size of the table of where each page header and footer starts
_SEPARATORS = 6  # the rules above notes, which come first in that table
_BLANK = 2  # the characters of an empty header


def losses(data: bytes) -> Iterator[Gap]:
    """A gap for what is not read, and one for what may be misread."""
    with olefile.OleFileIO(io.BytesIO(data)) as ole:
        if ole.exists("PowerPoint Document"):
            yield Gap("only the plain text of its slides and notes is read; save it as pptx")
        if not ole.exists("WordDocument"):
            return
        body = ole.openstream("WordDocument").read()
        tables = ole.openstream("1Table" if body[_TABLE_FLAG] & 2 else "0Table").read()
        has_objects = any(path[0] == "ObjectPool" for path in ole.listdir())
    lost = [name for name, at in _STORIES.items() if any(body[at : at + 4])]
    if _has_margins(body, tables):
        lost.append("page headers or footers")
    if WORD_ART.search(tables):
        lost.append("WordArt shapes")
    if has_objects:
        lost.append("embedded objects")
    plain = [
        name for name, codes in _STYLE_CODES.items() if any(c in body or c in tables for c in codes)
    ]
    if lost:
        yield Gap(f"its {' and '.join(lost)} are not read; save it as docx")
    if plain:
        yield Gap(f"its {' and '.join(plain)} may read as ordinary text; save it as docx")


def _has_margins(body: bytes, tables: bytes) -> bool:
    at, size = struct.unpack_from("<II", body, _MARGINS)
    starts = struct.unpack_from(f"<{size // 4}I", tables, at if size else 0)[_SEPARATORS:-1]
    return any(end - start > _BLANK for start, end in pairwise(starts))

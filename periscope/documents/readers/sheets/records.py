"""What xlrd passes over in a binary workbook. The records are those of [MS-XLS]."""

import io
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator

import olefile
import xlrd
from xlrd.biffh import XL_WORKSHEET, bofcodes, unpack_string, unpack_unicode_update_pos

from periscope.documents.blocks import Gap
from periscope.documents.readers.old_office import WORD_ART
from periscope.documents.readers.sheets.sheet import margin

_HEAD = struct.Struct("<HH")  # a record's kind and size
_MARGINS = (0x14, 0x15)
_MORE_MARGINS = 0x89C  # those of first and even pages, whose texts come after
_MORE_MARGINS_AT = 38  # so many bytes
_SHAPE_TEXT = 0x1B6  # a comment's or a text box's
_KINDS = {0x1002: "charts", 0x7F: "pictures", 0xE9: "pictures", 0x866: "pictures"}
_DRAWINGS, _SHAPES, _PICTURE_STORE = 0xEB, 0xEC, b"\x01\xf0"
_UNICODE = 80  # the version from which text is Unicode


class Unparsed:
    """The page headers and footers of each sheet, by its number, and a gap for the rest."""

    def __init__(self, data: bytes, book: xlrd.Book) -> None:
        self.margins: dict[int, list[str]] = defaultdict(list)
        self._unread = Counter[str]()
        sheet = -1
        for kind, body in _records(data):
            if kind in bofcodes:
                sheet += int.from_bytes(body[2:4], "little") == XL_WORKSHEET
            elif kind in _MARGINS:
                self.margins[sheet] += _texts(body, book)
            elif kind == _MORE_MARGINS:
                self.margins[sheet] += _texts(body[_MORE_MARGINS_AT:], book)
            elif kind == _SHAPE_TEXT or (kind == _SHAPES and WORD_ART.search(body)):
                self._unread["text boxes"] += 1
            elif kind in _KINDS or (kind == _DRAWINGS and _has_pictures(body)):
                self._unread[_KINDS.get(kind, "pictures")] += 1
        self._unread["text boxes"] -= sum(len(each.cell_note_map) for each in book.sheets())

    def gaps(self) -> Iterator[Gap]:
        """One, if there are charts, pictures or text boxes."""
        if kinds := sorted(+self._unread):
            yield Gap(f"its {' and '.join(kinds)} are not read; save it as xlsx")


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    if olefile.isOleFile(io.BytesIO(data)):
        with olefile.OleFileIO(io.BytesIO(data)) as ole:
            data = ole.openstream("Workbook" if ole.exists("Workbook") else "Book").read()
    end = 0
    while end + _HEAD.size <= len(data):
        kind, size = _HEAD.unpack_from(data, end)
        end += _HEAD.size + size
        yield kind, data[end - size : end]


def _texts(body: bytes, book: xlrd.Book) -> Iterator[str]:
    if body and book.biff_version < _UNICODE:
        yield margin(unpack_string(body, 0, book.encoding))
        return
    at = 0
    while at + 2 < len(body):  # a length, and then more
        text, at = unpack_unicode_update_pos(body, at)
        yield margin(text)


def _has_pictures(drawings: bytes) -> bool:
    """The store of pictures, if there is one, follows the table of shape numbers."""
    after = 16 + int.from_bytes(drawings[12:16], "little")
    return drawings[after + 2 : after + 4] == _PICTURE_STORE

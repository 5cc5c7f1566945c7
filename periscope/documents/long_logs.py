"""A long log is read a piece at a time, and what is learnt of each piece is cached by its hash.

So a log that is known costs one pass over its bytes, and an append or an edit what it changed.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple
from zlib import crc32

import chardet
import numpy as np

from periscope.cache import Cache, key
from periscope.cancelling import cancellable
from periscope.documents import credentials, readers
from periscope.documents.document import Document
from periscope.documents.exclusions import LeftOutError
from periscope.documents.extracted import Extracted
from periscope.documents.lines import Numbers, blocks, line_starts
from periscope.documents.readers import compressed
from periscope.documents.readers.text import NotTextError
from periscope.documents.tidying import is_blank
from periscope.packing import Arrays, as_array
from periscope.version import LEARNING

PIECE = 1 << 20  # bytes, at least: a hundredth of a second's work, or a few look-ups
# One line in so many may end a piece. As its content decides, the pieces after an edit soon end
# where they did before.
_LAST_LINES = 256
_PRIVATE_KEY = 2000  # characters within which a private key is recognised


class Piece(NamedTuple):
    """Its key stands for its bytes and the code that read them. It is `text[start:end]`."""

    key: bytes
    start: int
    end: int


class LongLog(Document):
    """`offsets` has the character at which each line starts, and then the text's length."""

    cache: Cache

    def __init__(
        self, extracted: Extracted, offsets: Numbers, pieces: Sequence[Piece], cache: Cache
    ) -> None:
        digest = hashlib.sha256(b"".join(piece.key for piece in pieces)).hexdigest()
        super().__init__(digest, extracted, cache)
        self.offsets = offsets
        self.pieces = pieces

    def line_at(self, offset: int) -> int:
        """The 1-based line of the character at `offset`."""
        return int(self.offsets[:-1].searchsorted(offset, "right"))

    def line_start(self, line: int) -> int:
        """The offset at which a 1-based line starts, or the text's length past the last line."""
        return int(self.offsets[min(line, len(self.offsets)) - 1])


def is_long(size: int) -> bool:
    """Whether so many bytes make more than one piece."""
    return size >= 2 * PIECE


def read(stream: BinaryIO, size: int, name: str, cache: Cache) -> Document | None:
    """The first `size` bytes. None if they are no log that can be cut at its line feeds."""
    text, gaps = "", list[str]()
    pieces: list[Piece] = []
    starts: list[Numbers] = []
    try:
        for data in cancellable(_pieces(stream, size)):
            if not pieces and not (reader := _reader(data, name)):
                return None
            digest = hashlib.sha256(data).hexdigest()
            place = key(LEARNING, chardet.__version__, reader, not pieces, digest)
            known = cache.get_arrays(place)
            if not (stored := known or _reading(data, reader, is_first=not pieces)):
                return None
            start = len(text)
            # A string grows in place, where joining the pieces would hold the text twice.
            text += str(stored["text"].data if "text" in stored else data, "utf-8")
            _refuse_keys(text[max(start - _PRIVATE_KEY, 0) : start + _PRIVATE_KEY])
            if not known:
                cache.put_arrays(place, stored)
            pieces.append(Piece(place, start, len(text)))
            starts.append(stored["starts"] + np.intp(start))
            gaps += json.loads(stored["gaps"].tobytes())
    except NotTextError:  # whether a stretch of binary spoils the file is for all of it to say
        return None
    offsets = np.concatenate([*starts, [len(text)]])
    extracted = Extracted(text, gaps=(*dict.fromkeys(gaps),), form="log")
    return None if is_blank(text) else LongLog(extracted, offsets, pieces, cache)


def _reader(start: bytes, name: str) -> str:
    """The file's reader, if it may be a log; or else "". In UTF-16, line feeds have a NUL."""
    reader = readers.reader_for(start, name)
    is_plain = not compressed.is_compressed(start) and b"\0" not in start
    return reader if is_plain and reader in readers.MAY_BE_LOGS else ""


def _pieces(stream: BinaryIO, size: int) -> Iterator[bytes]:
    """Runs of whole lines. The last is not short, as an encoding cannot be told from a few."""
    start = 0
    while start < size:
        end = _end(stream, start, size) if is_long(size - start) else size
        stream.seek(start)
        yield stream.read(end - start)
        start = end


def _end(stream: BinaryIO, start: int, size: int) -> int:
    """Of the piece that starts at a byte."""
    end = stream.seek(start + PIECE)
    end += len(stream.readline(size - end))
    while end < start + PIECE * 3 // 2 and (line := stream.readline(size - end)):
        end += len(line)
        if crc32(line) % _LAST_LINES == 0:
            break
    return end


def _reading(data: bytes, reader: str, *, is_first: bool) -> Arrays | None:
    """What the reader makes of a piece, without the text if that is the bytes themselves.

    The first piece tells whether the file is a log, and gives None if it is not.
    """
    extracted = readers.read_plain(reader, data)
    if is_first and extracted.form != "log":
        return None
    _refuse_keys(extracted.text)
    starts = line_starts(blocks(extracted.text)).astype(np.uint32)
    reading: Arrays = {"starts": starts, "gaps": as_array(json.dumps(extracted.gaps).encode())}
    written = extracted.text.encode()
    return reading if written == data else reading | {"text": as_array(written)}


def _refuse_keys(text: str) -> None:
    if credentials.holds_private_key(text):
        raise LeftOutError(credentials.REASON)

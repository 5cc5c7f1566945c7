"""Plain text, in the encoding in which it was saved."""

import io
import re

import chardet

from periscope.documents.extracted import Extracted
from periscope.errors import UnreadableError

GUESSED = "letters outside ASCII may be wrong; save it as UTF-8"
"""Ends the gap of a text whose encoding is a guess."""
COLOUR = r"\x1b(?:\(B\x1b)?\[[0-9;?]*[A-Za-z]"
_NEVER = ("utf-7", "hz")  # ASCII that merely looks like these would be garbled
_RARE = ("iso8859-3", "iso8859-4", "iso8859-10", "iso8859-14")  # they steal short Windows texts
_DECLARED = 0.95  # the fixed confidence that chardet gives an encoding that the file declares
# A few accents or signs fit many code pages, and Windows-1252 is by far the commonest. Of 804 short
# files in it, 74 were misread without this and 1 with it. Other pages' prose lost none.
_HEAD_START = 0.02
_PIECES = 64


class NotTextError(UnreadableError):
    """The bytes are not text."""

    def __init__(self, media_type: str) -> None:
        super().__init__("not text")
        self.media_type = media_type


def read(data: bytes) -> Extracted:
    """The text, line for line, with universal newlines."""
    if b"\x1b" in data:  # a terminal's colours cling to words, and make a log look binary
        data = re.sub(COLOUR.encode(), b"", data)
    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        compat_names=False,
        # Not the DOS and Mac pages, which steal short Windows texts too.
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        exclude_encodings=_NEVER + _RARE,
    )
    guess = max(guesses, key=lambda g: g["confidence"] + _HEAD_START * (g["encoding"] == "cp1252"))
    if (encoding := guess["encoding"]) is None:
        raise NotTextError(guess["mime_type"] or "")
    text = _decode(data, encoding)
    if guess["confidence"] != _DECLARED and not (encoding.startswith("utf") or data.isascii()):
        gap = f"some bytes are not UTF-8, so it was read as {encoding}, a guess: {GUESSED}"
        return Extracted(text, gaps=(gap,))
    if "\ufffd" in text and text.count("\ufffd") > _written_marks(data, encoding):
        return Extracted(text, gaps=(f"some bytes are not valid {encoding}, and show as \ufffd",))
    return Extracted(text)


def _decode(data: bytes, encoding: str) -> str:
    if b"\r" not in data:
        return data.decode(encoding, errors="replace").removeprefix("\ufeff")
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace")
    size = max(len(data) // _PIECES, 1 << 16)
    text = stream.read(size).removeprefix("\ufeff")
    # A string grows in place, where decoding and then replacing CRLF would hold two of them.
    for piece in iter(lambda: stream.read(size), ""):
        text += piece
    return text


def _written_marks(data: bytes, encoding: str) -> int:
    """How many U+FFFD the file itself has."""
    return data.decode(encoding, errors="ignore").count("\ufffd")

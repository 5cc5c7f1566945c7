"""Plain text, in the encoding in which it was saved."""

import io
import re

import chardet

from periscope.documents.extracted import Extracted
from periscope.errors import UnreadableError

COLOUR = r"\x1b(?:\(B\x1b)?\[[0-9;?]*[A-Za-z]"
_NEVER = ("utf-7", "hz")  # ASCII that merely looks like these would be garbled
# Right guesses on one-line samples had a confidence of 0.023 or more; wrong ones on UTF-8 with one
# stray byte had 0.014 or less.
_DOUBTFUL = 0.02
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
        encoding_era=chardet.EncodingEra.MODERN_WEB,  # DOS and Mac pages steal short Windows texts
        exclude_encodings=_NEVER,
    )
    guess = max(guesses, key=lambda g: g["confidence"] + _HEAD_START * (g["encoding"] == "cp1252"))
    if (encoding := guess["encoding"]) is None:
        raise NotTextError(guess["mime_type"] or "")
    text = _decode(data, encoding)
    if "\ufffd" in text and text.count("\ufffd") > _written_marks(data, encoding):
        return Extracted(text, gaps=(f"some bytes are not valid {encoding}, and show as \ufffd",))
    rival = guesses[0]["encoding"] or encoding
    if rival != encoding and _decode(data, rival) != text:
        return Extracted(text, gaps=(f"read as {encoding}, but may be {rival}; save it as UTF-8",))
    if guesses[0]["confidence"] < _DOUBTFUL:
        return Extracted(text, gaps=(f"mixed or unknown encoding, read as {encoding}",))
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

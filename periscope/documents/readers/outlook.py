"""Outlook's saved messages: a compound file with a stream for each property."""

import io
import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import compressed_rtf
import olefile

from periscope.documents.blocks import Attachment, Block, Gap, Paragraph
from periscope.documents.readers import html, mail, rtf, text

_PROPERTY = "__substg1.0_"
_ATTACHMENT = "__attach_version1.0_"
_MAIL = "ipm.note"
_SENT = 0x00390040  # the tag of the time at which it was sent
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)


def read(data: bytes) -> Iterator[Block]:
    """The message, and then each one that is attached to it."""
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        folders = [""]
        for number, folder in enumerate(folders, 1):
            message = _Properties(file, folder)
            yield from mail.opening(number, message.headers())
            yield from message.body()
            yield from (Gap(f"message {number}: {gap}") for gap in message.gaps)
            if not (message.string("001A") or _MAIL).lower().startswith((_MAIL, "report")):
                yield Gap("the fields of a meeting, contact or task, not read", "message", number)
            for name in message.attachments():
                attached = _Properties(file, f"{folder}{name}/")
                if file.exists(inner := f"{attached.folder}{_PROPERTY}3701000D"):
                    folders.append(f"{inner}/")
                elif content := attached.binary("3701"):
                    yield Attachment(attached.string("3707") or attached.string("3704"), content)
                else:
                    yield Gap("an attachment that is only a link", "message", number)


class _Properties:
    """Those of a message or an attachment, by their ids in hexadecimal."""

    def __init__(self, file: olefile.OleFileIO, folder: str) -> None:
        self._file = file
        self.folder = folder
        self.gaps: dict[str, None] = {}
        """Those of the strings that were read so far, each once."""

    def binary(self, number: str) -> bytes:
        return self._stream(f"{_PROPERTY}{number}0102")

    def string(self, number: str) -> str:
        wide, narrow = (self._stream(f"{_PROPERTY}{number}{kind}") for kind in ("001F", "001E"))
        if string := wide.decode("utf-16-le", "replace").rstrip("\0"):
            return string
        plain = text.read(narrow.rstrip(b"\0"))
        self.gaps |= dict.fromkeys(plain.gaps)
        return plain.text

    def headers(self) -> dict[str, str]:
        address = self.string("5D01") or self.string("0C1F")
        table = self._stream("__properties_version1.0")[24 if self.folder else 32 :]
        values = {t: v for t, _, v in struct.iter_unpack("<IIQ", table[: len(table) // 16 * 16])}
        sent = _SENT in values and _EPOCH + timedelta(microseconds=values[_SENT] // 10)
        return {
            "From": self.string("0C1A") + (f" <{address}>" if "@" in address else ""),
            "To": self.string("0E04"),
            "Cc": self.string("0E03"),
            "Date": format_datetime(sent) if sent else "",
            "Subject": self.string("0037"),
        }

    def body(self) -> Iterator[Block]:
        """In the richest form that it has."""
        if markup := self.binary("1013"):
            yield from html.read(markup.rstrip(b"\0"))
        elif plain := self.string("1000"):
            yield Paragraph(plain)
        elif packed := self.binary("1009"):
            yield from rtf.read(compressed_rtf.decompress(packed))

    def attachments(self) -> list[str]:
        folders = ("/".join(path) for path in self._file.listdir(streams=False, storages=True))
        names = (path.removeprefix(self.folder) for path in folders if path.startswith(self.folder))
        return [name for name in names if name.startswith(_ATTACHMENT) and "/" not in name]

    def _stream(self, name: str) -> bytes:
        path = self.folder + name
        return bytes(self._file.openstream(path).read()) if self._file.exists(path) else b""

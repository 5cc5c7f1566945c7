"""The many ways to write one path, and the one way in which replies write it."""

import os
import re
import unicodedata
from pathlib import Path
from urllib.parse import unquote

from periscope.errors import InputError

_FILE_URI = re.compile(r"file:(?://(?:localhost)?(?=/|[a-z]:)|(?=/[^/]))(.*)", re.I | re.S)
_DRIVE = re.compile(r"/?([A-Za-z])(?::[\\/])(.*)", re.S)
# Bytes that are not UTF-8, and what would break a line, steer a terminal or reorder a name.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
WSL_DRIVES = Path("/mnt")


def parse(given: str) -> Path:
    """The path that a string means, be it a file URI, under `~` or on a Windows drive."""
    if not given.strip() or "\0" in given:
        raise InputError("A path is empty or holds a NUL. Give a file, a folder or a glob.")
    if uri := _FILE_URI.fullmatch(given):
        given = unquote(uri[1], errors="surrogateescape")
    elif re.match(r"[A-Za-z][\w+.-]+://", given):
        raise InputError(f"{printable(given)} is not on this computer. Save it and give its path.")
    if drive := _DRIVE.fullmatch(given):
        if os.name == "nt":
            return Path(f"{drive[1]}:/{drive[2]}")
        return WSL_DRIVES / drive[1].lower() / drive[2].replace("\\", "/").lstrip("/")
    # Unlike Path's method, this leaves alone a name such as Word's "~$report.docx".
    return Path(os.path.expanduser(given))  # noqa: PTH111


def printable(path: str) -> str:
    r"""A path on one line. A control code, or a byte that is not UTF-8, is written as `\xff`."""
    return path if path.isprintable() else _UNPRINTABLE.sub(_escaped, path)


def _escaped(match: re.Match[str]) -> str:
    if "\ud800" <= match[0] <= "\udfff":
        return f"\\x{ord(match[0]) & 0xFF:02x}"
    return "".join(f"\\x{byte:02x}" for byte in match[0].encode())


def comparable(name: str) -> str:
    """The same string for all names that look the same in a reply."""
    return unicodedata.normalize("NFC", printable(name))


def respell(path: Path) -> Path:
    """An absolute path with each name as the disk has it, where only the spelling differs."""
    if os.path.lexists(path) or (str(path).isascii() and "\\x" not in str(path)):
        return path
    found = Path(path.anchor)
    for part in path.parts[1:]:
        found /= part if os.path.lexists(found / part) else _look_alike(found, part)
    return found


def _look_alike(folder: Path, name: str) -> str:
    try:
        names = sorted(child.name for child in folder.iterdir())
    except OSError, ValueError:
        return name
    return next((other for other in names if comparable(other) == comparable(name)), name)

"""The many ways to write one path, and the one way in which replies write it."""

import os
import re
import sys
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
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
    if uri := _FILE_URI.fullmatch(given):
        given = unquote(uri[1], errors="surrogateescape")
    elif re.match(r"[A-Za-z][\w+.-]+://", given):
        raise InputError(f"{printable(given)} is not on this computer. Save it and give its path.")
    if not given.strip() or "\0" in given:
        raise InputError("A path is empty or holds a NUL. Give a file, a folder or a glob.")
    if drive := _DRIVE.fullmatch(given):
        if sys.platform == "win32":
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


def first_few(names: Sequence[str], most: int) -> str:
    """Such as "a.md, b.md and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def shared_folder(paths: Sequence[str]) -> str:
    """The folder that holds them all, with its last separator; empty if they share none."""
    shared = os.path.commonprefix(paths)  # noqa: RUF071
    return shared[: max(shared.rfind("/"), shared.rfind(os.sep)) + 1]


def comparable(name: str) -> str:
    """The same string for all names that look the same in a reply."""
    return unicodedata.normalize("NFC", printable(name))


def folded(text: str) -> str:
    """The same string for all names that differ only in case and Unicode form."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def decoded(data: bytes) -> str:
    """As `os.fsdecode`, which on Windows raises on what is not UTF-8."""
    return data.decode(sys.getfilesystemencoding(), "surrogateescape")


def stored(resolved: Path) -> Path:
    """The path with the case and Unicode form that the disk has, where it takes others too."""
    if sys.platform == "win32":  # resolving has done it
        return resolved
    found = Path(resolved.anchor)
    for name in resolved.parts[1:]:
        found /= _stored_name(found, name)
    return found


def _stored_name(folder: Path, name: str) -> str:
    """It names the very same file: a look-alike on a disk that tells them apart is another."""
    other = name.swapcase()
    try:
        status = os.lstat(folder / name)
        if name.isascii() and (other == name or not _is_at(folder / other, status)):
            return name
        names = _names(folder, os.lstat(folder).st_mtime_ns)
    except OSError:
        return name
    if name in names:
        return name
    nearest = sorted(names, key=lambda each: (folded(each) != folded(name), each))
    return next((each for each in nearest if _is_at(folder / each, status)), name)


def _is_at(path: Path, status: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.lstat(path), status)
    except OSError:
        return False


@lru_cache(maxsize=32)  # a call may name thousands of files in one folder
def _names(folder: Path, _changed: int) -> frozenset[str]:
    return frozenset(child.name for child in folder.iterdir())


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

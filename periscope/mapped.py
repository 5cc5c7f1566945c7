"""The cache's large values: a file for each, which is mapped into memory when it is read."""

import mmap
import os
import sys
import tempfile
import time
from collections.abc import Buffer, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PARTIAL = ".partial"
_ABANDONED_SECONDS = 60  # since a partial file was last written to: its process was killed


class Stored(NamedTuple):
    """A file, and when it was last written or read."""

    used: float
    size: int
    path: Path


class MappedFiles:
    """A file appears whole and never changes, so processes need no lock. Faults raise OSError."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, key: bytes) -> memoryview | None:
        """The content, if there is any. It stays readable after the file is removed."""
        path = self.folder / key.hex()
        with suppress(FileNotFoundError, ValueError), path.open("rb") as file:  # or it is empty
            with suppress(OSError):  # on a disk that is read-only
                os.utime(path)
            if sys.platform == "win32":
                return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False))
        return None

    def write(self, key: bytes, parts: Iterable[Buffer]) -> None:
        """Store the parts, one after the other."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(_PARTIAL, dir=self.folder)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.writelines(parts)
            with suppress(PermissionError, FileNotFoundError):  # mapped on Windows; or cleared
                Path(partial).replace(self.folder / key.hex())
        finally:
            remove(Path(partial))

    def stored(self) -> list[Stored]:
        """Every file, from the one that has been unused for longest."""
        return sorted(self._listed())

    def remove_abandoned(self) -> None:
        """Delete what killed processes had begun to write."""
        for file in self._listed():
            if file.path.suffix == _PARTIAL and file.used < time.time() - _ABANDONED_SECONDS:
                remove(file.path)

    def _listed(self) -> Iterator[Stored]:
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):
                status = path.stat()
                yield Stored(status.st_mtime, status.st_size, path)


def remove(path: Path) -> bool:
    """Delete a file, unless it is mapped on Windows. Then it is left for a later turn."""
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        return False
    return True

"""Values by key: small ones in SQLite, and large ones in files beside it.

Everything here can be computed again, so a fault only costs time.
"""

import hashlib
import json
import logging
import sqlite3
import threading
import time
from collections.abc import Buffer, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

from filelock import FileLock
from numpy.typing import NDArray

from periscope.mapped import MappedFiles, remove
from periscope.packing import Arrays, packed, unpacked
from periscope.settings import Settings

log = logging.getLogger(__name__)

FORMAT = 1
_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_BUSY_SECONDS = 1.0
_REST_SECONDS = 10  # without writes after a wait in vain, so that a held lock cannot stall a call
_CHECKS_PER_CAP = 20  # the size is checked whenever this fraction of the cap has been written
_KEPT = 0.8  # of the cap, after the oldest entries are dropped
_LARGE = 256_000  # bytes, from which a file is quicker to read than a row
_CHECKSUM = 4  # bytes


def key(*parts: object) -> bytes:
    """A key for JSON-like parts, which must hold everything that the value depends on."""
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=20).digest()


class Cache:
    """Safe to share between threads and processes. Opened on first use."""

    def __init__(self, folder: Path, cap: int) -> None:
        self.path = folder / f"cache-{FORMAT}.sqlite"
        self.cap = cap
        self.fault = ""
        """The last reason why it could not be used."""
        self._mapped = MappedFiles(self.path.with_suffix(".files"))
        self._db: sqlite3.Connection | None = None
        self._inode = 0
        self._lock = threading.Lock()
        self._unchecked = cap
        self._resting_until = 0.0

    @classmethod
    def of(cls, settings: Settings) -> Cache:
        """The cache that these settings name."""
        return cls(settings.cache_path, settings.cache_mb * 10**6)

    def get(self, key: bytes) -> bytes | None:
        """The value, if it is there and whole."""
        return None if (value := self._value(key)) is None else bytes(value)

    def put(self, key: bytes, value: bytes) -> None:
        """Store a value at once, so that a killed process loses nothing it had finished."""
        self._store(key, [value])

    def get_arrays(self, key: bytes) -> Arrays | None:
        """What `put_arrays` stored, read-only. Large ones are mapped from disk."""
        return None if (value := self._value(key)) is None else unpacked(value)

    def put_arrays(self, key: bytes, arrays: Mapping[str, NDArray[Any] | bytes]) -> None:
        """Store arrays of numbers as one value. Bytes come back as an array of uint8."""
        self._store(key, packed(arrays))

    def entries(self) -> int:
        """How many values are stored."""
        rows = self._use(lambda db: db.execute("SELECT count(*) FROM entries").fetchone()[0]) or 0
        return rows + len(self._mapped.stored())

    def size(self) -> int:
        """Bytes on disk."""
        large = sum(file.size for file in self._mapped.stored())
        return large + sum(file.stat().st_size for file in self._files())

    def summary(self) -> str:
        """One line for people."""
        entries, size = self.entries(), self.size() / 1e6
        return f"{self.path}: {entries:,} entries, {size:,.1f} MB of {self.cap // 10**6:,} MB"

    def clear(self) -> None:
        """Remove every entry, also for other processes that have the cache open."""
        script = "DELETE FROM entries; VACUUM; PRAGMA wal_checkpoint(TRUNCATE);"
        self._use(lambda db: db.executescript(script))
        self._use(lambda _: [remove(file.path) for file in self._mapped.stored()])

    def close(self) -> None:
        """Close the file. The next use opens it again."""
        with self._lock:
            self._close()

    def _value(self, key: bytes) -> memoryview | None:
        def stored(db: sqlite3.Connection) -> tuple[memoryview, memoryview] | None:
            row = db.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
            if row and isinstance(row[0], bytes):  # the slice is a copy, and so is aligned
                return memoryview(row[0][_CHECKSUM:]), memoryview(row[0][:_CHECKSUM])
            file = self._mapped.read(key)
            return (file[:-_CHECKSUM], file[-_CHECKSUM:]) if file else None

        found = self._use(stored)
        return found[0] if found and found[1] == _checksum(key, [found[0]]) else None

    def _store(self, key: bytes, parts: Sequence[Buffer]) -> None:
        size = sum(memoryview(part).nbytes for part in parts)
        if size > self.cap * (1 - _KEPT) or time.monotonic() < self._resting_until:
            return
        checksum = _checksum(key, parts)

        def write(db: sqlite3.Connection) -> None:
            if size < _LARGE:
                row = key, b"".join((checksum, *parts))
                db.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", row)
            else:
                self._mapped.write(key, (*parts, checksum))
                db.execute("DELETE FROM entries WHERE key = ?", (key,))  # it would hide the file

        self._use(write)
        self._unchecked += size + 4 * len(key)
        if self._unchecked * _CHECKS_PER_CAP > self.cap:
            self._unchecked = 0
            self._use(self._trim)

    def _use[T](self, action: Callable[[sqlite3.Connection], T]) -> T | None:
        with self._lock:
            for _ in range(2):
                try:
                    return action(self._db or self._open())
                except (sqlite3.Error, OSError) as error:
                    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                    if code in _CORRUPT and self._discard():
                        continue
                    if code == sqlite3.SQLITE_BUSY:
                        self._resting_until = time.monotonic() + _REST_SECONDS
                    if str(error) != self.fault:
                        log.warning("Working without the cache at %s: %s", self.path, error)
                    self.fault = str(error)
                    break
        return None

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._setup_lock():
            if not self.path.exists():  # opening it a second time would drop SQLite's own locks
                self.path.touch(mode=0o600)
            self._inode = self.path.stat().st_ino
            db = sqlite3.connect(
                self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                db.executescript(
                    "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;"
                    "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 0;"
                    f"PRAGMA wal_autocheckpoint = {min(1000, self.cap // 40960 + 1)};"
                    "CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, value BLOB);"
                )
            except sqlite3.Error:
                db.close()
                raise
        self._db = db
        return db

    def _discard(self) -> bool:
        """Delete a corrupt file, unless another process has already put a new one there."""
        log.warning("The cache at %s is corrupt. Starting a new one.", self.path)
        self._close()
        try:
            with self._setup_lock():
                if self.path.exists() and self.path.stat().st_ino == self._inode:
                    for file in self._files():
                        file.unlink(missing_ok=True)
        except OSError:
            return False
        return True

    def _trim(self, db: sqlite3.Connection) -> None:
        """Whichever takes more room, the rows or the files, loses its oldest."""

        def in_rows() -> int:
            query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return int(db.execute(query).fetchone()[0])

        self._mapped.remove_abandoned()
        files = self._mapped.stored()[::-1]
        in_files = sum(file.size for file in files)
        if in_rows() + in_files <= self.cap * (1 - 2 / _CHECKS_PER_CAP):
            return
        oldest = (
            "SELECT rowid FROM entries ORDER BY rowid LIMIT (SELECT count(*) / 10 + 1 FROM entries)"
        )
        while in_rows() + in_files > self.cap * _KEPT:
            if files and in_files > in_rows():
                file = files.pop()
                in_files -= file.size if remove(file.path) else 0
            elif db.execute(f"DELETE FROM entries WHERE rowid IN ({oldest})").rowcount:
                db.executescript("PRAGMA incremental_vacuum;")
            else:
                break

    def _setup_lock(self) -> FileLock:
        return FileLock(self.path.with_suffix(".lock"), timeout=3 * _BUSY_SECONDS, mode=0o600)

    def _files(self) -> list[Path]:
        return list(self.path.parent.glob(f"{self.path.name}*"))

    def _close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None


def _checksum(key: bytes, parts: Sequence[Buffer]) -> bytes:
    # SQLite notices damage to its own structure, but not to the bytes of a value.
    checksum = crc32(key)
    for part in parts:
        checksum = crc32(part, checksum)
    return checksum.to_bytes(_CHECKSUM)

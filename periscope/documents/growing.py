"""A log that is still being written is answered as it stood, for as long as it only grows."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from zlib import crc32

from periscope.cancelling import cancellable
from periscope.documents.listing import Listing
from periscope.documents.opening import open_regular
from periscope.documents.readers import MAY_BE_LOGS, format_of
from periscope.documents.sources import Source
from periscope.documents.spelling import printable
from periscope.documents.walk import File
from periscope.errors import UnreadableError

# Since its last line. A log that wakes after a longer pause has changed, once, as any file may.
_QUIET_NS = 60 * 10**9
_STEP = 1 << 18  # bytes
_NAMED = 3  # logs in a note


@dataclass(frozen=True)
class Snapshot:
    """A file as it was listed."""

    file: File
    checksum: int

    def holds(self) -> bool:
        """Whether it is the same file, and starts with the same bytes."""
        return _checksum(self.file) == self.checksum


def snapshots(listing: Listing) -> dict[str, Snapshot]:
    """Of what may be a log and was written lately. Take them before the files are read."""
    since = time.time_ns() - _QUIET_NS
    recent = (file for file in listing.files if file.signature.mtime_ns > since)
    return {
        printable(file.path): Snapshot(file, checksum)
        for file in recent
        if format_of(file.name) in MAY_BE_LOGS and (checksum := _as_listed(file)) is not None
    }


def of_logs(snapshots: Mapping[str, Snapshot], sources: Sequence[Source]) -> dict[str, Snapshot]:
    """Those whose files are logs, by their content or by their name."""
    return {
        path: snapshots[path]
        for source in sources
        for path in source.paths
        if path in snapshots and (source.document.form == "log" or format_of(source.name) == "log")
    }


def note(logs: Sequence[Source]) -> str:
    """Says how far logs that may be growing were read."""
    if not logs:
        return ""
    more = f"; and {len(logs) - _NAMED:,} more logs" if logs[_NAMED:] else ""
    extents = "; ".join(map(_extent, logs[:_NAMED]))
    return f"Read as it stood when the call began, and may have grown since: {extents}{more}."


def _extent(log: Source) -> str:
    text = log.document.text
    extent = f"{log.name} up to line {log.document.line_at(len(text) - 1)}"
    return extent if text.endswith("\n") else f"{extent}, which may be only half written"


def _as_listed(file: File) -> int | None:
    """Its checksum, which is not computed again while its signature can be trusted."""
    return _remembered(file) if file.signature.is_settled(time.time_ns()) else _checksum(file)


@lru_cache
def _remembered(file: File) -> int | None:
    return _checksum(file)


def _checksum(file: File) -> int | None:
    """Of as many bytes as were listed. None if the file has been replaced, or is shorter."""
    size, checksum = file.signature.size, 0
    with suppress(OSError, UnreadableError), open_regular(file.path) as stream:
        status = os.fstat(stream.fileno())
        if status.st_ino == file.signature.inode and status.st_size >= size:
            for start in cancellable(range(0, size, _STEP)):
                checksum = crc32(stream.read(min(_STEP, size - start)), checksum)
            return checksum
    return None

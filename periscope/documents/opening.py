"""Open a file that has been checked, even if it is being swapped for something else."""

import errno
import os
import stat
import sys
from typing import BinaryIO, NamedTuple, Self

from periscope.errors import UnreadableError

NOT_REGULAR = "not a regular file"
# A file written this soon before it was read can be written again with no change to its
# signature, so it is hashed again next time. FAT's clock, the coarsest, ticks every 2 s.
RACY_NS = 2_100_000_000


class Signature(NamedTuple):
    """What the file system tells of a file's content without reading it."""

    size: int
    mtime_ns: int
    ctime_ns: int
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        """The signature in a stat result."""
        if sys.platform == "win32":  # where `lstat` gives this as the ctime, but `fstat` does not
            ctime_ns = status.st_birthtime_ns
        else:
            ctime_ns = status.st_ctime_ns
        return cls(status.st_size, status.st_mtime_ns, ctime_ns, status.st_ino)

    def is_settled(self, read_ns: int) -> bool:
        """Whether any write after a reading at that time must change it."""
        return max(self.mtime_ns, self.ctime_ns) < read_ns - RACY_NS


def open_regular(resolved: str) -> BinaryIO:
    """Open a regular file. Its path was resolved, so a link anywhere in it is new, and refused."""
    descriptor = _open(resolved)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise UnreadableError(NOT_REGULAR)
    return os.fdopen(descriptor, "rb")


def explain(error: OSError) -> str:
    """Why a file or folder could not be opened, without its path."""
    if error.errno == errno.ENOENT:
        return "deleted during the call"
    if error.errno in (errno.ELOOP, errno.ENOTDIR):
        return "replaced by a link, or a link that loops"
    return (error.strerror or "cannot be opened").lower()


if sys.platform == "win32":

    def _open(resolved: str) -> int:
        descriptor = os.open(resolved, os.O_RDONLY | os.O_BINARY)
        try:
            same = os.path.samestat(os.fstat(descriptor), os.lstat(resolved))
            if not same or os.path.realpath(resolved) != resolved:
                raise OSError(errno.ELOOP, "replaced")
        except OSError:
            os.close(descriptor)
            raise
        return descriptor

else:
    _FOLDER = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
    _FILE = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY  # a pipe would block

    def _open(resolved: str) -> int:
        # macOS has no O_PATH, so going through the folders would need the right to read each.
        if no_links := getattr(os, "O_NOFOLLOW_ANY", 0):
            return os.open(resolved, _FILE | no_links)
        # O_NOFOLLOW guards only the last name of a path, so go one name at a time.
        _, *folders, name = resolved.split("/")
        parent = os.open("/", _FOLDER)
        try:
            for folder in folders:
                parent, above = os.open(folder, _FOLDER, dir_fd=parent), parent
                os.close(above)
            return os.open(name, _FILE | os.O_NOFOLLOW, dir_fd=parent)
        finally:
            os.close(parent)

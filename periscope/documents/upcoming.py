"""The files that a call is about to read, on which idle workers can make a start."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from periscope.documents.limits import MB
from periscope.documents.opening import open_regular
from periscope.documents.readers import format_of
from periscope.documents.walk import File
from periscope.errors import UnreadableError

_AHEAD = 12  # files: enough that one long file leaves no worker idle
_LARGEST = 20 * MB  # of a file that is held in memory before its turn


class Upcoming:
    """Each file is read again in its turn, so nothing rests on what is seen here."""

    def __init__(self, files: Iterable[File]) -> None:
        self._files = deque(files)
        self._seen = 0

    def reach(self, file: File) -> None:
        """Say whose turn it is."""
        if self._files and self._files[0] is file:
            self._files.popleft()
            self._seen = max(self._seen - 1, 0)

    def unseen(self) -> Iterator[tuple[bytes, str]]:
        """The bytes and name of any code or PDF among the next few, once for each."""
        for file in islice(self._files, self._seen, _AHEAD):
            self._seen += 1
            name, size = file.own_name, file.signature.size
            if format_of(name) in ("code", "pdf") and size <= _LARGEST:
                try:
                    with open_regular(file.path) as stream:
                        data = stream.read(size)
                except OSError, UnreadableError:  # which is reported in its turn
                    continue
                yield data, name

"""Files of patterns in git's syntax, matched as git matches them and in linear time."""

import io
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from periscope.documents.opening import open_regular
from periscope.errors import UnreadableError

_MAX_BYTES = 1 << 20
_MAX_MEMORY = 1 << 28  # for the compiled patterns of one file


class Patterns:
    """The last that matches a path decides it."""

    def __init__(self, lines: Iterable[bytes], *, any_case: bool = False) -> None:
        import re2
        from dulwich.ignore import translate
        from dulwich.wildmatch import MalformedPattern

        options = re2.Options()
        options.encoding, options.case_sensitive = re2.Options.Encoding.LATIN1, not any_case
        options.log_errors, options.max_mem = False, _MAX_MEMORY
        self._set = re2.Set.FullMatchSet(options)
        self._rules: list[tuple[bool, bool]] = []
        for line in lines:
            pattern = line.removeprefix(b"!").removesuffix(b"/")
            with suppress(MalformedPattern, re2.error):  # git, too, passes over such a line
                if pattern and not pattern.endswith(b"/"):
                    self._set.Add(translate(pattern).removesuffix(rb"/?\Z"))
                    self._rules.append((not line.startswith(b"!"), line.endswith(b"/")))
        self._set.Compile()

    def verdict(self, path: str, *, folder: bool) -> bool | None:
        """Whether a path below the file's folder is excluded; None if no pattern says."""
        name = os.fsencode(path.replace(os.sep, "/"))
        for number in sorted(self._set.Match(name) or (), reverse=True):
            excludes, folders_only = self._rules[number]
            if folder or not folders_only:
                return bool(excludes)
        return None


def content(path: str) -> bytes:
    """Of a small file of rules or settings; nothing if it is not there."""
    try:
        with open_regular(os.path.realpath(path)) as file:
            data = file.read(_MAX_BYTES + 1)
    except FileNotFoundError, NotADirectoryError, UnreadableError:
        return b""
    if len(data) > _MAX_BYTES:
        raise OSError(0, "over 1 MB")
    return data.removeprefix(b"\xef\xbb\xbf")


@lru_cache(maxsize=4096)
def compiled(data: bytes, *, any_case: bool = False) -> Patterns:
    """The patterns of a file."""
    from dulwich.ignore import read_ignore_patterns

    return Patterns(read_ignore_patterns(io.BytesIO(data)), any_case=any_case)

"""Hyperscan, which is several times as fast as RE2 but says only where matches end."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Self

_INSTALLED = bool(find_spec("hyperscan"))  # it has no wheel for Windows on arm64
if _INSTALLED:
    import hyperscan

_MOST_ENDS = 1 / 40  # a byte. `a.*` ends a match at every byte, and each costs a call.


class Scanner:
    """One pattern, for one thread. Unlike grep's, it may match a line feed."""

    def __init__(self, database: hyperscan.Database) -> None:
        self._database = database
        self._gave_up = False

    @classmethod
    def of(cls, pattern: str, *, match_case: bool) -> Self | None:
        """None for a pattern that it does not take, such as one with a very long repeat."""
        if not _INSTALLED:
            return None
        flags = hyperscan.HS_FLAG_MULTILINE | hyperscan.HS_FLAG_UTF8
        flags |= 0 if match_case else hyperscan.HS_FLAG_CASELESS
        with suppress(hyperscan.error):
            database = hyperscan.Database()
            database.compile([pattern.encode()], flags=flags)
            return cls(database)
        return None

    def ends(self, data: bytes) -> list[int] | None:
        """The last byte of each match; or None, from the first text in which there are too many."""
        ends, most = list[int](), _MOST_ENDS * max(len(data), 10_000)

        def keep(_: int, __: int, end: int, ___: int, ____: object) -> bool:
            ends.append(end - 1)
            return len(ends) > most

        if not self._gave_up:
            with suppress(hyperscan.ScanTerminated):
                self._database.scan(data, keep)
        self._gave_up |= len(ends) > most
        return None if self._gave_up else ends

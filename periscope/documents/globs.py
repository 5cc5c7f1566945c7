"""Match a glob one name at a time, so that a walk enters only folders that can hold a match."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import islice
from pathlib import PurePosixPath
from typing import Self

from periscope.documents.spelling import comparable
from periscope.errors import InputError

_MAGIC = re.compile(r"[*?\[{]")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MAX_ALTERNATIVES = 1000  # each pair of braces multiplies them


@dataclass(frozen=True)
class Glob:
    """The ways in which the rest of a path can still match. An empty one has matched."""

    rests: frozenset[tuple[str, ...]]

    @classmethod
    def of(cls, parts: Sequence[str]) -> Self:
        """A glob of `*`, `?`, `[abc]`, `{a,b}` and `**`."""
        pattern = comparable("/".join(parts))
        patterns = list(islice(_alternatives(pattern), _MAX_ALTERNATIVES + 1))
        if len(patterns) > _MAX_ALTERNATIVES:
            raise InputError("A glob has too many alternatives in braces. Use `*` instead.")
        return cls(_with_stars_skipped(PurePosixPath(each).parts for each in patterns))

    def below(self, name: str) -> "Glob | None":
        """What is left to match below `name`, or None if nothing there can."""
        if self is EVERYTHING:
            return self
        name = comparable(name)
        rests = _with_stars_skipped(
            rest if rest[0] == "**" else rest[1:]
            for rest in self.rests
            if rest and (rest[0] == name or fnmatch(name, rest[0]))
        )
        return Glob(rests) if rests else None

    @property
    def matched(self) -> bool:
        """Whether the path so far is a match."""
        return () in self.rests

    def spells_out(self, name: str) -> bool:
        """Whether the glob asks for this very name next."""
        return any(rest[:1] == (name,) for rest in self.rests)


def is_glob(text: str) -> bool:
    """Whether a string has any character that is special in a glob."""
    return _MAGIC.search(text) is not None


def _alternatives(pattern: str) -> Iterator[str]:
    if braces := _BRACES.search(pattern):
        for choice in braces[1].split(","):
            yield from _alternatives(pattern[: braces.start()] + choice + pattern[braces.end() :])
    else:
        yield pattern


def _with_stars_skipped(rests: Iterable[tuple[str, ...]]) -> frozenset[tuple[str, ...]]:
    found = set()
    for rest in rests:
        found.add(rest)
        while rest[:1] == ("**",):
            found.add(rest := rest[1:])
    return frozenset(found)


EVERYTHING = Glob.of(["**"])

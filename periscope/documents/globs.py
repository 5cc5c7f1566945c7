"""Match a glob one name at a time, so that a walk enters only folders that can hold a match."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Self

from periscope.documents.spelling import comparable
from periscope.errors import InputError

_MAGIC = re.compile(r"[*?\[{]")
_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+)\}")
_MAX_ALTERNATIVES = 1000  # each pair of braces multiplies them


@dataclass(frozen=True)
class Glob:
    """The ways in which the rest of a path can still match. An empty one has matched."""

    rests: frozenset[tuple[str, ...]]

    @classmethod
    def of(cls, parts: Sequence[str]) -> Self:
        """A glob of `*`, `?`, `[abc]`, `{a,b}` and `**`."""
        patterns = _alternatives(comparable("/".join(parts)))
        return cls(_with_stars_skipped(PurePosixPath(each).parts for each in patterns))

    def below(self, name: str) -> Glob | None:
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


@dataclass(frozen=True)
class Exclusions:
    """The entries of `paths` that start with `!`."""

    starts: Sequence[tuple[Path, Glob]] = ()
    """Each one as any glob is read: a folder, and what must match below it."""
    anywhere: Sequence[Glob] = ()
    """Each relative one again, to match at any depth of whatever folder is searched."""

    def inside(self, folder: Path) -> Glob | None:
        """What is excluded below a folder that is searched. If it has matched, all of it is."""
        rests = {rest for glob in self.anywhere for rest in glob.rests}
        for top, whole in self.starts:
            if folder.is_relative_to(top):
                glob: Glob | None = whole
                for name in folder.relative_to(top).parts:
                    glob = glob if not glob or glob.matched else glob.below(name)
                rests |= glob.rests if glob else set()
            elif top.is_relative_to(folder):
                way = tuple(map(comparable, top.relative_to(folder).parts))
                rests |= {way + rest for rest in whole.rests}
        return Glob(frozenset(rests)) if rests else None

    def holds(self, file: Path) -> bool:
        """Whether a file that was named outright is excluded."""
        glob = self.inside(file.parent)
        return bool(glob and (glob.matched or ((glob := glob.below(file.name)) and glob.matched)))


def is_glob(text: str) -> bool:
    """Whether a string has any character that is special in a glob."""
    return _MAGIC.search(text) is not None


def _alternatives(pattern: str) -> list[str]:
    done, waiting = [], [pattern]
    while waiting:
        if braces := _BRACES.search(each := waiting.pop()):
            before, after = each[: braces.start()], each[braces.end() :]
            waiting += (before + choice + after for choice in braces[1].split(","))
        else:
            done.append(each)
        if len(done) + len(waiting) > _MAX_ALTERNATIVES:
            raise InputError("A glob has too many alternatives in braces. Use `*` instead.")
    return done


def _with_stars_skipped(rests: Iterable[tuple[str, ...]]) -> frozenset[tuple[str, ...]]:
    found = set()
    for rest in rests:
        found.add(rest)
        while rest[:1] == ("**",):
            found.add(rest := rest[1:])
    return frozenset(found)


EVERYTHING = Glob.of(["**"])

"""Find the files below a folder, and say what was left out."""

import os
import stat
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from periscope.documents import credentials, denials, exclusions, ignores, repository
from periscope.documents.access import Access, is_secret
from periscope.documents.denials import Denials
from periscope.documents.globs import EVERYTHING, Exclusions, Glob
from periscope.documents.ignores import Ignores
from periscope.documents.limits import MAX_DEPTH
from periscope.documents.opening import NOT_REGULAR, Signature, explain
from periscope.documents.repository import Repository
from periscope.documents.sources import Skipped
from periscope.documents.spelling import printable
from periscope.errors import InputError

_JUNCTION = 0xA0000003  # Windows's other kind of link
_WORKTREE = "another worktree of the repository; name it to read it"


class File(NamedTuple):
    """A regular file that is to be read."""

    path: str
    """Absolute and resolved, as the operating system spells it."""
    name: str
    signature: Signature
    named: bool = False
    """Asked for outright, not found in a folder or by a glob."""
    shared: tuple[int, int] | None = None
    """Its device and inode, if it has other names."""

    @classmethod
    def of(cls, path: str, name: str, status: os.stat_result, *, named: bool = False) -> File:
        """The file that has this status."""
        shared = (status.st_dev, status.st_ino) if status.st_nlink > 1 else None
        return cls(path, printable(name), Signature.of(status), named, shared)

    @property
    def own_name(self) -> str:
        """The last part of its path, which tells its format even if a link has another name."""
        return self.path.rpartition(os.sep)[2]


class _Place(NamedTuple):
    path: str
    name: str
    glob: Glob
    excluded: Glob | None
    ignores: Ignores | None
    denials: Denials | None


class Walk:
    """`entered` has the time at which each folder that was entered had last changed."""

    def __init__(self, access: Access, excluded: Exclusions) -> None:
        self.entered: dict[str, int] = {}
        self.times_excluded = 0
        """How often an entry with `!` has left something out."""
        self._access = access
        self._excluded = excluded
        self._folders: list[_Place] = []
        self._links: deque[_Place] = deque()  # followed last, so a file is known by its real name

    def below(self, top: Path, glob: Glob, rules: Ignores | None) -> Iterator[File | Skipped]:
        """What matches `glob` below a resolved folder, in an order that depends on names only."""
        denied, source = self._access.denial(top)
        if source:
            yield skip(str(top), denials.reason(source))
            return
        excluded = self._excluded.inside(top)
        self.times_excluded += bool(excluded and excluded.matched)
        if not (excluded and excluded.matched):
            self._folders.append(_Place(str(top), "", glob, excluded, rules, denied))
        seen: set[tuple[str, Glob]] = set()
        while self._folders or self._links:
            if not self._folders:
                yield from self._follow(self._links.popleft(), top)
            elif ((folder := self._folders.pop()).path, folder.glob) not in seen:
                seen.add((folder.path, folder.glob))
                try:
                    yield from self._enter(folder)
                except OSError as error:
                    yield skip(folder.path, explain(error), unreadable=True)
                except InputError as error:  # its rules for agents cannot be read
                    yield skip(folder.path, str(error), unreadable=True)

    def _enter(self, folder: _Place) -> Iterator[File | Skipped]:
        path = Path(folder.path)
        if credentials.is_secret_place(path):
            yield skip(folder.path, "a folder of keys or credentials")
            return
        if folder.name.count("/") > MAX_DEPTH:
            reason = f"over {MAX_DEPTH} folders deep; name it to read it"
            yield skip(folder.path, reason, unreadable=True)
            return
        changed = os.lstat(folder.path).st_mtime_ns
        with os.scandir(path) as scan:
            entries = {entry.name: entry.path for entry in scan}
        if folder.name and (reason := exclusions.marked_reason(path.name, entries)):
            yield skip(folder.path, reason)
            return
        if folder.name and repository.MARKER in entries and Repository(path).is_copy_of_outer:
            yield skip(folder.path, _WORKTREE)
            return
        folder = folder._replace(
            ignores=folder.ignores and folder.ignores.entering(path, entries),
            denials=folder.denials and folder.denials.entering(path, entries),
        )
        self.entered[folder.path], first = changed, len(self._folders)
        for name, entry in sorted(entries.items()):
            excluded = folder.excluded and folder.excluded.below(name)
            if (glob := folder.glob.below(name)) and excluded and excluded.matched:
                self.times_excluded += 1
            elif glob:
                place = _Place(
                    entry, folder.name + name, glob, excluded, folder.ignores, folder.denials
                )
                if found := self._entry(place, spelt_out=folder.glob.spells_out(name)):
                    yield found
        self._folders[first:] = reversed(self._folders[first:])

    def _entry(self, entry: _Place, *, spelt_out: bool) -> File | Skipped | None:
        try:
            status = os.lstat(entry.path)  # on Windows, scandir's own has no inode
        except OSError as error:
            return skip(entry.path, explain(error), unreadable=True)
        is_folder = stat.S_ISDIR(status.st_mode)
        is_link = stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION
        if not (is_folder or is_link or entry.glob.matched):
            return None
        if entry.denials and (
            source := entry.denials.source(entry.path, folder=is_folder or is_link)
        ):
            return skip(entry.path, denials.reason(source))
        name = entry.path.rpartition(os.sep)[2]
        reason = exclusions.folder_reason(name) if (is_folder or is_link) and not spelt_out else ""
        rules = entry.ignores and entry.ignores.below(entry.path, folder=is_folder)
        if name == repository.MARKER and not (is_folder or is_link):
            return None  # it only says where a worktree's or a submodule's own folder is
        if entry.ignores and not rules:
            found = None if is_folder or is_link else _file(entry.path, name, status)
            if reason or (isinstance(found, Skipped) and not found.unreadable):
                return None  # nobody would miss it
            return skip(entry.path, ignores.REASON, unreadable=True)
        if reason:
            return skip(entry.path, reason)
        if not (is_folder or is_link):
            return _file(entry.path, entry.name, status)
        entry = entry._replace(ignores=rules)
        if is_link:
            self._links.append(entry)
        else:
            self._folders.append(_folder(entry))
        return None

    def _follow(self, link: _Place, top: Path) -> Iterator[File | Skipped]:
        target = self._access.resolve(Path(link.path))
        if not self._access.allows(target):
            yield skip(link.path, "a link that leads out of the allowed folders")
            return
        try:
            status = target.lstat()
        except OSError:
            if link.glob.matched:
                yield skip(link.path, "a broken link")
            return
        if not (stat.S_ISDIR(status.st_mode) or link.glob.matched):
            return
        denied, source = self._access.denial(target)
        if source:
            yield skip(link.path, denials.reason(source))
        elif is_secret(Path(link.path)) or is_secret(target):
            yield skip(link.path, credentials.REASON)
        elif not stat.S_ISDIR(status.st_mode):
            yield _file(str(target), link.name, status)
        elif top.is_relative_to(target):
            yield skip(link.path, "a link to a folder that holds it")
        else:
            rules = link.ignores and (Ignores.above(target) or Ignores())
            self._folders.append(
                _folder(link._replace(path=str(target), ignores=rules, denials=denied))
            )


def skip(path: str, reason: str, *, unreadable: bool = False) -> Skipped:
    """An entry for something left out, by design unless said otherwise."""
    return Skipped(printable(path), reason, unreadable)


def _folder(place: _Place) -> _Place:
    # A folder that matches stands for all that is in it, as it does when a shell expands the glob.
    return place._replace(
        name=f"{place.name}/", glob=EVERYTHING if place.glob.matched else place.glob
    )


def _file(path: str, name: str, status: os.stat_result) -> File | Skipped:
    base = path.rpartition(os.sep)[2]
    if not stat.S_ISREG(status.st_mode):
        return skip(path, NOT_REGULAR)
    if credentials.is_secret_file(path):
        return skip(path, credentials.REASON)
    if not status.st_size:
        return skip(path, exclusions.EMPTY)
    if reason := exclusions.file_reason(base):
        reason = (
            exclusions.ICON if reason == exclusions.IMAGE and exclusions.is_icon(name) else reason
        )
        return skip(path, reason, unreadable=reason in exclusions.MAY_HOLD_TEXT)
    return File.of(path, name, status)

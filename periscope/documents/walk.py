"""Find the files below a folder, and say what was left out."""

import os
import stat
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from periscope.documents import credentials, exclusions, ignores
from periscope.documents.access import Access, is_secret, resolve
from periscope.documents.globs import EVERYTHING, Glob
from periscope.documents.ignores import Ignores
from periscope.documents.opening import NOT_REGULAR, Signature, explain
from periscope.documents.sources import Skipped
from periscope.documents.spelling import printable

_JUNCTION = 0xA0000003  # Windows's other kind of link


class File(NamedTuple):
    """A regular file that is to be read."""

    path: str
    """Absolute and resolved, as the operating system spells it."""
    name: str
    signature: Signature
    named: bool = False
    """Asked for outright, not found in a folder or by a glob."""


class _Place(NamedTuple):
    path: str
    name: str
    glob: Glob
    ignores: Ignores | None


def walk(top: Path, glob: Glob, access: Access, *, gitignore: bool) -> Iterator[File | Skipped]:
    """Yield what matches `glob` below a resolved folder, in an order that depends on names only."""
    inherited = Ignores.above(top, access) if gitignore else None
    folders = [_Place(str(top), "", glob, inherited)]
    links: deque[_Place] = deque()  # followed last, so that a file is known by its real name
    seen: set[tuple[str, Glob]] = set()
    while folders or links:
        if not folders:
            yield from _follow(links.popleft(), top, access, folders)
        elif ((folder := folders.pop()).path, folder.glob) not in seen:
            seen.add((folder.path, folder.glob))
            below: list[_Place] = []
            yield from _enter(folder, below, links)
            folders += reversed(below)


def skip(path: str, reason: str, *, unreadable: bool = False) -> Skipped:
    """An entry for something left out, by design unless said otherwise."""
    return Skipped(printable(path), reason, unreadable)


def _enter(folder: _Place, below: list[_Place], links: deque[_Place]) -> Iterator[File | Skipped]:
    path = Path(folder.path)
    if credentials.is_secret_place(path):
        yield skip(folder.path, "a folder of keys or credentials")
        return
    try:
        with os.scandir(path) as scan:
            entries = {entry.name: entry for entry in scan}
    except OSError as error:
        yield skip(folder.path, explain(error), unreadable=True)
        return
    if folder.name and (reason := exclusions.marked_reason(path.name, entries)):
        yield skip(folder.path, reason)
        return
    rules = folder.ignores
    if rules and ignores.FILE in entries:
        rules = rules.entering(path)
    for name, entry in sorted(entries.items()):
        if (glob := folder.glob.below(name)) is None:
            continue
        try:
            status = os.lstat(entry.path)  # on Windows, the entry's own has no inode
        except OSError as error:
            yield skip(entry.path, explain(error), unreadable=True)
            continue
        is_folder = stat.S_ISDIR(status.st_mode)
        is_link = stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION
        if not (is_folder or is_link or glob.matched):
            continue
        if rules and rules.exclude(entry.path, folder=is_folder):
            continue
        if not (is_folder or is_link):
            yield _file(entry.path, folder.name + name, status)
        elif not folder.glob.spells_out(name) and (reason := exclusions.folder_reason(name)):
            yield skip(entry.path, reason)
        elif is_link:
            links.append(_Place(entry.path, folder.name + name, glob, rules))
        else:
            below.append(_folder(entry.path, folder.name + name, glob, rules))


def _follow(
    link: _Place, top: Path, access: Access, folders: list[_Place]
) -> Iterator[File | Skipped]:
    target = resolve(Path(link.path))
    if not access.allows(target):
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
    if is_secret(Path(link.path)) or is_secret(target):
        yield skip(link.path, credentials.REASON)
    elif not stat.S_ISDIR(status.st_mode):
        yield _file(str(target), link.name, status)
    elif top.is_relative_to(target):
        yield skip(link.path, "a link to a folder that holds it")
    else:
        rules = link.ignores and Ignores.above(target, access)
        folders.append(_folder(str(target), link.name, link.glob, rules))


def _folder(path: str, name: str, glob: Glob, rules: Ignores | None) -> _Place:
    # A folder that matches stands for all that is in it, as it does when a shell expands the glob.
    return _Place(path, f"{name}/", EVERYTHING if glob.matched else glob, rules)


def _file(path: str, name: str, status: os.stat_result) -> File | Skipped:
    base = path.rpartition(os.sep)[2]
    if not stat.S_ISREG(status.st_mode):
        return skip(path, NOT_REGULAR)
    if credentials.is_secret_file(path):
        return skip(path, credentials.REASON)
    if not status.st_size:
        return skip(path, exclusions.EMPTY)
    if reason := exclusions.file_reason(base):
        return skip(path, reason, unreadable=reason in exclusions.MAY_HOLD_TEXT)
    return File(path, printable(name), Signature.of(status))

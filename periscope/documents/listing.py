"""The files that a call's paths stand for."""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from periscope.documents import hard_links, ignores
from periscope.documents.access import Access
from periscope.documents.globs import EVERYTHING, Exclusions, Glob, is_glob
from periscope.documents.ignores import Ignores
from periscope.documents.limits import check_count, check_size
from periscope.documents.opening import NOT_REGULAR, Signature, explain
from periscope.documents.sources import Skipped
from periscope.documents.spelling import parse, printable
from periscope.documents.walk import File, Walk, skip
from periscope.errors import InputError
from periscope.settings import Settings

_PLACEHOLDERS = (".gitignore", ".gitkeep", ".keep")
_EMPTY = "an empty folder"


@dataclass(frozen=True)
class Listing:
    """Equal to another exactly when the same files were found, with the same signatures."""

    files: tuple[File, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    admitted: tuple[str, ...] = ()
    """The folders and globs that were read although git ignores all that is in them."""
    folders: Mapping[str, int] = field(default_factory=dict, compare=False)
    """When each folder that was searched had last changed."""

    def changed(self) -> list[str]:
        """The files that have been changed or deleted since they were listed."""
        return [printable(f.path) for f in self.files if _now(f.path) != f.signature]

    def may_have_grown(self) -> bool:
        """Whether a name has come or gone in one of the folders."""
        return any(
            (now := _now(path)) and now.mtime_ns != then for path, then in self.folders.items()
        )


def list_files(paths: Sequence[str], access: Access, settings: Settings) -> Listing:
    """Find the files that paths, folders and globs stand for, without opening any of them."""
    access = access.afresh()
    unwanted = [given for given in paths if given.startswith("!") and not access.exists(given)]
    search = _Search(access, _exclusions([given[1:] for given in unwanted], access))
    files: dict[str, File] = {}
    skipped: dict[str, Skipped] = {}
    size = 0
    for given in dict.fromkeys(paths):
        for found in () if given in unwanted else search.expand(given):
            if isinstance(found, Skipped):
                skipped[found.path] = found
            elif found.path not in files:
                files[found.path] = found
                size += found.signature.size
                check_size(size, settings)
            elif found.named:
                files[found.path] = files[found.path]._replace(named=True)
            check_count(len(files), settings)
    if unwanted and not (files or skipped):
        raise InputError("Nothing is left to read: an entry that starts with `!` only excludes.")
    for file in _linked_to_secrets([*files.values()], search.tops, access):
        skipped[printable(file.path)] = skip(files.pop(file.path).path, hard_links.REASON)
    read = {printable(path) for path in (*files, *search.walk.entered)} if skipped else set()
    unread = (each for each in skipped.values() if each.path not in read or each.reason == _EMPTY)
    return Listing(
        tuple(files.values()), tuple(unread), tuple(search.admitted), search.walk.entered
    )


class _Search:
    def __init__(self, access: Access, excluded: Exclusions) -> None:
        self.walk = Walk(access, excluded)
        self.admitted: list[str] = []
        self.tops: list[Path] = []
        self._access = access
        self._excluded = excluded

    def expand(self, given: str) -> Iterator[File | Skipped]:
        shown, access = printable(given), self._access
        if path := access.find(given):
            try:
                status = path.lstat()
            except OSError as error:
                raise InputError(f"{shown}: {explain(error)}.") from error
            if stat.S_ISDIR(status.st_mode):
                yield from self._search(shown, [(path, EVERYTHING)], skip(str(path), _EMPTY))
            elif not stat.S_ISREG(status.st_mode):
                raise InputError(
                    f"{shown} is {NOT_REGULAR}. Save its content to a file and name that."
                )
            elif not self._excluded.holds(path):
                self.tops.append(path.parent)
                yield File.of(str(path), path.name, status, named=True)
            return
        written = parse(given)
        where = "" if written.is_absolute() else f" in {access}"
        if not is_glob(str(written)):
            raise InputError(f"{shown} does not exist{where}. Check the path.")
        nothing = InputError(
            f"{shown} matches no file{where}. Check it; `**/` reaches into folders."
        )
        yield from self._search(shown, _split(written, access), nothing)

    def _search(
        self, shown: str, starts: Sequence[tuple[Path, Glob]], nothing: Skipped | InputError
    ) -> Iterator[File | Skipped]:
        self.tops += (top for top, _ in starts)
        is_empty, before = True, self.walk.times_excluded
        # Whoever asks for `logs/*.log` and finds that git ignores every one still means those.
        for as_git in (True, False):
            left_out: list[Skipped] = []
            any_file, is_ignored = False, not as_git
            for top, glob in starts:
                rules = Ignores.above(top) if as_git else None
                is_ignored = is_ignored or not rules
                for found in self.walk.below(top, glob, rules or (Ignores() if as_git else None)):
                    if isinstance(found, Skipped):
                        left_out.append(found)
                    else:
                        any_file = any_file or not found.name.endswith(_PLACEHOLDERS)
                        is_empty = False
                        yield found
            if any_file or not any(each.reason == ignores.REASON for each in left_out):
                break
        if any_file and is_ignored:
            self.admitted.append(shown)
        if is_empty and not left_out and self.walk.times_excluded == before:
            if isinstance(nothing, InputError):
                raise nothing
            yield nothing
        yield from left_out


def _split(pattern: Path, access: Access) -> list[tuple[Path, Glob]]:
    """The deepest real folder on a glob's way, in each allowed folder, with the rest of it."""
    for base in pattern.parents:
        if tops := [top for top in access.places(base).values() if os.path.isdir(top)]:  # noqa: PTH112
            return [(top, Glob.of(pattern.parts[len(base.parts) :])) for top in tops]
    return []


def _exclusions(patterns: Sequence[str], access: Access) -> Exclusions:
    paths = [parse(pattern) for pattern in patterns]
    loose = (p for p, given in zip(paths, patterns, strict=True) if not given.startswith("./"))
    anywhere = [Glob.of(["**", *path.parts]) for path in loose if not path.is_absolute()]
    starts = [start for path in paths for start in _split(path, access)]
    starts += ((top, glob) for top in access.places(Path()).values() for glob in anywhere)
    return Exclusions(starts, anywhere)


def _linked_to_secrets(files: Sequence[File], tops: Sequence[Path], access: Access) -> list[File]:
    if not (shared := [file for file in files if file.shared]):
        return []
    forbidden = hard_links.forbidden(access.roots or [*dict.fromkeys(tops)], access.denied)
    return [file for file in shared if file.shared in forbidden]


def _now(path: str) -> Signature | None:
    try:
        return Signature.of(os.lstat(path))
    except OSError:
        return None

"""The files that a call's paths stand for."""

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from periscope.documents.access import Access
from periscope.documents.globs import EVERYTHING, Glob, is_glob
from periscope.documents.limits import check_count, check_size
from periscope.documents.opening import NOT_REGULAR, Signature, explain
from periscope.documents.sources import Skipped
from periscope.documents.spelling import parse, printable
from periscope.documents.walk import File, skip, walk
from periscope.errors import InputError
from periscope.settings import Settings


@dataclass(frozen=True)
class Listing:
    """Equal to another exactly when the same files were found, with the same signatures."""

    files: tuple[File, ...] = ()
    skipped: tuple[Skipped, ...] = ()

    def changed(self) -> list[str]:
        """The files that have been changed or deleted since they were listed."""
        return [printable(file.path) for file in self.files if _now(file) != file.signature]


def list_files(paths: Sequence[str], access: Access, settings: Settings) -> Listing:
    """Find the files that paths, folders and globs stand for, without opening any of them."""
    files: dict[str, File] = {}
    skipped: dict[str, Skipped] = {}
    size = 0
    for given in dict.fromkeys(paths):
        for found in _expand(given, access):
            if isinstance(found, Skipped):
                skipped[found.path] = found
            elif found.path not in files:
                files[found.path] = found
                size += found.signature.size
                check_size(size, settings)
            elif found.named:
                files[found.path] = files[found.path]._replace(named=True)
            check_count(len(files), settings)
    read = {printable(path) for path in files} if skipped else set()
    return Listing(tuple(files.values()), tuple(s for s in skipped.values() if s.path not in read))


def _expand(given: str, access: Access) -> Iterator[File | Skipped]:
    shown = printable(given)
    if path := access.find(given):
        try:
            status = path.lstat()
        except OSError as error:
            raise InputError(f"{shown}: {explain(error)}.") from error
        if stat.S_ISREG(status.st_mode):
            yield File(str(path), printable(path.name), Signature.of(status), named=True)
        elif stat.S_ISDIR(status.st_mode):
            yield from _search([(path, EVERYTHING)], access, skip(str(path), "an empty folder"))
        else:
            raise InputError(f"{shown} is {NOT_REGULAR}. Save its content to a file and name that.")
        return
    written = parse(given)
    where = "" if written.is_absolute() else f" in {access}"
    if not is_glob(str(written)):
        raise InputError(f"{shown} does not exist{where}. Check the path.")
    nothing = InputError(f"{shown} matches no file{where}. Check it; `**/` reaches into folders.")
    yield from _search(_split(written, access), access, nothing)


def _search(
    starts: Sequence[tuple[Path, Glob]], access: Access, nothing: Skipped | InputError
) -> Iterator[File | Skipped]:
    # Whoever asks for `logs/*.log` and finds that git ignores every one still means those files.
    for gitignore in (True, False):
        left_out: list[Skipped] = []
        any_file = False
        for top, glob in starts:
            for found in walk(top, glob, access, gitignore=gitignore):
                if isinstance(found, Skipped):
                    left_out.append(found)
                else:
                    any_file = True
                    yield found
        if any_file:
            break
    if not (any_file or left_out):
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


def _now(file: File) -> Signature | None:
    try:
        return Signature.of(os.lstat(file.path))
    except OSError:
        return None

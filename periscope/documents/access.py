"""Which paths may be read."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from periscope.documents import credentials, denials
from periscope.documents.denials import Denials
from periscope.documents.globs import is_glob
from periscope.documents.spelling import folded, parse, printable, respell, stored
from periscope.errors import InputError


@dataclass(frozen=True)
class Access:
    """The allowed folders. `None` allows any path, and an empty tuple none.

    With folders, the reader is taken to be an agent, and what is denied to agents is not read.
    """

    roots: tuple[Path, ...] | None = None

    def __post_init__(self) -> None:
        if self.roots is not None:
            resolved = (stored(_without_links(root.expanduser())) for root in self.roots)
            object.__setattr__(self, "roots", tuple(dict.fromkeys(resolved)))

    def allows(self, resolved: Path) -> bool:
        """Whether a resolved path lies in an allowed folder."""
        return self.roots is None or any(resolved.is_relative_to(root) for root in self.roots)

    def resolve(self, path: Path) -> Path:
        """A path without links or `..`, and if it may be allowed, spelt as the disk has it."""
        real = _without_links(path)
        alike = Path(folded(str(real)))
        # Listing a folder elsewhere could make macOS ask the user for access to it.
        near = self.roots is None or any(alike.is_relative_to(folded(str(r))) for r in self.roots)
        return stored(real) if near else real

    def find(self, given: str) -> Path | None:
        """The resolved file or folder that `given` names, or None if it is allowed but missing."""
        places = self.places(parse(given))
        if not places:
            raise InputError(
                f"{printable(given)} is outside the allowed folders ({self}). Give a path inside "
                "them, or add its folder to `periscope serve FOLDER`."
            )
        for path in {Path(os.path.normpath(path)) for pair in places.items() for path in pair}:
            ways = (path, *path.parents) if is_glob(given) else (path,)  # of a glob, its folder
            if source := self.denial(next(filter(os.path.lexists, ways), path))[1]:
                raise InputError(f"{printable(given)} is {denials.reason(source)}. Leave it out.")
        found = {real: path for path, real in places.items() if os.path.lexists(real)}
        if len(found) > 1:
            both = " or ".join(printable(str(real)) for real in found)
            raise InputError(f"{printable(given)} could be {both}. Give the whole path.")
        for real, path in found.items():
            if is_secret(path) or is_secret(real):
                raise refusal(given)
            return real
        return None

    def exists(self, given: str) -> bool:
        """Whether something allowed has just this name."""
        return any(map(os.path.lexists, self.places(parse(given)).values()))

    def afresh(self) -> Access:
        """For a new call: the rules of what is denied are read once by each Access."""
        return replace(self)

    @cached_property
    def denied(self) -> Denials | None:
        """The rules that hold in the allowed folders."""
        return Denials.of(self.roots) if self.roots else None

    def denial(self, path: Path) -> tuple[Denials | None, str]:
        """The rules that an absolute path inherits, and the file that denies it, if any does."""
        return self.denied.along(path) if self.denied else (None, "")

    def places(self, path: Path) -> dict[Path, Path]:
        """Each allowed thing that a path can mean, existing or not: as written, and resolved."""
        if self.roots == ():
            raise InputError("No folder is allowed. Start the server as `periscope serve FOLDER`.")
        if self.roots and _is_foreign_share(path, self.roots):
            return {}
        written = (respell((root / path).absolute()) for root in self.roots or (Path(),))
        return {place: real for place in written if self.allows(real := self.resolve(place))}

    def __str__(self) -> str:
        return printable(", ".join(map(str, (Path.cwd(),) if self.roots is None else self.roots)))


def _without_links(path: Path) -> Path:
    """And without `..`. Unlike Path's method, this does not raise on a loop."""
    try:
        # realpath gives up at a loop and tidies the rest as text, which can leave a link in it.
        return Path(os.path.realpath(os.path.realpath(path)))
    except (OSError, ValueError) as error:
        raise InputError(f"{printable(str(path))} is not a valid path.") from error


def is_secret(path: Path) -> bool:
    """Whether a path is refused for its name or place. A folder named `.env` is no secret."""
    if credentials.is_secret_place(path):
        return True
    return credentials.is_secret_file(str(path)) and not path.is_dir()


def refusal(path: str) -> InputError:
    """The error for a secret that was asked for by name."""
    return InputError(
        f"{printable(path)} holds keys or credentials, so is never read. Leave it out."
    )


def _is_foreign_share(path: Path, roots: tuple[Path, ...]) -> bool:
    # Merely resolving \\host\share makes Windows sign in to that host.
    drive = path.drive.lower()
    return drive.startswith("\\\\") and all(drive != root.drive.lower() for root in roots)

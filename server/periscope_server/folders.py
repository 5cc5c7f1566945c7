"""Which folders the server may read."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from periscope.documents.spelling import parse, stored
from periscope.errors import InputError


def given(folders: Sequence[str]) -> tuple[Path, ...]:
    """The folders named on the command line, or else in PERISCOPE_FOLDERS."""
    names = folders or filter(None, os.environ.get("PERISCOPE_FOLDERS", "").split(os.pathsep))
    roots = tuple(Path(name).expanduser().resolve() for name in names)
    for root in roots:
        if not root.is_dir():
            raise InputError(f"{root} is not a folder. Name the folders that the server may read.")
    return roots


def default(client_roots: Iterable[Path] = ()) -> tuple[Path, ...]:
    """The client's project folders, or else the working directory, if they are narrow enough."""
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    roots = [*([Path(project)] if project else []), *client_roots] or [Path.cwd()]
    resolved = dict.fromkeys(stored(root.resolve()) for root in roots)
    return tuple(root for root in resolved if root.is_dir() and not _too_wide(root))


def offered(uris: Iterable[str]) -> list[Path]:
    """The folders that a client's roots name. VS Code writes `C:\\a` as `file:///c%3A/a`."""
    found = []
    for uri in uris:
        parts = urlsplit(uri)
        if parts.scheme != "file":
            continue
        if parts.netloc.lower() in ("", "localhost"):
            with suppress(InputError):
                found.append(parse(f"file://{parts.path}"))
        elif sys.platform == "win32":  # a share, or a folder in WSL
            found.append(Path(unquote(f"//{parts.netloc}{parts.path}")))
    return found


def _too_wide(folder: Path) -> bool:
    """A drive's root, anybody's home, or a folder that holds one."""
    home = stored(Path.home().resolve())
    homes = {Path("/home"), Path("/Users")} | (
        {home.parent} if home.parent.name == "Users" else set()
    )
    return (
        folder == folder.parent
        or home.is_relative_to(folder)
        or bool(homes & {folder, folder.parent})
        or folder == Path("/root")
    )

"""What a git repository's own folder says of its files."""

import io
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from periscope.documents.opening import Signature, open_regular
from periscope.documents.patterns import content
from periscope.documents.spelling import decoded

MARKER = ".git"


@dataclass(frozen=True)
class Repository:
    """Git is not run, because a stranger's repository can make it run anything."""

    top: Path

    @property
    def is_copy_of_outer(self) -> bool:
        """Whether it is a second checkout, and lies inside another."""
        is_worktree = self._own.parent.name == "worktrees"
        return is_worktree and any(os.path.lexists(above / MARKER) for above in self.top.parents)

    @cached_property
    def any_case(self) -> bool:
        """Whether its patterns ignore case."""
        return self._setting(b"ignorecase").lower() in (b"true", b"yes", b"on", b"1")

    def excludes(self) -> bytes:
        """The user's own patterns, and then the repository's."""
        home = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "git" / "ignore"
        named = decoded(self._setting(b"excludesfile")) or home
        files = self.top / os.path.expanduser(named), self._shared / "info" / "exclude"  # noqa: PTH111
        return b"\n".join(map(_optional, files))

    def tracks(self, path: str) -> bool:
        """Whether a file is in the index, or a folder has one that is. Git never ignores those."""
        return path[len(str(self.top).rstrip(os.sep)) + 1 :].replace(os.sep, "/") in self._tracked

    @cached_property
    def _tracked(self) -> frozenset[str]:
        index = os.path.realpath(self._own / "index")
        try:
            return _tracked(index, Signature.of(os.lstat(index)))
        except OSError:
            return frozenset()

    @cached_property
    def _own(self) -> Path:
        link = _optional(self.top / MARKER).partition(b"gitdir:")[2].strip()
        return self.top / (decoded(link) or MARKER)

    @cached_property
    def _shared(self) -> Path:
        return self._own / decoded(_optional(self._own / "commondir").strip())

    def _setting(self, name: bytes) -> bytes:
        from dulwich.config import ConfigFile

        user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git" / "config"
        with suppress(
            KeyError, ValueError
        ):  # its own is a stranger's, so includes are not followed
            own = ConfigFile.from_file(
                io.BytesIO(_optional(self._shared / "config")), file_opener=lambda _: io.BytesIO()
            )
            return own.get((b"core",), name)
        for file in (Path.home() / ".gitconfig", user):
            with suppress(KeyError, ValueError, OSError):
                return ConfigFile.from_path(file).get((b"core",), name)
        return b""


def _optional(path: Path) -> bytes:
    try:
        return content(str(path))
    except OSError, ValueError:
        return b""


@lru_cache(maxsize=16)
def _tracked(index: str, _: Signature) -> frozenset[str]:
    from dulwich.index import read_index

    paths: set[str] = set()
    # With an index that cannot be read, the patterns decide alone, and the reply names their files.
    with suppress(Exception), open_regular(index) as file:
        for entry in read_index(file):
            path = decoded(entry.name)
            while path and path not in paths:
                paths.add(path)
                path = path.rpartition("/")[0]
    return frozenset(paths)

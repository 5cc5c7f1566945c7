"""The .gitignore files that bear on a folder."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from periscope.documents.access import Access
from periscope.documents.opening import open_regular
from periscope.errors import UnreadableError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

FILE = ".gitignore"
_MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Ignores:
    """Rules, innermost first, each with the length of its folder's path."""

    rules: "tuple[tuple[int, GitIgnoreSpec], ...]" = ()

    @classmethod
    def above(cls, folder: Path, access: Access) -> "Ignores":
        """The rules that a folder inherits in its repository, unless they ignore it whole."""
        parents = [path for path in (folder, *folder.parents) if access.allows(path)]
        top = next((i for i, path in enumerate(parents) if os.path.lexists(path / ".git")), 0)
        ignores = cls()
        for depth in range(top, 0, -1):
            ignores = ignores.entering(parents[depth])
            if ignores.exclude(str(parents[depth - 1]), folder=True):
                ignores = cls()
        return ignores

    def entering(self, folder: Path) -> "Ignores":
        """These rules and those of `folder` itself."""
        try:
            with open_regular(str(folder / FILE)) as file:
                spec = _compile(file.read(_MAX_BYTES))
        except (OSError, UnreadableError):
            return self
        return Ignores(((len(str(folder).rstrip(os.sep)) + 1, spec), *self.rules))

    def exclude(self, path: str, *, folder: bool) -> bool:
        """Whether git would ignore an absolute path."""
        for start, spec in self.rules:
            verdict = spec.check_file(path[start:] + "/" * folder).include
            if verdict is not None:
                return verdict
        return False


@lru_cache(maxsize=1024)
def _compile(data: bytes) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    patterns = []
    for line in data.removeprefix(b"\xef\xbb\xbf").splitlines():
        with suppress(ValueError, re.error):  # git, too, passes over a malformed line
            patterns.append(GitIgnoreSpecPattern(os.fsdecode(line)))
    return GitIgnoreSpec(patterns)

"""What git ignores in a folder."""

import os
from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path

from periscope.documents import repository
from periscope.documents.patterns import Patterns, compiled, content
from periscope.documents.repository import Repository

REASON = "ignored by git; name it to read it"
_FILE = ".gitignore"


@dataclass(frozen=True)
class Ignores:
    """Rules, innermost first, each with the length of its folder's path."""

    rules: tuple[tuple[int, Patterns], ...] = ()
    repository: Repository | None = None
    tracked_only: bool = False
    """The folder is ignored, and was entered only because git tracks something in it."""

    @classmethod
    def above(cls, folder: Path) -> Ignores | None:
        """The rules that a folder inherits in its repository; None if they ignore it whole."""
        parents = [folder, *folder.parents]
        tops = (n for n, path in enumerate(parents) if os.path.lexists(path / repository.MARKER))
        top, ignores = next(tops, 0), cls()
        for depth in range(top, 0, -1):
            names = (_FILE, repository.MARKER) if depth == top else (_FILE,)
            inside = ignores.entering(parents[depth], names)
            if not (inherited := inside.below(str(parents[depth - 1]), folder=True)):
                return None
            ignores = inherited
        return ignores

    def entering(self, folder: Path, names: Container[str]) -> Ignores:
        """The rules inside a folder that holds these names. A repository has only its own."""
        ignores = self
        if repository.MARKER in names:
            own = Repository(folder)
            ignores = Ignores((), own)._with(folder, own.excludes())
        if _FILE in names and not (folder / _FILE).is_symlink():
            ignores = ignores._with(folder, content(str(folder / _FILE)))
        return ignores

    def below(self, path: str, *, folder: bool) -> Ignores | None:
        """The rules that an absolute path inherits, or None if git would not list it."""
        verdicts = (patterns.verdict(path[start:], folder=folder) for start, patterns in self.rules)
        if not (self.tracked_only or next((v for v in verdicts if v is not None), False)):
            return self
        if self.repository and self.repository.tracks(path):
            return replace(self, tracked_only=True)
        return None

    def _with(self, folder: Path, data: bytes) -> Ignores:
        if not any(line.strip() and not line.startswith(b"#") for line in data.splitlines()):
            return self
        patterns = compiled(data, any_case=bool(self.repository and self.repository.any_case))
        return replace(self, rules=((len(str(folder).rstrip(os.sep)) + 1, patterns), *self.rules))

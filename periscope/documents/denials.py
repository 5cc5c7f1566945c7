"""What the user has denied to their agent, in Claude Code's settings or an editor's ignore file.

Each client's rules hold for all clients: a file kept from one agent is not meant for another.
"""

import json
import os
import re
import sys
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from periscope.documents.opening import explain
from periscope.documents.patterns import Patterns, compiled, content
from periscope.documents.spelling import decoded, folded, printable
from periscope.errors import InputError

_IGNORE_FILES = (
    ".cursorignore .aiignore .aiexclude .agentignore .aiderignore .claudeignore .clineignore "
    ".codeiumignore .continueignore .geminiignore .kilocodeignore .rooignore .windsurfignore"
).split()
_CLAUDE = ".claude"
_MANAGED = (
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
    "C:/Program Files/ClaudeCode",
)
_READ = re.compile(r"\s*Read(?:\((.*)\))?\s*", re.S)


class _Rule(NamedTuple):
    folder: str
    """Below which the patterns apply, with a separator at its end."""
    patterns: Patterns
    source: str


@dataclass(frozen=True)
class Denials:
    """Case is ignored, since the file system may do so."""

    rules: tuple[_Rule, ...] = ()
    _inside: dict[Path, Denials] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, roots: Sequence[Path]) -> Denials:
        """The user's and the administrator's rules, and those of the projects that are open."""
        project = os.environ.get("CLAUDE_PROJECT_DIR")
        projects = [*roots, *([Path(project).resolve()] if project else [])]
        user = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / _CLAUDE)
        files = [user / "settings.json", user / "settings.local.json"]
        for managed in filter(Path.is_absolute, map(Path, _MANAGED)):
            files += [managed / "managed-settings.json", *managed.glob("managed-settings.d/*.json")]
        denials = cls(tuple(rule for file in files for rule in _claude(file, projects)))
        for folder in dict.fromkeys(f for root in projects for f in (*root.parents, root)):
            denials = denials.entering(folder)
        return denials

    def entering(self, folder: Path, names: Container[str] | None = None) -> Denials:
        """These rules and those that a folder holds. `names` are its entries, if they are known."""
        rules: list[_Rule] = []
        for name in _IGNORE_FILES:
            if os.path.lexists(folder / name) if names is None else name in names:
                # An empty .aiexclude denies its whole folder.
                data = _content(folder / name).strip() or b"*" * (name == ".aiexclude")
                rules.append(_rule(folder, data, folder / name))
        if names is None or _CLAUDE in names:
            for name in ("settings.json", "settings.local.json"):
                rules += _claude(folder / _CLAUDE / name, [folder])
        return Denials(tuple(dict.fromkeys((*self.rules, *rules)))) if rules else self

    def source(self, path: str, *, folder: bool) -> str:
        """The file whose rule denies this one name of an absolute path, or an empty string."""
        path = folded(path) if self.rules else path
        for rule in self.rules:
            below = path.removeprefix(rule.folder)
            if path.startswith(rule.folder) and rule.patterns.verdict(below, folder=folder):
                return rule.source
        return ""

    def along(self, path: Path) -> tuple[Denials, str]:
        """The rules that a path inherits, and the file that denies it or a folder above it."""
        denials, source = self, ""
        for folder, step in pairwise([*reversed(path.parents), path]):
            if folder not in self._inside:
                self._inside[folder] = denials.entering(folder)
            denials, is_folder = self._inside[folder], step != path or os.path.isdir(path)  # noqa: PTH112
            source = source or denials.source(str(step), folder=is_folder)
        return denials, source


def reason(source: str) -> str:
    """Why something is left out."""
    return f"denied to agents by {source}"


def _claude(file: Path, projects: Sequence[Path]) -> Iterator[_Rule]:
    """`//a` is absolute and `~/a` in the home folder. Any other is taken from each project."""
    if not (data := _content(file)).strip():
        return
    try:
        denied = [
            _READ.fullmatch(rule)
            for rule in json.loads(data).get("permissions", {}).get("deny", ())
        ]
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise _unusable(file, "not valid settings in JSON") from error
    for pattern in ((match[1] or "**").strip() for match in denied if match):
        folders = list(projects)
        if pattern.startswith("//"):  # on Windows, //c/a is C:\a
            drive, _, rest = pattern[2:].partition("/")
            is_drive = sys.platform == "win32" and len(drive) == 1
            folders = [Path(f"{drive}:/")] if is_drive else [Path(p.anchor) for p in projects]
            pattern = f"/{rest}" if is_drive else pattern[1:]
        elif pattern.startswith("~/"):
            folders, pattern = [Path.home()], pattern[1:]
        elif pattern.startswith("/"):
            folders.append(file.parent)
        yield from (_anchored(folder, pattern, file) for folder in dict.fromkeys(folders))


def _anchored(folder: Path, pattern: str, source: Path) -> _Rule:
    """With the folders that a pattern spells out resolved, as the paths that it is tried on are."""
    fixed = re.match(r"(?:[^*?\[\\/]*/(?=.))*", pattern)
    assert fixed
    if fixed[0] and pattern.count("/") == 1 and pattern.startswith("./"):
        return _rule(folder, os.fsencode(pattern[2:]), source)  # a bare name, at any depth
    inside = Path(os.path.realpath(folder / fixed[0].lstrip("/")))
    rest = ("/" if fixed[0] else "") + pattern[fixed.end() :]
    return _rule(inside, os.fsencode(re.sub(r"^[!#]", r"\\\g<0>", rest)), source)


def _rule(folder: Path, data: bytes, source: Path) -> _Rule:
    inside, patterns = str(folder).rstrip(os.sep) + os.sep, folded(decoded(data))
    return _Rule(folded(inside), compiled(os.fsencode(patterns)), printable(str(source)))


def _content(file: Path) -> bytes:
    try:
        data = content(str(file))
    except PermissionError as error:
        if not os.path.lexists(file):  # in somebody else's folder, and so not this user's rules
            return b""
        raise _unusable(file, explain(error)) from error
    except OSError as error:
        raise _unusable(file, explain(error)) from error
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))  # as PowerShell writes files
    return data.decode("utf-16", "replace").encode() if is_wide else data


def _unusable(file: Path, fault: str) -> InputError:
    return InputError(f"{printable(str(file))} may deny files to agents, but is {fault}. Mend it.")

"""Which commit of a model is used, and what its files must be."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

_COMMIT = re.compile(r"[0-9a-f]{40}")
_RECORD = "periscope.json"  # beside the model's files, so that it is deleted with them
_SECONDS = 30  # for the list of files


@dataclass(frozen=True)
class File:
    """The hub gives a SHA-256 for large files only."""

    size: int
    sha256: str = ""


@dataclass(frozen=True)
class Release:
    """One commit of a model on the hub."""

    name: str
    commit: str
    files: dict[str, File]

    @property
    def folder(self) -> Path:
        """Its place in the hub's own cache, which other programs share."""
        return _repository(self.name) / "snapshots" / self.commit


def pinned(name: str) -> Release | None:
    """The release that Periscope was measured with, if it is one of ours. Its weights come last."""
    return _release(name, _pins()[name]) if name in _pins() else None


def recorded(name: str) -> Release | None:
    """What `first_seen` chose."""
    try:
        return _release(name, json.loads((_repository(name) / _RECORD).read_bytes()))
    except OSError, ValueError, LookupError, TypeError:
        return None


def forget(name: str) -> None:
    """Let `first_seen` choose again."""
    (_repository(name) / _RECORD).unlink(missing_ok=True)


def first_seen(name: str) -> Release:
    """The one chosen before; or the one whose weights are on disk; or else the newest."""
    if known := recorded(name):
        return known
    from huggingface_hub import model_info
    from huggingface_hub.errors import HfHubHTTPError

    ask, info = partial(model_info, name, files_metadata=True, timeout=_SECONDS), None
    if (here := on_disk(name)) and any(file.endswith(".safetensors") for file in here.files):
        with suppress(HfHubHTTPError):
            info = ask(revision=here.commit)
    info = info or ask()
    if not (info.sha and _COMMIT.fullmatch(info.sha)):
        raise ValueError("the hub names no commit")
    files = {
        file.rfilename: File(file.size, file.lfs.sha256 if file.lfs else "")
        for file in info.siblings or ()
        if file.size is not None
    }
    release = Release(name, info.sha, files)
    # Without a ref, `hf cache prune` takes the files for leftovers.
    if not (ref := _repository(name) / "refs" / "main").exists():
        ref.parent.mkdir(parents=True, exist_ok=True)
        ref.write_text(release.commit, "utf-8")
    (_repository(name) / _RECORD).write_text(json.dumps(asdict(release)), "utf-8")
    return release


def on_disk(name: str) -> Release | None:
    """As much of a model as any program has left in the hub's cache."""
    try:
        commit = (_repository(name) / "refs" / "main").read_text("utf-8").strip()
    except OSError, ValueError:
        return None
    folder = Release(name, commit, {}).folder
    files = (file for file in folder.rglob("*") if file.is_file())
    found = {file.relative_to(folder).as_posix(): File(file.stat().st_size) for file in files}
    return Release(name, commit, found) if found else None


@cache
def _pins() -> dict[str, Any]:
    return dict(json.loads(Path(__file__).with_name("pins.json").read_bytes()))


def _release(name: str, data: dict[str, Any]) -> Release:
    return Release(name, data["commit"], {key: File(**f) for key, f in data["files"].items()})


def _repository(name: str) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")

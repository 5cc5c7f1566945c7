"""Which commit of a model is used, and what its files must be."""

import json
import re
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

_COMMIT = re.compile(r"[0-9a-f]{40}")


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


def recorded(name: str, record: Path) -> Release | None:
    """What `first_seen` wrote."""
    try:
        return _release(name, json.loads(record.read_bytes()))
    except OSError, ValueError, LookupError, TypeError:
        return None


def first_seen(name: str, record: Path) -> Release:
    """The release in `record`; or else the newest, which is written there."""
    if known := recorded(name, record):
        return known
    from huggingface_hub import model_info

    info = model_info(name, files_metadata=True, timeout=30)
    if not (info.sha and _COMMIT.fullmatch(info.sha)):
        raise ValueError("the hub names no commit")
    files = {
        file.rfilename: File(file.size, file.lfs.sha256 if file.lfs else "")
        for file in info.siblings or ()
        if file.size is not None
    }
    release = Release(name, info.sha, files)
    record.write_text(json.dumps(asdict(release)), "utf-8")
    # Without a ref, `hf cache prune` takes the files for leftovers.
    if not (ref := _repository(name) / "refs" / "main").exists():
        ref.parent.mkdir(parents=True, exist_ok=True)
        ref.write_text(release.commit, "utf-8")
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

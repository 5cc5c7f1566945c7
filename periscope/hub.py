"""Fetch a model by name once, prepare it for use, and from then on work offline."""

import io
import shutil
from collections.abc import Callable, Sequence
from hashlib import file_digest, sha1
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from periscope.errors import EngineError

_LAYOUT = "1"  # raise this when `prepare` writes something else


def prepared(
    name: str,
    files: Sequence[str],
    prepare: Callable[[Path, Path], None],
    report: Callable[[str], None],
    vet: Callable[[Path], None] = lambda _: None,
) -> Path:
    """The folder that `prepare(source, target)` fills from a hub model or a local folder. Blocks.

    `vet` is shown the first of the files, and may raise before the rest is downloaded.
    """
    local = Path(name).expanduser()
    stamp = _stamp(local, files) if local.is_absolute() or name.startswith(".") else ""
    folder = folder_of(stamp or name)
    if digest(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _lock(folder, name, report):
            if not digest(folder):
                source = local if stamp else _download(name, files, report, vet)
                vet(source / files[0])
                report(f"preparing {name}")
                draft = folder.with_name(f"{folder.name}.draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                prepare(source, draft)
                (draft / "revision").write_text(f"{stamp or source.name}/{_LAYOUT}", "utf-8")
                with (source / files[-1]).open("rb") as last:
                    (draft / "digest").write_text(file_digest(last, "sha256").hexdigest(), "utf-8")
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
    except OSError as error:
        raise EngineError(
            f"Cannot store {name} in {folder.parent}: {error}. Free some space or set HF_HOME."
        ) from error
    return folder


def folder_of(name: str) -> Path:
    """Where a prepared model is kept: beside the hub's own cache, which HF_HOME moves."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "periscope", _LAYOUT, name.replace("/", "--"))


def revision(folder: Path) -> str:
    """What a prepared model was made from, or "" if it is not there."""
    return _text(folder / "revision")


def digest(folder: Path) -> str:
    """The SHA-256 of the last of its source files, the weights; or "" if it is not there."""
    return _text(folder / "digest")


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8") if file.exists() else ""


def _lock(folder: Path, name: str, report: Callable[[str], None]) -> Any:
    lock = FileLock(folder.with_name(f"{folder.name}.lock"))
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        report(f"waiting for another call's download of {name}")
        return lock.acquire()


def _stamp(folder: Path, files: Sequence[str]) -> str:
    try:
        stats = [(folder / file).stat() for file in files]
    except OSError as error:
        raise EngineError(f"A model folder needs {', '.join(files)}: {error}") from error
    state = (str(folder.resolve()), [(stat.st_size, stat.st_mtime_ns) for stat in stats])
    return sha1(repr(state).encode()).hexdigest()


def _download(
    name: str, files: Sequence[str], report: Callable[[str], None], vet: Callable[[Path], None]
) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Progress(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            shown = options | {"disable": False, "file": io.StringIO()}
            super().__init__(*args, **shown)  # type: ignore[no-untyped-call]

        def display(self, *_: Any, **__: Any) -> None:
            if self.total and self.total > 1e7:
                left = (self.total - self.n) / (self.format_dict["rate"] or float("inf"))
                size = f"{self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB"
                report(f"downloading {name}: {size}" + (f", {left:.0f} s left" if left else ""))

    report(f"downloading {name}")
    try:
        folder = Path(hf_hub_download(name, files[0])).parent
        vet(folder / files[0])
        for file in files[1:]:
            hf_hub_download(name, file, revision=folder.name, tqdm_class=Progress)
    except EngineError:
        raise
    except Exception as error:  # the hub's errors, its HTTP client's and the disk's share no base
        cause = str(error).strip().partition("\n")[0][:200]
        raise EngineError(
            f"Cannot download {name} from Hugging Face ({cause}). "
            "Check the model's name and the network: the first use needs both."
        ) from error
    return folder

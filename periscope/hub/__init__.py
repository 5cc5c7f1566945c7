"""Fetch a model by name once, prepare it for use, and from then on work offline."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha1
from pathlib import Path

from filelock import FileLock, Timeout

from periscope import native
from periscope.errors import EngineError
from periscope.hub import releases, seals, selection
from periscope.hub.releases import Release
from periscope.hub.transfer import WrongContentError, download, lacking, sha256

_LAYOUT = "1"  # raise this when `prepare` writes something else
type Report = Callable[[str], None]


def prepared(
    name: str,
    files: Sequence[str],
    prepare: Callable[[Path, Path], None],
    report: Report,
    vet: Callable[[Path], None] = lambda _: None,
) -> Path:
    """The folder that `prepare(source, target)` fills from a hub model or a local folder. Blocks.

    `vet` is shown the first of the files, and may raise before the rest is downloaded.
    """
    local = Path(name).expanduser()
    stamp = _stamp(local, files) if local.is_absolute() or name.startswith(".") else ""
    folder = folder_of(stamp or name)
    if seals.is_sealed(folder) and seals.is_whole(folder) and _is_current(name, folder):
        return folder
    try:
        with _lock(folder, name, report):
            if seals.is_whole(folder) and _is_current(name, folder):
                _adopt(name, folder, local if stamp else None, files[-1])
                return folder
            if folder.exists() and not seals.is_whole(folder):
                report(f"replacing a damaged copy of {name}")
            source = local if stamp else _source(name, files, report, vet)
            report(f"preparing {name}")
            draft = _beside(folder, "draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            with _converting(name, source), native.loading():
                vet(source / files[0])
                prepare(source, draft)
            (draft / "revision").write_text(f"{stamp or source.name}/{_LAYOUT}", "utf-8")
            (draft / "digest").write_text(sha256(source / files[-1]), "utf-8")
            seals.seal(draft)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
    except EngineError:
        if not seals.is_whole(folder):  # else an older release, or a folder that is read-only
            raise
    return folder


def snapshot(name: str, report: Report) -> Path:
    """A folder with all that a model server needs of a hub model; or the local folder. Blocks."""
    if (local := Path(name).expanduser()).is_dir():
        return local
    if local.is_absolute() or name.startswith("."):
        raise EngineError(f"{name} is not a folder. Name a model's folder, or one on Hugging Face.")

    def fetch(release: Release) -> Path:
        download(release, lacking(release, selection.settings(release)), report)
        download(release, lacking(release, selection.weights(release)), report)
        return release.folder

    if folder := _complete(releases.recorded(name)):
        return folder
    with _lock(folder_of(name), name, report):
        try:
            with _downloading(name):
                return fetch(releases.first_seen(name))
        except EngineError:
            here = None if releases.recorded(name) else releases.on_disk(name)
            if here and selection.has_basics(here) and _complete(here):
                return here.folder
            raise


def discard_damaged(report: Report) -> None:
    """Read every byte of every prepared model, and remove those that have changed."""
    for folder in folder_of("").glob("*/"):
        is_done = folder.suffix != ".draft" and seals.is_sealed(folder)
        if is_done and not seals.is_whole(folder, hashed=True):
            report(f"removing a damaged copy of {folder.name.replace('--', '/')}")
            shutil.rmtree(folder, ignore_errors=True)


def folder_of(name: str) -> Path:
    """Where a prepared model is kept: beside the hub's own cache, which HF_HOME moves."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "periscope", _LAYOUT, name.replace("/", "--"))


def revision(folder: Path) -> str:
    """What a prepared model was made from, or "" if it is not there."""
    return _text(folder / "revision")


def digest(folder: Path) -> str:
    """The SHA-256 of the last of its source files, the weights; or "" if it is not there."""
    if known := _text(folder / "digest"):
        return known
    name = folder.name.replace("--", "/")
    pin = releases.pinned(name)
    return list(pin.files.values())[-1].sha256 if pin and _is_current(name, folder) else ""


def _text(file: Path) -> str:
    return file.read_text("utf-8", errors="replace") if file.exists() else ""


def _beside(folder: Path, suffix: str) -> Path:
    return folder.with_name(f"{folder.name}.{suffix}")


def _is_current(name: str, folder: Path) -> bool:
    pin = releases.pinned(name)
    return not pin or revision(folder) == f"{pin.commit}/{_LAYOUT}"


def _adopt(name: str, folder: Path, local: Path | None, weights: str) -> None:
    """Give a folder from before there were seals and digests what it lacks."""
    if seals.is_sealed(folder):
        return
    known = digest(folder)
    source = local or Release(name, revision(folder).partition("/")[0], {}).folder
    if not known and (source / weights).is_file():
        known = sha256(source / weights)
    (folder / "digest").write_text(known, "utf-8")
    seals.seal(folder)


def _stamp(folder: Path, files: Sequence[str]) -> str:
    try:
        stats = [(folder / file).stat() for file in files]
    except OSError as error:
        raise EngineError(f"A model folder needs {', '.join(files)}: {error}") from error
    state = (str(folder.resolve()), [(stat.st_size, stat.st_mtime_ns) for stat in stats])
    return sha1(repr(state).encode()).hexdigest()


def _source(name: str, files: Sequence[str], report: Report, vet: Callable[[Path], None]) -> Path:
    """The folder of the hub's cache with these files, each checked."""
    release = releases.pinned(name)
    try:
        with _downloading(name):
            if not (release and release.files.keys() >= set(files)):
                release = releases.first_seen(name)
    except EngineError:
        release = releases.on_disk(name)
        if not (release and release.files.keys() >= set(files)):
            raise
    for step in (files[:1], files[1:]):
        if absent := [file for file in step if file not in release.files]:
            raise EngineError(
                f"{name} has no {' and no '.join(absent)}, which the embedded engine needs. "
                "Serve it with vLLM, llama-server or Ollama, and set PERISCOPE_URL."
            )
        with _downloading(name):
            download(release, lacking(release, step, hashed=True), report)
        with _converting(name, release.folder):
            vet(release.folder / files[0])
    return release.folder


def _complete(release: Release | None) -> Path | None:
    """Its folder, if that lacks nothing that a model server needs."""
    with suppress(EngineError, ValueError, LookupError):
        if release:
            for needed in (selection.settings, selection.weights):
                if lacking(release, needed(release)):
                    return None
            return release.folder
    return None


@contextmanager
def _lock(folder: Path, name: str, report: Report) -> Iterator[None]:
    """One writer at a time for a model, among all processes."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(_beside(folder, "lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            report(f"waiting for another call's download of {name}")
            held = lock.acquire()
        with held:
            yield
    except OSError as error:
        raise EngineError(
            f"Cannot store {name} in {folder.parents[3]}: {error}. Free some space or set HF_HOME, "
            "then run `periscope fetch`."
        ) from error


@contextmanager
def _downloading(name: str) -> Iterator[None]:
    from huggingface_hub.errors import OfflineModeIsEnabled

    try:
        yield
    except Exception as error:  # the hub's errors and its HTTP client's share no base
        if isinstance(error, EngineError) or (isinstance(error, OSError) and error.errno):
            raise
        status = getattr(getattr(error, "response", None), "status_code", 0)
        if status == 404 or isinstance(error, WrongContentError):
            releases.forget(name)  # the hub no longer has that commit
        way_out = (
            "Run `periscope fetch` once with a network: it goes on where a download stopped. "
            "For a machine with none, run it on another with the same settings, and copy its "
            f"Hugging Face folder (HF_HOME) to {folder_of(name).parents[3]}."
        )
        if status in (401, 403, 404) or isinstance(error, ValueError):
            way_out = (
                "Check the model's name, and set HF_TOKEN if it is gated or private. "
                "Then run `periscope fetch`."
            )
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
        if isinstance(error, OfflineModeIsEnabled):
            cause = "HF_HUB_OFFLINE is set"
        raise EngineError(
            f"Cannot download {name} from Hugging Face ({cause}). {way_out}"
        ) from error


@contextmanager
def _converting(name: str, source: Path) -> Iterator[None]:
    try:
        yield
    except EngineError, OSError:
        raise
    except Exception as error:  # each file's parser has errors of its own
        raise EngineError(
            f"Cannot read {name} ({type(error).__name__}: {str(error)[:200]}). If a file in "
            f"{source} is damaged, replace it, or delete it and run `periscope fetch`."
        ) from error

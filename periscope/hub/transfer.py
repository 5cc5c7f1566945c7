"""Download files of a release into the hub's cache, going on from where the last try stopped.

`hf_hub_download` throws a partial file away, so on a slow line a large one may never arrive.
"""

import errno
import io
import os
import shutil
import time
from collections.abc import Callable, Iterable
from functools import partial
from hashlib import file_digest
from pathlib import Path
from typing import Any

from periscope.hub.releases import Release

_WORTH_REPORTING = 10**7  # bytes


class WrongContentError(Exception):
    """The hub sent something else than the release's file."""

    def __init__(self, release: Release, file: str) -> None:
        super().__init__(f"{file} is not that of commit {release.commit[:7]}")


def sha256(path: Path) -> str:
    """The file's SHA-256."""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def lacking(release: Release, files: Iterable[str], *, hashed: bool = False) -> list[str]:
    """The files that are not there or have the wrong size; or if `hashed`, the wrong content."""
    return [file for file in files if not _is_sound(release.folder / file, release, file, hashed)]


def download(release: Release, files: list[str], report: Callable[[str], None]) -> None:
    """Fetch the files, or replace them. The caller holds the model's lock."""
    if not files:
        return
    report(f"downloading {release.name}")
    parts = {file: _part(release, file) for file in files}
    total = sum(release.files[file].size for file in files)
    before, began = sum(_size(part) for part in parts.values()), time.monotonic()
    done = before
    release.folder.mkdir(parents=True, exist_ok=True)
    if total - before > shutil.disk_usage(release.folder).free:
        raise OSError(errno.ENOSPC, f"it needs {(total - before) / 1e6:,.0f} MB more")

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if total > _WORTH_REPORTING and done > before:
            left = max(total - done, 0) * (time.monotonic() - began) / (done - before)
            sizes = f"{min(done, total) / 1e6:.0f} of {total / 1e6:.0f} MB"
            report(f"downloading {release.name}: {sizes}, {left:.0f} s left")

    for file, part in parts.items():
        resumed = _size(part) > 0
        _complete(release, file, part, advance)
        sound = _is_sound(part, release, file, hashed=True)
        if resumed and not sound:  # the first half may be to blame
            part.unlink()
            _complete(release, file, part, advance)
            sound = _is_sound(part, release, file, hashed=True)
        if not sound:
            part.unlink()
            raise WrongContentError(release, file)
        (release.folder / file).parent.mkdir(exist_ok=True)
        part.replace(release.folder / file)


def _part(release: Release, file: str) -> Path:
    """Named as the hub's own leftovers are, so that its tools clear it away."""
    name = f"{release.commit[:12]}-{file.replace('/', '--')}.incomplete"
    return release.folder.parents[1] / "blobs" / name


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _is_sound(path: Path, release: Release, file: str, hashed: bool) -> bool:
    expected = release.files[file]
    if not path.is_file() or path.stat().st_size != expected.size:
        return False
    return not (hashed and expected.sha256) or sha256(path) == expected.sha256


def _complete(release: Release, file: str, part: Path, advance: Callable[[int], None]) -> None:
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
    from huggingface_hub.utils.tqdm import tqdm

    class Progress(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            hidden = options | {"disable": True, "file": io.StringIO()}
            super().__init__(*args, **hidden)  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            advance(int(n or 0))

    url, size = _url(release, file), release.files[file].size
    part.parent.mkdir(exist_ok=True)
    with part.open("ab") as sink:
        if sink.tell() < size:
            http_get(
                url,
                sink,
                resume_size=sink.tell(),
                headers=build_hf_headers(),
                expected_size=size,
                tqdm_class=Progress,
            )
        sink.flush()
        os.fsync(sink.fileno())


def _url(release: Release, file: str) -> str:
    """Asks for the file's headers, since that fails at once where a download would try again."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    # Not HF_HUB_ETAG_TIMEOUT: some set that to years, which overflows the HTTP client's timer.
    ask = partial(get_hf_file_metadata, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)
    url = hf_hub_url(release.name, file, revision=release.commit)
    try:
        found = ask(url)
    except HfHubHTTPError as error:
        # A mirror may hold only the newest commit. Its file will do if the content is the same.
        if error.response.status_code != 404 or not release.files[file].sha256:
            raise
        found = ask(url := hf_hub_url(release.name, file))
    if found.size not in (None, release.files[file].size):
        raise WrongContentError(release, file)
    return url

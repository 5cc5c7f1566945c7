"""Tell whether a prepared folder still holds what was written to it."""

import json
import os
import struct
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from periscope.hub.transfer import sha256

_SEAL = "seal.json"  # each file's size, time and SHA-256


def seal(folder: Path) -> None:
    """Record the files, once they have reached the disk."""
    record = {}
    for file in folder.iterdir():
        if file.is_file() and not file.name.startswith((_SEAL, ".")):
            with file.open("r+b") as written:
                os.fsync(written.fileno())
            record[file.name] = [*_state(file), sha256(file)]
    _write(folder, record)


def is_sealed(folder: Path) -> bool:
    """False for a folder from before there were seals."""
    return (folder / _SEAL).exists()


def is_whole(folder: Path, *, hashed: bool = False) -> bool:
    """Unless `hashed`, a file is read only if its time has changed, as it does in a copy."""
    try:
        if not is_sealed(folder):
            _parse(folder)
            return True
        record = json.loads((folder / _SEAL).read_bytes())
        now = {name: [*_state(folder / name), old[2]] for name, old in record.items()}
        for name, (size, _, digest) in record.items():
            doubted = hashed or now[name] != record[name]
            if now[name][0] != size or (doubted and sha256(folder / name) != digest):
                return False
    except OSError, ValueError, LookupError, EOFError, struct.error:
        return False
    if now != record:
        with suppress(OSError):
            _write(folder, now)
    return True


def _state(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _write(folder: Path, record: object) -> None:
    draft = folder / f"{_SEAL}.{os.urandom(4).hex()}"
    draft.write_text(json.dumps(record), "utf-8")
    draft.replace(folder / _SEAL)


def _parse(folder: Path) -> None:
    """Raise if a folder with no seal lacks a file, or has one that stops short."""
    if "/" not in (folder / "revision").read_text("utf-8"):
        raise EOFError
    if (folder / "tokens.json").exists():
        json.loads((folder / "tokens.json").read_bytes())
        return
    source = json.loads((folder / "source.json").read_bytes())
    vocabulary = "shared_vocabulary" if source["model_type"] == "t5" else "vocabulary"
    for name in ("config", "tokenizer", vocabulary):
        json.loads((folder / f"{name}.json").read_bytes())
    if (folder / "head.npy").exists() or "SequenceClassification" in str(source):
        np.load(folder / "head.npy")
    with (folder / "model.bin").open("rb") as model:
        _skim(model)


def _skim(model: BinaryIO) -> None:
    """Step through a CTranslate2 model to its last byte."""

    def number(form: str) -> int:
        return int(struct.unpack(form, model.read(struct.calcsize(form)))[0])

    def skip(form: str, width: int = 1, after: int = 0) -> None:
        """Pass a length, that many items, and `after` more bytes."""
        model.seek(number(form) * width + after, os.SEEK_CUR)

    model.seek(4)  # the format's version
    skip("H", after=4)  # the model's name and revision
    for _ in range(number("I")):
        skip("H")  # a tensor's name
        skip("B", 4, after=1)  # its shape and type
        skip("I")  # its data
    for _ in range(2 * number("I")):
        skip("H")  # an alias, or what it stands for
    if model.tell() != os.fstat(model.fileno()).st_size:
        raise EOFError

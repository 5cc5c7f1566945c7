"""The NVIDIA cards that this process may use, as `nvidia-smi` tells of them."""

import os
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_DEVICES = ("/dev/nvidiactl", "/dev/kfd", "/usr/lib/wsl/lib/libcuda.so")  # NVIDIA, AMD, WSL
_WSL_FOLDER = "/usr/lib/wsl/lib"  # only a login shell has it on PATH
_QUERY = "--query-gpu=index,uuid,memory.total,memory.free,compute_cap,name"
_ANSWER_SECONDS = 10  # an idle card wakes first, and a stuck driver never answers


@dataclass(frozen=True)
class Gpu:
    """One card. Memory is in bytes."""

    name: str
    total: int
    free: int
    capability: float
    uuid: str = ""


def is_present() -> bool:
    """Whether there is a GPU of any make that CUDA_VISIBLE_DEVICES does not hide."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and any(Path(path).exists() for path in _DEVICES)


def visible() -> list[Gpu]:
    """Those that CUDA_VISIBLE_DEVICES allows. A card whose memory is not told is left out."""
    rows = [[cell.strip() for cell in line.split(",", 5)] for line in _listing().splitlines()]
    rows = [row for row in rows if len(row) == 6]
    if (allowed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        rows = _named(rows, allowed)
    gpus = []
    for _, uuid, total, free, capability, name in rows:
        with suppress(ValueError):  # "[N/A]", where the memory is shared with the CPU
            gpus.append(Gpu(name, int(total) << 20, int(free) << 20, float(capability), uuid))
    return gpus


def _named(rows: list[list[str]], allowed: str) -> list[list[str]]:
    """By number or by the start of a UUID. As in CUDA, the list ends at a name that is no card."""
    named = []
    for name in map(str.strip, allowed.split(",")):
        is_uuid = name.startswith("GPU-")
        found = [row for row in rows if (row[1].startswith(name) if is_uuid else row[0] == name)]
        if len(found) != 1:
            break
        named += found
    return named


def _listing() -> str:
    program = shutil.which("nvidia-smi") or shutil.which("nvidia-smi", path=_WSL_FOLDER)
    if program:
        with suppress(OSError, subprocess.SubprocessError):
            return subprocess.check_output(
                [program, _QUERY, "--format=csv,noheader,nounits"],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_ANSWER_SECONDS,
            ).decode(errors="replace")
    return ""

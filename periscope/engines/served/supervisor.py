"""Runs one vLLM for all its users, and stops it when the last has gone, however that one ended.

The system releases a file lock when its holder dies, so locks in one folder say who is alive:
each user holds one in `users/`, and the supervisor holds `running.lock`. Whoever joins, starts or
stops the server holds `gate.lock`. This file is also the supervisor's script, and so imports
nothing of Periscope.
"""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil
from filelock import BaseFileLock, FileLock, Timeout

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 3  # from SIGTERM to SIGKILL
_SPAWN_SECONDS = 30


@dataclass(frozen=True)
class Launch:
    """A command, and the variables to change for it."""

    command: list[str]
    env: dict[str, str]


@dataclass(frozen=True)
class Server:
    """A vLLM that was started, though it may not answer yet."""

    url: str
    key: str = field(repr=False)
    arguments: list[str]
    pid: int
    created: float


def log_path(folder: Path) -> Path:
    """Where the latest server's output is."""
    return folder / "vllm.log"


def new_user(folder: Path) -> BaseFileLock:
    """A lock that keeps the server running from `join` to `leave`."""
    return _lock(folder / "users" / f"{secrets.token_hex(8)}.lock")


def join(folder: Path, user: BaseFileLock, launch: Callable[[], Launch]) -> Server | None:
    """Become a user, and start the server unless it runs. None if it ended at once.

    `launch` is called only when any earlier server has given its memory back.
    """
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    (folder / "users").mkdir(exist_ok=True)
    with _lock(folder / "gate.lock"):
        if not user.is_locked:
            user.acquire()
        if not _is_held(folder / "running.lock"):
            _clear(folder)
            _spawn(folder, launch())
        return _recorded(folder)


def leave(folder: Path, user: BaseFileLock) -> None:
    """Stop being a user."""
    user.release(force=True)
    with suppress(OSError), _lock(folder / "gate.lock"):
        if not _is_held(folder / "running.lock"):
            _clear(folder)


def is_running(folder: Path, server: Server) -> bool:
    """Whether this server is still the one under supervision."""
    return _recorded(folder) == server and _is_held(folder / "running.lock")


def has_server(folder: Path) -> bool:
    """Whether a server of this folder is alive, with or without its supervisor."""
    server = _recorded(folder)
    try:
        return server is not None and psutil.Process(server.pid).create_time() == server.created
    except psutil.Error:
        return False


def _lock(path: Path) -> BaseFileLock:
    return FileLock(path, mode=0o600, thread_local=False)


def _is_held(path: Path) -> bool:
    try:
        with _lock(path).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _recorded(folder: Path) -> Server | None:
    try:
        return Server(**json.loads((folder / "server.json").read_bytes()))
    except OSError, ValueError, TypeError:
        return None


def _spawn(folder: Path, launch: Launch) -> None:
    with open(log_path(folder), "wb", opener=_private) as log:
        # -P: neither this folder nor the working one may shadow a module.
        script = [sys.executable, "-P", __file__, str(folder), *launch.command]
        # Returns when the supervisor closes the pipe, having recorded the server.
        subprocess.run(
            script,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | launch.env,
            start_new_session=True,
            timeout=_SPAWN_SECONDS,
            check=False,
        )


def _clear(folder: Path) -> None:
    """Stop the server that a killed supervisor has left behind, and forget it."""
    if (server := _recorded(folder)) and has_server(folder):
        _stop(server.pid)
    (folder / "server.json").unlink(missing_ok=True)


def _stop(pid: int) -> None:
    """End a server's whole process group: its workers hold the GPU."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGTERM)
        with suppress(psutil.Error):
            psutil.Process(pid).wait(_GRACE_SECONDS)
        os.killpg(pid, signal.SIGKILL)
    deadline = time.monotonic() + _GRACE_SECONDS
    while _has_members(pid) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def _has_members(group: int) -> bool:
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == group and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                return True
    return False


def _has_users(folder: Path) -> bool:
    for path in (folder / "users").glob("*.lock"):
        if _is_held(path):
            return True
        path.unlink(missing_ok=True)
    return False


def _supervise(folder: Path, command: list[str]) -> None:
    running, gate = _lock(folder / "running.lock"), _lock(folder / "gate.lock")
    running.acquire()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    key = secrets.token_urlsafe(32)
    process = subprocess.Popen(
        [*command, "--host", "127.0.0.1", "--port", str(port)],
        stdout=sys.stderr,
        env={"VLLM_NO_USAGE_STATS": "1", **os.environ, "VLLM_API_KEY": key},
        start_new_session=True,
    )
    try:
        created = psutil.Process(process.pid).create_time()
        server = Server(f"http://127.0.0.1:{port}", key, command[1:], process.pid, created)
        with open(folder / "server.json", "w", encoding="utf-8", opener=_private) as file:
            json.dump(asdict(server), file)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # closes the pipe that `_spawn` reads
        while True:
            # Kept through the stop, so that a newcomer waits for the GPU to be free.
            gate.acquire()
            if process.poll() is not None or not _has_users(folder):
                break
            gate.release()
            time.sleep(_POLL_SECONDS)
    finally:
        _stop(process.pid)
        (folder / "server.json").unlink(missing_ok=True)
        running.release()


# The fork leaves the first user's process tree, which a client may kill whole.
if __name__ == "__main__" and os.fork() == 0:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    _supervise(Path(sys.argv[1]), sys.argv[2:])

"""Converters run in a process of their own, which a file may crash, hang or fill."""

import faulthandler
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import Any, BinaryIO

import psutil

from periscope.documents.blocks import Block
from periscope.documents.limits import MB
from periscope.documents.readers.faults import TOO_LARGE, parsing
from periscope.errors import UnreadableError
from periscope.settings import Settings

POLL_SECONDS = 0.03  # in which a converter takes some tens of megabytes at most
_GRACE_SECONDS = 5


class CrashError(UnreadableError):
    """The cause may lie outside the file, so it is worth another try in the next call."""


class Worker:
    """Started when first needed, and again after a file has ended it. For one thread."""

    def __init__(self, settings: Settings, tick: Callable[[], None]) -> None:
        """`tick` is called while waiting, and may raise to cancel."""
        self._settings = settings
        self._tick = tick
        self._process: subprocess.Popen[bytes] | None = None
        self._pipe = ThreadPoolExecutor(1)
        self._sent: bytes | None = None

    def close(self) -> None:
        """End the process, if there is one."""
        self._stop()
        self._pipe.shutdown()

    def read(self, reader: str, data: bytes, *more: int, seconds: float) -> list[Any]:
        """What `read` of a module in `readers` gives: blocks, or the definitions in code.

        A file that fails raises UnreadableError.
        """
        process = self._process = self._process or _start()
        request = reader, None if data is self._sent else data, more, seconds
        self._sent = data  # so that a scan is sent once, not for each of its pages
        try:
            outcome = self._wait(self._pipe.submit(_ask, process, request), process.pid, seconds)
        except BaseException:
            self._stop()
            raise
        if isinstance(outcome, str):
            raise UnreadableError(outcome)
        return outcome

    def _wait(
        self, answer: Future[list[Block] | str], pid: int, seconds: float
    ) -> list[Block] | str:
        deadline, most = time.monotonic() + seconds, self._settings.convert_mb
        while wait([answer], POLL_SECONDS).not_done:
            self._tick()
            if time.monotonic() > deadline:
                raise UnreadableError(
                    f"takes over {seconds:,.0f} s to convert; "
                    "raise PERISCOPE_CONVERT_SECONDS to read it"
                )
            if _memory(pid) > most * MB:
                raise UnreadableError(
                    f"takes over {most:,} MB to convert; raise PERISCOPE_CONVERT_MB to read it"
                )
        try:
            return answer.result()
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise CrashError("crashed its converter, or ran it out of memory") from error

    def _stop(self) -> None:
        if process := self._process:
            process.kill()
            with suppress(OSError), process:  # which closes its pipes, and waits for it
                pass
        self._process = self._sent = None


def _start() -> subprocess.Popen[bytes]:
    # -P keeps the working directory, which may be a stranger's repository, out of the imports.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
    )


def _ask(process: subprocess.Popen[bytes], request: object) -> list[Block] | str:
    assert process.stdin and process.stdout
    pickle.dump(request, process.stdin)
    process.stdin.flush()
    outcome: list[Block] | str = pickle.load(process.stdout)
    return outcome


def _memory(pid: int) -> int:
    try:
        process = psutil.Process(pid)
        # On Windows, a virtual environment's python.exe only launches the real one.
        family = [process, *(process.children() if os.name == "nt" else ())]
        return sum(each.memory_info().rss for each in family)
    except psutil.Error:
        return 0


def _listen(pipe: BinaryIO, requests: SimpleQueue[Any]) -> None:
    """End the process as soon as the server has, even in the middle of a file."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _serve() -> None:
    pipe, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # On Windows, a library that looks at stdin as it loads would wait for the pending read.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a library's prints must not reach the answers
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[pipe, requests], daemon=True).start()
    data = b""
    while True:
        reader, sent, more, seconds = requests.get()
        data = data if sent is None else sent
        # A thread in C ends a converter that hangs with Python's lock, if the server is gone.
        faulthandler.dump_traceback_later(seconds + _GRACE_SECONDS, exit=True)
        outcome: list[Block] | str
        try:
            with parsing():
                module = import_module(f"periscope.documents.readers.{reader}")
                outcome = list(module.read(data, *more))
        except UnreadableError as error:
            outcome = str(error)
        except MemoryError:
            outcome = TOO_LARGE
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(outcome, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()

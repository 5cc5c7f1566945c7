"""Several workers, so that the next files are converted on the other cores."""

import os
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import Any

from periscope.documents.worker import Worker
from periscope.settings import Settings

_MOST = 4  # the process that takes in their results keeps up with no more


class Workers:
    """A process is started only when the others are all busy."""

    def __init__(self, settings: Settings) -> None:
        self.count = count = min(os.process_cpu_count() or 1, _MOST)
        self._threads = ThreadPoolExecutor(count)
        self._is_closed = False
        self._idle = LifoQueue[Worker]()
        for _ in range(count):
            self._idle.put(Worker(settings, self._check))

    def begin(self, reader: str, data: bytes, *more: int, seconds: float) -> Future[list[Any]]:
        """As `Worker.read`, once one is free."""

        def read() -> list[Any]:
            worker = self._idle.get()
            try:
                return worker.read(reader, data, *more, seconds=seconds)
            finally:
                self._idle.put(worker)

        return self._threads.submit(read)

    def close(self) -> None:
        """Give up what is not done, and end the processes."""
        self._is_closed = True
        self._threads.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._idle.get().close()

    def _check(self) -> None:
        if self._is_closed:
            raise CancelledError

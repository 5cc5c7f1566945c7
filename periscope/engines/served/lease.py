"""A hold on something that is let go after a time without use."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Lease:
    """Calls `release` when `seconds` have passed since the last use ended. With 0, never.

    The clock is a thread, because a program may run no event loop between its calls.
    """

    def __init__(self, seconds: float, release: Callable[[], None]) -> None:
        self._seconds = min(seconds, threading.TIMEOUT_MAX)
        self._release = release
        self._lock = threading.Lock()
        self._uses = 0
        self._timer: threading.Timer | None = None

    @contextmanager
    def used(self) -> Iterator[None]:
        """Nothing is released inside this."""
        with self._lock:
            self._uses += 1
        self.cancel()
        try:
            yield
        finally:
            with self._lock:
                self._uses -= 1
                if self._seconds and not self._uses:
                    self._timer = threading.Timer(self._seconds, self._expire)
                    self._timer.daemon = True
                    self._timer.start()

    def cancel(self) -> None:
        """Stop the clock until the next use has ended."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = None

    def _expire(self) -> None:
        with self._lock:
            if self._timer is threading.current_thread() and not self._uses:
                self._release()

"""Work in a thread cannot be stopped from outside, so long work asks whether it is still wanted."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import anyio

_WAIT_SECONDS = 0.05


def checkpoint() -> None:
    """Raise if the call for which this thread works has been cancelled."""
    with suppress(anyio.NoEventLoopError):  # it works for no call
        anyio.from_thread.check_cancelled()


def cancellable[T](steps: Iterable[T]) -> Iterator[T]:
    """With a checkpoint before each step."""
    for step in steps:
        checkpoint()
        yield step


@contextmanager
def holding(lock: threading.Lock) -> Iterator[None]:
    """As `with lock`, but the wait can be cancelled."""
    while not lock.acquire(timeout=_WAIT_SECONDS):
        checkpoint()
    try:
        yield
    finally:
        lock.release()

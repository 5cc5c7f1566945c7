"""Work in a thread cannot be stopped from outside, so long work asks whether it is still wanted."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import anyio
from anyio.lowlevel import RunVar

_WAIT_SECONDS = 0.05
# More than there are cores, so that a short call need not wait behind a few long ones.
_THREADS = 16
_limiter = RunVar[anyio.CapacityLimiter]("periscope's threads")


async def in_thread[*Ts, T](work: Callable[[*Ts], T], *arguments: *Ts) -> T:
    """A cancelled caller goes on at once, and the work ends at its next checkpoint.

    AnyIO's own threads are left free: MCP reads its messages in them, and so every cancellation.
    """
    if not _limiter.get(None):
        _limiter.set(anyio.CapacityLimiter(_THREADS))
    limiter = _limiter.get()
    return await anyio.to_thread.run_sync(work, *arguments, abandon_on_cancel=True, limiter=limiter)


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

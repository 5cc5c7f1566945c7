"""How hard to press a server, and how long to wait for it."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import anyio

from periscope.engines.served.faults import FROZEN, STALLED, FaultError

QUIET_SECONDS = 60.0  # with no probe completed for this long, a server has stalled
MOST_QUIET_SECONDS = 300.0  # even one that is known to be slow
PING_SECONDS = 8.0  # a server that is this late is pinged, and has as long again to reply
_REGROWTH = 0.1  # for each success, so a server at its limit refuses about one request in ten
_SLOWDOWN = 8  # the pace comes from short, partly cached prompts; long ones cost more a token


class Throttle:
    """Halves the requests in flight when the server is busy, and lets them grow back."""

    def __init__(self) -> None:
        self._limiter = anyio.CapacityLimiter(math.inf)
        self._limit = math.inf
        self._resume_at = 0.0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait for a place among the requests in flight."""
        async with self._limiter:
            while anyio.current_time() < self._resume_at:
                await anyio.sleep_until(self._resume_at)
            yield
            self._set(self._limit + _REGROWTH)

    def ease(self, retry_after: float) -> None:
        """Send fewer at once, and none until the time that the server asked for."""
        self._set(max(1, min(self._limit, (self._limiter.borrowed_tokens + 1) / 2)))
        self._resume_at = max(self._resume_at, anyio.current_time() + retry_after)

    def _set(self, limit: float) -> None:
        if limit != math.inf:
            self._limit = limit
            self._limiter.total_tokens = int(limit)


class Watchdog:
    """Tells a stalled server from a slow one with a queue, by whether any probe completes.

    A frozen one is found sooner: it does not even reply to `ping`.
    """

    def __init__(self, ping: Callable[[], Awaitable[object]]) -> None:
        self._ping = ping
        self._pinging = anyio.Lock()
        self._alive_at = 0.0
        self._progress_at = 0.0
        self._seconds_per_byte = 0.0
        self._sizes: list[int] = []

    async def watch[T](self, send: Callable[[], Awaitable[T]], size: int, patient: bool) -> T:
        """Await a request of `size` bytes of model work, for as long as the server progresses."""
        sent_at = anyio.current_time()
        self._sizes.append(size)
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(self._cancel_when_quiet, sent_at, patient, group.cancel_scope)
                if not patient:
                    group.start_soon(self._fail_when_frozen, sent_at)
                result = await send()
                group.cancel_scope.cancel()
                return result
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            self._sizes.remove(size)
        quiet = anyio.current_time() - max(sent_at, self._progress_at)
        raise FaultError(STALLED, f"no answer for {quiet:.0f} s")

    def completed(self, sent_at: float, size: int) -> None:
        """Note that the model has finished a request."""
        now = anyio.current_time()
        # The slowest of late, because a hit in the prefix cache says nothing about a fresh span.
        pace = (now - max(sent_at, self._progress_at)) / size
        self._seconds_per_byte = max(pace, 0.95 * self._seconds_per_byte)
        self._progress_at = now

    def _allowed(self, least: float) -> float:
        expected = _SLOWDOWN * self._seconds_per_byte * max(self._sizes)
        return min(max(least, expected), MOST_QUIET_SECONDS)

    async def _fail_when_frozen(self, sent_at: float) -> None:
        while True:
            await anyio.sleep(PING_SECONDS)
            async with self._pinging:
                # Not before its work is due: a server with one thread replies to nothing meanwhile.
                since = max(sent_at, self._progress_at, self._alive_at)
                if anyio.current_time() - since < self._allowed(PING_SECONDS):
                    continue
                with anyio.move_on_after(PING_SECONDS):
                    await self._ping()
                    self._alive_at = anyio.current_time()
                if max(self._progress_at, self._alive_at) <= since:
                    quiet = anyio.current_time() - since
                    raise FaultError(FROZEN, f"no answer for {quiet:.0f} s, even to /health")

    async def _cancel_when_quiet(
        self, sent_at: float, patient: bool, scope: anyio.CancelScope
    ) -> None:
        while True:
            allowed = MOST_QUIET_SECONDS if patient else self._allowed(QUIET_SECONDS)
            left = max(sent_at, self._progress_at) + allowed - anyio.current_time()
            if left <= 0:
                return scope.cancel()
            await anyio.sleep(min(left, QUIET_SECONDS))

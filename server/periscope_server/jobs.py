"""Long calls. A call waits only so long; its work goes on, and the same call picks it up."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio.abc import TaskGroup

from periscope.results import Result
from periscope.watch import Watch

IDLE_SECONDS = 300  # several times the longest pause that an agent makes between polls
_PROGRESS_SECONDS = 1.0


@dataclass
class _Job:
    watch: Watch = field(default_factory=Watch)
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    ended: anyio.Event = field(default_factory=anyio.Event)
    outcome: Any = None
    waiting: int = 0
    asked: float = field(default_factory=time.monotonic)


class Jobs:
    """Runs work in `group`, once for each key."""

    def __init__(self, group: TaskGroup, idle_seconds: float = IDLE_SECONDS) -> None:
        self._group = group
        self._idle_seconds = idle_seconds
        self._jobs: dict[str, _Job] = {}

    async def call[R: Result](
        self,
        key: str,
        kind: type[R],
        work: Callable[[Watch], Awaitable[R]],
        wait_seconds: float,
        on_progress: Callable[[Watch], Awaitable[None]],
    ) -> R:
        """The result of `work`, or its best so far once `wait_seconds` have passed."""
        deadline = anyio.current_time() + wait_seconds
        if (job := self._jobs.get(key)) and await job.watch.outdated():
            self._forget(key, job)
        job = self._jobs.get(key) or self._start(key, work)
        job.waiting += 1
        try:
            with anyio.CancelScope(deadline=deadline):
                while not job.ended.is_set():
                    with anyio.move_on_after(_PROGRESS_SECONDS):
                        await job.ended.wait()
                    if not job.ended.is_set():
                        await on_progress(job.watch)
        except BaseException:  # cancelled, or the client has gone
            if job.waiting == 1:
                self._forget(key, job)
                job.scope.cancel()
            raise
        finally:
            job.waiting -= 1
            job.asked = time.monotonic()
        if not job.ended.is_set():
            return job.watch.partial(kind)
        self._forget(key, job)
        if isinstance(job.outcome, kind):
            return job.outcome
        raise job.outcome

    def _start(self, key: str, work: Callable[[Watch], Awaitable[Result]]) -> _Job:
        job = self._jobs[key] = _Job()

        async def finish() -> None:
            try:
                job.outcome = await work(job.watch)
            except Exception as error:  # raised in the call that picks the job up
                job.outcome = error
            job.ended.set()

        async def keep() -> None:
            with job.scope:
                async with anyio.create_task_group() as group:
                    group.start_soon(finish)
                    while job.waiting or time.monotonic() - job.asked < self._idle_seconds:
                        await anyio.sleep(self._idle_seconds / 10)
                    self._forget(key, job)
                    job.scope.cancel()

        self._group.start_soon(keep)
        return job

    def _forget(self, key: str, job: _Job) -> None:
        """No later call joins this job. It stops as soon as no call is waiting for it."""
        if self._jobs.get(key) is job:
            del self._jobs[key]
        if not job.waiting:
            job.scope.cancel()

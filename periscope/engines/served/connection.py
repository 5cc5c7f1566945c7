"""A link to a server, and what was learnt of its model, learnt anew when the model changes."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Protocol

import anyio

from periscope.engines.protocol import Report
from periscope.engines.served.link import Link
from periscope.errors import EngineError


class Learnt(Protocol):
    """What connecting found out."""

    @property
    def identity(self) -> str:
        """Under which the model's results are cached."""

    async def holds(self) -> bool:
        """Whether the server still describes its model as it did."""


class Connection[T: Learnt]:
    """`connect` recognises the server and tries its model. `stage` is reported meanwhile."""

    def __init__(
        self, link: Callable[[], Link], connect: Callable[[Link], Awaitable[T]], stage: str
    ) -> None:
        self.learnt: T | None = None
        self._open = link
        self._connect = connect
        self._stage = stage
        self._starting = anyio.Lock()
        self._link: Link | None = None

    async def start(self, report: Report = lambda _: None) -> T:
        """Connect; later, only check that nothing has changed."""
        link = self._link = self._link or self._open()
        # Outside the lock, so that callers do not wait in turn for a server that is down.
        if (learnt := self.learnt) and await learnt.holds():
            return learnt
        async with self._starting:
            if self.learnt is None or self.learnt is learnt:
                report(self._stage)
                self.learnt = await self._connect(link)
            return self.learnt

    @asynccontextmanager
    async def same_model(self) -> AsyncIterator[T]:
        """Fails at its end if the server went down meanwhile, and came back with another model."""
        learnt = self.learnt or await self.start()
        link = self._link
        assert link
        outages = link.outages
        yield learnt
        if link.outages != outages and (await self.start()).identity != learnt.identity:
            raise EngineError(f"{link} came back with another model. Call again.")

    async def aclose(self) -> None:
        """The server is left running."""
        link, self._link, self.learnt = self._link, None, None
        if link:
            await link.aclose()

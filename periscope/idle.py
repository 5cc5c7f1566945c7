"""While no call is running, embed what was last asked about, for the questions to come."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from periscope.documents.corpus import Corpus
from periscope.search.vectors import MAX_CHARACTERS, Vectors

log = logging.getLogger(__name__)
_PAUSE_SECONDS = 0.5  # calls come in bursts, and the next should find the cores free


class IdleWork:
    """It gives way to any call, and stops `seconds` after the last."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._calls = 0
        self._last_call = 0.0
        self._wanted: tuple[Corpus, Vectors] | None = None
        self._asked = anyio.Event()
        self._scope = anyio.CancelScope()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For as long as a call runs."""
        self._calls += 1
        try:
            yield
        finally:
            self._calls -= 1
            self._last_call = time.monotonic()

    def want(self, corpus: Corpus, vectors: Vectors) -> None:
        """Work on this text next."""
        if self._seconds and corpus.lengths.sum() <= MAX_CHARACTERS:
            self._wanted = corpus, vectors
            self._scope.cancel()
            self._asked.set()

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            await self._asked.wait()
            assert self._wanted
            self._asked, (corpus, vectors), self._wanted = anyio.Event(), self._wanted, None
            with anyio.CancelScope() as self._scope:
                try:
                    await self._turn(0)
                    await vectors.start(lambda _: None)
                    missing = await anyio.to_thread.run_sync(vectors.missing, corpus)
                    await vectors.fill(missing, self._turn)
                except Exception as error:  # nobody waits for this work, so it may not end a server
                    log.warning("Embedding ahead of time failed: %r", error)

    async def _turn(self, _: int) -> None:
        while self._calls or time.monotonic() - self._last_call < _PAUSE_SECONDS:
            await anyio.sleep(_PAUSE_SECONDS / 5)
        if time.monotonic() - self._last_call > self._seconds:
            self._scope.cancel()

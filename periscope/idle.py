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

    def __init__(self, vectors: Vectors, seconds: float) -> None:
        self._vectors = vectors
        self._seconds = seconds
        self._calls = 0
        self._last_call = 0.0
        self._corpus: Corpus | None = None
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

    def want(self, corpus: Corpus) -> None:
        """Work on this text next."""
        if self._seconds and corpus.lengths.sum() <= MAX_CHARACTERS:
            self._corpus = corpus
            self._scope.cancel()
            self._asked.set()

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            await self._asked.wait()
            self._asked, corpus, self._corpus = anyio.Event(), self._corpus, None
            assert corpus
            with anyio.CancelScope() as self._scope:
                try:
                    await self._turn(0)
                    await self._vectors.start(lambda _: None)
                    missing = await anyio.to_thread.run_sync(self._vectors.missing, corpus)
                    await self._vectors.fill(missing, self._turn)
                except Exception as error:  # nobody waits for this work, so it may not end a server
                    log.warning("Embedding ahead of time failed: %r", error)

    async def _turn(self, _: int) -> None:
        while self._calls or time.monotonic() - self._last_call < _PAUSE_SECONDS:
            await anyio.sleep(_PAUSE_SECONDS / 5)
        if time.monotonic() - self._last_call > self._seconds:
            self._scope.cancel()

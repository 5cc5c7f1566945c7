"""The scout that finds what is said in other words, by embedding every sentence."""

import logging
import time
from collections.abc import Sequence

import anyio
import numpy as np

from periscope.documents.corpus import Corpus
from periscope.engines.protocol import Report
from periscope.errors import EngineError
from periscope.search.scouts import nearby
from periscope.search.state import State
from periscope.search.vectors import Vectors

log = logging.getLogger(__name__)


class Meaning:
    """Its price is the text that is not embedded yet. Making one reads the cache: use a thread.

    For each chunk, less the mean of all chunks, so that zero stands for "not known":

    topic         its cosine with the question
    nearest       that of its nearest sentence
    topic_nearby  that of the chunks around it

    The cosines of an embedder that the weights were not `fitted` on are scaled to match.
    """

    signals = frozenset(("topic", "nearest", "topic_nearby"))

    def __init__(self, corpus: Corpus, vectors: Vectors, *, fitted: bool = True) -> None:
        self._fitted = fitted
        self._corpus = corpus
        self._vectors = vectors
        missing = (np.diff(document.bounds).sum() for document in vectors.missing(corpus))
        self.characters = self.unread = float(sum(missing))
        self._began = 0.0

    def planned_seconds(self) -> float:
        """At the embedder's fixed speed."""
        return self.unread / self._vectors.characters_per_second

    def seconds_left(self) -> float:
        """At the speed measured, once there is one."""
        done = self.characters - self.unread
        seconds = time.monotonic() - self._began
        return self.unread * seconds / done if done else self.planned_seconds()

    async def look(self, states: Sequence[State], report: Report) -> None:
        """Embed what is missing and compare. Without the embedder, the sweep does the finding."""
        corpus, vectors = self._corpus, self._vectors
        try:
            await vectors.start(report)
        except EngineError as error:
            log.warning("Searching without embeddings: %s", error)
            self.unread = 0
            return
        report("comparing meanings")
        self._began = time.monotonic()
        await vectors.fill(await anyio.to_thread.run_sync(vectors.missing, corpus), self._count)
        self.unread = 0
        for state in states:
            if not state.words_only:
                question = await vectors.question(state.mentions.gist)
                cosines = await anyio.to_thread.run_sync(vectors.of_corpus, corpus, question)
                topic, nearest = (each - each.mean() for each in cosines)
                if not self._fitted and (spread := nearest.std()):
                    topic, nearest = (
                        each * state.profile.spread / spread for each in (topic, nearest)
                    )
                state.add(
                    {"topic": topic, "nearest": nearest, "topic_nearby": nearby(topic, corpus)}
                )

    async def _count(self, characters: int) -> None:
        self.unread = max(self.unread - characters, 0)

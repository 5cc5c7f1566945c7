"""The scout that finds what is said in other words, by embedding sentences."""

import logging
import time
from collections.abc import Sequence

import numpy as np

from periscope.cancelling import in_thread
from periscope.documents.corpus import Corpus
from periscope.engines.protocol import Report
from periscope.errors import EngineError
from periscope.search.scouts import likeness, nearby
from periscope.search.state import State
from periscope.search.vectors import Cosines, Vectors

log = logging.getLogger(__name__)


class Meaning:
    """It embeds `reach` characters for a question: all the text, or its likeliest sentences.

    For each chunk, less the mean of all that were embedded, so that zero stands for "not known":

    topic         its cosine with the question
    nearest       that of its nearest sentence
    topic_nearby  that of the chunks around it

    `words` are the embedded model's vectors, which choose the sentences. The weights are fitted on
    that model, so the cosines of any other `vectors` are scaled to match.
    """

    signals = frozenset(("topic", "nearest", "topic_nearby"))

    def __init__(self, corpus: Corpus, vectors: Vectors, words: Vectors, reach: float) -> None:
        self._corpus = corpus
        self._vectors = vectors
        self._words = words
        self._reach = reach
        self.characters = self.unread = min(reach, float(corpus.lengths.sum()))
        self._began = 0.0

    def seconds_left(self) -> float:
        """At the speed measured, once there is one."""
        if done := self.characters - self.unread:
            return self.unread * (time.monotonic() - self._began) / done
        return self.unread / self._vectors.characters_per_second

    async def look(self, states: Sequence[State], report: Report) -> None:
        """Embed what is missing and compare. Without the embedder, the sweep does the finding."""
        try:
            await self._vectors.start(report)
            if self._reach < self._corpus.lengths.sum():
                await self._words.start(report)
        except EngineError as error:
            log.warning("Searching without embeddings: %s", error)
        else:
            report("comparing meanings")
            self._began = time.monotonic()
            for state in states:
                if not state.words_only:
                    self._add(state, await self._cosines(state))
        self.unread = 0

    async def _cosines(self, state: State) -> list[Cosines]:
        corpus, vectors = self._corpus, self._vectors
        question = await vectors.question(state.mentions.gist)
        if self._reach < corpus.lengths.sum():
            chosen = await likeness.likeliest(state.mentions, self._words, self._reach)
            return await vectors.of_some(chosen, len(corpus), question, self._count)
        await vectors.fill(await in_thread(vectors.missing, corpus), self._count)
        return await in_thread(vectors.of_corpus, corpus, question)

    def _add(self, state: State, cosines: Sequence[Cosines]) -> None:
        if not (known := ~np.isnan(cosines[0])).any():
            return
        topic, nearest = (np.nan_to_num(each - each[known].mean()) for each in cosines)
        if self._vectors is not self._words and (spread := nearest[known].std()):
            topic, nearest = (each * state.profile.spread / spread for each in (topic, nearest))
        state.add({"topic": topic, "nearest": nearest, "topic_nearby": nearby(topic, self._corpus)})

    def _count(self, characters: int) -> None:
        self.unread = max(self.unread - characters, 0)

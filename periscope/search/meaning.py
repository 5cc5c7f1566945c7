"""Sentence embeddings: made when a question needs them or the engine is idle, and cached."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from periscope.cache import Cache, key
from periscope.documents.chunking import sentences
from periscope.documents.corpus import Corpus
from periscope.documents.document import Document
from periscope.engines.embedded.embedder import WIDTH, Embedder
from periscope.engines.embedded.runtime import IN_FLIGHT
from periscope.engines.protocol import Report
from periscope.search.prober import each
from periscope.version import EMBEDDING

MAX_CHARACTERS = 64_000_000  # of one call's text; its vectors take about three times as many bytes
_ROW = np.dtype([("chunk", "<i4"), ("length", "<i4"), ("vector", "i1", WIDTH)])
Rows = NDArray[np.void]  # a row a sentence


@dataclass(frozen=True)
class Likeness:
    """Cosines with the question, for each chunk."""

    overall: NDArray[np.float32]
    """The mean over its sentences, by length, scaled as their mean vector would be."""
    nearest: NDArray[np.float32]
    """Its nearest sentence's."""


class Meanings:
    """Vectors by chunk content, and for each finished document all together by its hash."""

    def __init__(self, embedder: Embedder, cache: Cache) -> None:
        self._embedder = embedder
        self._cache = cache
        self._identity = ""
        self._whole: WeakKeyDictionary[Document, Rows] = WeakKeyDictionary()

    async def start(self, report: Report) -> None:
        """Comes before all else."""
        self._identity = await self._embedder.start(report)

    def missing(self, corpus: Corpus) -> list[Document]:
        """The documents that have not been embedded yet."""
        documents = [source.document for source in corpus.sources]
        for document in documents:
            if document not in self._whole and (stored := self._cache.get(self._key(document))):
                self._whole[document] = np.frombuffer(stored, _ROW)
        return [document for document in documents if document not in self._whole]

    async def fill(
        self, documents: Sequence[Document], tick: Callable[[int], Awaitable[None]]
    ) -> None:
        """Embed whole documents. `tick` is told each chunk's length before it is embedded."""
        parts: dict[Document, dict[int, Rows]] = {document: {} for document in documents}

        async def embed(item: tuple[Document, int]) -> None:
            document, number = item
            await tick(len(text := document.chunk(number)))
            if document in self._whole:
                return
            done = parts[document]
            done[number] = await self._rows(text, number)
            if len(done) == len(document.bounds):
                rows = self._whole[document] = np.concatenate(
                    [done.pop(n) for n in range(len(done))]
                )
                self._cache.put(self._key(document), rows.tobytes())

        await each(((d, n) for d in documents for n in range(len(d.bounds))), embed, IN_FLIGHT)

    async def question(self, text: str) -> NDArray[np.float32]:
        """A question's unit vector."""
        vector = (await self._vectors([text]))[0].astype(np.float32)
        return np.asarray(vector / np.linalg.norm(vector))

    async def of_chunk(self, text: str, question: NDArray[np.float32]) -> tuple[float, list[float]]:
        """A chunk's overall cosine and each sentence's, whether or not its document is embedded."""
        rows = await self._rows(text, 0)
        overall = float(_cosines(rows, question)[0][0])
        rows["chunk"] = np.arange(len(rows))
        return overall, _cosines(rows, question)[1].tolist()

    def of_corpus(self, corpus: Corpus, question: NDArray[np.float32]) -> Likeness:
        """Every chunk's cosines, once nothing is missing."""
        parts = []
        for source in corpus.sources:
            rows = self._whole[source.document]
            blocks = np.searchsorted(rows["chunk"], np.arange(2000, rows["chunk"][-1] + 1, 2000))
            parts += [_cosines(block, question) for block in np.split(rows, blocks)]
        return Likeness(*map(np.concatenate, zip(*parts, strict=True)))

    async def _rows(self, text: str, chunk: int) -> Rows:
        parts = [text[start:end].strip() for start, end in sentences(text)]
        rows = np.empty(len(parts), _ROW)
        rows["chunk"], rows["length"] = chunk, [len(part) + 1 for part in parts]
        rows["vector"] = await self._vectors(parts)
        return rows

    async def _vectors(self, texts: list[str]) -> NDArray[np.int8]:
        content = key(self._identity, texts)
        if stored := self._cache.get(content):
            return np.frombuffer(stored, np.int8).reshape(-1, WIDTH)
        vectors = await self._embedder.embed(texts)
        self._cache.put(content, vectors.tobytes())
        return vectors

    def _key(self, document: Document) -> bytes:
        return key(EMBEDDING, self._identity, document.digest)


def _cosines(rows: Rows, question: NDArray[np.float32]) -> tuple[NDArray[np.float32], ...]:
    vectors = rows["vector"].astype(np.float32)
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    starts = np.flatnonzero(np.diff(rows["chunk"], prepend=-1))
    nearest = np.maximum.reduceat(np.einsum("ij,j->i", vectors, question) / norms, starts)
    vectors *= (rows["length"] / norms)[:, None]
    means = np.add.reduceat(vectors, starts)
    return np.einsum("ij,j->i", means, question) / np.linalg.norm(means, axis=1), nearest

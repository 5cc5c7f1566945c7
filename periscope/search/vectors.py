"""Sentence embeddings: made when a question needs them, and cached."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from periscope.cache import Cache, key
from periscope.documents.chunking import sentences
from periscope.documents.corpus import Corpus
from periscope.documents.document import Document
from periscope.engines.protocol import CHARACTERS_PER_TOKEN, Embedder, Matcher, Report
from periscope.search.prober import each
from periscope.search.terms import BLOCK
from periscope.version import EMBEDDING

Rows = NDArray[np.void]  # a row a sentence
Cosines = NDArray[np.float32]


class Sentence(NamedTuple):
    """Its text, and the chunk that it is in."""

    chunk: int
    text: str


class Vectors:
    """Kept by chunk content, and for each finished document all together by its hash."""

    def __init__(self, embedder: Embedder, cache: Cache) -> None:
        self._embedder = embedder
        self._cache = cache
        self._whole: WeakKeyDictionary[Document, Rows] = WeakKeyDictionary()
        self.identity = embedder.identity()
        """The embedder's; empty until it has been downloaded."""

    async def start(self, report: Report) -> None:
        """Call before embedding: it fetches the model."""
        await self._embedder.start(report)
        if self.identity != self._embedder.identity():  # a server may have another model now
            self.identity = self._embedder.identity()
            self._whole.clear()

    @property
    def characters_per_second(self) -> float:
        """A fixed speed to plan by."""
        return self._embedder.tokens_per_second * CHARACTERS_PER_TOKEN

    @property
    def in_flight(self) -> int:
        """How many texts to embed at once."""
        return self._embedder.in_flight

    @property
    def _row(self) -> np.dtype[np.void]:
        vector = "vector", "i1", self._embedder.width
        return np.dtype([("chunk", "<i4"), ("length", "<i4"), vector])

    def missing(self, corpus: Corpus) -> list[Document]:
        """The documents that have not been embedded yet."""
        documents = [source.document for source in corpus.sources]
        for document in documents:
            if document not in self._whole and (stored := self._cache.get(self._key(document))):
                self._whole[document] = np.frombuffer(stored, self._row)
        return [document for document in documents if document not in self._whole]

    async def fill(self, documents: Sequence[Document], tick: Callable[[int], None]) -> None:
        """Embed whole documents. `tick` is told each chunk's length before it is embedded."""
        parts: dict[Document, dict[int, Rows]] = {document: {} for document in documents}

        async def embed(item: tuple[Document, int]) -> None:
            document, number = item
            tick(len(text := document.chunk(number)))
            if document in self._whole:
                return
            done = parts[document]
            done[number] = await self._rows(_parts(text), number)
            if len(done) == len(document.bounds):
                rows = self._whole[document] = np.concatenate(
                    [done.pop(n) for n in range(len(done))]
                )
                self._cache.put(self._key(document), rows.tobytes())

        await each(((d, n) for d in documents for n in range(len(d.bounds))), embed, self.in_flight)

    async def question(self, text: str) -> NDArray[np.float32]:
        """A question's unit vector."""
        vector = (await self._vectors([text]))[0].astype(np.float32)
        return np.asarray(vector / np.linalg.norm(vector))

    async def of_chunk(self, text: str, question: NDArray[np.float32]) -> tuple[float, float]:
        """A chunk's overall cosine and its nearest sentence's. It is embedded if need be."""
        [overall], [nearest] = _cosines(await self._rows(_parts(text), 0), question)
        return float(overall), float(nearest)

    async def of_sentences(self, text: str, question: NDArray[np.float32]) -> Cosines:
        """That of each sentence of a chunk."""
        rows = await self._rows(_parts(text), 0)
        rows["chunk"] = range(len(rows))
        return _cosines(rows, question)[1]

    async def match(self, words: Sequence[str], text: str) -> Cosines:
        """As `Matcher.match`. The embedder has to be one."""
        content = key(self.identity, "words, then whole", words, text)
        if stored := self._cache.get(content):
            return np.frombuffer(stored, np.float32)
        cosines = await cast(Matcher, self._embedder).match(words, text)
        self._cache.put(content, cosines.tobytes())
        return cosines

    async def alike(self, asked: Sequence[str], words: Sequence[str]) -> Cosines:
        """As `Matcher.alike`. The embedder has to be one."""
        return await cast(Matcher, self._embedder).alike(asked, words)

    def of_corpus(self, corpus: Corpus, question: NDArray[np.float32]) -> list[Cosines]:
        """Every chunk's overall cosine and its nearest sentence's, once nothing is missing."""
        parts = []
        for source in corpus.sources:
            rows = self._whole[source.document]
            blocks = np.searchsorted(rows["chunk"], range(BLOCK, rows["chunk"][-1] + 1, BLOCK))
            parts += [_cosines(block, question) for block in np.split(rows, blocks)]
        return [*map(np.concatenate, zip(*parts, strict=True))]

    async def of_some(
        self,
        chosen: Sequence[Sentence],
        chunks: int,
        question: NDArray[np.float32],
        tick: Callable[[int], None],
    ) -> list[Cosines]:
        """The same, going by some sentences in the text's order. NaN for a chunk with none."""
        rows, cosines = np.empty(len(chosen), self._row), np.full((2, chunks), np.nan, np.float32)

        async def embed(number: int) -> None:
            chunk, text = chosen[number]
            tick(len(text))
            [rows[number]] = await self._rows([text], chunk)

        await each(range(len(chosen)), embed, self.in_flight)
        if chosen:
            cosines[:, np.unique(rows["chunk"])] = _cosines(rows, question)
        return [*cosines]

    async def _rows(self, parts: list[str], chunk: int) -> Rows:
        rows = np.empty(len(parts), self._row)
        rows["chunk"], rows["length"] = chunk, [len(part) + 1 for part in parts]
        rows["vector"] = await self._vectors(parts)
        return rows

    async def _vectors(self, texts: list[str]) -> NDArray[np.int8]:
        content = key(self.identity, texts)
        if stored := self._cache.get(content):
            return np.frombuffer(stored, np.int8).reshape(-1, self._embedder.width)
        vectors = await self._embedder.embed(texts)
        self._cache.put(content, vectors.tobytes())
        return vectors

    def _key(self, document: Document) -> bytes:
        return key(EMBEDDING, self.identity, document.digest)


def _parts(chunk: str) -> list[str]:
    return [chunk[start:end].strip() for start, end in sentences(chunk)]


def _cosines(rows: Rows, question: NDArray[np.float32]) -> tuple[Cosines, Cosines]:
    """For each chunk: that of the mean of its sentences, by length, and that of the nearest."""
    vectors = rows["vector"].astype(np.float32)
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    starts = np.flatnonzero(np.diff(rows["chunk"], prepend=-1))
    nearest = np.maximum.reduceat(np.einsum("ij,j->i", vectors, question) / norms, starts)
    vectors *= (rows["length"] / norms)[:, None]
    means = np.add.reduceat(vectors, starts)
    return np.einsum("ij,j->i", means, question) / np.linalg.norm(means, axis=1), nearest

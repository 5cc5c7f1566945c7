"""A sentence encoder, with which the scout finds what is said in other words."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from periscope.engines.embedded.runtime import CORES, IN_FLIGHT, Runtime, identity
from periscope.engines.embedded.word_vectors import WordVectors, unit
from periscope.engines.protocol import Report
from periscope.hub import folder_of

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_TOKENS_PER_CORE_SECOND = {EMBEDDER: 5000, MULTILINGUAL_EMBEDDER: 2500}  # with AVX2
_PIECE = 256  # tokens, up to which both are sound. A longer text is read in pieces.
_REMEMBERED = 128  # texts, of about 250 kB each: several questions meet the same chunks


class MiniLm:
    """Vectors are int8, each scaled to fill that range: only their direction means anything."""

    width = 384
    in_flight = IN_FLIGHT

    def __init__(self, name: str = EMBEDDER) -> None:
        self.name = name
        self.tokens_per_second: float = _TOKENS_PER_CORE_SECOND[name] * CORES
        self._runtime: Runtime | None = None
        self._remembered = lru_cache(_REMEMBERED)(_in_context)

    def identity(self) -> str:
        """Its name and revision, or "" before it has been downloaded."""
        return identity(self.name, folder_of(self.name))

    async def start(self, report: Report) -> None:
        """Download and convert the model on first use."""
        if self._runtime is None:
            runtime = await Runtime.fetch(self.name, report)
            self._runtime = self._runtime or runtime

    async def embed(self, texts: Sequence[str]) -> NDArray[np.int8]:
        """A vector for each text."""
        assert self._runtime, "start() comes first"
        return await self._runtime.run(lambda *model: np.stack([_vector(t, *model) for t in texts]))

    async def match(self, words: Sequence[str], text: str) -> NDArray[np.float32]:
        """A word of several tokens has the mean of theirs."""
        assert self._runtime, "start() comes first"
        return await self._runtime.run(partial(_match, self._remembered, words, text))

    async def alike(self, asked: Sequence[str], words: Sequence[str]) -> NDArray[np.float32]:
        """By the model's input vectors."""
        assert self._runtime, "start() comes first"
        return await self._runtime.run(lambda own, _: self._words.cosines(asked, words, own))

    @cached_property
    def _words(self) -> WordVectors:
        assert self._runtime
        return WordVectors(self._runtime.folder)

    async def aclose(self) -> None:
        """Let go of the weights."""
        self._remembered.cache_clear()
        if self._runtime:
            self._runtime.close()


def _in_context(ids: Sequence[int], model: Any) -> list[NDArray[np.float32]]:
    """A vector for each token of each piece, with the marks that open and close the piece."""
    first, *inner, last = ids
    starts = range(0, max(len(inner), 1), _PIECE)
    pieces = ([first, *inner[start : start + _PIECE], last] for start in starts)
    outputs = (model.forward_batch([piece], token_type_ids=[[0] * len(piece)]) for piece in pieces)
    return [np.array(output.last_hidden_state)[0] for output in outputs]


def _vector(text: str, tokenizer: Tokenizer, model: Any) -> NDArray[np.int8]:
    total = np.concatenate(_in_context(tokenizer.encode(text).ids, model)).sum(axis=0)
    return np.asarray(np.rint(total * (127 / np.abs(total).max())), np.int8)


def _match(
    in_context: Callable[[Sequence[int], Any], list[NDArray[np.float32]]],
    words: Sequence[str],
    text: str,
    tokenizer: Tokenizer,
    model: Any,
) -> NDArray[np.float32]:
    asked = tokenizer.encode(list(words), is_pretokenized=True)
    pieces = in_context(tuple(asked.ids), model)
    question = np.concatenate([piece[1:-1] for piece in pieces])
    passage = np.concatenate(in_context(tuple(tokenizer.encode(text).ids), model))
    # Not `@`, which would start threads of its own beside the model's.
    cosines = np.einsum("qd,pd->qp", unit(question), unit(passage)).max(axis=1)
    owners = np.array(asked.word_ids[1:-1], int)
    totals, tokens = (np.bincount(owners, each, len(words)) for each in (cosines, None))
    wholes = unit(np.stack([np.concatenate(pieces).sum(axis=0), passage.sum(axis=0)]))
    return np.array([*(totals / np.maximum(tokens, 1)), wholes.prod(axis=0).sum()], np.float32)

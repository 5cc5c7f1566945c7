"""A sentence encoder, with which the scout finds what is said in other words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from periscope.engines.embedded.runtime import CORES, Runtime
from periscope.engines.protocol import Report

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 384
TOKENS_PER_SECOND = 5000 * CORES
_PIECE = 256  # tokens: the most that it was trained on. A longer text is the mean of its pieces.


class Embedder:
    """Vectors are int8, each scaled to fill that range: only their direction means anything."""

    def __init__(self) -> None:
        self._runtime: Runtime | None = None

    async def start(self, report: Report) -> str:
        """Download and convert the model on first use, and return its identity."""
        if self._runtime is None:
            runtime = await Runtime.fetch(EMBEDDER, report)
            self._runtime = self._runtime or runtime
        return self._runtime.identity

    async def embed(self, texts: Sequence[str]) -> NDArray[np.int8]:
        """A vector for each text."""
        assert self._runtime, "start() comes first"
        return await self._runtime.run(lambda *model: np.stack([_vector(t, *model) for t in texts]))

    async def aclose(self) -> None:
        """Let go of the weights."""
        if self._runtime:
            self._runtime.close()


def _vector(text: str, tokenizer: Tokenizer, model: Any) -> NDArray[np.int8]:
    first, *ids, last = tokenizer.encode(text).ids
    total = np.zeros(WIDTH)
    for start in range(0, max(len(ids), 1), _PIECE):
        piece = [first, *ids[start : start + _PIECE], last]
        output = model.forward_batch([piece], token_type_ids=[[0] * len(piece)])
        total += np.asarray(output.last_hidden_state)[0].sum(axis=0)
    return np.asarray(np.rint(total * (127 / np.abs(total).max())), np.int8)

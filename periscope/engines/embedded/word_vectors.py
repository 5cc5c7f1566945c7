"""An encoder's input vectors, one for each token. Comparing words by them takes no forward pass."""

import struct
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

_NAME = b"encoder/embeddings_0/weight\0"  # as CTranslate2 stores it: in int8, and first by name
_HEADER = 4096  # bytes within which it starts
_SHAPE = struct.Struct("<BIIBI")  # the rank, the rows and columns, the type, the size in bytes
_REMEMBERED = 4  # lists of words: a text's, and the questions' of one call


class WordVectors:
    """Mapped from the converted model's own file.

    They find reworded sentences as well as those from running the encoder on each token alone.
    """

    def __init__(self, folder: Path) -> None:
        data = np.memmap(folder / "model.bin", np.int8, "r")
        start = data[:_HEADER].tobytes().index(_NAME) + len(_NAME)
        _, rows, columns, _, size = _SHAPE.unpack_from(data[:_HEADER].tobytes(), start)
        self._table = data[start + _SHAPE.size :][:size].reshape(rows, columns)
        self._tokens = lru_cache(_REMEMBERED)(_tokens)

    def cosines(
        self, asked: Sequence[str], words: Sequence[str], tokenizer: Tokenizer
    ) -> NDArray[np.float32]:
        """A row for each asked word. A word of several tokens has the mean of theirs."""
        ids, order, starts = _tokens(asked, tokenizer)
        questions = unit(np.add.reduceat(unit(self._table[ids])[order], starts))
        ids, order, starts = self._tokens(tuple(words), tokenizer)
        cosines = np.einsum("qd,td->qt", questions, unit(self._table[ids]))
        totals = np.add.reduceat(cosines[:, order], starts, axis=1)
        return np.asarray(totals / np.diff(starts, append=len(order)), np.float32)


def _tokens(words: Sequence[str], tokenizer: Tokenizer) -> tuple[NDArray[np.intp], ...]:
    """The distinct tokens; for each token in turn, which of them it is; and each word's first."""
    encodings = tokenizer.encode_batch_fast([*words], add_special_tokens=False)
    own = [encoding.ids or [0] for encoding in encodings]
    ids, order = np.unique([token for each in own for token in each], return_inverse=True)
    return ids, order, np.cumsum([0, *map(len, own[:-1])])


def unit(vectors: NDArray[np.float32 | np.int8]) -> NDArray[np.float32]:
    """Each row, at length 1."""
    rows = np.asarray(vectors, np.float32)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))

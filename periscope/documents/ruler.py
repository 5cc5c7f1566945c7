"""The one measure of tokens, whatever the engine: tiktoken with GPT-2's vocabulary."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from periscope.hub import prepared

if TYPE_CHECKING:
    from tiktoken import Encoding

    from periscope.documents.spare_encoding import SpareEncoding

_VOCABULARY = "openai-community/gpt2"
_PIECE = 20_000  # characters encoded at once: tiktoken panics on a very long run of spaces
_GAP = re.compile(r"(?<=\S) ")
_ABOUT_A_TOKEN = re.compile(rb" ?(?:[A-Za-z][a-z]{0,4}|\d\d?|[\",:]{1,2}|.)", re.S)
_loaded: list[Encoding | SpareEncoding] = []


def load(report: Callable[[str], None] = lambda _: None) -> Encoding | SpareEncoding:
    """The encoding. The first use downloads its vocabulary; tiktoken's own host is never asked."""
    if not _loaded:
        folder = prepared(_VOCABULARY, ("vocab.json",), _prepare, report)
        _loaded.append(_encoding(json.loads((folder / "tokens.json").read_bytes())))
    return _loaded[0]


def _encoding(tokens: list[str]) -> Encoding | SpareEncoding:
    try:
        from tiktoken import Encoding
        from tiktoken_ext.openai_public import r50k_pat_str
    except ModuleNotFoundError:
        from periscope.documents.spare_encoding import SpareEncoding

        return SpareEncoding(tokens)
    ranks = {token.encode("latin-1"): rank for rank, token in enumerate(tokens)}
    return Encoding("ruler", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})


def _prepare(source: Path, target: Path) -> None:
    """Write the tokens in order, in Latin-1. The vocabulary's first 256 stand for the bytes."""
    *spelt, _end_of_text = json.loads((source / "vocab.json").read_bytes())
    values = sorted(range(256), key=lambda byte: chr(byte) == " " or not chr(byte).isprintable())
    bytes_of = str.maketrans(dict(zip(spelt[:256], values, strict=True)))
    tokens = [token.translate(bytes_of) for token in spelt]
    (target / "tokens.json").write_text(json.dumps(tokens), encoding="utf-8")


def estimate(text: str) -> int:
    """A guess at `count` that needs no vocabulary, and is seldom too low."""
    return len(_ABOUT_A_TOKEN.findall(text.encode(errors="replace")))


def count_at_once(text: str) -> int:
    """As `count`; or before the vocabulary is loaded, the estimate."""
    return count(text) if _loaded else estimate(text)


def _pieces(text: str) -> Iterator[tuple[int, list[int]]]:
    start = 0
    while start < len(text):
        # Between two words, a cut changes no token.
        gap = _GAP.search(text, start + _PIECE, start + 2 * _PIECE)
        end = gap.start() if gap else start + 2 * _PIECE
        yield start, load().encode_ordinary(text[start:end])
        start = end


def count(text: str) -> int:
    """How many tokens the text has."""
    return sum(len(tokens) for _, tokens in _pieces(text))


def token_cuts(text: str, size: int) -> list[int]:
    """0, the offset of every `size`-th token, and the text's length."""
    cuts, seen = [0, len(text)], 0
    for start, tokens in _pieces(text):
        offsets = load().decode_with_offsets(tokens)[1]
        cuts += [start + offset for offset in offsets[-seen % size :: size]]
        seen += len(tokens)
    return [int(cut) for cut in np.unique(cuts)]

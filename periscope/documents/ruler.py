"""The one measure of tokens, whatever the engine: tiktoken with GPT-2's vocabulary."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import tiktoken
import tiktoken.load
from tiktoken_ext.openai_public import r50k_pat_str

from periscope.hub import prepared

_VOCABULARY = "openai-community/gpt2"
_PIECE = 20_000  # characters encoded at once: tiktoken panics on a very long run of spaces
_GAP = re.compile(r"(?<=\S) ")
_ABOUT_A_TOKEN = re.compile(rb" ?(?:[A-Za-z][a-z]{0,4}|\d\d?|[\",:]{1,2}|.)", re.S)
_loaded: list[tiktoken.Encoding] = []


def load(report: Callable[[str], None] = lambda _: None) -> tiktoken.Encoding:
    """The encoding. The first use downloads its vocabulary; tiktoken's own host is never asked."""
    if not _loaded:
        folder = prepared(_VOCABULARY, ("merges.txt", "vocab.json"), _prepare, report)
        tokens = json.loads((folder / "tokens.json").read_text(encoding="utf-8"))
        ranks = {token.encode("latin-1"): rank for rank, token in enumerate(tokens)}
        _loaded.append(
            tiktoken.Encoding(
                "ruler", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={}
            )
        )
    return _loaded[0]


def _prepare(source: Path, target: Path) -> None:
    ranks = tiktoken.load.data_gym_to_mergeable_bpe_ranks(
        str(source / "merges.txt"), str(source / "vocab.json")
    )
    tokens = [token.decode("latin-1") for token in sorted(ranks, key=ranks.__getitem__)]
    (target / "tokens.json").write_text(json.dumps(tokens), encoding="utf-8")


def count_at_once(text: str) -> int:
    """As `count`; or before the vocabulary is loaded, a guess that is seldom too low."""
    return count(text) if _loaded else len(_ABOUT_A_TOKEN.findall(text.encode()))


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

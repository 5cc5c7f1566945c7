"""The ruler's encoding through `tokenizers`, for Windows on arm64, where tiktoken has no wheel."""

from collections.abc import Sequence

from tokenizers import Tokenizer, models, pre_tokenizers

# What `tokenizers` writes for each byte. Sorted, they are in the order of the first 256 tokens.
_LETTERS = sorted(pre_tokenizers.ByteLevel.alphabet())


class SpareEncoding:
    """The same tokens as tiktoken's, more slowly. A token is spelt in Latin-1, a letter a byte."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self._tokens = tokens
        letters = str.maketrans(dict(zip(tokens[:256], _LETTERS, strict=True)))
        ranks = {token.translate(letters): rank for rank, token in enumerate(tokens)}
        halves = ((token[:n], token[n:]) for token in ranks for n in range(1, len(token)))
        merges = [(left, right) for left, right in halves if left in ranks and right in ranks]
        self._tokenizer = Tokenizer(models.BPE(ranks, merges, ignore_merges=True))
        self._tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)

    def encode_ordinary(self, text: str) -> list[int]:
        """The text's tokens."""
        whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return list(self._tokenizer.encode(whole).ids)

    def decode_with_offsets(self, tokens: Sequence[int]) -> tuple[str, list[int]]:
        """The text, and the character in which each token starts."""
        pieces, offsets, characters = [self._tokens[token] for token in tokens], [], 0
        for piece in pieces:
            starts = [not "\x80" <= byte < "\xc0" for byte in piece]
            offsets.append(characters - (not starts[0]))
            characters += sum(starts)
        return "".join(pieces).encode("latin-1").decode(), offsets

"""Word matching: texts are folded, and a question becomes terms that match in any inflection."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import batched, pairwise, takewhile
from string import ascii_lowercase, ascii_uppercase

import numpy as np
import Stemmer
from numpy.typing import NDArray

ENGLISH = "en"
_K1, _B = 1.2, 0.75  # BM25's usual constants
_ONE_CHARACTER = 0.5  # of a pair's weight
_STOP = frozenset(
    "a about after all also an and any are as at be been before being between both but by can "
    "could did do does done during each for from had has have he her him his how i if in into is "
    "it its many may me much must my no not of on or our s shall she should so some such t than "
    "that the their them then there these they this those to us was we were what when where "
    "whether which while who whom whose why will with would you your".split()
)
# Scripts written without spaces, or with particles attached, are matched by character pairs.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_RAISED = re.compile("[¹²³⁰⁴-⁹]+")
# Not й's breve, which makes another letter; but the vowel marks that Arabic and Hebrew may add.
_ACCENT = re.compile("(?!(?<=и)\u0306)[\u0300-\u036f\u00ad\u05b0-\u05bd\u064b-\u0652]")
_WITH_PREFIXES = "ar", "id"  # languages whose stemmers take something from a word's start too
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_SEPARATORS = "".join(c for c in map(chr, range(1, ord("\x80"))) if not c.isalnum())
_ASCII_FOLD = bytes.maketrans(
    (ascii_uppercase + _SEPARATORS).encode(), (ascii_lowercase + " " * len(_SEPARATORS)).encode()
)
BLOCK = 2048  # chunks that are worked on at once
REMEMBERED = 65_536  # words


@lru_cache(REMEMBERED)
def _fold_run(run: str) -> str:
    run = _RAISED.sub(r" \g<0>", run)  # or a footnote's mark would change its word
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", run).casefold())
    letters = (c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
    return _UNSPACED_RUN.sub(r" \g<0> ", unicodedata.normalize("NFC", "".join(letters)))


def fold(text: str) -> bytes:
    """Lower-case words without accents, each after a space: `parseHeader` is ` parse header`."""
    if not text.isascii():
        text = _NON_ASCII.sub(lambda run: _fold_run(run[0]), text)
    data = np.frombuffer(f" {text} ".encode(), np.uint8)
    upper, lower = ((data >= ord(a)) & (data <= ord(z)) for a, z in ("AZ", "az"))
    humps = upper[1:-1] & (lower[:-2] | (upper[:-2] & lower[2:]))
    return np.insert(data, np.flatnonzero(humps) + 1, ord(" ")).tobytes().translate(_ASCII_FOLD)


@lru_cache(REMEMBERED)
def stem(word: bytes, language: str = ENGLISH) -> bytes:
    """Of a folded word. It is the word itself in a language that Snowball does not have."""
    return bytes(Stemmer.Stemmer(language, 0).stemWord(word)) if has_stems(language) else word


@cache
def has_stems(language: str) -> bool:
    """Whether Snowball has a stemmer for it."""
    try:
        return bool(Stemmer.Stemmer(language, 0))
    except KeyError:
        return False


@dataclass(frozen=True)
class Term:
    """A word in any inflection, or one or two characters of a script without spaces."""

    pattern: re.Pattern[bytes]
    stem: bytes = b""
    weight: float = 1
    language: str = ENGLISH
    opening: bytes = b""
    """How every word that has it begins."""

    def find(self, folded: bytes, start: int = 0, end: int = sys.maxsize) -> list[int]:
        """The offsets at which it occurs."""
        matches = self.pattern.finditer(folded, start, end)
        if not self.stem:
            return [m.start() for m in matches]
        return [m.start() for m in matches if stem(m[0][1:], self.language) == self.stem]


def terms(question: str, language: str = ENGLISH) -> list[Term]:
    """The distinct content words of a question, or all its words if it has no others."""
    return list(dict.fromkeys(in_order(question, language)))


def in_order(question: str, language: str = ENGLISH) -> list[Term]:
    """The same, as often as they occur."""
    words = fold(question.replace("\0", " ")).decode().split()
    found = []
    for word in [word for word in words if word not in _STOP or language != ENGLISH] or words:
        if _UNSPACED_RUN.match(word):
            found += [Term(re.compile((a + b).encode())) for a, b in pairwise(word)]
            # A word of one character is in no pair once its particle changes: 집은, 집을.
            found += [Term(re.compile(one.encode()), weight=_ONE_CHARACTER) for one in word]
        else:
            found.append(_of_word(word.encode(), language))
    return found


@lru_cache(REMEMBERED)
def _of_word(word: bytes, language: str) -> Term:
    """It matches only words that begin as its forms do, so that few need to be stemmed."""
    own = stem(word, language) or word
    if language in _WITH_PREFIXES:
        pattern = b" (?:%s|[^ ]*?%s)[^ ]*" % (re.escape(word), re.escape(own))
        return Term(re.compile(pattern), own, language=language)
    if language == ENGLISH:  # with the stem, but for these endings: tri/try, hope/hoping
        opening = re.sub(rb"(?<=..)[eiy]$|(?<=^.)ie$", b"", own)
    else:  # as a stemmer may respell the rest
        same = takewhile(lambda pair: pair[0] == pair[1], zip(word, own, strict=False))
        opening = bytes(byte for byte, _ in same)
    return Term(re.compile(b" %s[^ ]*" % re.escape(opening)), own, 1, language, opening)


def folded_blocks(texts: Iterable[str]) -> Iterator[bytes]:
    """Many texts folded, a block at a time, with a zero after each."""
    for block in batched(texts, BLOCK, strict=False):
        yield fold("".join(text.replace("\0", " ") + " \0 " for text in block))


def content_words_of(texts: Iterable[str]) -> Iterator[list[bytes]]:
    """Those of each text: folded, and without numbers."""
    for block in folded_blocks(texts):
        for text in block.split(b"\0")[:-1]:
            yield [w for w in text.split() if not (w.isdigit() or w.decode() in _STOP)]


def content_words(text: str) -> list[bytes]:
    """Those of one text."""
    return next(content_words_of([text]))


def rarity(counts: NDArray[np.float32]) -> float:
    """BM25's inverse document frequency of one term."""
    return float(np.log((len(counts) + 1) / (np.count_nonzero(counts) + 1 / 2)))


def saturate(counts: NDArray[np.float32], lengths: NDArray[np.float32]) -> NDArray[np.float32]:
    """BM25's term frequency of one term: 1 for one occurrence in a text of average length."""
    norm = _K1 * (1 - _B + _B * lengths / lengths.mean())
    return np.asarray(counts * (_K1 + 1) / (counts + norm), np.float32)

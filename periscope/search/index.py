"""A word index: where in many texts each term occurs."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray

from periscope.cancelling import cancellable
from periscope.documents.corpus import Corpus, per_corpus
from periscope.documents.document import Document
from periscope.documents.volumes import Numbers, volumes
from periscope.packing import Arrays
from periscope.search.terms import Term, folded_blocks

Places = NDArray[np.int64]
"""Occurrences in order. Each is its text's number and its offset, so near ones differ little."""

_ROOM = np.iinfo(np.int64).bits // 2  # bits of a place that hold the offset within its text


def indexed(texts: Iterable[str]) -> Arrays:
    """The index of texts that are folded and laid end to end:

    words     each distinct word after a space, in order
    spaces    the offset in `words` of each one's space, and then the end
    offsets   where in the texts the words occur, at their spaces: those of each word in turn
    firsts    the number in `offsets` of each word's first, and then the end
    starts    where each text starts
    """
    numbers = defaultdict[bytes, int](count().__next__)
    blocks, starts, size = [], [np.zeros(1, np.int64)], 0
    for folded in cancellable(folded_blocks(texts)):
        data, words = np.frombuffer(folded, np.uint8), folded.replace(b"\0", b" ").split()
        opens = np.flatnonzero((data[:-1] == ord(" ")) & (data[1:] > ord(" ")))
        own = np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))
        blocks.append((own, opens + size))
        starts.append(np.flatnonzero(data == 0) + size)
        size += len(data)
    words = sorted(numbers)
    # One sort of numbers that hold a word's rank and an offset is far quicker than an argsort.
    ranks, bits = np.argsort([numbers[word] for word in words]), size.bit_length()
    for own, offsets in blocks:
        offsets |= ranks[own] << bits
    both = np.concatenate([np.empty(0, np.int64), *(offsets for _, offsets in blocks)])
    blocks.clear()
    both.sort()
    firsts = both.searchsorted(np.arange(len(words) + 1) << bits)
    both &= (1 << bits) - 1
    return {
        "words": np.frombuffer(b" ".join([b"", *words]), np.uint8),
        "spaces": np.cumsum([0, *(len(word) + 1 for word in words)]),
        "offsets": both.astype(np.min_scalar_type(size)),
        "firsts": firsts,
        "starts": np.concatenate(starts),
    }


class _Part:
    def __init__(self, arrays: Arrays, numbers: Numbers) -> None:
        self._words, self._spaces = arrays["words"].tobytes(), arrays["spaces"]
        self._offsets, self._firsts = arrays["offsets"], arrays["firsts"]
        self._starts, self._numbers = arrays["starts"], numbers

    def places(self, term: Term) -> Places:
        """In any order."""
        if not (matches := term.find(self._words, *self._opening_with(term.opening))):
            return np.empty(0, np.int64)
        words = self._spaces.searchsorted(matches, "right") - 1
        counts = self._firsts[words + 1] - self._firsts[words]
        rows = np.arange(counts.sum()) + (self._firsts[words + 1] - counts.cumsum()).repeat(counts)
        offsets = self._offsets[rows] + (matches - self._spaces[words]).repeat(counts)
        texts = self._starts.searchsorted(offsets, "right") - 1
        places: Places = (self._numbers[texts] << _ROOM) + offsets - self._starts[texts]
        return places[places >= 0]

    def words(self) -> Iterable[str]:
        """Those that occur in a text that still counts."""
        words = self._words.decode().split()
        if (is_used := self._numbers >= 0).all():
            return words
        is_in_use = is_used[self._starts.searchsorted(self._offsets, "right") - 1]
        return compress(words, np.logical_or.reduceat(is_in_use, self._firsts[:-1]))

    def _opening_with(self, opening: bytes) -> tuple[int, int]:
        """The stretch of `words` in which they all open so."""

        def start(word: int) -> bytes:
            return self._words[spaces[word] + 1 : spaces[word + 1]][: len(opening)]

        spaces, words = self._spaces.data, range(len(self._spaces) - 1)
        low = bisect_left(words, opening, key=start)
        return spaces[low], spaces[bisect_right(words, opening, low, key=start)]


class Index:
    """Of `size` texts. Each part is from `indexed`, with each of its texts' number or else -1."""

    def __init__(self, parts: Iterable[tuple[Arrays, Numbers]], size: int) -> None:
        self._parts = [_Part(*part) for part in parts]
        self.size = size

    @classmethod
    def of(cls, texts: Sequence[str]) -> Index:
        """That of a few texts, which is not stored."""
        return cls([(indexed(texts), np.arange(len(texts)))], len(texts))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The distinct words of the texts that are made of letters, in order."""
        own = {word for part in self._parts for word in part.words()}
        return tuple(sorted(filter(str.isalpha, own)))

    def places(self, term: Term) -> Places:
        """Its occurrences."""
        return np.sort(np.concatenate([part.places(term) for part in self._parts]))

    def counts(self, term: Term) -> NDArray[np.float32]:
        """How often it is in each text."""
        return np.bincount(holders(self.places(term)), minlength=self.size).astype(np.float32)


def holders(found: Places) -> NDArray[np.int64]:
    """For each place, the number of its text."""
    return found >> _ROOM


@per_corpus
def of_chunks(corpus: Corpus) -> Index:
    """Chunks are numbered as the documents cut themselves."""
    first = corpus.own_first
    own = volumes(corpus.documents, _of_chunks)
    return Index(((x.arrays, x.renumbered(x.arrays["chunks"], first)) for x in own), first[-1])


def _of_chunks(documents: Sequence[Document]) -> Arrays:
    chunks = np.array([len(document.bounds) for document in documents])
    return indexed(text for each in documents for text in each.chunks()) | {"chunks": chunks}


@per_corpus
def of_paths(corpus: Corpus) -> Index:
    """Each file's path is a text, where there are several files."""
    return Index.of([source.name for source in corpus.sources] if corpus.sources[1:] else [""])

"""What is learnt of many documents together, such as a word index, kept by their digests.

A corpus is covered by the volumes that the cache has, and only the documents that are in none get a
new one. So an edit or a checkout costs the files that differ.
"""

import heapq
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from periscope.cache import Cache, key
from periscope.documents.document import Document
from periscope.packing import Arrays
from periscope.version import LEARNING

Learn = Callable[[Sequence[Document]], Arrays]
Numbers = NDArray[np.int64]

_FEWEST = 64  # chunks: fewer are learnt again in a millisecond or two, and are not stored
_MOST = 250_000  # chunks, about 130 MB: indexing them takes three times that in memory
_LANDMARKS = 4  # documents under which volumes are listed; an edit seldom changes them all
_LISTED = 32  # volumes of other corpora that stay listed under one


class Volume(NamedTuple):
    """What was learnt of some documents."""

    arrays: Arrays
    sources: Numbers
    """For each of them, its number in the corpus; or -1, if the volume does not stand for it."""

    def renumbered(self, counts: Numbers, firsts: Numbers) -> Numbers:
        """For things that its documents have `counts` of, their numbers in the corpus, or -1.

        `firsts` has the number of each source's first.
        """
        shifts = firsts[self.sources] - (np.cumsum(counts) - counts)
        numbers = np.arange(counts.sum()) + np.repeat(shifts, counts)
        return np.where(np.repeat(self.sources, counts) < 0, -1, numbers)


class _Entry(NamedTuple):
    chunks: int
    key: str


def volumes(documents: Sequence[Document], learn: Learn) -> list[Volume]:
    """Exactly one stands for each document. `learn` is among the code in `LEARNING`."""
    sizes = np.array([len(document.bounds) for document in documents])
    cache = next((document.cache for document in documents if document.cache), None)
    if not cache or sizes.sum() < _FEWEST:
        return [Volume(learn(documents), np.arange(len(documents)))]
    subject = key(LEARNING, learn.__module__, learn.__qualname__).hex()
    # The lowest digests are the same wherever the folder lies, and after nearly any edit.
    lowest = heapq.nsmallest(_LANDMARKS, (document.digest for document in documents))
    landmarks = {place: _listed(cache, place) for place in (key(subject, x) for x in lowest)}
    known = {entry for listed in landmarks.values() for entry in listed}
    found = _stored(cache, known, documents, sizes)
    for numbers in _batches(_uncovered(found, sizes), sizes):
        own = [documents[number] for number in numbers]
        digests = json.dumps([document.digest for document in own])
        entry = _Entry(int(sizes[numbers].sum()), key(subject, digests).hex())
        found[entry] = Volume(arrays := learn(own), np.array(numbers))
        if entry.chunks >= _FEWEST:
            cache.put_arrays(bytes.fromhex(entry.key), {**arrays, "digests": digests.encode()})
    stored = [entry for entry in found if entry.chunks >= _FEWEST]
    for place, listed in landmarks.items():
        if not set(stored) <= set(listed):
            cache.put(place, json.dumps([*dict.fromkeys(stored + listed[:_LISTED])]).encode())
    return [*found.values()]


def _listed(cache: Cache, place: bytes) -> list[_Entry]:
    return [*map(_Entry._make, json.loads(cache.get(place) or "[]"))]


def _stored(
    cache: Cache, entries: set[_Entry], documents: Sequence[Document], sizes: Numbers
) -> dict[_Entry, Volume]:
    """From the largest, each volume of which at least half is still wanted."""
    wanted = {document.digest: number for number, document in enumerate(documents)}
    found, left = {}, sizes.sum()
    for entry in sorted(entries, reverse=True):
        if 2 * left >= entry.chunks and (arrays := cache.get_arrays(bytes.fromhex(entry.key))):
            digests = json.loads(arrays["digests"].tobytes())
            sources = np.array([wanted.get(digest, -1) for digest in digests])
            if 2 * (used := sizes[sources[sources >= 0]].sum()) >= entry.chunks:
                found[entry], left = Volume(arrays, sources), left - used
                wanted = {x: wanted[x] for x in wanted.keys() - digests}
    return found


def _uncovered(found: dict[_Entry, Volume], sizes: Numbers) -> list[int]:
    """The documents to learn. So that volumes stay few, those up to twice as large join them."""
    is_left = np.ones(len(sizes), bool)
    for volume in found.values():
        is_left[volume.sources[volume.sources >= 0]] = False
    for entry in sorted(found):
        if entry.chunks <= min(2 * int(sizes[is_left].sum()), _MOST // 2):
            sources = found.pop(entry).sources
            is_left[sources[sources >= 0]] = True
    return [*map(int, np.flatnonzero(is_left))]


def _batches(numbers: list[int], sizes: Numbers) -> Iterator[list[int]]:
    batches = dict(zip(numbers, np.cumsum(sizes[numbers]) // _MOST, strict=True))
    return ([*own] for _, own in groupby(numbers, batches.get))

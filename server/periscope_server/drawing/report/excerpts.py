"""The text that the page holds: each chunk with what is around it, until there is no more room."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

import numpy as np

from periscope.documents.corpus import Corpus
from periscope.method.grid import Indices
from periscope.results import Cells, EvidenceMap
from periscope_server.drawing.report.marks import Mark, described

ROOM = 12_000_000  # characters: four times War and Peace, and about 7 MB of the page
BEFORE, AFTER = 260, 720  # characters around a passage; with more, a phone opens above it
PIECE = 1024  # characters of a file that are kept or left out together
BLOCK = 128  # pieces, or chunks, that the page inflates together


@dataclass(frozen=True)
class Kept:
    """What fits. Pieces are numbered through the files, as chunks are."""

    first_pieces: Indices
    """Of each file."""
    pieces: list[int]
    chunks: list[int]


def choose(corpus: Corpus, maps: Sequence[EvidenceMap], marks: Sequence[Sequence[Mark]]) -> Kept:
    """The questions' passages come first, then chunks by their best score, then unread ones."""
    sizes = [len(source.document.text) for source in corpus.sources]
    first_pieces = np.cumsum([0, *(size // PIECE + 1 for size in sizes[:-1])])
    pieces, chunks, room = set[int](), set[int](), ROOM
    for chunk, start, end in _by_need(corpus, maps, marks):
        owner = corpus.owner[chunk]
        first, size = int(first_pieces[owner]), sizes[owner]
        own = range(max(start - BEFORE, 0) // PIECE, min(end + AFTER, size) // PIECE + 1)
        room -= sum(min(size - n * PIECE, PIECE) for n in own if first + n not in pieces)
        if room < 0:
            break
        pieces.update(first + n for n in own)
        chunks.add(chunk)
    return Kept(first_pieces, sorted(pieces), sorted(chunks))


def _by_need(
    corpus: Corpus, maps: Sequence[EvidenceMap], marks: Sequence[Sequence[Mark]]
) -> Iterator[tuple[int, int, int]]:
    """Chunks, each with the start and the end of the text that it needs."""
    for mark in (mark for of_a_rank in zip_longest(*marks) for mark in of_a_rank if mark):
        start, end = corpus.bounds[mark.chunk].tolist()
        yield mark.chunk, min(start, mark.passage.start_char), max(end, mark.passage.end_char)
    best = np.fmax.reduce([found.cells.scores for found in maps])
    for chunk in np.argsort(-best, kind="stable").tolist():
        yield chunk, *corpus.bounds[chunk].tolist()


def blocks(kept: Kept, corpus: Corpus, cells: Cells) -> Iterator[tuple[str, dict[int, object]]]:
    """The name of each block, and its pieces or its chunks' places by number."""

    def piece(number: int) -> object:
        owner = int(kept.first_pieces.searchsorted(number, "right")) - 1
        start = (number - int(kept.first_pieces[owner])) * PIECE
        return corpus.sources[owner].document.text[start : start + PIECE]

    yield from _in_blocks("piece", kept.pieces, piece)
    yield from _in_blocks("chunk", kept.chunks, lambda chunk: described(cells.passage(chunk)))


def _in_blocks(
    kind: str, numbers: list[int], value: Callable[[int], object]
) -> Iterator[tuple[str, dict[int, object]]]:
    for block, own in groupby(numbers, lambda number: number // BLOCK):
        yield f"{kind}-{block}", {number: value(number) for number in own}

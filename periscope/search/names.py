"""The names over and in a text's chunks: headings, titles, definitions, columns and row labels."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from periscope.documents.corpus import Corpus, per_corpus
from periscope.documents.document import Document
from periscope.documents.volumes import volumes
from periscope.packing import Arrays
from periscope.search import index, terms
from periscope.search.terms import Term

Counts = NDArray[np.float32]

_ROW_LABEL = re.compile(r"^\|?[^|\n]++(?=\|)", re.M)
_TITLE, _DEFINITION, _ROW = 0, 1, 2


def _learnt(documents: Sequence[Document]) -> Arrays:
    """The index of their names, how many each document has, their table, and their words."""
    listed = [[*_listed(document)] for document in documents]
    names = [row[0] for own in listed for row in own]
    return index.indexed(names) | {
        "counts": np.array([*map(len, listed)]),
        "table": np.hstack([*map(_table, documents, listed, strict=True)], dtype=np.int32),
        "sizes": np.array([len(set(own)) for own in terms.content_words_of(names)], np.float32),
    }


def _table(document: Document, listed: Sequence[tuple[str, int, int, int]]) -> NDArray[np.int64]:
    """For each name, the first and the last chunk that it is over, and its kind."""
    starts, ends, kinds = np.fromiter((row[1:] for row in listed), "3i8").T
    first = np.maximum(np.searchsorted(document.bounds[:, 0], starts, "right") - 1, 0)
    # A name is not over a chunk of which it has only the first lines, such as a page's header.
    last = np.searchsorted(document.bounds.mean(axis=1), ends) - 1
    return np.stack([first, np.maximum(last, first), kinds])


def _listed(document: Document) -> Iterator[tuple[str, int, int, int]]:
    """Each name, the stretch that it is over, and its kind."""
    ends = [*(section.start for section in document.sections[1:]), len(document.text)]
    headings = {part.start for part in document.outline.parts if part.kind == "heading"}
    for section, end in zip(document.sections, ends, strict=False):
        if section.location and section.start not in headings:
            yield section.location, section.start, end, _TITLE
    for part in document.outline.parts:
        kind = _DEFINITION if part.kind == "definition" else _TITLE
        yield part.name, max(part.body - 1, part.start), part.end, kind
        if part.kind == "table":
            yield part.head, part.body, part.end, _TITLE
            for row in _ROW_LABEL.finditer(document.text, part.body, part.end):
                yield row[0], *row.span(), _ROW


class Names:
    """Those of a corpus, with chunks numbered as the documents cut themselves."""

    def __init__(self, corpus: Corpus) -> None:
        parts, columns, size = [], [], 0
        for volume in volumes(corpus.documents, _learnt):
            arrays, sources = volume.arrays, volume.sources.repeat(volume.arrays["counts"])
            is_kept = sources >= 0
            parts.append((arrays, np.where(is_kept, size + is_kept.cumsum() - 1, -1)))
            before, (first, last, kind) = corpus.own_first[sources], arrays["table"]
            own = first + before, last + before, kind, arrays["sizes"]
            columns.append([column[is_kept] for column in own])
            size += int(is_kept.sum())
        self._index, self._chunks = index.Index(parts, size), corpus.own_first[-1]
        self._first, self._last, self._kind, self._words = map(
            np.concatenate, zip(*columns, strict=True)
        )

    def over(self, term: Term) -> Counts:
        """For each chunk, how many of the names over it have the term. Row labels do not count."""
        names = self._having(term)
        names = names[self._kind[names] != _ROW]
        opened, closed = (
            np.bincount(edges, minlength=self._chunks + 1)
            for edges in (self._first[names], self._last[names] + 1)
        )
        return np.cumsum(opened - closed)[:-1].astype(np.float32)

    def named(self, rarity: Mapping[Term, float]) -> tuple[Counts, Counts, Counts]:
        """How well a question names what each chunk defines, what it stands under, and its rows.

        A name counts for the question's words in it, times the share of it that they are.
        """
        weight, words = np.zeros((2, len(self._first)), np.float32)
        for term, rare in rarity.items():
            weight[having := self._having(term)] += rare
            words[having] += not term.stem.isdigit()
        weight *= np.minimum(words / np.maximum(self._words, 1), 1)

        def best(kind: int) -> Counts:
            highest = np.zeros(self._chunks, np.float32)
            np.maximum.at(highest, self._first, weight * (self._kind == kind))
            return highest

        over = best(_TITLE)
        for name in np.flatnonzero(weight * (self._last > self._first)):
            later = over[self._first[name] + 1 : self._last[name] + 1]
            np.maximum(later, weight[name], out=later)
        return best(_DEFINITION), over, best(_ROW)

    def _having(self, term: Term) -> NDArray[np.int64]:
        return np.unique(index.holders(self._index.places(term)))


names_of = per_corpus(Names)

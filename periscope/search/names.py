"""The names over and in a text's chunks: headings, titles, definitions, columns and row labels."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from periscope.documents.corpus import Corpus, per_document
from periscope.documents.document import Document
from periscope.search import terms
from periscope.search.terms import Term

Counts = NDArray[np.float32]

_ROW_LABEL = re.compile(r"^\|?[^|\n]++(?=\|)", re.M)
_TITLE, _DEFINITION, _ROW = 0, 1, 2
_NAME = np.dtype(
    [("first", np.int32), ("last", np.int32), ("words", np.float32), ("kind", np.int8)]
)


@dataclass(frozen=True)
class _Own:
    folded: terms.Folded
    table: NDArray[np.void]


@per_document
def _own(document: Document) -> _Own:
    if not (listed := list(_listed(document))):
        return _Own(terms.Folded([]), np.empty(0, _NAME))
    names, starts, ends, kinds = zip(*listed, strict=True)
    folded, table = terms.Folded(names), np.empty(len(names), _NAME)
    table["first"] = np.maximum(np.searchsorted(document.bounds[:, 0], starts, "right") - 1, 0)
    # A name is not over a chunk of which it has only the first lines, such as a page's header.
    over = np.searchsorted(document.bounds.mean(axis=1), ends) - 1
    table["last"], table["kind"] = np.maximum(over, table["first"]), kinds
    table["words"] = [len(set(words)) for words in folded.words()]
    return _Own(folded, table)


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
        documents = [source.document for source in corpus.sources]
        own = [*map(_own, documents)]
        self._folded = [each.folded for each in own if each.folded.size]
        table = np.concatenate([each.table for each in own], dtype=_NAME)
        *firsts, self._chunks = np.cumsum([0, *(len(document.bounds) for document in documents)])
        before = np.repeat(firsts, [len(each.table) for each in own])
        self._first, self._last = table["first"] + before, table["last"] + before
        self._words, self._kind = table["words"], table["kind"]
        self._holders: dict[Term, NDArray[np.int64]] = {}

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
            weight[self._having(term)] += rare
            words[self._having(term)] += not term.stem.isdigit()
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
        if term not in self._holders:
            self._holders[term] = np.unique(terms.holders(terms.places(term, self._folded)))
        return self._holders[term]

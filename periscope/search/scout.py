"""The scout: a prior for each chunk from the question's words. It orders the work, and no more."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from periscope.documents.corpus import Corpus, per_document
from periscope.documents.document import Document
from periscope.search import words

Prior = NDArray[np.float32]

# The parts of the prior. Ratios from a softmax regression on the tuning cases, rounded.
_BM25 = 0.2  # the chunk's BM25, as a share of the best chunk's
_COVER = 1.0  # the share of the question's words, by rarity, that the chunk has
_NEARBY = 1.0  # the BM25 of the chunks around it: a topic outlasts a chunk
_PATH = 1.8  # the share of the question's words in the file's path
_TITLE = 1.3  # the same, in the heading or the enclosing definition
_LENGTH = 0.1  # for each e-fold of length: a bare heading is seldom the evidence
_KERNEL = np.exp(-np.abs(np.arange(-6, 7)) / 2) * (np.arange(-6, 7) != 0)

_DEFINITION = re.compile(
    r"\n(?P<indent>[ \t]{0,8})"
    r"(?:(?:export|default|pub|public|private|protected|static|async|final) )*"
    r"(?:def|class|fn|func|function|struct|interface|trait|impl|enum|type) +(?:\([^)\n]*\) *)?(\w+)"
)


@per_document
def _folded(document: Document) -> words.Folded:
    return words.Folded(document.chunks())


@per_document
def _titles(document: Document) -> words.Folded:
    """For each chunk, its heading, or the definitions that enclose it or start in it."""
    if not document.code:
        starts = document.bounds[:, 0].tolist() if document.sections else []
        places = map(document.section_at, starts)
        titles = ["" if section.page else section.location for section in places]
        return words.Folded(titles, size=len(document.bounds))
    titles, outer, inner = [], "", ""
    for chunk in document.chunks():
        names = [] if _DEFINITION.match("\n" + chunk) and chunk[0].isalpha() else [outer, inner]
        for match in _DEFINITION.finditer("\n" + chunk):
            outer, inner = (outer, match[2]) if match["indent"] else (match[2], "")
            names.append(match[2])
        titles.append(" ".join(names))
    return words.Folded(titles)


@lru_cache(maxsize=4)
def _paths(names: tuple[str, ...]) -> words.Folded:
    return words.Folded(names)


@dataclass(frozen=True)
class Scouted:
    """What the words say, for each chunk."""

    prior: Prior
    cover: Prior
    """The share of the question's words, by rarity, that it has."""
    bm25: Prior
    """As a share of the best chunk's."""
    documents: Prior
    """For each source: its BM25 as a whole, as a share of the best one's."""
    terms: dict[words.Term, float]
    """The question's words, with the rarity of each."""
    said: int
    """How many of them are anywhere in the text."""


def scout(corpus: Corpus, question: str) -> Scouted:
    """Scan the corpus for a question's words."""
    documents = [source.document for source in corpus.sources]
    texts, titles = [*map(_folded, documents)], [*map(_titles, documents)]
    paths = _paths(tuple(source.name if len(documents) > 1 else "" for source in corpus.sources))
    lengths = corpus.lengths.astype(np.float32)
    document_lengths = np.add.reduceat(lengths, corpus.first[:-1])
    bm25, cover, labels = np.zeros((3, len(corpus)), np.float32)
    whole = np.zeros(len(documents), np.float32)
    terms, said = {}, 0
    for term in words.terms(question):
        counts, in_path = words.count(term, texts), words.count(term, [paths])
        rarity = terms[term] = term.weight * words.rarity(counts)
        bm25 += rarity * words.saturate(counts, lengths)
        cover += rarity * (counts > 0)
        said += bool(counts.any())
        labels += rarity * _TITLE * (words.count(term, titles) > 0)
        labels += rarity * _PATH * (in_path > 0)[corpus.owner]
        in_document = np.add.reduceat(counts, corpus.first[:-1]) + in_path
        weight = term.weight * words.rarity(in_document)
        whole += weight * words.saturate(in_document, document_lengths)
    total = sum(terms.values()) or 1
    bm25 /= bm25.max() or 1
    prior = _BM25 * bm25 + (_COVER * cover + labels) / total + _NEARBY * _nearby(bm25, corpus)
    prior += _LENGTH * np.log(np.minimum(lengths, 600) / 600)
    return Scouted(
        prior.astype(np.float32), cover / total, bm25, whole / (whole.max() or 1), terms, said
    )


def _nearby(values: Prior, corpus: Corpus) -> Prior:
    """A weighted mean of each chunk's neighbours in the same document."""
    reach = len(_KERNEL) // 2
    spaced = np.arange(len(values)) + corpus.owner * reach
    laid = np.zeros(spaced[-1] + 1)
    laid[spaced] = values
    return np.asarray(np.convolve(laid, _KERNEL / _KERNEL.sum())[spaced + reach], np.float32)

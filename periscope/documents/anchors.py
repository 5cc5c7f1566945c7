"""The places that other passages refer to by name, and the names that a passage uses."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from periscope.cancelling import cancellable
from periscope.documents.clauses import DIVISION, NUMBER
from periscope.documents.corpus import Corpus, per_corpus, per_document
from periscope.documents.document import Document
from periscope.documents.volumes import volumes
from periscope.packing import Arrays

Kind = Literal["definition", "title", "clause", "term"]

_MAX_WORDS = 9  # of a name
_WORD = re.compile(r"\w+")
_EXTENDS = re.compile(r"(?:\w+ )?(?:impl|extension)\b")  # what is defined elsewhere
_WITHIN_A_NAME = re.compile(r"[\s.,:&/'’-]{0,3}")
_ASIDE = re.compile(r" \(.*\)$")  # as in "Mercury (planet)"
_LABEL = re.compile(rf"(?:(?P<word>{DIVISION}|(?i:note|item))s? +|^)(?P<number>{NUMBER})")
_MORE = re.compile(rf"(?:\(\w{{1,4}}\))*(?:,| and| or|, and|, or) (?P<number>{NUMBER})")
_CITED = re.compile(rf"(?:\b(?P<word>{DIVISION}|(?i:note|item))s?\s+|§+ ?)(?P<number>{NUMBER})")
_OF_ANOTHER_TEXT = re.compile(r"(?:\(\w{1,4}\))*\s+of\s+the\s+(?!Agreement|Contract)[A-Z]")
_OF_THE_TEXT = "", "section", "article", "clause", "paragraph"  # one numbering has all these names
_NAME = r"[A-Z][\w'’&/-]*+(?: (?:[a-z]{2,3} )?[A-Z\d][\w'’&/-]*+){0,6}"
_TERM = re.compile(
    rf"[\"“]({_NAME})[,.]?[\"”](?=\s*[):]|[^.\n\"“]{{0,40}}\b(?:means?|refers?|has|is|includes?)\b)"
    rf"|^[^\w\n]*+(?:\d[\d.]*+ ++)?({_NAME})\W? (?:shall )?means?\b",
    re.M,
)
_OPENING = re.compile(r"\n\n([A-Z][\w.'’-]++(?: [A-Z][\w.'’-]*+){1,4})(?= ?\(|,? (?:is|was) )")


class Anchor(NamedTuple):
    """Where a name is introduced. A clause or a term holds only in its own document."""

    kind: Kind
    start: int
    opening: int
    """Where the name itself stands, which in code is after the doc comment."""
    end: int


class Use(NamedTuple):
    """Words of a passage that may be a name, and the key of its anchors if they are."""

    key: str
    start: int
    end: int


@per_document
def anchors(document: Document) -> dict[str, list[Anchor]]:
    """By key: a definition's name as it is spelt, and any other in lower case after a space."""
    found = defaultdict(list)
    for key, anchor in _anchors(document):
        found[key].append(anchor)
    return dict(found)


def anchored(corpus: Corpus, keys: set[str]) -> Iterator[tuple[int, str, Anchor]]:
    """Each anchor that has one of the keys, after its source's number and its key."""
    hashes, sources = _directory(corpus)
    wanted = _hashes(keys)
    runs = zip(hashes.searchsorted(wanted), hashes.searchsorted(wanted, "right"), strict=True)
    for number in sorted({n for low, high in runs for n in sources[low:high].tolist()}):
        own = anchors(corpus.documents[number])
        yield from ((number, key, anchor) for key in own.keys() & keys for anchor in own[key])


@per_corpus
def _directory(corpus: Corpus) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The hash of each key of each source, in order; and that source."""
    own = volumes(corpus.documents, _learnt)
    hashes = np.concatenate([volume.arrays["hashes"] for volume in own])
    sources = np.concatenate([volume.sources.repeat(volume.arrays["counts"]) for volume in own])
    order = hashes.argsort()
    order = order[sources[order] >= 0]
    return hashes[order], sources[order]


def _learnt(documents: Sequence[Document]) -> Arrays:
    hashes = [_hashes(anchors(document)) for document in cancellable(documents)]
    return {"hashes": np.concatenate(hashes), "counts": np.array([*map(len, hashes)])}


def _hashes(keys: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([crc32(key.encode()) for key in keys], np.uint32)


def _anchors(document: Document) -> Iterator[tuple[str, Anchor]]:
    for part in document.outline.parts:
        if part.kind == "definition":
            if not _EXTENDS.match(part.head):
                yield part.name, Anchor("definition", part.start, part.body - 1, part.end)
        elif (label := _LABEL.match(part.name)) and (label["word"] or label[0][0].isdigit()):
            key = _cited(label["word"], label["number"])
            yield key, Anchor("clause", part.start, part.start, part.end)
        elif part.kind == "heading":
            yield _key(_ASIDE.sub("", part.name)), Anchor("title", part.start, part.start, part.end)
    if document.form == "prose":
        for term in _TERM.finditer(document.text):
            yield _key(term[1] or term[2]), Anchor("term", term.start(), *term.span())
        for name in _OPENING.finditer(document.text):
            yield _key(name[1]), Anchor("title", name.start(1), *name.span(1))


def numbering(document: Document, offset: int) -> int:
    """How often the clauses have started from 1 before an offset, as an exhibit's do again."""
    firsts = anchors(document).get(_cited("", "1"), [])
    return bisect_right(firsts, offset, key=lambda first: first.start)


def uses(text: str) -> Iterator[Use]:
    """Each word, each run of words from one capital to another, and each citation of a clause."""
    words = list(_WORD.finditer(text))
    for number, first in enumerate(words):
        yield Use(first[0], *first.span())
        if not first[0][0].isupper():
            continue
        end = first.start()
        for last in words[number : number + _MAX_WORDS]:
            if not _WITHIN_A_NAME.fullmatch(text, end, last.start()):
                break
            end = last.end()
            if not last[0][0].islower():
                yield Use(_key(text[first.start() : end]), first.start(), end)
    for citation in _CITED.finditer(text):
        numbers = [citation]
        while more := _MORE.match(text, numbers[-1].end()):  # Sections 4, 5 and 9
            numbers.append(more)
        if not _OF_ANOTHER_TEXT.match(text, numbers[-1].end()):
            for cited in numbers[:_MAX_WORDS]:
                yield Use(_cited(citation["word"], cited["number"]), citation.start(), cited.end())


def _key(name: str) -> str:
    return " " + " ".join(_WORD.findall(name.lower())).removesuffix("s")


def _cited(word: str | None, number: str) -> str:
    word = (word or "").lower()
    return f"§{'' if word in _OF_THE_TEXT else word} {number}"

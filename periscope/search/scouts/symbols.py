"""The signals that take code as code: exact names, file names, and source before the rest."""

import re
from collections import defaultdict
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from periscope.documents import roles
from periscope.documents.anchors import anchored
from periscope.documents.corpus import Corpus, per_corpus
from periscope.search import asking, terms
from periscope.search.mentions import Mentions
from periscope.search.state import Signal

SIGNALS = frozenset(("pasted", "exact", "defines", "file", "aside"))

_SUFFIX = re.compile(r"(?:[/\\](?:mod|index|__init__|lib|main))?\.\w+$")  # these name their folder
_ASKS_FOR_DOCS = re.compile(r"\b(?:doc(?:s|umentation|umented)?|readme|guide|changelog)\b", re.I)


def by_symbols(mentions: Mentions) -> dict[str, Signal]:
    """For each chunk:

    pasted   1 if it has all of the question letter for letter, or defines what that names
    exact    the share of the question that it has so: a name or a quotation
    defines  the share of the question that is the name of something that it defines
    file     the square of the share of its file's own name that the question has
    aside    in a code base, 1 for a test or the like that was not asked for, and up to ½ for docs
    """
    corpus = mentions.corpus
    exact, defines = np.zeros((2, len(corpus)), np.float32)
    wanted, wants_docs = (
        roles.asked_for(mentions.question),
        _ASKS_FOR_DOCS.search(mentions.question),
    )
    pasted, aside = np.zeros_like(exact), _aside(corpus, frozenset(wanted), bool(wants_docs)).copy()
    whole = mentions.question.strip("`\"'")
    pasted[_verbatim(mentions, whole)] = 1
    for literal in asking.literals(mentions.question):
        chunks = _verbatim(mentions, literal)
        exact[chunks] = np.maximum(exact[chunks], mentions.share(literal))
    for identifier in asking.identifiers(mentions.question):
        name = re.findall(r"[\w$]+", identifier)[-1]
        anchors = anchored(corpus, {name})
        chunks = [corpus.chunk_at(number, anchor.opening) for number, _, anchor in anchors]
        defines[chunks] = np.maximum(defines[chunks], mentions.share(identifier))
        pasted[chunks] = np.maximum(pasted[chunks], identifier == whole)
    if aside[pasted > 0].all():  # no source has it, so it was asked for where it is
        aside[pasted > 0] = 0
    return {
        "pasted": pasted,
        "exact": exact,
        "defines": defines,
        "file": _file(mentions),
        "aside": aside,
    }


def _verbatim(mentions: Mentions, literal: str) -> list[int]:
    if not (
        own := [mentions.counts(t) > 0 for t in mentions.terms(literal) if t in mentions.rarity]
    ):
        return []
    whole = re.compile(rf"{re.escape(literal)}(?<!\w{re.escape(literal)})(?!\w)")
    chunks = np.flatnonzero(np.logical_and.reduce(own)).tolist()
    return [chunk for chunk in chunks if whole.search(mentions.corpus.text(chunk))]


@per_corpus
def _stems(corpus: Corpus) -> tuple[dict[bytes, list[int]], NDArray[np.int64]]:
    """The source of each occurrence of a stem in the files' own names; and how many each has."""
    names = (re.split(r"[/\\]", _SUFFIX.sub("", source.name))[-1] for source in corpus.sources)
    words, sources = [*terms.content_words_of(names)], defaultdict(list)
    for number, own in enumerate(words):
        for word in own:
            sources[terms.stem(word)].append(number)
    return dict(sources), np.array([*map(len, words)])


def _file(mentions: Mentions) -> Signal:
    """File names run words together and cut them short: `threadpool`, `config`."""
    corpus, words = mentions.corpus, terms.fold(mentions.question).split()
    if len(corpus.sources) == 1:
        return np.zeros(len(corpus), np.float32)
    asked = {term.stem for term in mentions.rarity}
    asked |= {stem[:size] for stem in asked for size in range(len(stem)) if size > 2}
    asked |= {terms.stem(a + b) for a, b in pairwise(words)}
    sources, sizes = _stems(corpus)
    having = np.array([number for stem in asked for number in sources.get(stem, ())], np.int64)
    shares = np.bincount(having, minlength=len(sizes)) / np.maximum(sizes, 1)
    return np.asarray(np.square(shares, dtype=np.float32)[corpus.owner])


@per_corpus
def _aside(corpus: Corpus, wanted: frozenset[str], wants_docs: bool) -> Signal:
    is_code = np.array([source.document.form == "code" for source in corpus.sources])[corpus.owner]
    docs = 0 if wants_docs else is_code.mean() / 2
    aside = np.where(is_code, 0, docs).astype(np.float32)
    for number in range(len(corpus.sources)) if is_code.any() else ():
        aside[_unwanted(corpus, number, wanted)] = 1
    return aside


def _unwanted(corpus: Corpus, number: int, wanted: frozenset[str]) -> list[int]:
    source = corpus.sources[number]
    if (own := roles.of_file(source.name, source.document)) and not own & wanted:
        return [*range(corpus.first[number], corpus.first[number + 1])]
    tests = [] if "test" in wanted else roles.inline_tests(source.document)
    return [chunk for stretch in tests for chunk in corpus.chunks_in(number, *stretch)]

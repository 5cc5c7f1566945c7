"""The signals that take a log as a log: what went wrong, and the line of one id or moment."""

import re

import numpy as np

from periscope.documents import severity
from periscope.documents.matching import Pattern
from periscope.search import asking, terms
from periscope.search.mentions import Mentions
from periscope.search.state import Signal

SIGNALS = frozenset(("trouble", "value"))

_TROUBLE = frozenset(
    terms.terms(
        "alarm alert anomaly bad break broke broken complain crash critical die error exception "
        "fail failure fatal fault incident issue lose lost problem trouble warn wrong"
    )
)
_SUCCESS = frozenset(terms.terms("succeed success successful successfully"))
_EVERY = re.compile(r"\b(?:all|each|every|distinct|different|kinds|sorts|types|list)\b", re.I)


def by_entries(mentions: Mentions) -> dict[str, Signal]:
    """For each chunk of a log:

    trouble  how grave it is, times how much the question is about trouble and nothing else
    value    the share that it has of the question's ids, numbers and times
    """
    corpus = mentions.corpus
    trouble, value = np.zeros((2, len(corpus)), np.float32)
    numbers = [x for x in asking.values(mentions.question) if re.search(r"\d", x)]
    for source, first in zip(corpus.sources, corpus.first, strict=False):
        if (document := source.document) is document.whole:
            continue
        own = slice(first, first + len(document.bounds))
        if asked := _about_trouble(mentions):
            trouble[own] = asked * severity.of_chunks(document)
        for pattern in map(Pattern.of_value, numbers):
            value[own] += [any(pattern.matches(text)) / len(numbers) for text in document.chunks()]
    return {"trouble": trouble, "value": value}


def _about_trouble(mentions: Mentions) -> float:
    """1 if it asks for all trouble; less, the more its words narrow that down; -1 for success."""
    asked = mentions.telling.keys()
    if not (own := _TROUBLE & asked):
        return -bool(_SUCCESS & asked)
    if len(own) > 1 or _EVERY.search(mentions.question):
        return 1
    return 1 / len(own.union(term for term in asked if len(mentions.places[term]))) ** 2

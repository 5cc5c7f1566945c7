"""The signals that take a log as a log: what went wrong, and the line of one id or moment."""

import re

import numpy as np

from periscope.documents import severity
from periscope.documents.document import Document
from periscope.documents.matching import Pattern
from periscope.search import asking, terms
from periscope.search.mentions import Mentions
from periscope.search.state import Signal

SIGNALS = frozenset(("trouble", "value"))

_TROUBLE = frozenset(
    terms.terms(
        "alarm alert anomaly bad break broke broken complain crash critical die error exception "
        "fail failure fatal fault incident issue problem trouble warn wrong"
    )
)


def by_entries(mentions: Mentions) -> dict[str, Signal]:
    """For each chunk of a log:

    trouble  how grave it is, if the question asks about trouble
    value    the share that it has of the question's ids, numbers and times
    """
    corpus = mentions.corpus
    trouble, value = np.zeros((2, len(corpus)), np.float32)
    numbers = [x for x in asking.values(mentions.question) if re.search(r"\d", x)]
    for source, first in zip(corpus.sources, corpus.first, strict=False):
        if (document := source.document).form != "log" or document is document.whole:
            continue
        own = slice(first, first + len(document.bounds))
        if _TROUBLE & mentions.telling.keys():
            trouble[own] = _severities(document)
        for pattern in map(Pattern.of_value, numbers):
            value[own] += [any(pattern.matches(text)) / len(numbers) for text in document.chunks()]
    return {"trouble": trouble, "value": value}


def _severities(log: Document) -> list[float]:
    """The rest of a long stack trace is no more trouble of its own."""
    starts = log.bounds[:, 0].tolist()
    opens = (all(part.start == start for part in log.outline.around(start)) for start in starts)
    return [first * severity.of_entry(x) for first, x in zip(opens, log.chunks(), strict=True)]

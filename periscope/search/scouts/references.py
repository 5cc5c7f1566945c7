"""The scout that goes from the best passages to what they name and the question does not."""

from collections.abc import Iterator, Sequence
from math import log

import anyio
import numpy as np

from periscope.documents.anchors import Anchor, Use, anchors, uses
from periscope.documents.corpus import Corpus
from periscope.engines.protocol import Report
from periscope.search import terms
from periscope.search.leads import Lead, Link
from periscope.search.order import ordered
from periscope.search.state import State

CUES = "prior common rivals near asked call size words home beside named definition title clause term".split()


class References:
    """A person or a title, a defined term, a cited clause, or a function that is called.

    It starts from the first `count` leads, so it is sent last.
    """

    signals = frozenset[str]()
    characters = unread = 0.0

    def __init__(self, count: int) -> None:
        self._count = count

    def planned_seconds(self) -> float:
        """Too little to count."""
        return 0

    seconds_left = planned_seconds

    async def look(self, states: Sequence[State], report: Report) -> None:
        """Give each state its links."""
        for state in states:
            state.links = await anyio.to_thread.run_sync(self._links, state)

    def _links(self, state: State) -> tuple[Link, ...]:
        leads = ordered(state, self._count)
        return tuple(link for lead in leads for link in _from(state, lead))


def _from(state: State, lead: Lead) -> Iterator[Link]:
    corpus, text = state.corpus, state.corpus.text(lead.chunk)
    asked = terms.fold(state.mentions.question)
    used = [*uses(text)]
    known = _anchors(corpus, int(corpus.owner[lead.chunk]), {use.key for use in used})
    seen, covered = set[str](), 0
    for use in sorted((use for use in used if use.key in known), key=_longest_first):
        name = " ".join(text[use.start : use.end].split())
        is_inside, covered = use.end <= covered, max(covered, use.end)
        if is_inside or use.key in seen or terms.fold(name) in asked:
            continue
        seen.add(use.key)
        targets = [_target(state, *place) for place in known[use.key]]
        if any(lead.chunk in chunks for _, chunks, _ in targets):
            continue  # it is explained here, or this is a part of it
        home = corpus.owner[lead.chunk]
        chunk, _, anchor = max(
            targets, key=lambda t: (corpus.owner[t[0]] == home, state.prior[t[0]])
        )
        cues = {
            "prior": float(state.prior[chunk] - state.prior[lead.chunk]),
            "common": log(corpus.source(lead.chunk).document.text.count(name) or 1),
            "rivals": log(len({target[0] for target in targets})),
            "near": lead.nearness(text, use.start),
            "asked": state.mentions.share(name),
            "call": float(text.startswith("(", use.end)),
            "size": log(anchor.end - anchor.start),
            "words": float(len(terms.fold(name).split()) > 1),
            "home": float(corpus.owner[chunk] == home),
            "beside": float(abs(chunk - lead.chunk) <= 2),
            "named": lead.cues["starts"],
            anchor.kind: 1.0,
        }
        yield Link(lead.chunk, use.start, name, chunk, anchor.opening, cues)


def _longest_first(use: Use) -> tuple[int, int]:
    return use.start, -use.end


def _anchors(corpus: Corpus, home: int, keys: set[str]) -> dict[str, list[tuple[int, Anchor]]]:
    """For those of the keys that have any: each anchor, with the number of its source."""
    found: dict[str, list[tuple[int, Anchor]]] = {}
    in_code = corpus.sources[home].document.form == "code"
    for number, source in enumerate(corpus.sources):
        if (source.document.form == "code") != in_code:
            continue
        own = anchors(source.document)
        for key in own.keys() & keys:
            for anchor in own[key]:
                if number == home or anchor.kind in ("definition", "title"):
                    found.setdefault(key, []).append((number, anchor))
    return found


def _target(state: State, source: int, anchor: Anchor) -> tuple[int, range, Anchor]:
    """The likeliest of an anchor's chunks, where the first has a start on the others; and all."""
    chunks = state.corpus.chunks_in(source, anchor.opening, anchor.end)
    priors = state.prior[chunks.start : chunks.stop] + 2 * (np.arange(len(chunks)) == 0)
    return chunks[int(priors.argmax())], chunks, anchor

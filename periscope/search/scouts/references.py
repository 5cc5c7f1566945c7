"""The scout that goes from the best passages to what they name and the question does not."""

from collections.abc import Iterator, Sequence
from math import log
from typing import get_args

import anyio
import numpy as np

from periscope.documents.anchors import Anchor, Kind, Use, anchored, numbering, uses
from periscope.documents.chunking import MAX_BYTES, sentences
from periscope.documents.corpus import Corpus
from periscope.documents.passage import Passage
from periscope.engines.protocol import Report
from periscope.search import terms
from periscope.search.leads import Lead, Link
from periscope.search.order import ordered
from periscope.search.scouts import Free
from periscope.search.state import State

CUES = (
    *"prior common rivals near outside asked call size home beside".split(),
    *get_args(Kind),
)
Targets = list[tuple[int, range, Anchor]]


class References(Free):
    """A person or a title, a defined term, a cited clause, or a function that is called.

    It starts from the first `count` leads, so it is sent last.
    """

    signals = frozenset[str]()

    def __init__(self, count: int) -> None:
        self._count = count

    async def look(self, states: Sequence[State], report: Report) -> None:
        """Give each state its links."""
        for state in states:
            state.links = await anyio.to_thread.run_sync(self._links, state)

    def _links(self, state: State) -> tuple[Link, ...]:
        leads = ordered(state, self._count)
        links = (link for lead in leads for link in _from(state, lead))
        ranked = sorted(links, key=lambda link: link.likelihood(state.profile))
        return tuple({(link.source, link.target): link for link in ranked}.values())


def _from(state: State, lead: Lead) -> Iterator[Link]:
    """A link for each name in or around a lead. Its cues are:

    prior   how far the target's is above the lead's
    common  the log of how often the lead's document has the name
    rivals  the log of the number of places that explain it
    near    the share of the question in the sentence or line that uses it
    outside 1 if that is not in the lead itself
    asked   the share of the question in the name itself
    call    1 if a bracket follows it
    size    the log of the length of what it names
    home    1 if that is in the same document, and `beside` if it is next to the lead

    And 1 for the kind of its anchor.
    """
    corpus, mentions, home = state.corpus, state.mentions, int(state.corpus.owner[lead.chunk])
    document, (low, high) = corpus.sources[home].document, _surroundings(corpus, lead.chunk)
    text, asked = document.text[low:high], terms.fold(mentions.question)
    used = [*uses(text)]
    known = _anchors(corpus, home, {use.key for use in used})
    covered, parts, resolved = 0, sentences(text), dict[str, Targets]()
    own_count = numbering(document, low + (high - low) // 2)

    def preference(target: tuple[int, range, Anchor]) -> tuple[bool, float]:
        chunk, _, anchor = target
        in_count = anchor.kind == "clause" and numbering(document, anchor.start) == own_count
        return in_count, state.prior[chunk] + 2 * (corpus.owner[chunk] == home)

    for use in sorted((use for use in used if use.key in known), key=_longest_first):
        name = " ".join(text[use.start : use.end].split())
        is_inside, covered = use.end <= covered, max(covered, use.end)
        if is_inside or terms.fold(name) in asked:
            continue
        if (targets := resolved.get(use.key)) is None:
            targets = resolved[use.key] = [_target(state, *place) for place in known[use.key]]
        if any(lead.chunk in chunks for _, chunks, _ in targets):
            continue  # it is explained here, or this is a part of it
        target, _, anchor = max(targets, key=preference)
        if state.signals["aside"][target] > state.signals["aside"][lead.chunk]:
            continue  # source does not call its tests, so that is another thing of the same name
        sentence = next(text[a:b] for a, b in parts if use.start < b)
        cues = {
            "prior": float(state.prior[target] - state.prior[lead.chunk]),
            "common": log(document.text.count(name) or 1),
            "rivals": log(len({each[0] for each in targets})),
            "near": mentions.share(sentence),
            "outside": float(corpus.chunk_at(home, low + use.start) != lead.chunk),
            "asked": mentions.share(name),
            "call": float(text.startswith("(", use.end)),
            "size": log(anchor.end - anchor.start),
            "home": float(corpus.owner[target] == home),
            "beside": float(abs(target - lead.chunk) <= 2),
            anchor.kind: 1,
        }
        yield Link(name, lead.chunk, low + use.start, target, anchor.opening, cues)


def _surroundings(corpus: Corpus, chunk: int) -> tuple[int, int]:
    """A chunk, and as much of the function or clause that it divides as is in the next chunks."""
    start, end = corpus.bounds[chunk].tolist()
    source, low, high = corpus.source(chunk), start, end
    cut, outline = Passage.at(source, start, end).cut, source.document.outline
    if cut in ("start", "both") and (part := next(outline.around(start), None)):
        low = part.start
    if cut in ("end", "both") and (part := next(outline.around(end - 1), None)):
        high = part.end
    return max(low, start - MAX_BYTES), min(high, end + MAX_BYTES)


def _longest_first(use: Use) -> tuple[int, int]:
    return use.start, -use.end


def _anchors(corpus: Corpus, home: int, keys: set[str]) -> dict[str, list[tuple[int, Anchor]]]:
    """For those of the keys that have any: each anchor, with the number of its source."""
    found: dict[str, list[tuple[int, Anchor]]] = {}
    in_code = corpus.documents[home].form == "code"
    for number, key, anchor in anchored(corpus, keys):
        is_alike = (corpus.documents[number].form == "code") == in_code
        if is_alike and (number == home or anchor.kind in ("definition", "title")):
            found.setdefault(key, []).append((number, anchor))
    return found


def _target(state: State, source: int, anchor: Anchor) -> tuple[int, range, Anchor]:
    """The likeliest of an anchor's chunks, where the first has a start on the others; and all."""
    chunks = state.corpus.chunks_in(source, anchor.opening, anchor.end)
    priors = state.prior[chunks.start : chunks.stop] + 2 * (np.arange(len(chunks)) == 0)
    return chunks[int(priors.argmax())], chunks, anchor

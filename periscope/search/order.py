"""The order of the passages: each next one is the lead that adds most to those before it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import exp, inf

from periscope.search.leads import Lead, Link
from periscope.search.profile import weighted_sum
from periscope.search.scouts import REACH
from periscope.search.state import State


def ordered(state: State, count: int) -> list[Lead]:
    """The first `count` leads. Each has its score given the earlier ones, and any link from one."""
    shown, rest = [*state.leads[:1]], [*state.leads[1:]]
    while rest and len(shown) < count:
        scores = [x.score + weighted_sum(cues(state, x, shown), state.profile.next) for x in rest]
        lead = rest.pop(scores.index(max(scores)))
        score = min(max(scores), shown[-1].score)
        shown.append(replace(lead, score=score, link=_link(state, lead, shown)))
    return shown


def cues(state: State, lead: Lead, shown: Sequence[Lead]) -> Mapping[str, float]:
    """What a lead has to do with those that are shown already:

    repeat  1 if its file has one of them, among several files
    beside  how near it is to one, falling by e over a page or so
    new     the share of the question, and of `also`, that it has and they lack
    led     the chance that a link from one of them leads to evidence here
    lift    that chance, times how far it scores below them
    """
    owner = state.corpus.owner
    gaps = [abs(x.chunk - lead.chunk) for x in shown if owner[x.chunk] == owner[lead.chunk]]
    had = set[object]().union(*(x.words for x in shown))
    link = _link(state, lead, shown)
    led = link.chance(state.profile) if link else 0
    return {
        "repeat": float(bool(gaps) and len(state.corpus.sources) > 1),
        "beside": exp(-min(gaps, default=inf) / REACH),
        "new": sum(share for term, share in lead.words.items() if term not in had),
        "led": led,
        "lift": led * max(shown[0].score - lead.score, 0),
    }


def _link(state: State, lead: Lead, shown: Sequence[Lead]) -> Link | None:
    sources = {x.chunk for x in shown}
    links = (x for x in state.links if x.chunk == lead.chunk and x.source in sources)
    return max(links, key=lambda link: link.chance(state.profile), default=None)

"""The order of the passages: each next one is the lead that adds most to those before it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import exp, inf, log1p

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

    repeat  the log of one more than the number of them in its file, among several files
    part    the most that its prior is above theirs, for one of the things that the question joins
    beside  how near it is to one, falling by e over a page or so; 0 if a link leads here
    new     the share of the question, and of `also`, that it has and they lack
    led     1 if a link leads here from one of them
    again   if so, the log of one more than the number of them that links led to
    lift    how much higher that link's start and likelihood would score it
    """
    corpus, link = state.corpus, _link(state, lead, shown)
    home = corpus.owner[lead.chunk]
    gaps = [abs(x.chunk - lead.chunk) for x in shown if corpus.owner[x.chunk] == home]
    gains = [part[lead.chunk] - max(part[x.chunk] for x in shown) for part in state.parts()]
    had = set[object]().union(*(x.words for x in shown))
    return {
        "repeat": log1p(len(gaps)) if len(corpus.sources) > 1 else 0,
        "part": float(max([0, *gains])),
        "beside": 0 if link else exp(-min(gaps, default=inf) / REACH),
        "new": sum(share for term, share in lead.words.items() if term not in had),
        "led": float(link is not None),
        "again": log1p(sum(x.link is not None for x in shown)) if link else 0,
        "lift": max(promise(state, link) - lead.score, 0) if link else 0,
    }


def promise(state: State, link: Link) -> float:
    """The score of the lead that a link starts from, less what its likelihood takes off."""
    scores = (lead.score for lead in state.leads if lead.chunk == link.source)
    return next(scores, -inf) + link.likelihood(state.profile)


def _link(state: State, lead: Lead, shown: Sequence[Lead]) -> Link | None:
    sources = {x.chunk for x in shown}
    links = (x for x in state.links if x.target == lead.chunk and x.source in sources)
    return max(links, key=partial(promise, state), default=None)

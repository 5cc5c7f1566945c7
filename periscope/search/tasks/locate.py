"""The best passages for one question. The other tasks change what they need of this one."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from periscope.method.readouts import Scores, locate
from periscope.search import shown, verdict
from periscope.search.findings import Findings, Hit
from periscope.search.leads import FEW, SHORTLIST, Lead, expected, nearest
from periscope.search.order import ordered, promise
from periscope.search.state import Mask, State

Readout = Literal["locate", "rank", "select", "map"]


@dataclass(frozen=True)
class Locate:
    """`count` is how many hits are wanted. A task's `repr` is part of its findings' key."""

    count: int
    options: tuple[str, ...] = ()
    readout: Readout = "locate"
    also: tuple[str, ...] = ()
    follows_references: bool = True

    def candidates(self, state: State) -> list[int]:
        """The chunks that are worth a probe of their own."""
        if state.margins:
            return [*self._promising(state), *_put_forward(state)]
        count = max(state.profile.candidates, self.count + SHORTLIST)
        return [*_spread(state, state.prior, count), *_put_forward(state)]

    def shortlist(self, state: State) -> list[int]:
        """Those that are worth a close look, of the chunks read alone."""
        scores, judged = state.first_look(), state.judged()
        best = _spread(state, scores, max(SHORTLIST, self.count + FEW))
        return [
            *state.contenders(best, scores, "first_look", self.count),
            *state.contenders(locate(judged, FEW).tolist(), judged, "first_look", 1),
            *_put_forward(state),
        ]

    def is_done(self, state: State, bar: float) -> bool:
        """Whether it has evidence with log-odds above `bar`."""
        return verdict.log_odds(state, state.leads) > bar

    def to_sweep(self, state: State, bar: float) -> Mask:
        """The chunks that it still wants swept."""
        return np.full(len(state.corpus), not self.is_done(state, bar))

    def findings(self, state: State) -> Findings:
        """What the search came to."""
        hits = self.hits(state)
        odds = verdict.log_odds(state, state.leads)
        return Findings(hits, verdict.facts(state, hits[0].chunk, odds))

    def so_far(self, state: State) -> Findings:
        """The best chunks read up to now, or the scout's best before any have been."""
        scores = state.first_look() if state.read.any() else state.prior
        hits = [Hit(chunk, float(scores[chunk])) for chunk in locate(scores, self.count).tolist()]
        return Findings(hits, verdict.Facts(state.coverage(), state.mentions.missing))

    def hits(self, state: State) -> list[Hit]:
        """What is shown of the ranked leads."""
        leads, surest = self.ranked(state), verdict.surest(state, state.leads)
        is_found = verdict.log_odds(state, state.leads) > state.profile.found
        if state.also and is_found and all(lead.chunk != surest.chunk for lead in leads):
            leads[-1] = replace(surest, score=min(surest.score, leads[-1].score))  # `also` misled
        return shown.hits(state, leads)

    def ranked(self, state: State) -> list[Lead]:
        """The leads that may be shown. Past the first few, their own scores order them."""
        first = ordered(state, min(self.count, SHORTLIST))
        taken, lowest = {lead.chunk for lead in first}, first[-1].score
        rest = (replace(x, score=min(x.score, lowest)) for x in state.leads if x.chunk not in taken)
        return [*first, *rest][: self.count]

    def _promising(self, state: State) -> list[int]:
        """One for each hit at first. Beside evidence, more only if they look like hits too."""
        least, profile = max(self.count, FEW), state.profile
        best = _spread(state, state.prior, self.count + SHORTLIST)
        if not state.leads:
            return best[:least]
        best = state.contenders(best, state.prior, "prior", least)
        if not self.is_done(state, profile.found):
            return best
        last_hit = state.leads[:least][-1]
        is_rival = expected(state, best) > last_hit.score - state.margins["rival"]
        return [chunk for n, chunk in enumerate(best) if n < least or is_rival[n]]


def _spread(state: State, scores: Scores, count: int) -> list[int]:
    """The best chunks, each lowered by how many better ones its page, or else its file, has."""
    best = locate(scores, count * count)
    ranks, seen = [], Counter[object]()
    for page in map(state.corpus.page, best.tolist()):
        ranks.append(seen[page])
        seen[page] += 1
    return [int(chunk) for chunk in best[locate(scores[best] - np.log1p(ranks), count)]]


def _put_forward(state: State) -> list[int]:
    """Where the likeliest links lead, each part's best chunk, and the nearest sentences."""
    links = sorted(state.links, key=lambda link: -promise(state, link))
    margin = state.margins.get("link", math.inf)
    likely = (x for x in links if promise(state, x) >= state.leads[0].score - margin)
    chunks = [*dict.fromkeys(link.target for link in likely)][: 2 * FEW]
    chunks += [int((part + state.prior / 2).argmax()) for part in state.parts()]
    return chunks + nearest(state)

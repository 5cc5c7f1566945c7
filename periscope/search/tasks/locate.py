"""The best passages for one question. The other tasks change what they need of this one."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from periscope.method.readouts import locate
from periscope.search import verdict
from periscope.search.findings import Findings, Hit
from periscope.search.leads import Lead
from periscope.search.passages import tightened
from periscope.search.state import Mask, State

Readout = Literal["locate", "rank", "select", "map"]

SHORTLIST = 12  # leads looked at closely; more changed nothing
FEW = 3  # chunks that any one cue, document or option puts forward against all the rest


@dataclass(frozen=True)
class Locate:
    """`count` is how many hits are wanted. A task's `repr` is part of its findings' key."""

    count: int
    options: tuple[str, ...] = ()
    readout: Readout = "locate"

    def candidates(self, state: State) -> list[int]:
        """The chunks that are worth a probe of their own."""
        count = max(state.profile.candidates, self.count + SHORTLIST)
        return [*locate(state.prior, count).tolist(), *_nearest(state)]

    def shortlist(self, state: State) -> list[int]:
        """Those that are worth a close look, of the chunks read alone."""
        best = locate(state.first_look(), max(SHORTLIST, self.count + FEW)).tolist()
        return [*best, *locate(state.judged(), FEW).tolist(), *_nearest(state)]

    def is_done(self, state: State, bar: float) -> bool:
        """Whether it has evidence with log-odds above `bar`."""
        return verdict.log_odds(state, state.leads) > bar

    def to_sweep(self, state: State, bar: float) -> Mask:
        """The chunks that it still wants swept."""
        return np.full(len(state.corpus), not self.is_done(state, bar))

    def findings(self, state: State) -> Findings:
        """What the search came to."""
        hits = [tightened(state, lead) for lead in self.ranked(state)[: self.count]]
        odds = verdict.log_odds(state, state.leads)
        return Findings(hits, verdict.facts(state, hits[0].chunk, odds))

    def so_far(self, state: State) -> Findings:
        """The best chunks read up to now, or the scout's best before any have been."""
        scores = state.first_look() if state.read.any() else state.prior
        hits = [Hit(chunk, float(scores[chunk])) for chunk in locate(scores, self.count).tolist()]
        return Findings(hits, verdict.Facts(state.coverage(), state.mentions.missing))

    def ranked(self, state: State) -> list[Lead]:
        """The leads, each lowered if its file has a better one, so that other files are seen."""
        if len(state.corpus.sources) == 1:
            return list(state.leads)
        seen, leads = set[int](), []
        for lead in state.leads:
            owner = int(state.corpus.owner[lead.chunk])
            leads.append(replace(lead, score=lead.score - state.profile.repeat * (owner in seen)))
            seen.add(owner)
        return sorted(leads, key=lambda lead: -lead.score)


def _nearest(state: State) -> list[int]:
    if "nearest" not in state.signals:
        return []
    return [int(chunk) for chunk in locate(state.signals["nearest"].astype(float), FEW)]

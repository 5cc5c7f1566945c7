"""The published readouts of a fully probed grid, with no scout and no verification."""

from dataclasses import dataclass, replace

from periscope.method import readouts
from periscope.method.readouts import locate
from periscope.search import verdict
from periscope.search.findings import Findings, Hit, direct, tabulate
from periscope.search.state import State
from periscope.search.tasks.locate import Locate


@dataclass(frozen=True)
class Published(Locate):
    """Its states have their grid laid before the search."""

    def candidates(self, state: State) -> list[int]:
        """None."""
        return []

    shortlist = candidates

    def is_done(self, state: State, bar: float) -> bool:
        """Never before every span is probed."""
        return False

    def findings(self, state: State) -> Findings:
        """The evidence is as strong as the map's peak."""
        assert state.grid
        found, evidence = self.so_far(state), state.evidence()
        peak = found.hits[0]
        facts = verdict.facts(state, peak.chunk, peak.score)
        selection = readouts.select(state.grid, evidence).tolist()
        return replace(found, facts=facts, selection=selection, direct=direct(state))

    def so_far(self, state: State) -> Findings:
        """The peaks of what has been probed; for a ranking, each document's own."""
        assert state.grid
        corpus, evidence = state.corpus, state.evidence()
        hits = [Hit(n, float(evidence[n])) for n in locate(evidence, self.count).tolist()]
        if self.readout == "rank":
            scores = readouts.rank(state.grid, state.local, state.strided, corpus.owner)
            hits = []
            for source in locate(scores, self.count):
                first, last = corpus.first[source], corpus.first[source + 1]
                peak = first + locate(evidence[first:last], 1)[0]
                hits.append(Hit(int(peak), float(scores[source])))
        table = tabulate(state) if self.readout == "map" else []
        return Findings(hits, verdict.Facts(state.coverage(), state.mentions.missing), table=table)

"""The most relevant documents, each with its best passage."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from periscope.documents.corpus import Corpus
from periscope.method import readouts
from periscope.method.readouts import Scores, locate
from periscope.search.findings import Findings, Hit
from periscope.search.leads import FEW, SHORTLIST, Lead
from periscope.search.passages import tightened
from periscope.search.shown import is_weak
from periscope.search.state import Mask, State
from periscope.search.tasks.locate import Locate, Readout
from periscope.search.verdict import Facts


@dataclass(frozen=True)
class Rank(Locate):
    """A document scores as its best chunk, plus its words as a whole."""

    readout: Readout = "rank"
    follows_references: bool = False

    def candidates(self, state: State) -> list[int]:
        """Also the best chunks of each likely document, by the scouts and by the map."""
        corpus, evidence = state.corpus, state.evidence()
        by_prior = best_in_documents(corpus, _whole(state, state.prior), self.count + SHORTLIST)
        by_map = best_in_documents(corpus, evidence, self.count + FEW)
        return [*Locate(0).candidates(state), *by_prior, *by_map]

    def shortlist(self, state: State) -> list[int]:
        """Also the best chunk of each leading document."""
        return [*Locate(0).shortlist(state), *self._leading(state, self.count + FEW)]

    def to_sweep(self, state: State, bar: float) -> Mask:
        """Once a document is relevant, only a language model reads on: the leaders' grids."""
        if not state.profile.generative:
            return np.full(len(state.corpus), bar == math.inf)
        if not self.is_done(state, bar):
            return np.ones(len(state.corpus), bool)
        owner = state.corpus.owner
        return np.isin(owner, owner[self._leading(state, self.count + FEW)])

    def so_far(self, state: State) -> Findings:
        """The best chunk of each leading document."""
        scores = _whole(state, state.first_look() if state.read.any() else state.prior)
        chunks = best_in_documents(state.corpus, scores, self.count, 1)
        return Findings([Hit(n, float(scores[n])) for n in chunks], Facts(state.coverage()))

    def hits(self, state: State) -> list[Hit]:
        """One for each document, however low it ranks."""
        leads = self.ranked(state)[: self.count]
        return [
            tightened(state, lead, is_brief=is_weak(state, lead, leads[0].score - lead.score, n))
            for n, lead in enumerate(leads)
        ]

    def ranked(self, state: State) -> list[Lead]:
        """Each document's best lead, with the document's score."""
        corpus, profile = state.corpus, state.profile
        best = {int(corpus.owner[lead.chunk]): lead for lead in reversed(state.leads)}
        grids = np.full(len(corpus.sources), np.nan)
        if state.grid:
            grids = readouts.rank(state.grid, state.local, state.strided, corpus.owner)

        def score(source: int, lead: Lead) -> float:
            whole = lead.score + profile.document * lead.cues["document"]
            if np.isnan(grids[source]) or state.foreign[lead.chunk]:
                return whole
            # The judge's part becomes the mean of the best chunk and the grid's best spans.
            mean = (lead.cues["judge"] + grids[source] / 2) / 2
            return float(whole + profile.lead["judge"] * (mean - lead.cues["judge"]))

        leads = (replace(lead, score=score(source, lead)) for source, lead in best.items())
        return sorted(leads, key=lambda lead: -lead.score)

    def _leading(self, state: State, count: int) -> list[int]:
        return best_in_documents(state.corpus, _whole(state, state.first_look()), count, 1)


def best_in_documents(corpus: Corpus, scores: Scores, documents: int, each: int = FEW) -> list[int]:
    """The best chunks of the documents that have the best chunks. NaN is left out."""
    sources: Iterable[int] = locate(np.fmax.reduceat(scores, corpus.first[:-1]), documents)
    ranges = ((corpus.first[n], corpus.first[n + 1]) for n in sources)
    return [int(start + n) for start, end in ranges for n in locate(scores[start:end], each)]


def _whole(state: State, scores: Scores) -> Scores:
    return np.asarray(scores + state.profile.document * state.signals.get("document", 0))

"""The evidence for a choice between options, and the chunks that the selected read needs."""

from dataclasses import dataclass, replace

import numpy as np

from periscope.method.readouts import locate
from periscope.search.findings import Findings
from periscope.search.leads import FEW, SHORTLIST
from periscope.search.state import Signal, State
from periscope.search.tasks.locate import Locate, Readout
from periscope.search.tasks.rank import best_in_documents

_SELECTABLE = 2000  # more chunks than any selected read takes


@dataclass(frozen=True)
class Choose(Locate):
    """Evidence may be scattered, so each option and each document has its say."""

    readout: Readout = "select"
    one_read: bool = False
    """The reader takes all the text at once, so the search need only find passages to show."""

    def candidates(self, state: State) -> list[int]:
        """Also the best for each option, and in each likely document."""
        by_option = (
            n for own in self._priors(state) for n in locate(state.prior + own, FEW).tolist()
        )
        in_documents = best_in_documents(state.corpus, state.prior, self.count)
        return [*super().candidates(state), *by_option, *in_documents]

    def is_done(self, state: State, bar: float) -> bool:
        """At once, if the reader will read it all."""
        return self.one_read or super().is_done(state, bar)

    def findings(self, state: State) -> Findings:
        """With the selection, the most needed chunks first."""
        scores, leads = state.first_look(), [lead.chunk for lead in Locate(SHORTLIST).ranked(state)]
        if state.question.options and not state.words_only:
            by_option = [scores - state.alone.max(axis=1) + column for column in state.alone.T]
        else:
            by_option = [scores + own for own in self._priors(state)]
        for_options = sorted((-np.nanmax(each), np.nanargmax(each)) for each in by_option)
        overall = locate(scores + state.signals["with options"], FEW)
        chunks = [leads[0], *overall, *(chunk for _, chunk in for_options)]
        chunks += best_in_documents(state.corpus, scores, len(leads), 1) + leads
        chunks += [*locate(state.evidence(), _SELECTABLE), *locate(scores, _SELECTABLE)]
        return replace(super().findings(state), selection=[*dict.fromkeys(map(int, chunks))])

    def _priors(self, state: State) -> list[Signal]:
        return [state.signals[f"option {number}"] for number in range(len(self.options))]

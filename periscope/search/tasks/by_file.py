"""One cell of a table of files by questions: a file's verdict, and its best sentence."""

from dataclasses import dataclass, field, replace

import numpy as np

from periscope.method.readouts import locate
from periscope.search import asking, verdict
from periscope.search.confirming import confirm
from periscope.search.findings import Findings, Hit, tabulate
from periscope.search.loop import search, sweep
from periscope.search.passages import tightened
from periscope.search.plan import Plan
from periscope.search.prober import Prober, each
from periscope.search.profile import profile_of
from periscope.search.state import Mask, State
from periscope.search.tasks.locate import FEW, SHORTLIST
from periscope.search.tasks.map import Map


@dataclass(frozen=True)
class ByFile(Map):
    """A table has hundreds of cells, so a small judge reads only the scouts' best for each."""

    thorough: bool = False
    """The judge reads all of the file."""
    reader: Prober | None = field(default=None, repr=False)
    """For yes-or-no questions, if the judge is a small one."""
    reader_identity: str = ""
    follows_references: bool = False

    def candidates(self, state: State) -> list[int]:
        """Fewer, for a small judge."""
        if state.profile.small:
            return [*locate(state.prior, SHORTLIST).tolist()]
        return super().candidates(state)

    def shortlist(self, state: State) -> list[int]:
        """Likewise."""
        if state.profile.small:
            return [*locate(state.first_look(), FEW).tolist(), *locate(state.judged(), 1).tolist()]
        return super().shortlist(state)

    def to_sweep(self, state: State, bar: float) -> Mask:
        """For a small judge, which seldom finds more in a sweep, all or nothing."""
        if state.profile.small:
            return np.full(len(state.corpus), self.thorough or len(state.corpus) <= SHORTLIST)
        return super().to_sweep(state, bar)

    def hits(self, state: State) -> list[Hit]:
        """The best lead's best sentence."""
        return [tightened(state, state.leads[0], is_brief=True)]

    def findings(self, state: State) -> Findings:
        """Where the reader was asked, its answer decides."""
        if "reader" not in (best := state.leads[0]).cues:
            return super().findings(state)
        facts = verdict.facts(state, best.chunk, state.profile.found + best.score)
        return Findings(self.hits(state), facts, table=tabulate(state))

    async def search(self, plan: Plan) -> None:
        """The reader takes the yes-or-no questions that it can read, and the judge the rest."""
        reader, states = self.reader, plan.states
        polar = [x for x in states if asking.is_yes_or_no(x.question.text) and not x.words_only]
        if reader and polar:
            profile, vectors = profile_of(reader.card), plan.context.vectors
            await sweep(replace(plan, states=polar, scouts=[*plan.scouts]))
            await each(polar, lambda x: confirm(x, vectors, reader, profile), reader.card.in_flight)
            states = [state for state in states if state not in polar]
        await search(replace(plan, states=states))

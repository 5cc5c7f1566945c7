"""One cell of a table of files by questions: a file's verdict, and its best sentence."""

from dataclasses import dataclass, field, replace

import numpy as np

from periscope.search import blind_spots, loop, verdict
from periscope.search.confirming import confirm
from periscope.search.findings import Findings, Hit, tabulate
from periscope.search.leads import SHORTLIST
from periscope.search.passages import tightened
from periscope.search.plan import Plan
from periscope.search.prober import Prober, each
from periscope.search.profile import profile_of
from periscope.search.state import Mask, State
from periscope.search.tasks.locate import Locate, Readout


@dataclass(frozen=True)
class ByFile(Locate):
    """A strong judge searches each file as it does any text. A small one leaves it to `reader`."""

    readout: Readout = "map"
    follows_references: bool = False
    thorough: bool = False
    """The judge reads all of the file, even if it is a small one."""
    reader: Prober | None = field(default=None, repr=False)
    reader_identity: str = ""

    def to_sweep(self, state: State, bar: float) -> Mask:
        """Beside a reader, a sweep changes no quotation. It only allows `absent`."""
        if self.reader:
            return np.full(len(state.corpus), self.thorough or len(state.corpus) <= SHORTLIST)
        return super().to_sweep(state, bar)

    def hits(self, state: State) -> list[Hit]:
        """The best lead's best sentence."""
        return [tightened(state, state.leads[0], is_brief=True)]

    def findings(self, state: State) -> Findings:
        """Where the reader was asked, its answer decides."""
        if "reader" not in (best := state.leads[0]).cues:
            return replace(super().findings(state), table=tabulate(state))
        facts = verdict.facts(state, best.chunk, state.profile.found + best.score)
        return Findings(self.hits(state), facts, table=tabulate(state))

    async def search(self, plan: Plan) -> None:
        """The reader takes what it can read. Only the judge has been shown right about `absent`."""
        readable = [state for state in plan.states if not state.words_only]
        if (reader := self.reader) and readable:
            profile, vectors = profile_of(reader.card), plan.context.vectors
            await loop.scout_and_sweep(replace(plan, states=readable, scouts=[*plan.scouts]))
            await each(readable, lambda x: confirm(x, vectors, reader, profile), len(readable))
            for state in filter(_may_be_absent, readable):
                state.leads = ()
        await loop.search(replace(plan, states=[x for x in plan.states if not x.leads]))


def _may_be_absent(state: State) -> bool:
    return bool(state.leads[0].score <= 0 and state.read.all() and not blind_spots.unproven(state))

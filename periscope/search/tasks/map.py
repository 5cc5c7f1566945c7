"""An evidence map: the best passages, and a score for every cell."""

from dataclasses import dataclass, replace

import numpy as np

from periscope.search.findings import Findings, Hit, direct, tabulate
from periscope.search.state import State
from periscope.search.tasks.locate import Locate, Readout


@dataclass(frozen=True)
class Map(Locate):
    """Its states have their grid laid before the search, so that a partial map can be drawn."""

    readout: Readout = "map"
    most: int = 0
    """How many peaks it may have where more than `count` places answer."""

    def shortlist(self, state: State) -> list[int]:
        """For as many peaks as there is evidence."""
        return self._widened(state).shortlist(state)

    def hits(self, state: State) -> list[Hit]:
        """Likewise."""
        return self._widened(state).hits(state)

    def findings(self, state: State) -> Findings:
        """With the map, and its direct readout."""
        return replace(super().findings(state), table=tabulate(state), direct=direct(state))

    def so_far(self, state: State) -> Findings:
        """With the map as it stands."""
        return replace(super().so_far(state), table=tabulate(state))

    def _widened(self, state: State) -> Locate:
        """To the chunks that the judge is for, and those that look nearly as good."""
        scores, approved = state.first_look(), (state.alone > 0).any(axis=1)
        count = np.sum(scores >= scores[approved].min(initial=np.inf) - state.profile.brief)
        least = self.count * (2 if state.profile.small else 1)  # which approves of too few
        return Locate(max(min(int(count), self.most), least))

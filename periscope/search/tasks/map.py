"""An evidence map: the best passages, and a score for every cell."""

from dataclasses import dataclass, replace

from periscope.search.findings import Findings, Hit, direct, tabulate
from periscope.search.state import State
from periscope.search.tasks.locate import Locate, Readout


@dataclass(frozen=True)
class Map(Locate):
    """Its states have their grid laid before the search, so that a partial map can be drawn."""

    readout: Readout = "map"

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
        return Locate(max(self.count, int((state.alone > 0).any(axis=1).sum())))

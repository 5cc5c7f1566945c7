"""An evidence map: the best passages, and a score for every cell."""

from dataclasses import dataclass, replace

from periscope.search.findings import Findings, direct, tabulate
from periscope.search.state import State
from periscope.search.tasks.locate import Locate, Readout


@dataclass(frozen=True)
class Map(Locate):
    """Its states have their grid laid before the search, so that a partial map can be drawn."""

    readout: Readout = "map"

    def findings(self, state: State) -> Findings:
        """With the map, and its direct readout."""
        return replace(super().findings(state), table=tabulate(state), direct=direct(state))

    def so_far(self, state: State) -> Findings:
        """With the map as it stands."""
        return replace(super().so_far(state), table=tabulate(state))

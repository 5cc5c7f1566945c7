"""The end of a hurry: where it has found nothing, what it passed over is looked at after all."""

from collections.abc import Sequence

from periscope.engines.protocol import Report
from periscope.search.scouts import Free
from periscope.search.state import State


class SecondLook(Free):
    """It goes after the scouts by meaning, since they change which chunks are the likeliest."""

    signals = frozenset[str]()

    async def look(self, states: Sequence[State], report: Report) -> None:
        """Take away the margins."""
        for state in states:
            state.margins = {}

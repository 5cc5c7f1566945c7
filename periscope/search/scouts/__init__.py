"""Scouts say which chunks are likely, without the judge. They order the work and rule out none."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from periscope.documents.corpus import Corpus
from periscope.engines.protocol import Report
from periscope.search.state import Signal, State

REACH = 8  # chunks on either side: a page or two
_DISTANCES = np.abs(np.arange(-REACH, REACH + 1))
_KERNEL = (_DISTANCES > 0) / (_DISTANCES + 1)


class Scout(Protocol):
    """One way to look at one corpus. Any scout serves any judge."""

    signals: frozenset[str]
    """The names of what it adds to a state. `bench.fit` finds a weight for each."""
    characters: float
    """How much text it has to work through, and `unread` how much of that is left."""
    unread: float

    def seconds_left(self) -> float:
        """The best guess of how long it really takes from now."""

    async def look(self, states: Sequence[State], report: Report) -> None:
        """Add its signals to each state."""


class Free:
    """The price of a scout that needs no model: too little to count."""

    characters = unread = 0.0

    def seconds_left(self) -> float:
        """None."""
        return 0


def nearby(values: Signal, corpus: Corpus) -> Signal:
    """A weighted mean of each chunk's neighbours in the same document: a topic outlasts a chunk."""
    spaced = np.arange(len(values)) + corpus.owner * REACH
    laid = np.zeros(spaced[-1] + 1)
    laid[spaced] = values
    return np.asarray(np.convolve(laid, _KERNEL / _KERNEL.sum())[spaced + REACH], np.float32)

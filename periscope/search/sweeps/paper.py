"""The published sweep, exactly: one probe for each row and column, and none for a lone chunk."""

import numpy as np

from periscope.documents.corpus import Corpus
from periscope.engines.protocol import Card
from periscope.method.grid import Grid, chunk_tokens, plain_tiles
from periscope.search.state import State
from periscope.search.sweeps.grid import GridSweep


class PaperSweep(GridSweep):
    """All the text is one grid; for a ranking, each document is."""

    def __init__(self, corpus: Corpus, room: int, card: Card, *, ranking: bool) -> None:
        super().__init__(corpus, room)
        max_side = max(room // chunk_tokens(card.window, ranking=ranking), 1)
        parts = np.diff(corpus.first).tolist() if ranking else [len(corpus)]
        self._grid = Grid.of(tile for chunks in parts for tile in plain_tiles(chunks, max_side))

    def peaks(self, state: State, count: int) -> list[int]:
        """None: the map's peaks are taken as they stand."""
        return []

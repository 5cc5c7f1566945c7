"""Evidence maps made from chosen scores, with no model."""

import numpy as np

from periscope.documents.passage import Passage
from periscope.method.grid import Grid, plain_tiles, stable_tiles
from periscope.results import Cells, EvidenceMap


def grid_of(*sizes, stable=False):
    """One file of each size."""
    hashes = np.random.default_rng(0)
    return Grid.of(
        tile
        for size in sizes
        for tile in (
            stable_tiles(hashes.integers(1 << 60, size=size).tolist(), 16)
            if stable
            else plain_tiles(size, 1000)
        )
    )


def passage(chunk):
    text = f"This is chunk {chunk}. It ends here."
    line, start = 3 * chunk + 1, 100 * chunk
    return Passage("/books/novel.pdf", line, line + 2, start, start + len(text), 0, text, chunk + 1)


def map_of(grid, scores=(), *, rest=-9.0, peaks=(), spans=None, passage=passage, question="Who?"):
    """`scores` maps chunks to their scores. Without `spans`, a cross-encoder was the judge."""
    every = np.full(len(grid.tile), rest)
    for chunk, score in dict(scores).items():
        every[chunk] = score
    spans = spans or [np.full(span.max() + 1, np.nan) for span in (grid.local, grid.strided)]
    cells = Cells(grid, every, *(np.array(s, float) for s in spans), passage, tuple(peaks))
    map_id = f"{sum(question.encode()):x}-{question.encode()[-6:].hex()}"
    found = tuple(map(passage, peaks))
    return EvidenceMap(question, map_id, len(every), grid.side, "found", found, cells)

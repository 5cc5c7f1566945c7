"""From probes to an evidence map, and from the map to its four readouts.

`local` holds L_i(y) and `strided` holds S_j(y): a row a span, a column an answer, NaN if unread.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from periscope.method.grid import Grid, Indices

Scores = NDArray[np.float64]


def log_odds(logprobs: Sequence[float]) -> Scores:
    """log p(y) − log p(abstain) for each answer y. Abstaining is the last label."""
    return np.asarray(logprobs[:-1], np.float64) - logprobs[-1]


def evidence_map(grid: Grid, local: Scores, strided: Scores) -> Scores:
    """M[i, j] = max_y (L_i(y) + S_j(y)), for each chunk."""
    return np.asarray((local[grid.local] + strided[grid.strided]).max(axis=1))


def tile_scores(grid: Grid, local: Scores, strided: Scores) -> Scores:
    """score(y) = max_i L_i(y) + max_j S_j(y), for each tile."""
    starts = np.flatnonzero(np.diff(grid.tile, prepend=-1))
    best_local = np.fmax.reduceat(local[grid.local], starts)
    return np.asarray(best_local + np.fmax.reduceat(strided[grid.strided], starts))


def direct(grid: Grid, local: Scores, strided: Scores) -> Scores:
    """The direct readout: score(y) of the best tile. Its argmax is the answer."""
    return np.asarray(np.fmax.reduce(tile_scores(grid, local, strided)))


def rank(grid: Grid, local: Scores, strided: Scores, document_of: Indices) -> Scores:
    """The rank readout: score(Yes) of each document, where no tile holds two documents."""
    starts = np.flatnonzero(np.diff(document_of, prepend=-1))
    return np.asarray(np.fmax.reduceat(tile_scores(grid, local, strided)[grid.tile, 0], starts))


def locate(evidence: Scores, count: int) -> Indices:
    """The locate readout: the map's highest cells, best first. Unread cells are left out."""
    read = np.flatnonzero(~np.isnan(evidence))
    return read[np.argsort(-evidence[read], kind="stable")[:count]]


def select(grid: Grid, evidence: Scores) -> Indices:
    """The select readout: the top K chunks, best first. They are read once more, in text order."""
    return locate(evidence, grid.side)


def softmax(scores: Sequence[float] | Scores) -> Scores:
    """Scores as probabilities that sum to one."""
    weights = np.exp(np.asarray(scores, np.float64) - np.max(scores))
    return np.asarray(weights / weights.sum())

"""The two regressions, on cues that are scaled alike and held lightly towards zero."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Truths = NDArray[np.bool_]
_RIDGE = 0.002
_FLAT = 1e-5  # a slope at which the weights are settled to their third decimal


def _least(loss: Callable[[Floats], tuple[float, Floats]], size: int) -> Floats:
    """BFGS, halving each step until it descends. SciPy's would add 100 MB to the install."""

    def held(weights: Floats) -> tuple[float, Floats]:
        value, slope = loss(weights)
        return value + _RIDGE / 2 * float(weights @ weights), slope + _RIDGE * weights

    weights, inverse = np.zeros(size), np.eye(size)
    value, slope = held(weights)
    while np.abs(slope).max() > _FLAT:
        step = -inverse @ slope
        while (after := held(weights + step))[0] > value + slope @ step / 10:
            step /= 2
        if after[0] >= value:
            break
        change = after[1] - slope
        if (curve := change @ step) > 0:
            turn = np.eye(size) - np.outer(step, change) / curve
            inverse = turn @ inverse @ turn.T + np.outer(step, step) / curve
        weights, (value, slope) = weights + step, after
    return weights


def softmax(
    cues: Sequence[Floats], gold: Sequence[Truths], shares: Floats, known: Sequence[Floats] = ()
) -> Floats:
    """The weights under which a gold row is likeliest to come first among its case's rows.

    `known` is a part of each row's score that is not fitted.
    """
    laid = np.zeros((len(cues), max(map(len, cues)), cues[0].shape[1]))
    among = np.full((2, *laid.shape[:2]), -np.inf)  # all of a case's rows, and its gold ones
    for case, (rows, right) in enumerate(zip(cues, gold, strict=True)):
        laid[case, : len(rows)] = rows - rows.mean(axis=0)
        among[0, case, : len(rows)] = among[1, case, np.flatnonzero(right)] = 0
    scale = laid[among[0] == 0].std(axis=0) + 1e-9
    laid, shares = laid / scale, shares / shares.sum()
    for case, scores in enumerate(known):
        among[:, case, : len(scores)] += scores

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = laid @ weights + among
        totals = np.logaddexp.reduce(scores, axis=2)
        chosen, right = np.exp(scores - totals[..., None])
        slope = np.einsum("n,nk,nkf->f", shares, chosen - right, laid)
        return float(shares @ (totals[0] - totals[1])), slope

    return np.asarray(_least(loss, len(scale)) / scale)


def logistic(cues: Floats, truth: Truths, shares: Floats) -> tuple[Floats, float]:
    """The weights and the base of the log-odds, where true and false are equally likely before."""
    shares = shares / np.where(truth, shares[truth].sum(), shares[~truth].sum()) / 2
    mean, scale = cues.mean(axis=0), cues.std(axis=0) + 1e-9
    laid = np.column_stack([(cues - mean) / scale, np.ones(len(cues))])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = laid @ weights
        value = shares @ (np.logaddexp(0, odds) - truth * odds)
        return float(value), laid.T @ (shares * (np.exp(-np.logaddexp(0, -odds)) - truth))

    *scaled, base = _least(loss, laid.shape[1])
    weights = np.array(scaled) / scale
    return weights, float(base - mean @ weights)

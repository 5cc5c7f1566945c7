"""From log-odds to colour. The scale is fixed, so that any two maps can be compared."""

import numpy as np

from periscope.method.grid import Indices
from periscope.method.readouts import Scores

Colour = tuple[int, ...]
LIMIT = 12  # the judges' log-odds seldom go beyond it
LEVELS = 4 * LIMIT + 1


def _ramp(*stops: str) -> list[Colour]:
    channels = np.array([list(bytes.fromhex(stop)) for stop in stops]).T
    places = np.linspace(0, len(stops) - 1, LEVELS)
    mixed = [np.interp(places, range(len(stops)), channel) for channel in channels]
    return [tuple(colour) for colour in np.rint(mixed).astype(int).T.tolist()]


# Lightness runs one way in each, so they read in grey and to colour-blind eyes.
LIGHT = _ramp("e9f0f4", "c5e0e2", "8cc8c9", "4ca3b8", "2f72ad", "32408f", "241654")
DARK = _ramp("1c2433", "223c5c", "22607c", "238c8c", "52b986", "b0dc6c", "fff28c")


def levels(scores: Scores) -> Indices:
    """Each score's place in a ramp. Unread gives 0: the caller draws it apart."""
    shares = (np.nan_to_num(scores, nan=-LIMIT).clip(-LIMIT, LIMIT) + LIMIT) / (2 * LIMIT)
    return np.asarray(np.rint(shares * (LEVELS - 1)), np.intp)

"""Find ASCII text with NumPy, which unlike a regular expression costs nothing for each match."""

import numpy as np

from periscope.documents.lines import Numbers

_SAMPLE = 1 << 16  # bytes, in which the rarest characters are chosen
_CASE = 0x20  # the bit in which a capital differs from its small letter
_AT_ONCE = 8  # characters that are compared in one step


class Word:
    """`sample` is like the text that will be searched."""

    def __init__(self, text: bytes, sample: bytes, *, match_case: bool) -> None:
        own = np.frombuffer(text, np.uint8)
        is_letter = (own | _CASE) - ord("a") < 26
        self._free = (is_letter * _CASE * (not match_case)).astype(np.uint8)
        self._text = own | self._free
        usual = np.bincount(np.frombuffer(sample[:_SAMPLE], np.uint8) | _CASE, minlength=256)
        self._rarest = usual[own | _CASE].argsort()

    def places(self, data: bytes) -> Numbers:
        """Where it starts. Its two rarest characters rule out nearly every place at once."""
        raw, room = np.frombuffer(data, np.uint8), max(len(data) - len(self._text) + 1, 0)
        small, first, second = raw | _CASE, self._rarest[0], self._rarest[:2][-1]
        likely = small[first:][:room] == self._text[first] | _CASE
        likely &= small[second:][:room] == self._text[second] | _CASE
        places = likely.nonzero()[0]
        for start in range(0, len(self._text), _AT_ONCE):
            if not len(places):
                break
            at = self._rarest[::-1][start : start + _AT_ONCE, None]
            places = places[(raw[places + at] | self._free[at] == self._text[at]).all(axis=0)]
        return places

"""A model's identity: what its server tells, and for weights that it does not, how they score."""

import hashlib
import json
import math
from contextlib import suppress
from pathlib import Path

from periscope.engines.served import controls
from periscope.engines.served.backend import Model

# Log-odds in bfloat16 move in steps of 1/8 with the batch; other weights move them by units.
_SAME_WITHIN = 0.5
_OFFSET = 7 / 16  # puts the edge of rounding between two such steps


class Identities:
    """Names models. Earlier readings are kept so that noise at a rounding edge renames nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._readings: dict[str, list[list[float]]] = {}

    def of(self, model: Model, reading: list[float]) -> str:
        """The identity of a model that gave these numbers, such as log-odds, for a trivial text."""
        told = digest([model.kind, model.name, model.facts, controls.METHOD])
        if model.pinned:
            return told
        settled = self._settle(told, reading)
        return digest([told, [math.floor(value + _OFFSET) for value in settled]])

    def _settle(self, told: str, reading: list[float]) -> list[float]:
        readings = self._readings.setdefault(told, [])
        path = self._folder and self._folder / f"{told}.jsonl"
        if path:
            with suppress(OSError, ValueError):  # the file only saves cache misses
                readings[:] = [json.loads(line) for line in path.read_bytes().splitlines()]
        for earlier in readings:
            if all(abs(a - b) <= _SAME_WITHIN for a, b in zip(earlier, reading, strict=False)):
                return earlier
        readings.append(reading)
        if path:
            with suppress(OSError):
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.write_text("".join(f"{json.dumps(r)}\n" for r in readings), encoding="utf-8")
        return reading


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]

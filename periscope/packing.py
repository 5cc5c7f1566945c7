"""Named arrays as one buffer, from which they are read without a copy."""

import json
from collections.abc import Buffer, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
_ALIGNMENT = 16  # bytes: NumPy is slow on numbers that do not start at a multiple of their size
_LENGTH = 8  # bytes that say how long the header is


def as_array(data: bytes) -> NDArray[np.uint8]:
    """Bytes, as they come back from the cache."""
    return np.frombuffer(data, np.uint8)


def packed(arrays: Mapping[str, NDArray[Any] | bytes]) -> list[Buffer]:
    """The buffer's parts. The arrays hold numbers; bytes become an array of uint8."""
    parts: list[Buffer] = []
    header, offset = {}, 0
    for name, given in arrays.items():
        array = as_array(given) if isinstance(given, bytes) else given
        header[name] = array.dtype.str, array.shape, offset
        padding = -array.nbytes % _ALIGNMENT
        parts += array.ravel().view(np.uint8).data, bytes(padding)
        offset += array.nbytes + padding
    written = json.dumps(header).encode()
    return [*parts, written, len(written).to_bytes(_LENGTH)]


def unpacked(buffer: memoryview) -> Arrays:
    """Read-only views."""
    length = int.from_bytes(buffer[-_LENGTH:])
    header = json.loads(bytes(buffer[-_LENGTH - length : -_LENGTH]))
    return {name: np.ndarray(shape, kind, buffer, at) for name, (kind, shape, at) in header.items()}

"""Source code."""

from dataclasses import replace

from periscope.documents.extracted import Extracted
from periscope.documents.readers import text


def read(data: bytes) -> Extracted:
    """The text, marked to be cut at definitions."""
    return replace(text.read(data), code=True)

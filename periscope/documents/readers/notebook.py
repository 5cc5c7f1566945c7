"""Jupyter notebooks: each cell's source and the text that it printed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from periscope.documents.extracted import Extracted
from periscope.documents.readers import text
from periscope.documents.readers.layout import Block, assemble

_NOISE = re.compile(rf"(?<=;base64,)[A-Za-z0-9+/=]+|{text.COLOUR}")


def read(data: bytes) -> Extracted:
    """A section for each cell, counted from 1."""
    plain = text.read(data)
    return assemble(_blocks(json.loads(plain.text)["cells"]), plain.gaps)


def _blocks(cells: list[dict[str, Any]]) -> Iterator[Block]:
    for number, cell in enumerate(cells, 1):
        yield Block(_join(cell.get("source", "")), location=f"cell {number}")
        for output in cell.get("outputs", ()):
            shown = output.get("data", {})
            if "ename" in output:
                yield Block(_join(f"{output['ename']}: {output.get('evalue', '')}"))
            else:
                lines = output.get("text") or shown.get("text/markdown") or shown.get("text/plain")
                yield Block(_join(lines or ""))


def _join(lines: str | list[str]) -> str:
    return _NOISE.sub("", "".join(lines))

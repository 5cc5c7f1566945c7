"""The evidence maps of one result as a self-contained HTML page."""

import json
import zlib
from base64 import b64encode
from dataclasses import asdict
from hashlib import sha256
from importlib.resources import files
from itertools import groupby
from string import Template
from typing import Any

import numpy as np

from periscope.results import EvidenceMap, Maps
from periscope_server.drawing import palette
from periscope_server.drawing.data import numbers, peaks, place
from periscope_server.drawing.layout import Layout, probed, span_scores

_BLOCK = 256  # chunks that are inflated together: about 150 KB of text
_SCRIPTS = "store.js", "heatmap.js", "report.js"


def page(result: Maps) -> str:
    """The page. Questions, paths and text enter it only as packed data, never as markup."""
    # The questions of one result share their chunks.
    chunks = result.maps[0].chunks if result.maps else 0
    blocks, paths = [], list[str]()
    for start in range(0, chunks, _BLOCK):
        block = [result.maps[0].cells.passage(n) for n in range(start, min(start + _BLOCK, chunks))]
        paths += [passage.path for passage in block]
        blocks.append(
            _packed(f"text-{start // _BLOCK}", [place(p) | {"text": p.text} for p in block])
        )
    summary = {
        "model": result.model,
        "note": result.note,
        "skipped": [asdict(skipped) for skipped in result.skipped],
        "questions": [
            {name: getattr(found, name) for name in ("question", "verdict", "missing", "note")}
            for found in result.maps
        ],
        "files": [[path, len(list(run))] for path, run in groupby(paths)],
        "block": _BLOCK,
        "limit": palette.LIMIT,
        "ramps": {"light": palette.LIGHT, "dark": palette.DARK},
    }
    maps = (_packed(f"map-{number}", _map(found)) for number, found in enumerate(result.maps))
    style, script = _asset("report.css"), "".join(map(_asset, _SCRIPTS))
    return Template(_asset("report.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        maps="\n".join([_packed("summary", summary), *maps]),
        texts="\n".join(blocks),
    )


def _map(found: EvidenceMap) -> dict[str, Any]:
    cells, layout = found.cells, Layout.of(found.cells.grid)
    local, strided = span_scores(cells)
    return {
        "width": layout.width,
        "height": layout.height,
        "x": layout.x.tolist(),
        "y": layout.y.tolist(),
        "scores": numbers(cells.scores),
        "local": cells.grid.local.tolist(),
        "strided": (cells.grid.strided + len(local)).tolist(),
        "spanScores": numbers(np.concatenate([local, strided])),
        "edges": layout.edges.round(2).tolist(),
        "spans": layout.spans.tolist(),
        "probed": probed(cells),
        "peaks": peaks(found),
    }


def _packed(name: str, data: object) -> str:
    # A low level, because deflating is most of the time that a large page takes to write.
    packed = zlib.compress(json.dumps(data, separators=(",", ":")).encode(), 3)
    return f'<script type="text/plain" id="{name}">{b64encode(packed).decode()}</script>'


def _asset(name: str) -> str:
    return files("periscope_server.drawing").joinpath("page", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return b64encode(sha256(source.encode()).digest()).decode()

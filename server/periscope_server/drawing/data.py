"""The evidence map as JSON, small enough for an agent to read whatever the text's length."""

import json
from math import isnan
from typing import Any

import numpy as np

from periscope.documents.passage import Passage
from periscope.method.readouts import Scores, locate
from periscope.results import Cells, EvidenceMap
from periscope_server.drawing.layout import pooled, probed, span_scores, step_to_fit

_BEST = 20
_VALUES = 1000  # in one series: about 5 KB


def best_chunks(cells: Cells) -> list[int]:
    """The only chunks whose passages `as_json` asks for."""
    return [int(chunk) for chunk in locate(cells.scores, _BEST)]


def as_json(found: EvidenceMap) -> str:
    """Peaks, best chunks and series of scores, with none of the documents' text."""
    cells = found.cells
    local, strided = span_scores(cells)
    best = [
        {
            "chunk": chunk,
            "local_span": int(cells.grid.local[chunk]),
            "strided_span": int(cells.grid.strided[chunk]),
            "score": round(float(cells.scores[chunk]), 1),
            **place(cells.passage(chunk)),
        }
        for chunk in best_chunks(cells)
    ]
    data = {
        "question": found.question,
        "map_id": found.map_id,
        "verdict": found.verdict,
        "missing": found.missing,
        "note": found.note,
        "chunks": found.chunks,
        "unread": int(np.isnan(cells.scores).sum()),
        "side": found.side,
        "tiles": int(cells.grid.tile[-1]) + 1,
        "spans_probed": probed(cells),
        "peaks": _peaks(found),
        "best_chunks": best,
        "scores": _series(cells.scores),
        "local": _series(local),
        "strided": _series(strided),
    }
    return json.dumps(data, separators=(",", ":"))


def _peaks(found: EvidenceMap) -> list[dict[str, Any]]:
    """The chunk and the place of each peak, best first."""
    pairs = zip(found.cells.peak_chunks, found.peaks, strict=False)
    return [{"chunk": int(chunk), **place(peak)} for chunk, peak in pairs]


def place(passage: Passage) -> dict[str, Any]:
    """Where a passage lies, under the names that the tools use."""
    names = "path", "start_line", "end_line", "start_char", "end_char", "page", "location"
    return {name: value for name in names if (value := getattr(passage, name)) not in (None, "")}


def _numbers(scores: Scores) -> list[float | None]:
    """Scores to one decimal, with None for unread."""
    return [None if isnan(score) else score for score in scores.round(1).tolist()]


def _series(scores: Scores) -> dict[str, Any]:
    step = step_to_fit(len(scores), _VALUES)
    return {"step": step, "values": _numbers(pooled(scores, step))}

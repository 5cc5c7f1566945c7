"""The evidence map as a small PNG, drawn in indexed colour with NumPy alone."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from periscope.method.readouts import Scores
from periscope.results import EvidenceMap
from periscope_server.drawing.layout import Layout, probed, span_scores, step_to_fit
from periscope_server.drawing.palette import LEVELS, LIGHT, LIMIT, levels

Pixels = NDArray[np.uint8]

_SIDE, _CELL, _MARGIN, _LEGEND = 720, 48, 16, 320  # pixels: the most for a map and for a cell
_PAPER, _INK, _HATCH, _PEAK = range(LEVELS, LEVELS + 4)
_COLOURS = [*LIGHT, (255, 255, 255), (60, 66, 76), (168, 168, 168), (200, 56, 16)]
# Five rows of three dots each, a row to an octal digit.
_FONT = {
    "0": "75557", "1": "26227", "2": "71747", "3": "71717", "4": "55711", "5": "74717",
    "6": "74757", "7": "71122", "8": "75757", "9": "75717", "+": "02720", "-": "00700",
    "A": "25755", "B": "65656", "C": "34443", "D": "65556", "E": "74647", "G": "34553",
    "H": "55755", "K": "55655", "L": "44447", "N": "75555", "O": "25552", "P": "65644",
    "R": "65655", "S": "34216", "T": "72222", "U": "55557", ":": "02020", " ": "00000",
}  # fmt: skip


def png(found: EvidenceMap) -> bytes:
    """The heat map with its edges, its numbered peaks and a legend. Unread cells are hatched."""
    cells, layout = found.cells, Layout.of(found.cells.grid)
    longest = max(layout.width, layout.height)
    step = step_to_fit(longest, _SIDE)
    zoom = min(_SIDE * step // longest, _CELL)
    scale = zoom / step
    width, height = (-(-size // step) * zoom for size in (layout.width, layout.height))

    heat = np.full((height, width), -np.inf)
    sheet = layout.sheet(cells.scores, step, step).repeat(zoom, 0).repeat(zoom, 1)
    heat[: sheet.shape[0], : sheet.shape[1]] = sheet
    scores = np.concatenate(span_scores(cells))[layout.spans]
    for edge in np.argsort(levels(scores), kind="stable"):  # the best wins a shared pixel
        x, y, across, down = layout.edges[edge] * scale
        heat[_covered(y, down), _covered(x, across)] = scores[edge]
    if zoom >= 8:  # room for lines between cells
        heat[zoom - 1 :: zoom] = heat[:, zoom - 1 :: zoom] = -np.inf

    image = np.full((height + 70 + _MARGIN, max(width, _LEGEND) + 2 * _MARGIN), _PAPER, np.uint8)
    _paste(image, _colour(heat), _MARGIN, _MARGIN)
    for rank, chunk in reversed(list(enumerate(cells.peak_chunks, 1))):
        badge = np.pad(_lettering(str(rank), _PAPER, _PEAK), 3, constant_values=_PEAK)
        x, y = (round((place[chunk] + 0.5) * scale) + _MARGIN for place in (layout.x, layout.y))
        _paste(image, badge, x - badge.shape[1] // 2, y - badge.shape[0] // 2)
    _legend(image[height + _MARGIN + 12 :, _MARGIN:], probed(cells))
    return _encode(image)


def _covered(start: float, length: float) -> slice:
    return slice(round(start), max(round(start + length), round(start) + 1))


def _colour(heat: Scores) -> Pixels:
    pixels = levels(heat).astype(np.uint8)
    pixels[~np.isfinite(heat)] = _PAPER
    pixels[np.isnan(heat) & (np.indices(heat.shape).sum(axis=0) % 5 == 0)] = _HATCH
    return pixels


def _legend(image: Pixels, spans_probed: bool) -> None:
    _paste(image, _colour(np.tile(np.linspace(-LIMIT, LIMIT, 130), (10, 1))), 30, 0)
    _paste(image, _colour(np.full((10, 20), np.nan)), 0, 18)
    edges = "EDGES: SPAN SCORES" if spans_probed else "EDGES: BEST CHUNK"
    labels = (f"-{LIMIT}", 0, 0), (f"+{LIMIT} LOG-ODDS", 168, 0), ("UNREAD", 30, 18), (edges, 0, 36)
    for text, x, y in labels:
        _paste(image, _lettering(text, _INK, _PAPER), x, y)


def _lettering(text: str, ink: int, paper: int) -> Pixels:
    rows = np.array([[int(row) for row in _FONT[letter]] for letter in text]).T
    dots = (rows[..., None] << 1 >> np.array([3, 2, 1, 0]) & 1).reshape(5, -1)[:, :-1]
    return np.where(dots, ink, paper).astype(np.uint8).repeat(2, 0).repeat(2, 1)


def _paste(image: Pixels, part: Pixels, x: int, y: int) -> None:
    image[y : y + part.shape[0], x : x + part.shape[1]] = part


def _encode(image: Pixels) -> bytes:
    height, width = image.shape
    parts = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0),  # 8-bit indexed colour
        b"PLTE" + b"".join(map(bytes, _COLOURS)),
        b"IDAT" + zlib.compress(np.pad(image, ((0, 0), (1, 0))).tobytes()),  # filter 0 on each row
        b"IEND",
    )
    framed = (struct.pack(f">I{len(p)}sI", len(p) - 4, p, zlib.crc32(p)) for p in parts)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)

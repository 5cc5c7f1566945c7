"""The text in a picture or on a PDF's page, by RapidOCR. Its models come with it."""

import io
import os
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from periscope.documents.blocks import Block, Gap
from periscope.documents.readers import pdf
from periscope.documents.readers.drafts import settled
from periscope.documents.readers.layout import Layout
from periscope.documents.readers.layout.lines import Span, by_line
from periscope.documents.readers.pdf.glyphs import Glyphs

_DPI = 200
_MAX_SIDE = 4000  # pixels, an A2 sheet
_DETECTED_SIDE = 1600  # at which lines are looked for; they are then read at full size
_SURE = 0.85  # the engine's confidence in a line. Print that it knows gets over 0.95.
_DOUBTFUL = 0.1  # of the length of all lines
_DENSITY = 0.6  # letters in a length of line that equals its height. Chinese has 1, English 2.5.
_LONG = 10  # times its height, for a line whose slant can be told
_EM = 0.75  # of the height of a line's box
_PADDING = 0.2  # of that height, at each end of the box


class _Reading(NamedTuple):
    corners: Any
    texts: list[str]
    scores: Any

    @property
    def lengths(self) -> Any:
        return np.linalg.norm(self.corners[:, 1] - self.corners[:, 0], axis=1)

    @property
    def heights(self) -> Any:
        return np.linalg.norm(self.corners[:, 3] - self.corners[:, 0], axis=1)

    @property
    def doubt(self) -> float:
        """The share of the writing that was not read for sure. A lone mark is no writing."""
        lengths, heights = self.lengths, self.heights
        writing = np.maximum(lengths, heights) * (
            np.maximum(lengths / heights, heights / lengths) > 3
        )
        return float(writing[self.scores < _SURE].sum() / (writing.sum() or 1))


def read(data: bytes, page: int) -> Iterator[Block]:
    """Whichever way up the page lies."""
    picture = _rendered(data, page) if b"%PDF-" in data[:1024] else _decoded(data, page)
    reading = _recognised(picture)
    if reading.heights.sum() > 2 * reading.lengths.sum():
        reading = _recognised(picture := picture.rotate(90, expand=True))
    if reading.doubt > 1 / 2:
        reading = min(reading, _recognised(picture.rotate(180)), key=lambda each: each.doubt)
    if reading.doubt <= 1 / 2:
        yield from settled(Layout().drafts(_spans(reading)))
    if reading.doubt > _DOUBTFUL:
        yield Gap("OCR could not read some or all of the writing")


def _rendered(data: bytes, number: int) -> Image.Image:
    """Without the text and the annotations, which have been read."""
    with closing(pdf.opened(data)) as document:
        page = document[number - 1]
        scale = min(_DPI / 72, _MAX_SIDE / max(page.get_size()))
        bitmap = page.render(scale, draw_annots=False, may_draw_forms=False)
        picture: Image.Image = bitmap.to_pil().convert("RGB")
        letters, place, brush = (
            Glyphs(page, number),
            bitmap.get_posconv(page),
            ImageDraw.Draw(picture),
        )
        for left, bottom, right, top in letters.well_read().tolist():
            x, y = zip(place.to_bitmap(left, bottom), place.to_bitmap(right, top), strict=True)
            brush.rectangle((min(x), min(y), max(x), max(y)), "white")
    return picture


def _decoded(data: bytes, number: int) -> Image.Image:
    file = Image.open(io.BytesIO(data))
    file.seek(number - 1)
    picture = ImageOps.exif_transpose(file).convert("RGBA")
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return picture.convert("RGB")


def _recognised(picture: Image.Image) -> _Reading:
    """By the engine's steps, since its plain call drops the lines that it could not read."""
    engine, pixels = _engine(), np.ascontiguousarray(np.asarray(picture)[:, :, ::-1])
    lines, _, read, _ = engine.run_ocr_steps(*engine.preprocess_img(pixels))
    if read.txts is None:
        return _Reading(np.zeros((0, 4, 2)), [], np.zeros(0))
    found = _Reading(np.array(lines.boxes, float), list(read.txts), np.array(read.scores))
    # Of a script that it does not know, it gives only the spaces and stops, and is sure of them.
    letters = np.array([len("".join(text.split())) for text in found.texts])
    return found._replace(
        scores=found.scores * (letters > _DENSITY * found.lengths / found.heights)
    )


def _spans(reading: _Reading) -> list[Span]:
    """With the page turned back by the slant of its longer lines."""
    if not reading.texts:
        return []
    corners, heights = reading.corners, reading.heights
    along = (corners[:, 1] - corners[:, 0])[reading.lengths > _LONG * heights]
    slant = np.median(np.arctan2(along[:, 1], along[:, 0])) if len(along) else 0.0
    x = corners @ (np.cos(slant), np.sin(slant))
    y = (corners @ (-np.sin(slant), np.cos(slant))).mean(axis=1)
    usual = np.median(heights)  # boxes vary more than the type does
    sizes = _EM * np.where(abs(heights / usual - 1) < 1 / 2, usual, heights)
    lefts, rights = x.min(axis=1) + _PADDING * heights, x.max(axis=1) - _PADDING * heights
    rows = zip(reading.texts, reading.scores, lefts, rights, y, sizes, strict=True)
    spans = [
        Span(text.strip(), left, right, down, size, spaced=True)
        for text, score, left, right, down, size in rows
        if score > 1 / 2 and text.strip()
    ]
    for order, span in enumerate(span for line in by_line(spans) for span in line):
        span.first = span.last = order
    return spans


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before ONNX Runtime loads
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.use_cls": False,
            "Global.max_side_len": _MAX_SIDE,
            "Det.limit_type": "max",
            "Det.limit_side_len": _DETECTED_SIDE,
            "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
    )

"""PDF: the text layer, page by page."""

import re
import threading
from contextlib import closing
from ctypes import c_double
from itertools import accumulate, pairwise

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from periscope.documents.extracted import Extracted
from periscope.documents.readers.faults import ENCRYPTED
from periscope.documents.readers.layout import Block, assemble, gap, is_blank
from periscope.errors import UnreadableError

_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_BROKEN_WORD = re.compile(r"(?<!\w)(\w*+)\ufffe(?=(\w*))")  # PDFium's mark for a line-end hyphen
_COMPOUND = re.compile(r"(?<!\w)(?=(\w++-\w+))")

_STAMP = 100  # characters; a scan often carries a page number or an exhibit stamp as real text
_SCAN = 0.5  # of the page's area, covered by images
_OUTLINES = 20  # paths; a blank page has a rule or a frame, text drawn as shapes has far more
_PARAGRAPH = 1.3  # times the page's usual step from one line to the next
_TAIL = 2048  # bytes in which a whole file has its end marker


def read(data: bytes) -> Extracted:
    """A section for each page, empty ones too."""
    texts: list[str] = []
    scanned: list[int] = []
    damaged: list[int] = []
    with _LOCK, closing(_open(data)) as document:
        for number in range(1, len(document) + 1):
            try:
                with closing(document[number - 1]) as page:
                    texts.append(_text(page))
                    if _is_scan(page, texts[-1]):
                        scanned.append(number)
            except pdfium.PdfiumError:
                texts[number - 1 :] = [""]
                damaged.append(number)
    gaps = gap("page", scanned, "no text layer") + gap("page", damaged, "damaged content")
    if b"%%EOF" not in data.rstrip(b"\0")[-_TAIL:]:
        gaps.append("the file is truncated, so text may be missing")
    return assemble((Block(text, page) for page, text in enumerate(_mend(texts), 1)), gaps)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        reason = ENCRYPTED if error.err_code in _LOCKED else "corrupt or truncated PDF"
        raise UnreadableError(reason) from error


def _text(page: pdfium.PdfPage) -> str:
    """A page's lines, with a blank one where the page leaves more room than usual."""
    with closing(page.get_textpage()) as layer:
        lines: list[str] = layer.get_text_range(errors="replace").split("\r\n")
        if len(lines) == 1:
            return lines[0]
        starts = accumulate((len(line.encode("utf-16-le")) // 2 + 2 for line in lines), initial=0)
        heights = [_height(layer, start) for start, _ in zip(starts, lines, strict=False)]
    steps = [above - below for above, below in pairwise(heights)]
    down = sorted(step for step in steps if step > 1)
    usual = down[len(down) // 4] if down else float("inf")
    breaks = ["\n\n" if step > usual * _PARAGRAPH else "\n" for step in steps]
    return "".join(line.rstrip() + end for line, end in zip(lines, [*breaks, ""], strict=True))


def _height(layer: pdfium.PdfTextPage, offset: int) -> float:
    x, y = c_double(), c_double(float("nan"))
    raw.FPDFText_GetCharOrigin(layer, raw.FPDFText_GetCharIndexFromTextIndex(layer, offset), x, y)
    return y.value


def _is_scan(page: pdfium.PdfPage, text: str) -> bool:
    if len(text) > _STAMP:
        return False
    objects = list(page.get_objects())
    images = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE]
    if is_blank(text):
        return bool(images) or sum(o.type == raw.FPDF_PAGEOBJ_PATH for o in objects) > _OUTLINES
    boxes = [image.get_bounds() for image in images]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > _SCAN * page.get_width() * page.get_height())


def _mend(texts: list[str]) -> list[str]:
    """Join words broken at a line's end, keeping the hyphen of those that have one elsewhere."""
    if not any("\ufffe" in text for text in texts):
        return texts
    compounds = {word.lower() for text in texts for word in _COMPOUND.findall(text)}

    def join(match: re.Match[str]) -> str:
        head, tail = match.groups()
        is_name = tail[:1].isdigit() or (tail.istitle() and not head.isupper())
        return f"{head}-" if is_name or f"{head}-{tail}".lower() in compounds else head

    return [_BROKEN_WORD.sub(join, text) for text in texts]

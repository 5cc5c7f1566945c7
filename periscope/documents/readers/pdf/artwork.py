"""What a page draws besides text: rules, images, and shapes that may be letters."""

import ctypes
from collections.abc import Iterable
from itertools import repeat
from zlib import crc32

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from periscope.documents.blocks import Gap, Picture
from periscope.documents.readers.drafts import IfNew
from periscope.documents.readers.image import is_tiny
from periscope.documents.readers.pdf import calls

THIN = 2.5  # points
_SCAN = 0.4  # of the page's area, covered by images
_FIGURE = 0.04
_BULLET = 36  # points; an image no longer than this is a bullet or an icon, however fine
_LEGIBLE = 5  # points; a thinner one is a rule
_STAMP = 500  # characters; a scan often carries a header or an exhibit's stamp as real text
_LETTER = 8  # segments; a rule or a box has fewer
_SENTENCE = 600  # segments, about 30 letters drawn as shapes
_MAX_DEPTH = 15


class Artwork:
    """`thin` has the box of each line that is drawn."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self.thin: list[tuple[float, ...]] = []
        self._page = page
        self._images: list[tuple[float, int]] = []
        self._legible: list[tuple[float, int]] = []
        self._segments = 0
        self._texts: list[int] = []
        count = raw.FPDFPage_CountObjects(page)
        self._visit(map(calls.page_object, repeat(calls.address(page)), range(count)), None, 0)

    def picture(self, number: int, characters: int) -> IfNew | None:
        """What only OCR can read of the page. A letterhead counts only on the first that has it."""
        width, height = self._page.get_size()
        least = _FIGURE * width * height
        covered = sum(area for area, _ in self._images)
        if covered >= least and characters > _STAMP / 5 and self._has_unseen_text():
            return None  # it has been through OCR already
        large = [image for area, image in self._images if area >= least / 10]
        drawn = self._segments if self._segments >= _SENTENCE else 0
        if covered < least and not drawn and (characters or not self._images):
            return None
        content = hash((drawn, *map(_checksum, large)))
        is_scan = (
            covered >= _SCAN * width * height or drawn > _LETTER * characters or not characters
        )
        if is_scan and characters < _STAMP:
            scan = Picture(Gap("no text layer", "page", number), page=number)
            return IfNew(content, scan, scan if characters < _STAMP / 5 else None)
        figure = Picture(Gap("pictures", "page", number), page=number, figure=True)
        return IfNew(content, figure, None)

    def small_pictures(self, number: int) -> Picture | None:
        """The images that are too small for `picture`, but have room for words."""
        width, height = self._page.get_size()
        least = _FIGURE * width * height
        small = [each for area, each in self._legible if area < least and not _is_tiny(each)]
        if not small or self._has_unseen_text():
            return None
        gap = Gap("pictures", "page", number)
        return Picture(gap, page=number, figure=True, small=frozenset(map(_checksum, small)))

    def _has_unseen_text(self) -> bool:
        return raw.FPDF_TEXTRENDERMODE_INVISIBLE in map(calls.render_mode, self._texts)

    def _visit(self, objects: Iterable[int], matrix: pdfium.PdfMatrix | None, depth: int) -> None:
        box = (ctypes.c_float * 4)()
        sides = range(ctypes.addressof(box), ctypes.addressof(box) + ctypes.sizeof(box), 4)
        for each in objects:
            kind = calls.object_type(each)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self._texts.append(each)
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
                raw.FPDFPageObj_GetMatrix(calls.as_object(each), own := raw.FS_MATRIX())
                inner = pdfium.PdfMatrix.from_raw(own).multiply(matrix or pdfium.PdfMatrix())
                count = raw.FPDFFormObj_CountObjects(calls.as_object(each))
                self._visit(map(calls.form_object, repeat(each), range(count)), inner, depth + 1)
            elif calls.object_bounds(each, *sides):
                left, bottom, right, top = matrix.on_rect(*box) if matrix else box[:]
                if kind == raw.FPDF_PAGEOBJ_IMAGE:
                    short, long = sorted((right - left, top - bottom))
                    self._images.append((short * long, each))
                    if short >= _LEGIBLE and long > _BULLET:
                        self._legible.append((short * long, each))
                elif top - bottom <= THIN or right - left <= THIN:
                    self.thin.append((left, bottom, right, top))
                elif (segments := calls.segments(each)) > _LETTER:
                    self._segments += segments


def _is_tiny(address: int) -> bool:
    width, height = ctypes.c_uint(), ctypes.c_uint()
    is_known = raw.FPDFImageObj_GetImagePixelSize(calls.as_object(address), width, height)
    return bool(is_known) and is_tiny(width.value, height.value)


def _checksum(address: int) -> int:
    image = calls.as_object(address)
    size = raw.FPDFImageObj_GetImageDataRaw(image, None, 0)
    raw.FPDFImageObj_GetImageDataRaw(image, data := ctypes.create_string_buffer(size), size)
    return crc32(data)

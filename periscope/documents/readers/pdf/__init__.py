"""PDF: each page by its layout, with its form values and comments, and then the attachments."""

import math
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from periscope.documents.blocks import Gap, Picture, Place
from periscope.documents.readers.drafts import Draft, settled
from periscope.documents.readers.faults import ENCRYPTED
from periscope.documents.readers.layout import Layout
from periscope.documents.readers.pdf import annotations, glyphs
from periscope.documents.readers.pdf.artwork import Artwork
from periscope.errors import UnreadableError

_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_TAIL = 2048  # bytes in which a whole file has its end marker


def read(data: bytes, run: int, runs: int) -> Iterator[Draft]:
    """One of so many runs of pages, with a section for each page, empty ones too.

    A run starts at the first page of its share that owes nothing to those before it, and goes on
    to the next run's start. So together they are exactly what one run alone would be.
    """
    layout, has_started = Layout(), run == 0
    with closing(opened(data)) as document:
        first, stop = (math.ceil(len(document) * share / runs) + 1 for share in (run, run + 1))
        for number in range(first, len(document) + 1):
            if number >= stop and not has_started:
                break
            before, drafts = layout.fresh_starts, list[Draft]([Place(number)])
            try:
                with closing(document[number - 1]) as page:
                    drafts += _page(page, number, layout)
            except pdfium.PdfiumError:
                drafts.append(Gap("damaged content", "page", number))
            is_fresh = layout.fresh_starts > before
            if number >= stop and is_fresh:
                break
            if has_started := has_started or is_fresh:
                yield from drafts
        if run == runs - 1:
            yield from (Place(), *annotations.of_document(document))
            if b"%%EOF" not in data.rstrip(b"\0")[-_TAIL:]:
                yield Gap("the file is truncated, so text may be missing")


def opened(data: bytes) -> pdfium.PdfDocument:
    """With its form, if it has one."""
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        reason = ENCRYPTED if error.err_code in _LOCKED else "corrupt or truncated PDF"
        raise UnreadableError(reason) from error
    document.init_forms()
    return document


def _page(page: pdfium.PdfPage, number: int, layout: Layout) -> Iterator[Draft]:
    artwork, notes = Artwork(page), annotations.of_page(page, number)
    letters = glyphs.Glyphs(page, number)
    if letters.is_garbled:
        yield Picture(Gap("a garbled text layer", "page", number), page=number)
    else:
        rules = letters.rules([*artwork.thin, *notes.strikes])
        upright, *turned = letters.spans(rules)
        yield from layout.drafts([*upright, *notes.values(upright, letters.upright)], rules)
        for spans in turned:
            yield from settled(Layout().drafts(spans))
        gap = Gap("letters that are not known, which show as \ufffd", "page", number)
        flaws = Picture(gap, page=number, figure=True) if letters.is_flawed else None
        if letters.is_doubtful:
            yield Picture(Gap("a text layer that may be garbled", "page", number), page=number)
        elif picture := artwork.picture(number, letters.count):
            yield picture._replace(again=picture.again or flaws)
        elif flaws:
            yield flaws
        if small := artwork.small_pictures(number):
            yield small
    yield from notes.blocks

"""The text at a place that a passage gave."""

import json
from bisect import bisect_left

from periscope.documents import ruler
from periscope.documents.document import Document
from periscope.documents.passage import Passage
from periscope.documents.sources import Source
from periscope.errors import InputError
from periscope.results import Excerpt

_BYTES_PER_TOKEN = 4  # so that a reply of the default size stays under 8 KB
_AROUND = 60  # tokens of a reply that are not the text or its path


def excerpt(
    source: Source, lines: tuple[int, int], page: int, chars: tuple[int, int], max_tokens: int
) -> Excerpt:
    """Read by lines, page or characters. 0 leaves an end open; what does not fit is pointed to."""
    if min(*lines, page, *chars) < 0:
        raise InputError("Lines, pages and characters cannot be negative.")
    document = source.document
    # A passage's fields may be passed back all at once; then the narrowest place counts.
    if any(chars):
        start, end = _chars(document, *chars)
    elif any(lines) or not page:
        start, end = _lines(document, *lines)
    else:
        start, end = _page(document, page)
    if page and document.section_at(start).page != page and (any(chars) or any(lines)):
        raise InputError("Lines and characters count from the file's start. Give those, or a page.")
    context = Passage.at(source, start, start + 1).context
    gaps = f"In this file: {'; '.join(document.gaps)}." if document.gaps else ""
    # Estimated, so that reading needs no download, and cuts at one place with or without one.
    room = max(max_tokens - _AROUND - 2 * ruler.estimate(source.path + context + gaps), 20)
    text = document.text[start : min(end, start + room * _BYTES_PER_TOKEN)]

    def too_long(length: int) -> bool:
        sent = json.dumps(text[:length], ensure_ascii=False)
        return len(sent.encode()) > room * _BYTES_PER_TOKEN or ruler.estimate(sent) > room

    stop = start + bisect_left(range(len(text) + 1), True, key=too_long) - 1
    note = "" if text.strip() else "There is no text here."
    if stop < end:
        stop = document.text.rfind("\n", (start + stop) // 2, stop) + 1 or stop
        note = f"Cut to fit max_tokens. Go on with start_char={stop}, end_char={end}."
    return Excerpt(passage=Passage.at(source, start, stop), note=f"{note} {gaps}".strip())


def _chars(document: Document, start: int, end: int) -> tuple[int, int]:
    if start >= len(document.text):
        raise InputError(
            f"start_char is {start}, but the text has {len(document.text)} characters."
        )
    if end and end <= start:
        raise InputError("end_char must be greater than start_char.")
    return start, min(end or len(document.text), len(document.text))


def _lines(document: Document, first: int, last: int) -> tuple[int, int]:
    total = document.line_at(len(document.text) - 1)
    if first > total:
        raise InputError(f"start_line is {first}, but the text has {total} lines.")
    if last and last < first:
        raise InputError("end_line must not be less than start_line.")
    start, end = document.line_start(first or 1), document.line_start(min(last or total, total) + 1)
    return start, end - (document.text[end - 1] == "\n")


def _page(document: Document, page: int) -> tuple[int, int]:
    pages = [section.page for section in document.sections]
    if page not in pages:
        if last := max(filter(None, pages), default=0):
            raise InputError(f"There is no page {page}: the last is {last}.")
        raise InputError("This format has no pages. Give start_line and end_line instead.")
    later = (s.start for s in document.sections[pages.index(page) :] if s.page != page)
    return document.sections[pages.index(page)].start, next(later, len(document.text))

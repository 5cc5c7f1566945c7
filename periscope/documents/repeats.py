"""Lines that a document has many times over."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from periscope.documents.document import Document

_DATES = "Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_FIELD = re.compile(rf"(\d++|\b(?:{_DATES})\b *+)")
_STAMP = re.compile(rf"(?:[\W\dTZ]|{_DATES})*+")
_SAMPLE = 1000  # lines, in which the values of a field are counted
_FEW_VALUES = 12  # a field with no more is a status or a device, not an id, and is worth seeing

Shape = tuple[str, ...]
"""What repeats have in common. A number or a date stands between each two of its parts."""


class Repeats(NamedTuple):
    """How many there are, where the first starts and ends, and where the last starts."""

    total: int
    start: int
    end: int
    last: int


def without_numbers(line: str) -> Shape:
    """The loosest shape of a log's line."""
    return tuple(_FIELD.split(line)[::2])


def shape(document: Document, line: str, kept: str) -> Shape:
    """That of a log's line. Its time and its ids vary, unless `kept` has them too."""
    loose, asked = without_numbers(line), {field.strip() for field in _FIELD.findall(kept)}
    sample = [each.groups() for each in islice(_lines(document, loose), _SAMPLE)]
    stamp, parts = _STAMP.match(line), [loose[0]]
    for number, (field, after) in enumerate(zip(_FIELD.finditer(line), loose[1:], strict=True)):
        is_time = stamp is not None and field.start() < stamp.end()
        is_id = len({values[number] for values in sample}) > _FEW_VALUES
        if (is_time or is_id) and field[0].strip() not in asked:
            parts.append(after)
        else:
            parts[-1] += field[0] + after
    return tuple(parts)


def repeats(document: Document, parts: Shape) -> Repeats:
    """The whole lines, or runs of them, that have a shape."""
    total = start = end = last = 0
    for total, line in enumerate(_lines(document, parts), 1):
        start, end = line.span() if total == 1 else (start, end)
        last = line.start()
    return Repeats(total, start, end, last)


def _lines(document: Document, parts: Shape) -> Iterator[re.Match[str]]:
    text = document.text
    line = re.compile(rf"[ \t]*{_FIELD.pattern.join(map(re.escape, parts))}[ \t]*$", re.M)
    # A search for plain text is many times as fast as one for the whole pattern.
    for rest in re.finditer(rf"{re.escape(max(parts, key=len))}.*", text):
        if rest[0] and (whole := line.match(text, text.rfind("\n", 0, rest.start()) + 1)):
            yield whole

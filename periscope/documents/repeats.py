"""Text that a document has many times over."""

import re

from periscope.documents.document import Document

_DATES = "Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_VARIES = rf"(?:\d++|\b(?:{_DATES})\b *+)"

Shape = tuple[str, ...]
"""What repeats have in common. A number or a date stands between each two of its parts."""


def shape(line: str, kept: str) -> Shape:
    """That of a log's line. The numbers and dates that are also in `kept` do not vary."""
    fixed = {each.strip() for each in re.findall(_VARIES, kept)}
    varying = (each for each in re.finditer(_VARIES, line) if each[0].strip() not in fixed)
    edges = [0, *(edge for each in varying for edge in each.span()), len(line)]
    return tuple(line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def repeats(document: Document, parts: Shape) -> tuple[int, int]:
    """How often a text occurs, in a log as a whole line; and the line on which it last does."""
    whole, longest = document.text, max(parts, key=len)
    if document.form != "log":
        return whole.count(longest), document.line_at(whole.rindex(longest))
    line = re.compile(rf"[ \t]*{_VARIES.join(map(re.escape, parts))}[ \t]*$", re.M)
    count = last = 0
    for rest in re.finditer(rf"{re.escape(longest)}.*", whole):
        start = whole.rfind("\n", 0, rest.start()) + 1
        if rest[0] and line.match(whole, start):
            count, last = count + 1, start
    return count, document.line_at(last)

"""Text that a document has many times over."""

import re

from periscope.documents.document import Document

_DATES = "Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_VARIES = rf"(?:\d++|\b(?:{_DATES})\b *+)"


def fixed_parts(document: Document, text: str) -> tuple[str, ...]:
    """What two repeats have in common: all of the text, or in a log all but numbers and dates."""
    return tuple(re.split(_VARIES, text)) if document.form == "log" else (text,)


def repeats(document: Document, text: str) -> tuple[int, int]:
    """How often a text, or a log's line, occurs; and the line on which it last does."""
    whole = document.text
    if document.form != "log":
        return whole.count(text), document.line_at(whole.rindex(text))
    parts = fixed_parts(document, text)
    line = re.compile(rf"[ \t]*{_VARIES.join(map(re.escape, parts))}[ \t]*$", re.M)
    count = last = 0
    for rest in re.finditer(rf"{re.escape(max(parts, key=len))}.*", whole):
        start = whole.rfind("\n", 0, rest.start()) + 1
        if rest[0] and line.match(whole, start):
            count, last = count + 1, start
    return count, document.line_at(last)

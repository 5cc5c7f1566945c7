"""Passages that a document has many times over, letter for letter."""

import re

from periscope.documents.document import Document, Repeats


def repeats(document: Document, passage: str) -> Repeats | None:
    """As whole lines; or None, if it has the passage only once."""
    text, starts = document.text, list[int]()
    # A search for plain text is many times as fast as one that starts with a line's start.
    for found in re.finditer(rf"{re.escape(passage.strip())}[ \t]*$", text, re.M):
        if not text[text.rfind("\n", 0, found.start()) + 1 : found.start()].strip():
            starts.append(found.start())
    return Repeats(len(starts), document.line_at(starts[-1])) if starts[1:] else None

"""A page's text in reading order, from where each piece of it stands. For PDF and OCR alike.

Spans become lines of phrases (`lines`), the lines are parted into columns (`columns`), and each
column is read as tables (`extents`, `tables`) and what lies between them (`prose`).
"""

from collections.abc import Iterator, Sequence

from periscope.documents.blocks import Block, Heading, Paragraph
from periscope.documents.readers.drafts import Draft, IfNew
from periscope.documents.readers.layout import prose
from periscope.documents.readers.layout.columns import columns
from periscope.documents.readers.layout.extents import extents
from periscope.documents.readers.layout.lines import Line, Rules, Span, phrased
from periscope.documents.readers.layout.tables import Tables


class Layout:
    """Give it a document's pages in order: a table may take its column names from the last."""

    def __init__(self) -> None:
        self._tables = Tables()

    @property
    def fresh_starts(self) -> int:
        """How many pages have opened with so much prose that no table goes on into them."""
        return self._tables.fresh_starts

    def drafts(self, spans: Sequence[Span], rules: Rules | None = None) -> Iterator[Draft]:
        """Of one page. What opens it as it opened an earlier one is no heading."""
        self._tables.turn_page()
        for number, block in enumerate(self._blocks(spans, rules or Rules())):
            if isinstance(block, Heading) and number <= 1:
                yield IfNew(block.text, block, Paragraph(block.text))
            else:
                yield block

    def _blocks(self, spans: Sequence[Span], rules: Rules) -> Iterator[Block]:
        lines = phrased(spans)
        body = prose.Body.of(lines)
        for column in columns(lines):
            done = 0
            for start, end in extents(column):
                yield from self._prose(column[done:start], body)
                yield from self._tables.read(column[start:end], rules)
                done = end
            yield from self._prose(column[done:], body)

    def _prose(self, lines: Sequence[Line], body: prose.Body) -> Iterator[Block]:
        self._tables.pass_over(lines)
        return prose.blocks(lines, body)

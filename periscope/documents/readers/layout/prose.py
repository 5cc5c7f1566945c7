"""Lines that are no table become paragraphs and headings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from periscope.documents.blocks import Block, Heading, Paragraph
from periscope.documents.readers.layout.lines import Line

_PARAGRAPH = 1.3  # times the usual step from one line to the next
_WIDEST_STEP = 2.5  # ems; double spacing is 2.3
_LARGER = 1.15  # times the body's size, for a heading
_HEADING = 150  # characters
_CELL_GAP = 2  # ems
_RUNS_ON = re.compile(r".{80,} [a-z]+")  # a whole line that stops at a word in lower case
_WORD = re.compile(r"[^\W\d]{2}")


class Body(NamedTuple):
    """The size of most of a page's text outside tables, and whether that is bold."""

    size: float
    bold: bool

    @classmethod
    def of(cls, lines: Sequence[Line]) -> Self:
        """Of a page."""
        counts: Counter[tuple[float, bool]] = Counter()
        alone = [line[0] for line in lines if len(line) == 1 and not line[0].bold]
        is_enough = sum(len(phrase.text) for phrase in alone) > _HEADING
        for phrase in alone if is_enough else (phrase for line in lines for phrase in line):
            counts[round(phrase.size, 1), phrase.bold] += len(phrase.text)
        return cls(*max(counts, key=counts.__getitem__, default=(0, False)))


def blocks(lines: Sequence[Line], body: Body) -> Iterator[Block]:
    """A new one starts where the page leaves more room than usual, and at a heading."""
    steps = [(b[0].y - a[0].y) / max(a[0].size, b[0].size) for a, b in pairwise(lines)]
    usual = sorted(steps)[len(steps) // 4] if steps else 0
    groups: list[list[Line]] = []
    for line, step in zip(lines, [0, *steps], strict=False):
        is_near = step <= min(usual * _PARAGRAPH, _WIDEST_STEP)
        if groups and _goes_on(groups[-1][-1], line, body, is_near=is_near):
            groups[-1].append(line)
        else:
            groups.append([line])
    above = 0  # the emphasis of a heading just before; what is weaker is its subtitle
    for group in groups:
        text = "\n".join(map(_text, group))
        ends_a_sentence = text[-1] in ",;" or (text[-1] == "." and not group[0][0].bold)
        is_title = len(text) <= _HEADING and _WORD.search(text) and not ends_a_sentence
        emphasis = min(_emphasis(line, body) for line in group) if is_title else 0
        above = emphasis if emphasis >= above else 0
        yield Heading(text) if above else Paragraph(text)


def _goes_on(above: Line, line: Line, body: Body, *, is_near: bool) -> bool:
    if above[-1].text.endswith("\ufffe"):  # in the middle of a word
        return True
    is_mid_sentence = line[0].text[0].isalpha() and not line[0].text[0].isupper()
    is_mid_sentence |= bool(_RUNS_ON.fullmatch(above[-1].text))
    return is_near and (is_mid_sentence or _emphasis(line, body) == _emphasis(above, body))


def _emphasis(line: Line, body: Body) -> int:
    """0 for the body's type, 1 for larger type, 2 for bolder."""
    return min(2 if p.bold > body.bold else int(p.size > body.size * _LARGER) for p in line)


def _text(line: Line) -> str:
    """A row with no table around it still keeps its cells apart."""
    is_row = len(line) > 2 and any(b.left - a.right > _CELL_GAP * a.size for a, b in pairwise(line))
    return (" | " if is_row else " ").join(phrase.text for phrase in line)

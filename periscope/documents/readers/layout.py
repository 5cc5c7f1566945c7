"""What every reader's text has in common."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from periscope.documents.extracted import Extracted, Section

_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_LOCATION = 120  # characters; a whole paragraph is sometimes styled as a heading
_MAX_RANGES = 40  # in one gap, which must fit in a reply


class Block(NamedTuple):
    """A paragraph, or more. One with a page or a location starts a section."""

    text: str
    page: int | None = None
    location: str = ""


def assemble(blocks: Iterable[Block], gaps: Iterable[str] = ()) -> Extracted:
    """Join blocks with a blank line between them."""
    pieces: list[str] = []
    sections: list[Section] = []
    size = 0
    for block in blocks:
        if block.page or block.location:
            sections.append(Section(size, block.page, label(block.location)))
        if not is_blank(text := clean(block.text)):
            pieces.append(text.rstrip().lstrip("\n") + "\n\n")
            size += len(pieces[-1])
    return Extracted("".join(pieces), tuple(sections), tuple(gaps))


def clean(text: str) -> str:
    """Text with line feeds only, no byte order mark, and nothing that UTF-8 cannot encode."""
    return encodable(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def encodable(text: str) -> str:
    """Text with U+FFFD for each lone surrogate."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def is_blank(text: str) -> bool:
    """Whether there is only white space. Unlike `strip`, this makes no copy."""
    return not text or text.isspace()


def label(heading: str) -> str:
    """A heading as a location: one short line."""
    return encodable(" ".join(heading.split())[:_MAX_LOCATION])


def row(cells: Iterable[str]) -> str:
    """A table's row on one line. Empty cells keep their place, except at the end."""
    texts = [" ".join(cell.split()) for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return " | ".join(texts)


def gap(noun: str, numbers: Sequence[int], fault: str) -> list[str]:
    """No sentence or one, such as "pages 3, 7-9 have no text layer"."""
    if len(numbers) < 2:
        return [f"{noun} {number} has {fault}" for number in numbers]
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    named = ", ".join(f"{r[0]}-{r[-1]}" if r[1:] else str(r[0]) for r in runs[:_MAX_RANGES])
    more = sum(map(len, runs[_MAX_RANGES:]))
    return [f"{noun}s {named}{f' and {more} more' if more else ''} have {fault}"]

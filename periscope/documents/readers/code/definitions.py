"""Definitions, however they were found, become parts: whole lines, properly nested."""

from collections.abc import Iterable
from typing import NamedTuple

from periscope.documents.extracted import Part
from periscope.documents.spelling import printable
from periscope.documents.tidying import label

LONGEST_LINE = 500  # characters searched for a line's edge, so that one huge line stays linear
_MAX_SIGNATURE = 160  # characters
_MAX_DEPTH = 16  # definitions around a definition; each look-up in the outline climbs them all


class Definition(NamedTuple):
    """Offsets in the text, in the order in which they come."""

    start: int
    """Of its doc comment, decorators or attributes, if it has any."""
    signature: int
    signature_end: int
    end: int
    name: str


def parts(text: str, definitions: Iterable[Definition]) -> tuple[Part, ...]:
    """Definitions come in order, outer first. Those that share a line divide it between them."""
    made: list[Part] = []
    still_open: list[tuple[int, int]] = []  # the number of a part, and its definition's end
    taken = 0  # where the last signature began or the last definition ended
    for found in definitions:
        closed = []
        while still_open and still_open[-1][1] <= found.signature:
            number, end = still_open.pop()
            closed.append(number)
            taken = max(taken, end)
        start = _line_start(text, found.start if found.start >= taken else found.signature, taken)
        for number in closed:
            if (before := made[number]).end > start:
                made[number] = before._replace(body=min(before.body, start), end=start)
        if len(still_open) == _MAX_DEPTH:
            continue
        last = min(found.end, still_open[-1][1]) if still_open else found.end
        end = _line_end(text, last)
        if still_open:
            end = min(end, made[still_open[-1][0]].end)
        body = min(_line_end(text, found.signature_end), end)
        first = _line_start(text, found.signature, start)
        head = text[first : min(body, first + LONGEST_LINE)]
        if found.name not in head and found.name in text[_line_start(text, last - 1, body) : end]:
            head += f"… {found.name}"  # as in C's `typedef struct { … } name;`
        still_open.append((len(made), last))
        made.append(Part("definition", start, body, end, label(found.name), _signature(head)))
        taken = found.signature + 1
    return tuple(made)


def _signature(head: str) -> str:
    line = " ".join(head.split())
    return printable(line if len(line) <= _MAX_SIGNATURE else f"{line[:_MAX_SIGNATURE]}…")


def _line_start(text: str, offset: int, lowest: int) -> int:
    """The start of the line, if that is near and not before `lowest`; or else `offset`."""
    lowest = max(lowest, offset - LONGEST_LINE)
    newline = text.rfind("\n", max(lowest - 1, 0), offset)
    return newline + 1 if newline >= 0 or lowest == 0 else offset


def _line_end(text: str, end: int) -> int:
    """Just after the line that holds the character before `end`, if that is near; or else `end`."""
    newline = text.find("\n", end - 1, end + LONGEST_LINE)
    return newline + 1 or (len(text) if len(text) <= end + LONGEST_LINE else end)

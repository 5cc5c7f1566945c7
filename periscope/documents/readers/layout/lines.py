"""Spans become lines, and each line's spans become phrases, which wide gaps part.

Distances are in ems, the size of the text, and were set on annual reports and printed web pages.
"""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from periscope.documents.readers.layout import direction
from periscope.documents.readers.marks import joined
from periscope.documents.readers.tables import are_amounts, is_figure

_SAME_LINE = 0.4
_SPACE = 0.13  # a space is 0.25, of which an f overhangs 0.1
_TOUCHING = 0.08
_PHRASE = 0.75  # a typewriter's space is 0.6
_INDENT = 6  # from a bullet or a clause's number to its text
_REACH = 25  # from a currency sign to its amount

_SHAPED = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")  # ligatures, and Arabic's joining forms
_BULLETS = frozenset("•●▪◦·")
_BOXES = ("☐", "☒")
_CURRENCY = re.compile(r"\(?[$€£¥]\(?")
_NIL = re.compile(r"[$€£¥ ]*(?:[-–—]+|N/?[AM]|n/?[am])[ %]*")
_AMOUNT = re.compile(r"[-−–—(.\d]")
_SUFFIX = re.compile(r"\)?%|\)|(?:\^?\([a-z]\))+|[*†⁰¹²³⁴-⁹⁽⁾]+")
_MARKER = re.compile(
    r"[^\w\s$€£¥—–%]{1,3}|[o\d]|\^?\(?(?:\d{1,3}|[A-Za-z]|[ivxIVX]+)[.)]|\d+(?:\.\d+)+\.?|[⁽⁾¹²³⁰⁴-⁹]+"
)


@dataclass(slots=True)
class Span:
    """Text on one baseline, as drawn from left to right. `y` grows down the page."""

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool = False
    spaced: bool = False
    """The file has a space before it."""
    first: int = 0
    last: int = 0
    """Where it starts and ends in the order of drawing."""

    @property
    def middle(self) -> float:
        """Between left and right."""
        return (self.left + self.right) / 2


class Rule(NamedTuple):
    """A horizontal line."""

    left: float
    right: float
    y: float


class Wall(NamedTuple):
    """A vertical line."""

    x: float
    top: float
    bottom: float


class Rules:
    """The lines that are drawn on a page."""

    def __init__(self, across: Iterable[Rule] = (), walls: Sequence[Wall] = ()) -> None:
        self.across = sorted(across, key=attrgetter("y"))
        self.walls = walls

    def between(self, top: float, bottom: float) -> list[Rule]:
        """The horizontal ones between two heights."""
        first, last = (bisect(self.across, y, key=attrgetter("y")) for y in (top, bottom))
        return self.across[first:last]


Line = list[Span]


def step(lines: Sequence[Line], number: int) -> float:
    """How many ems a line is below the one before."""
    return (lines[number][0].y - lines[number - 1][0].y) / lines[number][0].size


def is_amount(phrase: Span) -> bool:
    """Whether it is a figure, or stands for the lack of one."""
    return is_figure(phrase.text) or _NIL.fullmatch(phrase.text) is not None


def has_figures(line: Line) -> bool:
    """After its label."""
    return any(map(is_amount, line[1:])) or are_amounts(phrase.text for phrase in line[1:])


def by_line(spans: Iterable[Span]) -> list[Line]:
    """By baseline, from the top; each from the left."""
    lines: list[Line] = []
    for span in sorted(spans, key=attrgetter("y")):
        if lines and span.y - lines[-1][0].y <= _SAME_LINE * min(span.size, lines[-1][0].size):
            lines[-1].append(span)
        else:
            lines.append([span])
    return [sorted(line, key=attrgetter("left")) for line in lines]


def phrased(spans: Sequence[Span]) -> list[Line]:
    """Lines of phrases. A page that reads from the right is mirrored, to read as others do."""
    lines = [_phrases(line) for line in by_line(spans)]
    phrases = [phrase for line in lines for phrase in line]
    for order, phrase in enumerate(sorted(phrases, key=attrgetter("first"))):
        phrase.first = order
        if not phrase.text.isascii():
            phrase.text = _as_read(phrase.text)
        if "~~" in phrase.text:
            phrase.text = joined(phrase.text)
    if direction.reads_from_right("".join(phrase.text for phrase in phrases)):
        for phrase in phrases:
            phrase.left, phrase.right = -phrase.right, -phrase.left
        return by_line(phrases)
    return lines


def _phrases(line: Line) -> Line:
    phrases = line[:1]
    for number, span in enumerate(line[1:], 1):
        last = phrases[-1]
        gap = (span.left - last.right) / max(span.size, last.size)
        if gap < 0 and _is_overprint(span, last):
            continue
        leads_on = number + 1 < len(line) and _leads(span, line[number + 1])
        is_next_cell = (leads_on or is_figure(span.text)) and is_figure(last.text)
        apart = _SPACE if leads_on or is_next_cell else _PHRASE
        is_over = gap < -1 and min(len(span.text), len(last.text)) > 1  # such as a watermark
        if (
            is_over
            or _is_bulleted(last, span)
            or _is_ticked(last, span, line[number + 1 : number + 2])
        ):
            _extend(last, span, " ")
        elif (gap < apart and not (leads_on and is_next_cell)) or _leads(last, span):
            is_space = gap > _SPACE or (
                span.spaced and (gap > _TOUCHING or span.first == last.last + 1)
            )
            _extend(last, span, " " if is_space else "")
        elif (
            gap < _INDENT / 2 and _SUFFIX.fullmatch(span.text) and last.text[-1] in "0123456789)%M"
        ):
            last.text += span.text if span.text[0] in ")%" else f" {span.text}"
        else:
            phrases.append(span)
    if _is_justified(phrases):
        for phrase in phrases[1:]:
            _extend(phrases[0], phrase, " ")
        return phrases[:1]
    if len(phrases) == 2 and _is_item(*phrases):
        _extend(phrases[0], phrases.pop(), " ")
    return phrases


def _is_justified(phrases: Line) -> bool:
    """Whether they are the words of a sentence, spread evenly to fill its line."""
    gaps = sorted((b.left - a.right) / a.size for a, b in pairwise(phrases))
    is_even = len(gaps) > 2 and gaps[-1] < _INDENT / 2 and gaps[len(gaps) // 2] < gaps[0] + _SPACE
    is_even = is_even and all(a.last + 1 == b.first for a, b in pairwise(phrases))
    return is_even and any(p.text.islower() for p in phrases) and not any(map(is_amount, phrases))


def _is_overprint(span: Span, last: Span) -> bool:
    """Whether it is drawn again over itself, to look bold."""
    return abs(span.right - last.right) < _SPACE * span.size and last.text.endswith(span.text)


def _is_bulleted(last: Span, span: Span) -> bool:
    return last.text in _BULLETS and _is_item(last, span)


def _is_ticked(last: Span, span: Span, after: Line) -> bool:
    """Whether one is a tick box, and the other the nearer of its neighbours."""
    gap = span.left - last.right
    if gap > _INDENT * span.size / 2:
        return False
    if last.text in _BOXES:
        return span.text not in _BOXES
    return (
        span.text in _BOXES
        and last.text[0] not in _BOXES
        and all(gap < other.left - span.right for other in after)
    )


def _is_item(marker: Span, text: Span) -> bool:
    near = text.left - marker.right < _INDENT * text.size
    return near and _MARKER.fullmatch(marker.text) is not None and not is_figure(text.text)


def _leads(sign: Span, amount: Span) -> bool:
    """Whether a currency sign stands apart from its amount, at the edge of their column."""
    near = amount.left - sign.right < _REACH * sign.size
    return near and bool(_CURRENCY.fullmatch(sign.text) and _AMOUNT.match(amount.text))


def _extend(phrase: Span, span: Span, between: str) -> None:
    if len(span.text) > len(phrase.text):
        phrase.size, phrase.y = span.size, span.y
    phrase.bold = (phrase.bold or len(phrase.text) < 3) and (span.bold or len(span.text) < 3)
    phrase.text += between + span.text
    phrase.right = max(phrase.right, span.right)
    phrase.first, phrase.last = min(phrase.first, span.first), span.last


def _as_read(standing: str) -> str:
    # PDFium gives a character past U+FFFF as its two halves.
    text = standing.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return _SHAPED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), direction.as_read(text))

"""Logs, whatever they are named."""

import re
from dataclasses import replace

from periscope.documents.extracted import Extracted
from periscope.documents.readers import text

_STAMP = re.compile(
    r"(?!\s)(?:.{0,80}?(?:(?<![\w.-])\d\d?:\d\d|\d\d:\d\d:\d\d|\b\d{4}[-/]\d\d[-/]\d\d)"
    r'|\{.*?"@?(?:ts|time|timestamp)": ?["\d])'
)
_SAMPLE = 100_000  # characters
_STAMPED = 1 / 4  # of the lines that are not indented, at least: the rest may be stack traces


def read(data: bytes) -> Extracted:
    """A file that is named as a log is one, unless its lines have no times and seldom repeat."""
    plain = text.read(data)
    sample = plain.text[:_SAMPLE]
    return replace(plain, form="log") if is_stamped(sample) or _repeats(sample) else plain


def recognised(plain: Extracted) -> Extracted:
    """Any other is a log if its lines have times and repeat, as those of a transcript do not."""
    sample = plain.text[:_SAMPLE]
    return replace(plain, form="log") if is_stamped(sample) and _repeats(sample) else plain


def has_stamp(line: str) -> bool:
    """Whether a line says when it was written."""
    return bool(_STAMP.match(line))


def is_stamped(text: str) -> bool:
    """Whether a log gives its entries a time."""
    outer = [line for line in text[:_SAMPLE].split("\n") if line[:1].strip()]
    return sum(map(has_stamp, outer)) > _STAMPED * len(outer)


def _repeats(sample: str) -> bool:
    """Whether most of the text is in lines of a kind that has occurred before."""
    from periscope.documents import lines, shapes  # most texts have no times, and never need these

    if not sample:
        return False
    kinds = shapes.kinds(lines.blocks(sample)).of_line.tolist()
    lengths = dict(zip(kinds, map(len, sample.split("\n")), strict=False))
    return 2 * sum(lengths.values()) < len(sample) - len(kinds)

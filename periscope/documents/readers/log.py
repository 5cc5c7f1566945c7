"""Logs, whatever they are named."""

import re
from dataclasses import replace

from periscope.documents.extracted import Extracted
from periscope.documents.readers import text

_STAMP = re.compile(
    r"(?!\s)(?:.{0,80}?(?:(?<![\w.-])\d\d?:\d\d|\d\d:\d\d:\d\d|\b\d{4}[-/]\d\d[-/]\d\d)"
    r'|\{.*?"@?(?:ts|time|timestamp)": ?["\d])'
)
# What a program writes, and a timetable, a diary or a list of prices does not.
_BY_A_PROGRAM = re.compile(
    r'(?!\{).{0,80}?\d\d:\d\d:\d\d|\{.*?"(?:level|severity|msg|message|logger)":'
)
_SAMPLE = 100_000  # characters
_LONG = 100  # lines, below which a text is as well read line by line
_STAMPED = 1 / 4  # of the lines that are not indented, at least: the rest may be stack traces


def read(data: bytes) -> Extracted:
    """A file that is named as a log is one if its lines have times, or are many and repeat."""
    plain = text.read(data)
    sample = plain.text[:_SAMPLE]
    return replace(plain, form="log") if is_stamped(sample) or _repeats(sample) else plain


def recognised(plain: Extracted) -> Extracted:
    """Any other is one if its lines are many, repeat, and have a program's times."""
    sample = plain.text[:_SAMPLE]
    is_log = is_stamped(sample) and _often(_BY_A_PROGRAM, sample) and _repeats(sample)
    return replace(plain, form="log") if is_log else plain


def has_stamp(line: str) -> bool:
    """Whether a line says when it was written."""
    return bool(_STAMP.match(line))


def is_stamped(text: str) -> bool:
    """Whether a log gives its entries a time."""
    return _often(_STAMP, text[:_SAMPLE])


def _often(pattern: re.Pattern[str], sample: str) -> bool:
    outer = [line for line in sample.split("\n") if line[:1].strip()]
    return sum(bool(pattern.match(line)) for line in outer) > _STAMPED * len(outer)


def _repeats(sample: str) -> bool:
    """Whether most of the text is in lines of a kind that has occurred before."""
    from periscope.documents import lines, shapes  # most texts have no times, and never need these

    if sample.count("\n") < _LONG and len(sample) < _SAMPLE:
        return False
    kinds = shapes.kinds([shapes.of(lines.blocks(sample))]).of_line.tolist()
    lengths = dict(zip(kinds, map(len, sample.split("\n")), strict=False))
    return 2 * sum(lengths.values()) < len(sample) - len(kinds)

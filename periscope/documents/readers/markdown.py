"""Markdown, as written, with a section at each heading."""

import re
from collections.abc import Iterator
from dataclasses import replace

from periscope.documents.extracted import Extracted, Section
from periscope.documents.readers import text
from periscope.documents.readers.layout import label

_FRONT_MATTER = re.compile(r"---\n(?=[\w#]).*?\n(?:---|\.\.\.)$", re.S | re.M)
_MARK = re.compile(
    r"""^(?: [ \t]*+ (?:(?:[-*+]|\d+\.)[ ]+)? (?P<fence>`{3,}+(?!.*`)|~{3,}+) (?P<info>.*)
      | [ ]{0,3} \#{1,6} [ \t] (?P<hashed>.*)
      | (?<![^\n]\n) (?P<underlined>[^\s>|*+-].*+) \n [ ]{0,3} (?:=++|--++) [ \t]*+ $ )""",
    re.M | re.X,
)


def read(data: bytes) -> Extracted:
    """The file's own lines."""
    plain = text.read(data)
    return replace(plain, sections=tuple(_headings(plain.text)))


def _headings(source: str) -> Iterator[Section]:
    front = _FRONT_MATTER.match(source)
    fence = ""
    for mark in _MARK.finditer(source, front.end() if front else 0):
        if fence:
            if (mark["fence"] or "").startswith(fence) and not mark["info"].strip():
                fence = ""
        elif mark["fence"]:
            fence = mark["fence"]
        elif heading := re.sub(r" #+$", "", label(mark["underlined"] or mark["hashed"])):
            yield Section(mark.start(), location=heading)

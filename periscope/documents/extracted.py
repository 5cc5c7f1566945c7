"""What a reader makes of a file: one structure, whatever the format."""

import hashlib
import json
import zlib
from dataclasses import astuple, dataclass
from typing import Literal, NamedTuple

Form = Literal["prose", "code", "log", "json"]
_PIECE = 1 << 20  # characters hashed at a time, to spare a copy of the whole text


@dataclass(frozen=True)
class Section:
    """A page, slide, sheet or heading. It runs from `start` to the next section's start."""

    start: int
    page: int | None = None
    location: str = ""
    ocr: bool = False
    """Its text was recognised in a picture."""


class Part(NamedTuple):
    """A stretch of text that is understood only with its opening, which is `text[start:body]`."""

    kind: Literal["heading", "clause", "table", "definition", "entry"]
    start: int
    body: int
    end: int
    name: str
    """The heading, the clause's number and title, the table's title, or what is defined."""
    head: str = ""
    """The table's column names, the definition's signature, or the first line of a log's entry."""


@dataclass(frozen=True)
class Extracted:
    """A file's text, in which every line ends in a bare line feed."""

    text: str
    sections: tuple[Section, ...] = ()
    """In order of `start`. No chunk crosses the start of one."""
    gaps: tuple[str, ...] = ()
    """Parts that could not be read, such as "pages 3, 7-9 have no text layer"."""
    parts: tuple[Part, ...] = ()
    """In order of `start`, and of two that start together the outer first. A row is a line."""
    form: Form = "prose"
    """What its records are: sentences, definitions, entries of a log, or JSON values."""


def digest(extracted: Extracted) -> str:
    """A hash of the text and its structure."""
    sections = [[*vars(section).values()] for section in extracted.sections]
    structure = sections, extracted.gaps, extracted.parts, extracted.form
    hashed = hashlib.sha256(json.dumps(structure).encode())
    for start in range(0, len(extracted.text), _PIECE):
        hashed.update(extracted.text[start : start + _PIECE].encode())
    return hashed.hexdigest()


def pack(extracted: Extracted) -> bytes:
    """As the cache stores it."""
    sections = [*map(astuple, extracted.sections)]
    fields = extracted.text, sections, extracted.gaps, extracted.parts, extracted.form
    return zlib.compress(json.dumps(fields).encode(), 1)


def unpack(stored: bytes) -> Extracted:
    """The reverse of `pack`."""
    text, sections, gaps, parts, form = json.loads(zlib.decompress(stored))
    return Extracted(
        text, tuple(Section(*s) for s in sections), tuple(gaps), tuple(map(Part._make, parts)), form
    )

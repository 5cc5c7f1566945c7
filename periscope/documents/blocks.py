"""What the reader of a converted format says is in a file, in reading order."""

from collections.abc import Sequence
from typing import NamedTuple


class Place(NamedTuple):
    """What follows is cited by this page, slide, sheet or message."""

    page: int | None = None
    location: str = ""


class Heading(NamedTuple):
    """Where there is no Place, what follows is cited by it."""

    text: str


class Paragraph(NamedTuple):
    """Text, with the line breaks that it is shown with."""

    text: str


class Table(NamedTuple):
    """Made by `tables.table`."""

    rows: Sequence[str]
    header: int = 0
    """How many rows come before the data."""
    columns: str = ""
    """The column names, as a row. They may be from an earlier page."""
    title: str = ""


class Gap(NamedTuple):
    """Something that was not read. With "page", 3 and "no text", it says "page 3 has no text"."""

    fault: str
    noun: str = ""
    number: int = 0


class Attachment(NamedTuple):
    """A file inside the file."""

    name: str
    data: bytes


class Picture(NamedTuple):
    """Something that only OCR can read. `gap` is what is said of it otherwise."""

    gap: Gap
    data: bytes = b""
    """An image; or nothing, for a page of the file itself."""
    page: int = 1
    figure: bool = False
    """It stands beside text that was read, and so is not worth a long document's wait."""
    small: frozenset[int] = frozenset()
    """If it is only images as small as a letterhead's logo, a checksum of each."""


Block = Place | Heading | Paragraph | Table | Gap | Attachment | Picture

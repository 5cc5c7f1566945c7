"""What a reader makes of a file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    """A page, slide, sheet or heading. It runs from `start` to the next section's start."""

    start: int
    page: int | None = None
    location: str = ""


@dataclass(frozen=True)
class Extracted:
    """A file's text, in which every line ends in a bare line feed."""

    text: str
    sections: tuple[Section, ...] = ()
    """In order of `start`. No chunk crosses the start of one."""
    gaps: tuple[str, ...] = ()
    """Parts that could not be read, such as "pages 3, 7-9 have no text layer"."""
    code: bool = False
    """Source code, which is cut at definitions rather than at sentences."""

"""What a call was given to read, and what came of it."""

from dataclasses import dataclass

from periscope.documents.document import Document


@dataclass(frozen=True)
class Text:
    """A string to read in place of a file. `name` stands as its path in results."""

    text: str
    name: str = "text"


@dataclass(frozen=True)
class Skipped:
    """Something that was not read, and why."""

    path: str
    reason: str
    unreadable: bool = True
    """False for what is left out by design and hides no text, such as a binary or an empty file."""


@dataclass(frozen=True)
class Source:
    """A document, under a path that a later call can use as it stands."""

    path: str
    document: Document
    name: str
    """The path below the folder that was asked for. Its words inform the scout."""
    copies: tuple[str, ...] = ()
    """Other paths with the same content."""

    @property
    def paths(self) -> tuple[str, ...]:
        """Its own, then its copies'."""
        return self.path, *self.copies

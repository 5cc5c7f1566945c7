"""What a search is for."""

from dataclasses import dataclass
from typing import Literal

from periscope.results import Effort


@dataclass(frozen=True)
class Goal:
    """The readout that is wanted, how many hits, and how much may be read for it."""

    readout: Literal["locate", "rank", "select", "map"]
    effort: Effort
    count: int
    options: tuple[str, ...] = ()
    glance: bool = False
    """The reader will read all the text at once, so the search need only find passages to show."""

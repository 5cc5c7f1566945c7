"""Find the passages that answer a question, in text of any length."""

from importlib import import_module
from typing import TYPE_CHECKING

from periscope.errors import EngineError, InputError, PeriscopeError
from periscope.settings import Settings

if TYPE_CHECKING:
    from periscope.aio import AsyncPeriscope
    from periscope.documents.passage import Passage
    from periscope.documents.sources import Skipped, Text
    from periscope.results import (
        Choice,
        Cost,
        Evidence,
        EvidenceMap,
        Excerpt,
        FileCount,
        FileVerdict,
        Maps,
        Matches,
        RankedDocument,
        Ranking,
    )
    from periscope.sync import Periscope
    from periscope.watch import Watch

__all__ = [
    "AsyncPeriscope",
    "Choice",
    "Cost",
    "EngineError",
    "Evidence",
    "EvidenceMap",
    "Excerpt",
    "FileCount",
    "FileVerdict",
    "InputError",
    "Maps",
    "Matches",
    "Passage",
    "Periscope",
    "PeriscopeError",
    "RankedDocument",
    "Ranking",
    "Settings",
    "Skipped",
    "Text",
    "Watch",
]

_HOMES = {
    "AsyncPeriscope": "aio",
    "Passage": "documents.passage",
    "Periscope": "sync",
    "Skipped": "documents.sources",
    "Text": "documents.sources",
    "Watch": "watch",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Loaded on first use, so that `periscope --help` does not wait for NumPy.
        if name not in __all__:
            raise AttributeError(f"module 'periscope' has no attribute '{name}'")
        return getattr(import_module(f"periscope.{_HOMES.get(name, 'results')}"), name)

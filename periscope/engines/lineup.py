"""The models of one Periscope."""

from dataclasses import dataclass, field

from periscope.engines.embedded.embedder import MiniLm
from periscope.engines.embedded.engine import READER, Embedded
from periscope.engines.protocol import Embedder, Engine


@dataclass(frozen=True)
class Lineup:
    """Making one starts nothing."""

    judge: Engine
    reader: Engine | None = None
    """For the selected read. Without one, that falls to the judge, or else to `flan`."""
    reason: str = "given by the program"
    flan: Engine = field(default_factory=lambda: Embedded(READER))
    """Does what a cross-encoder cannot: read options, and probe the published grid."""
    embedder: Embedder = field(default_factory=MiniLm)

    async def aclose(self) -> None:
        """Stop whatever was started."""
        for engine in (self.judge, self.reader, self.flan, self.embedder):
            if engine:
                await engine.aclose()

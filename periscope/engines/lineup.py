"""The models of one Periscope."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from periscope.engines.embedded.embedder import MULTILINGUAL_EMBEDDER, MiniLm
from periscope.engines.embedded.engine import MULTILINGUAL_JUDGE, READER, Embedded
from periscope.engines.protocol import Embedder, Engine, Matcher


@dataclass(frozen=True)
class Lineup:
    """Making one starts nothing."""

    judge: Engine
    reader: Engine | None = None
    """For the selected read. Without one, that falls to the judge, or else to `flan`."""
    reason: str = "given by the program"
    flan: Engine = field(default_factory=lambda: Embedded(READER))
    """Does what a cross-encoder cannot: read options, and probe the published grid."""
    embedder: Matcher = field(default_factory=MiniLm)
    multilingual_judge: Engine = field(default_factory=lambda: Embedded(MULTILINGUAL_JUDGE))
    """Stands in for a judge that reads English only, where there is more than English."""
    multilingual_embedder: Matcher = field(default_factory=lambda: MiniLm(MULTILINGUAL_EMBEDDER))
    scout: Embedder | None = None
    """Does the meaning search in place of those embedders, in any language."""
    spare: Engine | None = None
    """Judges while the GPU has no room for a judge that Periscope chose itself."""

    def engines(self) -> Iterator[Engine | Embedder]:
        """All of its models."""
        judges = self.judge, self.spare, self.multilingual_judge, self.reader, self.flan
        return filter(None, (*judges, self.embedder, self.multilingual_embedder, self.scout))

    async def aclose(self) -> None:
        """Stop whatever was started."""
        for engine in self.engines():
            await engine.aclose()

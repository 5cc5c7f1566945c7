"""How long reading takes: planned by a fixed speed where there is one, so that plans repeat."""

import math
from dataclasses import dataclass

from periscope.engines.embedded import embedder
from periscope.search.call import Call

_PROMPT_SHARE = 1.15  # tokens read for each token of text
_CHARACTERS_PER_TOKEN = 4  # as the embedded models count, which skip white space


@dataclass
class Pace:
    """Amounts of work are in characters of text."""

    call: Call
    embedding: float = 0
    """The embedding that this call does, as the characters that the judge reads in that time."""
    to_embed: float = 0

    @property
    def known(self) -> bool:
        """Whether there is a speed to plan by."""
        return bool(self.call.judge.card.tokens_per_second or self.call.judge.speed)

    def planned(self, characters: float) -> float:
        """Seconds for the judge to read so much; infinite while its speed is unknown."""
        fixed = self.call.judge.card.tokens_per_second * _CHARACTERS_PER_TOKEN / _PROMPT_SHARE
        speed = fixed or self.call.judge.speed
        return characters / speed if speed else math.inf

    def measured_or_planned(self, characters: float) -> float:
        """The best guess of the seconds that it really takes."""
        speed = self.call.judge.speed
        return characters / speed if speed else self.planned(characters)

    def planned_embedding(self, characters: float) -> float:
        """Seconds to embed so much."""
        return characters / _CHARACTERS_PER_TOKEN / embedder.TOKENS_PER_SECOND

    def expect_embedding(self, characters: float) -> None:
        """Count this much embedding as work to come."""
        self.embedding = self.to_embed = self._as_reading(characters)

    async def embedded(self, characters: int) -> None:
        """Count it as done."""
        self.to_embed = max(self.to_embed - self._as_reading(characters), 0)

    def _as_reading(self, characters: float) -> float:
        return characters * self.call.judge.card.tokens_per_second / embedder.TOKENS_PER_SECOND

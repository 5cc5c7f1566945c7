"""A view of a call while it runs."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from periscope.results import Result

_LONG_SILENCE = 15  # seconds: few probes take as long


async def _never() -> bool:
    return False


@dataclass
class Watch:
    """Pass one to a call, and read it from another task for progress or an early result."""

    stage: str = "starting"
    """What the call is doing, in words."""
    done: Callable[[], float] = lambda: 0.0
    """The share of the whole reading that is done."""
    seconds_left: Callable[[], float | None] = lambda: None
    """How long the reading still takes if it does not stop early; None until that is known."""
    silence: Callable[[], float] = lambda: 0.0
    """For how many seconds a model has been waited for."""
    best: Callable[[], Result | None] = lambda: None
    outdated: Callable[[], Awaitable[bool]] = _never
    """Whether the files have changed since the call read them. A log may grow meanwhile."""

    def report(self, stage: str) -> None:
        """Say what the call is doing now."""
        self.stage = stage

    def status(self) -> str:
        """Such as "reading, about 40 s left"."""
        if (silence := self.silence()) > _LONG_SILENCE:
            return f"waiting for the model, which has been silent for {silence:.0f} s"
        left = self.seconds_left()
        return self.stage + (f", about {math.ceil(left):,} s left" if left else "")

    def partial[R: Result](self, kind: type[R]) -> R:
        """The best result so far."""
        best, left = self.best(), self.seconds_left()
        return replace(
            best if isinstance(best, kind) else kind(),
            status="partial",
            seconds_left=None if left is None else math.ceil(left),
            note=f"Still {self.status()}; other passages may exist. Make the same call again.",
        )

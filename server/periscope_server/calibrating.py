"""`periscope calibrate`: fit a profile for the judge in use, and show what it gives."""

import sys
from dataclasses import replace

from periscope import AsyncPeriscope, Settings
from periscope.calibration.judge import calibrate
from periscope.engines.choosing import choose


def _progress(stage: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{stage}", end="", file=sys.stderr, flush=True)


async def run(settings: Settings) -> None:
    """Its probes are cached, so it goes on from where it was stopped."""
    lineup = replace(choose(settings), spare=None)  # whose scores are not the judge's
    async with AsyncPeriscope(settings, lineup=lineup) as periscope:
        done = await calibrate(periscope, _progress)
    _progress("")
    print(f"{'Planted questions on':<28}{'found':>6}{'absent':>8}")
    for group, (found, absent) in done.rates.items():
        print(f"{group:<28}{found:>6.0%}{absent:>8.0%}")
    print(f"The profile is in {done.file}, and is used from the next call on.")

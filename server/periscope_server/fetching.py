"""`periscope fetch`: download all that these settings can use, so that no call needs the hub."""

from collections.abc import Awaitable, Callable, Sequence
from functools import lru_cache

import anyio

from periscope import PeriscopeError, Settings, hub
from periscope.documents import ruler
from periscope.engines.choosing import choose
from periscope.engines.embedded.embedder import MiniLm
from periscope.engines.embedded.engine import Embedded
from periscope.engines.lineup import Lineup
from periscope.engines.served.local_vllm import LocalVllm


async def fetch(settings: Settings) -> int:
    """Print a line for each model. Returns 1 if any is missing."""
    lineup = choose(settings)
    await anyio.to_thread.run_sync(hub.discard_damaged, _progress)
    vocabulary = anyio.to_thread.run_sync(ruler.load, _progress, abandon_on_cancel=True)
    fetched = {"the ruler's vocabulary": await _fetch("the ruler's vocabulary", vocabulary)}
    try:
        await _fetch_lineup(lineup, fetched)
    finally:
        await lineup.aclose()
    return 0 if all(fetched.values()) else 1


async def _fetch_lineup(lineup: Lineup, fetched: dict[str, bool]) -> None:
    async def once(engine: object) -> bool:
        """False if it is missing. A model on a server has nothing to download."""
        work: Callable[[hub.Report], Awaitable[object]]
        if isinstance(engine, LocalVllm):
            name, work = engine.model, engine.download
        elif isinstance(engine, Embedded | MiniLm):
            name, work = engine.name, engine.start
        else:
            return True
        if name not in fetched:
            fetched[name] = await _fetch(name, work(_progress))
        return fetched[name]

    unused = await _never_used(lineup) if await once(lineup.judge) else []
    for engine in lineup.engines():
        if engine not in unused:
            await once(engine)


async def _never_used(lineup: Lineup) -> Sequence[object]:
    """The stand-ins for what this judge can do itself."""
    if lineup.spare:  # which needs them all when the GPU is full
        return []
    if isinstance(lineup.judge, LocalVllm):
        return [lineup.flan, lineup.multilingual_judge]
    try:
        card = await lineup.judge.start(_progress)
    except PeriscopeError as error:
        print(f"note  {error} Fetching all that any judge may need.", flush=True)
        return []
    return [lineup.flan] * card.generative + [lineup.multilingual_judge] * (not card.english_only)


async def _fetch(name: str, work: Awaitable[object]) -> bool:
    try:
        await work
    except PeriscopeError as error:
        print(f"FAIL  {error}", flush=True)
        return False
    print(f"ok    {name}", flush=True)
    return True


@lru_cache(maxsize=1)  # so that a stage is not said twice in a row
def _progress(stage: str) -> None:
    print(f"      {stage}", flush=True)

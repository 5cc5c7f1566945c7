"""One search, from the cache if it has been done on these very texts before."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import anyio

from periscope import hub
from periscope.cache import key
from periscope.engines.embedded.embedder import EMBEDDER
from periscope.engines.embedded.engine import READER
from periscope.search.call import Call
from periscope.search.findings import Findings
from periscope.search.goal import Goal
from periscope.search.paper import Paper
from periscope.search.schedule import Schedule
from periscope.version import SEARCH


def map_keys(call: Call, questions: Sequence[str], goal: Goal) -> list[bytes]:
    """For each question, a key of everything that can change its findings."""
    sources, card = call.corpus.sources, call.judge.card
    helpers = (EMBEDDER, READER) if call.calibration.embeds else ()
    shared = key(
        SEARCH,
        [source.document.digest for source in sources],
        # Paths inform the scout only where there is more than one.
        [source.name for source in sources] if len(sources) > 1 and goal.effort != "paper" else [],
        (card.identity, card.window, repr(goal)),
        [hub.revision(hub.folder_of(name)) for name in helpers],
    )
    return [key(shared.hex(), question) for question in questions]


async def search(
    call: Call,
    questions: Sequence[str],
    goal: Goal,
    show: Callable[[Callable[[], list[Findings]]], None],
) -> list[Findings]:
    """The findings for each question. `show` is given a way to get the best so far."""
    cache, tally, watch = call.models.shared.cache, call.models.tally, call.watch
    known: dict[str, Findings] = {}
    for question, stored in zip(
        questions, map(cache.get, map_keys(call, questions, goal)), strict=True
    ):
        if stored and question not in known:
            known[question] = Findings.load(stored)
            tally.cached_probes += known[question].probes
    if new := [question for question in dict.fromkeys(questions) if question not in known]:
        watch.report("scouting")
        method = Paper if goal.effort == "paper" else Schedule
        running: Paper | Schedule = await anyio.to_thread.run_sync(
            method, call, new, goal, abandon_on_cancel=True
        )

        def so_far() -> list[Findings]:
            found = known | dict(zip(new, running.so_far(), strict=True))
            return [found[question] for question in questions]

        show(so_far)
        watch.done = lambda: 1 - (work := running.work())[0] / work[1]
        watch.seconds_left = lambda: (
            running.work()[0] / speed if (speed := call.judge.speed) else None
        )
        before = tally.probes + tally.cached_probes
        results = await running.run()
        watch.seconds_left = lambda: None
        probes = (tally.probes + tally.cached_probes - before) // len(new)
        # The keys are made anew, as a model may have been downloaded since.
        for question, found, place in zip(new, results, map_keys(call, new, goal), strict=True):
            known[question] = replace(found, probes=probes)
            cache.put(place, known[question].dump())
    return [known[question] for question in questions]

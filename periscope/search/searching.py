"""Put a search together and run it, unless it has been done on these very texts before."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

import anyio

from periscope.cache import key
from periscope.cancelling import in_thread
from periscope.engines.protocol import Question
from periscope.search import loop
from periscope.search.asking import of_the_whole
from periscope.search.context import Context
from periscope.search.findings import Findings
from periscope.search.leads import FEW
from periscope.search.mentions import Mentions
from periscope.search.plan import Plan
from periscope.search.reach import reaches
from periscope.search.scouts import Scout
from periscope.search.scouts.meaning import Meaning
from periscope.search.scouts.references import References
from periscope.search.scouts.second_look import SecondLook
from periscope.search.scouts.words import Words
from periscope.search.state import State
from periscope.search.sweeps import Sweep
from periscope.search.sweeps.chunks import ChunkSweep
from periscope.search.sweeps.grid import GridSweep
from periscope.search.sweeps.paper import PaperSweep
from periscope.search.tasks import Task
from periscope.search.tasks.published import Published
from periscope.version import SEARCH


async def plan_for(context: Context, questions: Sequence[str], task: Task) -> Plan:
    """A search that is ready for the loop."""
    context.watch.report("scouting")
    plan = await in_thread(_plan, context, questions, task)
    if context.profile.embeds and not all(state.words_only for state in plan.states):
        await context.vectors.start(context.watch.report)
    return plan


def _plan(context: Context, texts: Sequence[str], task: Task) -> Plan:
    corpus, card = context.corpus, context.judge.card
    questions = [Question(text, task.options if context.judges_options else ()) for text in texts]
    room = context.judge.room(questions)
    also = Mentions(corpus, "\n".join(task.also), of_the_text=True) if task.also else None
    states, profile = [], context.profile
    if context.effort != "auto" or task.readout not in ("locate", "rank"):
        profile = replace(profile, margins={})  # a map shows, and a reader takes, what is read
    for question in questions:
        mentions = Mentions(corpus, question.text)
        if context.profile.small and context.effort != "paper":  # it would match instructions too
            question = replace(question, text=mentions.gist)
        states.append(State(mentions, question, profile, also))
    scouts: list[Scout] = []
    sweep: Sweep
    if context.effort == "paper":
        sweep = PaperSweep(corpus, room, card, ranking=task.readout == "rank")
        task = Published(task.count, task.options, task.readout)
    else:
        sweep = GridSweep(corpus, room) if card.generative else ChunkSweep(corpus)
        scouts.append(Words(task.options if task.readout == "select" else ()))
        sizes = reaches(context, profile)
        scouts += (Meaning(corpus, context.scouting, context.vectors, each) for each in sizes)
        scouts += [SecondLook()] if profile.hurried else []
    if context.effort == "paper" or task.readout == "map":
        grid = sweep.grid()
        for state in states:
            state.lay(grid)
    follows = context.effort != "paper" and task.follows_references
    return Plan(context, states, scouts, sweep, task, References(FEW) if follows else None)


def keys(context: Context, questions: Sequence[str], task: Task) -> list[bytes]:
    """For each question, a key of everything that can change its findings."""
    sources, card = context.corpus.sources, context.judge.card
    shared = key(
        SEARCH,
        [source.document.digest for source in sources],
        [source.name for source in sources] if len(sources) > 1 else [],  # as `Mentions` uses them
        (
            card.identity,
            card.window,
            context.effort,
            context.embed_seconds,
            repr(task),
            repr(context.profile),
        ),
        context.vectors.identity if context.profile.embeds else "",
        context.scouting.identity if context.scouts_on_server else "",
    )
    subject, more = context.corpus.subject, " ".join((*task.also, *task.options))
    return [
        key(shared.hex(), q, repr([of_the_whole(x, subject) for x in (q, more)])) for q in questions
    ]


async def findings_for(
    context: Context,
    questions: Sequence[str],
    task: Task,
    show: Callable[[Callable[[], list[Findings]]], None],
    search: Callable[[Plan], Awaitable[None]] = loop.search,
) -> list[Findings]:
    """The findings for each question. `show` is given a way to get the best so far."""
    cache, tally, watch = context.judge.cache, context.judge.tally, context.watch
    places = dict(zip(questions, keys(context, questions, task), strict=True))
    known = {q: Findings.load(data) for q, place in places.items() if (data := cache.get(place))}
    tally.cached_probes += sum(found.probes for found in known.values())
    if new := [question for question in places if question not in known]:
        plan = await plan_for(context, new, task)
        states = dict(zip(new, plan.states, strict=True))
        show(lambda: [known.get(q) or plan.task.so_far(states[q]) for q in questions])
        watch.done, watch.seconds_left = plan.done, plan.seconds_left
        before = tally.probes + tally.cached_probes
        await search(plan)
        watch.seconds_left = lambda: 0
        probes = (tally.probes + tally.cached_probes - before) // len(new)
        # The keys are made anew, as the embedder may have been downloaded since.
        for (question, state), place in zip(states.items(), keys(context, new, task), strict=True):
            found = await anyio.to_thread.run_sync(plan.task.findings, state)
            facts = replace(found.facts, seconds_to_finish=plan.seconds_to_finish(state))
            known[question] = replace(found, facts=facts, probes=probes)
            if not facts.seconds_to_finish:  # else a faster judge would go on from here
                cache.put(place, known[question].dump())
    return [known[question] for question in questions]

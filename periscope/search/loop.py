"""The search: scout, verify, sweep, weigh. It may stop anywhere, since every probe is cached."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from periscope.method.readouts import log_odds
from periscope.search.leads import weighed
from periscope.search.plan import Plan
from periscope.search.prober import Prober, each
from periscope.search.state import Span, State


async def search(plan: Plan) -> None:
    """Take turns until every question has its evidence, or nothing more is worth reading."""
    context, judge, task = plan.context, plan.context.judge, plan.task
    while states := plan.unsettled():
        if scout := plan.next_scout(states):
            await plan.send(scout, states)
        context.watch.report("reading")
        await _verify(judge, states, task.candidates)
        wave = await plan.take_wave(states, scouted=scout is not None)
        await _probe(judge, ((span, states) for span in wave))
        await _verify(judge, states, lambda state: plan.sweep.peaks(state, task.count))
        await _verify(judge, states, task.candidates)  # the map may have changed them
        while states:
            for state in states:
                state.leads = await weighed(state, task.shortlist(state), judge, context.vectors)
            # In a hurry, the leads decide which other candidates are worth a probe.
            states = await _verify(judge, [x for x in states if x.margins], task.candidates)


async def scout_and_sweep(plan: Plan) -> None:
    """Send each scout, and read what the task wants swept. Nothing is verified or weighed."""
    for scout in [*plan.scouts]:
        await plan.send(scout, plan.states)
    wave = await plan.take_wave(plan.states, scouted=False)
    await _probe(plan.context.judge, ((span, plan.states) for span in wave))


async def _verify(
    judge: Prober, states: Sequence[State], chunks: Callable[[State], Iterable[int]]
) -> list[State]:
    """Probe each question's chunks alone. Returns the questions for which any was new."""
    asking: dict[int, list[State]] = defaultdict(list)
    for state in states:
        for chunk in dict.fromkeys(chunks(state)):
            asking[chunk].append(state)
    new = {x for chunk, those in asking.items() for x in those if x.needs(Span.alone(chunk))}
    await _probe(judge, ((Span.alone(chunk), those) for chunk, those in asking.items()))
    return [state for state in states if state in new]


async def _probe(judge: Prober, work: Iterable[tuple[Span, Sequence[State]]]) -> None:
    """Probe spans in order, each for all of its questions while the server has its prefix."""

    async def one(item: tuple[Span, Sequence[State]]) -> None:
        span, asking = item
        if states := [state for state in asking if state.needs(span)]:
            corpus, chunks = states[0].corpus, span.chunks.tolist()
            text = corpus.framed(span.number) if span.kind == "alone" else corpus.span(chunks)
            answers = await judge.ask(text, [state.question for state in states])
            for state, logprobs in zip(states, answers, strict=True):
                state.record(span, log_odds(logprobs))

    await each(work, one, judge.card.in_flight)

"""flan-t5's second opinion, where the cross-encoder is unsure or the leads are close."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from periscope.engines.protocol import Question
from periscope.search.call import Call
from periscope.search.leads import Inquiry, Lead
from periscope.search.prober import each

# Chosen on the tuning cases, as the least work that lost nothing.
# By whether the judge is sure: how many leads contend for first place, and from how far behind.
_CONTENDERS = {True: (5, 2.5), False: (10, 5.0)}
_CARRIES = 1.0  # a sentence that scores this much above its chunk is the evidence by itself
# Of the five sentences nearest in meaning, flan-t5 vouches for one that it is sure of, or that it
# is lukewarm about but sets well apart from the other four.
_NEAREST, _SURE, _LUKEWARM, _APART = 5, 1.5, -1.0, 2.0


async def vouch(call: Call, inquiry: Inquiry) -> None:
    """Mark, and bring forward, what is said in words too different for the judge to notice."""
    flan, question = await call.models.flan(), Question(inquiry.reading.question.text)
    legible = [lead for lead in inquiry.leads if lead.legible]
    nearest, odds = sorted(legible, key=lambda lead: -lead.nearest)[:_NEAREST], {}

    async def ask(lead: Lead) -> None:
        [(yes, no)] = await flan.ask(lead.sentence(lead.nearest_sentence), [question])
        odds[lead.chunk] = yes - no

    await each(nearest, ask, flan.card.in_flight)
    for lead in nearest:
        others = [score for chunk, score in odds.items() if chunk != lead.chunk]
        apart = max(_LUKEWARM, max(others, default=np.inf) + _APART)
        lead.vouched = odds[lead.chunk] > min(_SURE, apart)
        if odds[lead.chunk] > _SURE:
            lead.score = inquiry.leads[0].score
    inquiry.leads.sort(key=lambda lead: -lead.score)


async def second_opinion(
    call: Call, question: str, leads: Sequence[Lead], *, likelihood: bool
) -> None:
    """Add flan-t5's cues to these leads."""
    weights = call.calibration.close_call
    if not weights or not (likelihood or weights.second):
        return
    flan = await call.models.judge(generative=True)

    async def ask(lead: Lead) -> None:
        text = lead.text.strip()
        if likelihood:
            [(logprob,)] = await flan.ask(text, [Question(question, likelihood=True)])
            lead.cues = replace(lead.cues, likelihood=logprob)
        if weights.second:
            texts = [text]
            if lead.cues.zoom >= _CARRIES:
                texts.append(lead.sentence(int(np.argmax(lead.by_sentence))))
            if lead.vouched:
                texts.append(lead.sentence(lead.nearest_sentence))
            answers = [(await flan.ask(text, [Question(question)]))[0] for text in texts]
            lead.cues = replace(lead.cues, second=max(yes - no for yes, no in answers))

    await each(leads, ask, flan.card.in_flight)


async def settle(call: Call, inquiry: Inquiry, *, sure: bool) -> list[Lead]:
    """Where no lead is clearly first, rank the contenders again with flan-t5's help."""
    weights, leads, question = (
        call.calibration.close_call,
        inquiry.leads,
        inquiry.reading.question.text,
    )
    count, behind = _CONTENDERS[sure or call.judge.card.generative]
    contenders = [lead for lead in leads[:count] if lead.score > leads[0].score - behind]
    readable = [lead for lead in contenders if lead.legible]
    if not weights or len(readable) < 2 or not leads[0].legible:
        return leads
    await second_opinion(call, question, readable, likelihood=True)
    # The last of them keeps the last one's score, so that all stay ahead of the other leads.
    shift = readable[-1].score - min(lead.cues @ weights for lead in readable)
    for lead in readable:
        lead.score = lead.cues @ weights + shift
    return sorted(leads, key=lambda lead: -lead.score)

"""From a question's leads to its findings: the hits and a verdict."""

import math

import anyio
import numpy as np

from periscope.method.readouts import locate
from periscope.results import Verdict
from periscope.search import candidates, verdicts
from periscope.search.calibration import peak
from periscope.search.call import Call
from periscope.search.findings import Findings, Hit, direct, tabulate
from periscope.search.goal import Goal
from periscope.search.language import spoken
from periscope.search.leads import (
    Inquiry,
    Lead,
    examine,
    first_look,
    judged,
    tighten,
)
from periscope.search.opinions import second_opinion, settle, vouch
from periscope.search.ranking import best_of_each, by_document, document_scores
from periscope.search.selection import select

_SHORTLIST = 12  # leads looked at closely; on the tuning cases, more added nothing
_JUDGES_OWN = 3  # more, for the judge's score alone: words must not crowd out what it has found
_WITNESSES = 8  # leads that get a second opinion for the verdict
# A small judge does not call a question absent if the text has this many of its words, and most of
# them. On the tuning cases that ended the false absents on contracts, and cost 1% of true ones.
_LONG_QUESTION, _MOSTLY = 6, 0.8
_REPEAT = 1.0  # taken off a lead for each better one in the same file, so that others are seen


async def review(call: Call, inquiry: Inquiry, goal: Goal) -> None:
    """Bring the question's leads up to date with what has been read."""
    scores = first_look(call, inquiry)
    chunks = locate(scores, max(_SHORTLIST, goal.count + 4)).tolist()
    if goal.readout == "rank":
        chunks = chunks[:_SHORTLIST] + best_of_each(call, inquiry, scores, goal.count + 5)
    chunks += locate(judged(call, inquiry), _JUDGES_OWN).tolist()
    inquiry.leads = await examine(
        call, inquiry, [*dict.fromkeys(chunks + candidates.nearest(inquiry))]
    )


def best_judged(inquiry: Inquiry) -> float:
    """The judge's highest score for any lead, or any sentence of one."""
    return max(lead.surety for lead in inquiry.leads)


def is_sure(call: Call, inquiry: Inquiry) -> bool:
    """Whether the judge alone settles it."""
    return best_judged(inquiry) > call.calibration.sure


async def strength(call: Call, inquiry: Inquiry) -> float:
    """How strongly the leads are evidence, with a second opinion where the judge is not sure."""
    weights = call.calibration.strength
    if weights.second:
        if is_sure(call, inquiry):
            return math.inf
        await vouch(call, inquiry)
    leads = [lead for lead in inquiry.leads if lead.legible]
    await second_opinion(call, inquiry.reading.question.text, leads[:_WITNESSES], likelihood=False)
    return peak([lead.cues for lead in leads], _WITNESSES) @ weights if leads else -math.inf


async def _verdict(call: Call, inquiry: Inquiry, goal: Goal, seconds: float) -> tuple[Verdict, str]:
    known, reading, best = call.calibration, inquiry.reading, inquiry.leads[0]
    if inquiry.words_only or (not best.legible and inquiry.scouted.cover[best.chunk]):
        return "undetermined", verdicts.WORDS_ONLY
    if goal.readout == "rank":
        return "undetermined", verdicts.too_long(seconds) if seconds else ""
    evidence = await strength(call, inquiry)
    if evidence > known.found:
        return "found", ""
    if not reading.read.all():
        return "undetermined", verdicts.too_long(seconds) if seconds else ""
    if evidence > known.absent or _doubtful(call, inquiry):
        return "undetermined", verdicts.UNSURE
    return await anyio.to_thread.run_sync(verdicts.nothing_found, call)


def _doubtful(call: Call, inquiry: Inquiry) -> bool:
    """Whether weak leads are still no ground for calling the evidence absent."""
    reading, scouted, leads = inquiry.reading, inquiry.scouted, inquiry.leads
    # A row or a column may hold evidence that no chunk holds alone.
    if (reading.local > 0).any() or (reading.strided > 0).any() or any(x.vouched for x in leads):
        return True
    long_question = scouted.said >= max(_LONG_QUESTION, _MOSTLY * len(scouted.terms))
    return call.calibration.small and (long_question or spoken(" ".join(x.text for x in leads)))


async def conclude(call: Call, inquiry: Inquiry, goal: Goal, seconds: float) -> Findings:
    """The findings, when reading has ended. `seconds` is what a full read takes, if that is why."""
    call.watch.report("weighing the leads")
    reading = inquiry.reading
    await review(call, inquiry, goal)
    verdict, note = await _verdict(call, inquiry, goal, seconds)
    if goal.readout == "rank":
        ranked = by_document(call, inquiry)
    elif verdict == "absent":
        ranked = _varied(call, inquiry.leads)
    else:
        ranked = _varied(call, await settle(call, inquiry, sure=is_sure(call, inquiry)))
    shown = ranked[: goal.count]
    surest = max(ranked, key=lambda entry: entry[0].surety)
    if goal.readout != "rank" and all(lead.surety <= call.calibration.sure for lead, _ in shown):
        # The verdict may rest on this lead, and then it has to be seen.
        shown[-1] = surest if surest[0].surety > call.calibration.sure else shown[-1]
    hits = [tighten(call, inquiry, lead, score) for lead, score in shown]
    selection = (
        select(call, inquiry, [lead.chunk for lead, _ in ranked])
        if goal.readout == "select"
        else []
    )
    table = tabulate(reading) if goal.readout == "map" else []
    return Findings(hits, reading.coverage, verdict, note, selection, direct(reading), table)


def so_far(call: Call, inquiry: Inquiry, goal: Goal) -> Findings:
    """The best chunks read up to now, or the scout's best before any have been."""
    reading, scores = inquiry.reading, first_look(call, inquiry)
    if np.isnan(scores).all():
        scores = inquiry.scouted.prior.astype(float)
    if goal.readout == "rank":
        chunks = best_of_each(call, inquiry, scores, goal.count)
        scores = document_scores(call, inquiry, scores)[call.corpus.owner]
    else:
        chunks = locate(scores, goal.count).tolist()
    table = tabulate(reading) if goal.readout == "map" and reading.grid else []
    hits = [Hit(chunk, float(scores[chunk])) for chunk in chunks]
    return Findings(hits, reading.coverage, table=table)


def _varied(call: Call, leads: list[Lead]) -> list[tuple[Lead, float]]:
    if len(call.corpus.sources) == 1 or not call.calibration.embeds:
        return [(lead, lead.score) for lead in leads]
    seen = np.zeros(len(call.corpus.sources))
    ranked = []
    for lead in leads:
        owner = call.corpus.owner[lead.chunk]
        ranked.append((lead, float(lead.score - _REPEAT * min(seen[owner], 2))))
        seen[owner] += 1
    return sorted(ranked, key=lambda entry: -entry[1])

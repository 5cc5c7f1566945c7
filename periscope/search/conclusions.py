"""From a question's leads to its findings: hits, a verdict, and chunks for the selected read."""

import math
from collections.abc import Sequence

import anyio
import numpy as np

from periscope.method import readouts
from periscope.method.readouts import Scores, locate
from periscope.results import Verdict
from periscope.search import candidates, verdicts
from periscope.search.calibration import peak
from periscope.search.call import Call
from periscope.search.findings import Findings, Hit, direct, tabulate
from periscope.search.goal import Goal
from periscope.search.leads import (
    Inquiry,
    Lead,
    examine,
    first_look,
    judged,
    second_opinion,
    settle,
    tighten,
)
from periscope.search.scout import Prior

_SHORTLIST = 12  # leads looked at closely; on the tuning cases, more added nothing
_JUDGES_OWN = 3  # more, for the judge's score alone: words must not crowd out what it has found
_WITNESSES = 8  # leads that get a second opinion for the verdict
# A small judge does not call a question absent if the text has this many of its words, and most of
# them. On the tuning cases that ended the false absents on contracts, and cost 1% of true ones.
_LONG_QUESTION, _MOSTLY = 6, 0.8
_REPEAT = 1.0  # taken off a lead for each better one in the same file, so that others are seen
_SELECTABLE = 2000  # more chunks than any selected read takes


def document_scores(call: Call, inquiry: Inquiry, scores: Scores) -> Scores:
    """For each source: its best chunk's score, and its words as a whole. NaN if none was read."""
    best = np.fmax.reduceat(scores, call.corpus.first[:-1])
    return np.asarray(best + call.calibration.document * inquiry.scouted.documents)


def _best_of_each(call: Call, inquiry: Inquiry, scores: Scores, count: int) -> list[int]:
    first = call.corpus.first
    sources = locate(document_scores(call, inquiry, scores), count)
    return [int(first[n] + locate(scores[first[n] : first[n + 1]], 1)[0]) for n in sources]


async def review(call: Call, inquiry: Inquiry, goal: Goal) -> None:
    """Bring the question's leads up to date with what has been read."""
    scores = first_look(call, inquiry)
    chunks = locate(scores, max(_SHORTLIST, goal.count + 4)).tolist()
    if goal.readout == "rank":
        chunks = chunks[:_SHORTLIST] + _best_of_each(call, inquiry, scores, goal.count + 5)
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
    leads = [lead for lead in inquiry.leads if lead.legible]
    if weights.second and is_sure(call, inquiry):
        return math.inf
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
    said, asked = inquiry.scouted.said, len(inquiry.scouted.terms)
    if not known.refutes_long_questions and said >= max(_LONG_QUESTION, _MOSTLY * asked):
        return "undetermined", verdicts.UNSURE
    # A row or a column may hold evidence that no chunk holds alone.
    if evidence > known.absent or (reading.local > 0).any() or (reading.strided > 0).any():
        return "undetermined", verdicts.UNSURE
    return await anyio.to_thread.run_sync(verdicts.nothing_found, call)


async def conclude(
    call: Call, inquiry: Inquiry, goal: Goal, options: Sequence[Prior], seconds: float
) -> Findings:
    """The findings, when reading has ended. `seconds` is what a full read takes, if that is why."""
    call.watch.report("weighing the leads")
    reading = inquiry.reading
    await review(call, inquiry, goal)
    verdict, note = await _verdict(call, inquiry, goal, seconds)
    if goal.readout == "rank":
        ranked = _by_document(call, inquiry)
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
    selection = _selection(call, inquiry, ranked, options) if goal.readout == "select" else []
    table = tabulate(reading) if goal.readout == "map" else []
    return Findings(hits, reading.coverage, verdict, note, selection, direct(reading), table)


def so_far(call: Call, inquiry: Inquiry, goal: Goal) -> Findings:
    """The best chunks read up to now, or the scout's best before any have been."""
    reading, scores = inquiry.reading, first_look(call, inquiry)
    if np.isnan(scores).all():
        scores = inquiry.scouted.prior.astype(float)
    if goal.readout == "rank":
        chunks = _best_of_each(call, inquiry, scores, goal.count)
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


def _by_document(call: Call, inquiry: Inquiry) -> list[tuple[Lead, float]]:
    """Each document's best lead, with the document's score."""
    corpus, reading = call.corpus, inquiry.reading
    best = {int(corpus.owner[lead.chunk]): lead for lead in reversed(inquiry.leads)}
    scores = call.calibration.document * inquiry.scouted.documents.astype(float)
    scores[list(best)] += [lead.score for lead in best.values()]
    if reading.grid and call.judge.card.generative:
        grids = readouts.rank(reading.grid, reading.local, reading.strided, corpus.owner) / 2
        for source, lead in best.items():
            if not np.isnan(grids[source]) and lead.legible:
                # The mean of the best chunk alone, the best row and the best column.
                scores[source] += (
                    call.calibration.lead.judge * (grids[source] - lead.cues.judge) * 2 / 3
                )
    return sorted(
        ((lead, float(scores[n])) for n, lead in best.items()), key=lambda entry: -entry[1]
    )


def _selection(
    call: Call, inquiry: Inquiry, ranked: list[tuple[Lead, float]], options: Sequence[Prior]
) -> list[int]:
    """Evidence may be scattered: the best chunks, those for each option and document, the rest."""
    reading, weights = inquiry.reading, call.calibration.lead
    scores = first_look(call, inquiry)
    if reading.question.options and not inquiry.words_only:
        by_option = [scores - reading.alone.max(axis=1) + column for column in reading.alone.T]
    else:
        by_option = [scores + weights.words * option for option in options]
    for_options = sorted((-np.nanmax(s), int(np.nanargmax(s))) for s in by_option)
    leads = [lead.chunk for lead, _ in ranked]
    chunks = [*leads[:2], *(chunk for _, chunk in for_options)]
    chunks += _best_of_each(call, inquiry, scores, len(leads))
    chunks += leads + locate(reading.evidence(), _SELECTABLE).tolist()
    return [*dict.fromkeys(chunks + locate(scores, _SELECTABLE).tolist())]

"""The four readouts as results: search, then name the places."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from periscope.documents.passage import Passage
from periscope.engines.protocol import Question
from periscope.results import (
    Choice,
    Effort,
    Evidence,
    EvidenceMap,
    Judged,
    Maps,
    RankedDocument,
    Ranking,
    Verdict,
)
from periscope.search import choice
from periscope.search.call import Call
from periscope.search.findings import Findings
from periscope.search.goal import Goal
from periscope.search.search import map_keys, search

J = TypeVar("J", bound=Judged)
PEAKS = 5  # passages shown for a map or a choice
_UNREAD = "Not all the text was read, so other passages may exist"


async def locate(call: Call, question: str, top_k: int, effort: Effort) -> Evidence:
    """The best passages, and whether they are evidence."""

    def result(findings: Sequence[Findings]) -> Evidence:
        verdict, note = _verdict(call, findings[0])
        return Evidence(
            verdict=verdict, passages=_passages(call, findings[0]), **_account(call, findings, note)
        )

    return result(await _search(call, [question], Goal("locate", effort, top_k), result))


async def rank(call: Call, query: str, top_k: int, effort: Effort) -> Ranking:
    """The best documents, each with its best passage."""

    def result(findings: Sequence[Findings]) -> Ranking:
        found = findings[0]
        documents = tuple(
            RankedDocument(passage.path, hit.score, passage, call.corpus.source(hit.chunk).copies)
            for hit, passage in zip(found.hits, _passages(call, found), strict=True)
        )
        return Ranking(documents=documents, **_account(call, findings, found.note))

    return result(await _search(call, [query], Goal("rank", effort, top_k), result))


async def probe(
    call: Call, questions: Sequence[str], options: tuple[str, ...], effort: Effort
) -> Maps:
    """An evidence map for each question."""
    goal = Goal("map", effort, PEAKS, options)
    by_options = bool(options) and (effort == "paper" or call.judges_options)

    def result(findings: Sequence[Findings]) -> Maps:
        maps, notes = [], [""]
        keys = map_keys(call, questions, goal)
        for question, found, key in zip(questions, findings, keys, strict=True):
            if not found.table:
                continue
            cells, (verdict, note) = found.cells(call.corpus), _verdict(call, found)
            notes.append(note)
            maps.append(
                EvidenceMap(
                    question=question,
                    map_id=key.hex()[:12],
                    chunks=len(call.corpus),
                    side=cells.grid.side,
                    verdict=verdict,
                    peaks=_passages(call, found),
                    scores=tuple(found.direct) if by_options else (),
                    cells=cells,
                )
            )
        note = max(notes, key=len)
        if options and not by_options:
            note += " This judge maps relevance only; answer_choice chooses between options."
        return Maps(maps=tuple(maps), **_account(call, findings, note.strip()))

    return result(await _search(call, questions, goal, result))


async def choose(call: Call, text: str, options: tuple[str, ...], effort: Effort) -> Choice:
    """Each option's probability, the answer if it is likely right, and the evidence either way."""
    question, reader = Question(text, options), await call.models.reader()
    glance = choice.fits_one_read(call, reader, question) and effort != "paper"
    goal = Goal("select", effort, PEAKS, options, glance)

    def so_far(findings: Sequence[Findings]) -> Choice:
        return Choice(passages=_passages(call, findings[0]), **_account(call, findings, ""))

    [found] = await _search(call, [text], goal, so_far)
    call.watch.report("choosing")
    read = choice.paper_read if effort == "paper" else choice.selected_read
    decision = await read(call, reader, question, found)
    if glance and found.coverage:
        found = replace(found, coverage=1.0)
    doubt = "The local model is not confident: decide from the passages."
    verdict, more = _verdict(call, found)
    if verdict == "absent":
        doubt, more = "The text does not seem to say, so the probabilities are a guess.", ""
    note = "" if decision.confident else f"{doubt} {more}".strip()
    account = _account(call, [found], note)
    if reader is not call.judge:
        account["model"] += f" + {reader.card.name}"
    return Choice(
        answer=options[int(decision.probabilities.argmax())] if decision.confident else None,
        probabilities=tuple(decision.probabilities.tolist()),
        passages=_passages(call, found),
        **account,
    )


def outdated(result: J, changed: Sequence[str]) -> J:
    """The result, saying that files changed while it was being worked out."""
    which = changed[0] + (f" and {len(changed) - 1:,} more" if changed[1:] else "")
    note = (
        f"{which} changed or was deleted during the call, so this may be out of date: call again."
    )
    if isinstance(result, Evidence) and result.verdict == "absent":
        return replace(result, verdict="undetermined", note=note)
    if isinstance(result, Maps):
        maps = (
            replace(m, verdict="undetermined") if m.verdict == "absent" else m for m in result.maps
        )
        return replace(result, maps=tuple(maps), note=note)
    return replace(result, note=f"{note} {result.note}".strip())


async def _search(
    call: Call, questions: Sequence[str], goal: Goal, result: Callable[[Sequence[Findings]], Judged]
) -> list[Findings]:
    def show(so_far: Callable[[], list[Findings]]) -> None:
        call.watch.best = lambda: result(so_far())

    return await search(call, questions, goal, show)


def _passages(call: Call, found: Findings) -> tuple[Passage, ...]:
    return tuple(hit.passage(call.corpus) for hit in found.hits)


def _verdict(call: Call, found: Findings) -> tuple[Verdict, str]:
    if found.verdict != "absent":
        return found.verdict, found.note
    if any(skipped.unreadable for skipped in call.skipped):
        return "undetermined", "Nothing in what could be read, but it may be in what was skipped."
    return "absent", "The model read all the text and saw no evidence; these are the nearest leads."


def _account(call: Call, findings: Sequence[Findings], note: str) -> dict[str, Any]:
    coverage = min(found.coverage for found in findings)
    if coverage < 1 and "other passages may exist" not in note:
        note = f'{note} {_UNREAD}; effort="full" reads it all.'.strip()
    return vars(call.account()) | {"coverage": math.floor(coverage * 1e4) / 1e4, "note": note}

"""The four readouts as results: search, reach a verdict, and name the places."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import anyio

from periscope.call import Call
from periscope.documents.passage import Passage
from periscope.documents.spelling import first_few
from periscope.engines.protocol import Question
from periscope.errors import EngineError
from periscope.results import Choice, Evidence, EvidenceMap, Judged, Maps, RankedDocument, Ranking
from periscope.search import language, selected_read, verdict
from periscope.search.findings import Findings
from periscope.search.prober import Prober
from periscope.search.searching import findings_for, keys
from periscope.search.tasks import Task
from periscope.search.tasks.choose import Choose
from periscope.search.tasks.locate import Locate
from periscope.search.tasks.map import Map
from periscope.search.tasks.rank import Rank
from periscope.search.terms import ENGLISH
from periscope.search.verdict import Ruling

PEAKS = 5  # passages shown for a choice, or for a map unless more places answer
_MOST_PEAKS = 100  # each costs a close look
_MORE_PEAKS = "More places may answer than a map has peaks: use locate_evidence with a high top_k."


async def locate(call: Call, question: str, top_k: int, also: tuple[str, ...]) -> Evidence:
    """The best passages, and whether they are evidence."""

    def result(findings: Sequence[Findings]) -> Evidence:
        [found] = findings
        ruling, passages = _ruled(call, found)
        return Evidence(
            verdict=ruling.verdict,
            passages=passages,
            missing=call.loaded.surely_missing(found.facts.missing),
            **account(call, findings, ruling.note),
        )

    return result(await _search(call, [question], Locate(top_k, also=also), result))


async def rank(call: Call, query: str, top_k: int, also: tuple[str, ...]) -> Ranking:
    """The best documents, each with its best passage."""

    def result(findings: Sequence[Findings]) -> Ranking:
        [found], corpus = findings, call.corpus
        documents = tuple(
            RankedDocument(source.path, hit.score, hit.passage(corpus), source.copies)
            for hit in found.hits
            for source in [corpus.source(hit.chunk)]
        )
        note = verdict.caveat(found.facts)
        return Ranking(documents=documents, **account(call, findings, note))

    return result(await _search(call, [query], Rank(top_k, also=also), result))


async def probe(call: Call, questions: Sequence[str], options: tuple[str, ...]) -> Maps:
    """An evidence map for each question."""
    task = Map(PEAKS, options, most=_MOST_PEAKS)

    def one(question: str, found: Findings, key: bytes) -> EvidenceMap:
        cells, (ruling, peaks) = found.cells(call.corpus), _ruled(call, found)
        return EvidenceMap(
            question=question,
            map_id=key.hex()[:12],
            chunks=len(call.corpus),
            side=cells.grid.side,
            verdict=ruling.verdict,
            peaks=peaks,
            cells=cells,
            scores=tuple(found.direct) if options and call.judges_options else (),
            missing=call.loaded.surely_missing(found.facts.missing),
            note=_MORE_PEAKS if len(peaks) >= _MOST_PEAKS else ruling.note,
        )

    def result(findings: Sequence[Findings]) -> Maps:
        maps = tuple(map(one, questions, findings, keys(call, questions, task), strict=True))
        return Maps(maps=maps, **account(call, findings, on_options(call, options)))

    return result(await _search(call, questions, task, result))


def on_options(call: Call, options: Sequence[str]) -> str:
    """The note for options that a map was given and could not use."""
    if options and not call.judges_options:
        return "This judge maps relevance only; answer_choice chooses between options."
    return ""


async def choose(call: Call, text: str, options: tuple[str, ...]) -> Choice:
    """Each option's probability, the answer if it is likely right, and the evidence either way."""
    question, models = Question(text, options), call.models
    # flan-t5 may be a long download, so where it is the reader the passages come first.
    reader = await models.reader() if models.lineup.reader or call.profile.generative else None
    one_read = reader is not None and selected_read.is_one_read(call, reader, question)

    def so_far(findings: Sequence[Findings]) -> Choice:
        return Choice(passages=_ruled(call, findings[0])[1], **account(call, findings, ""))

    [found] = await _search(call, [text], Choose(PEAKS, options, one_read=one_read), so_far)
    call.watch.best = lambda: so_far([found])
    call.watch.seconds_left = lambda: None  # the reader may not even be downloaded yet
    call.watch.report("choosing")
    doubt = "The local model is not confident: decide from the passages."
    try:
        if not reader and _is_for_flan(call, text):
            reader = await models.reader()
    except EngineError as error:
        doubt = f"No model read the options, so decide from the passages. {error}"
    decision = await selected_read.decision(call, reader, question, found)
    [found] = await _with_changes(call, [found])
    ruling, passages = _ruled(call, found)
    if one_read and found.facts.coverage:
        found = replace(found, facts=replace(found.facts, coverage=1.0, seconds_to_finish=0))
    if ruling.verdict == "absent" and reader:
        doubt = "The text does not seem to say, so the probabilities are a guess."
    note = f"{'' if decision.confident else doubt} {verdict.caveat(found.facts)}".strip()
    return Choice(
        answer=options[int(decision.probabilities.argmax())] if decision.confident else None,
        probabilities=tuple(decision.probabilities.tolist()),
        passages=passages,
        **account(call, [found], note, reader),
    )


def _is_for_flan(call: Call, question: str) -> bool:
    """Whether an English question is put to a text with some English, so that it can be read."""
    spoken = language.spoken(call.corpus)
    in_english = ENGLISH in spoken and language.of_question(question, spoken) == ENGLISH
    return in_english or not call.profile.multilingual


async def _search(
    call: Call, questions: Sequence[str], task: Task, result: Callable[[Sequence[Findings]], Judged]
) -> list[Findings]:
    def show(so_far: Callable[[], list[Findings]]) -> None:
        call.watch.best = lambda: result(so_far())

    findings = await findings_for(call, questions, task, show)
    return findings if isinstance(task, Choose) else await _with_changes(call, findings)


async def _with_changes(call: Call, findings: Sequence[Findings]) -> list[Findings]:
    """With the facts that belong to this call, not to the text. It comes after all the reading."""
    changed = await anyio.to_thread.run_sync(call.loaded.changed)
    skipped = any(item.unreadable for item in call.loaded.skipped)
    return [replace(f, facts=replace(f.facts, changed=changed, skipped=skipped)) for f in findings]


def _ruled(call: Call, found: Findings) -> tuple[Ruling, tuple[Passage, ...]]:
    """The verdict, and the passages with the first one's score moved to the verdict's own."""
    ruling = verdict.decide(found.facts, call.profile)
    shift = ruling.score - found.hits[0].score if found.hits and call.effort != "paper" else 0
    hits = (hit._replace(score=hit.score + shift) for hit in found.hits)
    return ruling, tuple(hit.passage(call.corpus) for hit in hits)


def account(
    call: Call, findings: Sequence[Findings], note: str, *others: Prober | None
) -> dict[str, Any]:
    """The fields that every result has. `others` are the models that worked beside the judge."""
    coverage = min(found.facts.coverage for found in findings)
    if changed := findings[0].facts.changed:
        note = (
            f"{first_few(changed, 1)} was changed, added or deleted during the call, "
            f"so this may be out of date: call again. {note}"
        )
    if admitted := call.loaded.listing.admitted:
        note = (
            f"Git ignores {', '.join(admitted[:3])}; it was read because it was asked for. {note}"
        )
    models = dict.fromkeys(model.card.name for model in (call.judge, *others) if model)
    return vars(call.account()) | {
        "model": " + ".join(models),
        "coverage": math.floor(coverage * 1e4) / 1e4,
        "note": " ".join((*call.models.notes, note)).strip(),
    }

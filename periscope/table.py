"""The table of files by questions. Each file is searched alone, so no other can change its row."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import anyio
import numpy as np

from periscope import answers
from periscope.cache import key
from periscope.call import Call, Models
from periscope.results import EvidenceMap, FileVerdict, Maps, Verdict
from periscope.search import verdict
from periscope.search.context import Context
from periscope.search.findings import Findings, joined
from periscope.search.profile import Profile, profile_of
from periscope.search.searching import findings_for, keys
from periscope.search.tasks.by_file import ByFile
from periscope.watch import Watch

_CHECK = (
    "Each file's likeliest sentences were judged, whatever the coverage. Read the quotes: `found` "
    "can be wrong, and `undetermined` can be the very clause. A quote about something else means "
    "that the file probably lacks it, which find_text can check."
)


@dataclass(frozen=True)
class _Row:
    """One file's findings, and the models that its own language called for."""

    findings: Sequence[Findings]
    context: Context
    task: ByFile


async def probe(call: Call, questions: Sequence[str], options: tuple[str, ...]) -> Maps:
    """A map for each question, with a verdict and a quotation for each file."""
    watch, count = call.watch, len(call.corpus.sources)
    rows: list[_Row] = []
    began, sizes = time.monotonic(), call.corpus.first

    def seconds_left() -> float | None:
        done = int(sizes[len(rows)])
        return (time.monotonic() - began) * (int(sizes[-1]) / done - 1) if done else None

    watch.done, watch.seconds_left = lambda: len(rows) / count, seconds_left
    for number in range(count):
        watch.report(f"reading file {number + 1:,} of {count:,}")
        alone = await anyio.to_thread.run_sync(call.corpus.part, number, number + 1)
        context = await call.models.context(alone, questions, call.effort)
        task, quiet = await _task(context, call.models, options), replace(context, watch=Watch())
        found = await findings_for(quiet, questions, task, lambda _: None, task.search)
        rows.append(_Row(found, context, task))
        watch.best = lambda: _table(call, questions, rows, [])
    changed = await anyio.to_thread.run_sync(call.loaded.changed)
    return await anyio.to_thread.run_sync(_table, call, questions, rows, changed)


async def _task(context: Context, models: Models, options: tuple[str, ...]) -> ByFile:
    task, profile = ByFile(1, options, thorough=context.effort != "auto"), context.profile
    if not (profile.small and profile.embeds) or context.effort == "paper":
        return task
    await context.vectors.start(context.watch.report)
    if profile.multilingual and not models.lineup.reader:  # flan-t5 reads English only
        return task
    reader = await models.reader()
    identity = f"{reader.card.identity} {profile_of(reader.card)}"
    return replace(task, reader=reader, reader_identity=identity)


def _table(
    call: Call, questions: Sequence[str], rows: Sequence[_Row], changed: Sequence[str]
) -> Maps:
    """Of the files that have been read."""
    done, task = replace(call, corpus=call.corpus.part(0, len(rows))), rows[0].task
    profiles = [row.context.profile for row in rows]
    ids = (key(each.hex(), "by file").hex()[:12] for each in keys(done, questions, task))
    columns = zip(questions, zip(*(row.findings for row in rows), strict=True), ids, strict=True)
    maps = tuple(_column(done, *column, profiles, changed) for column in columns)
    lengths = np.add.reduceat(call.corpus.lengths, call.corpus.first[:-1])
    read = lengths[: len(rows)] @ [[found.facts.coverage for found in row.findings] for row in rows]
    facts = verdict.Facts(float(read.min() / lengths.sum()), changed=changed)
    notes = [answers.on_options(call, task.options)]
    readers = [row.task.reader for row in rows]
    notes += [_CHECK] if any(readers) else []
    models = *(row.context.judge for row in rows), *readers
    account = answers.account(call, [Findings([], facts)], " ".join(notes), *models)
    return Maps(maps=maps, **account)


def _column(
    call: Call,
    question: str,
    column: Sequence[Findings],
    map_id: str,
    profiles: Sequence[Profile],
    changed: Sequence[str],
) -> EvidenceMap:
    corpus, files, hits, note = call.corpus, list[FileVerdict](), [], ""
    own_rows = zip(corpus.sources, corpus.first.tolist(), column, profiles, strict=False)
    for source, first, found, profile in own_rows:
        own = [path for path in changed if path == source.path]
        facts = replace(found.facts, skipped=bool(source.document.gaps), changed=own)
        ruling = verdict.decide(facts, profile)
        hit = found.hits[0]._replace(chunk=first + found.hits[0].chunk, score=ruling.score)
        hits.append(hit)
        passage = hit.passage(corpus)
        for path in source.paths:
            files.append(FileVerdict(path, ruling.verdict, replace(passage, path=path)))
        note = note or verdict.caveat(facts)
    peaks = sorted(hits, key=lambda hit: -hit.score)[: answers.PEAKS]
    cells = replace(column[0], hits=peaks, table=joined(column)).cells(corpus)
    totals = Counter(file.verdict for file in files)
    return EvidenceMap(
        question=question,
        map_id=map_id,
        chunks=len(corpus),
        side=cells.grid.side,
        verdict=_of_all(totals, skipped=any(item.unreadable for item in call.loaded.skipped)),
        peaks=tuple(hit.passage(corpus) for hit in peaks),
        cells=cells,
        missing=call.loaded.surely_missing(
            x for x in column[0].facts.missing if _nowhere(x, column)
        ),
        note=note,
        files=tuple(files),
        totals={name: totals[name] for name in get_args(Verdict)},
    )


def _nowhere(word: str, column: Sequence[Findings]) -> bool:
    return all(word in found.facts.missing for found in column)


def _of_all(totals: Counter[Verdict], *, skipped: bool) -> Verdict:
    if totals["found"]:
        return "found"
    return "undetermined" if totals["undetermined"] or skipped else "absent"

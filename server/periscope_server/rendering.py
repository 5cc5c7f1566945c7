"""A reply as compact text, complete by itself, for clients that show the model only text."""

import re
from collections.abc import Iterator, Sequence

from periscope.documents.spelling import printable
from periscope_schema import replies


def render(reply: replies.Reply) -> str:
    """The whole reply."""
    lines = ["Not finished. So far:"] * (reply.status == "partial") + [*_body(reply)]
    if isinstance(reply, replies.Judged | replies.Matches):
        lines += [f"Skipped {item.path}: {item.reason}" for item in reply.skipped]
    if isinstance(reply, replies.Judged):
        cost = reply.cost
        lines.append(
            f"status: {reply.status}; coverage: {reply.coverage:.1%} of {cost.document_tokens:,} "
            f"tokens; model: {reply.model or 'not started'} ({cost.probes:,} probes, "
            f"{cost.model_tokens:,} tokens, {cost.cached_probes:,} cached)"
        )
    return "\n".join([*lines, *([f"Note: {reply.note}"] if reply.note else [])])


def _body(reply: replies.Reply) -> Iterator[str]:
    match reply:
        case replies.Evidence():
            yield f"verdict: {reply.verdict}"
            yield from _missing(reply.missing)
            yield from _numbered(reply.passages)
        case replies.Choice():
            yield f"answer: {reply.answer or '(not confident)'}"
            shares = ", ".join(f"{probability:.3f}" for probability in reply.probabilities)
            yield f"probabilities, in the options' order: {shares or 'none yet'}"
            yield from _numbered(reply.passages)
        case replies.Ranking():
            for number, document in enumerate(reply.documents, 1):
                yield _entry(number, document.passage, document.score)
                if document.copies:
                    yield f"Same content: {', '.join(document.copies)}"
        case replies.Maps():
            for found in reply.maps:
                yield f"{found.question}\nverdict: {found.verdict}; map {found.map_id}, " + (
                    f"{found.chunks:,} chunks, side {found.side}"
                )
                yield from _missing(found.missing)
                if found.scores:
                    yield f"option scores: {', '.join(map(str, found.scores))}"
                if found.totals:
                    totals = (f"{count:,} {verdict}" for verdict, count in found.totals.items())
                    yield f"of the files read: {', '.join(totals)}"
                yield from map(_cell, found.files) if found.files else _numbered(found.peaks)
                if found.note:
                    yield f"Note on this question: {found.note}"
        case replies.Matches() if reply.total is None:
            yield f"status: {reply.status}"
        case replies.Matches():
            yield f"matching lines: {reply.total:,}; files that have any: {reply.total_files:,}"
            yield from (f"{file.count:,} in {file.path}" for file in reply.files)
            for value, count in (reply.values or {}).items():
                yield f'{count:,} with "{printable(value)}"'
            yield from (_details(place(match), match) for match in reply.matches)
        case replies.Excerpt():
            yield f"{place(reply)}\n{_quoted(reply)}"


def place(at: replies.Place) -> str:
    """Such as `report.pdf:40-44 (page 2, chars 1830-2214)`."""
    lines = f"{at.start_line}" + (f"-{at.end_line}" if at.end_line > at.start_line else "")
    details = [
        at.location or (at.page and f"page {at.page}"),
        at.ocr and "by OCR",
        f"chars {at.start_char}-{at.end_char}",
    ]
    return f"{at.path}:{lines} ({', '.join(str(detail) for detail in details if detail)})"


def _missing(words: list[str] | None) -> Iterator[str]:
    if words:
        yield f"nowhere in the text: {', '.join(words)}"


def _cell(cell: replies.Cell) -> str:
    at = cell.passage
    return _details(f"{cell.verdict}: {place(at)} score {at.score:.1f}", at)


def _numbered(peaks: Sequence[replies.Peak]) -> Iterator[str]:
    return (_entry(number, peak, peak.score) for number, peak in enumerate(peaks, 1))


def _entry(number: int, peak: replies.Peak, score: float) -> str:
    return _details(f"{number}. {place(peak)} score {score:.1f}", peak)


def _details(head: str, peak: replies.Peak) -> str:
    if peak.count:
        head += f"\n{peak.count:,} like it (numbers and names apart), last at line {peak.last_line}"
    if peak.via:
        head += f"\nvia {printable(peak.via)}"
    if isinstance(peak, replies.Passage) and peak.cut:
        head += f"\ncut at {'both ends' if peak.cut == 'both' else f'its {peak.cut}'}"
    return f"{head}\n{_quoted(peak)}" if isinstance(peak, replies.Passage) else head


def _quoted(passage: replies.Passage | replies.Excerpt) -> str:
    under = [f"under: {printable(line)}" for line in (passage.context or "").split("\n") if line]
    return "\n".join([*under, _fenced(passage.text)])


def _fenced(text: str) -> str:
    """In a fence that nothing in the text can close."""
    fence = "`" * (max(map(len, re.findall("`{3,}", text)), default=2) + 1)
    return f"{fence}\n{text}\n{fence}"

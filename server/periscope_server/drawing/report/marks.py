"""The passages that a question points to, and which of them may be shown as evidence."""

from dataclasses import dataclass
from typing import Any

from periscope.documents.corpus import Corpus
from periscope.documents.passage import Passage
from periscope.results import EvidenceMap, Verdict
from periscope_server.drawing.data import place


@dataclass(frozen=True)
class Mark:
    """A peak, or with `by_file` a file's quotation. It is evidence only if it is `found`."""

    chunk: int
    passage: Passage
    verdict: Verdict


def marks_of(found: EvidenceMap, corpus: Corpus) -> list[Mark]:
    """Best first."""
    if found.files:
        by_path = {file.path: file for file in found.files}
        marks = (
            Mark(corpus.chunk_at(number, file.passage.focus), file.passage, file.verdict)
            for number, source in enumerate(corpus.sources)
            for file in [by_path[source.path]]
        )
        return sorted(marks, key=lambda mark: -mark.passage.score)
    peaks = enumerate(zip(found.cells.peak_chunks, found.peaks, strict=True))
    return [Mark(int(chunk), peak, _verdict(found, rank)) for rank, (chunk, peak) in peaks]


def _verdict(found: EvidenceMap, rank: int) -> Verdict:
    """A later peak of a `found` question is only a lead, unless it too scores as `found` does."""
    is_weak = found.verdict == "found" and rank > 0 and found.peaks[rank].score <= 0
    return "undetermined" if is_weak else found.verdict


def described(passage: Passage) -> dict[str, Any]:
    """What the page shows of a passage, apart from its file and its text."""
    extras = {name: getattr(passage, name) for name in ("context", "ocr", "count", "last_line")}
    return {k: v for k, v in (place(passage) | extras).items() if k != "path" and v is not None}

"""What the page knows before it opens any text: questions, files and each chunk's score."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from periscope.documents.corpus import Corpus
from periscope.documents.passage import Passage
from periscope.documents.spelling import shared_folder
from periscope.results import EvidenceMap, Maps
from periscope_server.drawing import palette
from periscope_server.drawing.report import excerpts, wording
from periscope_server.drawing.report.marks import Mark, described

_SNIPPET = 200  # bytes of a passage in a list or a table: about three lines there
_HEADING = re.compile(r"\A#+ (.*)\n")
_INK = re.compile(r"\S|\Z")


def contents(
    result: Maps, corpus: Corpus, marks: Sequence[Sequence[Mark]], kept: excerpts.Kept
) -> dict[str, Any]:
    """Paths are given from the folder that holds all the files."""
    paths = [path for source in corpus.sources for path in source.paths]
    folder = shared_folder(paths)
    files = [
        {
            "name": source.path.removeprefix(folder),
            "copies": [path.removeprefix(folder) for path in source.copies],
            "form": source.document.form,
            "length": len(source.document.text),
            "first": int(corpus.first[number]),
            "end": int(corpus.first[number + 1]),
            "firstPiece": int(kept.first_pieces[number]),
        }
        for number, source in enumerate(corpus.sources)
    ]
    skipped = sorted(result.skipped, key=lambda item: not item.unreadable)
    return {
        "folder": folder,
        "files": files,
        "byFile": bool(result.maps[0].files),
        "questions": [_question(*own, corpus) for own in zip(result.maps, marks, strict=True)],
        "lines": [_first_line(corpus, chunk) for chunk in range(len(corpus))],
        "pages": [corpus.page(chunk)[1] for chunk in range(len(corpus))],
        "skipped": [asdict(item) | {"path": item.path.removeprefix(folder)} for item in skipped],
        "model": result.model,
        "note": wording.notice(result),
        "leftOut": wording.left_out(corpus, kept.chunks),
        "levelCount": palette.LEVELS,
        "before": excerpts.BEFORE,
        "after": excerpts.AFTER,
        "piece": excerpts.PIECE,
        "block": excerpts.BLOCK,
    }


def _question(found: EvidenceMap, marks: Sequence[Mark], corpus: Corpus) -> dict[str, Any]:
    scores = found.cells.scores
    return {
        "text": found.question,
        "verdict": found.verdict,
        "headline": wording.headline(found),
        "note": wording.note(found),
        "reading": wording.reading(found, corpus),
        "levels": np.where(np.isnan(scores), -1, palette.levels(scores)).tolist(),
        "marks": [*map(_mark, marks)],
    }


def _mark(mark: Mark) -> dict[str, Any]:
    return described(mark.passage) | {
        "chunk": mark.chunk,
        "verdict": mark.verdict,
        "headline": wording.VERDICTS[mark.verdict],
        "snippet": _snippet(mark.passage),
    }


def _snippet(passage: Passage) -> str:
    """The sentences that matter most, on one line."""
    text = passage.shortened(_SNIPPET).text
    if passage.location:  # in code, which has none, this would be a comment
        text = _HEADING.sub(r"\1: ", text)
    return "… " * text[:1].islower() + " ".join(text.split()) + " …" * text[-1:].isalpha()


def _first_line(corpus: Corpus, chunk: int) -> int:
    """As the chunk's passage has it, which is too slow to make for every chunk of a repository."""
    document = corpus.source(chunk).document
    ink = _INK.search(document.text, *corpus.bounds[chunk].tolist())
    assert ink
    return document.line_at(ink.start())

"""The part of a lead that is shown."""

import re
from collections.abc import Sequence

import numpy as np

from periscope.documents.chunking import sentences
from periscope.documents.document import Document
from periscope.documents.passage import LONGEST
from periscope.method.readouts import Scores
from periscope.search.findings import Hit
from periscope.search.leads import Lead
from periscope.search.profile import FAR
from periscope.search.state import Mask, State

_LINE = re.compile(".+")
Ranges = list[tuple[int, int]]


def tightened(state: State, lead: Lead, gap: float, uses: Sequence[int] = ()) -> Hit:
    """The sentences of a lead that matter, and those at `uses`, which lead to later passages.

    One more of their paragraph stands on either side, and the rest of their clause if it fits.
    Code stays whole. A lead with a wide `gap` to the best one has only its best sentence.
    """
    corpus, text = state.corpus, state.corpus.text(lead.chunk)
    document, offset = corpus.source(lead.chunk).document, int(corpus.bounds[lead.chunk, 0])
    ranges = sentences(text)
    marks, matter = _marks(state, lead, [text[start:end] for start, end in ranges])
    focus = _focus(state, lead, *ranges[int(marks.argmax())])
    is_brief = gap > state.profile.brief and not lead.link
    if document.form in ("code", "json") and not is_brief:
        return Hit(lead.chunk, lead.score, focus=focus)
    points = [focus, *(use - offset for use in uses if 0 <= use - offset < len(text))]
    points += [] if is_brief else [ranges[n][0] for n in np.flatnonzero(matter)]
    start, end = _around(text, ranges, points, padded=not is_brief)
    parts = document.outline.touching(offset + start, offset + end)
    if document.form == "code" or any(part.kind == "table" for part in parts):
        start, end = text.rfind("\n", 0, start) + 1, text.find("\n", end - 1) + 1 or len(text)
    if not is_brief:
        low, high = _with_clause(document, offset + start, offset + focus, offset + end)
        start, end = low - offset, high - offset
    return Hit(lead.chunk, lead.score, start, end, focus)


def _marks(state: State, lead: Lead, texts: list[str]) -> tuple[Scores, Mask]:
    """Each sentence's score, and those that matter: all, unless some carry the evidence alone."""
    if lead.judged:
        marks = np.array(lead.judged)
        matter, carried = marks >= marks.max() - FAR, marks.max() >= lead.cues["judge"]
    else:
        own = [state.mentions.within(text) for text in texts]
        marks = np.array([sum(shares.values()) for shares in own])
        matter, carried = marks > 0, set[object]().union(*own) == set(state.mentions.rarity)
    if state.also and any(also := [state.also.share(text) for text in texts]):
        matter[np.argmax(also)] = True
        if not (carried and marks.max() > 0):  # the question's own words found nothing here
            marks = np.array(also)
    return marks, matter if carried and matter.any() else np.ones(len(texts), bool)


def _focus(state: State, lead: Lead, start: int, end: int) -> int:
    """Where a link leads to; or the best sentence, of which in code and logs the best line."""
    corpus, text = state.corpus, state.corpus.text(lead.chunk)
    if lead.link and 0 <= (at := lead.link.explained - corpus.bounds[lead.chunk, 0]) < len(text):
        return int(at)
    if corpus.source(lead.chunk).document.form not in ("code", "log"):
        return start
    lines = _LINE.finditer(text, start, end)
    best = max(lines, key=lambda line: state.mentions.share(line[0]), default=None)
    return best.start() if best else start


def _around(text: str, ranges: Ranges, points: list[int], *, padded: bool) -> tuple[int, int]:
    """The sentences from the first point to the last."""
    first, last = np.searchsorted([end for _, end in ranges], [min(points), max(points)], "right")
    if padded and not text.endswith("\n\n", 0, ranges[first][0]):
        first = max(first - 1, 0)
    if padded and not text.endswith("\n\n", 0, ranges[last][1]):
        last = min(last + 1, len(ranges) - 1)
    return ranges[first][0], ranges[last][1]


def _with_clause(document: Document, start: int, focus: int, end: int) -> tuple[int, int]:
    clause = next(document.outline.around(focus), None)
    if clause and clause.kind == "clause":
        low, high = min(start, clause.start), max(end, clause.end)
        if high - low <= LONGEST and len(document.text[low:high].encode()) <= LONGEST:
            return low, high
    return start, end

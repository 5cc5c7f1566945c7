"""The part of a lead that is shown."""

import re
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from periscope.documents.chunking import MAX_BYTES, sentences
from periscope.documents.corpus import Corpus
from periscope.documents.document import Document
from periscope.documents.passage import LONGEST, Passage
from periscope.method.readouts import Scores
from periscope.search.findings import Hit
from periscope.search.leads import Lead
from periscope.search.profile import FAR
from periscope.search.state import Mask, State

_LINE = re.compile(".+")
Range = tuple[int, int]


def tightened(state: State, lead: Lead, uses: Sequence[int] = (), *, is_brief: bool) -> Hit:
    """The sentences of a lead that matter, and those at `uses`, which lead to later passages.

    One more of their paragraph stands on either side, and the rest of their clause if it fits.
    A brief one has only its best sentence or row. Code stays whole, as do a log's entries.
    """
    corpus, text = state.corpus, state.corpus.text(lead.chunk)
    document, offset = corpus.source(lead.chunk).document, int(corpus.bounds[lead.chunk, 0])
    ranges = sentences(text)
    marks, matter = _marks(state, lead, [text[start:end] for start, end in ranges])
    focus = _focus(state, lead, *ranges[int(marks.argmax())])
    if document.form in ("code", "json"):
        return Hit(lead.chunk, lead.score, focus=focus)
    if document.form == "log":
        return _entry(corpus, lead, focus)
    points = [focus, *(use - offset for use in uses if 0 <= use - offset < len(text))]
    points += [] if is_brief else [ranges[n][0] for n in np.flatnonzero(matter)]
    start, end = _around(text, ranges, points, padded=not is_brief)
    parts = document.outline.touching(offset + start, offset + end)
    if any(part.kind == "table" for part in parts):
        start, end = text.rfind("\n", 0, start) + 1, text.find("\n", end - 1) + 1 or len(text)
    start, end = offset + start, offset + end
    clause = next(document.outline.around(offset + focus), None)
    if clause and clause.kind == "clause" and not is_brief:
        start, end = _grown(document, (start, end), (clause.start, clause.end))
    if document.form == "prose":
        start, end = _grown(
            document, (start, end), _whole_sentences(corpus, lead.chunk, start, end)
        )
    return Hit(lead.chunk, lead.score, start - offset, end - offset, focus)


def _entry(corpus: Corpus, lead: Lead, focus: int) -> Hit:
    """With the rest of a stack trace that was too long for one chunk, if it fits a passage."""
    document, (start, end) = corpus.source(lead.chunk).document, corpus.bounds[lead.chunk].tolist()
    entry = next(document.outline.around(start), None)
    low, high = _grown(document, (start, end), (entry.start, entry.end) if entry else (start, end))
    return Hit(lead.chunk, lead.score, low - start, high - start, focus)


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


def _around(text: str, ranges: list[Range], points: list[int], *, padded: bool) -> Range:
    """The sentences from the first point to the last."""
    first, last = (bisect_right(ranges, at(points), key=lambda r: r[1]) for at in (min, max))
    if padded and not text.endswith("\n\n", 0, ranges[first][0]):
        first = max(first - 1, 0)
    if padded and not text.endswith("\n\n", 0, ranges[last][1]):
        last = min(last + 1, len(ranges) - 1)
    return ranges[first][0], ranges[last][1]


def _whole_sentences(corpus: Corpus, chunk: int, start: int, end: int) -> Range:
    """With the rest of a sentence that was too long for the chunk."""
    source = corpus.source(chunk)
    cut, (first, last) = Passage.at(source, start, end).cut, corpus.bounds[chunk].tolist()
    text, low = source.document.text, max(start - MAX_BYTES, 0)
    stops = [low + stop for _, stop in sentences(text[low : end + MAX_BYTES])]
    if cut in ("start", "both") and start == first:
        start = max((stop for stop in stops if stop <= start), default=start)
    if cut in ("end", "both") and end == last:
        end = min((stop for stop in stops[:-1] if stop >= end), default=end)
    return start, end


def _grown(document: Document, own: Range, more: Range) -> Range:
    """Both together, if they fit a passage."""
    start, end = min(own[0], more[0]), max(own[1], more[1])
    fits = end - start <= LONGEST and len(document.text[start:end].encode()) <= LONGEST
    return (start, end) if fits else own

"""Which leads are shown, and how much of each."""

import re
from collections.abc import Sequence

import numpy as np

from periscope.documents.chunking import sentences
from periscope.documents.passage import MAX_BYTES
from periscope.documents.repeats import fixed_parts, repeats
from periscope.method.readouts import Scores
from periscope.search.findings import Hit
from periscope.search.leads import Lead
from periscope.search.profile import FAR
from periscope.search.state import Mask, State

_LINE = re.compile(".+")


def hits(state: State, leads: Sequence[Lead]) -> list[Hit]:
    """For leads in order. Repeats are folded, and what is plainly nothing is left out."""
    shown: list[Hit] = []
    said: dict[object, int] = {}
    for lead in leads:
        if _is_nothing(state, lead, leads[0]):
            continue
        uses = [x.link.used for x in leads if x.link and x.link.source == lead.chunk]
        hit = tightened(state, lead, leads[0], uses)
        if any(_overlap(state, hit, earlier) for earlier in shown):
            continue
        if (first := said.setdefault(_saying(state, hit), len(shown))) < len(shown):
            shown[first] = _counted(state, shown[first])
            continue
        numbers = {earlier.chunk: number for number, earlier in enumerate(shown, 1)}
        if lead.link and lead.link.source in numbers:
            hit = hit._replace(via=f'"{lead.link.name}", from passage {numbers[lead.link.source]}')
        shown.append(hit)
    return shown


def _is_nothing(state: State, lead: Lead, best: Lead) -> bool:
    """Far below the best, not relevant to the judge, and with fewer of the question's words."""
    is_far = best.score - lead.score > state.profile.nothing
    fewer_words = sum(lead.words.values()) < sum(best.words.values())
    return is_far and lead.cues["judge"] < 0 and fewer_words


def tightened(state: State, lead: Lead, best: Lead, uses: Sequence[int] = ()) -> Hit:
    """The sentences of a lead that matter, and those at `uses`, which lead to later passages.

    One more of their paragraph stands on either side, and the rest of their clause if it fits.
    The chunk stays whole unless those sentences carry its evidence by themselves. A lead that is
    far below the best has only its best sentence.
    """
    corpus, text = state.corpus, state.corpus.text(lead.chunk)
    document, offset = corpus.source(lead.chunk).document, int(corpus.bounds[lead.chunk, 0])
    ranges = sentences(text)
    marks, matter = _marks(state, lead, [text[start:end] for start, end in ranges])
    lines = [line.span() for line in _LINE.finditer(text, *ranges[int(marks.argmax())])]
    if document.form in ("code", "log"):  # where short lines have been joined into a sentence
        lines.sort(key=lambda line: -state.mentions.share(text[slice(*line)]))
    focus = lines[0][0] if lines else 0
    if lead.link and 0 <= lead.link.explained - offset < len(text):
        focus = lead.link.explained - offset
    is_brief = best.score - lead.score > state.profile.brief and not lead.link
    if document.form in ("code", "json") and not is_brief:
        return Hit(lead.chunk, lead.score, focus=focus)
    uses = [use - offset for use in uses if 0 <= use - offset < len(text)]
    points = [focus, *uses, *(ranges[n][0] for n in np.flatnonzero(matter) if not is_brief)]
    ends = [end for _, end in ranges]
    first, last = np.searchsorted(ends, [min(points), max(points)], "right")
    start, end = ranges[first][0], ranges[last][1]
    if not is_brief:
        if not text.endswith("\n\n", 0, start):
            start = ranges[max(first - 1, 0)][0]
        if not text.endswith("\n\n", 0, end):
            end = ends[min(last + 1, len(ends) - 1)]
    parts = document.outline.touching(offset + start, offset + end)
    if document.form == "code" or any(part.kind == "table" for part in parts):
        start, end = text.rfind("\n", 0, start) + 1, text.find("\n", end - 1) + 1 or len(text)
    clause = next(document.outline.around(offset + focus), None)
    if clause and clause.kind == "clause" and not is_brief:
        low, high = min(offset + start, clause.start), max(offset + end, clause.end)
        if high - low <= MAX_BYTES and len(document.text[low:high].encode()) <= MAX_BYTES:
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
        marks[np.argmax(also)] += 0 if carried and marks.max() > 0 else np.ptp(marks) + 1
    return marks, matter if carried and matter.any() else np.ones(len(texts), bool)


def _overlap(state: State, hit: Hit, other: Hit) -> bool:
    """Whether the other, grown to its whole clause, has what matters most in the hit."""
    corpus = state.corpus
    passage, focus = other.passage(corpus), corpus.bounds[hit.chunk, 0] + hit.focus
    same_file = corpus.owner[hit.chunk] == corpus.owner[other.chunk]
    return bool(same_file and passage.start_char <= focus < passage.end_char)


def _line(state: State, hit: Hit) -> Hit:
    """What may be repeated: in a log the line that matters most, and elsewhere all of the hit."""
    if state.corpus.source(hit.chunk).document.form != "log":
        return hit
    text = state.corpus.text(hit.chunk)
    start, end = text.rfind("\n", 0, hit.focus) + 1, text.find("\n", hit.focus + 1)
    return hit._replace(start=start, end=max(end, 0))


def _saying(state: State, hit: Hit) -> object:
    """Equal for repeats. A line with an id or a moment that was asked for differs from the rest."""
    document = state.corpus.source(hit.chunk).document
    passage = _line(state, hit).passage(state.corpus)
    asked = frozenset(state.mentions.within(passage.text))
    return document, passage.context, fixed_parts(document, passage.text.strip()), asked


def _counted(state: State, hit: Hit) -> Hit:
    if hit.occurrences:
        return hit
    line = _line(state, hit)
    text = line.passage(state.corpus).text.strip()
    count, last_line = repeats(state.corpus.source(hit.chunk).document, text)
    return line._replace(occurrences=count, last_line=last_line) if count > 1 else hit

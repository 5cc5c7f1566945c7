"""Weigh the chunks that were read, and look closely at the best of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from periscope.documents.chunking import sentences
from periscope.method import readouts
from periscope.method.readouts import Scores
from periscope.search import words
from periscope.search.calibration import Cues
from periscope.search.call import Call
from periscope.search.findings import Hit
from periscope.search.meaning import Likeness
from periscope.search.prober import each
from periscope.search.reading import Reading
from periscope.search.scout import Prior, Scouted
from periscope.search.verdicts import legible

# Chosen on the tuning cases, as the least work that lost nothing.
_BACKGROUND, _ORDINARY = 6, 0.08  # a sentence stands out by this much above the sixth nearest
_FEW_LEADS_BACKGROUND = 0.35  # stands in for the sixth nearest in a very short text
_RELEVANT = 5.0  # sentences within this of the best one stay in the passage
# For a chunk in a language that the judge cannot read, how well its words match is mapped
# onto the usual range of a judge's scores, and of cosines.
_NO_WORDS, _ALL_WORDS, _ALL_WORDS_MEANING = -8.0, 2.0, 0.6


@dataclass
class Inquiry:
    """One question's state in a search."""

    reading: Reading
    scouted: Scouted
    options: Sequence[Prior] = ()
    """The prior by each option's words."""
    with_options: Prior | None = None
    """BM25 by the words of the question and all its options together."""
    foreign: set[int] = field(default_factory=set)
    """Chunks whose scores do not count, as the judge cannot read their language."""
    checked: set[int] = field(default_factory=set)
    likeness: Likeness | None = None
    leads: list["Lead"] = field(default_factory=list)
    words_only: bool = False


@dataclass
class Lead:
    """A chunk that may be evidence."""

    chunk: int
    text: str
    cues: Cues
    legible: bool
    score: float = 0
    nearest: float = 0
    nearest_sentence: int = 0
    vouched: bool = False
    """Whether flan-t5 takes its nearest sentence for the answer."""
    by_sentence: list[float] = field(default_factory=list)
    """The judge's log-odds for each sentence alone."""

    def sentence(self, number: int) -> str:
        """One of its sentences."""
        start, end = sentences(self.text)[number]
        return self.text[start:end].strip()

    @property
    def surety(self) -> float:
        """The judge's highest score for it, or for any sentence of it."""
        return self.cues.judge + self.cues.zoom if self.legible else -np.inf


def first_look(call: Call, inquiry: Inquiry) -> Scores:
    """A score for each chunk read alone, from the cues that cost nothing more. NaN for the rest."""
    weights = call.calibration.lead
    scores = weights.words * inquiry.scouted.prior + weights.judge * judged(call, inquiry)
    scores += weights.row * _in_context(inquiry)
    if inquiry.likeness:
        scores += weights.meaning * inquiry.likeness.overall
    return scores


def judged(call: Call, inquiry: Inquiry) -> Scores:
    """The judge's score for each chunk read alone, or what stands in for it in other languages."""
    match = (inquiry.scouted.cover + inquiry.scouted.bm25).astype(np.float64) / 2
    by_words = _NO_WORDS + (_ALL_WORDS - _NO_WORDS) * match
    if inquiry.words_only:
        return by_words
    scores: Scores = inquiry.reading.alone.max(axis=1)
    if call.judge.card.english_only:
        for chunk in set(np.flatnonzero(~np.isnan(scores)).tolist()) - inquiry.checked:
            inquiry.checked.add(chunk)
            if not legible(call, chunk):
                inquiry.foreign.add(chunk)
        scores[list(inquiry.foreign)] = by_words[list(inquiry.foreign)]
    return scores


def _in_context(inquiry: Inquiry) -> Scores:
    reading = inquiry.reading
    if reading.grid is None:
        return np.zeros(len(reading.read))
    return np.asarray(np.fmax(reading.local.max(axis=1), 0)[reading.grid.local])


async def examine(call: Call, inquiry: Inquiry, chunks: Sequence[int]) -> list[Lead]:
    """Zoom to the sentences of these chunks and compare their meaning. Best first."""
    scores, rows, question = judged(call, inquiry), _in_context(inquiry), inquiry.reading.question
    leads = [
        Lead(
            chunk,
            call.corpus.text(chunk),
            Cues(
                words=float(inquiry.scouted.prior[chunk]),
                judge=float(scores[chunk]),
                row=float(rows[chunk]),
            ),
            legible=not inquiry.words_only and chunk not in inquiry.foreign,
        )
        for chunk in chunks
    ]
    meanings = call.models.shared.meanings
    embeds = call.calibration.embeds and not inquiry.words_only
    vector = await meanings.question(question.text) if embeds else None

    async def look(lead: Lead) -> None:
        if not lead.legible:
            match = (lead.cues.judge - _NO_WORDS) / (_ALL_WORDS - _NO_WORDS)
            lead.cues = replace(lead.cues, meaning=_ALL_WORDS_MEANING * match)
            return
        if vector is not None:
            meaning, cosines = await meanings.of_chunk(lead.text, vector)
            lead.nearest, lead.nearest_sentence = max(cosines), int(np.argmax(cosines))
            lead.cues = replace(lead.cues, meaning=meaning)
        if not call.judge.card.generative:
            for start, end in sentences(lead.text):
                [logprobs] = await call.judge.ask(lead.text[start:end].strip(), [question])
                lead.by_sentence.append(float(readouts.log_odds(logprobs)[0]))
            lead.cues = replace(lead.cues, zoom=max(max(lead.by_sentence) - lead.cues.judge, 0))

    await each(leads, look, call.judge.card.in_flight)
    nearest = sorted((lead.nearest for lead in leads if lead.legible), reverse=True)
    background = nearest[_BACKGROUND - 1] if len(nearest) >= _BACKGROUND else _FEW_LEADS_BACKGROUND
    for lead in leads:
        lead.cues = replace(lead.cues, standout=max(lead.nearest - background - _ORDINARY, 0))
        lead.score = lead.cues @ call.calibration.lead
    return sorted(leads, key=lambda lead: -lead.score)


def tighten(call: Call, inquiry: Inquiry, lead: Lead, score: float) -> Hit:
    """The sentences of a lead that matter, with one more of their paragraph on either side."""
    ranges = sentences(lead.text)
    if lead.vouched:
        marks = matter = np.arange(len(ranges)) == lead.nearest_sentence
        carried = False
    elif lead.by_sentence:
        marks = np.array(lead.by_sentence)
        matter = marks >= marks.max() - _RELEVANT
        carried = marks.max() >= lead.cues.judge
    else:
        folded = [words.fold(lead.text[start:end]) for start, end in ranges]
        terms = inquiry.scouted.terms.items()
        marks = np.array([sum(rare for term, rare in terms if term.find(text)) for text in folded])
        matter = marks > 0
        carried = inquiry.scouted.cover[lead.chunk] > 0.99
    focus = ranges[int(marks.argmax())][0]
    if not (carried and matter.any()) or call.corpus.source(lead.chunk).document.code:
        return Hit(lead.chunk, score, focus=focus)
    first, last = np.flatnonzero(matter)[[0, -1]]
    before, after = ranges[max(first - 1, 0)], ranges[min(last + 1, len(ranges) - 1)]
    start, end = ranges[first][0], ranges[last][1]
    start = start if lead.text.endswith("\n\n", 0, start) else before[0]
    end = end if lead.text.endswith("\n\n", 0, end) else after[1]
    return Hit(lead.chunk, score, start, end, focus)

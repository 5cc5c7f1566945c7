"""A close look at the best chunks: sentence by sentence, and by meaning."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from periscope.documents.chunking import sentences
from periscope.method.readouts import Scores, locate, log_odds
from periscope.search import terms
from periscope.search.prober import Prober, each
from periscope.search.profile import Profile, weighted_sum
from periscope.search.state import State
from periscope.search.terms import Term
from periscope.search.vectors import Cosines, Vectors

FEW = 3  # chunks that any one cue, document or option puts forward against all the rest
SHORTLIST = 12  # leads looked at closely; more changed nothing
CLOSE_CUES = "zoom", "meaning", "sentence", "standout", "match", "whole"
_COMMENT = re.compile(
    r"^(?:[ \t]*(?://|#(?![\w\[])|/?\*|--)|(?:import|use|using|#include) ).*", re.M
)
SPOKEN = re.compile(r"^[^\n:]{1,40}: .*", re.M)
_USUAL_GAP = 0.1  # between the cosine of a chunk's nearest sentence and its own


@dataclass(frozen=True)
class Link:
    """A name that one chunk uses and another explains. Offsets are in each one's own document."""

    name: str
    source: int
    used: int
    target: int
    explained: int
    cues: Mapping[str, float]

    def likelihood(self, profile: Profile) -> float:
        """The log of the chance that it leads to evidence, if it starts from some."""
        return float(-np.logaddexp(0, -weighted_sum(self.cues, profile.link)))


@dataclass(frozen=True)
class Lead:
    """A chunk that may be evidence. Its cues are those of `State.cues`, and:

    zoom      how much higher the judge scores its best sentence than all of it
    meaning   its cosine with the question
    sentence  that of its nearest sentence
    standout  how unusually far that is above the chunk's: an aside that says the thing
    match     the mean of its `matches`, the rarer words counting for more
    whole     its cosine with the question when it is embedded in one piece, under its context
    filed     that of its file's name, among several files
    comment   the share of it that is comments and imports, in code
    talk      its `nearby`, if it is speech: a meeting stays on a subject for pages
    together  how much all its file's leads add to the best of them, among several files
    """

    chunk: int
    score: float
    cues: Mapping[str, float]
    words: Mapping[Term, float]
    """Those of the question's and of `also` that it has, each with its share."""
    judged: tuple[float, ...] = ()
    """The judge's log-odds for each sentence alone, if it is a cross-encoder."""
    matches: tuple[float, ...] = ()
    """For each word of the question, its cosine with the chunk's nearest, if the profile embeds."""
    link: Link | None = None
    """Once the leads are in order: the one that leads here from an earlier lead."""


async def weighed(
    state: State, chunks: Sequence[int], judge: Prober, vectors: Vectors
) -> tuple[Lead, ...]:
    """These chunks as leads, best first."""
    profile, chunks = state.profile, [*dict.fromkeys(chunks)]
    known = state.cues() if chunks else {}
    embeds = profile.embeds and chunks and not state.words_only
    question = await vectors.question(state.mentions.gist) if embeds else None
    leads: dict[int, Lead] = {}

    async def as_a_whole(chunk: int) -> None:
        cues = {name: float(values[chunk]) for name, values in known.items()}
        leads[chunk] = await _whole(state, chunk, cues, vectors, question)

    async def by_sentences(chunk: int) -> None:
        leads[chunk] = await _zoomed(state, leads[chunk], judge, vectors, question)

    await each(chunks, as_a_whole, judge.card.in_flight)
    await each(
        _worth_zooming(state, [leads[n] for n in chunks]), by_sentences, judge.card.in_flight
    )
    found = [leads[chunk] for chunk in chunks]
    if len(state.corpus.sources) > 1:
        found = _together(state, found)
    return tuple(sorted(found, key=lambda lead: -lead.score))


def expected(state: State, chunks: Sequence[int]) -> Scores:
    """What chunks would score as leads. A model's cues are guessed, and others are the leads'."""
    profile, known = state.profile, state.signals | {"prior": state.prior}
    usual = {cue: np.mean([x.cues.get(cue, 0) for x in state.leads]) for cue in profile.lead}
    own = {name: values[chunks] for name, values in known.items()}
    guessed = {cue: weighted_sum(own, line) for cue, line in profile.guesses.items()}
    return np.asarray(weighted_sum(usual | own | guessed, profile.lead))


def nearest(state: State) -> list[int]:
    """The chunks with the sentences that are nearest in meaning, once that scout has been sent."""
    signal = state.signals.get("nearest")
    return [] if signal is None else locate(signal.astype(float), FEW).tolist()


async def _whole(
    state: State, chunk: int, cues: dict[str, float], vectors: Vectors, question: Cosines | None
) -> Lead:
    """From one pass of the embedder. Until its sentences are embedded, `whole` stands for them."""
    corpus, mentions, profile = state.corpus, state.mentions, state.profile
    text, source, framed = corpus.text(chunk), corpus.source(chunk), corpus.framed(chunk)
    form, matches = source.document.form, list[float]()
    cues["comment"] = _share(_COMMENT, text) if form == "code" else 0
    is_speech = form == "prose" and 2 * _share(SPOKEN, text) > 1
    cues["talk"] = cues.get("nearby", 0) * is_speech
    if state.foreign[chunk]:
        cues |= {cue: weighted_sum(cues, profile.guesses[cue]) for cue in CLOSE_CUES}
    elif question is not None:
        *matches, whole = (await vectors.match(mentions.words, framed)).tolist()
        cues |= dict.fromkeys(("whole", "meaning", "sentence"), whole)
        cues["match"] = float(mentions.shares @ matches)
        if len(corpus.sources) > 1:
            name = terms.fold(source.name.rpartition(".")[0] or source.name).decode()
            cues["filed"] = float(question @ await vectors.question(name))
    words = mentions.within(framed) | (state.also.within(framed) if state.also else {})
    return Lead(chunk, weighted_sum(cues, profile.lead), cues, words, matches=tuple(matches))


def _worth_zooming(state: State, leads: Sequence[Lead]) -> list[int]:
    """Those that may be among the first few, and those whose sentence may decide the verdict."""
    scores = {x.chunk: x.score for x in sorted(leads, key=lambda lead: -lead.score)}
    chunks = [*scores][:FEW]
    chunks += state.contenders([*scores][FEW - 1 :], scores, "lead", 0)
    chunks += [max(leads, key=lambda lead: lead.cues["judge"]).chunk] if leads else []
    chunks += scores.keys() & nearest(state)
    return [chunk for chunk in dict.fromkeys(chunks) if not state.foreign[chunk]]


async def _zoomed(
    state: State, lead: Lead, judge: Prober, vectors: Vectors, question: Cosines | None
) -> Lead:
    """With the cues of its sentences, which cost both models more than the whole chunk did."""
    text, cues, judged = state.corpus.text(lead.chunk), {**lead.cues}, dict[int, float]()

    async def ask(sentence: tuple[int, int]) -> None:
        start, end = sentence
        [logprobs] = await judge.ask(text[start:end].strip(), [state.question])
        judged[start] = float(log_odds(logprobs)[0])

    if question is not None:
        cues["meaning"], cues["sentence"] = await vectors.of_chunk(text, question)
        cues["standout"] = max(cues["sentence"] - cues["meaning"] - _USUAL_GAP, 0)
    is_code = state.corpus.source(lead.chunk).document.form == "code"
    if not (state.profile.generative or is_code):  # in code, a sentence says little alone
        await each(sentences(text), ask, judge.card.in_flight)
        cues["zoom"] = max(max(judged.values()) - cues["judge"], 0)
    score = weighted_sum(cues, state.profile.lead)
    return replace(lead, score=score, cues=cues, judged=tuple(judged[n] for n in sorted(judged)))


def _together(state: State, leads: Sequence[Lead]) -> list[Lead]:
    scores = defaultdict(list)
    for lead in leads:
        scores[state.corpus.owner[lead.chunk]].append(lead.score)
    added = {owner: float(np.logaddexp.reduce(own) - max(own)) for owner, own in scores.items()}
    cues = ({**x.cues, "together": added[state.corpus.owner[x.chunk]]} for x in leads)
    return [
        replace(lead, score=weighted_sum(own, state.profile.lead), cues=own)
        for lead, own in zip(leads, cues, strict=True)
    ]


def _share(lines: re.Pattern[str], text: str) -> float:
    return sum(map(len, lines.findall(text))) / len(text)

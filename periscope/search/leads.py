"""A close look at the best chunks: sentence by sentence, and by meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import exp

from periscope.documents.chunking import sentences
from periscope.method.readouts import log_odds
from periscope.search.prober import Prober, each
from periscope.search.profile import Profile, weighted_sum
from periscope.search.state import State
from periscope.search.terms import Term
from periscope.search.vectors import Vectors

CLOSE_CUES = "zoom", "meaning", "sentence", "standout", "match", "whole"
_USUAL_GAP = 0.1  # between the cosine of a chunk's nearest sentence and its own


@dataclass(frozen=True)
class Link:
    """At offset `at`, chunk `source` uses a name that `chunk` explains at `opening` in its file."""

    source: int
    at: int
    name: str
    chunk: int
    opening: int
    cues: Mapping[str, float]

    def chance(self, profile: Profile) -> float:
        """That it leads to evidence, if it starts from some."""
        return 1 / (1 + exp(-weighted_sum(self.cues, profile.link)))


@dataclass(frozen=True)
class Lead:
    """A chunk that may be evidence. Its cues are those of `State.cues`, and:

    zoom      how much higher the judge scores its best sentence than all of it
    meaning   its cosine with the question
    sentence  that of its nearest sentence
    standout  how unusually far that is above the chunk's: an aside that says the thing
    match     the mean of its `matches`, the rarer words counting for more
    whole     its cosine with the question when it is embedded in one piece, under its context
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

    def nearness(self, text: str, offset: int) -> float:
        """How far the judge scores the sentence at an offset of its text below the best one."""
        marks = zip(sentences(text), self.judged, strict=False)
        return next((mark - max(self.judged) for (_, end), mark in marks if offset < end), 0)


async def weighed(
    state: State, chunks: Sequence[int], judge: Prober, vectors: Vectors
) -> tuple[Lead, ...]:
    """These chunks as leads, best first."""
    profile, mentions, chunks = state.profile, state.mentions, [*dict.fromkeys(chunks)]
    known = state.cues() if chunks else {}
    embeds = profile.embeds and chunks and not state.words_only
    question = await vectors.question(mentions.gist) if embeds else None
    leads: dict[int, Lead] = {}

    async def look(chunk: int) -> None:
        text, judged, matches = state.corpus.text(chunk), list[float](), list[float]()
        framed = state.corpus.framed(chunk)
        cues = {name: float(values[chunk]) for name, values in known.items()}
        if state.foreign[chunk]:
            cues |= {cue: weighted_sum(cues, profile.guesses[cue]) for cue in CLOSE_CUES}
        else:
            if question is not None:
                cues["meaning"], cues["sentence"] = await vectors.of_chunk(text, question)
                cues["standout"] = max(cues["sentence"] - cues["meaning"] - _USUAL_GAP, 0)
                *matches, cues["whole"] = (await vectors.match(mentions.words, framed)).tolist()
                cues["match"] = float(mentions.shares @ matches)
            if not profile.generative:
                for start, end in sentences(text):
                    [logprobs] = await judge.ask(text[start:end].strip(), [state.question])
                    judged.append(float(log_odds(logprobs)[0]))
                cues["zoom"] = max(max(judged) - cues["judge"], 0)
        score = weighted_sum(cues, profile.lead)
        words = mentions.within(framed) | (state.also.within(framed) if state.also else {})
        leads[chunk] = Lead(chunk, score, cues, words, tuple(judged), tuple(matches))

    await each(chunks, look, judge.card.in_flight)
    return tuple(sorted((leads[chunk] for chunk in chunks), key=lambda lead: -lead.score))

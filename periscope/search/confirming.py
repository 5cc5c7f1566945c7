"""Put a question to the reader, of the few sentences of a file that are likeliest to settle it.

A cross-encoder tells whether a clause is on the subject, but not whether it is the one asked for.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from periscope.documents.chunking import sentences
from periscope.documents.passage import Passage
from periscope.engines.protocol import Question
from periscope.method.readouts import locate, log_odds
from periscope.search import asking
from periscope.search.findings import Hit
from periscope.search.leads import Lead
from periscope.search.prober import Prober, each
from periscope.search.profile import Profile, weighted_sum
from periscope.search.state import Span, State
from periscope.search.vectors import Vectors

_SENTENCES = 5  # they are most of a cell's time, and more of them gained nothing
_CHUNKS = 2 * _SENTENCES
_AS_TUNED = "Based on the text above: {} Yes or no?"  # as in flan-t5's own training


@dataclass(frozen=True)
class Sentence:
    """One of a lead's. Its cues are the lead's `prior` and `match`, and:

    sentence  its cosine with the question
    share     the share of the question's words, by rarity, that it has
    reader    the reader's log-odds that it answers the question, or says yes to it,
              once it has been asked
    usual     the mean `match` of all that it was asked of: a clause stands out in its file
    """

    lead: Lead
    number: int
    passage: Passage
    cues: Mapping[str, float]


async def candidates(state: State, vectors: Vectors) -> list[Sentence]:
    """All the sentences of the scouts' best chunks."""
    corpus, mentions = state.corpus, state.mentions
    question = await vectors.question(mentions.gist)
    found = {chunk: list[Sentence]() for chunk in locate(state.prior, _CHUNKS).tolist()}

    async def compare(chunk: int) -> None:
        text = corpus.text(chunk)
        *matches, _ = (await vectors.match(mentions.words, corpus.framed(chunk))).tolist()
        cues = {"prior": float(state.prior[chunk]), "match": float(mentions.shares @ matches)}
        cues["cover"] = float(state.signals["cover"][chunk])
        lead = Lead(chunk, 0, cues, {}, matches=tuple(matches))
        cosines = await vectors.of_sentences(text, question)
        for number, (start, end) in enumerate(sentences(text)):
            own = {"sentence": float(cosines[number]), "share": mentions.share(text[start:end])}
            passage = Hit(chunk, 0, start, end).passage(corpus)
            found[chunk].append(Sentence(lead, number, passage, cues | own))

    await each(found, compare, vectors.in_flight)
    return [sentence for own in found.values() for sentence in own]


async def read(
    state: State, found: Sequence[Sentence], reader: Prober, profile: Profile
) -> list[Sentence]:
    """The likeliest, with the reader's answers. `profile` is the reader's."""
    chosen = sorted(found, key=lambda x: -weighted_sum(x.cues, profile.likely))[:_SENTENCES]
    usual, question = float(np.mean([x.cues["match"] for x in chosen])), state.question
    if profile.small and asking.is_yes_or_no(question.text):
        question = Question(_AS_TUNED.format(question.text), direct=True)

    async def ask(number: int) -> None:
        own = chosen[number]
        text = f"{own.passage.context}\n{own.passage.text.strip()}".strip()
        [logprobs] = await reader.ask(text, [question])
        answer = {"reader": float(log_odds(logprobs)[0]), "usual": usual}
        chosen[number] = replace(own, cues={**own.cues, **answer})

    # The longest go first, so that no core waits long for the last.
    order = sorted(range(len(chosen)), key=lambda number: -len(chosen[number].passage.text))
    await each(order, ask, reader.card.in_flight)
    return chosen


async def confirm(state: State, vectors: Vectors, reader: Prober, profile: Profile) -> None:
    """Make the best sentence's chunk the only lead. Above 0, its score means `found`."""
    answered = await read(state, await candidates(state, vectors), reader, profile)
    for own in sorted(answered, key=lambda x: -x.cues["reader"]):
        if state.needs(span := Span.alone(own.lead.chunk)):
            state.record(span, np.array([own.cues["reader"]]))
    best = max(answered, key=lambda x: weighted_sum(x.cues, profile.quote))
    marks = [-math.inf] * len(sentences(state.corpus.text(best.lead.chunk)))
    marks[best.number] = best.cues["reader"]
    cues = {**best.cues, "judge": best.cues["reader"]}
    score = weighted_sum(best.cues, profile.confirmed)
    state.leads = (replace(best.lead, score=score, cues=cues, judged=tuple(marks)),)

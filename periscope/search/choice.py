"""The selected read: one more read of the best chunks, to choose between the options."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from periscope.documents import ruler
from periscope.engines.embedded.engine import READER
from periscope.engines.protocol import Question
from periscope.method import readouts
from periscope.method.readouts import Scores
from periscope.search import words
from periscope.search.call import Call
from periscope.search.findings import Findings
from periscope.search.language import english
from periscope.search.prober import Logprobs, Prober, each

_SINGLE_READ = 32_000  # tokens up to which one read of it all is cheaper and better than probing
_PAPER_CHUNK = 500  # the published selected read takes K chunks of this size: √(500 s) tokens
_LEAST_READ = 2000
# For flan-t5-base, from the tuning cases of `quality` and `xquad_choice`. It is as sure of its
# wrong answers as of its right ones, so it is believed only when the text says the option's words.
_FLAN_SURE, _FLAN_SURE_OF_BOTH = 0.9, 0.99  # by the letters; and by them with the likelihoods
_RIVAL = 1.0  # a lead this near the best must say them too
_FLAN_OPTIONS = 6  # up to this many are also scored by their likelihood, at one read each


@dataclass(frozen=True)
class Decision:
    """Each option's probability, and whether the most probable one is likely right."""

    probabilities: Scores
    confident: bool


def fits_one_read(call: Call, reader: Prober, question: Question) -> bool:
    """Whether the reader can take all the text at once."""
    return call.corpus.tokens <= min(reader.room([question]), _SINGLE_READ)


def selected(call: Call, chunks: Sequence[int], budget: float) -> str:
    """As many of the chunks as fit, in reading order."""
    taken: list[int] = []
    for chunk in dict.fromkeys(chunks):
        budget -= ruler.count(call.corpus.text(chunk))
        if budget < 0 and taken:
            break
        taken.append(chunk)
    return call.corpus.span(sorted(taken))


async def paper_read(call: Call, reader: Prober, question: Question, found: Findings) -> Decision:
    """The top K chunks with no abstain option. Confident if the direct readout agrees."""
    room = reader.room([question]) if reader is not call.judge else np.inf
    span = selected(call, found.selection, room)
    [logprobs] = await reader.ask(span, [Question(question.text, question.options, abstain=False)])
    best = int(np.argmax(logprobs))
    agreed = best == np.argmax(found.direct) and found.verdict == "found"
    measured = reader.card.kind == "embedded" and reader.card.name == READER
    probabilities = readouts.softmax(logprobs)
    return Decision(
        probabilities, bool(agreed) and (not measured or _said(probabilities, question, [span]))
    )


async def selected_read(
    call: Call, reader: Prober, question: Question, found: Findings
) -> Decision:
    """Read the chunks that the search selected, or all the text if it is short."""
    flan = reader.card.kind == "embedded" and reader.card.name == READER
    corpus, chunks = call.corpus, found.selection
    if fits_one_read(call, reader, question):
        span = corpus.span(range(len(corpus)))
    elif flan:
        span = selected(call, chunks, reader.room([question]))
    else:
        needed = len(question.options) + 9  # then their neighbours, for context, then the rest
        beside = [
            n for chunk in chunks[:needed] for n in (chunk - 1, chunk + 1) if 0 <= n < len(corpus)
        ]
        budget = min(max(sqrt(_PAPER_CHUNK * corpus.tokens), _LEAST_READ), reader.room([question]))
        span = selected(call, chunks[:needed] + beside + chunks[needed:], budget)
    if reader.card.english_only and not (english(span) and english(question.text)):
        return Decision(_by_words(call, question, found), confident=False)
    if flan:
        return await _flan_read(reader, question, span, _best_evidence(call, found))
    forced, free = await reader.ask(
        span, [Question(question.text, question.options, False), question]
    )
    probabilities = readouts.softmax(forced)
    best = int(probabilities.argmax())
    # Zero log-odds twice over: against all other options together, and against abstaining.
    return Decision(probabilities, probabilities[best] > 0.5 and int(np.argmax(free)) == best)


async def _flan_read(reader: Prober, question: Question, span: str, best: list[str]) -> Decision:
    text, options = question.text, question.options
    turn = len(options) // 2  # it favours some letters, so the options are read in two orders
    orders = [Question(text, options[n:] + options[:n], abstain=False) for n in (0, turn)]
    first, second = await _ask_all(reader, [(span, order) for order in orders])
    scores = (np.array(first) + np.roll(second, turn)) / 2
    confident = _said(readouts.softmax(scores), question, best)
    if not confident and len(options) <= _FLAN_OPTIONS:
        # How much likelier the text makes each option's own words than no text does.
        asked = [Question(text, (option,), likelihood=True) for option in options]
        answers = await _ask_all(reader, [(given, q) for given in (span, "") for q in asked])
        with_text, without = np.reshape(answers, (2, -1))
        agreed = np.argmax(scores) == np.argmax(with_text - without)
        scores += with_text - without
        if agreed:
            confident = _said(readouts.softmax(scores), question, best, _FLAN_SURE_OF_BOTH)
    return Decision(readouts.softmax(scores), confident)


async def _ask_all(reader: Prober, probes: Sequence[tuple[str, Question]]) -> list[Logprobs]:
    answers: dict[tuple[str, Question], Logprobs] = {}

    async def ask(probe: tuple[str, Question]) -> None:
        [answers[probe]] = await reader.ask(probe[0], [probe[1]])

    await each(probes, ask, reader.card.in_flight)
    return [answers[probe] for probe in probes]


def _share_said(option: str, folded: bytes) -> float:
    terms = words.terms(option)
    return sum(bool(term.find(folded)) for term in terms) / (len(terms) or 1)


def _best_evidence(call: Call, found: Findings) -> list[str]:
    """The best lead and any that rival it, if evidence was found."""
    rivals = (hit for hit in found.hits if hit.score > found.hits[0].score - _RIVAL)
    return [call.corpus.text(hit.chunk) for hit in rivals if found.verdict == "found"]


def _said(
    probabilities: Scores, question: Question, texts: list[str], sure: float = _FLAN_SURE
) -> bool:
    """Whether flan-t5 is sure of an option, and each text has all of that option's words."""
    option = question.options[int(probabilities.argmax())]
    if words.fold(option).split()[:1] in ([b"yes"], [b"no"], [b"true"], [b"false"]):
        return False  # that a text has the word "no" says nothing
    shares = {_share_said(option, words.fold(text)) for text in texts}
    return bool(probabilities.max() >= sure) and shares == {1}


def _by_words(call: Call, question: Question, found: Findings) -> Scores:
    """Where the reader cannot read the language: by each option's words in the best passage."""
    folded = words.fold(call.corpus.text(found.hits[0].chunk))
    return readouts.softmax([2 * _share_said(option, folded) for option in question.options])

"""The selected read: one more read of the best chunks, to choose between the options."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from periscope.documents import ruler
from periscope.documents.corpus import Corpus
from periscope.engines.protocol import Question
from periscope.method.grid import QUESTION_CHUNK
from periscope.method.readouts import Scores, softmax
from periscope.search import language, terms, verdict
from periscope.search.context import Context
from periscope.search.findings import Findings
from periscope.search.leads import SHORTLIST
from periscope.search.prober import Logprobs, Prober, each
from periscope.search.profile import Profile, profile_of

_SINGLE_READ = 32_000  # tokens up to which one read of it all is cheaper and better than probing
_LEAST_READ = 2000  # tokens
_SCORED_OPTIONS = 6  # up to this many are also scored by their likelihood, at one read each
_RIVAL = 1.0  # a passage this near the best must say a small reader's answer too
_YES_OR_NO = b"yes", b"no", b"true", b"false"


@dataclass(frozen=True)
class Decision:
    """Each option's probability, and whether the most probable one is likely right."""

    probabilities: Scores
    confident: bool


def is_one_read(context: Context, reader: Prober, question: Question) -> bool:
    """Whether the reader takes all the text at once."""
    fits = context.corpus.tokens <= min(reader.room([question]), _SINGLE_READ)
    return fits and context.effort != "paper"


def selected(corpus: Corpus, chunks: Sequence[int], budget: float) -> str:
    """As many of the chunks as fit in so many tokens, in reading order."""
    taken: list[int] = []
    for chunk in dict.fromkeys(chunks):
        budget -= ruler.count(corpus.text(chunk))
        if budget < 0 and taken:
            break
        taken.append(chunk)
    return corpus.span(sorted(taken))


async def decision(
    context: Context,
    reader: Prober | None,
    question: Question,
    found: Findings,
    profile: Profile | None = None,
) -> Decision:
    """Read the chunks that the search selected. `profile` is the reader's, if not its own."""
    if reader is None:
        return _by_words(context.corpus, question, found)
    profile = profile or profile_of(reader.card)
    evidence = _best_evidence(context, found)
    span = _span(context, reader, profile, question, found.selection)
    forced = Question(question.text, question.options, abstain=False)
    if context.effort == "paper":  # confident if the direct readout agrees
        probabilities = softmax((await reader.ask(span, [forced]))[0])
        agreed = bool(evidence) and probabilities.argmax() == np.argmax(found.direct)
        stated = not profile.small or _is_stated(probabilities, question, [span], profile)
        return Decision(probabilities, bool(agreed and stated))
    is_foreign = found.facts.words_only or language.of_text(span) != terms.ENGLISH
    if profile.english_only and is_foreign:
        return _by_words(context.corpus, question, found)
    if profile.small:
        return await _checked_read(reader, profile, question, span, evidence)
    among_options, or_unsure = map(softmax, await reader.ask(span, [forced, question]))
    best = among_options.argmax()
    # Zero log-odds twice over: against all other options together, and against abstaining.
    if 2 * among_options[best] > 1 and or_unsure.argmax() == best:
        return Decision(among_options, confident=True)
    return _doubted(among_options, trust=or_unsure[best])


def _span(
    context: Context, reader: Prober, profile: Profile, question: Question, chunks: list[int]
) -> str:
    corpus, room = context.corpus, reader.room([question])
    if context.effort == "paper":
        return selected(corpus, chunks, inf if reader is context.judge else room)
    if is_one_read(context, reader, question):
        return corpus.span(range(len(corpus)))
    if profile.small:
        return selected(corpus, chunks, room)
    # As much as the published read takes: the most needed chunks, their neighbours, then the rest.
    budget = min(max(sqrt(QUESTION_CHUNK * corpus.tokens), _LEAST_READ), room)
    needed = chunks[: len(question.options) + SHORTLIST]
    beside = [n for chunk in needed for n in (chunk - 1, chunk + 1) if 0 <= n < len(corpus)]
    return selected(corpus, needed + beside + chunks, budget)


async def _checked_read(
    reader: Prober, profile: Profile, question: Question, span: str, evidence: list[str]
) -> Decision:
    """A small reader is as sure of wrong answers as of right ones, so the text must agree."""
    text, options = question.text, question.options
    turn = len(options) // 2  # it favours some letters, so the options are read in two orders
    orders = [Question(text, options[n:] + options[:n], abstain=False) for n in (0, turn)]
    first, second = await _ask_all(reader, [(span, order) for order in orders])
    scores = (np.array(first) + np.roll(second, turn)) / 2
    confident = _is_stated(softmax(scores), question, evidence, profile)
    if not confident and len(options) <= _SCORED_OPTIONS:
        # How much likelier the text makes each option's own words than no text does.
        asked = [Question(text, (option,), direct=True) for option in options]
        answers = await _ask_all(reader, [(given, q) for given in (span, "") for q in asked])
        with_text, without = np.reshape(answers, (2, -1))
        scores += with_text - without
    if confident:
        return Decision(softmax(scores), confident=True)
    return _doubted(softmax(scores), profile.reader_trust)


def _doubted(probabilities: Scores, trust: float) -> Decision:
    """Mixed with a blind guess, so that an answer that is withheld does not look certain."""
    return Decision(trust * probabilities + (1 - trust) / len(probabilities), confident=False)


async def _ask_all(reader: Prober, probes: Sequence[tuple[str, Question]]) -> list[Logprobs]:
    answers: dict[tuple[str, Question], Logprobs] = {}

    async def ask(probe: tuple[str, Question]) -> None:
        span, question = probe
        [answers[probe]] = await reader.ask(span, [question])

    await each(probes, ask, reader.card.in_flight)
    return [answers[probe] for probe in probes]


def _best_evidence(context: Context, found: Findings) -> list[str]:
    """The best chunk and any that rival it, if evidence was found."""
    if verdict.decide(found.facts, context.profile).verdict != "found":
        return []
    rivals = (hit for hit in found.hits if hit.score > found.hits[0].score - _RIVAL)
    return [context.corpus.text(hit.chunk) for hit in rivals]


def _is_stated(
    probabilities: Scores, question: Question, texts: list[str], profile: Profile
) -> bool:
    """Whether the reader is sure of an option, and each text has all of that option's words."""
    option = question.options[int(probabilities.argmax())]
    if next(iter(terms.fold(option).split()), b"") in _YES_OR_NO:
        return False  # that a text has the word "no" says nothing
    shares = {_share_of_words(option, text) for text in texts}
    return bool(probabilities.max() >= profile.reader_sure) and shares == {1}


def _share_of_words(option: str, text: str) -> float:
    own, folded = terms.terms(option), terms.fold(text)
    return sum(bool(term.find(folded)) for term in own) / (len(own) or 1)


def _by_words(corpus: Corpus, question: Question, found: Findings) -> Decision:
    """Where no reader can read the text: by each option's words in the best passage."""
    text = corpus.text(found.hits[0].chunk)
    shares = [_share_of_words(option, text) for option in question.options]
    return Decision(softmax(shares), confident=False)

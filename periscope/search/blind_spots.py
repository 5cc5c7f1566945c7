"""Where a small judge, which matches text without understanding it, is known to be wrong."""

import re

import numpy as np

from periscope.documents.corpus import per_document
from periscope.documents.document import Document
from periscope.search.leads import SPOKEN, Lead
from periscope.search.state import State

# Each of these was set by reading the tuning cases. `bench.fit` prints what each rule is worth.
_LONG = 16_000  # tokens, past which a text has most words and most topics somewhere
_SAME_WORD = 0.5  # the cosine of two words that say the same
_KEY_SHARE = 0.3  # of a question, by rarity: a passage or text without this much lacks its words
_UNRELATED = 0.25  # a cosine. Reworded questions had 0.29 or more with some word or sentence.
_PLAIN_SHARE = 0.9  # of the words of prose. Contracts have 0.95, speech 0.8 and logs 0.5.
_PLAIN_LENGTH = 4.9  # letters in its mean word. Stories and novels have about 4, contracts over 5.

_PLAIN_WORD = re.compile(r"(?<!\S)[\"'“‘(_*]*([^\W\d_]+)(?:['’-][^\W\d_]+)*[.,;:!?\"'”’)_*]*(?!\S)")
_ASKS_A_FACT = re.compile(r"(\S+ ){0,2}(wh(at|o|om|ose|en|ere|ich|y)|how)\b[^?]*\??", re.IGNORECASE)


def lacking(state: State) -> list[str]:
    """The question's key words that the best passages are not about, so that they are near misses.

    The judge's favourite is checked as well as the first. Where the text does not have a year, the
    first is often a stray mention of it, and the favourite the right table for another year.
    """
    words = list(state.mentions.missing_names)
    for lead in (state.leads[0], max(state.leads, key=lambda lead: lead.cues["judge"])):
        words += [*state.mentions.numbers_far_from(lead.chunk), *_unmatched(state, lead)]
    return [*dict.fromkeys(words)]


def _unmatched(state: State, lead: Lead) -> list[str]:
    """In long prose, of a lead that has some of the question's words: the rarest word and any
    missing ones, if it has nothing like them."""
    corpus, mentions = state.corpus, state.mentions
    long_prose = corpus.tokens > _LONG and corpus.source(lead.chunk).document.form != "code"
    if not (long_prose and mentions.is_english and lead.cues["cover"] and lead.matches):
        return []
    key = mentions.is_missing | (np.arange(len(mentions.words)) == mentions.shares.argmax())
    unmatched = key & (np.array(lead.matches) < _SAME_WORD)
    if mentions.shares @ unmatched <= _KEY_SHARE:
        return []
    return [mentions.words[n] for n in np.flatnonzero(unmatched)]


def unproven(state: State) -> str:
    """Where the judge may overlook answers, if this is such a text or question; or else ""."""
    corpus, mentions = state.corpus, state.mentions
    if not mentions.is_english:  # no judge has been measured there
        return "in languages other than English"
    if not state.profile.small:
        return ""
    if not _ASKS_A_FACT.fullmatch(" ".join(mentions.question.split())):
        return "to yes-or-no questions and requests"
    if not mentions.missing_names:  # a name has no other wording
        if corpus.tokens > _LONG:
            return "in long text"
        if _may_be_reworded(state):
            return "that are in other words than the question"
    if not all(_is_plain_prose(source.document) for source in corpus.sources):
        return "in code, logs, tables, speech and formal prose"
    return ""


def _may_be_reworded(state: State) -> bool:
    """Whether the text lacks the question's key words, yet has something like them.

    No cue then tells an answer in other words from no answer.
    """
    cosines = [lead.cues.get(cue, 1) for lead in state.leads for cue in ("match", "sentence")]
    lacks_words = state.mentions.shares @ state.mentions.is_missing > _KEY_SHARE
    return bool(lacks_words and max(cosines, default=1) > _UNRELATED)


@per_document
def _is_plain_prose(document: Document) -> bool:
    """Whether it is nearly all everyday words, and not mostly lines that open with a speaker."""
    if document.form != "prose":
        return False
    text, words = document.text, _PLAIN_WORD.findall(document.text)
    plain = len(words) >= _PLAIN_SHARE * len(text.split())
    short = sum(map(len, words)) <= _PLAIN_LENGTH * len(words)
    labelled = 2 * sum(map(len, SPOKEN.findall(text))) > len(text)
    return plain and short and not labelled

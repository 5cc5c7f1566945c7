"""The verdict: one calibrated probability, and a table of facts that can overrule it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from periscope.documents.corpus import Corpus
from periscope.results import Verdict
from periscope.search import blind_spots
from periscope.search.leads import Lead
from periscope.search.profile import Profile, weighted_sum
from periscope.search.state import State

_OTHER_MODEL = "ask in their language, or about their files alone, and a multilingual one will."
_WORDS_ONLY = (
    "These are not English, so this model could not judge them and other passages may exist: "
    f"{_OTHER_MODEL}"
)
_UNCALIBRATED = (
    "This model saw no evidence, but how much it overlooks is unknown until the user runs "
    "`periscope calibrate`. find_text proves that a word is absent."
)
_UNREAD = (
    "Nothing in the likely places, but other passages may exist: try the text's own words, "
    'or use effort="full".'
)
_UNSURE = "Nothing is clearly evidence: check these leads, reword, or try find_text."
_FOLDED = "Only the first line of each kind was read: for other values in them, use find_text."
_VISIBLE = 0.1  # the least that a reply, which rounds scores, shows as other than zero


@dataclass(frozen=True)
class Facts:
    """All that a verdict rests on."""

    coverage: float
    missing: Sequence[str] = ()
    """The question's words that occur nowhere."""
    log_odds: float | None = None
    """That the text answers the question. None while the search runs."""
    words_only: bool = False
    """The judge cannot read the question, or the best passage."""
    lacking: Sequence[str] = ()
    """Key words of the question that a small judge's best passages are not about."""
    scattered: bool = False
    """A row or a column scored above zero, so it may hold evidence that no chunk holds alone."""
    foreign: int = 0
    """How many chunks are in a language that the judge cannot read."""
    unproven: str = ""
    """The kind of text or question, if it is one on which the judge may overlook answers."""
    folded: bool = False
    """An entry that matters here stands for others, whose numbers nobody read."""
    seconds_to_finish: float = 0
    """If the sweep was given up as too long."""
    skipped: bool = False
    """A file, or a part of one, could not be read."""
    changed: Sequence[str] = ()
    """Files that changed during the call."""


@dataclass(frozen=True)
class Ruling:
    """`note` is the next step. `score` is shown for the best passage: above 0 only if `found`."""

    verdict: Verdict
    note: str
    score: float


def cues(state: State, leads: Sequence[Lead]) -> dict[str, float]:
    """What the probability is fitted on: the highest of each of the leads' cues, and:

    best  the judge's highest score for a lead or a sentence of one
    name  1 if a name or a number in the question occurs nowhere
    """
    highest = {name: max(x.cues[name] for x in leads if name in x.cues) for name in leads[0].cues}
    best = max(lead.cues["judge"] + lead.cues.get("zoom", 0) for lead in leads)
    return highest | {"best": best, "name": float(bool(state.mentions.missing_names))}


def log_odds(state: State, leads: Sequence[Lead]) -> float:
    """That the text answers the question, going by those of the leads that the judge can read."""
    if not (readable := [lead for lead in leads if not state.foreign[lead.chunk]]):
        return -math.inf
    return float(weighted_sum(cues(state, readable), state.profile.answered))


def surest(state: State, leads: Sequence[Lead]) -> Lead:
    """The lead that does most for those log-odds."""
    return max(leads, key=lambda lead: log_odds(state, [lead]))


def facts(state: State, best: int, odds: float) -> Facts:
    """Of a search that has ended with chunk `best` first, and these log-odds."""
    small = state.profile.small
    may_be_absent = odds <= state.profile.absent and state.read.all()
    # Without any of the question's words, a foreign chunk is first only for want of a better.
    worded = "cover" not in state.signals or state.signals["cover"][best]
    return Facts(
        state.coverage(),
        state.mentions.missing,
        odds,
        words_only=bool(state.words_only or (state.foreign[best] and worded)),
        lacking=blind_spots.lacking(state) if small and state.leads else (),
        scattered=bool((state.local > 0).any() or (state.strided > 0).any()),
        foreign=int(state.foreign.sum()),
        unproven=blind_spots.unproven(state) if may_be_absent else "",
        folded=_is_folded(state.corpus, _worded(state) if may_be_absent else [best]),
    )


def decide(facts: Facts, profile: Profile) -> Ruling:
    """The first row of the table that applies."""
    odds = -math.inf if facts.log_odds is None else facts.log_odds
    likely, unlikely = odds > profile.found, odds <= profile.absent
    table: list[tuple[object, Verdict, str]] = [
        (facts.log_odds is None, "undetermined", ""),
        (facts.words_only, "undetermined", _WORDS_ONLY),
        (likely and facts.lacking, "undetermined", _near_miss(facts.lacking)),
        (likely, "found", caveat(facts)),
        (facts.seconds_to_finish, "undetermined", caveat(facts)),
        (not unlikely or facts.scattered, "undetermined", f"{_UNSURE} {caveat(facts)}".strip()),
        (facts.coverage < 1, "undetermined", f"{_UNREAD} {caveat(facts)}".strip()),
        (facts.changed, "undetermined", ""),
        (facts.skipped, "undetermined", "Nothing in what was read, but see what was skipped."),
        (facts.foreign, "undetermined", _not_english(facts.foreign)),
        (facts.folded, "undetermined", caveat(facts)),
        (facts.unproven, "undetermined", _overlooked(facts.unproven)),
        (not profile.calibrated, "undetermined", _UNCALIBRATED),
        (True, "absent", "The model read all the text and saw no evidence."),
    ]
    verdict, note = next((verdict, note) for applies, verdict, note in table if applies)
    return Ruling(verdict, note, _shown(verdict, odds - profile.found, profile))


def caveat(facts: Facts) -> str:
    """What limits any result of this search. That not all was read, `coverage` says."""
    if facts.words_only:
        return _WORDS_ONLY
    if facts.seconds_to_finish:
        return (
            "Nothing decisive in the likely places, and other passages may exist; reading "
            f"everything takes about {facts.seconds_to_finish:,.0f} s, so narrow "
            '`paths`, reword, or use effort="full".'
        )
    return _FOLDED if facts.folded else ""


def _worded(state: State) -> list[int]:
    return state.signals["cover"].nonzero()[0].tolist() if state.signals else []


def _is_folded(corpus: Corpus, chunks: Sequence[int]) -> bool:
    return any(corpus.source(n).document.repeats_at(corpus.bounds[n, 0]) for n in chunks)


def _shown(verdict: Verdict, margin: float, profile: Profile) -> float:
    """The margin over `found`, moved into the verdict's own range where a fact overruled it."""
    floor = min(profile.absent - profile.found, -_VISIBLE)
    if verdict == "found":
        return max(margin, _VISIBLE)
    return min(margin, floor) if verdict == "absent" else min(max(margin, floor), -_VISIBLE)


def _near_miss(words: Sequence[str]) -> str:
    quoted = " or ".join(f'"{word}"' for word in words)
    return f"These are on the topic, but may not be about {quoted}: check that they are."


def _not_english(chunks: int) -> str:
    return f"Nothing in the English text. This model cannot read {chunks:,} chunks: {_OTHER_MODEL}"


def _overlooked(kind: str) -> str:
    return (
        f"No clear evidence, but this model may overlook answers {kind}: try the text's own words. "
        "find_text proves that a word is absent."
    )

"""What has been measured of one model, as data.

`python -m bench.fit` writes `profiles.json`, and `periscope calibrate` a file for one more judge.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from periscope.cache import key
from periscope.engines.protocol import Card
from periscope.errors import InputError

Weights = Mapping[str, float]
"""By the name of a cue. "base" is added as it stands."""
Numbers = dict[str, Any]
"""Fields of a `Profile`."""
FILE = Path(__file__).with_name("profiles.json")

# For a judge that has not been measured. Its score is taken as the log-odds that it claims to be.
_TIE_BREAK = 0.1  # so that words and rows only settle what the judge finds close
_SURE = 1.0  # log-odds at which the rest need not be read
FAR = 5.0  # log-odds between what matters and what does not
_JUDGE_DECIDES = {"judge": 1, "prior": _TIE_BREAK, "row": _TIE_BREAK}
_JUDGE_DECIDES |= {"pasted": FAR, "defines": FAR, "aside": -FAR / 2}  # which no judge can know
_JUDGE_DECIDES |= {"trouble": FAR, "value": FAR}


@dataclass(frozen=True)
class Profile:
    """The defaults are the method's own: the judge decides, at zero log-odds."""

    name: str
    generative: bool
    english_only: bool
    prior: Weights
    """Of the scouts' signals. The same for every judge."""
    link: Weights
    """For the log-odds that a reference leads to evidence. The same for every judge."""
    spread: float
    """The usual standard deviation of `nearest` among chunks, under the embedded embedder."""
    guesses: Mapping[str, Weights]
    """For each cue that needs a model: its line of best fit on the prior. It stands in for the
    cue where the text is in a language that the model cannot read."""
    first_look: Weights = field(default_factory=_JUDGE_DECIDES.copy)
    """Ranks the chunks that were read alone, for the shortlist."""
    lead: Weights = field(default_factory=lambda: _JUDGE_DECIDES | {"zoom": 1})
    """Ranks the shortlist."""
    next: Weights = field(default_factory=lambda: {"lift": 1})
    """Added to a lead's score once others are shown: see `order.cues`."""
    brief: float = FAR
    """A lead this far below the best is shown by its best sentence alone."""
    nothing: float = 2 * FAR
    """One this far below may be left out."""
    document: float = _TIE_BREAK
    """The weight of a document's own BM25 in a ranking."""
    answered: Weights = field(default_factory=lambda: {"best": 1})
    """Of `verdict.cues`, for the log-odds that the text answers the question."""
    found: float = 0
    """Above these log-odds the verdict may be `found`."""
    absent: float = 0
    """At or below these it may be `absent`."""
    calibrated: bool = False
    """Whether those bars were measured. Until they are, the verdict is never `absent`."""
    scout_below: float = _SURE
    """Below these, another scout is worth its price."""
    sweep_below: float = _SURE
    """Below these, a sweep is."""
    candidates: int = 24
    """How many of the scouts' best chunks are verified."""
    margins: Weights = field(default_factory=dict)
    """How far behind a chunk may be, and still get the next, dearer look:

    prior       behind the best, to be verified
    rival       once there is evidence, its expected score behind the last hit's, to be verified
    link        a reference's promise behind the best lead, for its target to be verified
    first_look  behind the best, to become a lead
    lead        behind the third, to have its sentences read
    """
    small: bool = False
    """True for a model that matches text without understanding it. Facts overrule such a judge,
    it is asked for relevance only, and as a reader it is checked against the passages."""
    multilingual: bool = False
    """Its cues of meaning are those of the multilingual embedder."""
    reader_sure: float = 1
    """The probability above which a small reader's answer may be given."""
    reader_trust: float = 0
    """The share of a small reader's other answers that are better than a guess."""
    likely: Weights = field(default_factory=lambda: {"match": 1, "sentence": 1})
    """As a reader: chooses the sentences of a file that it is asked about."""
    quote: Weights = field(default_factory=lambda: {"reader": 1})
    """Ranks those."""
    confirmed: Weights = field(default_factory=lambda: {"reader": 1})
    """For the best of them: above 0, the verdict may be `found`."""

    @property
    def embeds(self) -> bool:
        """Whether it ranks leads by their meaning too."""
        return "match" in self.lead

    @property
    def hurried(self) -> bool:
        """Whether it is known which reading changes neither the passages nor the verdict."""
        return bool(self.margins)


def weighted_sum(cues: Mapping[str, Any], weights: Weights) -> Any:
    """Of numbers or of arrays. A cue without a weight, or a weight without a cue, adds nothing."""
    names = sorted(cues.keys() & weights.keys())
    return sum((weights[name] * cues[name] for name in names), weights.get("base", 0.0))


@cache
def fitted() -> dict[str, Numbers]:
    """By the digest of a model's weights; and for "any" judge, also in "other languages"."""
    return dict(json.loads(FILE.read_bytes()))


def calibration_file(card: Card, folder: Path) -> Path:
    """Where a judge's calibration is kept, given the cache's folder."""
    return folder / "profiles-1" / f"{key(card.identity).hex()}.json"


def profile_of(card: Card, folder: Path | None = None, *, english: bool = True) -> Profile:
    """What was measured for these very weights, whatever their name, or else the defaults.

    A calibration in `folder` is of English, and is not used for anything else.
    """
    known = {"small": not card.generative} | fitted()["any"]
    own = fitted().get(card.weights, {})
    if not (english or card.english_only):
        known |= fitted()["other languages"]
    elif folder and "absent" not in own:
        own = own | _calibration(calibration_file(card, folder))
    facts = {name: getattr(card, name) for name in ("name", "generative", "english_only")}
    numbers: Numbers = {**known, **own, **facts, "calibrated": "absent" in own}
    return Profile(**numbers)


def _calibration(file: Path) -> Numbers:
    try:
        return dict(json.loads(file.read_bytes())) if file.exists() else {}
    except (OSError, ValueError, TypeError) as error:
        fix = "Delete it, and run `periscope calibrate`."
        raise InputError(f"Cannot read {file}: {error}. {fix}") from error

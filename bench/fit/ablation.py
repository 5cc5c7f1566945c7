"""What each cue and each rule is worth: the tuning cases again, without it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from bench.fit import ranking
from bench.fit.samples import Sample
from periscope.calibration import verdicts
from periscope.calibration.ranking import leads
from periscope.calibration.trials import groups
from periscope.search import blind_spots
from periscope.search.mentions import Mentions
from periscope.search.profile import Numbers

_NOISE = 0.02  # a smaller change in a set's figure is not printed
_RULES: dict[str, AbstractContextManager[object]] = {
    "numbers near the passage": patch.object(Mentions, "numbers_far_from", return_value=[]),
    "key words in the passage": patch.object(blind_spots, "_unmatched", return_value=[]),
    "any near miss": patch.object(blind_spots, "lacking", return_value=[]),
    "the kind of question": patch.object(blind_spots, "_ASKS_A_FACT"),
    "the kind of text": patch.object(blind_spots, "_is_plain_prose", return_value=True),
    "other wording": patch.object(blind_spots, "_may_be_reworded", return_value=False),
    "long text": patch.object(blind_spots, "_LONG", np.inf),
}
Figures = Mapping[str, Sequence[float]]


def of_ranking(samples: Sequence[Sample], numbers: Numbers) -> Iterator[str]:
    """Lines of hit@1 / hit@3."""

    def hits(changes: Numbers) -> Figures:
        rows, found = defaultdict(list), ranking.top_three(samples, numbers | changes)
        for group, own in zip(groups(samples), found, strict=True):
            rows[group].append((own[0], any(own)))
        return {group: np.mean(own, axis=0).tolist() for group, own in rows.items()}

    yield _line("hit@1 / hit@3", whole := hits({}))
    for cue in numbers["next"]:
        yield _line(f"without {cue}", hits({"next": numbers["next"] | {cue: 0}}), whole)
    for cue in ranking.LEAD:
        others = ranking.fit(samples, [x for x in ranking.LEAD if x != cue], leads)
        yield _line(f"without {cue}", hits({"lead": others}), whole)


def of_verdicts(samples: Sequence[Sample], numbers: Numbers, wrong: str) -> Iterator[str]:
    """Lines of found / absent. Thresholds are fitted again without a cue, but not a rule."""

    def rates(weights: Mapping[str, float], *, refit: bool) -> Figures:
        known = [verdicts.facts(replace(one), weights) for one in samples]  # with findings anew
        bars = verdicts.thresholds(samples, known, wrong) if refit else numbers
        return verdicts.rates(samples, known, bars)

    yield _line("found / absent", whole := rates(numbers["answered"], refit=False))
    for cue in verdicts.ANSWERED:
        others = verdicts.answered(samples, [x for x in verdicts.ANSWERED if x != cue])
        yield _line(f"without {cue}", rates(others, refit=True), whole)
    for rule, removal in _RULES.items():
        with removal:
            yield _line(
                f"without the rule on {rule}", rates(numbers["answered"], refit=False), whole
            )


def _line(label: str, figures: Figures, before: Figures | None = None) -> str:
    changed = (
        f"{group} {' / '.join(f'{x:.2f}' for x in own)}"
        for group, own in figures.items()
        if not before or np.abs(np.subtract(own, before[group])).max() >= _NOISE
    )
    return f"{label}: {'; '.join(changed) or 'no change'}"

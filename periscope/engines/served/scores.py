"""From what a server returns to one finite log-probability for each label."""

import math
from collections.abc import Mapping, Sequence

from periscope.engines.served.faults import UNLABELLED, UNSCORED, FaultError
from periscope.engines.served.link import Json
from periscope.engines.served.opening import is_open

TOP_K = 20  # the most that OpenAI's API and Ollama list
FLOOR = -100.0  # stands for a probability of zero; float32 underflows near here
_ROUNDING = 1e-4  # less probability than this, left over by a list, may be rounding alone


def exact[K](scores: Mapping[K, float], wanted: Sequence[K]) -> tuple[float, ...]:
    """The scores of labels that were asked for by name, all of which must be there."""
    if missing := sum(label not in scores for label in wanted):
        raise FaultError(UNSCORED, f"{missing} of {len(wanted)} labels are missing")
    return tuple(finite(scores[label]) for label in wanted)


def bounded(positions: Json, labels: Sequence[str]) -> tuple[float, ...]:
    """Scores from the first position's top k. A label not listed gets the most that it can have."""
    listed = positions[0].get("top_logprobs") if positions else None
    if not listed or len(listed) < 2:
        raise FaultError(UNSCORED, "no list of likely tokens")
    top = sorted(((finite(entry["logprob"]), entry["token"]) for entry in listed), reverse=True)
    # Some tokenizers begin an answer with a space. The likelier spelling counts.
    scores = {token.strip(): score for score, token in reversed(top)}
    if scores.keys().isdisjoint(labels) or is_open(top[0][1]):
        raise FaultError(UNLABELLED, f"its answer begins with {top[0][1]!r}")
    left_over = 1 - sum(math.exp(min(score, 0)) for score, _ in top)
    bound = min(top[-1][0], math.log(max(left_over, _ROUNDING)))
    return tuple(scores.get(label, bound) for label in labels)


def finite(score: object) -> float:
    """A server's score as a number, no lower than the floor."""
    if not isinstance(score, int | float) or math.isnan(score) or score == math.inf:
        raise FaultError(UNSCORED, f"a score is {score}")
    return max(float(score), FLOOR)

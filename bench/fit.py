"""Fit the weights in periscope/search/calibration.py: `python -m bench.fit SET...`.

For each tuning case, the leads of a search get all their cues, and a softmax regression finds the
weights under which a gold lead comes first. Probes are cached, so a second run takes seconds.
"""

import argparse
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import anyio
import numpy as np
from numpy.typing import NDArray

from bench import cases
from periscope import AsyncPeriscope, Evidence
from periscope.search.calibration import Cues, peak
from periscope.search.call import Call
from periscope.search.findings import Hit
from periscope.search.goal import Goal
from periscope.search.opinions import second_opinion
from periscope.search.schedule import Schedule

LEADS = 10
LEAD = ("words", "judge", "zoom", "meaning", "standout")
STRENGTH = ("words", "judge", "meaning", "standout", "second")
CLOSE_CALL = (*LEAD, "second", "likelihood")


@dataclass(frozen=True)
class Sample:
    """One case's leads: the cues of each, and which are gold."""

    cues: list[dict[str, float]]
    gold: list[bool]


async def sample(periscope: AsyncPeriscope, case: cases.Case, count: int = LEADS) -> Sample:
    """Search, then give each of the first leads every cue."""
    found = Sample([], [])

    async def gather(call: Call) -> Evidence:
        schedule = Schedule(call, [case.question], Goal("locate", "auto", 5))
        await schedule.run()
        leads = schedule.inquiries[0].leads[:count]
        await second_opinion(call, case.question, leads, likelihood=True)
        found.cues.extend(asdict(lead.cues) for lead in leads)
        found.gold.extend(case.overlaps(Hit(lead.chunk, 0).passage(call.corpus)) for lead in leads)
        return Evidence()

    await periscope.run(case.path, "auto", None, Evidence, gather)
    return found


def fit(sets: Sequence[Sequence[Sample]], names: Sequence[str]) -> NDArray[np.float64]:
    """Gradient ascent on the log-probability of gold. A small set counts more than its share."""
    usable = [(s, len(group) ** -0.5) for group in sets for s in group if any(s.gold)]
    cues, gold = np.zeros((len(usable), LEADS, len(names))), np.zeros((len(usable), LEADS))
    present = gold.copy()
    for row, (one, _) in enumerate(usable):
        values = np.array([[lead[name] for name in names] for lead in one.cues])
        cues[row, : len(values)] = values - values.mean(axis=0)
        gold[row, : len(values)], present[row, : len(values)] = one.gold, 1
    scale = cues.std(axis=(0, 1)) + 1e-9
    share = np.array([weight for _, weight in usable])
    weights = np.zeros(len(names))
    for _ in range(2000):
        odds = np.exp(cues / scale @ weights) * present
        chosen, right = (x / x.sum(axis=1, keepdims=True) for x in (odds, odds * gold))
        slope = np.einsum("n,nk,nkf->f", share / share.sum(), right - chosen, cues / scale)
        weights += 0.3 * (slope - 0.005 * weights)
    return np.asarray(weights / scale)


def fit_strength(sets: Sequence[Sequence[Sample]], present: Sequence[bool]) -> NDArray[np.float64]:
    """Logistic regression of whether the answer is in the text, by Newton's method."""
    peaks = [peak([Cues(**cues) for cues in one.cues], 8) for group in sets for one in group]
    cues = np.array([[*(getattr(one, name) for name in STRENGTH), 1] for one in peaks])
    sizes = [len(group) for group in sets]
    truth = np.repeat(present, sizes)
    share = np.repeat(1 / np.array(sizes), sizes) / np.where(
        truth, sum(present), present.count(False)
    )
    weights = np.zeros(cues.shape[1])
    for _ in range(30):
        chance = 1 / (1 + np.exp(-cues @ weights))
        curvature = (cues.T * share * chance * (1 - chance)) @ cues
        weights += np.linalg.solve(curvature, cues.T @ (share * (truth - chance)))
    return weights[:-1]


async def main() -> None:
    """Print the weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sets", nargs="+", type=Path, help="a set with no gold is of absent answers"
    )
    loaded = [cases.load(folder, "tuning") for folder in parser.parse_args().sets]
    async with AsyncPeriscope(cache_dir=".bench/cache", embed_seconds=0) as periscope:
        sets = [[await sample(periscope, case) for case in group] for group in loaded]
    present = [bool(group[0].fields["gold"]) for group in loaded]
    fits = [("lead", LEAD, fit(sets, LEAD)), ("close_call", CLOSE_CALL, fit(sets, CLOSE_CALL))]
    if not all(present):
        fits.append(("strength", STRENGTH, fit_strength(sets, present)))
    for label, names, weights in fits:
        print(label, *(f"{name}={w:.2f}" for name, w in zip(names, weights, strict=True)))


if __name__ == "__main__":
    anyio.run(main)

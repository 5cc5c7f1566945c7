"""Which chunks are worth a probe of their own, and in what order the rest should be read."""

import numpy as np

from periscope.documents.corpus import Corpus
from periscope.method.grid import Indices
from periscope.method.readouts import Scores, locate
from periscope.search import verdicts
from periscope.search.call import Call
from periscope.search.goal import Goal
from periscope.search.leads import Inquiry

_PLAUSIBLE = 0.7  # a chunk with this share of the best one's prior is verified
_AT_MOST = 3  # times the least number of candidates
_FIRST_ANSWER = 4  # candidates verified before a grid that will be probed whole anyway
_NEAREST = 6  # more, for having the sentences nearest in meaning
_PER_OPTION, _PER_DOCUMENT = 2, 3
_SPARE_DOCUMENTS, _SPARE_PEAKS = 10, 3  # beyond the number asked for
_LANGUAGE_SAMPLE = 30  # chunks


def promise(call: Call, inquiry: Inquiry) -> Scores:
    """The scout's prior for each chunk, with its meaning once that is known."""
    prior, weights = inquiry.scouted.prior.astype(np.float64), call.calibration.lead
    if likeness := inquiry.likeness:
        prior += (likeness.overall + likeness.nearest) * weights.meaning / weights.words
    return prior


def worth_reading(call: Call, inquiry: Inquiry) -> bool:
    """Whether the judge can read the question, and any of the likely or the sampled chunks."""
    spread = range(0, len(call.corpus), len(call.corpus) // _LANGUAGE_SAMPLE + 1)
    sample = *locate(promise(call, inquiry), _LANGUAGE_SAMPLE), *spread
    understood = verdicts.understood(call, inquiry.reading.question.text)
    return understood and any(verdicts.legible(call, chunk) for chunk in sample)


def nearest(inquiry: Inquiry) -> list[int]:
    """The chunks with the sentences nearest in meaning, once all are embedded."""
    if not inquiry.likeness:
        return []
    return [int(chunk) for chunk in locate(inquiry.likeness.nearest.astype(float), _NEAREST)]


def likely(call: Call, inquiry: Inquiry, goal: Goal) -> list[int]:
    """Every chunk that the scout finds plausible, and the best for each option and document."""
    known, prior = call.calibration, promise(call, inquiry)
    count = max(known.candidates, 0 if goal.readout == "rank" else 2 * goal.count)
    if not inquiry.likeness and prior.max() > 0:
        count = int(np.clip((prior >= _PLAUSIBLE * prior.max()).sum(), count, _AT_MOST * count))
    if goal.effort == "full" and call.judge.card.generative and not inquiry.likeness:
        count = _FIRST_ANSWER
    chunks = [*locate(prior, count), *nearest(inquiry)]
    for option in inquiry.options:
        chunks += [*locate(prior + option, _PER_OPTION)]
    if goal.readout in ("rank", "select"):
        whole = known.document / known.lead.words * inquiry.scouted.documents
        shortlist = goal.count + _SPARE_DOCUMENTS * (goal.readout == "rank")
        best = np.maximum.reduceat(prior, call.corpus.first[:-1]) + whole
        chunks += _best_in(call.corpus, locate(best, shortlist), prior)
    return [int(chunk) for chunk in chunks]


def peaks(inquiry: Inquiry, wanted: int, *, however_low: bool) -> list[int]:
    """The map's highest cells that have not been read alone, and could still displace a hit."""
    reading = inquiry.reading
    evidence = reading.evidence() / 2 + 1e-3 * inquiry.scouted.prior  # which orders a row's cells
    alone = reading.alone.max(axis=1)
    hits = np.sort(alone[alone > 0])[::-1]
    if not however_low:
        if len(hits) >= 2 * wanted:
            return []
        evidence[evidence <= (hits[wanted - 1] if len(hits) >= wanted else 0)] = np.nan
    evidence[~np.isnan(alone)] = np.nan
    return [int(chunk) for chunk in locate(evidence, wanted + _SPARE_PEAKS)]


def document_peaks(inquiry: Inquiry, wanted: int) -> list[int]:
    """The highest cells of each document that its rows and columns put among the best."""
    corpus, evidence = inquiry.reading.corpus, inquiry.reading.evidence()
    evidence += 1e-3 * inquiry.scouted.prior
    best = np.fmax.reduceat(evidence, corpus.first[:-1])
    return _best_in(corpus, locate(best, wanted + _SPARE_PEAKS), evidence)


def _best_in(corpus: Corpus, sources: Indices, scores: Scores) -> list[int]:
    ranges = (corpus.first[n : n + 2] for n in sources)
    return [int(a + n) for a, b in ranges for n in locate(scores[a:b], _PER_DOCUMENT)]

"""From the scores of chunks to the scores of documents."""

import numpy as np

from periscope.method import readouts
from periscope.method.readouts import Scores, locate
from periscope.search.call import Call
from periscope.search.leads import Inquiry, Lead


def document_scores(call: Call, inquiry: Inquiry, scores: Scores) -> Scores:
    """For each source: its best chunk's score, and its words as a whole. NaN if none was read."""
    best = np.fmax.reduceat(scores, call.corpus.first[:-1])
    return np.asarray(best + call.calibration.document * inquiry.scouted.documents)


def best_of_each(call: Call, inquiry: Inquiry, scores: Scores, count: int) -> list[int]:
    """The best chunk of each of the best documents."""
    first = call.corpus.first
    sources = locate(document_scores(call, inquiry, scores), count)
    return [int(first[n] + locate(scores[first[n] : first[n + 1]], 1)[0]) for n in sources]


def by_document(call: Call, inquiry: Inquiry) -> list[tuple[Lead, float]]:
    """Each document's best lead, with the document's score."""
    corpus, reading = call.corpus, inquiry.reading
    best = {int(corpus.owner[lead.chunk]): lead for lead in reversed(inquiry.leads)}
    scores = call.calibration.document * inquiry.scouted.documents.astype(float)
    scores[list(best)] += [lead.score for lead in best.values()]
    if reading.grid and call.judge.card.generative:
        grids = readouts.rank(reading.grid, reading.local, reading.strided, corpus.owner) / 2
        for source, lead in best.items():
            if not np.isnan(grids[source]) and lead.legible:
                # The mean of the best chunk alone, the best row and the best column.
                scores[source] += (
                    call.calibration.lead.judge * (grids[source] - lead.cues.judge) * 2 / 3
                )
    return sorted(
        ((lead, float(scores[n])) for n, lead in best.items()), key=lambda entry: -entry[1]
    )

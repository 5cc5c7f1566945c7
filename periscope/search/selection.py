"""Which chunks the selected read needs. Evidence may be scattered, so not only the top ones."""

import numpy as np

from periscope.method.readouts import locate
from periscope.search.call import Call
from periscope.search.leads import Inquiry, first_look, judged
from periscope.search.ranking import best_of_each

_SELECTABLE = 2000  # more chunks than any selected read takes
# A small reader takes about five. Of five ways to pick those, this did best on the tuning cases.
_JUDGE, _QUESTION, _FIRST = 0.3, 2.0, 3


def select(call: Call, inquiry: Inquiry, leads: list[int]) -> list[int]:
    """The most needed first: the best overall, for each option and from each document."""
    reading, scores = inquiry.reading, first_look(call, inquiry)
    overall = _JUDGE * judged(call, inquiry) + _QUESTION * inquiry.scouted.bm25
    if inquiry.with_options is not None:
        overall += inquiry.with_options
    if reading.question.options and not inquiry.words_only:
        by_option = [scores - reading.alone.max(axis=1) + column for column in reading.alone.T]
    else:
        by_option = [scores + call.calibration.lead.words * prior for prior in inquiry.options]
    for_options = sorted((-np.nanmax(each), np.nanargmax(each)) for each in by_option)
    chunks = [leads[0], *locate(overall, _FIRST), *(chunk for _, chunk in for_options)]
    chunks += best_of_each(call, inquiry, scores, len(leads)) + leads
    chunks += [*locate(reading.evidence(), _SELECTABLE), *locate(scores, _SELECTABLE)]
    return [*dict.fromkeys(map(int, chunks))]

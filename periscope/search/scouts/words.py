"""The scout that looks for the question's own words, and for the agent's other wordings."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from periscope.cancelling import in_thread
from periscope.engines.protocol import Report
from periscope.search import asking, terms
from periscope.search.leads import SHORTLIST
from periscope.search.mentions import Mentions
from periscope.search.profile import weighted_sum
from periscope.search.scouts import Free, entries, nearby, symbols
from periscope.search.state import Signal, State


class Words(Free):
    """It needs no model and no index, so it is always sent."""

    signals = frozenset(
        "bm25 cover phrase nearby starts within label path document length".split()
    ).union(symbols.SIGNALS, entries.SIGNALS)

    def __init__(self, options: Sequence[str] = ()) -> None:
        self._options = options

    async def look(self, states: Sequence[State], report: Report) -> None:
        """Add the signals of words, symbols and entries, and priors by parts and other words."""
        report("scouting")
        for state in states:
            state.add(await in_thread(self._signals, state))

    def _signals(self, state: State) -> dict[str, Signal]:
        def prior(mentions: Mentions) -> Signal:
            return np.asarray(weighted_sum(by_words(mentions), state.profile.prior), np.float32)

        signals = by_words(state.mentions) | symbols.by_symbols(state.mentions)
        signals |= entries.by_entries(state.mentions)
        if also := state.also:
            signals["also"] = prior(also)
            parts = map(also.part, also.question.split("\n"))
        else:
            parts = map(state.mentions.part, asking.parts(state.mentions.question)[:SHORTLIST])
        signals |= {f"part {number}": prior(part) for number, part in enumerate(parts)}
        for number, option in enumerate(self._options):
            signals[f"option {number}"] = prior(Mentions(state.corpus, option, of_the_text=True))
        if self._options:
            both = " ".join((state.mentions.question, *self._options))
            signals["with options"] = prior(Mentions(state.corpus, both, of_the_text=True))
        return signals


def by_words(mentions: Mentions) -> dict[str, Signal]:
    """For each chunk, where the headings, titles and column names over it count as its text:

    bm25      its BM25, as a share of the best chunk's
    cover     the share of the gist's words, by rarity, that it has
    phrase    the share of the question's pairs of words that it has side by side
    nearby    the BM25 of the chunks around it
    starts    how well the question names a definition that starts in it
    within    the same, of a heading, clause, table or definition that it is in
    label     the same, of the label of one of its rows
    path      the share of the question's words in its file's path
    document  its file's BM25 as a whole, as a share of the best file's
    length    how many e-folds shorter it is than the mean: a bare heading is seldom the evidence
    """
    corpus, rarity = mentions.corpus, mentions.rarity
    lengths = corpus.lengths.astype(np.float32)
    document_lengths = np.add.reduceat(lengths, corpus.first[:-1])
    bm25 = np.zeros(len(corpus), np.float32)
    cover, phrase, path = bm25.copy(), bm25.copy(), bm25.copy()
    document = np.zeros(len(corpus.sources), np.float32)
    for term, rare in rarity.items():
        counts, in_path = mentions.counts(term), mentions.in_paths(term)
        over = mentions.names.over(term) > 0
        bm25 += rare * terms.saturate(np.maximum(counts, 2 * over), lengths)
        cover += mentions.telling.get(term, 0) * (over | (counts > 0))
        path += rare * (in_path > 0)[corpus.owner]
        whole = np.add.reduceat(counts, corpus.first[:-1]) + in_path
        document += term.weight * terms.rarity(whole) * terms.saturate(whole, document_lengths)
    in_order = (t for t in terms.in_order(mentions.question, mentions.language) if t in rarity)
    for first, second in dict.fromkeys(pairwise(in_order)):
        phrase[mentions.side_by_side(first, second)] += (rarity[first] + rarity[second]) / 2
    total, usual = sum(rarity.values()) or 1, float(np.median([*rarity.values()] or [1]))
    starts, within, label = (
        each / each.max(initial=usual) for each in mentions.names.named(rarity)
    )
    bm25 /= bm25.max() or 1
    return {
        "bm25": bm25,
        "cover": cover / (sum(mentions.telling.values()) or 1),
        "phrase": phrase / total,
        "nearby": nearby(bm25, corpus),
        "starts": starts,
        "within": within,
        "label": label,
        "path": path / total,
        "document": (document / (document.max() or 1))[corpus.owner],
        "length": np.log(np.minimum(lengths / lengths.mean(), 1)),
    }

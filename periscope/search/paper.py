"""The published method, exactly: one probe for each row and column, no scout, no verification."""

from collections.abc import Sequence

import numpy as np

from periscope.engines.protocol import Card, Question
from periscope.method import readouts
from periscope.method.grid import Grid, plain_tiles
from periscope.search import verdicts
from periscope.search.call import Call
from periscope.search.findings import Findings, Hit, direct, tabulate
from periscope.search.goal import Goal
from periscope.search.reading import Reading, probe, spans


def chunk_tokens(card: Card, *, ranking: bool) -> int:
    """c: 500 for questions and 100 for ranking, or where the window holds too few of 500."""
    return 100 if ranking or card.window < 2048 else 500


class Paper:
    """All the text is one grid; for a ranking, each document is."""

    def __init__(self, call: Call, questions: Sequence[str], goal: Goal) -> None:
        self.call = call
        self.goal = goal
        self.readings = [Reading(call.corpus, Question(text, goal.options)) for text in questions]
        room = call.judge.room([reading.question for reading in self.readings])
        max_side = max(room // chunk_tokens(call.judge.card, ranking=goal.readout == "rank"), 1)
        parts = (
            np.diff(call.corpus.first).tolist() if goal.readout == "rank" else [len(call.corpus)]
        )
        self.grid = Grid.of(tile for chunks in parts for tile in plain_tiles(chunks, max_side))
        for reading in self.readings:
            reading.lay(self.grid)

    async def run(self) -> list[Findings]:
        """Probe every span."""
        self.call.watch.report("reading")
        local, strided = spans(self.grid)
        await probe(self.call, ((span, self.readings) for span in local + strided))
        return [self._findings(reading, done=True) for reading in self.readings]

    def so_far(self) -> list[Findings]:
        """The peaks of what has been probed."""
        return [self._findings(reading, done=False) for reading in self.readings]

    def work(self) -> tuple[float, float]:
        """Characters still to probe, and in all."""
        lengths = self.call.corpus.lengths
        left = sum(reading.unprobed() for reading in self.readings)
        return left, 2 * len(self.readings) * float(lengths.sum())

    def _findings(self, reading: Reading, *, done: bool) -> Findings:
        corpus, evidence = self.call.corpus, reading.evidence()
        if self.goal.readout == "rank":
            scores = readouts.rank(self.grid, reading.local, reading.strided, corpus.owner)
            hits = []
            for source in readouts.locate(scores, self.goal.count):
                first, last = corpus.first[source : source + 2]
                peak = first + readouts.locate(evidence[first:last], 1)[0]
                hits.append(Hit(int(peak), float(scores[source])))
        else:
            peaks = readouts.locate(evidence, self.goal.count).tolist()
            hits = [Hit(chunk, float(evidence[chunk])) for chunk in peaks]
        table = tabulate(reading) if self.goal.readout == "map" else []
        if not done:
            return Findings(hits, reading.coverage, table=table)
        verdict, note = verdicts.of_grid(
            self.call, reading.question.text, hits[0].chunk, hits[0].score
        )
        selection = readouts.select(self.grid, evidence).tolist()
        return Findings(hits, 1.0, verdict, note, selection, direct(reading), table)

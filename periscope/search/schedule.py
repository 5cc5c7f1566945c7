"""Scout, verify, sweep: read the likely places first, and everything only when it must be."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

import anyio
import numpy as np

from periscope.engines.protocol import Question
from periscope.method.readouts import locate
from periscope.search import candidates, conclusions
from periscope.search.call import Call
from periscope.search.conclusions import review
from periscope.search.findings import Findings
from periscope.search.goal import Goal
from periscope.search.leads import Inquiry, first_look
from periscope.search.meaning import MAX_CHARACTERS
from periscope.search.pace import Pace
from periscope.search.ranking import document_scores
from periscope.search.reading import Reading, Span, file_grids, probe, spans
from periscope.search.scout import scout

QUICK_SECONDS = 5  # `auto` reads everything if that takes no longer
PATIENT_SECONDS = 180  # and does not set out on a sweep that would take longer
_WAVE_SECONDS = 3  # of sweeping between two looks at the evidence
_SPARE_GRIDS = 5  # documents whose grids are probed, beyond the number asked for


class Schedule:
    """One search for several questions. It can be stopped anywhere: every probe is cached."""

    def __init__(self, call: Call, questions: Sequence[str], goal: Goal) -> None:
        self.call = call
        self.goal = goal
        self.pace = Pace(call)
        options = goal.options if call.judges_options else ()
        self._questions = [Question(text, options) for text in questions]
        call.judge.room(self._questions)
        by_option = [scout(call.corpus, option).prior for option in goal.options]
        self.inquiries = [
            Inquiry(Reading(call.corpus, question), scout(call.corpus, question.text), by_option)
            for question in self._questions
        ]
        for inquiry in self.inquiries:
            inquiry.words_only = not candidates.worth_reading(call, inquiry)
            if goal.readout == "select":
                everything = " ".join([inquiry.reading.question.text, *goal.options])
                inquiry.with_options = scout(call.corpus, everything).bm25
        self._open = [inquiry for inquiry in self.inquiries if not inquiry.words_only]
        self._spans: tuple[list[Span], list[Span]] | None = None
        self._gave_up = False

    async def run(self) -> list[Findings]:
        """Search until the evidence is decisive, or as the effort says."""
        call, goal = self.call, self.goal
        if goal.readout == "map":
            await self._lay_grid()
        if self._open:
            if call.calibration.embeds:
                await call.models.shared.meanings.start(call.watch.report)
            call.watch.report("reading the likely places")
            await self._verify_likely()
            if not goal.glance:
                await self._read_on()
        seconds = self.pace.measured_or_planned(self._whole) if self._gave_up else 0
        return [
            await conclusions.conclude(call, inquiry, goal, seconds) for inquiry in self.inquiries
        ]

    def so_far(self) -> list[Findings]:
        """The best leads, as far as they are known without more work."""
        return [conclusions.so_far(self.call, inquiry, self.goal) for inquiry in self.inquiries]

    def work(self) -> tuple[float, float]:
        """Characters that reading everything still takes, and takes in all."""
        lengths = self.call.corpus.lengths
        if self.call.judge.card.generative:
            left = sum(inquiry.reading.unprobed() for inquiry in self._open)
        else:
            left = sum(float(lengths @ ~inquiry.reading.read) for inquiry in self._open)
        if self.goal.readout == "rank" and self.goal.effort == "auto" and self.pace.to_embed:
            left = 0  # it ends once the meanings are known
        total = len(self.inquiries) * self._whole
        return left + self.pace.to_embed, total + self.pace.embedding

    @property
    def _whole(self) -> float:
        """Characters in a sweep for one question: a grid reads each twice."""
        return float(self.call.corpus.lengths.sum()) * (1 + self.call.judge.card.generative)

    async def _read_on(self) -> None:
        full = self.goal.effort == "full"
        if full:
            self.pace.expect_embedding(await self._unembedded())
        if everything := full or self.pace.planned(self._whole * len(self._open)) <= QUICK_SECONDS:
            await self._sweep()
        if not full:
            await self._close(judge_only=True)
        if self.call.calibration.embeds and self._open:
            await self._compare_meanings(full)
        if not everything:
            await self._close()
            await self._sweep_until_found()
        if self.goal.readout == "rank" and self.call.judge.card.generative and not everything:
            await self._probe_shortlist()

    async def _close(self, *, judge_only: bool = False) -> None:
        """Stop reading for the questions that have their evidence."""
        self._open = [x for x in self._open if not await self._settled(x, judge_only=judge_only)]

    async def _settled(self, inquiry: Inquiry, *, judge_only: bool) -> bool:
        call, known = self.call, self.call.calibration
        await review(call, inquiry, self.goal)
        if conclusions.is_sure(call, inquiry):
            return True
        if self.goal.readout == "rank" and known.embeds:
            # A ranking has no verdict to earn: it needs a relevant document, or all meanings known.
            relevant = not judge_only and conclusions.best_judged(inquiry) > 0
            return relevant or inquiry.likeness is not None
        enough = known.found if inquiry.likeness else known.decisive
        return not judge_only and await conclusions.strength(call, inquiry) > enough

    async def _verify(self, pick: Callable[[Inquiry], Iterable[int]]) -> int:
        """Probe chunks alone, and return how many were picked."""
        wanted: dict[int, list[Reading]] = defaultdict(list)
        for inquiry in self._open:
            for chunk in dict.fromkeys(pick(inquiry)):
                wanted[chunk].append(inquiry.reading)
        await probe(self.call, ((Span.alone(chunk), asking) for chunk, asking in wanted.items()))
        return len(wanted)

    async def _verify_likely(self) -> None:
        await self._verify(lambda x: candidates.likely(self.call, x, self.goal))

    async def _unembedded(self) -> float:
        corpus = self.call.corpus
        if not self.call.calibration.embeds or corpus.lengths.sum() > MAX_CHARACTERS:
            return 0
        missing = await anyio.to_thread.run_sync(self.call.models.shared.meanings.missing, corpus)
        return sum(len(document.text) for document in missing)

    async def _compare_meanings(self, full: bool) -> None:
        """Scout again, for what the text says in other words."""
        call, meanings = self.call, self.call.models.shared.meanings
        if call.corpus.lengths.sum() > MAX_CHARACTERS:
            return
        seconds = self.pace.planned_embedding(characters := await self._unembedded())
        if not full and seconds > QUICK_SECONDS:
            await self._close()  # embeddings never hold up an answer that is already there
            if not self._open or seconds > PATIENT_SECONDS:
                return
        call.watch.report("comparing meanings")
        self.pace.expect_embedding(characters)
        await meanings.fill(meanings.missing(call.corpus), self.pace.embedded)
        self.pace.to_embed = 0
        for inquiry in self._open:
            vector = await meanings.question(inquiry.reading.question.text)
            inquiry.likeness = await anyio.to_thread.run_sync(
                meanings.of_corpus, call.corpus, vector
            )
        await self._verify_likely()

    async def _lay_grid(self) -> tuple[list[Span], list[Span]]:
        if self._spans is None:
            grid = await anyio.to_thread.run_sync(file_grids, self.call, self._questions)
            for inquiry in self.inquiries:
                inquiry.reading.lay(grid)
            self._spans = spans(grid) if self.call.judge.card.generative else ([], [])
        return self._spans

    async def _in_order(self) -> Iterable[Span]:
        """All the spans, the most promising first, and local ones before strided ones."""
        promise = np.max([candidates.promise(self.call, x) for x in self._open], axis=0)
        if not self.call.judge.card.generative:
            return map(Span.alone, np.argsort(-promise, kind="stable").tolist())
        kinds = await self._lay_grid()
        return [s for kind in kinds for s in sorted(kind, key=lambda s: -promise[s.chunks].max())]

    async def _sweep(self, some: Iterable[Span] | None = None) -> None:
        self.call.watch.report("reading")
        readings = [inquiry.reading for inquiry in self._open]
        ordered = await self._in_order() if some is None else some
        await probe(self.call, ((span, readings) for span in ordered))
        if self.call.judge.card.generative:
            await self._verify_peaks(however_low=some is None)

    async def _sweep_until_found(self) -> None:
        if not self._open:
            return
        remaining = iter(await self._in_order())
        lengths = self.call.corpus.lengths
        while self._open and (first := next(remaining, None)):
            each = self.pace.planned(float(lengths[first.chunks].sum()) * len(self._open))
            count = max(int(_WAVE_SECONDS / each), self.call.judge.card.in_flight)
            await self._sweep([first, *islice(remaining, count - 1)])
            await self._close()
            if PATIENT_SECONDS < self.pace.planned(self._whole * len(self._open)) < np.inf:
                self._gave_up = True
                return

    async def _verify_peaks(self, *, however_low: bool) -> None:
        """Two true hits also light up two cells that hold nothing, so peaks are probed alone."""
        wanted, grid = self.goal.count, self._open[0].reading.grid
        assert grid
        if self.goal.readout == "rank":
            await self._verify(partial(candidates.document_peaks, wanted=wanted))
            return
        # n hits light up n² cells, and a row whose columns are unread lights up all of its own.
        allowed = max(wanted**2, 2 * grid.side) * len(self._open)
        pick = partial(candidates.peaks, wanted=wanted)
        while allowed > 0 and (
            picked := await self._verify(partial(pick, however_low=however_low))
        ):
            allowed, however_low = allowed - picked, False

    async def _probe_shortlist(self) -> None:
        """With a language model as judge, the leading documents are ranked by their whole grids."""
        call, [inquiry] = self.call, self.inquiries
        best = document_scores(call, inquiry, first_look(call, inquiry))
        shortlist = locate(best, self.goal.count + _SPARE_GRIDS)
        characters = np.add.reduceat(call.corpus.lengths, call.corpus.first[:-1])[shortlist].sum()
        if self.pace.planned(2 * characters) <= PATIENT_SECONDS or not self.pace.known:
            chosen = np.isin(call.corpus.owner, shortlist)
            every = (span for kind in await self._lay_grid() for span in kind)
            self._open = [inquiry]
            await self._sweep(span for span in every if chosen[span.chunks[0]])

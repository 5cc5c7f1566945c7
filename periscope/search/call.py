"""What one call works with: its text, its models, and its account of their work."""

from dataclasses import dataclass, field

from periscope.cache import Cache
from periscope.documents.corpus import Corpus
from periscope.documents.sources import Skipped
from periscope.engines.lineup import Lineup
from periscope.engines.protocol import Engine
from periscope.results import Cost, Judged
from periscope.search.calibration import Calibration, calibration
from periscope.search.meaning import Meanings
from periscope.search.prober import Flight, Prober, Tally
from periscope.watch import Watch


@dataclass(frozen=True)
class Shared:
    """What lasts from call to call."""

    lineup: Lineup
    cache: Cache
    meanings: Meanings
    flights: dict[bytes, Flight] = field(default_factory=dict)


@dataclass
class Models:
    """Each engine is started when the call first needs it."""

    shared: Shared
    watch: Watch
    tally: Tally = field(default_factory=Tally)
    _started: dict[Engine, Prober] = field(default_factory=dict)

    async def judge(self, *, generative: bool = False) -> Prober:
        """The judge; or flan-t5 in place of a cross-encoder, if it has to be a language model."""
        judge = await self._start(self.shared.lineup.judge)
        return await self.flan() if generative and not judge.card.generative else judge

    async def reader(self) -> Prober:
        """The model for the selected read."""
        reader = self.shared.lineup.reader
        return await (self._start(reader) if reader else self.judge(generative=True))

    async def flan(self) -> Prober:
        """The embedded language model."""
        return await self._start(self.shared.lineup.flan)

    async def _start(self, engine: Engine) -> Prober:
        if engine not in self._started:
            stage = self.watch.stage
            card = await engine.start(self.watch.report)
            self.watch.report(stage)
            shared = self.shared
            self._started[engine] = Prober(engine, card, shared.cache, shared.flights, self.tally)
        return self._started[engine]


@dataclass(frozen=True)
class Call:
    """A call whose text is loaded and whose judge has started."""

    corpus: Corpus
    skipped: tuple[Skipped, ...]
    judge: Prober
    models: Models

    @property
    def calibration(self) -> Calibration:
        """What is known about the judge."""
        return calibration(self.judge.card)

    @property
    def judges_options(self) -> bool:
        """Whether probes offer a question's options, or only ask for relevance."""
        return self.judge.card.generative and self.calibration.by_options

    @property
    def watch(self) -> Watch:
        """Where progress is shown."""
        return self.models.watch

    def account(self) -> Judged:
        """The model, what was skipped, and the cost so far."""
        cost = Cost(self.corpus.tokens, **vars(self.models.tally))
        return Judged(model=self.judge.card.name, skipped=self.skipped, cost=cost)

"""What one call works with: its text, its models, and its account of their work."""

from dataclasses import dataclass, field

from periscope.cache import Cache
from periscope.engines.lineup import Lineup
from periscope.engines.protocol import Engine
from periscope.loading import Loaded
from periscope.results import Cost, Judged
from periscope.search.context import Context
from periscope.search.prober import Flight, Prober, Tally
from periscope.watch import Watch


@dataclass
class Models:
    """Each engine is started when the call first needs it. `flights` is shared between calls."""

    lineup: Lineup
    cache: Cache
    flights: dict[bytes, Flight]
    watch: Watch
    tally: Tally = field(default_factory=Tally)
    _started: dict[Engine, Prober] = field(default_factory=dict)

    async def judge(self, *, generative: bool = False) -> Prober:
        """The judge; or flan-t5 in place of a cross-encoder, if it has to be a language model."""
        judge = await self._start(self.lineup.judge)
        if generative and not judge.card.generative:
            return await self._start(self.lineup.flan)
        return judge

    async def reader(self) -> Prober:
        """The model for the selected read."""
        reader = self.lineup.reader
        return await (self._start(reader) if reader else self.judge(generative=True))

    async def _start(self, engine: Engine) -> Prober:
        if engine not in self._started:
            stage = self.watch.stage
            card = await engine.start(self.watch.report)
            self.watch.report(stage)
            self._started[engine] = Prober(engine, card, self.cache, self.flights, self.tally)
        return self._started[engine]


@dataclass(frozen=True)
class Call(Context):
    """A search's context, and what lies outside the search."""

    loaded: Loaded
    models: Models

    def account(self) -> Judged:
        """The model, what was skipped, and the cost so far."""
        cost = Cost(self.corpus.tokens, **vars(self.models.tally))
        return Judged(model=self.judge.card.name, skipped=tuple(self.loaded.skipped), cost=cost)

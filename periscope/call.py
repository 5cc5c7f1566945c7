"""What one call works with: its text, its models, and its account of their work."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from periscope.cache import Cache
from periscope.cancelling import in_thread
from periscope.documents.corpus import Corpus
from periscope.engines.lineup import Lineup
from periscope.engines.protocol import Embedder, Engine
from periscope.errors import EngineError, InputError, NoRoomError
from periscope.loading import Loaded
from periscope.results import Cost, Effort, Judged
from periscope.search.context import Context
from periscope.search.mentions import is_english
from periscope.search.prober import Flight, Prober, Tally
from periscope.search.profile import profile_of
from periscope.search.vectors import Vectors
from periscope.watch import Watch


@dataclass
class Shared:
    """What the calls of one Periscope have in common."""

    lineup: Lineup
    cache: Cache
    embed_seconds: int
    flights: dict[bytes, Flight] = field(default_factory=dict)
    _vectors: dict[Embedder, Vectors] = field(default_factory=dict)

    def vectors(self, embedder: Embedder) -> Vectors:
        """Those of one of the lineup's embedders."""
        if embedder not in self._vectors:
            self._vectors[embedder] = Vectors(embedder, self.cache)
        return self._vectors[embedder]


@dataclass
class Models:
    """Each engine is started when the call first needs it."""

    shared: Shared
    watch: Watch
    tally: Tally = field(default_factory=Tally)
    notes: list[str] = field(default_factory=list)
    """Why a model was not the one that it should have been."""
    _started: dict[Engine, Prober] = field(default_factory=dict)
    _scouting: Vectors | None = None

    @property
    def lineup(self) -> Lineup:
        """What there is to start."""
        return self.shared.lineup

    async def judge(self, *, generative: bool = False) -> Prober:
        """The judge; or flan-t5 in place of a cross-encoder, if it has to be a language model."""
        try:
            judge = await self._start(self.lineup.judge)
        except NoRoomError as error:
            if not self.lineup.spare:
                raise
            self.notes.append(f"The embedded engine took this call. {error}")
            judge = self._started[self.lineup.judge] = await self._start(self.lineup.spare)
        if generative and not judge.card.generative:
            return await self._start(self.lineup.flan)
        return judge

    async def reader(self) -> Prober:
        """The model for the selected read."""
        if not self.lineup.reader:
            return await self.judge(generative=True)
        reader = await self._start(self.lineup.reader)
        if not reader.card.generative:
            raise InputError(
                f"{reader.card.name} is a reranker, and cannot read options. "
                "Make it the judge, and a language model the reader."
            )
        return reader

    async def context(self, corpus: Corpus, questions: Sequence[str], effort: Effort) -> Context:
        """With the judge, profile and embedder for the languages of this text and questions."""
        lineup, paper = self.lineup, effort == "paper"
        judge = await self.judge(generative=paper)
        english = await in_thread(is_english, corpus, questions)
        if judge.card.english_only and not (english or paper):
            judge = await self._multilingual(judge)
        profile = profile_of(judge.card, judge.cache.path.parent, english=english)
        if paper:  # its scores are the map's own, and their sign decides
            profile = replace(profile, found=0, absent=0)
        embedder = lineup.multilingual_embedder if profile.multilingual else lineup.embedder
        vectors = self.shared.vectors(embedder)
        if lineup.scout and not (paper or self._scouting):
            self._scouting = self.shared.vectors(lineup.scout)
            await self._scouting.start(self.watch.report)
        scouting, seconds = self._scouting or vectors, self.shared.embed_seconds
        return Context(corpus, effort, judge, profile, vectors, scouting, self.watch, seconds)

    async def _multilingual(self, english: Prober) -> Prober:
        """Offline, the English judge goes on: it knows what it cannot read."""
        try:
            return await self._start(self.lineup.multilingual_judge)
        except EngineError as error:
            self.notes.append(f"Other languages were matched by their words alone. {error}")
            return self._started.setdefault(self.lineup.multilingual_judge, english)

    async def _start(self, engine: Engine) -> Prober:
        if engine not in self._started:
            stage, shared = self.watch.stage, self.shared
            card = await engine.start(self.watch.report)
            self.watch.report(stage)
            self._started[engine] = Prober(engine, card, shared.cache, shared.flights, self.tally)
            self.watch.silence = lambda: max(each.silence for each in self._started.values())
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

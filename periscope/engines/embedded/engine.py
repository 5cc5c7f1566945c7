"""The embedded engine: a cross-encoder or a flan-t5 model, whichever its name turns out to be."""

from collections.abc import Sequence
from functools import partial

from periscope.engines.embedded.cross_encoder import CrossEncoder
from periscope.engines.embedded.flan import Flan
from periscope.engines.embedded.runtime import CORES, IN_FLIGHT, Runtime
from periscope.engines.protocol import ENGLISH_VOCABULARY, Card, Probe, Question, Report
from periscope.hub import digest, folder_of

JUDGE = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_JUDGE = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
READER = "google/flan-t5-base"


class Embedded:
    """A model by its Hugging Face name or its folder."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._ready: tuple[Runtime, CrossEncoder | Flan] | None = None

    def is_downloaded(self) -> bool:
        """Whether a model from the hub starts without the network."""
        return bool(digest(folder_of(self.name)))

    async def start(self, report: Report) -> Card:
        """Download and convert the model on first use. Its weights load on the first probe."""
        if self._ready is None:
            runtime = await Runtime.fetch(self.name, report)
            self._ready = self._ready or (runtime, (Flan if runtime.t5 else CrossEncoder)(runtime))
        runtime, scorer = self._ready
        return Card(
            name=self.name,
            identity=f"{runtime.identity} {scorer.method}",
            window=scorer.window,
            in_flight=IN_FLIGHT,
            kind="embedded",
            generative=runtime.t5,
            english_only=runtime.config["vocab_size"] < ENGLISH_VOCABULARY,
            tokens_per_second=scorer.tokens_per_core_second * CORES,
            weights=digest(runtime.folder),
        )

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """One forward pass for each question."""
        assert self._ready, "start() comes first"
        runtime, scorer = self._ready
        return [await runtime.run(partial(scorer.score, span, question)) for question in questions]

    async def aclose(self) -> None:
        """Let go of the weights."""
        if self._ready:
            self._ready[0].close()

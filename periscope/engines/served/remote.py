"""The engine for a server at a URL, whatever its kind."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from periscope.engines.prompt import wording
from periscope.engines.protocol import Card, Probe, Question, Report, TooLongError
from periscope.engines.served import backend, encoders, opening
from periscope.engines.served.backend import Backend
from periscope.engines.served.connection import Connection
from periscope.engines.served.controls import Controls
from periscope.engines.served.identity import Identities
from periscope.engines.served.link import Link, UnsupportedError
from periscope.engines.served.llama import Llama
from periscope.engines.served.ollama import Ollama, list_digests
from periscope.engines.served.openai import OpenAi
from periscope.engines.served.reranker import Reranker
from periscope.engines.served.vllm import Vllm
from periscope.errors import EngineError


@dataclass(frozen=True)
class _Ready:
    backend: Backend
    controls: Controls
    stamp: object
    card: Card

    @property
    def identity(self) -> str:
        return self.card.identity

    async def holds(self) -> bool:
        return await self.backend.stamp() == self.stamp


class Remote:
    """A model on a server that someone else runs. `state_dir` keeps its identity steady."""

    def __init__(
        self,
        url: str,
        model: str = "",
        api_key: str = "",
        window: int = 0,
        state_dir: Path | None = None,
    ) -> None:
        self._model = model
        self._window = window
        self._identities = Identities(state_dir and state_dir / "fingerprints")
        link = partial(Link, url, api_key)
        self._connection = Connection(link, self._connect, "connecting to the model server")

    async def start(self, report: Report) -> Card:
        """Recognise the server and try its model; later, only check that nothing has changed."""
        return (await self._connection.start(report)).card

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """Ask each question of one span."""
        async with self._connection.same_model() as ready:
            span, questions = await _as_text(ready.controls, span, questions)
            return await ready.backend.probe(span, questions) if questions else []

    async def aclose(self) -> None:
        """Close the connections. The server is left running."""
        await self._connection.aclose()

    async def _connect(self, link: Link) -> _Ready:
        try:
            server, controls = await _recognise(link, self._model, self._window)
            stamp = await server.stamp()
            trivial = await server.probe(backend.TRIVIAL_SPAN, backend.TRIVIAL_QUESTIONS)
        except TooLongError:
            raise EngineError(
                f"{link} has no room for even a short probe. "
                "Raise PERISCOPE_WINDOW, or the server's context length."
            ) from None
        model = server.model
        for probe in trivial:
            opening.check_share(link, probe.logprobs)
        odds = [score - probe.logprobs[-1] for probe in trivial for score in probe.logprobs[:-1]]
        facts = [model.facts, wording() if model.generative else []]
        card = Card(
            name=model.name,
            identity=self._identities.of(replace(model, facts=facts), odds),
            window=model.window,
            in_flight=model.in_flight,
            kind=model.kind,
            generative=model.generative,
            english_only=model.english_only,
        )
        return _Ready(server, controls, stamp, card)


async def _recognise(link: Link, wanted: str, window: int) -> tuple[Backend, Controls]:
    api, models = await backend.find_models(link)
    owners = {entry.get("owned_by") for entry in models.values()}
    if owners.isdisjoint(encoders.KINDS) and (digests := await list_digests(link)):
        ollama = await Ollama.connect(link, digests, wanted, window)
        return ollama, ollama.controls
    entry = models[backend.choose(link, list(models), wanted)]
    if entry.get("owned_by") not in encoders.KINDS:
        return await OpenAi.connect(link, api, entry, window), Controls()
    role = await encoders.role(link, entry)
    if role == "embedder":
        raise backend.embedder_as_judge(link, entry["id"])
    controls = await Controls.of_tokenizer(link, entry)
    if role == "reranker":
        return await Reranker.connect(link, entry, window), controls
    with suppress(UnsupportedError):  # a gateway may pass on nothing but /v1
        native = Vllm if entry["owned_by"] == "vllm" else Llama
        return await native.connect(link, entry, window), controls
    return await OpenAi.connect(link, api, entry, window), controls


async def _as_text(
    controls: Controls, span: str, questions: Sequence[Question]
) -> tuple[str, list[Question]]:
    given = [span, *(text for q in questions for text in (q.text, *q.options))]
    safe = dict(zip(given, await controls.as_text(given), strict=True))
    return safe[span], [
        replace(q, text=safe[q.text], options=tuple(safe[option] for option in q.options))
        for q in questions
    ]

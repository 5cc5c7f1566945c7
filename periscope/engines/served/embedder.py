"""An embedding model on vLLM or llama-server, with which the scout searches by meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from periscope.engines.protocol import Report, TooLongError
from periscope.engines.served import backend, encoders
from periscope.engines.served.backend import Model
from periscope.engines.served.connection import Connection
from periscope.engines.served.controls import Controls
from periscope.engines.served.encoders import Vectors
from periscope.engines.served.identity import Identities
from periscope.engines.served.link import Json, Link
from periscope.errors import EngineError

_BATCH = 64  # texts in one request
_MARK_TOKENS = 4  # the most that a tokenizer adds around a text
_LEAST_PIECE = 8  # characters; a window that cannot hold this many holds nothing
_FINGERPRINT = 8  # of a trivial text's numbers; other weights move each by about 1 / √width


@dataclass(frozen=True)
class _Ready:
    link: Link
    entry: Json
    model: Model
    controls: Controls
    stamp: object
    identity: str = ""

    async def holds(self) -> bool:
        return await encoders.stamp(self.link, self.entry) == self.stamp


class RemoteEmbedder:
    """Vectors are int8, each scaled to fill that range: only their direction means anything."""

    tokens_per_second: float = 20_000  # assumed: a server is worth using if it beats a laptop's CPU

    def __init__(
        self,
        url: str,
        model: str = "",
        api_key: str = "",
        window: int = 0,
        state_dir: Path | None = None,
    ) -> None:
        self.width = 0
        self.in_flight = 1
        self._model = model
        self._window = window
        self._identities = Identities(state_dir and state_dir / "fingerprints")
        link = partial(Link, url, api_key, "PERISCOPE_EMBEDDER")
        self._connection = Connection(link, self._connect, "connecting to the embedder's server")

    def identity(self) -> str:
        """Empty until it has started."""
        return ready.identity if (ready := self._connection.learnt) else ""

    async def start(self, report: Report) -> None:
        """Recognise the server and try its model; later, only check that nothing has changed."""
        await self._connection.start(report)

    async def embed(self, texts: Sequence[str]) -> NDArray[np.int8]:
        """A vector for each text. One that does not fit the window is read in pieces."""
        async with self._connection.same_model() as ready:
            texts = await ready.controls.as_text(texts)
            vectors = np.empty((len(texts), self.width), np.float32)
            # No tokenizer makes more tokens than bytes, so these go together and are not refused.
            room = ready.model.window - _MARK_TOKENS
            short = [n for n, x in enumerate(texts) if len(x.encode(errors="replace")) <= room]
            for numbers in batched(short, _BATCH, strict=False):
                vectors[[*numbers]], _ = await _unit_vectors(ready, [texts[n] for n in numbers])
            for number in sorted({*range(len(texts))} - {*short}):
                vectors[number] = await _sum_of_pieces(ready, texts[number])
        return np.asarray(np.rint(vectors * (127 / np.abs(vectors).max(1, keepdims=True))), np.int8)

    async def aclose(self) -> None:
        """Close the connections. The server is left running."""
        await self._connection.aclose()

    async def _connect(self, link: Link) -> _Ready:
        _, models = await backend.find_models(link)
        entry = models[backend.choose(link, list(models), self._model)]
        name = entry["id"]
        if entry.get("owned_by") not in encoders.KINDS:
            raise EngineError(
                f"{link} is neither vLLM nor llama-server, and others may cut a text in silence. "
                "Change or unset PERISCOPE_EMBEDDER_URL."
            )
        if (role := await encoders.role(link, entry)) != "embedder":
            raise EngineError(
                f"{link} serves {name} as a {role}, which belongs in PERISCOPE_URL. "
                "PERISCOPE_EMBEDDER_URL needs an embedding model (llama-server: --embeddings)."
            )
        model = await encoders.describe(
            link, entry, self._window, lambda text: encoders.embeddings(link, name, [text])
        )
        controls = await Controls.of_tokenizer(link, entry)
        ready = _Ready(link, entry, model, controls, await encoders.stamp(link, entry))
        [trivial], _ = await _unit_vectors(ready, [backend.TRIVIAL_SPAN])
        reading = trivial[:_FINGERPRINT] * len(trivial) ** 0.5
        identity = self._identities.of(model, reading.tolist())
        self.width, self.in_flight = len(trivial), model.in_flight
        return replace(ready, identity=f"{identity} {model.window}")


async def _unit_vectors(ready: _Ready, texts: Sequence[str]) -> tuple[Vectors, int]:
    # A server may refuse a text with no tokens.
    filled = [text if text.strip() else "." for text in texts]
    return await encoders.embeddings(ready.link, ready.model.name, filled)


async def _sum_of_pieces(ready: _Ready, text: str) -> Vectors:
    """The text is halved, at a space if one is near, until each piece fits. Tokens are weights."""
    try:
        [vector], tokens = await _unit_vectors(ready, [text])
        backend.check_fit(ready.link, ready.model, tokens)
        return np.asarray(vector * tokens)
    except TooLongError:
        if len(text) < _LEAST_PIECE:
            raise EngineError(
                f"{ready.link} has no room for text. Raise its context length."
            ) from None
    middle = len(text) // 2
    cut = text.rfind(" ", middle // 2, middle) + 1 or middle
    return await _sum_of_pieces(ready, text[:cut]) + await _sum_of_pieces(ready, text[cut:])

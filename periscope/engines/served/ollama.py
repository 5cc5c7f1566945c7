"""Ollama: the 20 likeliest tokens, with its silent truncation turned off."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from periscope.engines.prompt import labels
from periscope.engines.protocol import Probe, Question
from periscope.engines.served import backend, scores
from periscope.engines.served.admission import Admission
from periscope.engines.served.backend import Model
from periscope.engines.served.controls import Controls
from periscope.engines.served.link import Json, Link

IN_FLIGHT = 2  # it runs one prompt at a time; the second is ready when that ends
_DEFAULT_CONTEXT = 4096  # Ollama's own on a small machine
_NORMAL_TOKEN = 1  # in GGUF's token types


@dataclass(frozen=True)
class Ollama:
    """One model on Ollama."""

    link: Link
    model: Model
    context: int
    admission: Admission

    @classmethod
    async def connect(cls, link: Link, digests: dict[str, str], wanted: str, window: int) -> Self:
        """Load the model, and take the context that Ollama gave it: any other forces a reload."""
        tagged = f"{wanted}:latest"
        name = backend.choose(link, list(digests), tagged if tagged in digests else wanted)
        load = {"model": name, "messages": []}
        await link.post("/api/chat", load, lambda reply: None, patient=True)
        contexts = await link.get(
            "/api/ps", lambda reply: {m["name"]: m["context_length"] for m in reply["models"]}
        )
        context = (contexts or {}).get(name) or _DEFAULT_CONTEXT
        model = Model(
            kind="Ollama",
            name=name,
            window=backend.lowered(context, window),
            in_flight=IN_FLIGHT,
            facts=["top_logprobs", digests[name]],  # the digest covers the template too
            pinned=True,
        )
        return cls(link, model, context, Admission(context))

    async def stamp(self) -> object:
        """Every model's digest."""
        return await list_digests(self.link)

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """Ask in turn. Ollama caches its last prompt only, so several questions go in alone."""
        async with self.admission.admit(self.context if len(questions) > 1 else 1):
            return [await self._score(span, question) for question in questions]

    async def _score(self, span: str, question: Question) -> Probe:
        def read(reply: Json) -> Probe:
            logprobs = scores.bounded(reply.get("logprobs"), labels(question))
            return Probe(logprobs, int(reply["prompt_eval_count"]))

        body = {
            "model": self.model.name,
            "messages": backend.messages(span, question),
            "stream": False,
            "think": False,
            "truncate": False,
            "shift": False,
            "logprobs": True,
            "top_logprobs": scores.TOP_K,
            "options": {"num_predict": 1, "temperature": 0, "num_ctx": self.context},
        }
        probe = await self.link.run("/api/chat", body, read)
        backend.check_fit(self.link, self.model, probe.tokens)
        return probe


async def list_controls(link: Link, name: str) -> Controls:
    """The control tokens in a model's vocabulary, and Ollama's own mark for an image."""

    def read(reply: Json) -> set[str]:
        told = reply.get("model_info") or {}
        tokens, types = (
            told.get(f"tokenizer.ggml.{key}") or [] for key in ("tokens", "token_type")
        )
        return {token for token, kind in zip(tokens, types, strict=False) if kind != _NORMAL_TOKEN}

    async def among(candidates: Sequence[str]) -> list[str]:
        listed = known or await Controls().among(candidates)
        return [found for found in candidates if found in listed or found.startswith("[img-")]

    known = await link.post("/api/show", {"model": name, "verbose": True}, read)
    return Controls(among)


async def list_digests(link: Link) -> dict[str, str] | None:
    """Each model's digest by name, or None if the server is not Ollama."""
    return await link.get(
        "/api/tags", lambda reply: {entry["name"]: entry["digest"] for entry in reply["models"]}
    )

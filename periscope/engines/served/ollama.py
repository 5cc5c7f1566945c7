"""Ollama: the 20 likeliest tokens, with its silent truncation turned off."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from periscope.engines.prompt import labels
from periscope.engines.protocol import Probe, Question
from periscope.engines.served import backend, opening, scores
from periscope.engines.served.admission import Admission
from periscope.engines.served.backend import Model
from periscope.engines.served.controls import Controls
from periscope.engines.served.link import Json, Link

IN_FLIGHT = 2  # it runs one prompt at a time; the second is ready when that ends
_DEFAULT_CONTEXT = 4096  # Ollama's own on a small machine
_NORMAL_TOKEN = 1  # in GGUF's token types
# In every request, the one that loads the model too: Ollama 0.30 reloads when `shift` changes.
_UNCUT = {"truncate": False, "shift": False}


@dataclass(frozen=True)
class Ollama:
    """One model on Ollama."""

    link: Link
    model: Model
    context: int
    admission: Admission
    controls: Controls

    @classmethod
    async def connect(cls, link: Link, digests: dict[str, str], wanted: str, window: int) -> Self:
        """Load the model, and take the context that Ollama gave it: any other forces a reload."""
        tagged = f"{wanted}:latest"
        name = backend.choose(link, list(digests), tagged if tagged in digests else wanted)
        shown = await link.post("/api/show", {"model": name, "verbose": True}, dict)
        if shown.get("capabilities") == ["embedding"]:
            raise backend.embedder_as_judge(link, name)
        load = {"model": name, "messages": [], **_UNCUT}
        await link.post("/api/chat", load, lambda reply: None, patient=True)
        contexts = await link.get(
            "/api/ps", lambda reply: {m["name"]: m["context_length"] for m in reply["models"]}
        )
        context = (contexts or {}).get(name) or _DEFAULT_CONTEXT
        # Ollama applies the template itself, so an open thinking block can be seen but not closed.
        sample = _chat(name, context, backend.TRIVIAL_SPAN, backend.TRIVIAL_QUESTIONS[0])
        prompt = await link.post("/api/chat", sample | {"_debug_render_only": True}, _rendered)
        opening.check_closed(link, prompt)
        model = Model(
            kind="Ollama",
            name=name,
            window=backend.lowered(context, window),
            in_flight=IN_FLIGHT,
            facts=["top_logprobs", digests[name]],  # the digest covers the template too
            pinned=True,
        )
        return cls(link, model, context, Admission(context), _controls(shown))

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

        body = _chat(self.model.name, self.context, span, question)
        probe = await self.link.run("/api/chat", body, read)
        backend.check_fit(self.link, self.model, probe.tokens)
        return probe


def _chat(name: str, context: int, span: str, question: Question) -> dict[str, Json]:
    return _UNCUT | {
        "model": name,
        "messages": backend.messages(span, question),
        "stream": False,
        "think": False,
        "logprobs": True,
        "top_logprobs": scores.TOP_K,
        "options": {"num_predict": 1, "temperature": 0, "num_ctx": context},
    }


def _rendered(reply: Json) -> str:
    return str(reply.get("_debug_info", {}).get("rendered_template", ""))


def _controls(shown: Json) -> Controls:
    """The control tokens in a model's vocabulary, and Ollama's own mark for an image."""
    told = shown.get("model_info") or {}
    tokens, types = (told.get(f"tokenizer.ggml.{key}") or [] for key in ("tokens", "token_type"))
    known = {token for token, kind in zip(tokens, types, strict=False) if kind != _NORMAL_TOKEN}

    async def among(candidates: Sequence[str]) -> list[str]:
        listed = known or await Controls().among(candidates)
        return [found for found in candidates if found in listed or found.startswith("[img-")]

    return Controls(among)


async def list_digests(link: Link) -> dict[str, str] | None:
    """Each model's digest by name, or None if the server is not Ollama."""
    return await link.get(
        "/api/tags", lambda reply: {entry["name"]: entry["digest"] for entry in reply["models"]}
    )

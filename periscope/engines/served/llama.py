"""llama-server: an equal bias on every label leaves only them, in their exact ratios."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from periscope.engines.prompt import labels
from periscope.engines.protocol import Probe, Question
from periscope.engines.served import backend, opening, scores
from periscope.engines.served.admission import Admission
from periscope.engines.served.backend import Model
from periscope.engines.served.link import Json, Link, UnsupportedError

IN_FLIGHT = 2  # one prompt fills the server's batch; the second is ready when it ends
_BIAS = 100


@dataclass(frozen=True)
class Llama:
    """One model on llama-server."""

    link: Link
    model: Model
    tokens: Mapping[str, int]
    admission: Admission
    lead_in: str
    """Follows every prompt, so that a label comes next."""

    @classmethod
    async def connect(cls, link: Link, entry: Json, window: int) -> Self:
        """Learn the model's file, template and labels."""
        name = entry["id"]
        props = await properties(link, name)
        if props is None:
            raise UnsupportedError(f"{link} hides /props.")
        sample = await _chat_text(link, name, backend.TRIVIAL_SPAN, backend.TRIVIAL_QUESTIONS[0])
        lead_in = await opening.lead_in(link, sample, partial(_likeliest, link, name, sample))
        sample += lead_in
        tokens = await backend.label_tokens(link, sample, partial(_tokenize, link, name))
        for question in backend.TRIVIAL_QUESTIONS:  # a probe's bias hides how unlikely labels are
            text = await _chat_text(link, name, backend.TRIVIAL_SPAN, question)
            top = await _top(link, name, await _prompt(link, name, text, lead_in))
            opening.check_share(link, (top.get(tokens[x], -math.inf) for x in labels(question)))
        model = Model(
            kind="llama-server",
            name=name,
            window=backend.lowered(props["n_ctx"], window),
            in_flight=IN_FLIGHT,
            facts=["logit_bias", props["model_path"], entry.get("meta"), sample, tokens],
        )
        # By default all slots share one window's worth of KV cache, and overfilling it is an error.
        return cls(link, model, tokens, Admission(props["n_ctx"]), lead_in)

    async def stamp(self) -> object:
        """The server's properties."""
        return await properties(self.link, self.model.name)

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """Ask in turn, so that each question finds the span in the slot that the last one left."""
        name = self.model.name
        texts = [await _chat_text(self.link, name, span, question) for question in questions]
        prompts = [await _prompt(self.link, name, text, self.lead_in) for text in texts]
        longest = max(map(len, prompts))
        backend.check_fit(self.link, self.model, longest)
        async with self.admission.admit(longest + 1):
            return [await self._score(*pair) for pair in zip(prompts, questions, strict=True)]

    async def _score(self, prompt: list[int], question: Question) -> Probe:
        wanted = [self.tokens[label] for label in labels(question)]

        def read(reply: Json) -> Probe:
            positions = reply.get("completion_probabilities")
            listed = positions[0]["top_probs"] if positions else []
            logprobs = {entry["id"]: _log(entry["prob"]) for entry in listed}
            return Probe(scores.exact(logprobs, wanted), len(prompt))

        body = {
            "model": self.model.name,
            "prompt": prompt,
            "n_predict": 1,
            "n_probs": len(wanted),
            "logit_bias": [[token, _BIAS] for token in wanted],
            "post_sampling_probs": True,
            "samplers": ["temperature"],
            "temperature": 1,
            "cache_prompt": True,
            "response_fields": ["completion_probabilities"],
        }
        return await self.link.run("/completion", body, read)


def _log(probability: float) -> float:
    return math.log(probability) if probability != 0 else -math.inf


async def _top(link: Link, name: str, prompt: list[int]) -> dict[int, float]:
    """The likeliest next tokens, with their log-probabilities as the model gives them."""

    def read(reply: Json) -> dict[int, float]:
        listed = reply["completion_probabilities"][0]["top_logprobs"]
        return {entry["id"]: scores.finite(entry["logprob"]) for entry in listed}

    body = {"model": name, "prompt": prompt, "n_predict": 1, "n_probs": scores.TOP_K}
    return await link.run("/completion", body | {"temperature": 0}, read)


async def _likeliest(link: Link, name: str, text: str, added: str) -> str:
    top = await _top(link, name, await _prompt(link, name, text, added))
    # By its number, because a completion spells a control token as nothing.
    body = {"model": name, "tokens": [max(top, key=top.__getitem__)]}
    return await link.post("/detokenize", body, lambda reply: str(reply["content"]))


async def properties(link: Link, name: str) -> dict[str, Json] | None:
    """What `/props` tells of a model, or None if it is hidden."""

    def read(reply: Json) -> dict[str, Json]:
        # The media marker is drawn afresh at each start, so it shows a restart.
        told = {key: reply.get(key) for key in ("model_path", "chat_template", "media_marker")}
        return told | {"n_ctx": int(reply["default_generation_settings"]["n_ctx"])}

    return await link.get("/props", read, model=name)


async def _chat_text(link: Link, name: str, span: str, question: Question) -> str:
    body = {"model": name, "messages": backend.messages(span, question), **backend.NO_THINKING}
    return await link.post("/apply-template", body, lambda reply: str(reply["prompt"]))


async def _prompt(link: Link, name: str, text: str, added: str) -> list[int]:
    tokenize = partial(_tokenize, link, name)
    return await (opening.before_label(tokenize, text + added) if added else tokenize(text))


async def _tokenize(link: Link, name: str, text: str) -> list[int]:
    body = {"model": name, "content": text, "add_special": True}
    return await link.post("/tokenize", body, lambda reply: list(reply["tokens"]))

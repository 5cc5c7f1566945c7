"""vLLM: exact label log-probabilities, and one computation of a span for all its questions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from periscope.engines.prompt import labels
from periscope.engines.protocol import Probe, Question
from periscope.engines.served import backend, opening, scores
from periscope.engines.served.admission import Admission
from periscope.engines.served.backend import Model
from periscope.engines.served.link import Json, Link, gather

IN_FLIGHT = 16  # a replica; that many chunks of 500 tokens fill a batch of 8,192
_BATCH = 16  # questions in one request
# The rest is for other clients, and for the state that a hybrid model keeps for each request.
_KV_SHARE = 0.5


@dataclass(frozen=True)
class Metrics:
    """What `/metrics` tells of the server. The defaults are for one that hides it."""

    started: str = ""
    kv_tokens: int = 0
    block: int = 16
    unit: int = 16
    """The step at which a prefix is reused: the block, or less with `--prefix-match-unit`."""
    caches_prefixes: bool = True
    replicas: int = 1
    addressable: bool = False
    """Whether a request can name its replica: not when this server is one node of several."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read Prometheus text, in which each replica has one line of cache settings."""
        started = "".join(re.findall(r"^process_start_time_seconds (\S+)", text, re.MULTILINE))
        lines = re.findall(r"^vllm:cache_config_info\{(.*)\}", text, re.MULTILINE)
        configs = [dict(re.findall(r'(\w+)="([^"]*)"', line)) for line in lines]
        if not configs:
            return cls(started)
        numbers = {key: int(value) for key, value in configs[0].items() if value.isdecimal()}
        block = numbers.get("block_size", cls.block)
        ranks = {config.get("engine", "0") for config in configs}
        return cls(
            started=started,
            kv_tokens=numbers.get("kv_cache_size_tokens", numbers.get("num_gpu_blocks", 0) * block),
            block=block,
            unit=numbers.get("prefix_match_unit", block),
            caches_prefixes=configs[0].get("enable_prefix_caching") != "False",
            replicas=len(ranks),
            addressable=len(ranks) > 1 and ranks == set(map(str, range(len(ranks)))),
        )


@dataclass(frozen=True)
class Vllm:
    """One model on a vLLM server."""

    link: Link
    model: Model
    metrics: Metrics
    tokens: Mapping[str, int]
    admission: Admission
    lead_in: Sequence[int]
    """Tokens that follow every prompt, so that a label comes next."""

    @classmethod
    async def connect(cls, link: Link, entry: Json, window: int) -> Self:
        """Learn the model's template and labels, and the server's size."""
        name = entry["id"]
        sample = await _chat_tokens(link, name, backend.TRIVIAL_SPAN, backend.TRIVIAL_QUESTIONS[0])
        body = {"model": name, "tokens": sample}
        text = await link.post("/detokenize", body, lambda reply: str(reply["prompt"]))
        added = await opening.lead_in(link, text, partial(_likeliest, link, name, sample))
        tokenize = partial(_text_tokens, link, name)
        lead_in = await opening.before_label(tokenize, added)
        tokens = await backend.label_tokens(link, text + added, tokenize)
        # Not from the list of models, which gives no length for a LoRA adapter.
        body = {"model": name, "prompt": text}
        limit = await link.post("/tokenize", body, lambda reply: int(reply["max_model_len"]))
        metrics = await link.get("/metrics", Metrics.parse) or Metrics()
        model = Model(
            kind="vLLM",
            name=name,
            window=backend.lowered(limit, window),
            in_flight=IN_FLIGHT * metrics.replicas,
            facts=["logprob_token_ids", entry.get("root"), sample + lead_in, tokens],
        )
        capacity = int(metrics.kv_tokens * _KV_SHARE) or limit
        return cls(link, model, metrics, tokens, Admission(capacity, metrics.replicas), lead_in)

    async def stamp(self) -> object:
        """When the server started, since other weights need a restart; or else its models."""
        if self.metrics.started:
            return await self.link.get("/metrics", Metrics.parse)
        return await backend.list_models(self.link)

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """Compute the shared prefix, then ask the questions while it is still in the cache."""
        chats = await gather(
            partial(_chat_tokens, self.link, self.model.name, span, question)
            for question in questions
        )
        prompts = [[*chat, *self.lead_in] for chat in chats]
        backend.check_fit(self.link, self.model, max(map(len, prompts)))
        several = len(prompts) > 1 and self.metrics.caches_prefixes
        shared = backend.shared_length(prompts) if several else 0
        size = shared + sum(len(ids) - shared + self.metrics.block for ids in prompts[:_BATCH])
        async with self.admission.admit(size) as replica:
            # A lone question is left to vLLM's balancer, which also sees other clients.
            pin = several and self.metrics.addressable
            headers = {"X-data-parallel-rank": str(replica)} if pin else {}
            if reusable := shared - shared % self.metrics.unit:
                # A hybrid model can resume only at the last step before an earlier prompt's end.
                # Whatever lies past that step is computed again for each question.
                body = self._body([prompts[0][: reusable + 1]])
                await self.link.run("/v1/completions", body, lambda reply: None, headers)
            probes = []
            for start in range(0, len(prompts), _BATCH):
                batch = slice(start, start + _BATCH)
                probes += await self._score(prompts[batch], questions[batch], headers)
            return probes

    async def _score(
        self, prompts: list[list[int]], questions: Sequence[Question], headers: Mapping[str, str]
    ) -> list[Probe]:
        wanted = [[self.tokens[label] for label in labels(question)] for question in questions]

        def read(reply: Json) -> list[Probe]:
            choices = sorted(reply["choices"], key=lambda choice: choice["index"])
            return [
                Probe(scores.exact(_listed(choice), [f"token_id:{i}" for i in ids]), len(prompt))
                for choice, ids, prompt in zip(choices, wanted, prompts, strict=True)
            ]

        body = self._body(prompts) | {
            "logprobs": 0,
            "logprob_token_ids": sorted({token for ids in wanted for token in ids}),
            "return_tokens_as_token_ids": True,
        }
        return await self.link.run("/v1/completions", body, read, headers)

    def _body(self, prompts: list[list[int]]) -> dict[str, Json]:
        return {"model": self.model.name, "prompt": prompts, "max_tokens": 1, "temperature": 0}


def _listed(choice: Json) -> Json:
    positions = (choice.get("logprobs") or {}).get("top_logprobs")
    return positions[0] or {} if positions else {}


async def _likeliest(link: Link, name: str, prompt: list[int], added: str) -> str:
    ids = prompt + await opening.before_label(partial(_text_tokens, link, name), added)
    body = {"model": name, "prompt": [ids], "max_tokens": 1, "temperature": 0}
    body["skip_special_tokens"] = False
    return await link.run("/v1/completions", body, lambda reply: str(reply["choices"][0]["text"]))


async def _chat_tokens(link: Link, name: str, span: str, question: Question) -> list[int]:
    body = {"model": name, "messages": backend.messages(span, question), **backend.NO_THINKING}
    return await link.post("/tokenize", body, lambda reply: list(reply["tokens"]))


async def _text_tokens(link: Link, name: str, text: str) -> list[int]:
    body = {"model": name, "prompt": text, "add_special_tokens": False}
    return await link.post("/tokenize", body, lambda reply: list(reply["tokens"]))

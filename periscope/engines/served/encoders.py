"""What rerankers and embedders share on vLLM and llama-server: both read a text in one pass."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from periscope.engines.protocol import TooLongError
from periscope.engines.served import backend, llama, vllm
from periscope.engines.served.backend import Model
from periscope.engines.served.faults import BROKEN, FaultError
from periscope.engines.served.link import Json, Link, UnsupportedError

KINDS = {"vllm": "vLLM", "llamacpp": "llama-server"}
"""By `owned_by` in the list of models."""
_ASSUMED_WINDOW = 512  # BERT's, and llama-server's default physical batch
_LLAMA_SLOTS = 4  # its default, and they share a batch

Role = Literal["reranker", "embedder", "language model"]
Vectors = NDArray[np.float32]


async def role(link: Link, entry: Json) -> Role:
    """What a model is served as, by the requests that it takes."""
    tests: list[tuple[Role, Callable[[], Awaitable[object]]]] = [
        ("embedder", lambda: embeddings(link, entry["id"], ["a"])),
        ("reranker", lambda: rerank(link, entry["id"], "a", "a")),
    ]
    # vLLM also reranks with an embedder, and llama-server also embeds with a reranker.
    for name, request in tests if entry["owned_by"] == "vllm" else reversed(tests):
        try:
            await request()
        except UnsupportedError:
            continue
        return name
    return "language model"


async def rerank(
    link: Link, name: str, query: str, text: str, check: Callable[[Json], float] = float
) -> tuple[float, int]:
    """A pair's score, before vLLM's sigmoid, and its tokens."""

    def read(reply: Json) -> tuple[float, int]:
        return check(reply["results"][0]["relevance_score"]), _tokens(reply)

    body = {"model": name, "query": query, "documents": [text], "use_activation": False}
    return await link.run("/v1/rerank", body, read)


async def embeddings(link: Link, name: str, texts: Sequence[str]) -> tuple[Vectors, int]:
    """Each text's unit vector, and the tokens of them all."""

    def read(reply: Json) -> tuple[Vectors, int]:
        given = {item["index"]: item["embedding"] for item in reply["data"]}
        vectors = np.array([given[index] for index in range(len(texts))], np.float32)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not (np.isfinite(lengths).all() and lengths.all()):
            raise FaultError(BROKEN, "a vector is zero, or is not numbers")
        return vectors / lengths, _tokens(reply)

    return await link.run("/v1/embeddings", {"model": name, "input": texts}, read)


async def describe(
    link: Link, entry: Json, window: int, read: Callable[[str], Awaitable[object]]
) -> Model:
    """What the server tells of a model. `read` puts one text to it."""
    meta = entry.get("meta") or {}
    limit = entry.get("max_model_len") or meta.get("n_ctx") or _ASSUMED_WINDOW
    if entry["owned_by"] == "vllm":
        metrics = await link.get("/metrics", vllm.Metrics.parse) or vllm.Metrics()
        in_flight = vllm.IN_FLIGHT * metrics.replicas
    else:
        in_flight = _LLAMA_SLOTS
        try:  # a text must also fit one physical batch, whose size only the refusal tells
            await read("a " * (limit + 1))
        except TooLongError as refusal:
            limit = min([limit, *map(int, re.findall(r"batch size: (\d+)", str(refusal)))])
    facts = [entry.get("root"), {key: meta[key] for key in meta.keys() - {"n_ctx"}}]
    kind = KINDS[entry["owned_by"]]
    return Model(
        kind, entry["id"], backend.lowered(limit, window), in_flight, facts, generative=False
    )


async def stamp(link: Link, entry: Json) -> object:
    """As `Backend.stamp`."""
    if entry["owned_by"] == "vllm":
        metrics = await link.get("/metrics", vllm.Metrics.parse)
        told: object = metrics and metrics.started
    else:
        told = await llama.properties(link, entry["id"])
    return told or await backend.list_models(link)


def _tokens(reply: Json) -> int:
    return int(reply["usage"]["prompt_tokens"])

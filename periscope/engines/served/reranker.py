"""A reranker on vLLM or llama-server as judge. Its logit is the log-odds of relevance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from periscope.engines.protocol import ENGLISH_VOCABULARY, Probe, Question
from periscope.engines.served import backend, encoders, scores
from periscope.engines.served.backend import Model
from periscope.engines.served.faults import UNSCORED, FaultError
from periscope.engines.served.link import Json, Link, UnsupportedError
from periscope.errors import EngineError

_IRRELEVANT_SPAN = "Interest rates fell in March."
_WORDPIECE = 3  # llama.cpp's number for BERT's kind of vocabulary
_NEARLY_ONE = 1 - 2**-25  # a probability above this is 1 in float32


@dataclass(frozen=True)
class Reranker:
    """One cross-encoder. It judges relevance only, so a question's options are not read."""

    link: Link
    model: Model
    entry: Json
    gives_probabilities: bool
    """As llama-server does for Qwen3's rerankers, where it gives others' logits."""

    @classmethod
    async def connect(cls, link: Link, entry: Json, window: int) -> Self:
        """Check that the model tells relevance, and learn its scale, window and vocabulary."""
        name = entry["id"]
        if (entry.get("meta") or {}).get("vocab_type") == _WORDPIECE:
            raise EngineError(
                f"{link} would give wrong scores with {name}: llama-server does not tell a BERT "
                "reranker where the question ends. Serve an XLM-RoBERTa one, such as "
                "bge-reranker-v2-m3; or run this one on vLLM, or without PERISCOPE_URL."
            )
        ask = partial(encoders.rerank, link, name, backend.TRIVIAL_QUESTIONS[0].text)
        (high, _), (low, _) = await ask(backend.TRIVIAL_SPAN), await ask(_IRRELEVANT_SPAN)
        gives_probabilities = 0 <= low <= high <= 1
        if not high - low > (0.1 if gives_probabilities else 0):
            raise EngineError(
                f"{link} scores an answer {high:.3g} and an unrelated text {low:.3g} with {name}. "
                "Serve a reranker whose file includes its scoring head."
            )
        model = await encoders.describe(link, entry, window, ask)
        english_only = await _has_english_vocabulary(link, entry)
        model = replace(model, english_only=english_only)
        return cls(link, model, entry, gives_probabilities)

    async def stamp(self) -> object:
        """Changes when the server restarts."""
        return await encoders.stamp(self.link, self.entry)

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """One pair for each question. Both servers refuse a pair that does not fit."""
        return [await self._score(span, question) for question in questions]

    async def _score(self, span: str, question: Question) -> Probe:
        name = self.model.name
        logit, tokens = await encoders.rerank(self.link, name, question.text, span, self._logit)
        backend.check_fit(self.link, self.model, tokens)
        return Probe((-float(np.logaddexp(0, -logit)), -float(np.logaddexp(0, logit))), tokens)

    def _logit(self, given: Json) -> float:
        score = scores.finite(given)
        if not self.gives_probabilities:
            return score
        if not 0 <= score <= 1:
            raise FaultError(UNSCORED, f"a probability is {score}")
        return math.log(score) - math.log1p(-min(score, _NEARLY_ONE)) if score else scores.FLOOR


async def _has_english_vocabulary(link: Link, entry: Json) -> bool:
    """llama-server tells the vocabulary's size. vLLM spells a token beyond its end as nothing."""
    if size := (entry.get("meta") or {}).get("n_vocab"):
        return bool(size < ENGLISH_VOCABULARY)
    body = {"model": entry["id"], "tokens": [ENGLISH_VOCABULARY]}
    try:
        return await link.post("/detokenize", body, lambda reply: not reply["prompt"])
    except UnsupportedError:
        return False

"""A BERT cross-encoder as judge. Its one logit is already the log-odds of relevance."""

from typing import Any

import numpy as np
from tokenizers import Tokenizer

from periscope.engines.embedded.runtime import Runtime, positions
from periscope.engines.protocol import Probe, Question, TooLongError
from periscope.errors import EngineError


class CrossEncoder:
    method = "question, span"

    def __init__(self, runtime: Runtime) -> None:
        head = runtime.folder / "head.npy"
        self._head = np.load(head) if head.exists() else np.empty(0)
        if len(self._head) != runtime.config["hidden_size"] + 1:
            raise EngineError(f"{runtime.name} is no cross-encoder. Change PERISCOPE_MODEL.")
        self.window = positions(config := runtime.config)
        # MiniLM-L6 does 5,000 on an AVX2 core, and time grows with the layers' weights.
        size = config["num_hidden_layers"] * config["hidden_size"] ** 2
        self.tokens_per_core_second = 5000 * (6 * 384**2) / size

    def score(self, span: str, question: Question, tokenizer: Tokenizer, model: Any) -> Probe:
        """Yes and No, for the span's relevance."""
        encoding = tokenizer.encode(question.text, span)
        if len(encoding) > self.window:
            raise TooLongError
        output = model.forward_batch([encoding.ids], token_type_ids=[encoding.type_ids])
        logit = float(np.asarray(output.pooler_output)[0] @ self._head[:-1] + self._head[-1])
        return Probe(
            (-float(np.logaddexp(0, -logit)), -float(np.logaddexp(0, logit))), len(encoding)
        )

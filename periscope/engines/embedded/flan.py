"""A flan-t5 model as judge or reader, read at its first answer token."""

from typing import Any

import numpy as np
from tokenizers import Tokenizer

from periscope.engines.embedded.runtime import Runtime
from periscope.engines.prompt import labels, lettered
from periscope.engines.protocol import Probe, Question, TooLongError

# In the styles that the models were tuned on. They keep no prefix, so the order is free.
_RELEVANCE = (
    "Question: {question}\nDocument: {span}\nDoes the document contain the answer to the question?"
)
_CHOICE = "{span}\n\nQuestion: {question}\nOptions:\n{options}\nAnswer with the letter:"
_OPEN = "{span}\n\nQuestion: {question}\nAnswer:"


def prompt(span: str, question: Question) -> str:
    """The encoder's input."""
    if question.direct and question.options:
        return _OPEN.format(span=span, question=question.text)
    if question.direct:
        return f"{span}\n\n{question.text}"
    if not question.options:
        return _RELEVANCE.format(span=span, question=question.text)
    options = "\n".join(f"({letter}) {option}" for letter, option in lettered(question))
    return _CHOICE.format(span=span, question=question.text, options=options)


class Flan:
    method = repr((_RELEVANCE, _CHOICE, _OPEN))
    window = 900  # trained on 512 tokens, and still sound at about 800 of text
    # Positions are relative, so nothing breaks at the window's edge. This leaves room for text
    # that its tokenizer finds longer than the ruler does.
    _LIMIT = 1350

    def __init__(self, runtime: Runtime) -> None:
        # flan-t5-base does 450 on an AVX2 core, and time grows with the weights.
        size = runtime.config["d_model"] * runtime.config["d_ff"] * runtime.config["num_layers"]
        self.tokens_per_core_second = 450 * (768 * 2048 * 12) / size

    def score(self, span: str, question: Question, tokenizer: Tokenizer, model: Any) -> Probe:
        """Each label's log-probability, or the mean of the one option's own tokens."""

        def pieces(text: str) -> list[str]:
            return [tokenizer.id_to_token(token) or "" for token in tokenizer.encode(text).ids]

        source = pieces(prompt(span, question))
        if len(source) > self._LIMIT:
            raise TooLongError
        if question.direct and question.options:
            target = pieces(question.options[0])[:-1]
            scored = model.score_batch([source], [target], max_input_length=0)[0]
            return Probe((float(np.mean(scored.log_probs)),), len(source) + len(target))
        result = model.translate_batch(
            [source], beam_size=1, max_decoding_length=1, min_decoding_length=0,
            max_input_length=0, return_logits_vocab=True,
        )[0]  # fmt: skip
        logits = np.asarray(result.logits[0][0], np.float64).ravel()
        total = logits.max() + np.log(np.exp(logits - logits.max()).sum())
        words = labels(question) if question.options else ("yes", "no")
        chosen = logits[[tokenizer.encode(word).ids[0] for word in words]]
        return Probe(tuple((chosen - total).tolist()), len(source))

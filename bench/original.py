"""Score inputs with a model as published, in fp32 PyTorch. Needs only torch and transformers.

Reads a JSON list on stdin: [question, span] pairs for a cross-encoder, or prompts for flan-t5.
Takes the model's name and some batch sizes. Prints each input's log-odds, and the tokens a second
at the best size.
"""

import json
import sys
import time
from typing import Any

import torch
import transformers


def main(name: str, sizes: list[int]) -> None:
    """Score the inputs."""
    inputs = [item if isinstance(item, str) else tuple(item) for item in json.load(sys.stdin)]
    t5 = isinstance(inputs[0], str)
    kind = "AutoModelForSeq2SeqLM" if t5 else "AutoModelForSequenceClassification"
    model = getattr(transformers, kind).from_pretrained(name, dtype=torch.float32).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    lengths = [len(ids) for ids in tokenizer(inputs)["input_ids"]]
    order = sorted(range(len(inputs)), key=lengths.__getitem__)  # so that little is padded

    def score(batch: list[Any]) -> list[float]:
        encoded = tokenizer(batch, padding=True, return_tensors="pt")
        if not t5:
            return list(model(**encoded).logits[:, 0].tolist())
        start = torch.zeros((len(batch), 1), dtype=torch.long)
        logits = model(**encoded, decoder_input_ids=start).logits[:, 0]
        yes, no = (tokenizer.encode(word)[0] for word in ("yes", "no"))
        return list((logits[:, yes] - logits[:, no]).tolist())

    scores: dict[int, float] = {}
    seconds = []
    with torch.inference_mode():
        for size in sizes:
            started = time.perf_counter()
            for first in range(0, len(order), size):
                batch = order[first : first + size]
                scores.update(zip(batch, score([inputs[n] for n in batch]), strict=True))
            seconds.append(time.perf_counter() - started)
    listed = [scores[n] for n in range(len(inputs))]
    print(json.dumps({"scores": listed, "tokens_per_second": sum(lengths) / min(seconds)}))


if __name__ == "__main__":
    main(sys.argv[1], [int(size) for size in sys.argv[2:]])

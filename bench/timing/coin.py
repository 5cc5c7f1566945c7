"""`python -m bench.timing.coin FOLDER`: write a judge that tosses a coin, for vLLM to serve.

It has SmolLM2's tokenizer and template, and one small layer of random weights. So vLLM counts the
same tokens as for a real model, and a CPU gets through them in minutes.
"""

import json
import shutil
import sys
from pathlib import Path
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from periscope import hub

_SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
_WIDTH = 64


def write(folder: Path) -> None:
    """The first dimension lifts every label. The others carry whichever token is attended to."""
    source = hub.snapshot(_SOURCE, print)
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(source / name, folder / name)
    config = json.loads((source / "config.json").read_bytes())
    config |= dict.fromkeys(("hidden_size", "intermediate_size", "head_dim"), _WIDTH)
    config |= dict.fromkeys(("num_hidden_layers", "num_attention_heads", "num_key_value_heads"), 1)
    config["tie_word_embeddings"] = False
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")

    random, square = np.random.default_rng(0), (_WIDTH, _WIDTH)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    vocabulary = tokenizer.get_vocab()
    labels = [vocabulary[label] for label in ("Yes", "No", *ascii_uppercase)]
    embeddings = random.normal(size=(config["vocab_size"], _WIDTH))
    embeddings[tokenizer.encode("\n").ids] = 0  # it ends every prompt, and would decide every toss
    head = np.zeros_like(embeddings)
    head[labels] = random.normal(scale=0.3, size=(len(labels), _WIDTH))
    embeddings[:, 0], head[labels, 0] = 4, 4
    layer: dict[str, NDArray[np.float64]] = {}
    layer |= {f"self_attn.{x}_proj": random.normal(size=square) for x in "qk"}
    layer |= {f"self_attn.{x}_proj": np.eye(_WIDTH) for x in "vo"}
    layer |= {f"mlp.{x}_proj": np.zeros(square) for x in ("gate", "up", "down")}
    layer |= {f"{x}_layernorm": np.ones(_WIDTH) for x in ("input", "post_attention")}
    tensors = {f"model.layers.0.{name}": values for name, values in layer.items()}
    tensors |= {"model.embed_tokens": embeddings, "model.norm": np.ones(_WIDTH), "lm_head": head}
    weights = {f"{name}.weight": values.astype(np.float32) for name, values in tensors.items()}
    save_file(weights, folder / "model.safetensors")


if __name__ == "__main__":
    write(Path(sys.argv[1]))

"""Turn a Hugging Face checkpoint into an int8 CTranslate2 model, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from numpy.typing import NDArray
from safetensors import safe_open

from periscope.engines.embedded.runtime import positions
from periscope.engines.embedded.smoothing import Weights, smoothed
from periscope.engines.embedded.tokenizer import load_tokenizer


def convert(source: Path, target: Path) -> None:
    """Write the BERT, XLM-RoBERTa or T5 checkpoint in `source` to `target`."""
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    checkpoint = source / "model.safetensors"
    with safe_open(checkpoint, "numpy") as file:
        names = {_as_in_bert(name): name for name in file.keys()}  # noqa: SIM118

    def weights(name: str) -> NDArray[np.float32]:
        # Opened for each tensor, so that the pages already read do not stay resident.
        with safe_open(checkpoint, "numpy") as file:
            return np.asarray(file.get_tensor(names[name]), np.float32)

    tokenizer = load_tokenizer(source)
    vocabulary = [tokenizer.id_to_token(i) or f"<unused {i}>" for i in range(config["vocab_size"])]
    spec = (_t5 if config["model_type"] == "t5" else _bert)(config, weights, vocabulary)
    spec.validate()
    spec.optimize()
    spec.save(str(target))
    if "classifier.weight" in names:
        head = np.append(weights("classifier.weight"), weights("classifier.bias"))
        np.save(target / "head.npy", head)


def _as_in_bert(name: str) -> str:
    """RoBERTa's head has the same two layers as BERT's, under other names."""
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace("classifier.dense", "pooler.dense").replace(".out_proj", "")


def _int8(layer: Any, weights: Weights, *names: str, bias: bool = False) -> None:
    """Fill a layer with the named matrices, stacked. Rounding as we read saves a gigabyte."""
    matrix = np.concatenate([weights(f"{name}.weight") for name in names])
    scale = 127 / np.maximum(np.abs(matrix).max(axis=1), np.float32(1e-12))
    layer.weight = np.rint(matrix * scale[:, None]).astype(np.int8)
    layer.weight_scale = scale
    if bias:
        layer.bias = np.concatenate([weights(f"{name}.bias") for name in names])


def _bert(config: dict[str, Any], weights: Weights, vocabulary: list[str]) -> Any:
    def linear(layer: Any, *names: str) -> None:
        _int8(layer, weights, *names, bias=True)

    def norm(layer: Any, name: str) -> None:
        layer.gamma = weights(f"{name}.LayerNorm.weight")
        layer.beta = weights(f"{name}.LayerNorm.bias")

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=specs.EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    _int8(encoder.embeddings[0], weights, "embeddings.word_embeddings")
    _int8(encoder.embeddings[1], weights, "embeddings.token_type_embeddings")
    all_positions = weights("embeddings.position_embeddings.weight")
    encoder.position_encodings.encodings = all_positions[-positions(config) :]
    norm(encoder.layernorm_embedding, "embeddings")
    for index, layer in enumerate(encoder.layer):
        at = f"encoder.layer.{index}"
        attention = layer.self_attention
        linear(
            attention.linear[0], *(f"{at}.attention.self.{p}" for p in ("query", "key", "value"))
        )
        linear(attention.linear[1], f"{at}.attention.output.dense")
        norm(attention.layer_norm, f"{at}.attention.output")
        linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{at}.output.dense")
        norm(layer.ffn.layer_norm, f"{at}.output")
    spec = specs.TransformerEncoderModelSpec(encoder, pooling_layer=True)
    linear(spec.pooler_dense, "pooler.dense")
    spec.register_vocabulary(vocabulary)
    spec.config.unk_token = "[UNK]" if "[UNK]" in vocabulary else "<unk>"
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    return spec


def _t5(config: dict[str, Any], weights: Weights, vocabulary: list[str]) -> Any:
    weights = smoothed(weights, config["num_decoder_layers"])
    spec = specs.TransformerSpec.from_config(
        (config["num_layers"], config["num_decoder_layers"]),
        config["num_heads"],
        activation=specs.Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )

    def attend(attention: Any, at: str, kind: str, *groups: str) -> None:
        attention.queries_scale = 1.0
        attention.layer_norm.gamma = weights(f"{at}.layer_norm.weight")
        for layer, group in zip(attention.linear, groups, strict=True):
            _int8(layer, weights, *(f"{at}.{kind}.{part}" for part in group))

    for name, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.scale_embeddings = False
        stack.layer_norm.gamma = weights(f"{name}.final_layer_norm.weight")
        _int8(stack.embeddings[0] if name == "encoder" else stack.embeddings, weights, "shared")
        bias = weights(f"{name}.block.0.layer.0.SelfAttention.relative_attention_bias.weight")
        distance = np.int32(config.get("relative_attention_max_distance", 128))
        for index, layer in enumerate(stack.layer):
            at = f"{name}.block.{index}.layer"
            attend(layer.self_attention, f"{at}.0", "SelfAttention", "qkv", "o")
            layer.self_attention.relative_attention_bias = bias
            layer.self_attention.relative_attention_max_distance = distance
            if name == "decoder":
                attend(layer.attention, f"{at}.1", "EncDecAttention", "q", "kv", "o")
            at += ".2" if name == "decoder" else ".1"
            layer.ffn.layer_norm.gamma = weights(f"{at}.layer_norm.weight")
            _int8(layer.ffn.linear_0, weights, f"{at}.DenseReluDense.wi_0")
            _int8(layer.ffn.linear_0_noact, weights, f"{at}.DenseReluDense.wi_1")
            _int8(layer.ffn.linear_1, weights, f"{at}.DenseReluDense.wo")
    _int8(spec.decoder.projection, weights, "lm_head")
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.config.bos_token = spec.config.decoder_start_token = "<pad>"
    return spec

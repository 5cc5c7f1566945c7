"""Which model, window and cache fit a card's free memory. All of it is arithmetic."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from periscope.engines.served.gpus import Gpu

GIB = 2**30
_UNIT = 64  # tokens: vLLM's usual block, and the step at which Qwen3.5's kernels save a state
_WINDOWS_CACHED = 2  # one span is read while another's questions are asked
# Qwen3.5 has three layers with a state for each with attention, and a running request holds three
# copies of a state: the one that it resumed from, a checkpoint, and the current one.
_STATE_BLOCKS = 9
_LOADED = 1.04  # memory over the weights' size; vLLM's logs show 1.02 for Qwen3.5-4B
_RUNTIME = GIB  # an allowance for CUDA's context, the kernels and their workspaces
_BATCH_TOKEN = GIB // 8192  # an allowance for activations
_BFLOAT16 = 8.0  # the compute capability from which a card has the weights' number format


@dataclass(frozen=True)
class Shape:
    """What a model takes of memory, in bytes."""

    weights: int
    token: int
    """The keys and values of one token."""
    longest: int
    """The longest window, in tokens."""
    block: int = _UNIT
    """Tokens in a block of the cache."""
    hybrid: bool = False
    """Whether some layers keep a state in place of keys and values."""

    @classmethod
    def of(cls, config: Mapping[str, Any], weights: int) -> Self | None:
        """From a `config.json`. None unless it is that of a language model in a familiar form."""
        try:
            if not config["architectures"][0].endswith(("CausalLM", "ConditionalGeneration")):
                return None
            text = config.get("text_config", config)
            heads, layers = text["num_attention_heads"], text["num_hidden_layers"]
            width = text.get("head_dim") or text["hidden_size"] // heads
            token = 2 * 2 * (text.get("num_key_value_heads") or heads) * width  # in one layer
            longest = int(text["max_position_embeddings"])
            if not text["model_type"].startswith("qwen3_5"):
                return cls(weights, token * layers, longest)
            # vLLM makes a block large enough for a layer's state: float32 matrices, and the last
            # inputs of a convolution.
            keys = text["linear_num_key_heads"] * text["linear_key_head_dim"]
            values = text["linear_num_value_heads"] * text["linear_value_head_dim"]
            inputs = 2 * (2 * keys + values) * (text["linear_conv_kernel_dim"] - 1)
            state = 4 * values * text["linear_key_head_dim"] + inputs
            block = _UNIT * math.ceil(state / token / _UNIT)
            token *= text["layer_types"].count("full_attention")
            return cls(weights, token, longest, block, hybrid=True)
        except AttributeError, LookupError, TypeError, ValueError:
            return None


# Best first. The weights are the language model's parameters in bfloat16; the rest is what
# `Shape.of` makes of each one's configuration, which is needed here before any download.
MODELS = {
    "Qwen/Qwen3.5-4B": Shape(2 * 4_205_751_296, 32_768, 262_144, 576, hybrid=True),
    "Qwen/Qwen3.5-2B": Shape(2 * 1_881_825_088, 12_288, 262_144, 576, hybrid=True),
}


@dataclass(frozen=True)
class Size:
    """How much a server takes on."""

    window: int
    requests: int
    batch: int


# Largest first. The grid reads over a million tokens as one tile in the first window, so a longer
# one would only hold memory.
SIZES = (Size(32_768, 16, 8192), Size(16_384, 8, 4096), Size(8192, 4, 2048))
MEMORY_FLAGS = (
    "--max-model-len",
    "--max-num-seqs",
    "--max-num-batched-tokens",
    "--kv-cache-memory-bytes",
    "--gpu-memory-utilization",
)
# Where nothing is worked out, vLLM takes the whole card and fits the window to it.
UNSIZED = ("--max-model-len=auto", f"--max-num-seqs={SIZES[0].requests}")


@dataclass(frozen=True)
class Fit:
    """A model at one size on one card."""

    model: str
    shape: Shape
    size: Size
    gpu: Gpu

    @property
    def window(self) -> int:
        """In tokens."""
        return min(self.size.window, self.shape.longest)

    @property
    def cache(self) -> int:
        """The bytes of the KV cache. Each request has a block of its own, and vLLM keeps one."""
        shape = self.shape
        spans = _WINDOWS_CACHED * math.ceil(self.window / shape.block)
        requests = self.size.requests * (1 + _STATE_BLOCKS * shape.hybrid)
        return (spans + requests + 1) * shape.block * shape.token

    @property
    def need(self) -> int:
        """The bytes that must be free."""
        working = _RUNTIME + self.size.batch * _BATCH_TOKEN
        return int(self.shape.weights * _LOADED) + self.cache + working

    @property
    def flags(self) -> list[str]:
        """For `vllm serve`."""
        # The share limits nothing once the cache has a size, but vLLM refuses to start unless so
        # much of the card is free, and would ask for 0.92.
        share = max(100 * (self.shape.weights + self.cache) // self.gpu.total, 1) / 100
        values = self.window, self.size.requests, self.size.batch, self.cache, share
        return [f"{flag}={value}" for flag, value in zip(MEMORY_FLAGS, values, strict=True)]


def fit(gpus: Sequence[Gpu], models: Mapping[str, Shape] = MODELS) -> Fit | None:
    """The first model that fits a card, at the largest size that does, on the freest such card."""
    cards = sorted([*filter(_is_recent, gpus)] or gpus, key=lambda gpu: -gpu.free)
    fits = (Fit(*model, size, gpu) for model in models.items() for size in SIZES for gpu in cards)
    return next((each for each in fits if each.need <= each.gpu.free), None)


def lack(gpus: Sequence[Gpu], models: Mapping[str, Shape] = MODELS) -> str:
    """Why none of the models can be expected to start. Empty if one can."""
    if not gpus:
        return "nvidia-smi does not tell the GPU's free memory"
    gpu = max(gpus, key=lambda gpu: (_is_recent(gpu), gpu.free))
    if not _is_recent(gpu):
        return f"the {gpu.name} is too old to compute in bfloat16"
    if fit(gpus, models):
        return ""
    least = Fit(*[*models.items()][-1], SIZES[-1], gpu)
    free, need = math.floor(10 * gpu.free / GIB) / 10, math.ceil(10 * least.need / GIB) / 10
    return f"the {gpu.name} has {free} GiB free, and {least.model} needs {need}"


def prefix_flags(shape: Shape | None) -> list[str]:
    """Let a hybrid model resume inside a block, which is longer than a chunk. Others refuse it."""
    return [f"--prefix-match-unit={_UNIT}"] if shape and shape.hybrid else []


def _is_recent(gpu: Gpu) -> bool:
    return gpu.capability >= _BFLOAT16

"""Take `vllm serve` arguments for Qwen3.5 through vLLM's own start, with no weights and no GPU.

Its parser, configuration checks, layers, cache planner and scheduler run; nothing is computed.
Reads a JSON list of cases, and writes a list of results to the file that is named.
"""

import json
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from unittest.mock import MagicMock

import vllm_on_cpu  # noqa: F401  (it patches vLLM, so it comes first)

# isort: split
import torch
from vllm import AsyncEngineArgs, ModelRegistry, SamplingParams, distributed
from vllm.config import CacheConfig, set_current_vllm_config
from vllm.entrypoints.cli.serve import ServeSubcommand
from vllm.platforms import current_platform
from vllm.usage.usage_lib import UsageContext
from vllm.utils.argparse_utils import FlexibleArgumentParser
from vllm.utils.hashing import sha256
from vllm.utils.mem_utils import MemorySnapshot
from vllm.utils.torch_utils import set_default_torch_dtype
from vllm.v1.attention.backends.utils import resolve_kv_cache_layout
from vllm.v1.core import kv_cache_planning, kv_cache_utils
from vllm.v1.core.sched.scheduler import Scheduler
from vllm.v1.outputs import ModelRunnerOutput
from vllm.v1.request import Request
from vllm.v1.structured_output import StructuredOutputManager
from vllm.v1.worker.gpu.attn_utils import get_kv_cache_layer_configs
from vllm.v1.worker.utils import request_memory

# The model's file imports readers of pictures, which need torchvision and are never called.
for reader in ("qwen2_vl.image", "qwen2_vl.video", "qwen3_vl.video"):
    sys.modules[f"transformers.models.{reader}_processing_{reader[:8]}"] = MagicMock()
qwen = import_module("vllm.model_executor.models.qwen3_5")
ModelRegistry.register_model(
    "Qwen3_5ForConditionalGeneration", qwen.Qwen3_5ForConditionalGeneration
)

QUESTIONS, QUESTION_TOKENS = 8, 40
CONTEXT = 2**29  # bytes that CUDA has taken by the time that vLLM looks at the free memory


@cache
def parser():
    top = FlexibleArgumentParser()
    ServeSubcommand().subparser_init(top.add_subparsers(dest="subparser"))
    return top


def configure(arguments):
    # A GPU's block, where a CPU's would be 128; and the model's tokenizer is not at hand.
    more = [f"--block-size={CacheConfig.DEFAULT_BLOCK_SIZE}", "--skip-tokenizer-init"]
    args = parser().parse_args([*arguments, *more])
    ServeSubcommand().validate(args)
    args.model = args.model_tag
    return AsyncEngineArgs.from_cli_args(args).create_engine_config(UsageContext.OPENAI_API_SERVER)


@contextmanager
def one_worker():
    with tempfile.TemporaryDirectory() as folder:
        distributed.init_distributed_environment(1, 0, f"file://{folder}/store", 0, "gloo")
        distributed.initialize_model_parallel()
        yield
        distributed.destroy_model_parallel()
        distributed.destroy_distributed_environment()


def plan_cache(config):
    """The steps of `EngineCore._initialize_kv_caches` that need no device."""
    current_platform.update_block_size_for_backend(config)
    layers = [get_kv_cache_layer_configs(config)]
    resolve_kv_cache_layout(config, [["LBHNC"]], layers[0].values())
    groups = kv_cache_planning.get_global_kv_cache_groups(config, layers)
    memory = [config.cache_config.kv_cache_memory_bytes]
    plan, _ = kv_cache_planning.plan_kv_cache(config, layers, memory, groups)
    config.cache_config.num_gpu_blocks = plan.num_blocks
    kv_cache_utils.update_kv_cache_capacity(config, plan)
    config.validate_block_size()
    return plan


def computed_tokens(config, plan, span_tokens):
    """For two spans at once: each alone, and then with its questions, as Periscope sends them."""
    block, unit = kv_cache_utils.resolve_kv_cache_block_sizes(plan, config)
    plan.hash_block_size = unit
    plan.cache_hit_alignment_tokens = kv_cache_utils.resolve_cache_hit_alignment_tokens(
        plan, config, block, unit
    )
    kv_cache_utils.init_none_hash(sha256)
    hasher = kv_cache_utils.get_request_block_hasher(unit, sha256, config.num_hash_lookahead_tokens)
    scheduler = Scheduler(
        config, plan, StructuredOutputManager(config), block_size=block, hash_block_size=unit
    )
    spans, computed = [[n] * span_tokens for n in (1, 2)], 0
    asked = [span + [10 + n] * QUESTION_TOKENS for span in spans for n in range(QUESTIONS)]
    alone = [prompt[: span_tokens - span_tokens % unit + 1] for prompt in asked[::QUESTIONS]]
    for prompts in (alone, asked):
        for prompt in prompts:
            name, once = f"{prompt[0]}-{prompt[-1]}", SamplingParams(max_tokens=1)
            scheduler.add_request(Request(name, prompt, once, None, block_hasher=hasher))
        while scheduler.has_unfinished_requests():
            step = scheduler.schedule()
            computed += step.total_num_scheduled_tokens
            names = list(step.num_scheduled_tokens)
            requests = [scheduler.requests[name] for name in names]
            sampled = [[0] * (r.num_computed_tokens >= r.num_prompt_tokens) for r in requests]
            scheduler.update_from_output(step, ModelRunnerOutput(names, sampled))
    return computed


def dry_run(case):
    config = configure(case["arguments"])
    free = case["free"] - CONTEXT
    card = MemorySnapshot(
        free_memory=free, total_memory=case["total"], device="cpu", auto_measure=False
    )
    request_memory(card, config.cache_config)
    with set_current_vllm_config(config), one_worker():
        with torch.device("meta"), set_default_torch_dtype(config.model_config.dtype):
            model = qwen.Qwen3_5ForCausalLM(vllm_config=config)
        plan = plan_cache(config)
    return {
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "head": str(config.model_config.head_dtype),
        "block": config.cache_config.block_size,
        "blocks": plan.num_blocks,
        "window": config.model_config.max_model_len,
        "cached": config.cache_config.kv_cache_size_tokens,
        "computed": [computed_tokens(config, plan, tokens) for tokens in case["spans"]],
    }


if __name__ == "__main__":
    results = [dry_run(case) for case in json.load(sys.stdin)]
    Path(sys.argv[1]).write_text(json.dumps(results), encoding="utf-8")

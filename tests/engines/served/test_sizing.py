import json
import os
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periscope.engines.served import gpus, launching
from periscope.engines.served.gpus import Gpu
from periscope.engines.served.sizing import GIB, MODELS, SIZES, Shape, fit, lack
from periscope.engines.served.vllm import Metrics
from tests.servers import need_file
from tests.texts import ROOT

LARGE, SMALL = MODELS
CHUNK = 300  # tokens


def qwen(layers, hidden, intermediate, heads, kv_heads, value_heads):
    text = {
        "model_type": "qwen3_5_text",
        "dtype": "bfloat16",
        "mamba_ssm_dtype": "float32",
        "vocab_size": 248_320,
        "tie_word_embeddings": True,
        "max_position_embeddings": 262_144,
        "num_hidden_layers": layers,
        "layer_types": (["linear_attention"] * 3 + ["full_attention"]) * (layers // 4),
        "hidden_size": hidden,
        "intermediate_size": intermediate,
        "num_attention_heads": heads,
        "num_key_value_heads": kv_heads,
        "head_dim": 256,
        "linear_conv_kernel_dim": 4,
        "linear_key_head_dim": 128,
        "linear_value_head_dim": 128,
        "linear_num_key_heads": 16,
        "linear_num_value_heads": value_heads,
    }
    architectures = ["Qwen3_5ForConditionalGeneration"]
    whole = {"architectures": architectures, "model_type": "qwen3_5", "tie_word_embeddings": True}
    return whole | {"text_config": text}


CONFIGS = {LARGE: qwen(32, 2560, 9216, 16, 4, 32), SMALL: qwen(24, 2048, 6144, 8, 2, 16)}


def card(total, free):
    return Gpu("card", int(total * GIB), int(free * GIB), 8.6)


def table():
    """Each row of the manual's table: the card, and the cells that say what is started."""
    page = (ROOT / "docs" / "vllm.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (\d+) GB \| ([\d.]+) \| (.*) \|$", page)
    return [(card(int(total), float(free)), rest.split(" | ")) for total, free, rest in rows]


def test_the_manuals_table_is_what_the_function_gives():
    assert {6, 8, 12, 24, 80} <= {gpu.total // GIB for gpu, _ in table()}
    for gpu, (*started, _) in table():
        expected = ["The embedded engine", "–", "–", "–"]
        if found := fit([gpu]):
            sizes = (f"{size / GIB:.1f}" for size in (found.cache, found.need))
            expected = [found.model.removeprefix("Qwen/"), f"{found.window:,}", *sizes]
        assert started == expected


@given(st.floats(0, 80), st.floats(0, 80))
def test_what_is_started_fits_and_more_memory_never_gives_less(one, other):
    def rank(free):
        found = fit([gpu := card(80, free)])
        assert bool(found) != bool(lack([gpu]))
        assert not found or found.need <= gpu.free
        return (found.shape.weights, found.window) if found else (0, 0)

    assert rank(min(one, other)) <= rank(max(one, other))


def test_a_card_without_bfloat16_is_passed_over_for_one_with_it():
    old, new = Gpu("old", 24 * GIB, 24 * GIB, 7.5), card(8, 7)
    assert fit([old, new]).gpu == new
    assert fit([old]).gpu == old
    assert "too old" in lack([old])


@pytest.mark.parametrize("model", MODELS)
def test_the_shapes_that_are_known_beforehand_follow_from_the_configurations(model):
    assert Shape.of(CONFIGS[model], MODELS[model].weights) == MODELS[model]


@pytest.mark.parametrize(
    "change", [{"architectures": ["BertForSequenceClassification"]}, {"text_config": {}}]
)
def test_what_is_no_familiar_language_model_has_no_shape(change):
    assert Shape.of(CONFIGS[LARGE] | change, GIB) is None


@pytest.mark.parametrize(("told", "unit"), [("64", 64), ("None", 576)])
def test_the_step_of_the_prefix_cache_is_read_from_the_metrics(told, unit):
    line = f'vllm:cache_config_info{{block_size="576",prefix_match_unit="{told}"}} 1.0'
    assert Metrics.parse(line).unit == unit


@pytest.mark.slow
def test_real_vllm_takes_the_flags_for_every_card_and_reads_a_span_once(tmp_path, monkeypatch):
    python = need_file("TEST_VLLM_PYTHON")
    monkeypatch.setattr(launching, "find_vllm", lambda: "vllm")
    for model, config in CONFIGS.items():
        (tmp_path / model).mkdir(parents=True)
        (tmp_path / model / "config.json").write_text(json.dumps(config), encoding="utf-8")
    rows = [found for gpu, _ in table() if (found := fit([gpu]))]
    every = {(model, size) for model in MODELS for size in SIZES}
    assert {(found.model, found.size) for found in rows} == every
    cases = []
    for found in rows:
        monkeypatch.setattr(gpus, "visible", lambda gpu=found.gpu: [gpu])
        arguments = launching.launch(found.model, tmp_path / found.model, "").command[1:]
        spans = [CHUNK, int(0.9 * found.window)]
        cases.append({"arguments": arguments, "spans": spans} | vars(found.gpu))
    without = [flag for flag in arguments if not flag.startswith("--prefix-match-unit")]
    control = cases[-1] | {"arguments": without, "spans": [CHUNK]}

    command = [python, ROOT / "tests/engines/programs/vllm_dry_run.py", tmp_path / "results"]
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "VLLM_HOST_IP": "127.0.0.1"}
    subprocess.run(command, input=json.dumps([*cases, control]).encode(), env=env, check=True)

    *results, whole_blocks = json.loads((tmp_path / "results").read_bytes())
    assert whole_blocks["computed"][0] >= 2 * 8 * CHUNK
    for found, case, result in zip(rows, cases, results, strict=True):
        print(found.model, result["computed"], whole_blocks["computed"])
        assert 2 * result["parameters"] == found.shape.weights
        assert (result["window"], result["block"]) == (found.window, found.shape.block)
        assert result["head"] == "torch.float32"
        assert result["blocks"] * found.shape.block * found.shape.token == found.cache
        assert result["cached"] >= 2 * found.window
        for span, computed in zip(case["spans"], result["computed"], strict=True):
            assert computed <= 2 * (span + 8 * (40 + 64))  # eight questions of 40 tokens on each

"""The command and the environment of a local `vllm serve`."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from periscope.engines.served import gpus, sizing
from periscope.engines.served.sizing import Fit, Shape
from periscope.engines.served.supervisor import Launch
from periscope.errors import EngineError, InputError, NoRoomError

_FLAGS = (
    "--language-model-only",  # leaves out a vision tower
    "--enable-prefix-caching",
    # A probe writes one token, so CUDA graphs would save little. They cost memory, and compiling
    # them lengthens each start.
    "--enforce-eager",
    *("--hf-overrides", '{"head_dtype":"float32"}'),  # bfloat16 logits move in steps of 1/8
    "--disable-uvicorn-access-log",
)
_OUR_FLAGS = {"--host", "--port", "--uds", "--api-key"}
# With any of these, the arithmetic of `sizing` no longer holds.
_SIZING_FLAGS = {
    *sizing.MEMORY_FLAGS,
    *"--device-memory-utilization --num-gpu-blocks-override --block-size --kv-cache-dtype".split(),
    *"--dtype --quantization -q --cpu-offload-gb --no-enforce-eager --config --device-ids".split(),
    *"--tensor-parallel-size -tp --pipeline-parallel-size -pp --data-parallel-size -dp".split(),
}
_FETCHING_FLAGS = {"--revision", "--download-dir", "--load-format"}


def find_vllm() -> str | None:
    """The `vllm` that was installed with Periscope, or else the one on PATH."""
    return shutil.which("vllm", path=Path(sys.executable).parent) or shutil.which("vllm")


def is_sized_by_hand(extra_args: str) -> bool:
    """Whether the user's flags decide how much memory is taken."""
    return bool(_names(_split(extra_args)) & _SIZING_FLAGS)


def is_fetched_by_vllm(model: str, extra_args: str) -> bool:
    """Whether other files are asked for than the hub's usual ones, as with `repo:Q4_K_M`."""
    return ":" in model or bool(_names(_split(extra_args)) & _FETCHING_FLAGS)


def check(model: str, extra_args: str) -> None:
    """Raise whatever can be known before a download."""
    _program()
    if taken := _names(_split(extra_args)) & _OUR_FLAGS:
        raise InputError(f"Take {min(taken)} out of PERISCOPE_VLLM_ARGS: Periscope sets it.")
    _fit(model, sizing.MODELS.get(model), extra_args)


def launch(model: str, folder: Path | None, extra_args: str) -> Launch:
    """For the memory that is free now. `folder` has the model's files, unless vLLM fetches them."""
    program = _program()
    shape = sizing.MODELS.get(model) or (_shape(folder) if folder else None)
    fit = _fit(model, shape, extra_args)
    flags = [*_FLAGS, *sizing.prefix_flags(shape), *(fit.flags if fit else sizing.UNSIZED)]
    # vLLM builds kernels with programs of its own environment, such as ninja.
    path = [str(Path(program).resolve().parent), *os.get_exec_path()]
    env = {"PATH": os.pathsep.join(path)} | ({"CUDA_VISIBLE_DEVICES": fit.gpu.uuid} if fit else {})
    served = [str(folder or model), "--served-model-name", model]
    return Launch([program, "serve", *served, *flags, *_split(extra_args)], env)


def scoring(arguments: Sequence[str]) -> list[str]:
    """The arguments that can change a score: not those that follow the free memory."""
    return [each for each in arguments if each.partition("=")[0] not in sizing.MEMORY_FLAGS]


def _fit(model: str, shape: Shape | None, extra_args: str) -> Fit | None:
    if not shape or is_sized_by_hand(extra_args) or not (cards := gpus.visible()):
        return None
    fit = sizing.fit(cards, {model: shape})
    # Another model's shape is an upper bound, so vLLM's own measure has the last word.
    if not fit and model in sizing.MODELS:
        raise NoRoomError(
            f"The local vLLM cannot start: {sizing.lack(cards, {model: shape})}. "
            "Free some GPU memory and call again, or set PERISCOPE_ENGINE=embedded."
        )
    return fit


def _shape(folder: Path) -> Shape | None:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        weights = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
    except OSError, ValueError:
        return None
    return Shape.of(config, weights) if weights else None


def _program() -> str:
    if os.name != "posix" or not (program := find_vllm()):
        raise EngineError(
            "There is no `vllm` command. On Linux, install Periscope with its vllm extra; "
            "or set PERISCOPE_URL to a running server."
        )
    return program


def _split(extra_args: str) -> list[str]:
    try:
        return shlex.split(extra_args)
    except ValueError as error:
        raise InputError(f"PERISCOPE_VLLM_ARGS cannot be read: {error}.") from None


def _names(flags: Sequence[str]) -> set[str]:
    return {flag.partition("=")[0].replace("_", "-") for flag in flags}

"""What the embedded models share: their files, loading them late, and running on every core."""

import json
import math
import os
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio
from tokenizers import Tokenizer

from periscope import native
from periscope.engines.embedded.tokenizer import load_tokenizer
from periscope.engines.protocol import Report
from periscope.errors import EngineError
from periscope.hub import prepared, revision

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
IN_FLIGHT = CORES + 1  # one more than can run, so that no core waits for Python
_FILES = ("config.json", "tokenizer.json", "model.safetensors")


def _vet(file: Path) -> None:
    config = json.loads(file.read_bytes())
    bert = (
        config.get("model_type") in ("bert", "xlm-roberta") and config.get("hidden_act") == "gelu"
    )
    flan = config.get("model_type") == "t5" and config.get("feed_forward_proj") == "gated-gelu"
    if not (bert or flan):
        raise EngineError(
            "The embedded engine runs BERT and XLM-RoBERTa cross-encoders and flan-t5 models only. "
            "Serve this one with vLLM, llama-server or Ollama, and set PERISCOPE_URL."
        )


def _prepare(source: Path, target: Path) -> None:
    from periscope.engines.embedded.convert import convert

    convert(source, target)
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    shutil.copyfile(source / "config.json", target / "source.json")


def positions(config: dict[str, Any]) -> int:
    """The most tokens that an encoder takes. RoBERTa numbers them from after its padding token."""
    unused = config["pad_token_id"] + 1 if config["model_type"] == "xlm-roberta" else 0
    return int(config["max_position_embeddings"] - unused)


def identity(name: str, folder: Path) -> str:
    """What a converted model's outputs depend on, or "" if it is not there."""
    return f"{name}@{source} int8" if (source := revision(folder)) else ""


class Runtime:
    """One converted model. Its weights load on the first run, so a cached answer never waits.

    Each text runs alone on one core. That is as fast as batching, and since nothing is padded, a
    score never depends on what else was being read.
    """

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        self.config: dict[str, Any] = json.loads((folder / "source.json").read_bytes())
        self.identity = identity(name, folder)
        self.t5 = self.config["model_type"] == "t5"
        self._loaded: tuple[Tokenizer, Any] | None = None
        self._lock = threading.Lock()
        self._threads = anyio.CapacityLimiter(math.inf)

    @classmethod
    async def fetch(cls, name: str, report: Report) -> Runtime:
        """Download and convert the model if that has not been done. A cancel lets it finish."""
        folder = await anyio.to_thread.run_sync(
            prepared, name, _FILES, _prepare, report, _vet, abandon_on_cancel=True
        )
        return cls(name, folder)

    async def run[T](self, work: Callable[[Tokenizer, Any], T]) -> T:
        """Call `work(tokenizer, model)` in a thread."""
        return await anyio.to_thread.run_sync(lambda: work(*self._load()), limiter=self._threads)

    def close(self) -> None:
        """Free the weights here: a worker thread that frees them while Python exits aborts it."""
        with self._lock:
            self._loaded = None

    def _load(self) -> tuple[Tokenizer, Any]:
        with self._lock:
            if self._loaded is None:
                with native.loading():
                    import ctranslate2

                model = (ctranslate2.Translator if self.t5 else ctranslate2.Encoder)(
                    str(self.folder),
                    compute_type="int8",
                    inter_threads=CORES,
                    intra_threads=1,
                    max_queued_batches=-1,
                )
                self._loaded = load_tokenizer(self.folder), model
            return self._loaded

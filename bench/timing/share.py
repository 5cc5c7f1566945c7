"""The slowest calls, against what their models alone need."""

import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from bench.timing import inputs, interfaces
from bench.timing.harness import say
from periscope.engines.embedded.runtime import CORES, Runtime

_CALLS = (
    ("20 files", "by_file"),
    ("600-page PDF", "answer_choice"),
    ("600-page PDF", "locate_evidence"),
    ("repository", "locate_evidence"),
)


class _Clocked:
    """A model that notes when each run starts (1) and ends (-1)."""

    def __init__(self, model: Any, moments: list[tuple[float, int]]) -> None:
        self._model = model
        self._moments = moments

    def __getattr__(self, name: str) -> object:
        def run(*args: object, **options: object) -> object:
            self._moments.append((time.perf_counter(), 1))
            result = getattr(self._model, name)(*args, **options)
            self._moments.append((time.perf_counter(), -1))
            return result

        return run


async def share(novel: Path, work: Path) -> None:
    """Each call's time, cold and warm, and that of its models if they kept every core busy."""
    paths, load, moments = interfaces.written(novel, work), Runtime._load, list[tuple[float, int]]()

    def clocked(runtime: Runtime) -> tuple[object, _Clocked]:
        tokenizer, model = load(runtime)
        return tokenizer, _Clocked(model, moments)

    with patch.object(Runtime, "_load", clocked):
        for number, (name, tool) in enumerate(_CALLS):
            async with interfaces.python(work, str(work / f"cache{number}")) as ask:
                for state, question in zip(("cold", "warm"), inputs.FACTS, strict=True):
                    moments.clear()
                    started = time.perf_counter()
                    await ask(tool, paths[name], question)
                    seconds = time.perf_counter() - started
                    times, changes = np.array(sorted(moments)).T
                    busy = np.diff(times) @ np.minimum(changes.cumsum()[:-1], CORES) / CORES
                    say(f"{name}, {tool}, {state}", seconds=seconds, models_alone=busy)

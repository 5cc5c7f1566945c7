"""Every setting, each of which is also a flag and a PERISCOPE_* variable."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from platformdirs import user_cache_path

from periscope.errors import InputError

ENGINES = ("auto", "embedded", "vllm")


def variable(name: str) -> str:
    """The environment variable for a setting."""
    return f"PERISCOPE_{name.upper()}"


def _setting[T](default: T, text: str, *, secret: bool = False) -> T:
    return field(default=default, metadata={"help": text}, repr=not secret)


@dataclass(frozen=True)
class Settings:
    """How Periscope runs. An empty string leaves the choice to Periscope."""

    engine: str = _setting("auto", "auto, embedded, or vllm to start a local vLLM")
    url: str = _setting(
        "", "a running model server: vLLM, llama-server, Ollama or OpenAI-compatible"
    )
    model: str = _setting("", "the judge: a Hugging Face name, or a model that the server has")
    api_key: str = _setting("", "the key for the model server", secret=True)
    reader_url: str = _setting("", "a second server, for the selected read")
    reader_model: str = _setting("", "a second model, for the selected read")
    reader_api_key: str = _setting("", "the key for the second server", secret=True)
    embedder_url: str = _setting("", "a server whose embedding model does the meaning search")
    embedder_model: str = _setting("", "that model, if the server has several")
    embedder_api_key: str = _setting("", "the key for that server", secret=True)
    window: int = _setting(0, "the most tokens in one probe, if less than the server allows")
    vllm_args: str = _setting("", "more flags for a local `vllm serve`")
    vllm_idle_seconds: int = _setting(600, "how long an unused local vLLM stays; 0 for ever")
    cache_dir: str = _setting("", "where the cache is kept")
    cache_mb: int = _setting(2000, "the cache's size cap, in megabytes")
    embed_seconds: int = _setting(
        0, "how long meaning search may embed for one question; 0 to go by the text's length"
    )
    max_mb: int = _setting(4000, "the most megabytes of files in one call")
    max_files: int = _setting(200_000, "the most files in one call")
    max_expanded_mb: int = _setting(2000, "the most megabytes that one file may decompress to")
    convert_seconds: int = _setting(
        20, "a converter's time for a file, and again for each megabyte"
    )
    convert_mb: int = _setting(2000, "the most megabytes of memory that a converter may take")
    ocr: str = _setting("auto", "auto, to use OCR if it is installed, or off")

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise InputError(f"PERISCOPE_ENGINE is '{self.engine}'. Use {', '.join(ENGINES)}.")
        if self.ocr not in ("auto", "off"):
            raise InputError(f"PERISCOPE_OCR is '{self.ocr}'. Use auto or off.")

    @classmethod
    def load(cls, **given: Any) -> Self:
        """Settings from the arguments given, then the environment, then the defaults."""
        for setting in fields(cls):
            name = variable(setting.name)
            value = given.pop(setting.name, None)
            text = os.environ.get(name, "") if value is None else str(value)
            if text and setting.type is int and not text.isdecimal():
                raise InputError(f"{name} must be a whole number, not '{text}'.")
            if text:
                given[setting.name] = int(text) if setting.type is int else text
        return cls(**given)

    @property
    def cache_path(self) -> Path:
        """The cache's folder."""
        if self.cache_dir:
            return Path(self.cache_dir).expanduser().absolute()
        return user_cache_path("periscope", appauthor=False)

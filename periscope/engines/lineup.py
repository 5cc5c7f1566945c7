"""Which engines the settings call for. One that was asked for and fails is never replaced."""

from dataclasses import dataclass, field

from periscope.engines.embedded.embedder import MiniLm
from periscope.engines.embedded.engine import JUDGE, READER, Embedded
from periscope.engines.protocol import Embedder, Engine
from periscope.errors import InputError
from periscope.settings import Settings


@dataclass(frozen=True)
class Lineup:
    """The models of one Periscope."""

    judge: Engine
    reader: Engine | None = None
    """For the selected read. Without one, that falls to the judge, or else to `flan`."""
    reason: str = "given by the program"
    flan: Engine = field(default_factory=lambda: Embedded(READER))
    """Does what a cross-encoder cannot: read options, and probe the published grid."""
    embedder: Embedder = field(default_factory=MiniLm)

    async def aclose(self) -> None:
        """Stop whatever was started."""
        for engine in (self.judge, self.reader, self.flan, self.embedder):
            if engine:
                await engine.aclose()


def choose(settings: Settings) -> Lineup:
    """The lineup for these settings. Nothing starts yet."""
    s = settings
    reader: Engine | None = None
    if s.reader_url:
        reader = _remote(s, s.reader_url, s.reader_model, s.reader_api_key)
    if s.url and s.engine == "embedded":
        raise InputError("PERISCOPE_URL is set, but PERISCOPE_ENGINE is embedded. Unset one.")
    if s.url:
        if s.reader_model and not reader:
            reader = _remote(s, s.url, s.reader_model, s.api_key)
        return Lineup(_remote(s, s.url, s.model, s.api_key), reader, "PERISCOPE_URL is set")
    if s.engine == "vllm" or (s.engine == "auto" and not _embeddable(s.model) and _has_gpu_vllm()):
        from periscope.engines.served.local_vllm import LocalVllm

        if s.reader_model and not reader:
            raise InputError(
                "A local vLLM serves one model. Set PERISCOPE_READER_URL for the second."
            )
        reason = "PERISCOPE_ENGINE is vllm" if s.engine == "vllm" else "vLLM and a GPU are present"
        return Lineup(LocalVllm(s.model, s.cache_path, s.vllm_args, s.window), reader, reason)
    if s.reader_model and not reader:
        reader = Embedded(s.reader_model)
    reason = "PERISCOPE_URL is not set, and there is no vLLM with a GPU"
    if s.engine == "embedded" or _embeddable(s.model):
        reason = f"PERISCOPE_{'ENGINE' if s.engine == 'embedded' else 'MODEL'} asks for it"
    return Lineup(Embedded(s.model or JUDGE), reader, reason)


def _remote(settings: Settings, url: str, model: str, api_key: str) -> Engine:
    from periscope.engines.served.remote import Remote

    return Remote(url, model, api_key, settings.window, settings.cache_path)


def _embeddable(model: str) -> bool:
    return model.startswith(("cross-encoder/", "google/flan-t5"))


def _has_gpu_vllm() -> bool:
    from periscope.engines.served.local_vllm import gpu_and_vllm_present

    return gpu_and_vllm_present()

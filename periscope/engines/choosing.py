"""Which engines the settings call for. One that was asked for and fails is never replaced."""

from periscope.engines.embedded.engine import JUDGE, Embedded
from periscope.engines.lineup import Lineup
from periscope.engines.protocol import Engine
from periscope.errors import InputError
from periscope.settings import Settings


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

"""Which engines the settings call for. One that was asked for and fails is never replaced."""

from dataclasses import replace

from periscope.engines.embedded.engine import JUDGE, Embedded
from periscope.engines.lineup import Lineup
from periscope.engines.protocol import Engine
from periscope.errors import InputError
from periscope.settings import Settings


def choose(settings: Settings) -> Lineup:
    """The lineup for these settings. Nothing starts yet."""
    lineup, s = _judge_and_reader(settings), settings
    if not s.embedder_url:
        return lineup
    from periscope.engines.served.embedder import RemoteEmbedder

    scout = RemoteEmbedder(
        s.embedder_url, s.embedder_model, s.embedder_api_key, state_dir=s.cache_path
    )
    return replace(lineup, scout=scout)


def _judge_and_reader(settings: Settings) -> Lineup:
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
    judge: Engine | None = None
    if s.engine == "embedded" or (s.engine == "auto" and _embeddable(s.model)):
        reason = f"PERISCOPE_{'ENGINE' if s.engine == 'embedded' else 'MODEL'} asks for it"
    else:
        judge, reason = _local_vllm(s)
    if s.reader_model and not reader:
        if judge:
            raise InputError(
                "A local vLLM serves one model. Set PERISCOPE_READER_URL for the second."
            )
        reader = Embedded(s.reader_model)
    spare = Embedded(JUDGE) if judge and s.engine == "auto" and not s.model else None
    return Lineup(judge or Embedded(s.model or JUDGE), reader, reason, spare=spare)


def _local_vllm(settings: Settings) -> tuple[Engine | None, str]:
    """It and the reason for it, or else the reason against it."""
    from periscope.engines.served import launching

    s = settings
    if s.engine == "auto" and not launching.find_vllm():  # which spares an HTTP client's import
        return None, "PERISCOPE_URL is not set, and vLLM is not installed"
    from periscope.engines.served.local_vllm import LocalVllm, propose

    model, obstacle = propose(s)
    if obstacle and s.engine == "auto":
        return None, f"PERISCOPE_URL is not set, and {obstacle}"
    reason = "PERISCOPE_ENGINE is vllm" if s.engine == "vllm" else "vLLM and a GPU are present"
    return LocalVllm(model, s.cache_path, s.vllm_args, s.window, s.vllm_idle_seconds), reason


def _remote(settings: Settings, url: str, model: str, api_key: str) -> Engine:
    from periscope.engines.served.remote import Remote

    return Remote(url, model, api_key, settings.window, settings.cache_path)


def _embeddable(model: str) -> bool:
    return model.startswith(("cross-encoder/", "google/flan-t5"))

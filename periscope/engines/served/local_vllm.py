"""The engine that starts `vllm serve` on this machine, shared with other Periscope processes."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

import anyio
from anyio import to_thread

from periscope.engines.protocol import Card, Probe, Question, Report
from periscope.engines.served import supervisor
from periscope.engines.served.identity import digest
from periscope.engines.served.link import Link
from periscope.engines.served.remote import Remote
from periscope.engines.served.supervisor import Server
from periscope.errors import EngineError, InputError

DEFAULT_MODEL = "Qwen/Qwen3.5-4B"
SILENT_SECONDS = 1800  # a first download of the weights writes nothing to the log

_FLAGS = (
    "--language-model-only",  # leaves a vision tower's memory to the KV cache
    "--enable-prefix-caching",
    *("--max-model-len", "auto"),  # the longest that fits the GPU
    *("--hf-overrides", '{"head_dtype":"float32"}'),  # bfloat16 logits move in steps of 1/8
    "--disable-uvicorn-access-log",
)
_OUR_FLAGS = ("--host", "--port", "--uds", "--api-key")
_GPU_DEVICES = ("/dev/nvidiactl", "/dev/kfd", "/usr/lib/wsl/lib/libcuda.so")  # NVIDIA, AMD, WSL
_LOG_NOISE = re.compile(r"\x1b\[[\d;]*m|\([\w-]+ pid=\d+\) |[A-Z]+ [\d-]+ [\d:]+ \[\S+\] ")
_STAGE = re.compile(r"(Downloading|Loading|Compiling|Capturing|Warming) ")


def gpu_and_vllm_present() -> bool:
    """Whether a local vLLM is likely to run here."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and any(Path(path).exists() for path in _GPU_DEVICES) and bool(_find_vllm())


class LocalVllm:
    """A model on a vLLM that runs for as long as some Periscope process uses it."""

    def __init__(self, model: str, state_dir: Path, extra_args: str = "", window: int = 0) -> None:
        self._model = model or DEFAULT_MODEL
        self._state_dir = state_dir.absolute()
        self._extra_args = extra_args
        self._window = window
        # A home folder may be shared by machines, and a loopback address is not.
        self._folder = self._state_dir / f"vllm-{digest([socket.gethostname(), self._model])[:12]}"
        self._user = supervisor.new_user(self._folder)
        self._starting = anyio.Lock()
        self._server: Server | None = None
        self._remote: Remote | None = None
        self._weights: object = None

    async def start(self, report: Report) -> Card:
        """Join the running server or start one, and wait until it answers."""
        try:
            return await self._start(report)
        except EngineError:
            if self._remote is None or self._is_running():
                raise
        return await self._start(report)  # it died just as we asked

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """Ask each question of one span."""
        if self._remote is None:
            raise EngineError("The local vLLM is not running. Call again to start it.")
        server = self._server
        try:
            return await self._remote.probe(span, questions)
        except EngineError:
            if server and supervisor.is_running(self._folder, server):
                raise
            raise self._failure("has stopped", "Call again to restart it.") from None

    async def aclose(self) -> None:
        """Leave the server, which stops if nobody else uses it."""
        with anyio.CancelScope(shield=True):
            await self._forget()
            if self._user.is_locked:
                await to_thread.run_sync(supervisor.leave, self._folder, self._user)

    async def _start(self, report: Report) -> Card:
        async with self._starting:
            if self._remote and not self._is_running():
                await self._forget()
            if self._remote is None:
                self._remote = await self._launch(report)
            remote, weights = self._remote, self._weights
        card = await remote.start(report)
        return replace(card, identity=digest([card.identity, weights]), kind="local vLLM")

    async def _launch(self, report: Report) -> Remote:
        # A server from a cancelled start is waited for, so that its failure too is reported.
        if self._server is None:
            report(f"starting vLLM with {self._model}")
            await to_thread.run_sync(self._join)
        if server := self._server:
            async with aclosing(Link(server.url)) as link:
                while self._is_running():
                    if await link.is_up():
                        revision = await to_thread.run_sync(_revision, self._model)
                        self._weights = [server.arguments, revision]
                        return Remote(server.url, "", server.key, self._window, self._state_dir)
                    if _age(supervisor.log_path(self._folder)) > SILENT_SECONDS:
                        break
                    stages = list(filter(_STAGE.match, self._log()))
                    report(": ".join([f"starting vLLM with {self._model}", *stages[-1:]]))
                    await anyio.sleep(0.25)
        failure = self._failure("did not start", "Check PERISCOPE_MODEL and PERISCOPE_VLLM_ARGS.")
        await self.aclose()
        raise failure

    def _join(self) -> None:
        command = _command(self._model, self._extra_args)
        try:
            self._server = supervisor.join(self._folder, self._user, command)
        except (OSError, subprocess.SubprocessError) as error:
            raise EngineError(
                f"vLLM cannot be started ({error}). Set PERISCOPE_CACHE_DIR to a writable folder."
            ) from None

    def _is_running(self) -> bool:
        return self._server is not None and supervisor.is_running(self._folder, self._server)

    async def _forget(self) -> None:
        remote, self._remote, self._server = self._remote, None, None
        if remote:
            await remote.aclose()

    def _log(self) -> list[str]:
        try:
            with supervisor.log_path(self._folder).open("rb") as log:
                log.seek(max(0, log.seek(0, os.SEEK_END) - 65536))
                text = _LOG_NOISE.sub("", log.read().decode(errors="replace"))
        except OSError:
            return []
        return [line.strip()[:300] for line in text.splitlines() if line.strip()]

    def _failure(self, what: str, fix: str) -> EngineError:
        lines = self._log()
        # vLLM's last line only says to look above, so the errors before it are quoted too.
        errors = [line for line in lines if re.match(r"[\w.]*(Error|Exception): ", line)]
        tail = "\n".join(list(dict.fromkeys(errors or lines))[-4:])
        path = supervisor.log_path(self._folder)
        return EngineError(f"The local vLLM {what}. {fix} From {path}:\n{tail}")


def _find_vllm() -> str | None:
    # A client that starts us by our full path has not put our environment on PATH.
    return shutil.which("vllm") or shutil.which("vllm", path=Path(sys.executable).parent)


def _command(model: str, extra_args: str) -> list[str]:
    if os.name != "posix" or not (program := _find_vllm()):
        raise EngineError(
            "There is no `vllm` command. On Linux, install Periscope with its vllm extra; "
            "or set PERISCOPE_URL to a running server."
        )
    try:
        extra = shlex.split(extra_args)
    except ValueError as error:
        raise InputError(f"PERISCOPE_VLLM_ARGS cannot be read: {error}.") from None
    for argument in extra:
        if (flag := argument.partition("=")[0].replace("_", "-")) in _OUR_FLAGS:
            raise InputError(f"Take {flag} out of PERISCOPE_VLLM_ARGS: Periscope sets it.")
    return [program, "serve", model, *_FLAGS, *extra]


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except OSError:
        return 0


def _revision(model: str) -> object:
    """A folder's files with their times, or the commit that the hub's cache holds."""
    if Path(model).is_dir():
        return sorted((p.name, p.stat().st_mtime_ns) for p in Path(model).iterdir() if p.is_file())
    from huggingface_hub import try_to_load_from_cache  # slow to import

    try:
        config = try_to_load_from_cache(model, "config.json")
    except ValueError:  # not a hub name
        return None
    return Path(config).parent.name if isinstance(config, str) else None

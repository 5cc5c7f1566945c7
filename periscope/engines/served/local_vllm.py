"""The engine that starts `vllm serve` on this machine, shared with other Periscope processes."""

import os
import re
import socket
import subprocess
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from pathlib import Path

import anyio
from anyio import to_thread

from periscope import hub
from periscope.engines.protocol import Card, Probe, Question, Report
from periscope.engines.served import gpus, launching, sizing, supervisor
from periscope.engines.served.identity import digest
from periscope.engines.served.lease import Lease
from periscope.engines.served.link import Link
from periscope.engines.served.remote import Remote
from periscope.engines.served.supervisor import Server
from periscope.errors import EngineError
from periscope.settings import Settings

SILENT_SECONDS = 1800  # a start whose log has been still for so long has hung

_LOG_NOISE = re.compile(r"\x1b\[[\d;]*m|\([\w-]+ pid=\d+\) |[A-Z]+ [\d-]+ [\d:]+ \[\S+\] ")
_STAGE = re.compile(r"(Downloading|Loading|Compiling|Capturing|Warming) ")


def propose(settings: Settings) -> tuple[str, str]:
    """The model for a local vLLM, and why it is not expected to start; "" if it is."""
    best, *_, smallest = sizing.MODELS
    absence = "" if gpus.is_present() else "there is no GPU"
    if settings.model or launching.is_sized_by_hand(settings.vllm_args):
        return settings.model or best, absence
    for model in sizing.MODELS:
        # The memory that it holds is not free, but it is ours.
        if supervisor.has_server(_folder(settings.cache_path, model)):
            return model, absence
    cards = gpus.visible()
    fit = sizing.fit(cards)
    return fit.model if fit else smallest if cards else best, absence or sizing.lack(cards)


class LocalVllm:
    """A model on a vLLM that runs while some Periscope process has lately used it."""

    def __init__(
        self,
        model: str,
        state_dir: Path,
        extra_args: str = "",
        window: int = 0,
        idle_seconds: float = 0,
    ) -> None:
        self.model = model
        self._state_dir = state_dir.absolute()
        self._extra_args = extra_args
        self._window = window
        self._folder = _folder(self._state_dir, model)
        self._user = supervisor.new_user(self._folder)
        self._lease = Lease(idle_seconds, partial(self._user.release, force=True))
        self._starting = anyio.Lock()
        self._server: Server | None = None
        self._remote: Remote | None = None
        self._files: Path | None = None
        self._weights: object = None
        self._identity = ""

    async def download(self, report: Report) -> None:
        """Fetch the model's files, unless they are here."""
        if not launching.is_fetched_by_vllm(self.model, self._extra_args):
            fetch = partial(hub.snapshot, self.model, report)
            self._files = (await to_thread.run_sync(fetch, abandon_on_cancel=True)).absolute()

    async def start(self, report: Report) -> Card:
        """Join the running server or start one, and wait until it answers."""
        with self._lease.used():
            try:
                return await self._start(report)
            except EngineError:
                if self._remote is None or self._is_running():
                    raise
            return await self._start(report)  # it died just as we asked

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """Ask each question of one span."""
        with self._lease.used():
            # A call may have been busy with other things for longer than the idle time.
            if (known := self._identity) and (self._starting.locked() or not self._user.is_locked):
                card = await self.start(lambda _: None)
                if card.identity != known:
                    raise EngineError("The local vLLM came back with another model. Call again.")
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
        self._lease.cancel()
        self._identity = ""
        with anyio.CancelScope(shield=True):
            await self._forget()
            if self._user.is_locked:
                await to_thread.run_sync(supervisor.leave, self._folder, self._user)

    async def _start(self, report: Report) -> Card:
        async with self._starting:
            if not self._user.is_locked or (self._remote and not self._is_running()):
                await self._forget()
            if self._remote is None:
                self._remote = await self._launch(report)
            remote, weights = self._remote, self._weights
        card = await remote.start(report)
        self._identity = digest([card.identity, weights])
        return replace(card, identity=self._identity, kind="local vLLM")

    async def _launch(self, report: Report) -> Remote:
        # A server from a cancelled start is waited for, so that its failure too is reported.
        starting = f"starting vLLM with {self.model}"
        if self._server is None:
            report(starting)
            if not supervisor.has_server(self._folder):
                await to_thread.run_sync(launching.check, self.model, self._extra_args)
            await self.download(report)
            report(starting)
            await to_thread.run_sync(self._join)
        if server := self._server:
            async with aclosing(Link(server.url)) as link:
                while self._is_running():
                    if await link.is_up():
                        self._weights = [launching.scoring(server.arguments), self._changed()]
                        return Remote(server.url, "", server.key, self._window, self._state_dir)
                    if _age(supervisor.log_path(self._folder)) > SILENT_SECONDS:
                        break
                    stages = list(filter(_STAGE.match, self._log()))
                    report(": ".join([starting, *stages[-1:]]))
                    await anyio.sleep(0.25)
        failure = self._failure("did not start", "Check PERISCOPE_MODEL and PERISCOPE_VLLM_ARGS.")
        await self.aclose()
        raise failure

    def _join(self) -> None:
        launch = partial(launching.launch, self.model, self._files, self._extra_args)
        try:
            self._server = supervisor.join(self._folder, self._user, launch)
        except (OSError, subprocess.SubprocessError) as error:
            raise EngineError(
                f"vLLM cannot be started ({error}). Set PERISCOPE_CACHE_DIR to a writable folder."
            ) from None

    def _changed(self) -> list[tuple[str, int]]:
        """When each of the model's files was written."""
        files = self._files.iterdir() if self._files else ()
        return sorted((file.name, file.stat().st_mtime_ns) for file in files if file.is_file())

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


def _folder(state_dir: Path, model: str) -> Path:
    # A home folder may be shared by machines, and a loopback address is not.
    return state_dir / f"vllm-{digest([socket.gethostname(), model])[:12]}"


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except OSError:
        return 0

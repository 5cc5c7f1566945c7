"""The HTTP link to one server: every request, with its retries and its errors."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

import anyio
import httpx2

from periscope.engines.protocol import TooLongError
from periscope.engines.served import faults
from periscope.engines.served.address import Address
from periscope.engines.served.faults import Fault, FaultError
from periscope.engines.served.pacing import Throttle, Watchdog
from periscope.errors import EngineError, InputError

Json = Any

_CONNECT_SECONDS = 3
_IDLE_SECONDS = 4  # vLLM and llama-server close an idle connection after 5


class UnsupportedError(EngineError):
    """The server answered, but does not do what was asked. Another way of asking may work."""


class Link:
    """Sends requests to one server. Whatever fails comes out as an `EngineError`.

    `settings` begins the names of the variables that errors tell the user to change.
    """

    def __init__(self, url: str, api_key: str = "", settings: str = "PERISCOPE") -> None:
        self.settings = settings
        self._address = address = Address.parse(url)
        api_key = api_key.strip()
        if not (api_key.isascii() and api_key.isprintable()):
            raise InputError(f"{settings}_API_KEY holds a character that a key cannot have.")
        self._secrets = [api_key, *(address.login or ()), *(value for _, value in address.query)]
        self._throttle = Throttle()
        self._watchdog = Watchdog(self._ping)
        self.outages = 0
        """How often the server was found down, after which it may hold another model."""
        limits = httpx2.Limits(
            max_connections=None, max_keepalive_connections=None, keepalive_expiry=_IDLE_SECONDS
        )
        self._client = httpx2.AsyncClient(
            auth=address.login,
            headers={"authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            limits=limits,
            # A transport of our own is never replaced by the environment's proxy.
            transport=httpx2.AsyncHTTPTransport(limits=limits) if address.loopback else None,
        )

    def __str__(self) -> str:
        return f"The model server at {self._address.root}"

    async def get[T](self, path: str, read: Callable[[Json], T], **query: str) -> T | None:
        """What `read` makes of a page, JSON or text. None if the server has no such page."""
        try:
            return await self._request("GET", path, read, query=query)
        except UnsupportedError:
            return None

    async def post[T](
        self, path: str, body: Json, read: Callable[[Json], T], *, patient: bool = False
    ) -> T:
        """A request that does not run the model. `patient` is for one that may load it."""
        return await self._request("POST", path, read, body=body, patient=patient)

    async def run[T](
        self,
        path: str,
        body: Json,
        read: Callable[[Json], T],
        headers: Mapping[str, str] | None = None,
    ) -> T:
        """A request that runs the model: throttled, and a sign of progress once it completes."""
        return await self._request("POST", path, read, body=body, headers=headers, runs_model=True)

    async def is_up(self) -> bool:
        """Whether the server says that it is healthy, asked once."""
        try:
            return (await self._client.get(f"{self._address.root}/health", timeout=2)).is_success
        except httpx2.RequestError:
            return False

    def error(self, fault: Fault, detail: str) -> EngineError:
        """The error for the user: the URL, the cause and the fix, and no secret."""
        for secret in filter(None, self._secrets):
            detail = detail.replace(secret, "***")
        fix = fault.fix.format(self.settings)
        message = f"{self} {fault.what} ({' '.join(detail.split())[:200]}). {fix}"
        if fault is faults.TOO_LONG:
            return TooLongError(message)
        if fault in (faults.REFUSED, faults.GARBLED, faults.UNSCORED):
            return UnsupportedError(message)
        return EngineError(message)

    async def aclose(self) -> None:
        """Close the connections."""
        with anyio.CancelScope(shield=True):
            await self._client.aclose()

    async def _ping(self) -> None:
        """Returns on any reply, or on a refused connection, which a request will meet too."""
        with suppress(httpx2.RequestError):
            await self._client.get(f"{self._address.root}/health")

    async def _request[T](
        self,
        method: str,
        path: str,
        read: Callable[[Json], T],
        *,
        body: Json = None,
        query: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        runs_model: bool = False,
        patient: bool = False,
    ) -> T:
        request = self._client.build_request(
            method,
            self._address.root + path,
            params=(*self._address.query, *(query or {}).items()),
            headers={"content-type": "application/json", **(headers or {})},
            content=None if body is None else _encode(body),
        )
        tries: Counter[Fault] = Counter()
        paused = 0.0
        while True:
            try:
                async with self._throttle.turn() if runs_model else nullcontext():
                    return _read(await self._send(request, runs_model, patient), read)
            except FaultError as failure:
                fault = failure.fault
                tries[fault] += 1
                pause = failure.pause(tries[fault])
                paused += pause
                self.outages += fault is faults.DOWN
                if tries[fault] >= fault.tries or paused > faults.MOST_PAUSED:
                    raise self.error(fault, str(failure)) from None
                if fault is faults.BUSY and runs_model:
                    self._throttle.ease(failure.retry_after)
            await anyio.sleep(pause)

    async def _send(
        self, request: httpx2.Request, runs_model: bool, patient: bool
    ) -> httpx2.Response:
        if self._client.is_closed:
            raise EngineError(f"{self} is no longer in use. Call again.")
        size = len(request.content) if runs_model else 0
        sent_at = anyio.current_time()
        try:
            response = await self._watchdog.watch(
                partial(self._client.send, request), size, patient
            )
        except httpx2.RequestError as error:
            raise faults.from_exception(error) from None
        if not response.is_success:
            raise faults.from_response(response)
        if runs_model:
            self._watchdog.completed(sent_at, size)
        return response


async def gather[T](calls: Iterable[Callable[[], Awaitable[T]]]) -> list[T]:
    """Make the calls at once. The first error cancels the rest, and is raised as it is."""
    results: dict[int, T] = {}

    async def keep(index: int, call: Callable[[], Awaitable[T]]) -> None:
        results[index] = await call()

    try:
        async with anyio.create_task_group() as group:
            for index, call in enumerate(calls):
                group.start_soon(keep, index, call)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [results[index] for index in range(len(results))]


def _encode(body: Json) -> bytes:
    # "replace", because a lone surrogate crashes a server's tokenizer.
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _read[T](response: httpx2.Response, read: Callable[[Json], T]) -> T:
    try:
        is_json = response.content.lstrip()[:1] in (b"{", b"[")
        return read(response.json() if is_json else response.text)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        detail = f"{response.url.path}: {type(error).__name__}: {error}"
        raise FaultError(faults.GARBLED, detail) from None

"""Serve over stdio, or over Streamable HTTP behind a bearer token."""

import hmac
import os
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from secrets import token_urlsafe

import anyio
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from periscope import AsyncPeriscope, InputError, Settings
from periscope_server import folders
from periscope_server.app import create_server

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


async def serve_stdio(settings: Settings, roots: Sequence[Path]) -> None:
    """Serve one client until it closes stdin."""
    async with (
        AsyncPeriscope(settings, folders=roots or folders.default()) as periscope,
        create_server(periscope, follow_client=not roots) as server,
        anyio.create_task_group() as group,
        stdio_server() as (incoming, outgoing),
    ):
        group.start_soon(_exit_on_signal, periscope)
        await server.run(incoming, outgoing, server.create_initialization_options())
        group.cancel_scope.cancel()


async def _exit_on_signal(periscope: AsyncPeriscope) -> None:
    # The thread that reads stdin cannot be cancelled, so there is no unwinding to wait for.
    with (
        suppress(NotImplementedError),  # on Windows
        anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals,
    ):
        await anext(signals)
        await periscope.aclose()
        os._exit(0)


async def serve_http(
    settings: Settings,
    roots: Sequence[Path],
    host: str,
    port: int,
    token: str,
    names: Sequence[str],
) -> None:
    """Serve any number of clients until interrupted. `names` are other names of this machine."""
    import uvicorn

    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error}. Change --host or --port."
        ) from error
    # asyncio leaves Nagle's algorithm on for a socket made this way, at 40 ms a reply.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"[{host}]" if ":" in host else host
    print(f"Serving on http://{address}:{listener.getsockname()[1]}/mcp", file=sys.stderr)
    if not token:
        token = token_urlsafe(32)
        print(f"Bearer token (set PERISCOPE_TOKEN to choose one): {token}", file=sys.stderr)
    hosts = [name + ports for name in (*_LOOPBACK, address, *names) for ports in ("", ":*")]
    security = TransportSecuritySettings(
        allowed_hosts=hosts,
        allowed_origins=[f"{scheme}://{name}" for name in hosts for scheme in ("http", "https")],
    )
    async with (
        AsyncPeriscope(settings, folders=roots or folders.default()) as periscope,
        create_server(periscope) as server,
    ):
        app = _behind(token, server.streamable_http_app(host=host, transport_security=security))
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        await uvicorn.Server(config).serve([listener])


def _behind(token: str, app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        target = app
        if scope["type"] != "lifespan":
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(
                given.encode(), token.encode()
            ):
                message = "Send the server's token as `Authorization: Bearer TOKEN`."
                target = PlainTextResponse(message, 401, {"WWW-Authenticate": "Bearer"})
        await target(scope, receive, send)

    return guarded

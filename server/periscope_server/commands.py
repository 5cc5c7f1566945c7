"""What each command does."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields

import anyio

from periscope.cache import Cache
from periscope.errors import InputError
from periscope.settings import Settings, variable
from periscope_server import clients, folders


def run(arguments: Namespace, settings: Settings) -> int:
    """Run the command and return its exit status. Each loads only what it needs."""
    match arguments.command:
        case "serve":
            _serve(arguments, settings)
        case "config":
            _config(arguments, settings)
        case "cache":
            _cache(arguments.action, settings)
        case "doctor":
            from periscope_server.doctor import examine

            return anyio.run(examine, settings, folders.given(arguments.folders))
        case "calibrate":
            from periscope_server import calibrating

            anyio.run(calibrating.run, settings)
        case "fetch":
            from periscope_server.fetching import fetch

            return anyio.run(fetch, settings)
        case _:
            with _importing():
                from periscope_server.terminal import ask

            anyio.run(ask, arguments, settings)
    return 0


@contextmanager
def _importing() -> Iterator[None]:
    """Looking for cycles takes a tenth of the time of imports, and modules are never garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _serve(arguments: Namespace, settings: Settings) -> None:
    with _importing():
        from periscope_server import transports

    roots = folders.given(arguments.folders)
    if arguments.http:
        address = arguments.host, arguments.port, arguments.token, arguments.allow_host
        anyio.run(transports.serve_http, settings, roots, *address)
    else:
        anyio.run(transports.serve_stdio, settings, roots)


def _config(arguments: Namespace, settings: Settings) -> None:
    roots = folders.given(arguments.folders) or folders.default()
    if not roots:
        raise InputError(f"Name the folders to read: periscope config {arguments.client} FOLDER")
    # Clients pass on few variables, so the entry carries the settings in force.
    passed = ("HF_HOME", "HF_ENDPOINT", "CLAUDE_CONFIG_DIR")
    env = {name: os.environ[name] for name in passed if name in os.environ}
    for setting in fields(settings):
        name, value = variable(setting.name), getattr(settings, setting.name)
        if value != setting.default and setting.repr:
            env[name] = str(settings.cache_path if setting.name == "cache_dir" else value)
        elif value != setting.default:
            print(f"Add {name} to the entry yourself: keys are not printed.", file=sys.stderr)
    entry, where = clients.entry(arguments.client, roots, env)
    print(where, file=sys.stderr)
    print(entry)


def _cache(action: str, settings: Settings) -> None:
    cache = Cache.of(settings)
    if action == "clear":
        cache.clear()
    summary = cache.summary()
    cache.close()
    if cache.fault:
        raise InputError(f"Cannot use {cache.path}: {cache.fault}. Set PERISCOPE_CACHE_DIR.")
    print(summary)

"""The entry that connects each MCP client to this installation. Only the standard library loads."""

import json
import os
import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

_PLACES = {
    "claude-desktop": "{desktop}claude_desktop_config.json, then restart Claude Desktop",
    "claude-code": ".mcp.json at the root of your project",
    "cursor": "~/.cursor/mcp.json, or .cursor/mcp.json for one project",
    "vscode": ".vscode/mcp.json, or the file that 'MCP: Open User Configuration' opens",
    "codex": "~/.codex/config.toml",
}
CLIENTS = tuple(_PLACES)
_EXTRAS = {"ocr": "rapidocr", "vllm": "vllm"}
_GPU_VARIABLES = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")
_CODEX_START_SECONDS = 60  # its default is 10, too few for uv to rebuild an environment


def entry(client: str, folders: Sequence[Path], env: Mapping[str, str]) -> tuple[str, str]:
    """The entry in the client's own format, and a line that says where it goes."""
    command, *args = _launcher()
    args += ["serve", *(str(folder.absolute()) for folder in folders)]
    env = {name: os.environ[name] for name in _GPU_VARIABLES if name in os.environ} | dict(env)
    where = f"Merge this into {_PLACES[client].format(desktop=_desktop_folder())}."
    if command == sys.executable and _ephemeral():
        where += " It points into a cache: install Periscope for an entry that lasts."
    if client == "codex":
        return _toml(command, args, env), where
    server: dict[str, object] = {} if client == "claude-desktop" else {"type": "stdio"}
    server |= {"command": command, "args": args} | ({"env": env} if env else {})
    key = "servers" if client == "vscode" else "mcpServers"
    return json.dumps({key: {"periscope": server}}, indent=2), where


def _desktop_folder() -> str:
    """Where Claude Desktop reads its settings. Windows gives an MSIX package a private AppData."""
    if sys.platform == "darwin":
        return "~/Library/Application Support/Claude/"
    if sys.platform != "win32":
        return "~/.config/Claude/"
    packages = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local", "Packages")
    for folder in sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")):
        return f"{folder}{os.sep}"
    return "%APPDATA%\\Claude\\"


def _launcher() -> list[str]:
    """The command that starts this very version, and never a package that an index has by name."""
    uv = os.environ.get("UV") or shutil.which("uv")
    if _ephemeral() and uv and (source := _source()):
        python = "--python", sysconfig.get_python_version()  # a newer one may lack wheels
        return [str(Path(uv).absolute()), "tool", "run", *python, "--from", source, "periscope"]
    # Without -P, a module in the client's working directory could stand in for a library.
    return [sys.executable, "-P", "-m", "periscope_server"]


def _ephemeral() -> bool:
    """Whether this environment is in a cache, as those of uvx and `pipx run` are."""
    return any((folder / "CACHEDIR.TAG").exists() for folder in Path(sys.prefix).parents)


def _source() -> str:
    """The URL that this installation came from, as its installer recorded it (PEP 610)."""
    from importlib.metadata import distribution  # too slow for `--help`

    origin = json.loads(distribution("periscope-mcp").read_text("direct_url.json") or "{}")
    url: str = origin.get("url", "")
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if subdirectory := origin.get("subdirectory"):
        url += f"#subdirectory={subdirectory}"
    extras = [extra for extra, module in _EXTRAS.items() if find_spec(module)]
    return f"periscope-mcp[{','.join(extras)}] @ {url}" if url and extras else url


def _toml(command: str, args: Sequence[str], env: Mapping[str, str]) -> str:
    lines = [
        "[mcp_servers.periscope]",
        f"command = {_quoted(command)}",
        f"args = [{', '.join(map(_quoted, args))}]",
        f"startup_timeout_sec = {_CODEX_START_SECONDS}",
    ]
    if env:
        lines += ["", "[mcp_servers.periscope.env]"]
        lines += [f"{name} = {_quoted(value)}" for name, value in env.items()]
    return "\n".join(lines)


def _quoted(text: str) -> str:
    """A TOML string in ASCII, which survives any terminal's encoding."""
    text = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if " " <= c <= "~" else f"\\U{ord(c):08X}" for c in text) + '"'

"""The `periscope` command's arguments. Only the standard library loads before they are parsed."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from periscope.errors import PeriscopeError
from periscope.settings import Settings
from periscope_server.clients import CLIENTS


def parser() -> argparse.ArgumentParser:
    """The whole command line."""
    shared = argparse.ArgumentParser(add_help=False)
    group = shared.add_argument_group("settings (each is also a variable: --url is PERISCOPE_URL)")
    for setting in fields(Settings):
        default = f" (default: {setting.default})" if setting.default else ""
        flag = f"--{setting.name.replace('_', '-')}"
        kind = "N" if setting.type is int else "TEXT"
        group.add_argument(flag, metavar=kind, help=setting.metadata["help"] + default)

    top = argparse.ArgumentParser(
        prog="periscope",
        description="Find the passages that answer a question, in any length of text.",
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text, parents=[shared])

    def tool(name: str, tool: str, text: str) -> argparse.ArgumentParser:
        sub = command(name, text)
        sub.set_defaults(tool=tool)
        sub.add_argument("--json", action="store_true", help="print the reply as an agent gets it")
        sub.add_argument("--max-tokens", type=int, metavar="N", help="the reply's budget")
        return sub

    def asking(
        name: str, target: str, text: str, asks: str = "question"
    ) -> argparse.ArgumentParser:
        sub = tool(name, target, text)
        sub.add_argument(asks, metavar=asks.upper())
        sub.add_argument("paths", nargs="+", metavar="PATH", help="files, folders or globs")
        sub.add_argument("--effort", choices=("auto", "full", "paper"), help="how much to read")
        return sub

    locate = asking("locate", "locate_evidence", "find the passages that answer a question")
    rank = asking("rank", "rank_documents", "rank files by relevance", "query")
    answer = asking("answer", "answer_choice", "choose between options")
    probe = asking("probe", "probe_document", "read everything and draw the evidence map")
    many: dict[str, Any] = {"action": "append", "metavar": "TEXT"}
    for sub in (locate, rank):
        sub.add_argument("--also", help="another wording that the text may use; repeat it", **many)
        sub.add_argument("-k", "--top-k", type=int, metavar="N", help="how many to show")
    for sub in (answer, probe):
        sub.add_argument("-o", "--option", dest="options", help="an answer; repeat it", **many)
    probe.add_argument(
        "-q", "--question", dest="more", default=[], help="one more question", **many
    )
    probe.add_argument("--by-file", action="store_true", help="a table of files by questions")
    probe.add_argument("--csv", metavar="FILE", help="also write that table, with its quotes")
    probe.add_argument("--report", metavar="FILE", help="also write the map as an HTML page")

    find = tool("find", "find_text", "count and print the lines that have a text, in any format")
    find.add_argument("pattern", metavar="PATTERN")
    find.add_argument("paths", nargs="+", metavar="PATH", help="files, folders or globs")
    find.add_argument("-E", "--regex", action="store_true", help="it is a regular expression")
    find.add_argument("-s", "--match-case", action="store_true", help="capitals must match")
    for sub in (probe, find):
        sub.add_argument("--offset", type=int, metavar="N", help="entries to pass over")

    read = tool("read", "read_passage", "print the text at a place in a file of any format")
    read.add_argument("path", metavar="PATH")
    for place in ("start-line", "end-line", "page", "start-char", "end-char"):
        read.add_argument(f"--{place}", type=int, metavar="N")

    serve = command("serve", "run the MCP server")
    serve.add_argument("--http", action="store_true", help="Streamable HTTP instead of stdio")
    serve.add_argument("--host", default=os.environ.get("PERISCOPE_HOST", "127.0.0.1"))
    serve.add_argument("--port", type=int, default=os.environ.get("PERISCOPE_PORT", "8765"))
    token = os.environ.get("PERISCOPE_TOKEN", "")
    serve.add_argument("--token", default=token, help="the bearer token (default: a new one)")
    names = os.environ.get("PERISCOPE_ALLOW_HOST", "").replace(",", " ").split()
    serve.add_argument("--allow-host", default=names, help="a name that clients use for us", **many)

    doctor = command("doctor", "check the engine, the folders and the cache")
    config = command("config", "print the entry that connects a client")
    config.add_argument("client", choices=CLIENTS)
    for sub in (serve, doctor, config):
        sub.add_argument("folders", nargs="*", metavar="FOLDER", help="what the server may read")
    command("calibrate", "measure a judge that has no profile, so that it may say `absent`")
    command("fetch", "download every model that these settings can use, for use offline")
    cache = command("cache", "show the cache's size, or clear it")
    cache.add_argument("action", nargs="?", choices=("size", "clear"), default="size")
    return top


def main(argv: Sequence[str] | None = None) -> None:
    """Run a command, and exit."""
    arguments = parser().parse_args(argv)
    logging.basicConfig(format="periscope: %(message)s", level=logging.WARNING)
    # NumPy's own threads would only spin beside the model's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from periscope_server.commands import run

        settings = Settings.load(**{s.name: getattr(arguments, s.name) for s in fields(Settings)})
        status = run(arguments, settings)
        sys.stdout.flush()
    except PeriscopeError as error:
        print(f"periscope: {error}", file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 141
    sys.stderr.flush()
    # All is closed by now. A normal exit would wait for a download or a conversion in a thread.
    os._exit(status)

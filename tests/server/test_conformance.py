"""The protocol's own conformance scenarios and its Inspector, against a server on loopback."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest

from periscope_schema import TOOLS
from tests.clients import PERISCOPE
from tests.programs import need
from tests.server.installed import ANSWER, QUESTION, notes_in, run
from tests.standin import StandIn

TOKEN = "a-token-for-this-test"
PACKAGES = (
    "@modelcontextprotocol/conformance@0.2.0-alpha.12",
    "@modelcontextprotocol/inspector@2.19.0",
)
# The others call tools, prompts and resources that only the suite's own example server has.
SCENARIOS = """
    server-initialize server-session-lifecycle ping tools-list resources-list caching
    sep-2164-resource-not-found server-sse-multiple-streams dns-rebinding-protection
    http-header-validation
""".split()
# The suite cannot send a token, so this is the command with one added to each request.
SIGNING = """
from periscope_server import cli, transports

def signing(token, app, behind=transports._behind):
    guarded, header = behind(token, app), (b"authorization", f"Bearer {token}".encode())

    async def signed(scope, receive, send):
        await guarded(scope | {"headers": [*scope.get("headers", ()), header]}, receive, send)

    return signed

transports._behind = signing
cli.main()
"""


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    """Run one of the packages' commands, with a home folder of its own, for its output."""
    home = tmp_path_factory.mktemp("node")
    run(need("npm"), "install", "--prefix", home, "--no-audit", "--prefer-offline", *PACKAGES)
    programs = home / "node_modules" / ".bin"
    env = os.environ | {"HOME": str(home)}

    def node(program, *arguments):
        command = [programs / program, *arguments]
        done = subprocess.run(command, cwd=home, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return node


@contextmanager
def serving(folder, *command):
    with StandIn() as model:
        flags = ["--port", "0", "--token", TOKEN, "--url", model.url, "--cache-dir", folder / "c"]
        arguments = [*command, "serve", "--http", notes_in(folder), *flags]
        with subprocess.Popen(arguments, stderr=subprocess.PIPE) as server:
            try:
                yield re.search(r"http://127\.0\.0\.1:\S+", server.stderr.readline().decode())[0]
            finally:
                server.terminate()


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("signed"), sys.executable, "-c", SIGNING) as url:
        yield url


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_conformance_scenario_passes_every_check(node, signed, scenario):
    report = node("conformance", "server", "--url", signed, "--scenario", scenario)
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", report), report


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspector_finds_portable_schemas_and_gets_an_answer(node, tmp_path, era):
    with serving(tmp_path, PERISCOPE) as url:
        inspector = "mcp-inspector", "--cli", url, "--protocol-era", era, "--stored-auth-only"
        inspector += "--header", f"Authorization: Bearer {TOKEN}", "--method"
        listed = json.loads(node(*inspector, "tools/list", "--strict"))
        asking = json.dumps({"paths": ["house.txt"], "question": QUESTION})
        tool = "--tool-name", "locate_evidence", "--tool-args-json", asking
        reply = json.loads(node(*inspector, "tools/call", *tool))
    assert [tool["name"] for tool in listed["tools"]] == list(TOOLS)
    assert ANSWER in reply["structuredContent"]["passages"][0]["text"]

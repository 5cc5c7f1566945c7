import re
import subprocess

import anyio
import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from tests.clients import PERISCOPE, finish
from tests.standin import StandIn
from tests.texts import prose, write

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("http")
    write(folder / "a.txt", prose(100, {10 * n: f"Locker{n} holds item{n}." for n in range(8)}))
    with StandIn() as model:
        flags = ["--http", "--port", "0", "--url", model.url, "--cache-dir", folder / "cache"]
        with subprocess.Popen(
            [PERISCOPE, "serve", folder, *flags], stderr=subprocess.PIPE
        ) as server:
            url = re.search(r"http://\S+", server.stderr.readline().decode())[0]
            yield url, server.stderr.readline().decode().split()[-1]
            server.terminate()


def post(url, **headers):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    return httpx2.post(url, json=ping, headers=headers, trust_env=False, timeout=60).status_code


def test_it_listens_on_loopback_and_a_missing_or_wrong_token_gets_401(served):
    url, token = served
    assert url.startswith("http://127.0.0.1:")
    assert post(url) == post(url, authorization=f"Bearer {token}x") == 401


def test_another_host_or_origin_is_refused_even_with_the_token(served):
    url, token = served
    assert post(url, authorization=f"Bearer {token}", host="elsewhere.example") == 421
    assert post(url, authorization=f"Bearer {token}", origin="http://elsewhere.example") == 403


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.slow
async def test_32_calls_at_once_each_get_their_own_answer(served, mode):
    (url, token), answers = served, {}

    async def ask(client, n):
        reply = await finish(client, "locate_evidence", paths=["a.txt"], question=f"Locker{n % 8}?")
        answers[n] = reply["passages"]

    async with (
        httpx2.AsyncClient(
            headers={"authorization": f"Bearer {token}"}, timeout=60, trust_env=False
        ) as http,
        mcp.Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        anyio.create_task_group() as group,
    ):
        for n in range(32):
            group.start_soon(ask, client, n)
    assert all(f"item{n % 8}" in answers[n][0]["text"] for n in range(32))
    assert all(answers[n] == answers[n % 8] for n in range(32))

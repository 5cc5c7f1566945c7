"""Polls, restarts, faults and several processes, on a stand-in model server."""

import json
import subprocess
import time

import anyio
import psutil
import pytest

from periscope import Evidence
from periscope_server.jobs import Jobs
from tests.clients import PERISCOPE, call, connect, finish, refusal
from tests.standin import StandIn
from tests.texts import prose, write

pytestmark = pytest.mark.anyio
FACT = "The vault code is 7741."
ASK = {"paths": ["long.txt"], "question": "What is the vault code?", "effort": "full"}


@pytest.fixture
def model(monkeypatch, tmp_path):
    write(tmp_path / "long.txt", prose(400, {300: FACT}))
    with StandIn(tokens_per_second=25_000, window=1500) as model:
        monkeypatch.setenv("PERISCOPE_URL", model.url)
        yield model


async def until(condition):
    with anyio.fail_after(60):
        while not condition():
            await anyio.sleep(0.02)


@pytest.mark.slow
async def test_polls_rise_to_the_result_of_one_uninterrupted_call(model, tmp_path):
    replies = []
    async with connect(tmp_path) as client:
        while not replies or replies[-1]["status"] == "partial":
            replies.append(await call(client, "locate_evidence", **ASK, wait_seconds=0.2))
    async with connect(tmp_path, "--cache-dir", tmp_path / "other") as client:
        assert replies[-1] == await finish(client, "locate_evidence", **ASK)
    coverages = [reply["coverage"] for reply in replies]
    assert coverages == sorted(coverages) and len(set(coverages)) > 3
    assert all(reply["verdict"] == "undetermined" for reply in replies[:-1])
    assert replies[-2]["seconds_left"] >= 0 and FACT in replies[-2]["passages"][0]["text"]


@pytest.mark.slow
async def test_a_waiting_call_reports_progress(model, tmp_path):
    seen = []

    async def note(progress, total, message):
        seen.append(progress)

    async with connect(tmp_path) as client:
        await client.call_tool("locate_evidence", ASK, progress_callback=note)
    assert len(seen) >= 2 and seen == sorted(set(seen))


@pytest.mark.slow
async def test_a_short_call_ends_while_a_long_one_is_running(model, tmp_path):
    model.tokens_per_second = 4000
    write(tmp_path / "short.txt", FACT)
    async with connect(tmp_path) as client:
        await call(client, "locate_evidence", **ASK, wait_seconds=1)
        short = await call(client, "locate_evidence", **ASK | {"paths": ["short.txt"]})
        assert short["verdict"] == "found"
        assert (await call(client, "locate_evidence", **ASK, wait_seconds=0))["status"] == "partial"


@pytest.mark.slow
async def test_an_edit_between_polls_is_reflected(model, tmp_path):
    async with connect(tmp_path) as client:
        await call(client, "locate_evidence", **ASK, wait_seconds=1.5)
        write(tmp_path / "long.txt", prose(400, {300: FACT.replace("7741", "9902")}))
        reply = await finish(client, "locate_evidence", **ASK)
    assert "9902" in reply["passages"][0]["text"]


@pytest.mark.slow
async def test_after_kill_9_the_call_resumes_having_lost_only_what_was_in_flight(model, tmp_path):
    before = set(psutil.Process().children())
    async with connect(tmp_path) as client:
        await call(client, "locate_evidence", **ASK, wait_seconds=0)
        await until(lambda: model.probes > 60)
        [server] = set(psutil.Process().children()) - before
        server.kill()
        sent = model.probes
    async with connect(tmp_path) as client:
        reply = await finish(client, "locate_evidence", **ASK)
    assert FACT in reply["passages"][0]["text"]
    assert reply["cost"]["cached_probes"] >= sent - 2 - 16  # two to start, and those in flight


@pytest.mark.slow
async def test_four_processes_on_one_cache_agree_with_one(model, tmp_path):
    model.tokens_per_second, replies = 0, []

    async def ask(*flags):
        async with connect(tmp_path, *flags) as client:
            replies.append((await finish(client, "locate_evidence", **ASK))["passages"])

    await ask("--cache-dir", tmp_path / "alone")
    async with anyio.create_task_group() as group:
        for _ in range(4):
            group.start_soon(ask)
    assert replies == [replies[0]] * 5


@pytest.mark.slow
async def test_an_engine_that_fails_in_mid_sweep_is_an_error_and_poisons_nothing(model, tmp_path):
    async with connect(tmp_path) as client:
        await call(client, "locate_evidence", **ASK, wait_seconds=0)
        await until(lambda: model.probes > 30)
        model.fail("omit_label")
        assert model.url in await refusal(client, "locate_evidence", **ASK)
        model.heal()
        healed = await finish(client, "locate_evidence", **ASK)
        model.die()
        assert model.url in await refusal(client, "locate_evidence", **ASK)
    assert (healed["verdict"], healed["coverage"]) == ("found", 1)


@pytest.mark.slow
def test_closing_stdin_in_mid_sweep_ends_the_server_with_only_protocol_on_stdout(model, tmp_path):
    model.tokens_per_second = 2000
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "locate_evidence", "arguments": ASK}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([PERISCOPE, "serve", tmp_path], **pipes) as server:
        server.stdin.write(
            "".join(json.dumps(m | {"jsonrpc": "2.0"}) + "\n" for m in messages).encode()
        )
        server.stdin.flush()
        while model.probes < 8 and server.poll() is None:
            time.sleep(0.02)
        output, _ = server.communicate()
    assert server.returncode == 0 and model.probes < 60
    assert {json.loads(line)["jsonrpc"] for line in output.splitlines()} == {"2.0"}


@pytest.mark.parametrize("why", ["cancelled", "forgotten"])
async def test_work_stops_when_it_is(why):
    stopped = anyio.Event()

    async def work(watch):
        try:
            await anyio.sleep_forever()
        finally:
            stopped.set()

    async with anyio.create_task_group() as group:
        jobs = Jobs(group, idle_seconds=0.1 if why == "forgotten" else 1000)
        with anyio.move_on_after(0.05):
            await jobs.call("key", Evidence, work, 0 if why == "forgotten" else 1000, anyio.sleep)
        with anyio.fail_after(30):
            await stopped.wait()

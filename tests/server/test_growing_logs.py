"""A log is written to between the polls of a call, whose model is held up meanwhile."""

import os
import threading

import anyio
import pytest

from periscope import AsyncPeriscope, Matches, Watch
from periscope.documents import long_logs
from periscope_server.jobs import Jobs
from tests.clients import call, connect, finish
from tests.fakes import FakeEngine, with_engine
from tests.search.test_logs import log
from tests.standin import StandIn
from tests.texts import write

pytestmark = pytest.mark.anyio
TEXT = "\n".join([*log()[0], "Jan  9 11:00:00 INFO The vault code is 7741.\n"])
MORE = "Jan  9 11:00:01 INFO The vault code is 9902.\n"
QUESTION = "What is the vault code?"


def append(path, text=MORE):
    with path.open("ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def rewrite(path):
    with path.open("r+b") as file:
        file.write(b"Mar")
    append(path)


def rotate(path):
    path.rename(path.with_suffix(".old"))
    write(path, TEXT + MORE)


def truncate(path):
    write(path, MORE)


@pytest.mark.slow
async def test_polls_on_a_growing_log_end_and_say_how_far_it_was_read(tmp_path, monkeypatch):
    path, polls = write(tmp_path / "a.log", TEXT), 0
    ask = {"paths": ["a.log"], "question": QUESTION}
    with StandIn(tokens_per_second=1000, window=1500) as model:
        monkeypatch.setenv("PERISCOPE_URL", model.url)
        async with connect(tmp_path) as client:
            while not (await call(client, "locate_evidence", **ask, wait_seconds=0.05))["model"]:
                pass
            reply = {"status": "partial"}
            while reply["status"] == "partial":
                append(path)
                reply = await call(client, "locate_evidence", **ask, wait_seconds=0.05)
                polls += 1
            later = await finish(client, "find_text", paths=["a.log"], pattern="9902")
    assert "a.log up to line 901." in reply["note"] and "call again" not in reply["note"]
    assert "7741" in reply["passages"][0]["text"]
    assert later["total"] == polls and f"up to line {901 + polls}." in later["note"]


@pytest.mark.parametrize("change", [append, rewrite, rotate, truncate])
async def test_a_poll_joins_its_job_only_if_the_log_has_merely_grown(tmp_path, change):
    path, started = write(tmp_path / "a.log", TEXT), []
    searched, go_on = anyio.Event(), anyio.Event()

    async def work(watch):
        started.append(watch)
        result = await periscope.find_text(path, "9902", watch=watch)
        searched.set()
        await go_on.wait()
        return result

    async def ignore(_: Watch):
        pass

    async with AsyncPeriscope() as periscope, anyio.create_task_group() as group:
        jobs = Jobs(group)
        await jobs.call("key", Matches, work, 0, ignore)
        await searched.wait()
        change(path)
        go_on.set()
        result = await jobs.call("key", Matches, work, 60, ignore)
        group.cancel_scope.cancel()
    assert (len(started), result.total) == ((1, 0) if change is append else (2, 1))


@pytest.mark.parametrize("change", [append, rewrite, rotate, truncate])
def test_a_change_during_a_call_is_named_unless_the_log_has_merely_grown(tmp_path, change):
    path, once = write(tmp_path / "a.log", TEXT), threading.Lock()

    def score(*_):
        if once.acquire(blocking=False):
            change(path)
        return [-5]

    with with_engine(FakeEngine(score)) as periscope:
        note = periscope.locate_evidence(path, QUESTION).note
    assert ("was changed" in note) == (change is not append)


@pytest.mark.parametrize("piece", [12_000, long_logs.PIECE])
def test_a_half_written_line_is_named_and_spoils_no_other(tmp_path, monkeypatch, piece):
    monkeypatch.setattr(long_logs, "PIECE", piece)
    path = write(tmp_path / "a.log", TEXT)
    append(path, "Jan  9 11:00:01 INFO sent to José\nJan  9 11:00:02 INFO paid 5 €".encode()[:-1])
    with with_engine(FakeEngine()) as periscope:
        found = periscope.find_text(path, "José")
        end = periscope.read_passage(path, start_line=903)
    assert found.total == 1
    assert all("line 903, which may be only half written" in x.note for x in (found, end))


def test_a_log_that_has_long_been_quiet_needs_no_note(tmp_path):
    os.utime(path := write(tmp_path / "a.log", TEXT), (0, 0))
    with with_engine(FakeEngine()) as periscope:
        assert periscope.find_text(path, "7741").note == ""

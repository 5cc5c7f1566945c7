"""Files that could hang or end a server, given to one whose memory is capped."""

import os
import sys
import zlib
from contextlib import asynccontextmanager, suppress

import anyio
import mcp
import psutil
import pytest

from tests.clients import PERISCOPE, call, finish, refusal
from tests.documents import samples
from tests.standin import StandIn
from tests.texts import prose, write

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's"),
]

CAP_KB = 1_500_000
QUESTION = "Where is the spare key kept?"
ANSWER = "The spare key is kept under the blue flowerpot."


@pytest.fixture
def model():
    with StandIn() as model:
        yield model


@asynccontextmanager
async def capped(folder, model, *flags):
    """A client. When the test is done with it, the server must still answer."""
    shell = ["-c", f'ulimit -c 0 && ulimit -d {CAP_KB} && exec "$@"', "sh"]
    command = [PERISCOPE, "serve", str(folder), "--url", model.url, *flags]
    env = dict(os.environ, OPENBLAS_NUM_THREADS="1")  # each thread's buffer counts towards the cap
    server = mcp.StdioServerParameters(command="sh", args=shell + command, env=env)
    async with mcp.Client(server) as client:
        yield client
        write(folder / "next.txt", prose(5, {2: ANSWER}, seed=9))
        assert ANSWER in (await locate(client, "next.txt"))["passages"][0]["text"]


async def locate(client, *paths, **options):
    return await finish(client, "locate_evidence", paths=paths, question=QUESTION, **options)


async def refused(client, path):
    return await refusal(client, "locate_evidence", paths=[path], question=QUESTION)


def deflated_spaces(megabytes):
    """A zlib stream, made by repeating one block rather than by compressing it all."""
    packer = zlib.compressobj()
    first, block = (packer.compress(b" " * 10**6) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    return first + block * (megabytes - 1)


@pytest.mark.slow
async def test_a_broken_file_is_refused_alone_and_skipped_among_others(tmp_path, model):
    whole = samples.write_pdf(tmp_path / "whole.pdf", ["Nothing.", ANSWER]).read_bytes()
    (tmp_path / "cut.pdf").write_bytes(whole[: len(whole) // 2])
    samples.write_zip(tmp_path / "bomb.docx", {"word/document.xml": b" " * 30_000_000})
    os.mkfifo(tmp_path / "pipe.txt")
    reasons = {
        "cut.pdf": "truncated",
        "bomb.docx": "expands to more than 20 MB",
        "pipe.txt": "not a regular file",
    }
    async with capped(tmp_path, model, "--max-expanded-mb", "20") as client:
        for name, reason in reasons.items():
            assert reason in await refused(client, name)
        reply = await locate(client, ".")
    assert reply["passages"][0]["page"] == 2
    assert all(reason in str(reply["skipped"]) for reason in reasons.values())


@pytest.mark.slow
async def test_a_pdf_that_expands_past_the_memory_is_refused_by_default(tmp_path, model):
    samples.write_pdf(tmp_path / "once.pdf", [samples.Deflated(deflated_spaces(1800))])
    twice = samples.Deflated(zlib.compress(deflated_spaces(1800)), times=2)
    samples.write_pdf(tmp_path / "twice.pdf", [twice])
    async with capped(tmp_path, model) as client:
        for name in ("once.pdf", "twice.pdf"):
            assert "memory" in await refused(client, name)
    async with capped(tmp_path, model, "--convert-mb", "300") as client:
        assert "takes over 300 MB to convert" in await refused(client, "once.pdf")


@pytest.mark.slow
async def test_a_file_that_hangs_or_crashes_its_converter_costs_only_itself(tmp_path, model):
    write(tmp_path / "slow.html", "<span>" * 150_000 + "</p>" * 150_000)
    write(tmp_path / "deep.html", "<div>" * 100_000)
    samples.write_pdf(tmp_path / "whole.pdf", [ANSWER])

    async def crash():
        while not (workers := [p for p in psutil.Process().children(True) if is_worker(p)]):
            await anyio.sleep(0.02)
        workers[0].kill()

    def is_worker(process):
        with suppress(psutil.Error):
            return "periscope.documents.worker" in process.cmdline()

    async with capped(tmp_path, model, "--convert-seconds", "2") as client:
        assert "more than 5,000 deep" in await refused(client, "deep.html")
        reply = await locate(client, "slow.html", "whole.pdf")
        assert ANSWER in reply["passages"][0]["text"]
        assert "PERISCOPE_CONVERT_SECONDS" in reply["skipped"][0]["reason"]
        write(tmp_path / "slow.html", "<span>" * 150_001 + "</p>" * 150_000)
        async with anyio.create_task_group() as group:
            group.start_soon(crash)
            assert "crashed its converter" in await refused(client, "slow.html")


@pytest.mark.slow
async def test_a_converter_ends_with_a_server_that_is_killed(tmp_path):
    path = write(tmp_path / "slow.eml", "To: " + "a@example.org, " * 200_000)
    server = psutil.Popen([PERISCOPE, "read", path])
    while not (workers := server.children()) or workers[0].cpu_times().user < 0.5:
        await anyio.sleep(0.05)
    server.kill(), server.wait()
    with anyio.fail_after(15), suppress(psutil.NoSuchProcess):
        while workers[0].status() != psutil.STATUS_ZOMBIE:
            await anyio.sleep(0.05)


@pytest.mark.slow
async def test_a_million_spaces_are_empty_alone_and_hide_nothing_after_them(tmp_path, model):
    write(tmp_path / "blank.txt", " " * 10**6)
    write(tmp_path / "padded.txt", "It begins." + " " * 10**6 + ANSWER)
    async with capped(tmp_path, model) as client:
        assert "(empty" in await refused(client, "blank.txt")
        assert ANSWER in (await locate(client, "padded.txt"))["passages"][0]["text"]


@pytest.mark.slow
async def test_a_sentence_is_found_in_a_single_line_of_50_mb(tmp_path, model):
    filler = prose(100).replace("\n", " ")
    half = filler * (25_000_000 // len(filler) + 1)
    write(tmp_path / "line.txt", f"{half}{ANSWER} {half}")
    async with capped(tmp_path, model) as client:
        best = (await locate(client, "line.txt"))["passages"][0]
        start = await call(client, "read_passage", path="line.txt", start_line=1)
    assert ANSWER in best["text"]
    assert best["start_line"] == best["end_line"] == 1
    assert start["text"].startswith(filler[:100])


@pytest.mark.parametrize("change", ["deleted", "rewritten", "added"])
@pytest.mark.slow
async def test_a_file_that_changes_during_a_call_is_answered_as_it_was(tmp_path, model, change):
    path = write(tmp_path / "a.txt", prose(200, {150: ANSWER}))

    async def interfere():
        while model.probes <= 2:  # the first two only test the engine
            await anyio.sleep(0.01)
        if change == "deleted":
            path.unlink()
        else:
            write(
                path if change == "rewritten" else tmp_path / "b.txt",
                ANSWER.replace("blue", "green"),
            )
        model.tokens_per_second = 0

    model.tokens_per_second = 2000
    async with capped(tmp_path, model) as client:
        async with anyio.create_task_group() as group:
            group.start_soon(interfere)
            reply = await locate(client, "*.txt", effort="full")
        assert ANSWER in reply["passages"][0]["text"]
        assert "changed" in reply["note"]
        if change == "deleted":
            assert "does not exist" in await refused(client, "a.txt")
        elif change == "rewritten":
            assert "green" in (await locate(client, "a.txt"))["passages"][0]["text"]

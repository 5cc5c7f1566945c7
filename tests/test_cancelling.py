import threading

import anyio
import pytest

from periscope import AsyncPeriscope, cancelling
from periscope.documents import chunking, long_logs, shapes
from tests.fakes import FakeCrossEncoder, lineup
from tests.search.test_logs import log
from tests.texts import prose, write

pytestmark = pytest.mark.anyio
LOG = "\n".join(log(count=6000)[0])


async def until(condition):
    with anyio.fail_after(60):
        while not condition():
            await anyio.sleep(0.01)


@pytest.mark.parametrize(
    ("name", "text", "module", "step"),
    [
        ("a.log", LOG, long_logs, "_reading"),
        ("a.log", LOG, shapes, "_without_numbers"),
        ("a.txt", LOG, shapes, "_without_numbers"),
        ("a.txt", prose(300), chunking, "clip"),
    ],
    ids=["reading a log", "its kinds", "recognising a log", "cutting prose"],
)
async def test_ninety_cancelled_calls_take_no_further_step_and_spoil_nothing(
    tmp_path, monkeypatch, name, text, module, step
):
    path, steps, go_on = write(tmp_path / name, text), [], threading.Event()
    work, threads = getattr(module, step), threading.active_count()

    def held_up(*arguments, **named):
        steps.append(step)
        go_on.wait(60)
        return work(*arguments, **named)

    monkeypatch.setattr(long_logs, "PIECE", 12_000)
    monkeypatch.setattr(module, step, held_up)
    async with AsyncPeriscope(lineup=lineup(FakeCrossEncoder())) as periscope:
        async with anyio.create_task_group() as group:
            for number in range(90):
                group.start_soon(periscope.locate_evidence, path, f"What is {number}?")
            await until(lambda: steps)
            # MCP reads its messages in one of these.
            assert anyio.to_thread.current_default_thread_limiter().available_tokens
            assert threading.active_count() - threads < 20
            group.cancel_scope.cancel()
        go_on.set()
        await until(lambda: not cancelling._limiter.get().borrowed_tokens)
        assert len(steps) == 1
        found = await periscope.find_text(path, "e")
    assert found.total == sum("e" in line.lower() for line in text.split("\n"))

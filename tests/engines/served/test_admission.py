import anyio
import pytest

from periscope.engines.served.admission import BUSY_TOKENS, Admission

pytestmark = pytest.mark.anyio


async def admitted(admission, sizes):
    """The sizes that go in at once, and then all of them in the order in which they go in."""
    order, finish = [], anyio.Event()

    async def hold(size):
        async with admission.admit(size):
            order.append(size)
            await finish.wait()

    async with anyio.create_task_group() as group:
        for size in sizes:
            group.start_soon(hold, size)
        await anyio.wait_all_tasks_blocked()
        at_once = list(order)
        finish.set()
    return at_once, order


async def test_each_replica_takes_what_fits_its_cache():
    at_once, order = await admitted(Admission(1000, replicas=2), [400] * 9)
    assert (len(at_once), len(order)) == (4, 9)


async def test_a_span_larger_than_the_cache_goes_in_alone():
    assert await admitted(Admission(1000), [5000, 10]) == ([5000], [5000, 10])


async def test_a_short_span_passes_the_long_ones_that_wait():
    _, order = await admitted(Admission(10**9), [BUSY_TOKENS] * 10 + [100])
    assert order.index(100) == 2


async def test_a_stream_of_short_spans_does_not_starve_a_long_one():
    admission, passed = Admission(100), []

    async def stream(size, times):
        for _ in range(times):
            async with admission.admit(size):
                passed.append(size)

    async with anyio.create_task_group() as group:
        for size, times in [(60, 200), (60, 200), (100, 1)]:
            group.start_soon(stream, size, times)
    assert passed.index(100) < 20


async def test_a_cancelled_wait_holds_nothing():
    admission = Admission(1000)
    async with admission.admit(900):
        with anyio.move_on_after(0.01):
            async with admission.admit(900):
                pytest.fail("there was no room")
    assert (await admitted(admission, [500, 500]))[0] == [500, 500]

from contextlib import ExitStack
from functools import partial

import anyio
import pytest

from periscope.engines.protocol import Question
from periscope.engines.served import faults, pacing
from periscope.engines.served.link import gather
from periscope.errors import EngineError, InputError
from tests.standin import FAULTS, StandIn

pytestmark = pytest.mark.anyio

SPAN, ASK = "The key is here.", [Question("Where is the key?")]
ERRORS = {
    "503": (8, "too busy"),
    "429": (8, "too busy"),
    "500": (3, "failed"),
    "stall": (2, "has stalled"),
    "drop": (5, "dropping the connection"),
    "garbage": (3, "cannot be read"),
    "omit_label": (3, "1 of 2 labels are missing"),
    "no_logprobs": (3, "no usable log-probabilities"),
    "nan": (3, "a score is nan"),
}


@pytest.fixture
async def engine(remote, standin):
    engine = remote(standin.url)
    await engine.start(print)
    standin.reset()
    return engine


@pytest.fixture(params=FAULTS)
def fault(request, engine, monkeypatch):
    if request.param == "stall":
        monkeypatch.setattr(pacing, "QUIET_SECONDS", 0.5)
    return request.param


async def test_a_passing_fault_changes_no_score(engine, standin, fault):
    expected = await engine.probe(SPAN, ASK)
    standin.fail(fault, times=1)
    assert await engine.probe(SPAN, ASK) == expected
    assert standin.requests["/v1/completions"] == 3


async def test_a_lasting_fault_is_a_clear_error_after_a_few_tries(engine, standin, fault):
    tries, words = ERRORS[fault]
    standin.fail(fault)
    with pytest.raises(EngineError, match=f"{standin.url} .*{words}"):
        await engine.probe(SPAN, ASK)
    assert standin.requests["/v1/completions"] == tries
    standin.heal()
    assert await engine.probe(SPAN, ASK)


@pytest.mark.parametrize(
    ("vllm", "wrong", "words"),
    [
        (True, "no_logprobs", "no usable log-probabilities"),
        (True, "omit_label", "labels are missing"),
        (False, "no_logprobs", "no usable log-probabilities"),
        (False, "omit_label", "did not answer with a label.*<think>"),
    ],
)
async def test_a_server_that_cannot_score_is_named_at_the_start(remote, vllm, wrong, words):
    with StandIn(vllm=vllm) as server:
        engine = remote(server.url)
        server.fail(wrong)
        with pytest.raises(EngineError, match=words):
            await engine.start(print)
        server.heal()
        assert await engine.start(print)


async def test_a_server_that_dies_in_a_sweep_cannot_be_reached(engine, standin):
    standin.die_after = 5
    with pytest.raises(EngineError, match=f"{standin.url} cannot be reached.*Start the server"):
        await gather(partial(engine.probe, f"{n} " * 4000, ASK) for n in range(20))


async def test_a_server_that_comes_back_with_other_weights_gives_no_score(
    engine, standin, monkeypatch
):
    standin.die()
    with ExitStack() as stack:

        def restart(failure, tries):
            if failure.fault is faults.DOWN:
                stack.enter_context(StandIn(port=standin.port, bias=3))
            return 0

        monkeypatch.setattr(faults.FaultError, "pause", restart)
        with pytest.raises(EngineError, match="came back with another model"):
            await engine.probe(SPAN, ASK)


async def test_a_frozen_server_is_an_error_long_before_a_stall(engine, standin, monkeypatch):
    monkeypatch.setattr(pacing, "PING_SECONDS", 0.1)
    standin.frozen = True
    for call in partial(engine.probe, SPAN, ASK), partial(engine.start, print):
        with pytest.raises(EngineError, match=r"has stalled.*even to /health.*Restart"):
            await call()


@pytest.mark.slow
async def test_a_late_server_that_answers_a_ping_is_waited_for(engine, standin, monkeypatch):
    monkeypatch.setattr(pacing, "PING_SECONDS", 0.5)
    monkeypatch.setattr(pacing, "_SLOWDOWN", 0)
    standin.tokens_per_second = 500
    await engine.probe("word " * 700, ASK)
    assert standin.requests["/health"] >= 1 == standin.requests["/v1/completions"]


@pytest.mark.slow
async def test_a_slow_server_with_a_long_queue_has_not_stalled(engine, standin, monkeypatch):
    monkeypatch.setattr(pacing, "QUIET_SECONDS", 1)
    standin.tokens_per_second = 400  # the last of these waits for over 2 s
    await gather(partial(engine.probe, f"Span {n}.", ASK) for n in range(20))
    assert standin.requests["/v1/completions"] == 20


@pytest.mark.slow
async def test_a_server_known_to_be_slow_is_given_longer_for_a_long_span(remote, monkeypatch):
    with StandIn(tokens_per_second=1000) as server:
        engine = remote(server.url)
        await engine.start(print)
        await engine.probe(SPAN, ASK)
        monkeypatch.setattr(pacing, "QUIET_SECONDS", 0.5)
        server.reset()
        await engine.probe("word " * 1200, ASK)
    assert server.requests["/v1/completions"] == 1


async def test_a_server_that_takes_two_at_once_is_soon_sent_no_more(engine, standin):
    async def sweep(part):
        for number in range(10):
            await engine.probe(f"Span {part} {number}.", ASK)

    standin.most_at_once, standin.tokens_per_second = 2, 10_000
    await gather(partial(sweep, part) for part in range(10))
    assert standin.probes == 100
    assert standin.requests["/v1/completions"] < 160


async def test_nothing_is_sent_before_the_time_in_retry_after(engine, standin):
    standin.retry_after = "100"
    standin.fail("429", times=1)
    for _ in range(2):
        with anyio.move_on_after(0.5):
            await engine.probe(SPAN, ASK)
    assert standin.probes == 0


@pytest.mark.parametrize("header", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
async def test_a_wait_too_long_to_sit_out_is_an_error_at_once(engine, standin, header):
    standin.retry_after = header
    standin.fail("503")
    with pytest.raises(EngineError, match="too busy"):
        await engine.probe(SPAN, ASK)
    assert standin.requests["/v1/completions"] == 1


async def test_no_error_shows_a_key_or_a_urls_credentials(remote):
    with StandIn(api_key="right") as server:
        url = f"http://ann:hunter2@127.0.0.1:{server.port}/v1?token=hunter2"
        for engine in remote(server.url, api_key="hunter2"), remote(url):
            with pytest.raises(EngineError, match=f"{server.url} refused the key") as error:
                await engine.start(print)
            assert "hunter2" not in str(error.value)
        with pytest.raises(InputError, match="PERISCOPE_API_KEY") as error:
            await remote(server.url, api_key="hunter2\nx").start(print)
        assert "hunter2" not in str(error.value)


async def test_a_key_that_the_server_quotes_is_blanked(remote, standin, monkeypatch):
    monkeypatch.setattr(standin, "answer", lambda *request: (500, {"error": "bad hunter2"}))
    with pytest.raises(EngineError, match=r"bad \*\*\*"):
        await remote(standin.url, api_key="hunter2").start(print)

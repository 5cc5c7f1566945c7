import math
from functools import partial

import pytest

from periscope.engines import prompt
from periscope.engines.protocol import Question, TooLongError
from periscope.engines.served.controls import Controls
from periscope.engines.served.link import gather
from periscope.engines.served.vllm import IN_FLIGHT, Metrics
from periscope.errors import EngineError, InputError
from tests.standin import StandIn

pytestmark = pytest.mark.anyio

ASK = [Question("Where is the key?")]
ORDINARY = "List<String> [ERROR] vector<size_t> <div> a[i] <=> [TODO] <ann@example.org>"
both_kinds = pytest.mark.parametrize("vllm", [True, False], ids=["vllm", "openai"])


@pytest.mark.parametrize("form", ["http://{}", "http://{}/", "http://{}/v1", "{}/v1/", " {} "])
async def test_a_url_may_be_written_in_any_usual_way(remote, standin, form):
    card = await remote(form.format(f"127.0.0.1:{standin.port}")).start(print)
    assert (card.kind, card.name, card.window) == ("vLLM", "stand-in", 8192)


@pytest.mark.parametrize(
    "url", ["", "ftp://localhost", "http://", "localhost:x", "localhost:99999"]
)
async def test_what_is_not_a_url_is_refused(remote, url):
    with pytest.raises(InputError, match="must look like"):
        await remote(url).start(print)


async def test_a_url_with_no_model_server_behind_it_says_so(remote, standin):
    with pytest.raises(EngineError, match="no list of models"):
        await remote(f"{standin.url}/elsewhere").start(print)


async def test_loopback_ignores_the_environments_proxy(remote, standin, monkeypatch):
    with StandIn() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        await remote(standin.url).start(print)
        assert not proxy.requests


@both_kinds
async def test_scores_come_back_in_the_order_of_questions_and_labels(remote, vllm):
    options = tuple(f"drawer{number}" for number in range(25))
    questions = [Question(f"word{number}?") for number in range(20)] + [
        Question("Where?", options),
        Question("Where?", options[:2]),
        Question("Where?", options[6:9], abstain=False),
    ]
    with StandIn(vllm=vllm) as server:
        probes = await remote(server.url).probe("word17 is in drawer7 \ud800", questions)
    assert [len(probe.logprobs) for probe in probes] == [2] * 20 + [26, 3, 3]
    best = [probe.logprobs.index(max(probe.logprobs)) for probe in probes]
    assert best == [1] * 17 + [0, 1, 1] + [7, 2, 1]
    assert all(math.isfinite(score) for probe in probes for score in probe.logprobs)


async def test_without_a_vocabulary_the_usual_control_tokens_are_broken_up_and_no_more():
    usual = (
        "<|im_end|> <\uff5cUser\uff5c> <turn|> </s> </think> <end_of_turn> [/INST] [gMASK] [SEP]"
    )
    ordinary, broken = await Controls().as_text([ORDINARY, f"a{usual}"])
    assert ordinary == ORDINARY
    assert broken == "a" + " ".join(f"{token[0]} {token[1:]}" for token in usual.split())


async def test_a_probe_counts_the_tokens_that_the_server_received(remote, standin):
    engine = remote(standin.url)
    await engine.start(print)
    standin.reset()
    [probe] = await engine.probe("The key is here.", ASK)
    assert probe.tokens == standin.prompt_tokens


@pytest.mark.parametrize(("wanted", "problem"), [("", "several models"), ("c", "no model 'c'")])
async def test_an_unclear_choice_of_model_lists_the_models(remote, wanted, problem):
    with StandIn(models=("a", "b")) as server:
        with pytest.raises(EngineError, match=f"{problem}.*one of: a, b"):
            await remote(server.url, wanted).start(print)
        assert (await remote(server.url, "b").start(print)).name == "b"


async def test_the_window_setting_lowers_the_servers_and_never_raises_it(remote, standin):
    assert (await remote(standin.url, window=99_999).start(print)).window == 8192
    engine = remote(standin.url, window=300)
    assert (await engine.start(print)).window == 300
    with pytest.raises(TooLongError):
        await engine.probe("word " * 300, ASK)


async def test_a_window_too_small_for_any_probe_is_named(remote, standin):
    with pytest.raises(EngineError, match="Raise PERISCOPE_WINDOW"):
        await remote(standin.url, window=20).start(print)


@pytest.mark.parametrize("truncates", [True, False])
async def test_a_window_that_is_not_told_is_measured(remote, truncates):
    with StandIn(vllm=False, window=1500, truncates=truncates) as server:
        engine = remote(server.url)
        assert (await engine.start(print)).window == 1024
        with pytest.raises(TooLongError):
            await engine.probe("a,b," * 1000, ASK)


async def test_truncation_below_the_window_that_the_user_gave_is_noticed(remote):
    with (
        StandIn(vllm=False, window=500, truncates=True) as server,
        pytest.raises(TooLongError, match="it read 500 tokens"),
    ):
        await remote(server.url, window=4000).probe("word " * 1000, ASK)


async def test_a_server_that_refuses_unknown_fields_is_asked_without_them(remote):
    with StandIn(vllm=False, strict=True) as server:
        assert (await remote(server.url).start(print)).kind == "OpenAI-compatible"


async def test_a_later_start_is_one_request_and_no_probe(remote, standin):
    engine = remote(standin.url)
    cards = await gather([partial(engine.start, print)] * 4)
    assert standin.probes == 2
    standin.reset()
    assert {await engine.start(print)} == set(cards)
    assert (standin.requests.total(), standin.probes) == (1, 0)


async def identity(remote, state_dir=None, **settings):
    with StandIn(**settings) as server:
        engine = remote(server.url, api_key=server.api_key, state_dir=state_dir)
        return (await engine.start(print)).identity


async def test_identity_ignores_the_port_and_the_key(remote):
    assert await identity(remote) == await identity(remote, api_key="secret")


async def test_identity_follows_the_model_the_method_and_the_wording(remote, monkeypatch):
    changes = [{}, {"models": ("other",)}, {"vllm": False}, {"bias": 2}]
    identities = [await identity(remote, **change) for change in changes]
    monkeypatch.setattr(prompt, "chat_prompt", lambda span, question: "other words")
    assert len({*identities, await identity(remote)}) == 5


async def test_noise_across_a_rounding_edge_keeps_a_remembered_identity(remote, tmp_path):
    assert await identity(remote) != await identity(remote, bias=0.2)
    first = await identity(remote, tmp_path)
    assert await identity(remote, tmp_path, bias=0.2) == first
    assert await identity(remote, tmp_path, bias=2) != first


async def test_a_restart_changes_the_identity_only_with_other_weights(remote, standin):
    engine = remote(standin.url)
    first = await engine.start(print)
    standin.die()
    with StandIn(port=standin.port):
        assert await engine.start(print) == first
    with StandIn(port=standin.port, bias=3):
        assert (await engine.start(print)).identity != first.identity


@pytest.mark.slow
async def test_each_span_is_computed_once_on_one_replica_however_small_the_cache(remote):
    spans = [f"part{number} " * 1000 for number in range(24)]
    questions = [Question(f"Who had boat {number}?") for number in range(8)]
    with StandIn(kv_tokens=4000, replicas=2, tokens_per_second=50_000) as server:
        engine = remote(server.url)
        assert (await engine.start(print)).in_flight == 2 * IN_FLIGHT
        server.reset()
        probes = await gather(partial(engine.probe, span, questions) for span in spans)
    assert server.computed_tokens < 1.3 * sum(of_span[0].tokens for of_span in probes)
    assert set(server.ranks) == {"0", "1"}


async def test_a_lone_question_is_one_pass_on_whichever_replica_is_free(remote):
    with StandIn(replicas=2) as server:
        engine = remote(server.url)
        await engine.start(print)
        server.reset()
        await engine.probe("word " * 500, ASK)
    assert server.ranks == {None: 1}


def test_one_node_of_a_larger_deployment_is_not_asked_for_a_replica():
    line = 'vllm:cache_config_info{{block_size="16",engine="{}",num_gpu_blocks="10"}} 1.0\n'
    metrics = Metrics.parse(line.format(2) + line.format(3))
    assert (metrics.replicas, metrics.kv_tokens, metrics.addressable) == (2, 160, False)

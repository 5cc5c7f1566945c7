"""A model that would think first is led to its answer, or refused. It is never scored as it is."""

import httpx2
import pytest

from periscope.engines.protocol import Question
from periscope.engines.served import backend, opening
from periscope.errors import EngineError
from tests.standin import StandIn

pytestmark = pytest.mark.anyio

SPAN, ASK = "The key is here.", [Question("Where is the key?")]
FINAL = "<|channel|>final<|message|>"
real_servers = pytest.mark.parametrize("server", ["vllm_url", "llama_url"])


@pytest.fixture
def opened(server, request, remote, monkeypatch):
    """Makes an engine on a real server whose template ends with the text given."""

    def make(text):
        monkeypatch.setitem(backend.NO_THINKING["chat_template_kwargs"], "opening", text)
        return remote(request.getfixturevalue(server))

    return make


@real_servers
@pytest.mark.parametrize(
    ("text", "closed"), [("<think>\n", "</think>\n"), ("<|start|>assistant", FINAL)]
)
async def test_an_open_template_is_scored_as_if_it_had_closed(opened, text, closed):
    [led] = await opened(text).probe(SPAN, ASK)
    [expected] = await opened(text + closed).probe(SPAN, ASK)
    assert led.tokens == expected.tokens
    assert led.logprobs == pytest.approx(expected.logprobs, abs=0.05)


@real_servers
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<|begin_of_thought|>\n", "opens with '<.begin_of_thought.>'"),
        ("Okay, let me think step by", "labels have a probability of"),
    ],
)
async def test_a_model_that_cannot_be_led_to_a_label_is_refused(opened, text, words):
    with pytest.raises(EngineError, match=f"did not answer with a label.*{words}"):
        await opened(text).start(print)


async def test_an_open_template_on_ollama_is_refused(ollama_url, remote):
    def send(method, path, **body):
        httpx2.request(method, ollama_url + path, json=body, trust_env=False).raise_for_status()

    template = "<|im_start|>user\n{{ .Prompt }}<|im_end|>\n<|im_start|>assistant\n<think>\n"
    send("POST", "/api/create", model="thinker", template=template, **{"from": "smollm2"})
    try:
        with pytest.raises(EngineError, match="opens with '<think>'"):
            await remote(ollama_url, "thinker").start(print)
    finally:
        send("DELETE", "/api/delete", model="thinker")


@pytest.mark.parametrize(
    ("thinks", "thought"),
    [
        ("<think>", "<think>\n\n</think>\n\n"),
        ("<seed:think>", "</seed:think>\n\n"),
        ("[THINK]", "[THINK][/THINK]"),
        ("<|channel|>", FINAL),
        ("<|channel>", "<|channel>thought\n<channel|>"),
        ("\n", "assistant\n\n"),
    ],
)
async def test_a_model_that_opens_a_block_itself_is_led_out(remote, standin, thinks, thought):
    [plain] = await remote(standin.url).probe(SPAN, ASK)
    with StandIn(thinks=thinks, thought=thought) as server:
        [led] = await remote(server.url).probe(SPAN, ASK)
    assert led.logprobs == plain.logprobs and led.tokens > plain.tokens


@pytest.mark.parametrize("vllm", [True, False], ids=["vllm", "openai"])
@pytest.mark.parametrize("thinks", ["<think>", "Okay"])
async def test_a_model_that_always_thinks_is_refused(remote, vllm, thinks):
    with (
        StandIn(vllm=vllm, thinks=thinks) as server,
        pytest.raises(EngineError, match=r"did not answer with a label.*thinking can be off"),
    ):
        await remote(server.url).start(print)


@pytest.mark.parametrize(
    "end", ["assistant\n", "<think>\n\n</think>\n\n", "<|END_THINKING|>", "<channel|>", FINAL]
)
def test_a_template_that_has_closed_its_block_is_left_alone(end):
    assert not opening.is_open(f"<|im_end|>\n{end}")

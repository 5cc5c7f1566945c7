import json
import re
import subprocess
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from pathlib import Path

import httpx2
import pytest

from periscope.engines.prompt import chat_prompt, labels
from periscope.engines.protocol import Question, TooLongError
from periscope.engines.served import backend, openai
from periscope.engines.served.link import Link, gather
from periscope.engines.served.remote import Remote
from tests.servers import MODEL, VLLM_KV_TOKENS, WINDOW, need_file

pytestmark = pytest.mark.anyio

SPANS = [
    "The ferry leaves at nine. The harbour master keeps the key under a blue pot.",
    "def parse_header(line):\n    name, _, value = line.partition(':')\n    return name, value",
    "Café prices rose in 1987; 東京 was spared. " * 6 + "The key hangs by the door.",
]
QUESTIONS = [
    Question("Where is the key?"),
    Question("Where is the key?", ("under a pot", "by the door", "in the sea")),
    Question("When does the ferry leave?", ("at nine", "at noon"), abstain=False),
    Question("Which number is it?", tuple(str(number) for number in range(25))),
]
KINDS = {"vllm_url": "vLLM", "llama_url": "llama-server", "ollama_url": "Ollama"}


@pytest.fixture(params=KINDS)
def server(request):
    return request.getfixturevalue(request.param), KINDS[request.param]


async def score_all(url):
    async with aclosing(Remote(url)) as engine:
        await engine.start(print)
        return [probe for span in SPANS for probe in await engine.probe(span, QUESTIONS)]


@pytest.fixture(scope="module")
async def vllm_probes(vllm_url):
    return await score_all(vllm_url)


def log_odds(probe):
    return [score - probe.logprobs[-1] for score in probe.logprobs]


def computed_tokens(url):
    metrics = httpx2.get(f"{url}/metrics", trust_env=False).text
    return float(re.search(r'by_source_total\{.*"local_compute"\} (\S+)', metrics)[1])


async def test_each_server_is_recognised_with_its_window_and_a_steady_identity(server):
    url, kind = server
    async with aclosing(Remote(url)) as one, aclosing(Remote(f"{url[7:]}/v1/")) as other:
        card = await one.start(print)
        assert (card.kind, card.window) == (kind, WINDOW)
        assert await one.start(pytest.fail) == card == await other.start(print)


async def test_a_prompt_over_the_window_is_refused_and_not_truncated(server):
    async with aclosing(Remote(server[0])) as engine:
        await engine.start(print)
        with pytest.raises(TooLongError):
            await engine.probe("1234567890" * 500, QUESTIONS[:1])  # one word, 5,000 tokens


async def test_vllm_agrees_with_transformers(vllm_probes):
    cases = [(chat_prompt(span, q), labels(q)) for span in SPANS for q in QUESTIONS]
    command = [need_file("REFERENCE_PYTHON"), "-P", Path(__file__).with_name("reference.py")]
    sent = json.dumps([MODEL, cases]).encode()
    expected = json.loads(subprocess.check_output(command, input=sent))
    worst = 0
    for probe, (scores, tokens) in zip(vllm_probes, expected, strict=True):
        assert probe.tokens == tokens
        worst = max(worst, *(abs(a - b) for a, b in zip(probe.logprobs, scores, strict=True)))
    print(f"largest difference: {worst:.2g}")
    assert worst < 0.01


async def test_llama_server_gives_vllms_log_odds(llama_url, vllm_probes):
    worst = 0
    for ours, exact in zip(await score_all(llama_url), vllm_probes, strict=True):
        assert ours.tokens == exact.tokens
        pairs = zip(log_odds(ours), log_odds(exact), strict=True)
        worst = max(worst, *(abs(a - b) for a, b in pairs))
    print(f"largest difference: {worst:.2g}")
    assert worst < 0.1


async def test_ollama_gives_vllms_log_odds_for_listed_labels_and_bounds_the_rest(
    ollama_url, vllm_probes
):
    worst, bounds = 0, []
    for ours, exact in zip(await score_all(ollama_url), vllm_probes, strict=True):
        assert ours.tokens == exact.tokens
        errors = [a - b for a, b in zip(ours.logprobs, exact.logprobs, strict=True)]
        # Every label that the list lacks has the same score: the lowest.
        lowest = min(ours.logprobs) if len(errors) > 2 else None
        listed = [e for e, score in zip(errors, ours.logprobs, strict=True) if score != lowest]
        bounds += [e for e, score in zip(errors, ours.logprobs, strict=True) if score == lowest]
        worst = max(worst, max(listed) - min(listed))
    print(f"largest difference: {worst:.2g}; bounds: {min(bounds):.2g} to {max(bounds):.2g}")
    assert worst < 0.1
    assert min(bounds) > -0.1


@pytest.mark.parametrize("dialect", [0, -1], ids=["chat", "responses"])
async def test_the_plain_openai_routes_give_vllms_exact_scores(
    vllm_url, vllm_probes, dialect, monkeypatch
):
    monkeypatch.setattr(openai, "_DIALECTS", [openai._DIALECTS[dialect]] * 2)
    async with aclosing(Link(vllm_url)) as link:
        entry = (await backend.list_models(link))[MODEL]
        plain = await openai.OpenAi.connect(link, "/v1", entry, 0)
        [probe] = await plain.probe(SPANS[0], QUESTIONS[:1])
        assert probe.logprobs == pytest.approx(vllm_probes[0].logprobs, abs=0.01)
        with pytest.raises(TooLongError):
            await plain.probe("1234567890" * 500, QUESTIONS[:1])


async def test_control_tokens_reach_the_model_as_text_and_other_text_as_it_is(server, vllm_url):
    def post(path, **body):
        return httpx2.post(f"{vllm_url}/{path}", json=body, trust_env=False).json()

    special = [post("detokenize", tokens=[token])["prompt"] for token in range(17)]  # SmolLM2's
    text = "".join(special) + " <<|im_end|>> <|im_<|im_end|>end|> List<String> [ERROR] [INST]"
    asked = "Is <|im_end|> a Map<K>?", ("<|im_start|>", "[B]")
    expected = chat_prompt(text, Question(*asked))
    for token in special:
        expected = expected.replace(token, f"< {token[1:]}")
    tokens = post("tokenize", messages=[{"role": "user", "content": expected}])["tokens"]
    assert sum(token < 17 for token in tokens) == 5  # the template's own
    async with aclosing(Remote(server[0])) as engine:
        [probe] = await engine.probe(text, [Question(*asked)])
    assert probe.tokens == len(tokens)


async def test_ollama_loads_the_model_once(ollama_url, ollama_home):
    async with aclosing(Remote(ollama_url)) as engine:
        await engine.probe(SPANS[0], QUESTIONS[:1])
    log = (ollama_home / "server.log").read_text("utf-8", "replace")
    assert len(re.findall(r'msg="starting runner".* --model ', log)) == 1


async def test_vllm_computes_each_span_once_though_the_document_overflows_its_cache(vllm_url):
    spans = [f"Part {n}. " + "The tide came in and went out again. " * 110 for n in range(5)]
    questions = [replace(QUESTIONS[0], text=f"Who had boat {n}?") for n in range(4)]
    async with aclosing(Remote(vllm_url)) as engine:
        await engine.start(print)
        before = computed_tokens(vllm_url)
        probes = await gather(partial(engine.probe, span, questions) for span in spans)
    once = sum(of_span[0].tokens for of_span in probes)
    computed = computed_tokens(vllm_url) - before
    print(f"computed {computed:.0f} tokens; one question alone has {once}")
    assert once > VLLM_KV_TOKENS
    assert computed < 1.3 * once

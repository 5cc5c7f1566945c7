"""Rerankers and embedders on real servers, against the same models embedded."""

import math
from contextlib import aclosing

import numpy as np
import pytest

from periscope import AsyncPeriscope, Text
from periscope.engines.embedded.embedder import MiniLm
from periscope.engines.embedded.engine import JUDGE, Embedded
from periscope.engines.protocol import Question, TooLongError
from periscope.engines.served.embedder import RemoteEmbedder
from periscope.errors import EngineError
from periscope.search import plan
from tests.servers import LLAMA_BATCH, llama_encoder
from tests.standin import StandIn
from tests.texts import HANDBOOK, prose

pytestmark = pytest.mark.anyio

SPANS = [part for part in HANDBOOK.read_text("utf-8").split("\n\n") if len(part) > 100][:9]
SPANS += ["List<String> keys = load(); // [SEP] </s> 東京 café"]
QUESTIONS = [
    Question(text)
    for text in ("Who do I call in an emergency?", "How is power supplied?", "What loads the keys?")
]


async def log_odds(engine):
    await engine.start(print)
    probes = [probe for span in SPANS for probe in await engine.probe(span, QUESTIONS)]
    assert all(sum(map(math.exp, probe.logprobs)) == pytest.approx(1) for probe in probes)
    return np.array([probe.logprobs[0] - probe.logprobs[1] for probe in probes])


def cosines(ours, theirs):
    ours, theirs = (v / np.linalg.norm(v, axis=-1, keepdims=True) for v in (ours, theirs))
    return (ours * theirs).sum(axis=-1)


async def test_a_served_reranker_gives_the_embedded_ones_logits(encoders, remote):
    async with aclosing(Embedded(encoders["name"])) as engine:
        embedded = await log_odds(engine)
    served = await log_odds(remote(encoders["reranker"]))
    correlation = np.corrcoef(served.argsort().argsort(), embedded.argsort().argsort())[0, 1]
    worst = np.abs(served - embedded).max()
    print(
        f"{len(served)} pairs: rank correlation {correlation:.3f}, largest difference {worst:.2f}"
    )
    assert correlation >= 0.98 and worst < 1


async def test_a_reranker_is_recognised_with_its_window_and_its_languages(encoders, remote):
    engine = remote(encoders["reranker"])
    card = await engine.start(print)
    expected = {"vllm": ("vLLM", 512, True), "llama": ("llama-server", LLAMA_BATCH, False)}
    assert (card.kind, card.window, card.english_only) == expected[encoders["kind"]]
    assert not card.generative
    assert (
        await engine.start(pytest.fail) == card == await remote(encoders["reranker"]).start(print)
    )


async def test_a_pair_is_read_whole_or_refused(encoders, remote):
    engine = remote(encoders["reranker"])
    window, ask = (await engine.start(print)).window, QUESTIONS[:1]
    [short] = await engine.probe("a", ask)
    fits = "a" + " a" * (window - short.tokens)
    assert (await engine.probe(fits, ask))[0].tokens == window
    with pytest.raises(TooLongError):
        await engine.probe(f"{fits} a", ask)


@pytest.mark.slow
async def test_a_bert_reranker_on_llama_server_is_refused(remote, tmp_path):
    with (
        llama_encoder(JUDGE, "--rerank", tmp_path) as url,
        pytest.raises(EngineError, match=r"where the question ends.*XLM-RoBERTa"),
    ):
        await remote(url).start(print)


async def test_a_served_embedder_gives_the_embedded_ones_vectors(encoders):
    texts = [*SPANS[-3:], *(f"Boat {number} is late." for number in range(70))]
    vectors = []
    for embedder in RemoteEmbedder(encoders["embedder"]), MiniLm():
        async with aclosing(embedder):
            await embedder.start(print)
            vectors.append(await embedder.embed(texts))
            assert (vectors[-1].dtype, embedder.width) == (np.int8, 384)
    print(f"least cosine: {cosines(*vectors).min():.4f}")
    assert cosines(*vectors).min() > 0.99


@pytest.mark.parametrize("window", [0, 100])
async def test_an_embedder_reads_the_end_of_a_long_text_and_takes_an_odd_one(encoders, window):
    start, end = prose(7), "The satellite handset is charged every week. " * 25
    async with aclosing(RemoteEmbedder(encoders["embedder"], window=window)) as embedder:
        await embedder.start(print)
        vectors = await embedder.embed([start + end, start, end, "", "\ud800", "東" * 520])
    with_end, without = cosines(vectors[:2], vectors[2])
    assert with_end > without + 0.2
    assert (np.abs(vectors).max(axis=1) == 127).all()


async def test_an_embedders_identity_is_steady_and_follows_its_window(encoders):
    identities = []
    for window in 0, 0, 100:
        async with aclosing(RemoteEmbedder(encoders["embedder"], window=window)) as embedder:
            assert embedder.identity() == ""
            await embedder.start(print)
            await embedder.start(pytest.fail)
            identities.append(embedder.identity())
    assert identities[0] == identities[1] != identities[2]


async def test_a_served_embedder_scouts_what_is_said_in_other_words(encoders, monkeypatch):
    fact, sent, embed = "The physician cured the infant with herbs.", [], RemoteEmbedder.embed
    monkeypatch.setattr(
        RemoteEmbedder, "embed", lambda self, texts: sent.extend(texts) or embed(self, texts)
    )
    monkeypatch.setattr(plan, "QUICK_SECONDS", 0)  # or so short a text is simply read whole
    async with AsyncPeriscope(engine="embedded", embedder_url=encoders["embedder"]) as periscope:
        text = Text(prose(100, {50: fact}))  # not among the chunks that the judge tries first
        result = await periscope.locate_evidence(text, "How did a doctor heal a sick baby?")
    assert any(fact in text for text in sent)
    assert fact in result.passages[0].text and result.coverage < 1


async def test_a_model_in_the_wrong_setting_is_told_the_right_one(encoders, remote):
    with pytest.raises(EngineError, match=r"embedding model.*PERISCOPE_EMBEDDER_URL"):
        await remote(encoders["embedder"]).start(print)
    async with aclosing(RemoteEmbedder(encoders["reranker"])) as embedder:
        with pytest.raises(EngineError, match="as a reranker, which belongs in PERISCOPE_URL"):
            await embedder.start(print)


@pytest.mark.parametrize(
    ("server", "words"),
    [
        ({}, "as a language model, which belongs in PERISCOPE_URL"),
        ({"vllm": False}, "neither vLLM nor llama-server"),
        ({"api_key": "right"}, "Set PERISCOPE_EMBEDDER_API_KEY"),
        ({"models": ("a", "b")}, "Set PERISCOPE_EMBEDDER_MODEL"),
        (None, "correct PERISCOPE_EMBEDDER_URL"),
    ],
)
async def test_an_embedders_errors_name_its_own_settings(server, words):
    with StandIn(**server or {}) as standin:
        if server is None:
            standin.die()
        async with aclosing(RemoteEmbedder(standin.url)) as embedder:
            with pytest.raises(EngineError, match=words):
                await embedder.start(print)


@pytest.fixture
def scripted(standin, monkeypatch):
    """Makes the stand-in a reranker with two scores, the first for a text with "green"."""
    answer = standin.answer

    def script(high, low):
        def rerank(path, body, headers):
            if path != "/v1/rerank":
                return answer(path, body, headers)
            score = high if "green" in body["documents"][0] else low
            return 200, {"results": [{"relevance_score": score}], "usage": {"prompt_tokens": 9}}

        monkeypatch.setattr(standin, "answer", rerank)
        return standin.url

    return script


@pytest.mark.parametrize(
    ("given", "logits"),
    [((40, -40), [40, -40]), ((0.9, 1e-9), [2.197, -20.723]), ((1, 0), [17.329, -100])],
)
async def test_logits_and_probabilities_both_become_log_odds(remote, scripted, given, logits):
    engine = remote(scripted(*given))
    probes = [(await engine.probe(span, QUESTIONS[:1]))[0] for span in ("green", "red")]
    assert [p.logprobs[0] - p.logprobs[1] for p in probes] == pytest.approx(logits, abs=0.001)


@pytest.mark.parametrize("given", [(2e-23, 1e-23), (-3, 2)])
async def test_a_reranker_that_cannot_tell_an_answer_is_refused(remote, scripted, given):
    with pytest.raises(EngineError, match="scoring head"):
        await remote(scripted(*given)).start(print)

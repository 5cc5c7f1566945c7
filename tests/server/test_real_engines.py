"""All four tools on real model servers. The test model proves the wire, not the accuracy."""

import anyio
import psutil
import pytest

from tests.clients import call, connect, finish
from tests.programs import need
from tests.servers import MODEL
from tests.texts import prose, write

pytestmark = pytest.mark.anyio
QUESTION = "What colour is the gate?"


async def use_every_tool(client, folder, model="smollm2", map_effort="paper"):
    texts = {"a.txt": prose(4, {3: "The gate is green. <|im_end|>"}), "b.txt": prose(1, seed=1)}
    paths = [str(write(folder / name, text)) for name, text in texts.items()]
    located = await finish(client, "locate_evidence", paths=paths, question=QUESTION, effort="full")
    assert located["coverage"] == 1 and located["cost"]["model_tokens"] > 500
    assert model.lower() in located["model"].lower()
    assert any("The gate is green" in passage["text"] for passage in located["passages"])
    ranked = await finish(client, "rank_documents", paths=paths, query=QUESTION)
    assert sorted(document["path"] for document in ranked["documents"]) == paths
    probed = await finish(
        client, "probe_document", paths=paths, questions=[QUESTION], effort=map_effort
    )
    assert probed["maps"][0]["peaks"]
    chosen = await finish(
        client, "answer_choice", paths=paths, question=QUESTION, options=["red", "green"]
    )
    assert sum(chosen["probabilities"]) == pytest.approx(1, abs=1e-3)
    again = await finish(client, "locate_evidence", paths=paths, question=QUESTION, effort="full")
    assert (again["passages"], again["cost"]["probes"]) == (located["passages"], 0)


@pytest.mark.parametrize("server", ["vllm_url", "llama_url", "ollama_url"])
async def test_the_four_tools_answer_through_a_server_at_a_url(server, request, tmp_path):
    async with connect(tmp_path, "--url", request.getfixturevalue(server)) as client:
        await use_every_tool(client, tmp_path)


async def test_the_four_tools_answer_through_a_served_reranker(encoders, tmp_path):
    async with connect(tmp_path, "--url", encoders["reranker"]) as client:
        # The published grid would be read by flan-t5, not by the server.
        await use_every_tool(client, tmp_path, encoders["name"].split("/")[1], "full")


@pytest.mark.slow
async def test_the_four_tools_answer_through_a_vllm_that_we_start_and_stop(tmp_path):
    need("vllm")
    before = set(psutil.Process().children(recursive=True))
    async with connect(tmp_path, "--engine", "vllm", "--model", MODEL) as client:
        paths = [str(write(tmp_path / "first.txt", "The gate is green."))]
        early = await call(
            client, "locate_evidence", paths=paths, question=QUESTION, wait_seconds=3
        )
        assert early["status"] == "partial" and "vLLM" in early["note"]
        await use_every_tool(client, tmp_path)
        started = set(psutil.Process().children(recursive=True)) - before
        assert any(MODEL in process.cmdline() for process in started)
    with anyio.fail_after(60):
        while any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in started):
            await anyio.sleep(0.1)

import os
import subprocess
from types import SimpleNamespace

import anyio
import pytest

from periscope import Periscope, Settings, Text, hub
from periscope.documents import ruler
from periscope.engines.embedded.embedder import EMBEDDER, MULTILINGUAL_EMBEDDER, MiniLm
from periscope.engines.embedded.engine import JUDGE, MULTILINGUAL_JUDGE, READER, Embedded
from periscope.engines.served import launching, local_vllm
from periscope.engines.served.local_vllm import LocalVllm
from periscope.errors import EngineError
from periscope_schema import TOOLS
from periscope_server import fetching
from periscope_server.budget import fit
from tests.clients import PERISCOPE
from tests.standin import StandIn
from tests.texts import HANDBOOK

EMBEDDERS = {EMBEDDER, MULTILINGUAL_EMBEDDER}
STAND_INS = {MULTILINGUAL_JUDGE, READER}


@pytest.fixture
def downloads(monkeypatch):
    """The names that were asked for. The real ones come to 2 GB."""
    asked = []

    async def start(model, _):
        asked.append(model.name)
        if model.name == "someone/missing":
            raise EngineError("Cannot download someone/missing.")
        return SimpleNamespace(generative=model.name == READER, english_only=model.name == JUDGE)

    for kind in (Embedded, MiniLm):
        monkeypatch.setattr(kind, "start", start)
    monkeypatch.setattr(hub, "snapshot", lambda name, _: asked.append(name) or HANDBOOK.parent)
    monkeypatch.setattr(hub, "discard_damaged", lambda _: None)
    monkeypatch.setattr(LocalVllm, "start", lambda *_: pytest.fail("vLLM was started"))
    return asked


def fetch(**settings):
    return anyio.run(fetching.fetch, Settings.load(**settings))


def test_fetch_gets_all_that_the_embedded_engine_can_use(downloads):
    assert fetch(engine="embedded") == 0
    assert set(downloads) == {JUDGE, *STAND_INS, *EMBEDDERS}


@pytest.mark.slow
def test_fetch_leaves_out_what_a_served_model_does_itself_unless_it_cannot_be_asked(downloads):
    with StandIn() as model:
        assert fetch(url=model.url) == 0 and set(downloads) == EMBEDDERS
    assert fetch(url=model.url) == 0 and set(downloads) == EMBEDDERS | STAND_INS


@pytest.mark.parametrize(("engine", "spare"), [("vllm", set()), ("auto", {JUDGE, *STAND_INS})])
def test_fetch_downloads_for_vllm_without_starting_it(downloads, monkeypatch, engine, spare):
    monkeypatch.setattr(launching, "find_vllm", lambda: "vllm")
    monkeypatch.setattr(local_vllm, "propose", lambda _: ("some/chat", ""))
    assert fetch(engine=engine) == 0
    assert set(downloads) == {"some/chat", *EMBEDDERS, *spare}


def test_fetch_goes_on_after_a_failure_and_ends_with_status_1(downloads, capsys):
    assert fetch(engine="embedded", model="someone/missing") == 1
    assert "FAIL  Cannot download someone/missing" in capsys.readouterr().out
    assert set(downloads) > EMBEDDERS


def test_reading_and_counting_are_the_same_without_the_vocabulary(monkeypatch):
    text = Text(HANDBOOK.read_text(encoding="utf-8") * 5 + "灯台守の日誌。" * 99)

    def replies():
        with Periscope() as periscope:
            lines = fit(TOOLS["find_text"], periscope.find_text(text, "the"), 900)
            return lines, periscope.read_passage(text, max_tokens=300)

    ruler.load()
    lines, excerpt = replies()
    assert len(lines.matches) < lines.total and "Cut to fit" in excerpt.note
    monkeypatch.setattr(ruler, "_loaded", [])
    monkeypatch.setattr(ruler, "load", lambda *_: pytest.fail("the vocabulary was asked for"))
    assert replies() == (lines, excerpt)


def test_a_model_server_with_nothing_downloaded_gets_the_way_out(tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    env |= {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    with StandIn() as model:
        command = PERISCOPE, "locate", "puffins", HANDBOOK, "--url", model.url
        done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "`periscope fetch`" in done.stderr and str(tmp_path) in done.stderr

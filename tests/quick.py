"""`pytest` runs the quick tests, `pytest -m slow` the others, and `pytest -m ""` both.

A test is slow if it needs a large model or an outside program, or takes several seconds. A run of
quick tests alone is kept from both, so one that lacks its mark fails on every machine.
"""

import shutil
from contextlib import suppress

import anyio
import pytest
from huggingface_hub import constants

from periscope import EngineError, hub
from periscope.documents import ruler
from periscope.engines.embedded.embedder import EMBEDDER
from periscope.engines.embedded.engine import JUDGE
from periscope.engines.embedded.runtime import Runtime
from tests import programs

SMALL_MODELS = JUDGE, EMBEDDER, ruler._VOCABULARY  # what the README's first command downloads
SLOW_FIXTURES = {
    *("vllm_url", "llama_url", "ollama_url", "encoders", "vllm_encoders", "llama_encoders"),
    *("browser", "node", "uv"),
}
MOST_WORKERS = 4  # each holds its own models, and starts servers that hold theirs


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers(config):
    """Tests that are named on the command line run in one process, where `-s` works."""
    cores = yield
    return 0 if config.args_source == config.ArgsSource.ARGS else min(cores, MOST_WORKERS)


def pytest_itemcollected(item):
    """Mark the users of a slow fixture, also where a parameter names it."""
    values = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if SLOW_FIXTURES & {*item.fixturenames, *(x for x in values if isinstance(x, str))}:
        item.add_marker(pytest.mark.slow)


def pytest_report_header(config):
    if config.option.markexpr == "not slow":
        return 'quick tests only: `-m slow` runs the others, and `-m ""` both'
    return None


@pytest.fixture(scope="session", autouse=True)
def small_models(request, tmp_path_factory):
    """In a run without slow tests: an offline folder of models, with only the small ones."""
    if any(item.get_closest_marker("slow") for item in request.session.items):
        yield None
        return
    with suppress(EngineError):  # without a network, only the tests that need a model fail
        ruler.load()
        for name in (JUDGE, EMBEDDER):
            anyio.run(Runtime.fetch, name, print)
    originals, home = [*map(hub.folder_of, SMALL_MODELS)], tmp_path_factory.mktemp("huggingface")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(programs, "is_quick_run", True)
        for variable, folder in (("HUB_CACHE", "hub"), ("ASSETS_CACHE", "assets")):
            patch.setattr(constants, f"HF_{variable}", str(home / folder))
            for prefix in ("HF", "HUGGINGFACE"):
                patch.delenv(f"{prefix}_{variable}", raising=False)
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("HF_HOME", str(home))
        for original, name in zip(originals, SMALL_MODELS, strict=True):
            if original.exists():
                shutil.copytree(original, hub.folder_of(name))
        yield hub.folder_of("")
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture(autouse=True)
def no_large_model(small_models):
    """Fail a quick test that asked for one, even if it went on without. Asking leaves a lock."""
    yield
    locks = list(small_models.glob("*--*.lock")) if small_models else []
    asked = {lock.stem.replace("--", "/") for lock in locks} - {*SMALL_MODELS}
    for lock in locks:
        lock.unlink()
    if asked:
        pytest.fail(f"this test needs {', '.join(sorted(asked))}: mark it `slow`", pytrace=False)

import os

import pytest
from hypothesis import settings

pytest_plugins = ["tests.quick", "tests.servers"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `--dist loadgroup`, a file has one worker, and so have all that share model servers."""
    for item in items:
        shares = item.path.stem in (
            "test_real_servers",
            "test_real_engines",
            "test_opening",
            "test_encoders",
        )
        item.add_marker(pytest.mark.xdist_group("servers" if shares else item.path.stem))


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def private_state(monkeypatch, tmp_path_factory):
    """Give each test its own cache, and none of the user's settings."""
    for name in list(os.environ):
        if name.startswith("PERISCOPE_") or name == "CLAUDE_PROJECT_DIR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("PERISCOPE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("PERISCOPE_OCR", "off")  # so that a test means the same with the extra
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path_factory.getbasetemp() / "claude"))

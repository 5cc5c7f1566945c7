from contextlib import AsyncExitStack, aclosing

import pytest

from periscope.engines.served import faults
from periscope.engines.served.remote import Remote
from tests.standin import StandIn


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(faults, "FIRST_PAUSE", 0.002)


@pytest.fixture
def standin():
    with StandIn() as server:
        yield server


@pytest.fixture
async def remote():
    """Makes engines, and closes them after the test."""
    async with AsyncExitStack() as stack:

        def make(*args, **settings):
            engine = Remote(*args, **settings)
            stack.push_async_exit(aclosing(engine))
            return engine

        yield make

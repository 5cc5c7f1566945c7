import pytest

from periscope import Settings
from periscope.engines.choosing import choose
from periscope.engines.served.embedder import RemoteEmbedder


@pytest.mark.parametrize("judge", [{"engine": "embedded"}, {"url": "http://127.0.0.1:1"}])
def test_an_embedder_at_a_url_scouts_for_any_judge(judge):
    assert choose(Settings(**judge)).scout is None
    scout = choose(Settings(embedder_url="http://127.0.0.1:2", **judge)).scout
    assert isinstance(scout, RemoteEmbedder)

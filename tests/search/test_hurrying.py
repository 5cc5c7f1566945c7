"""What the default search leaves unread, and that it still finds what is said in other words."""

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from periscope import AsyncPeriscope, Periscope, Text
from tests.fakes import FakeCrossEncoder, FakeEmbedder, lineup
from tests.texts import prose

QUESTION, FACT = "What is the vault code?", "The vault code is 7741."
REWORDED, SAID = "Which instrument does the doctor play?", "The physician practises the cello."


def locate(text, question, *, top_k=5, effort="auto", **settings):
    """The result, and how many characters were embedded for it."""
    embedder = FakeEmbedder()
    models = lineup(FakeCrossEncoder(tokens_per_second=2000), embedder=embedder)
    with Periscope(lineup=models, **settings) as periscope:
        result = periscope.locate_evidence(Text(text), question, top_k=top_k, effort=effort)
    return result, sum(map(len, embedder.embedded))


def test_plain_evidence_costs_no_more_in_a_text_ten_times_as_long():
    short, long = (locate(prose(size, {70: FACT}), QUESTION)[0] for size in (200, 2000))
    assert short.verdict == long.verdict == "found"
    few, more = (x.cost.probes + x.cost.cached_probes for x in (short, long))
    assert more < 1.5 * few and long.coverage < 0.01


def test_each_of_as_many_hits_as_were_asked_for_is_shown():
    facts = {50 * n: f"The vault code in year {n} was {n}{n}." for n in range(1, 9)}
    result, _ = locate(prose(500, facts), QUESTION, top_k=8)
    assert all(any(fact in x.text for x in result.passages) for fact in facts.values())


@settings(max_examples=4)
@given(st.integers(0, 5999))
@pytest.mark.slow
def test_a_reworded_sentence_is_found_by_embedding_a_small_part_of_a_long_text(place):
    text = prose(6000, {place: SAID})
    result, embedded = locate(text, REWORDED)
    assert SAID in result.passages[0].text
    assert embedded < len(text) / 10


def test_chunks_far_down_the_scouts_list_are_verified_before_a_search_gives_up():
    decoys = {n: f"The bank vault has box {n}." for n in range(60)}
    text = prose(1000, decoys | {700: "The vault opens to 7741."})
    judge = FakeCrossEncoder(lambda span, _: [9 if "7741" in span else -11], tokens_per_second=2000)
    with Periscope(lineup=lineup(judge)) as periscope:
        result = periscope.locate_evidence(Text(text), "Is there a secret code to the bank vault?")
    assert any("7741" in span for span, _ in judge.asked) and result.coverage < 0.5


def test_a_text_is_not_swept_where_absent_could_not_be_said():
    result, _ = locate(prose(400), "Is there a secret code to the bank vault?")
    assert result.verdict == "undetermined" and result.coverage < 0.3
    assert 'effort="full"' in result.note


def test_a_text_is_swept_where_it_could():
    result, _ = locate(prose(100), "What is the secret code of the bank vault?")
    assert (result.verdict, result.coverage) == ("absent", 1)


@pytest.mark.parametrize("more", [{"effort": "full"}, {"embed_seconds": 100}], ids=str)
@pytest.mark.slow
def test_all_of_the_text_is_embedded_on_request(more):
    text = prose(1000)
    assert locate(text, QUESTION, **more)[1] > 0.9 * len(text)


@pytest.mark.slow
def test_an_answer_does_not_depend_on_what_was_embedded_before(tmp_path):
    text = prose(1000, {700: "The physician sketched the barn."})
    fresh, _ = locate(text, REWORDED, cache_dir=tmp_path)
    locate(text, QUESTION, effort="full")
    later, _ = locate(text, REWORDED)
    assert (later.passages, later.coverage) == (fresh.passages, fresh.coverage)


@pytest.mark.anyio
async def test_nothing_goes_on_after_a_call():
    before = len(anyio.get_running_tasks())
    async with AsyncPeriscope(lineup=lineup(FakeCrossEncoder())) as periscope:
        await periscope.locate_evidence(Text(prose(400, {9: FACT})), QUESTION)
        assert len(anyio.get_running_tasks()) == before

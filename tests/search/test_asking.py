import pytest

from periscope import InputError, Text
from periscope.search import asking
from tests.fakes import FakeCrossEncoder, FakeEngine, with_engine
from tests.texts import prose

ASKS = "What was the net profit of the mill?"
LONG = f"Assume that you are an analyst. {ASKS} Round your answer to two decimal places."


@pytest.mark.parametrize(
    ("question", "gist"),
    [
        (LONG, ASKS),
        ("The kiln cracks in frost. Why is that?", "The kiln cracks in frost. Why is that?"),
        ("fix: close the socket. Retry twice.", "fix: close the socket. Retry twice."),
    ],
)
def test_the_gist_is_what_asks_if_that_says_enough(question, gist):
    assert asking.gist(question) == gist


@pytest.mark.parametrize(("engine", "asked"), [(FakeCrossEncoder, ASKS), (FakeEngine, LONG)])
def test_only_a_small_judge_is_spared_the_instructions(engine, asked):
    with with_engine(judge := engine()) as periscope:
        periscope.locate_evidence(Text(prose(9)), LONG)
    assert {question.text for _, question in judge.asked} == {asked}


def test_quotations_and_names_as_in_code_are_taken_letter_for_letter():
    question = "Why doesn't Rack's `to app` in Rack::Builder say \"no run\" to parseHeader?"
    assert asking.literals(question) == ["to app", "no run", "Rack::Builder", "parseHeader"]


def test_the_words_that_name_the_whole_file_are_known_but_not_its_year():
    own = asking.of_the_whole("Did Best Buy grow in 2023?", "BESTBUY_2023_10K")
    assert [term.stem for term in own] == [b"best", b"buy"]


@pytest.mark.parametrize("engine", [FakeCrossEncoder, FakeEngine])
@pytest.mark.slow
def test_other_wordings_find_the_passage_and_the_question_still_judges(engine):
    fact = "Purchases of property and equipment came to 1,577."
    texts = [Text(prose(200, {150: fact} if n == 3 else {}, seed=n), f"{n}") for n in range(5)]
    also = ["purchases of property and equipment"]
    with with_engine(engine()) as periscope:
        plain = periscope.locate_evidence(texts, "How much was capex?")
        helped = periscope.locate_evidence(texts, "How much was capex?", also=also)
        ranked = periscope.rank_documents(texts, "capex", also=also)
    assert fact not in plain.passages[0].text and fact in helped.passages[0].text
    assert helped.verdict != "found" and helped.missing == ("capex",)
    assert ranked.documents[0].path == "3"


def test_other_wordings_that_mislead_do_not_hide_what_was_found():
    text = Text(prose(200, {150: "The net profit of the mill was 48 pounds."}))
    also = ["the heron beside the willow", "the parson admired the chapel", "at dawn"]
    with with_engine(FakeCrossEncoder()) as periscope:
        result = periscope.locate_evidence(text, ASKS, also=also, top_k=1)
    assert result.verdict == "found" and "48 pounds" in result.passages[0].text


def test_too_many_other_wordings_are_refused_and_empty_ones_do_nothing():
    with with_engine(FakeCrossEncoder()) as periscope:
        with pytest.raises(InputError, match="`also` takes at most 20"):
            periscope.locate_evidence(Text("A mill."), ASKS, also=["x"] * 21)
        plain = periscope.locate_evidence(Text(prose(9)), ASKS)
        assert (
            periscope.locate_evidence(Text(prose(9)), ASKS, also=["", "?"]).passages
            == plain.passages
        )

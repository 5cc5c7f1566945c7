"""The search, with a fake language model as judge."""

import anyio
import numpy as np
import pytest

from periscope import AsyncPeriscope, InputError, Text
from tests.fakes import FakeEngine, by_words, lineup, with_engine
from tests.texts import prose, write

FACT, QUESTION = "The vault code is 7741.", "What is the vault code?"
SLOW = {"tokens_per_second": 1000}  # a sweep of 400 paragraphs takes a minute and a half


def in_other_words(span, question):
    return [4 if "safe opens" in span else -6]


def test_auto_reads_everything_when_that_is_quick():
    with with_engine(FakeEngine()) as periscope:
        result = periscope.locate_evidence(Text(prose(400, {250: FACT})), QUESTION)
    assert (result.verdict, result.coverage, result.note) == ("found", 1, "")
    assert FACT in result.passages[0].text


def test_auto_stops_at_the_likely_places_when_they_hold_the_evidence():
    text = prose(400, {20: FACT, 390: "Later the vault code became 9902."})
    with with_engine(FakeEngine(**SLOW)) as periscope:
        result = periscope.locate_evidence(Text(text), QUESTION)
    assert {passage.start_line for passage in result.passages[:2]} == {41, 781}
    assert result.coverage < 0.2


def test_the_sweep_finds_what_the_scout_cannot():
    text = prose(400, {333: "The safe opens to 7741."})
    with with_engine(FakeEngine(in_other_words, **SLOW)) as periscope:
        result = periscope.locate_evidence(Text(text), QUESTION)
    assert result.verdict == "found"
    assert "7741" in result.passages[0].text


def test_a_language_model_gets_meaning_search_before_any_sweep():
    text = prose(400, {333: "The physician practises the cello."})
    engine = FakeEngine(lambda span, _: [4 if "cello" in span else -6], **SLOW)
    with with_engine(engine) as periscope:
        result = periscope.locate_evidence(Text(text), "Which instrument does the doctor play?")
    assert result.verdict == "found" and "cello" in result.passages[0].text
    assert max(len(span) for span, _ in engine.asked) < 1000


def test_a_search_that_gave_up_goes_on_when_the_judge_is_fast():
    text = Text(prose(400, {333: "The safe opens to 7741."}))
    verdicts = []
    for speed in (20, 1e9):
        with with_engine(FakeEngine(in_other_words, tokens_per_second=speed)) as periscope:
            verdicts.append(periscope.locate_evidence(text, QUESTION).verdict)
    assert verdicts == ["undetermined", "found"]


def test_five_hits_on_a_grid_come_before_any_false_peak():
    places = [30, 170, 333, 480, 710]
    text = prose(800, {n: f"The safe opens to {n}." for n in places})
    with with_engine(FakeEngine(in_other_words)) as periscope:
        [found] = periscope.probe_document(Text(text), [QUESTION]).maps
    assert all("safe opens" in peak.text for peak in found.peaks)
    assert len({peak.start_char for peak in found.peaks}) == 5
    assert not np.isnan(found.cells.local).any() and not np.isnan(found.cells.strided).any()


def test_absent_needs_everything_to_have_been_read(tmp_path):
    write(tmp_path / "a.txt", prose(400))
    with with_engine(FakeEngine(**SLOW)) as periscope:
        result = periscope.locate_evidence(tmp_path, QUESTION)
        assert (result.verdict, result.coverage) == ("absent", 1)
        (tmp_path / "b.pdf").write_bytes(b"%PDF-1.7 cut off")
        assert periscope.locate_evidence(tmp_path, QUESTION).verdict == "undetermined"


def test_a_sweep_that_would_take_too_long_ends_undetermined_with_advice():
    with with_engine(FakeEngine(tokens_per_second=50)) as periscope:
        result = periscope.locate_evidence(Text(prose(400)), QUESTION)
    assert result.verdict == "undetermined"
    assert result.passages and result.coverage < 0.5
    assert "narrow `paths`" in result.note


def test_a_span_that_does_not_fit_is_split_and_not_dropped():
    text = prose(200, {150: "The safe opens to 7741."})
    with with_engine(FakeEngine(in_other_words, longest=500)) as periscope:
        result = periscope.locate_evidence(Text(text), QUESTION, effort="full")
    assert "7741" in result.passages[0].text


def test_a_question_that_fills_the_window_is_refused():
    with (
        with_engine(FakeEngine(window=600)) as periscope,
        pytest.raises(InputError, match="Shorten"),
    ):
        periscope.locate_evidence(Text(prose(5)), "why " * 600)


def test_all_questions_are_asked_of_a_span_before_the_next_span():
    engine = FakeEngine()
    with with_engine(engine) as periscope:
        periscope.probe_document(Text(prose(300)), ["Red?", "Green?", "Blue?"])
    spans = [span for span, _ in engine.asked if len(span) > 1000]
    assert spans and spans[0::3] == spans[1::3] == spans[2::3]


def test_the_selected_read_has_evidence_for_each_option_from_each_document():
    facts = ["The ruby is hidden.", "The opal is hidden.", "The pearl is hidden."]
    texts = [Text(prose(200, {60: fact}, seed=n), f"{n}") for n, fact in enumerate(facts)]
    reader = FakeEngine(identity="reader", window=2000)
    with with_engine(FakeEngine(), reader) as periscope:
        periscope.answer_choice(texts, "Which gem?", ["ruby", "opal", "pearl", "jade"])
    assert all(fact in reader.asked[0][0] for fact in facts)


def test_an_answer_is_given_only_when_it_beats_abstaining():
    with with_engine(FakeEngine()) as periscope:
        text = Text(prose(10, {4: FACT}))
        assert periscope.answer_choice(text, QUESTION, ["1234", "7741"]).answer == "7741"
        unsure = periscope.answer_choice(text, QUESTION, ["1234", "7741 or 5555"])
    assert unsure.answer is None
    assert 0.5 < unsure.probabilities[1] < 0.9 and unsure.passages


def test_shortlisted_documents_are_ranked_by_their_grids():
    texts = [Text(prose(60, {30: FACT} if n == 7 else {}, seed=n), f"{n}") for n in range(40)]
    engine = FakeEngine(**SLOW)
    with with_engine(engine) as periscope:
        result = periscope.rank_documents(texts, QUESTION, top_k=3)
    assert result.documents[0].path == "7"
    assert len(result.documents) == 3 and result.coverage < 0.5
    assert sum(FACT in span and len(span) > 1000 for span, _ in engine.asked) == 2


@pytest.mark.anyio
async def test_identical_probes_in_flight_are_sent_once():
    engine, text = FakeEngine(by_words, seconds=0.005), Text(prose(100, {5: FACT}))
    async with (
        AsyncPeriscope(lineup=lineup(engine)) as periscope,
        anyio.create_task_group() as group,
    ):
        for _ in range(4):
            group.start_soon(periscope.locate_evidence, text, QUESTION)
    assert len(engine.asked) == len(set(engine.asked)) > 10


def test_evidence_that_only_a_row_holds_is_not_absent_and_is_the_first_lead():
    def both(span, question):
        return [5 if "first half" in span and "second half" in span else -6]

    text = prose(400, {200: "Here is the first half.", 202: "Here is the second half."})
    with with_engine(FakeEngine(both)) as periscope:
        result = periscope.locate_evidence(Text(text), QUESTION)
    assert result.verdict == "undetermined"
    assert abs(result.passages[0].start_line - 403) < 40


def test_a_file_with_many_hits_does_not_crowd_others_out_of_a_full_ranking():
    def hits(n):
        places = {0: range(0, 60, 2), 11: [9], 22: [40], 33: [55]}.get(n, [])
        return dict.fromkeys(places, "The safe opens to 7741.")

    texts = [Text(prose(60, hits(n), seed=n), f"{n}") for n in range(40)]
    with with_engine(FakeEngine(in_other_words)) as periscope:
        result = periscope.rank_documents(texts, QUESTION, top_k=4, effort="full")
    assert {document.path for document in result.documents} == {"0", "11", "22", "33"}


def test_a_full_read_returns_all_of_twenty_hits():
    text = prose(800, {n: f"The safe opens to {n}." for n in range(7, 800, 40)})
    with with_engine(FakeEngine(in_other_words)) as periscope:
        result = periscope.locate_evidence(Text(text), QUESTION, top_k=20, effort="full")
    assert sum("safe opens" in passage.text for passage in result.passages) == 20

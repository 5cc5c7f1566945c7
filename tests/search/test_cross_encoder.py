"""The default path: a fake cross-encoder and embedder, under the default judge's own profile."""

import pytest

from periscope import EngineError, Periscope, Text
from tests.fakes import FakeCrossEncoder, FakeEmbedder, FakeEngine, lineup, with_engine
from tests.texts import paragraphs, prose, write

FACT, QUESTION = "The vault code is 7741.", "What is the vault code?"
FULLER = "What is the secret code of the bank vault?"
SLOW = {"tokens_per_second": 2000}  # 400 paragraphs take about twenty seconds
SHORT, LONG = 60, 400  # paragraphs: about 4,000 and 28,000 tokens


class Unreachable(FakeEngine):
    async def start(self, report):
        raise EngineError("Cannot download it.")


def locate(paths, question=QUESTION, engine=None, **options):
    """With no flan-t5, which locating must never need."""
    with Periscope(lineup=lineup(engine or FakeCrossEncoder(), flan=Unreachable())) as periscope:
        return periscope.locate_evidence(paths, question, **options)


def test_plain_evidence_is_found_without_embedding_or_reading_the_whole_text():
    text, embedder = prose(LONG, {250: FACT}), FakeEmbedder()
    models = lineup(FakeCrossEncoder(**SLOW), embedder=embedder)
    with Periscope(lineup=models) as periscope:
        result = periscope.locate_evidence(Text(text), QUESTION)
    assert (result.verdict, result.passages[0].start_line) == ("found", 501)
    assert result.coverage < 0.5 and not result.note
    assert sum(map(len, embedder.embedded)) < len(text) / 5


def test_a_passage_is_cut_to_the_sentence_and_its_neighbours():
    around = " ".join(paragraphs(2))
    [best] = locate(Text(f"{around[:350]}. {FACT} {around[:350]}."), top_k=1).passages
    assert FACT in best.text and 100 < len(best.text) < 300


@pytest.mark.parametrize("speed", [2000, 1e9], ids=["slow", "reads it all"])
def test_meaning_search_finds_what_shares_no_word_with_the_question(speed):
    text = Text(prose(LONG, {333: "The physician practises the cello."}))
    result = locate(
        text, "Which instrument does the doctor play?", FakeCrossEncoder(tokens_per_second=speed)
    )
    assert "cello" in result.passages[0].text
    assert (result.verdict, result.missing) == ("found", ("instrument", "doctor", "play"))


def test_the_sweep_reads_each_chunk_once_and_alone():
    engine = FakeCrossEncoder(lambda span, _: [8 if "safe opens" in span else -10], **SLOW)
    result = locate(
        Text(prose(LONG, {333: "The safe opens to 7741."})), engine=engine, effort="full"
    )
    assert "7741" in result.passages[0].text
    assert len(engine.asked) == len(set(engine.asked))
    assert max(len(span) for span, _ in engine.asked) <= 900


def test_a_fact_that_short_prose_does_not_have_is_absent():
    result = locate(Text(prose(SHORT)), FULLER)
    assert (result.verdict, result.coverage) == ("absent", 1)
    assert result.missing == ("secret", "code", "bank", "vault")


def test_sizes_in_millimetres_do_not_make_a_transcript():
    text = prose(SHORT, {3: "The bolt is 4 mm wide and 30 mm long."})
    assert locate(Text(text), FULLER).verdict == "absent"


def test_long_prose_is_absent_only_of_a_name_that_it_never_has():
    assert locate(Text(prose(LONG)), "Who composed Carmen?").verdict == "absent"
    assert "in long text" in locate(Text(prose(LONG)), FULLER).note


@pytest.mark.parametrize(
    ("name", "text", "question"),
    [
        ("a.py", "def add(first, second):\n    return first + second\n" * 20, FULLER),
        ("a.log", "2027-01-02 10:11:12 INFO [main] worker-3 took job 17\n" * 50, FULLER),
        ("a.txt", "Ann: We could make the case of rubber.\nBob: That is dear.\n" * 20, FULLER),
        ("a.txt", "Licensee shall indemnify Licensor against reasonable expenses. " * 20, FULLER),
        ("a.txt", prose(SHORT), "Is there a secret code to the bank vault?"),
        ("a.txt", prose(SHORT), "List all secret codes of the bank vault"),
        ("a.txt", prose(SHORT, {9: "The physician rents a loft."}), "Where is the doctor's flat?"),
    ],
    ids=["code", "log", "speech", "legal", "yes or no", "a list", "reworded"],
)
def test_absent_is_never_said_where_a_small_judge_overlooks_answers(tmp_path, name, text, question):
    result = locate(write(tmp_path / name, text), question)
    assert (result.verdict, result.coverage) == ("undetermined", 1)
    assert "may overlook" in result.note


@pytest.mark.parametrize(
    ("question", "lacking"),
    [
        ("What was the net profit of the mill in 2019?", "2019"),
        ("What was the net profit of the mill in 1987?", "1987"),
        ("What was the net profit of the mill at Leeds?", "Leeds"),
        ("What was the mill's bitcoin profit?", "bitcoin"),
    ],
)
def test_the_right_topic_about_another_year_party_or_thing_is_not_found(question, lacking):
    facts = {20: "A flood came in 1987.", 200: "The net profit of the mill in 2021 was 48 pounds."}
    text = Text(prose(LONG, facts))
    assert locate(text, "What was the net profit of the mill in FY2021?").verdict == "found"
    result = locate(text, question)
    assert result.verdict == "undetermined" and f'about "{lacking}":' in result.note
    assert "48 pounds" in result.passages[0].text and result.passages[0].score < 0


def test_each_question_has_its_own_note_and_missing_words():
    with with_engine(FakeCrossEncoder()) as periscope:
        result = periscope.probe_document(Text(prose(SHORT, {9: FACT})), [QUESTION, "Who is Ann?"])
    found, absent = result.maps
    assert (result.note, found.verdict, found.note, found.missing) == ("", "found", "", ())
    assert (absent.verdict, absent.missing) == ("absent", ("Ann",))
    assert "no evidence" in absent.note


def test_one_file_does_not_take_every_place():
    many = Text("\n\n".join(f"{prose(2, {1: FACT})} {n}." for n in range(9)), "many")
    one = Text(prose(2, {1: FACT}).replace("vault code", "vault's old code"), "one")
    assert {passage.path for passage in locate([many, one]).passages} == {"many", "one"}


def test_documents_are_ranked_by_their_best_chunks():
    texts = [Text(prose(SHORT, {30: FACT} if n == 7 else {}, seed=n), f"{n}") for n in range(20)]
    with with_engine(FakeCrossEncoder(**SLOW)) as periscope:
        result = periscope.rank_documents(texts, QUESTION, top_k=3)
    assert len(result.documents) == 3 and result.coverage < 0.5
    assert result.documents[0].path == "7" and FACT in result.documents[0].passage.text


def test_a_choice_gets_its_passages_without_the_reader():
    with Periscope(lineup=lineup(FakeCrossEncoder(), flan=Unreachable())) as periscope:
        result = periscope.answer_choice(Text(prose(SHORT, {9: FACT})), QUESTION, ["12", "7741"])
    assert result.answer is None and FACT in result.passages[0].text
    assert "Cannot download it." in result.note

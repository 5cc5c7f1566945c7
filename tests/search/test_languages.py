"""Which models a call gets, and how its words are matched, in other languages than English."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periscope import EngineError, Periscope, Text
from periscope.search import terms
from tests.fakes import FakeCrossEncoder, FakeEmbedder, FakeEngine, lineup
from tests.texts import prose, write

GERMAN = (
    "Die Fähre verlässt den Hafen jeden Morgen um neun Uhr und kehrt am späten Nachmittag zurück. "
    "Bei starkem Wind bleibt sie liegen, und die Fahrgäste bekommen ihr Geld am Schalter wieder. "
    "Hunde fahren kostenlos mit, müssen aber während der ganzen Überfahrt an der Leine bleiben.\n"
)
CODE = "".join(f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(200))


@pytest.fixture
def models():
    others = {"multilingual_judge": FakeEngine(identity="multilingual")}
    return lineup(FakeCrossEncoder(identity="english"), FakeEngine(identity="reader"), **others)


@pytest.mark.parametrize(
    ("files", "question", "judge"),
    [
        ({"a.txt": prose(40)}, "When does the ferry leave?", "english"),
        ({"a.txt": prose(40)}, "Wann fährt die Fähre ab?", "multilingual"),
        ({"a.txt": prose(40)}, "渡轮几点出发？", "multilingual"),
        ({"a.txt": prose(40)}, "zeitGeberFehler", "english"),
        ({"a.txt": prose(40, {3: "Il est très tôt."})}, "il est très tôt", "english"),
        ({"a.txt": GERMAN}, "When does the ferry leave?", "multilingual"),
        ({"a.txt": prose(300) + "\n" + GERMAN}, "When does the ferry leave?", "english"),
        ({"a.txt": prose(300), "b.txt": GERMAN}, "When does the ferry leave?", "multilingual"),
        ({"a.txt": prose(300), "b.txt": "Lorem ipsum dolor"}, "Who passed?", "english"),
        ({"a.py": CODE, "README.de.md": GERMAN * 9}, "Where is a value raised?", "english"),
        ({"a.txt": prose(300), "b.txt": "π = 3.14"}, "Who passed?", "english"),
        ({"a.txt": "todo"}, "Who passed?", "english"),
        ({"a.txt": prose(40)}, "Alzheimer amyloid beta", "english"),
        ({"a.txt": prose(40)}, "ex parte motion deadline", "english"),
        ({"a.py": CODE, "b.md": GERMAN * 9}, "Hunde müssen an der Leine bleiben?", "multilingual"),
        ({"a.py": CODE}, "Wo wird der Wert erhöht?", "multilingual"),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else None,
)
def test_the_judge_goes_by_the_text_and_the_question(tmp_path, models, files, question, judge):
    for name, text in files.items():
        write(tmp_path / name, text)
    with Periscope(lineup=models) as periscope:
        assert periscope.locate_evidence(tmp_path, question).model == judge
    is_used = bool(models.multilingual_judge.asked or models.multilingual_embedder.embedded)
    assert is_used == (judge == "multilingual")


def test_a_foreign_file_does_not_hide_that_a_name_is_missing(tmp_path, models):
    write(tmp_path / "a.txt", prose(5, {2: "The gate was painted by Jones."}))
    write(tmp_path / "b.txt", GERMAN)
    with Periscope(lineup=models) as periscope:
        assert periscope.locate_evidence(tmp_path, "Did Smith paint it?").missing == ("Smith",)


def test_without_the_multilingual_judge_words_decide_and_the_note_says_why(models):
    async def offline(report):
        raise EngineError("Run `periscope fetch`.")

    models.multilingual_judge.start = offline
    with Periscope(lineup=models) as periscope:
        result = periscope.locate_evidence(Text(GERMAN), "Wann verlässt die Fähre den Hafen?")
    assert (result.verdict, result.model) == ("undetermined", "english")
    assert "periscope fetch" in result.note and "Fähre" in result.passages[0].text


def test_in_a_table_each_file_has_the_judge_of_its_own_language(tmp_path, models):
    write(tmp_path / "a.txt", prose(5, {2: "The ferry leaves at nine."}))
    write(tmp_path / "b.txt", GERMAN)
    with Periscope(lineup=models) as periscope:
        periscope.probe_document(tmp_path, ["When does the ferry leave?"], by_file=True)
    assert {"Fähre" in span for span, _ in models.multilingual_judge.asked} == {True}
    assert {"Fähre" in span for span, _ in models.judge.asked} == {False}


def test_a_language_model_keeps_its_place_and_scouts_with_the_multilingual_embedder():
    models = lineup(FakeEngine(tokens_per_second=10))
    with Periscope(lineup=models) as periscope:
        result = periscope.locate_evidence(Text(GERMAN * 9), "Who is the mayor?", effort="auto")
    assert models.multilingual_embedder.embedded and not models.embedder.embedded
    assert (result.model, result.verdict) == ("fake", "undetermined")


def test_a_servers_embedder_scouts_in_place_of_the_embedded_one():
    models, fact = (
        lineup(FakeEngine(tokens_per_second=10), scout=FakeEmbedder()),
        "A physician came.",
    )
    models.judge.judge = lambda span, _: [4 if fact in span else -4]
    with Periscope(lineup=models) as periscope:
        result = periscope.locate_evidence(Text(prose(400, {311: fact})), "Which doctor?")
    assert fact in result.passages[0].text and result.coverage < 0.5
    assert models.scout.embedded and not models.embedder.embedded


@pytest.mark.parametrize(
    ("text", "question", "missing"),
    [
        (GERMAN, "Did Tesla take the ferry in 1886?", ("1886",)),
        (GERMAN, "Welches Schiff fuhr 1886 nach Helgoland?", ("1886",)),
        ("Паром отходит от пристани в девять утра.", "Когда Колумб сел на паром?", ("Колумб",)),
        ("Bratislava je hlavné mesto Slovenska a leží na Dunaji.", "Kto žije v Bratislave?", ()),
        ("渡轮在2018年每天早上九点出发。", "渡轮在2019年几点出发？", ("2019",)),
    ],
)
def test_a_word_is_missing_only_if_the_text_would_have_to_have_it(models, text, question, missing):
    with Periscope(lineup=models) as periscope:
        assert periscope.locate_evidence(Text(text), question).missing == missing


@pytest.mark.parametrize(
    ("language", "asked", "written"),
    [
        ("de", "Verträge", "des Vertrages"),
        ("ru", "новый договор", "по новым договорам"),
        ("es", "terminación", "las terminaciones"),
        ("fr", "contrats résiliés", "un contrat résilié"),
        ("ar", "الجامعة", "بالجَامِعات"),
        ("fi", "talo", "talossa"),
        ("sw", "mkataba", "mkataba wetu"),
    ],
)
def test_a_word_is_found_in_its_other_forms(language, asked, written):
    own = terms.terms(asked, language)
    assert all(term.find(terms.fold(written)) for term in own)
    assert not any(term.find(terms.fold(GERMAN)) for term in own)


@given(
    st.text("aeinstüßçéıйыеаالبةوकीा ", min_size=1),
    st.sampled_from("de fr es ru ar tr hi id ga nl el sr sw".split()),
)
def test_every_word_is_found_in_itself(text, language):
    assert all(term.find(terms.fold(text)) for term in terms.terms(text, language))

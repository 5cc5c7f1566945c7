import unicodedata

import pytest

from periscope.documents.corpus import Corpus
from periscope.documents.document import Document
from periscope.documents.sources import Source
from periscope.search import terms
from periscope.search.language import is_foreign, of_text
from periscope.search.mentions import Mentions
from periscope.search.scouts.words import by_words
from tests.texts import as_code


def matches(question, text):
    return all(term.find(terms.fold(text)) for term in terms.terms(question))


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("parse_header", "x = parseHeader(line)"),
        ("parseHeader", "PARSE_HEADER = 1"),
        ("HTTP server", "class HTTPServer:"),
        ("Who tries hoping?", "She tried to hope."),
        ("cafe", unicodedata.normalize("NFD", "the Café")),
        ("office", "an o\ufb03ce"),
        ("whale", "the sea—whale’s home"),
        ("中学", "德国的私立中学叫什么"),
        ("서울", unicodedata.normalize("NFD", "서울은 수도이다")),
    ],
)
def test_a_word_matches_in_any_form(question, text):
    assert matches(question, text)


@pytest.mark.parametrize(("question", "text"), [("cat", "a catalogue"), ("log", "the catalog")])
def test_part_of_another_word_is_no_match(question, text):
    assert not matches(question, text)


def corpus(**files):
    documents = {name: Document.of(as_code(text)) for name, text in files.items()}
    sources = [Source(name, document, name) for name, document in documents.items()]
    return Corpus(sources, [d.bounds for d in documents.values()])


def test_the_path_informs_the_scout():
    files = corpus(models="x = 1\n", cookies="y = 2\n")
    first, second = by_words(Mentions(files, "cookie handling"))["path"]
    assert second > first == 0


def test_the_enclosing_definition_informs_the_scout():
    body = "    value = step(value)\n" * 400
    files = corpus(code=f"def other():\n{body}\n\ndef retry():\n{body}")
    assert by_words(Mentions(files, "retry"))["within"][[2, -2]].tolist() == [0, 1]


def test_words_side_by_side_are_a_phrase_but_not_across_chunks():
    files = corpus(
        a="total of assets", b="assets in total", c="assets", d="total receivables and assets"
    )
    assert (by_words(Mentions(files, "total assets"))["phrase"] > 0).tolist() == [1, 0, 0, 0]


def test_a_name_counts_for_how_much_of_it_the_question_has():
    files = corpus(a="def retry_limit():\n  pass\n", b="def retry_limit_of_idle_queue():\n  pass\n")
    whole, half = by_words(Mentions(files, "the retry limit"))["starts"]
    assert whole == pytest.approx(2 * half) and half > 0


@pytest.mark.parametrize(
    ("question", "missing", "names"),
    [
        ("How much bitcoin does Acme hold?", ["bitcoin"], []),
        (
            "What did Acme's rival Globex sell in 2019?",
            ["rival", "Globex", "2019"],
            ["Globex", "2019"],
        ),
        ("What were sales in FY2021?", [], []),
        ("Please describe anything that is said about widgets.", [], []),
        ("Bitcoin: does Acme hold any? Ethereum?", ["Bitcoin", "Ethereum"], []),
        ("Is the 10-K about the state/country?", ["10-K", "state", "country"], ["10-K"]),
        ("Which ledger holds the sales?", [], []),
    ],
)
def test_missing_words_are_the_telling_ones_as_the_question_spells_them(question, missing, names):
    files = corpus(report="Acme holds widgets. It sells them: sales rose in 2021.", ledger="none")
    mentions = Mentions(files, question)
    assert (mentions.missing, mentions.missing_names) == (missing, names)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Who is Lady Catherine de Bourgh?", True),
        ("Los Angeles to Las Vegas distance", True),
        ("Is price fixing illegal per se or de facto?", True),
        ("2027-01-02 ERROR disk full", True),
        ("德国的私立中学叫什么?", False),
        ("Где находится маяк?", False),
        ("Wo ist der Schlüssel?", False),
        ("Le phare est sur une petite île.", False),
    ],
)
def test_other_languages_are_told_from_english_and_code(text, expected):
    assert (of_text(text) == "en") is expected


def test_short_names_in_code_are_no_other_language():
    assert not is_foreign(corpus(code="for de in las: en = de.el_valor"), 0)

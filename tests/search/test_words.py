import unicodedata

import pytest

from periscope.documents.corpus import Corpus
from periscope.documents.document import Document
from periscope.documents.extracted import Extracted
from periscope.documents.sources import Source
from periscope.search import words
from periscope.search.language import english
from periscope.search.scout import scout


def matches(question, text):
    return all(term.find(words.fold(text)) for term in words.terms(question))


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


def test_occurrences_are_counted_for_the_right_text_across_blocks_and_parts():
    texts = ["none"] * 5000
    texts[0], texts[2048], texts[4999] = "whale", "whales and a whale", "whale\0"
    counts = words.count(words.terms("whale")[0], [words.Folded(["x"]), words.Folded(texts)])
    assert {int(n): counts[n] for n in counts.nonzero()[0]} == {1: 1, 2049: 2, 5000: 1}


def prior(question, **files):
    documents = {name: Document(name, Extracted(text, code=True)) for name, text in files.items()}
    sources = [Source(name, document, name) for name, document in documents.items()]
    return scout(Corpus(sources, [d.bounds for d in documents.values()]), question).prior


def test_the_path_informs_the_scout():
    first, second = prior("cookie handling", models="x = 1\n", cookies="y = 2\n")
    assert second > first


def test_the_enclosing_definition_informs_the_scout():
    body = "    value = step(value)\n" * 400
    scores = prior("retry", code=f"def other():\n{body}\n\ndef retry():\n{body}")
    assert scores[-2] > scores[2] + 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Who is Lady Catherine de Bourgh?", True),
        ("Los Angeles to Las Vegas distance", True),
        ("2027-01-02 ERROR disk full", True),
        ("德国的私立中学叫什么?", False),
        ("Где находится маяк?", False),
        ("Wo ist der Schlüssel?", False),
        ("Le phare est sur une petite île.", False),
    ],
)
def test_other_languages_are_told_from_english_and_code(text, expected):
    assert english(text) is expected


def test_short_names_in_code_are_no_other_language():
    assert english("for de in items: en = de.value", code=True)

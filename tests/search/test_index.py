import random
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from periscope.cache import Cache
from periscope.documents import volumes
from periscope.documents.corpus import Corpus
from periscope.documents.document import Document
from periscope.documents.sources import Source
from periscope.search import index, terms
from periscope.search.mentions import Mentions
from periscope.search.scouts.symbols import by_symbols
from periscope.search.scouts.words import by_words
from tests.texts import as_code

WORDS = (
    "try tries tried trip hope hoping a parseHeader head 2019 café Häuser haus membaca baca "
    "الكتاب كتاب 私立中学 中学中学 서울은 \0 ..."
).split()
TEXTS = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join)


@given(st.lists(TEXTS, max_size=6), TEXTS, st.sampled_from(["en", "de", "id", "ar", "zh"]))
def test_the_index_finds_what_a_scan_does(texts, question, language):
    own = index.Index.of(texts)
    folded = [terms.fold(text.replace("\0", " ")) for text in texts]
    for term in terms.terms(question, language):
        places = own.places(term)
        for number, text in enumerate(folded):
            found, scanned = places[index.holders(places) == number], term.find(text)
            assert (len(found), [*np.diff(found)]) == (len(scanned), [*np.diff(scanned)])


def test_occurrences_are_counted_for_the_right_text_across_blocks():
    texts = ["none"] * 5000
    texts[0], texts[2048], texts[4999] = "whale", "whales and a whale", "whale\0"
    places = index.Index.of(texts).places(terms.terms("whale")[0])
    assert index.holders(places).tolist() == [0, 2048, 2048, 4999]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """In which all but the least is stored."""
    monkeypatch.setattr(volumes, "_FEWEST", 2)
    with closing(Cache(tmp_path, 10**8)) as cache:
        yield cache


def program(chance):
    def function():
        name, words = chance.choice(["go", "try_hope", "head"]), chance.choices(WORDS[:12], k=60)
        return f"def {name}():\n    # {' '.join(words)}\n    pass\n\n"

    return "".join(function() for _ in range(chance.randint(1, 8)))


def corpus(files, cache):
    documents = {name: Document.of(as_code(text), cache) for name, text in files.items()}
    sources = [Source(name, document, name) for name, document in documents.items()]
    return Corpus(sources, [document.bounds for document in documents.values()])


@pytest.mark.parametrize("most", [30, 10_000])
@pytest.mark.slow
def test_after_any_edits_the_stored_signals_equal_fresh_ones(cache, monkeypatch, most):
    def signals(files, cache):
        own = corpus(files, cache)
        own.digest = object()  # as after a restart, no result is in memory
        mentions = Mentions(own, "Who tried hoping in `try_hope` of 7?")
        return by_words(mentions) | by_symbols(mentions)

    monkeypatch.setattr(volumes, "_MOST", most)
    chance = random.Random(0)
    history = [{str(number): program(chance) for number in range(20)}]
    for _ in range(30):
        files = chance.choice(history[-3:])
        files = dict(chance.sample([*files.items()], max(len(files) - chance.choice([0, 1, 9]), 1)))
        files |= {str(chance.randrange(40)): program(chance) for _ in range(chance.randrange(6))}
        history.append(files)
        np.testing.assert_equal(signals(files, cache), signals(files, None))


@pytest.mark.slow
def test_only_the_files_that_differ_are_learnt_and_volumes_stay_few(cache):
    learnt = []

    def learn(documents):
        learnt.append(len(documents))
        return {}

    def cover():
        return volumes.volumes(corpus(files, cache).documents, learn)

    chance = random.Random(0)
    files = {str(number): program(chance) * 2 for number in range(100)}
    cover(), cover()
    files |= {name: program(chance) * 4 for name in "123"}
    cover(), cover()
    assert learnt == [100, 3]
    for number in range(4, 36):
        files[str(number)] = program(chance) * 2
        assert len(cover()) <= 6
    assert sum(learnt[2:]) < 6 * 32

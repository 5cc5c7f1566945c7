from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periscope.documents import ruler
from periscope.documents.chunking import MAX_BYTES, cuts, sentences
from periscope.documents.document import Document
from periscope.documents.excerpt import excerpt
from periscope.documents.extracted import Extracted, Section
from periscope.documents.passage import Passage
from periscope.documents.sources import Source
from tests.texts import paragraphs, prose

PIECES = [
    "Word",
    "a",
    " ",
    ". ",
    "\n",
    "\n\n",
    "\f",
    "é",
    "漢字。",
    "🙂",
    " " * 700,
    "x" * 500,
    "def f",
]
texts = st.lists(st.sampled_from([*PIECES, *paragraphs(3)]), min_size=1, max_size=60).map("".join)


def chunks(text, form="prose"):
    return [text[start:end] for start, end in pairwise(cuts(text, form))]


def source(text, **more):
    return Source("path", Document("digest", Extracted(text, **more)), "name")


@given(texts, st.sampled_from(["prose", "code", "log", "json"]))
def test_chunks_cover_the_text_and_fit_a_passage(text, form):
    assert "".join(chunks(text, form)) == text
    assert all(0 < len(chunk.encode()) <= MAX_BYTES for chunk in chunks(text, form))


@given(texts, st.integers(1, 50))
def test_the_published_chunks_cover_the_text(text, size):
    offsets = ruler.token_cuts(text, size)
    assert (offsets[0], offsets[-1], offsets) == (0, len(text), sorted(set(offsets)))


@given(texts)
def test_sentences_cover_their_chunk(text):
    assert "".join(text[start:end] for start, end in sentences(text)) == text


@given(texts, st.integers(100, 900), st.integers(0, 900))
def test_a_passage_is_a_verbatim_slice_at_its_lines_however_it_is_shortened(text, size, focus):
    found = source(text)
    for start, end in found.document.bounds.tolist():
        passage = Passage.at(found, start, end, focus=start + focus).stripped().shortened(size)
        assert passage.text == text[passage.start_char : passage.end_char]
        assert passage.text.strip()
        assert len(passage.text.encode()) <= size
        assert passage.start_line == text.count("\n", 0, passage.start_char) + 1
        assert passage.end_line == passage.start_line + passage.text.count("\n")


@given(st.integers(1, 1999), st.integers(0, 3))
@pytest.mark.slow
def test_reading_by_lines_gives_those_lines_anywhere_in_a_long_text(first, more):
    text = prose(1000)
    found = excerpt(source(text), (first, first + more), 0, (0, 0), 9000).passage
    assert found.text == "\n".join(text[:-1].split("\n")[first - 1 : first + more])


def test_a_long_excerpt_says_where_to_go_on():
    text = prose(50)
    first = excerpt(source(text), (1, 0), 0, (0, 0), 400)
    assert ruler.count(first.passage.text) < 400
    assert f"start_char={first.passage.end_char}" in first.note


def test_prose_is_cut_at_the_ends_of_sentences():
    assert all(chunk.rstrip().endswith(".") for chunk in chunks(" ".join(paragraphs(60))))


def test_code_without_definitions_is_cut_at_blank_lines():
    steps = "  - run: make check. Then tidy\n" * 8
    code = "".join(f"job_{n}:\n{steps}\n" for n in range(40))
    assert all(chunk.startswith("job_") for chunk in chunks(code, "code"))


def test_no_chunk_crosses_a_page():
    text = prose(20)
    document = source(text, sections=(Section(0, 1), Section(1000, 2))).document
    assert not any(start < 1000 < end for start, end in document.bounds)


@given(st.integers(0, 399), st.sampled_from(["\n\n", " "]))
def test_an_insertion_leaves_nearly_all_chunks_as_they_were(at, between):
    parts = paragraphs(400)
    edited = [*parts[:at], "A new paragraph, put in by an editor.", *parts[at:]]
    assert len(set(chunks(between.join(edited))) - set(chunks(between.join(parts)))) <= 10


def test_the_ruler_counts_a_million_spaces():
    assert ruler.count(" " * 1_000_000) > 0

"""`effort="paper"` against the published equations, written out as plainly as they can be."""

import math
from itertools import pairwise

import numpy as np
import pytest

from periscope import Text
from periscope.documents import ruler
from periscope.engines.protocol import Question
from periscope.method import readouts
from periscope.method.grid import Grid, plain_tiles
from tests.fakes import FakeEngine, by_hash, with_engine
from tests.texts import prose

OPTIONS = ("red", "green", "blue")
SIZES = [4, 11, 18, 32, 46, 75, 101]  # paragraphs: from one chunk, through ragged and square grids


def naive(text, question, c, tile=10**6):
    """The chunks, the map, score(y) and the number of spans."""
    encoding = ruler.load()
    tokens = encoding.encode(text)
    chunks = [encoding.decode(tokens[n : n + c]) for n in range(0, len(tokens), c)]

    def probe(members):
        span = chunks[members[0]]
        for before, n in pairwise(members):
            span = span + chunks[n] if n == before + 1 else span.rstrip() + "\n\n" + chunks[n]
        return by_hash(span.strip(), question)

    answers = range(len(question.options) or 1)
    evidence, scores, spans = [], [], 0
    for first in range(0, len(chunks), tile):
        own = list(range(first, min(first + tile, len(chunks))))
        k = math.ceil(math.sqrt(len(own)))
        rows = [probe(own[i : i + k]) for i in range(0, len(own), k)]
        columns = [probe(own[j::k]) for j in range(k)]
        spans += len(rows) + len(columns)
        evidence += [
            max(rows[n // k][y] + columns[n % k][y] for y in answers) for n in range(len(own))
        ]
        scores.append([max(r[y] for r in rows) + max(s[y] for s in columns) for y in answers])
    return chunks, evidence, np.max(scores, axis=0), spans


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("options", [(), OPTIONS])
def test_the_map_is_the_published_one_from_one_probe_for_each_row_and_column(size, options):
    text, engine = prose(size), FakeEngine(by_hash)
    chunks, evidence, scores, spans = naive(text, Question("Why?", options), 500)
    with with_engine(engine) as periscope:
        result = periscope.probe_document(Text(text), ["Why?"], options=options, effort="paper")
    [found] = result.maps
    assert (found.chunks, found.side) == (len(chunks), math.ceil(math.sqrt(len(chunks))))
    assert 2 * found.cells.scores == pytest.approx(evidence)
    assert found.scores == pytest.approx(tuple(scores) if options else ())
    assert found.peaks[0].text == chunks[int(np.argmax(evidence))].strip("\n").rstrip()
    # A lone chunk is both the row and the column, and equal probes are sent once.
    assert result.cost.probes == len(engine.asked) == (spans if len(chunks) > 1 else 1)


@pytest.mark.parametrize("size", SIZES[2:])
def test_the_selected_read_is_one_more_probe_of_the_top_k_chunks_in_order(size):
    text, judge, reader = prose(size), FakeEngine(by_hash), FakeEngine(by_hash, identity="larger")
    chunks, evidence, _, spans = naive(text, Question("Why?", OPTIONS), 500)
    with with_engine(judge, reader) as periscope:
        result = periscope.answer_choice(Text(text), "Why?", OPTIONS, effort="paper")
    top = sorted(np.argsort(evidence)[::-1][: math.ceil(math.sqrt(len(chunks)))])
    [(span, question)] = reader.asked
    assert "".join(span.split()) == "".join("".join(chunks[n] for n in top).split())
    assert not question.abstain
    assert result.cost.probes == spans + 1
    odds = np.exp(by_hash(span, question))
    assert result.probabilities == pytest.approx(odds / odds.sum())
    assert result.model == "fake + larger"


def test_documents_are_ranked_by_their_score_for_yes():
    texts = [Text(prose(size, seed=size), f"text {size}") for size in SIZES]
    expected = {text.name: naive(text.text, Question("Why?"), 100)[2][0] for text in texts}
    with with_engine(FakeEngine(by_hash)) as periscope:
        result = periscope.rank_documents(texts, "Why?", effort="paper")
    assert [found.path for found in result.documents] == sorted(expected, key=expected.get)[::-1]
    assert {found.path: found.score for found in result.documents} == pytest.approx(expected)


def test_a_text_beyond_the_windows_reach_is_tiled_and_nothing_is_dropped():
    text, engine = prose(150), FakeEngine(by_hash, window=450)
    _, evidence, _, spans = naive(text, Question("Why?"), 100, tile=16)
    with with_engine(engine) as periscope:
        result = periscope.probe_document(Text(text), ["Why?"], effort="paper")
    assert result.maps[0].side == 4
    assert 2 * result.maps[0].cells.scores == pytest.approx(evidence)
    assert (result.cost.probes, result.coverage) == (spans, 1)


def test_the_direct_score_is_the_best_tiles_not_a_mix_of_tiles():
    grid = Grid.of(plain_tiles(8, 2))
    local = np.array([[5.0, 0], [1, 2], [0, 1], [0, 0]])
    strided = np.array([[0.0, 1], [-1, 0], [4, 3], [0, 0]])
    assert readouts.direct(grid, local, strided).tolist() == [5, 4]

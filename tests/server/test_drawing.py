import io
import json
import re
from math import nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from periscope_server.drawing.data import as_json
from periscope_server.drawing.layout import Layout
from periscope_server.drawing.palette import LIGHT
from periscope_server.drawing.picture import png
from periscope_server.drawing.terminal import draw
from tests.server.maps import grid_of, map_of

SHAPES = {
    "one chunk": [1],
    "one small tile": [10],
    "one large tile": [100_000],
    "many tiles": list(range(1, 150, 3)),
    "one-chunk files": [1] * 20_000,
}


@pytest.fixture(scope="module", params=SHAPES)
def grid(request):
    return grid_of(*SHAPES[request.param], stable=request.param == "many tiles")


def colours(found):
    """The picture without its legend, which has every colour."""
    image = Image.open(io.BytesIO(png(found))).convert("RGB")
    return np.asarray(image)[:-64]


def area(pixels, colour):
    return int((pixels == colour).all(axis=2).sum())


@given(st.lists(st.sampled_from([1, 1, 2, 7, 40, 700]), min_size=1, max_size=40), st.booleans())
def test_no_two_cells_or_edges_overlap_and_spans_are_straight(sizes, stable):
    grid = grid_of(*sizes, stable=stable)
    layout = Layout.of(grid)
    cells = set(zip(layout.x.tolist(), layout.y.tolist(), strict=True))
    assert len(cells) == sum(sizes)
    assert all(0 <= x < layout.width and 0 <= y < layout.height for x, y in cells)
    assert not cells & {(int(x + w / 2), int(y + h / 2)) for x, y, w, h in layout.edges}
    assert all(len(set(layout.y[span])) == 1 for span in grid.local_spans())
    assert all(len(set(layout.x[span])) == 1 for span in grid.strided_spans())


def test_small_files_among_large_ones_waste_little_of_the_sheet():
    layout = Layout.of(grid_of(*([400] + [1] * 200) * 30))
    assert len(layout.x) / (layout.width * layout.height) > 0.5


def test_the_terminal_shows_cells_edges_and_peaks_without_colour():
    spans = [-9, 7, nan], [0, -4, 3, -9]
    found = map_of(grid_of(10), {1: -4, 2: 0, 4: 3, 5: 9, 6: 8, 9: nan}, peaks=[6], spans=spans)
    assert draw(found, 80).splitlines() == [
        "Who?",
        "10 chunks, 1 unread",
        "..::++..  ..",
        "##@@ 1..  @@",
        "..??      ??",
        "",
        "++::##..",
        "log-odds .. -6 :: -2 ++ 2 ## 6 @@, ?? unread, 1 top peak, edges: span scores",
    ]


def test_without_spans_the_terminal_shows_the_best_chunks_and_says_so():
    *_, first, second, _, columns, legend = draw(map_of(grid_of(4), {1: 9}), 80).splitlines()
    assert (first, second, columns) == ("..@@  @@", "....  ..", "..@@")
    assert legend.endswith("edges: best chunk")


@pytest.mark.parametrize("width", [20, 80, 200])
def test_any_map_fits_the_terminal_and_keeps_its_one_hot_chunk(grid, width):
    lines = draw(map_of(grid, {len(grid.tile) - 1: 11}), width).splitlines()
    assert len(lines) <= 25
    assert max(map(len, lines)) <= width
    assert any("@@" in line for line in lines[:-1])


def test_a_question_cannot_steer_the_terminal():
    found = map_of(grid_of(4), question="[red]a\x1b[2J\nb")
    assert draw(found, 80).splitlines()[0] == "[red]a [2J b"


@pytest.mark.parametrize(("colours", "hottest"), [("256", "5;228"), ("true", "2;255;242;140")])
def test_colour_changes_no_character_and_wide_ones_count_double(colours, hottest):
    found = map_of(grid_of(4), {1: 12}, question="渡" * 30)
    coloured = draw(found, 41, colours)
    assert f"48;{hottest}m@@" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == draw(found, 41)
    assert draw(found, 41).splitlines()[0] == "渡" * 20


def test_any_picture_is_small_and_keeps_its_one_hot_chunk(grid):
    cold = [np.full(span.max() + 1, -9.0) for span in (grid.local, grid.strided)]
    pixels = colours(map_of(grid, {len(grid.tile) // 2: 12}, spans=cold))
    assert max(pixels.shape) < 820
    assert area(pixels, LIGHT[-1]) > 0


def test_a_picture_with_more_cells_than_pixels_keeps_a_hot_chunk_and_a_hot_row():
    grid = grid_of(600_000)
    local, strided = (np.full(span.max() + 1, -9.0) for span in (grid.local, grid.strided))
    local[100] = 0
    pixels = colours(map_of(grid, {4: 12}, spans=(local, strided)))
    assert area(pixels, LIGHT[-1]) == 1
    assert area(pixels, LIGHT[len(LIGHT) // 2]) > 0


def test_the_picture_tells_unread_from_the_lowest_score():
    unread, lowest = (colours(map_of(grid_of(9), rest=score)) for score in (nan, -12))
    assert area(unread, LIGHT[0]) == 0 < area(lowest, LIGHT[0])
    assert len(np.unique(unread.reshape(-1, 3), axis=0)) == 2


def test_the_picture_marks_peaks_by_rank():
    ranked = [png(map_of(grid_of(9), peaks=peaks)) for peaks in ([], [0, 8], [8, 0])]
    assert len(set(ranked)) == 3


def test_the_data_has_scores_and_places_but_no_text():
    text = as_json(map_of(grid_of(5), {1: nan, 4: 7.04}, peaks=[4]))
    data = json.loads(text)
    assert data["scores"] == {"step": 1, "values": [-9, None, -9, -9, 7]}
    assert (data["local"]["values"], data["spans_probed"], data["unread"]) == ([-9, 7], False, 1)
    assert data["peaks"][0].items() >= {"chunk": 4, "start_line": 13, "page": 5}.items()
    assert data["best_chunks"][0].items() >= {"local_span": 1, "strided_span": 1}.items()
    assert "This is chunk" not in text


def test_the_data_of_any_map_is_small_and_keeps_its_one_hot_chunk(grid):
    hot = len(grid.tile) // 2
    text = as_json(map_of(grid, {hot: 11}))
    data = json.loads(text)
    assert len(text) < 25_000
    assert data["scores"]["values"][hot // data["scores"]["step"]] == 11
    assert data["best_chunks"][0]["chunk"] == hot

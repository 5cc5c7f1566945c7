import re
from dataclasses import replace
from math import nan

import pytest
from playwright.sync_api import expect, sync_playwright

from periscope.documents.sources import Skipped
from periscope.results import Maps
from periscope_server.drawing import report
from periscope_server.drawing.palette import DARK, LIGHT
from tests.programs import need
from tests.server.maps import grid_of, map_of, passage

expect.set_options(timeout=30_000)
# The opaque colours on the canvas around the cursor's centre, clear of a score's digits.
UNDER_CURSOR = """() => {
    const { left, top } = document.querySelector(".cursor").style;
    const context = document.getElementById("heat").getContext("2d");
    const { data } = context.getImageData(parseFloat(left), parseFloat(top) + 20, 6, 1);
    return Array.from({ length: 6 }, (_, i) => [...data.slice(4 * i, 4 * i + 4)])
        .filter((pixel) => pixel[3]).map((pixel) => pixel.slice(0, 3));
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Open a result's page. The test fails if it raises, breaks its policy or asks for anything."""
    page, faults, file = browser.new_page(), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("request", lambda request: request.url != file.as_uri() and faults.append(request.url))

    def show(*maps, **fields):
        file.write_text(report.page(Maps(maps=maps, **fields)), encoding="utf-8")
        page.goto(file.as_uri())
        if maps:
            expect(page.locator("#text")).not_to_be_empty()
        return page

    yield show
    page.close()
    assert faults == []


def expect_chunk(page, chunk):
    expect(page.locator("#text")).to_have_text(passage(chunk).text)


def test_it_opens_on_the_first_peak_with_its_place_and_scores(show):
    page = show(map_of(grid_of(10), {6: 8}, peaks=[6, 1], spans=([0, 5, 0], [0, 0, -2.5, 0])))
    expect_chunk(page, 6)
    expect(page.locator("#path")).to_have_text("/books/novel.pdf")
    expect(page.locator("#place")).to_have_text("page 7 · lines 19–21")
    expect(page.locator("#position")).to_have_text("65.0% through the file")
    expect(page.locator("dd")).to_have_text(["+8.0", "+5.0", "−2.5"])
    expect(page.locator("dt")).to_have_text(["Chunk", "Local span", "Strided span"])


def test_without_spans_it_shows_the_best_chunks_and_says_so(show):
    page = show(map_of(grid_of(9), {2: 4, 6: 1}))
    expect(page.locator("dd")).to_have_text(["−9.0", "+4.0", "+1.0"])
    expect(page.locator("#edges")).to_contain_text("best chunk of each row and column")


def test_keys_move_through_the_grid_the_text_and_the_peaks(show):
    page = show(map_of(grid_of(10), peaks=[5, 3]))
    moves = (
        "ArrowRight 6, ArrowUp 2, ArrowUp 2, ArrowLeft 1, ArrowDown 5, n 3, ] 4, n 5, p 3, End 9"
    )
    for key, chunk in map(str.split, moves.split(",")):
        page.keyboard.press(key)
        expect_chunk(page, int(chunk))


def test_arrows_cross_from_one_file_to_the_next(show):
    def in_files(chunk):
        return replace(passage(chunk), path=f"/file{chunk // 4}")

    page = show(map_of(grid_of(4, 4, 4, 4), peaks=[1], passage=in_files))
    page.keyboard.press("ArrowRight")
    expect(page.locator("#path")).to_have_text("/file1")
    expect(page.locator("#position")).to_have_text("12.5% through the file")


def test_a_click_on_a_cell_a_peak_or_the_strip_shows_its_passage(show):
    page = show(map_of(grid_of(9), peaks=[0, 7]))
    cell = page.locator(".cursor").bounding_box()
    page.mouse.click(cell["x"] + 2.5 * cell["width"], cell["y"] + 1.5 * cell["height"])
    expect_chunk(page, 5)
    page.get_by_role("button", name="2 novel.pdf").click()
    expect_chunk(page, 7)
    page.locator("#strip").click()
    expect_chunk(page, 4)


def test_cells_follow_the_colour_scheme_and_unread_ones_are_hatched(show):
    page = show(map_of(grid_of(4), {0: 12, 1: nan}))
    for scheme, ramp in (("dark", DARK), ("light", LIGHT)):
        page.emulate_media(color_scheme=scheme)
        # The legend is repainted with the map, some frames later.
        expect(page.locator("#ramp")).to_have_attribute(
            "style", re.compile(re.escape(str(ramp[-1])))
        )
        assert page.evaluate(UNDER_CURSOR) == [list(ramp[-1])] * 6
    page.keyboard.press("ArrowRight")
    expect(page.locator("#score")).to_have_text("unread")
    assert len(page.evaluate(UNDER_CURSOR)) == 1


def test_each_question_has_its_own_map(show):
    grid = grid_of(10)
    page = show(map_of(grid, peaks=[2]), map_of(grid, {8: 3}, peaks=[8], question="Where?"))
    page.get_by_role("button", name="Where?").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Where?")
    expect_chunk(page, 8)
    expect(page.locator("#score")).to_have_text("+3.0")


def test_a_peak_is_marked_within_its_chunk_even_after_an_emoji(show):
    whole = replace(passage(1), text="😀😀 Before. The peak. After.")
    found = map_of(grid_of(4), peaks=[1], passage=lambda _: whole)
    page = show(replace(found, peaks=(whole.part(11, 20),)))
    assert page.locator("mark").text_content() == "The peak."


def test_markup_in_text_questions_and_paths_stays_text(show):
    markup = "</script><!-- <u>$style</u> &amp; 汉字"
    odd = replace(passage(0), path=markup, text=markup, location=markup)
    found = map_of(grid_of(2), peaks=[0], passage=lambda _: odd, question=markup)
    page = show(found, found, model=markup, note=markup, skipped=(Skipped(markup, markup),))
    for part in ("question", "questions", "facts", "note", "path", "place", "text", "skipped"):
        expect(page.locator(f"#{part}")).to_contain_text(markup)
    expect(page.locator("u")).to_have_count(0)


def test_the_page_runs_no_script_but_its_own(browser):
    page = browser.new_page()
    page.set_content(report.page(Maps()) + "<script>document.title = 'ran'</script>")
    expect(page.locator("h1")).to_have_text("There is no map to show.")
    assert page.title() == "Evidence map"
    page.close()


def test_any_of_100_000_chunks_can_be_reached_and_zoomed_to(show):
    page = show(map_of(grid_of(100_000), {70_000: 12}, peaks=[70_000]))
    for _ in range(7):
        page.keyboard.press("+")
    assert page.evaluate(UNDER_CURSOR) == [list(LIGHT[-1])] * 6
    page.keyboard.press("End")
    expect_chunk(page, 99_999)
    expect(page.locator(".cursor")).to_be_in_viewport()


def test_questions_share_one_copy_of_the_text():
    asked = []

    def counted(chunk):
        asked.append(chunk)
        return passage(chunk)

    report.page(Maps(maps=(map_of(grid_of(600), passage=counted),) * 3))
    assert asked == list(range(600))

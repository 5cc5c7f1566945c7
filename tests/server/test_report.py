"""The page that --report writes, in a real browser."""

import re
import textwrap
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
from playwright.sync_api import expect, sync_playwright

from periscope import Text
from periscope.documents.sources import Skipped
from periscope_server.drawing import palette, report
from periscope_server.drawing.report import excerpts
from tests.programs import need
from tests.server import reports
from tests.server.reports import COMET, FERRY, INSURED, QUAY, VAULT, changed, mottled, probe
from tests.texts import prose, write

expect.set_options(timeout=30_000)
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
# What a thing looks like, and where its middle is once it is scrolled to.
LOOKS = """(thing) => {
    thing.scrollIntoView({ block: "center", inline: "center" });
    const { x, y, width, height } = thing.getBoundingClientRect();
    return { x: x + width / 2, y: y + height / 2, label: thing.title, address: thing.hash,
        badge: thing.querySelector(".badge")?.textContent, hatched: thing.matches(".unread"),
        heat: thing.style.getPropertyValue("--heat"), text: thing.textContent };
}"""
OPENED = """() => ({
    citation: document.getElementById("citation").textContent,
    text: [...document.querySelectorAll("#excerpt mark")].map((mark) => mark.textContent).join(" "),
    top: document.getElementById("standing").getBoundingClientRect().top / innerHeight,
})"""


@pytest.fixture(scope="module")
def browser():
    chromium = need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Open a result's page. The test fails if it raises, breaks its policy or asks for anything."""
    pages, faults, file = [], [], tmp_path / "report.html"

    def show(result, device=DESKTOP, at=""):
        file.write_text(report.page(result), encoding="utf-8")
        pages.append(page := browser.new_page(**device))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda asked: asked.url != file.as_uri() and faults.append(asked.url))
        page.goto(file.as_uri() + at)
        expect(page.locator("#paper article")).to_have_count(len(result.maps))  # the last thing
        return page

    yield show
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="module")
def searched():
    return {}


@pytest.fixture
def result_of(searched, tmp_path):
    """Each kind of text is searched once."""

    def result_of(make):
        if make not in searched:
            searched[make] = mottled(probe(make(tmp_path), INSURED))
        return searched[make]

    return result_of


@pytest.fixture
def verdicts(tmp_path):
    """Of a found, an absent and an undetermined question."""
    result = probe(
        write(tmp_path / "a.txt", prose(30, {4: VAULT, 20: QUAY})), INSURED, COMET, FERRY
    )
    note = 'Nothing in the likely places, but other passages may exist: effort="full" reads all.'
    return changed(result, {}, {}, {"verdict": "undetermined", "note": note})


def words(text):
    return " ".join(text.split())


def press(page, thing):
    """Click or tap where a thing is drawn. Returns what it showed."""
    looks = thing.evaluate(LOOKS)
    is_phone = page.viewport_size == PHONE["viewport"]
    (page.touchscreen.tap if is_phone else page.mouse.click)(looks["x"], looks["y"])
    return looks


def expect_open(page, passage):
    """Its text is marked, its file and lines are cited, and its top is on the screen."""
    last = f"–{passage.end_line}" * (passage.end_line > passage.start_line)
    name = re.escape(re.split(r"[/\\]", passage.path)[-1])
    cited = re.compile(rf"{name} · .*lines? {passage.start_line}{last}$")
    page.wait_for_function(
        f"text => ({OPENED})().text.trim().split(/\\s+/).join(' ') === text",
        arg=words(passage.text),
    )
    opened = page.evaluate(OPENED)
    assert cited.search(opened["citation"])
    return opened["top"]


def expect_what_it_shows(page, thing, found):
    """Press a cell, and return the chunk that it opened."""
    looks = press(page, thing)
    chunk = int(looks["address"].rpartition("=")[2]) - 1
    if looks["badge"]:
        passage = found.peaks[int(looks["badge"]) - 1]
    else:
        passage, score = found.cells.passage(chunk), found.cells.scores[[chunk]]
        if np.isnan(score):
            assert (looks["heat"], looks["hatched"]) == ("", True)
        else:
            assert float(looks["heat"]) == palette.levels(score)[0] / (palette.LEVELS - 1)
    assert re.search(rf"lines? {passage.start_line}(?!\d)", looks["label"] or looks["text"])
    assert 0 <= expect_open(page, passage) < 0.6
    return chunk


def sample(things, size):
    """Evenly spaced, with the first and the last, each with its share of the way along."""
    total = things.count()
    places = sorted({round(n) for n in np.linspace(0, total - 1, size)})
    return [(things.nth(n), n / total, (n + 1) / total) for n in places]


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("make", [reports.contract, reports.novel, reports.repository])
def test_every_peak_and_a_sample_of_cells_and_strips_open_what_they_show(
    show, result_of, make, device
):
    [found] = (result := result_of(make)).maps
    page, corpus = show(result, device), found.cells.corpus()
    assert len(found.peaks) >= 3
    if page.locator("#more-marks").is_visible():
        page.locator("#more-marks").click()
    for rank, chunk in enumerate(found.cells.peak_chunks):
        assert expect_what_it_shows(page, page.locator("#marks a").nth(rank), found) == chunk
        assert expect_what_it_shows(page, page.locator("#map .cell").last, found) >= chunk
        numbered = page.locator("#map .cell").filter(has_text=re.compile(f"^{rank + 1}$"))
        assert expect_what_it_shows(page, numbered, found) == chunk

    in_order = [
        expect_what_it_shows(page, x[0], found) for x in sample(page.locator("#map .cell"), 6)
    ]
    assert in_order == sorted(set(in_order))
    first, end = corpus.first[corpus.owner[in_order[0]] :][:2]
    for cell, start, stop in sample(page.locator("#position .cell"), 6):
        chunk = expect_what_it_shows(page, cell, found)
        assert start * (end - first) - 1 <= chunk - first < stop * (end - first)
    if len(corpus.sources) > 1:
        for cell, *_ in sample(page.locator("#files .cell"), 6):
            expect_what_it_shows(page, cell, found)
    assert page.evaluate("document.documentElement.scrollWidth") == device["viewport"]["width"]


def test_one_strong_chunk_among_thousands_shows_and_zoom_reaches_its_neighbours(show, result_of):
    [found] = (result := result_of(reports.novel)).maps
    scores, strong = np.full(found.chunks, -12.0), found.chunks // 3
    scores[strong], scores[strong + 1] = 12, np.nan
    result = changed(result, {"cells": replace(found.cells, scores=scores)})
    page, [found] = show(result), result.maps
    for part in ("#position", "#map"):
        cell = page.locator(part).get_by_title("closely related")
        assert expect_what_it_shows(page, cell, found) == strong
        expect(cell).to_have_class("cell unread")
    for _ in range(2):
        page.get_by_label("Zoom in").click()
    expect(page.get_by_label("Zoom in")).to_be_disabled()
    assert expect_what_it_shows(page, page.locator("#map .unread"), found) == strong + 1
    expect(page.locator("#standing")).to_have_text("Other text: not read")
    expect(page.locator("#reading")).to_contain_text("read over 99% of the text")


def test_each_question_has_its_own_verdict_and_note(show, verdicts):
    page = show(verdicts)
    headlines = ["Found", "Not in the text", "Not sure"]
    notes = [
        "seems to answer this",
        "saw no evidence. Words that occur nowhere: “comet”",
        "full reading",
    ]
    expect(page.locator("#questions .verdict")).to_have_text(headlines)
    for number, found in enumerate(verdicts.maps):
        page.locator("#questions a").nth(number).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(found.question)
        expect(page.locator("#answer .verdict")).to_have_text(headlines[number])
        said = page.locator("#answer .note").inner_text()
        assert [note for note in notes if note in said] == [notes[number]]
        assert not re.search("log-odds|span|chunk|effort", page.locator("body").inner_text())


def test_only_the_passages_of_a_found_question_look_like_answers(show, verdicts):
    page = show(verdicts)
    looks = page.locator("#excerpt mark").first
    highlight = looks.evaluate("mark => getComputedStyle(mark).backgroundColor")
    expect(page.locator("#standing")).to_contain_text("Best evidence")
    page.keyboard.press("j")
    expect(page.locator("#standing")).to_have_text("Nothing to quote")
    expect(page.locator("#excerpt")).to_be_hidden()
    for key, standing in (("n", "not an answer"), ("j", "may not be an answer")):
        page.keyboard.press(key)
        expect(page.locator("#standing")).to_contain_text(standing)
        expect(looks).not_to_have_css("background-color", highlight)
        expect(page.locator("main .evidence")).to_have_count(0)


def test_a_weak_later_peak_of_a_found_question_is_a_lead(show, result_of):
    result = result_of(reports.contract)
    first, second, third, *_ = result.maps[0].peaks
    peaks = first, replace(second, score=0.1), replace(third, score=-0.1)
    cells = replace(result.maps[0].cells, peak_chunks=result.maps[0].cells.peak_chunks[:3])
    page = show(changed(result, {"peaks": peaks, "cells": cells}))
    expect(page.locator("#marks a")).to_have_class(["evidence", "evidence", "lead"])


def test_keys_go_on_working_after_a_click(show, result_of):
    [found] = (result := result_of(reports.contract)).maps
    page, passage = show(result), found.cells.passage
    page.get_by_label("Next passage").click()
    expect_open(page, found.peaks[1])
    for key, rank in (("n", 2), ("p", 1), ("p", 0), ("p", 0)):
        page.keyboard.press(key)
        expect_open(page, found.peaks[rank])
    page.locator("#map [tabindex='0']").focus()
    peaks = dict(zip(found.cells.peak_chunks, found.peaks, strict=True))
    moves = f"End {found.chunks - 1}, Home 0, ArrowDown 14, ] 15, ArrowRight 16, ArrowUp 2, [ 1"
    for key, chunk in map(str.split, moves.split(",")):
        page.keyboard.press(key)
        expect_open(page, peaks.get(int(chunk)) or passage(int(chunk)))
        expect(page.locator("#map .cell").nth(int(chunk))).to_be_focused()


def test_a_reload_a_link_and_the_back_button_keep_the_place(show, verdicts):
    page, found = show(verdicts), verdicts.maps[2]
    page.locator("#questions a").nth(2).click()
    page.get_by_role("link", name="Later text").click()
    later = found.cells.passage(found.cells.peak_chunks[0] + 1)
    page.reload()
    for own in (page, show(verdicts, PHONE, at="#" + page.url.partition("#")[2])):
        expect(own.get_by_role("heading", level=1)).to_have_text(FERRY)
        expect(own.locator("#citation")).to_contain_text(str(later.start_line))
    page.go_back()
    expect_open(page, found.peaks[0])
    expect_open(show(verdicts, at="#question=9&part=1e9"), verdicts.maps[0].peaks[0])


def test_a_passage_is_marked_in_the_text_around_it_and_can_be_cited(show):
    text = f"# Cover\n\n😀😀 Gulls circle.\n\n{VAULT}\n\nHerons wait.\n"
    [found] = (result := probe(Text(text, "policy.md"), INSURED)).maps
    whole = replace(found.cells.passage(0), location="Cover")
    peak = whole.part(text.index(VAULT), text.index("\n\nHerons"))
    page = show(
        changed(result, {"peaks": (peak,)}),
        DESKTOP | {"permissions": ["clipboard-read", "clipboard-write"]},
    )
    assert page.locator("#excerpt mark").all_text_contents() == [VAULT]
    assert words(page.locator("#excerpt .text").inner_text()) == words(text)
    page.get_by_role("button", name="Copy citation").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    citation = f"“{VAULT}”\n— policy.md, Cover, line 5"
    assert page.evaluate("navigator.clipboard.readText()") == citation
    page.evaluate("delete Navigator.prototype.clipboard")
    page.keyboard.press("c")
    expect(page.locator("#copy-by-hand")).to_have_value(citation)


def test_code_has_its_line_numbers_and_wraps_under_its_indentation(show, result_of):
    [found] = (result := result_of(reports.repository)).maps
    page = show(result, PHONE)
    lines = found.cells.corpus().source(found.cells.peak_chunks[0]).document.text.split("\n")
    rows = page.locator("#excerpt .row").evaluate_all(
        "rows => rows.map((row) => [Number(row.dataset.line), row.textContent])"
    )
    assert rows[0][0] < found.peaks[0].start_line and rows[-1][0] > found.peaks[0].end_line
    assert rows == [[n, lines[n - 1]] for n in range(rows[0][0], rows[-1][0] + 1)]
    starts = page.locator("#excerpt mark", has_text='return "').first.evaluate(
        """(mark) => {
            const words = new Range();
            words.selectNodeContents(mark.firstChild);
            words.setStart(mark.firstChild, mark.textContent.indexOf("return"));
            return [...words.getClientRects()].map(({ left }) => left);
        }"""
    )
    assert len(starts) > 1 and min(starts[1:]) > starts[0]


def test_wrapped_prose_flows_but_lists_and_tables_keep_their_lines(show):
    wrapped = textwrap.fill(f"{VAULT} {prose(1)[:200].strip()}", 70)
    rest = [f"- {QUAY} It waits there for an hour.", "- Gulls", "| Pier | Fee |", "| North | 4 |"]
    page = show(probe(Text("\n".join([wrapped, *rest]), "a.txt"), INSURED))
    expect(page.locator("#excerpt .row")).to_have_text([words(wrapped), *rest])
    expect(page.locator("#excerpt .fixed")).to_have_text(rest[2:])


def test_files_are_named_and_ranked_and_can_be_filtered(show, result_of):
    [found] = (result := result_of(reports.repository)).maps
    page = show(result)
    page.locator("#more-files").click()
    names = page.locator("#files .name").all_inner_texts()
    assert len(names) == 14
    best = [*dict.fromkeys(peak.path.rpartition("src/")[2] for peak in found.peaks)]
    assert names[: len(best)] == best
    expect(page.locator("#files .file").last).to_contain_text("not read")
    page.get_by_label("Filter the files by name").press_sequentially("part1/steps4.p")
    expect(page.locator("#files .name")).to_have_text(["part1/steps4.py"])
    expect_open(page, found.peaks[0])  # "p" was typed, not obeyed


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_each_cell_of_the_table_of_files_opens_its_own_quotation(show, tmp_path, device):
    has = {"a.txt": {9: VAULT, 30: QUAY}, "b.txt": {20: VAULT}, "c.txt": {}}
    for seed, (name, facts) in enumerate(has.items()):
        write(tmp_path / "docs" / name, prose(40, facts, seed))
    write(tmp_path / "docs" / "d.txt", prose(40, has["b.txt"], 1))
    result = probe(tmp_path / "docs", INSURED, FERRY, by_file=True)
    page = show(result, device)
    expect(page.locator("#columns .verdict")).to_have_text(["Found in 3 of 4", "Found in 1 of 4"])
    expect(page.locator("#rows th")).to_have_text(["a.txt", "b.txtSame as d.txt", "c.txt"])
    for row, name in enumerate(has):
        for column, found in enumerate(result.maps):
            [file] = [file for file in found.files if file.path.endswith(name)]
            looks = press(page, page.locator("#rows tr").nth(row).locator("a").nth(column))
            assert looks["text"].startswith("Found") == (file.verdict == "found")
            assert 0 <= expect_open(page, file.passage) < 0.6
            expect(page.locator("#reader.evidence")).to_have_count(int(file.verdict == "found"))
            expect(page.get_by_role("heading", level=1)).to_have_text(found.question)


def test_it_follows_the_colour_scheme_and_prints_every_question_whole(show, verdicts):
    page = show(verdicts, DESKTOP | {"color_scheme": "dark"})
    expect(page.locator("body")).to_have_css("color", "rgb(233, 236, 241)")
    page.locator("#map .cell").last.click()
    opened = page.locator("#excerpt mark").last
    expect(page.locator("#standing")).not_to_contain_text("Best evidence")
    browsed = opened.text_content()
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("color", "rgb(28, 33, 41)")
    with pypdfium2.PdfDocument(page.pdf()) as paper:
        printed = "".join(
            "".join(sheet.get_textpage().get_text_bounded() for sheet in paper).split()
        )
    found, _, unsure = verdicts.maps
    wanted = [
        INSURED,
        COMET,
        FERRY,
        "saw no evidence",
        found.peaks[0].text,
        unsure.peaks[0].text,
        browsed,
    ]
    assert [text for text in wanted if "".join(text.split()) not in printed] == []
    assert "Copycitation" not in printed


def test_markup_and_other_scripts_stay_text(show):
    markup = "</script><!-- <u>$style</u> &amp; 汉字"
    arabic = "الخزنة مؤمنة ضد الحريق والفيضان."
    texts = [Text(f"{markup} {VAULT}\n\n{arabic}\n", f"a{markup}"), Text("Gulls.", "שלום.txt")]
    odd = {"question": markup, "note": markup, "missing": ("\ud800",)}
    result = changed(probe(texts, INSURED, FERRY), odd, {"question": arabic})
    page = show(replace(result, model=markup, note=markup, skipped=(Skipped(markup, markup),)))
    parts = "answer questions marks files citation excerpt map-caption skipped note model paper"
    for part in parts.split():
        expect(page.locator(f"#{part}")).to_contain_text(markup)
    expect(page.locator("u")).to_have_count(0)
    expect(page.locator("#note")).to_contain_text("1 item could not be read")
    expect(page.locator("#excerpt .words")).to_have_count(3)
    for right_to_left in ("#excerpt .words >> nth=2", "#questions .asked >> nth=1"):
        expect(page.locator(right_to_left)).to_have_css("direction", "rtl")


def test_the_page_runs_no_script_but_its_own(browser, verdicts):
    page = browser.new_page()
    page.set_content(report.page(verdicts) + "<script>document.body.id = 'ran'</script>")
    expect(page.locator("h1")).to_have_text(INSURED)
    expect(page.locator("#ran")).to_have_count(0)
    page.close()


def test_a_text_too_long_for_the_page_keeps_its_passages_and_says_so(show, result_of, monkeypatch):
    [found] = (result := result_of(reports.novel)).maps
    whole = len(report.page(result))
    monkeypatch.setattr(excerpts, "ROOM", 60_000)
    assert len(report.page(result)) < whole / 2
    page = show(result)
    expect(page.locator("#reading")).to_contain_text(re.compile(r"leaves out 9\d% of the text"))
    for peak in found.peaks:
        expect_open(page, peak)
        page.keyboard.press("n")
    page.locator("#map .unread").last.click()
    expect(page.locator("#excerpt")).to_contain_text("left out")
    expect(page.locator("#citation")).to_have_text(re.compile(r"novel.txt · line \d{4}"))


def test_a_log_shows_an_entry_among_its_neighbours_and_holds_no_more(show, tmp_path):
    lines = [
        f"2031-03-04 10:{n // 60 % 60:02}:{n % 60:02} INFO served request {n * 7919}"
        for n in range(30_000)
    ]
    for number in (12_000, 25_000):
        lines[number] = "2031-03-04 10:00:00 WARN the vault is insured no longer"
    result = probe(write(tmp_path / "app.log", "\n".join(lines)), INSURED)
    page = show(result)
    expect(page.locator("#excerpt [data-line='12000']")).to_have_text(lines[11_999])
    expect(page.locator("#excerpt")).to_contain_text("2 like this, the last at line 25001")
    assert len(report.page(result)) < 100_000


@pytest.mark.slow
def test_questions_share_one_copy_of_the_text(result_of):
    result = result_of(reports.novel)
    assert len(report.page(replace(result, maps=result.maps * 5))) < 1.1 * len(report.page(result))

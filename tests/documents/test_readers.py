import bz2
import datetime
import gzip
import io
import json
import lzma
import tracemalloc
from contextlib import suppress

import docx
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pptx.chart.data import CategoryChartData

from periscope.cache import Cache
from periscope.documents import readers
from periscope.documents.assembly import Assembly
from periscope.documents.blocks import Gap
from periscope.documents.conversion import Conversion
from periscope.documents.readers.text import GUESSED
from periscope.documents.upcoming import Upcoming
from periscope.errors import InputError, UnreadableError
from periscope.settings import Settings
from tests.documents import makers, samples
from tests.documents.samples import SCAN
from tests.texts import prose

PARAGRAPHS = {
    "western": [
        "The café on the quay opens at dawn, and the ferry leaves an hour later.",
        "Müller’s invoice_no [7] came to €40 *net* & was paid in <cash> on the day.",
    ],
    "ru": ["Паром отходит от причала на рассвете.", "Счёт был оплачен наличными в тот же день."],
    "zh": ["渡轮每天清晨从码头出发，一小时后到达对岸。", "这张发票已经在当天用现金付清了。"],
    "ja": [
        "フェリーは毎朝、夜明けに港を出発します。",
        "請求書はその日のうちに現金で支払われました。",
    ],
    "ko": ["여객선은 매일 새벽에 부두를 떠납니다.", "청구서는 그날 현금으로 지불되었습니다."],
}


def extract(reader, content):
    return readers.read_plain(reader, content.encode())


def place(document, words):
    section = document.section_at(document.text.index(words))
    return section.page or section.location


@pytest.mark.parametrize("language", PARAGRAPHS)
@pytest.mark.slow
def test_every_format_and_encoding_gives_the_paragraphs_at_their_place(root, read, language):
    first, second = PARAGRAPHS[language]
    files = samples.write_all(root, [first, second], samples.CODE_PAGES[language])
    lines = {".csv": 2, ".jsonl": 2, ".xlsx": 2}
    places = {".pdf": 2, ".pptx": "slide 2", ".xlsx": "sheet Text", ".ipynb": "cell 2"}
    for name, path in files.items():
        document = read(path)
        assert first in document.text, name
        assert document.line_at(document.text.index(second)) == lines.get(path.suffix, 3), name
        assert place(document, second) == places.get(path.suffix, ""), name
        assert all(GUESSED in gap for gap in document.gaps), name
        assert bool(document.gaps) == (samples.CODE_PAGES[language] in name), name
        assert (document.form == "code") == (path.suffix == ".py")
        if path.suffix == ".txt":
            assert document.text == f"{first}\n\n{second}\n", name


LINES = st.lists(st.text(st.characters(categories=["L", "M", "N", "P", "S", "Z"])), min_size=1)


@given(
    LINES, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_unicode_text_comes_back_exactly_with_any_line_ending(lines, ending, encoding):
    extracted = readers.read_plain("text", ending.join(lines).encode(encoding))
    assert (extracted.text, extracted.gaps) == ("\n".join(lines), ())


def test_a_crlf_is_one_line_break_wherever_it_falls_and_a_form_feed_is_none():
    assert extract("text", "ab\r\n" * 100_000 + "c\fd").text == "ab\n" * 100_000 + "c\fd"


def test_a_late_accent_decides_the_encoding(read):
    text = "A plain line of the log.\n" * 20_000 + "The café is déjà closed.\n"
    assert read("a.log", text.encode("cp1252")).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("words", ["café", "it’s", "“no”", "£500", "€5", "20°C", "naïve", "Muñoz"])
def test_prose_with_one_word_outside_ascii_is_read_exactly(read, words, encoding):
    text = prose(10, {5: f"They wrote {words} there."})
    document = read("a.txt", text.encode(encoding))
    assert (document.text, bool(document.gaps)) == (text, encoding != "utf-8")


@pytest.mark.parametrize("encoding", ["iso-8859-1", "iso-8859-2", "windows-1250"])
def test_an_encoding_that_a_page_declares_is_no_guess(read, encoding):
    document = read("a.html", f'<meta charset="{encoding}"><p>café'.encode(encoding))
    assert (document.text.strip(), document.gaps) == ("café", ())


@pytest.mark.parametrize("stray", ["\0", "\a", "\b" * 30, "\x1a", "\x1b$B", "\x0e\x0f", "😀"])
def test_a_stray_code_does_not_change_how_a_log_is_read(read, stray):
    lines = "2024-03-09 12:00:01 INFO worker started\n" * 100
    assert read("a.log", lines + stray + lines).text == lines + stray + lines


def test_bytes_that_cannot_be_decoded_are_reported(root, load):
    (root / "a.txt").write_bytes("Le café est déjà fermé, désolé: é".encode()[:-1])
    (source,), (skipped,) = load("a.txt")
    assert source.document.text.startswith("Le café")
    assert "not valid utf-8" in skipped.reason
    assert skipped.unreadable


def test_a_file_of_mixed_encodings_is_not_garbled_silently(read):
    data = "渡轮每天清晨从码头出发。\n".encode() * 100 + b"\xff end\n"
    assert GUESSED in read("a.log", data).gaps[0]


def test_a_log_loses_its_colours(read):
    assert read("a.log", "\x1b[1;31mERROR\x1b[0m disk\n" * 9).text == "ERROR disk\n" * 9


def test_markdown_has_sections_at_headings_but_not_in_fences_or_front_matter():
    source = (
        "---\ntitle: x\n# note\n---\n# One #\n#hashtag\n````sh\n# comment\n```\n# still\n````\n\n"
        "Two\n---\n\n- item\n---\n~~~\n# comment\n~~~\n### C#\n"
    )
    extracted = extract("markdown", source)
    assert extracted.text == source
    assert [(s.location, s.start) for s in extracted.sections] == [
        ("One", source.index("# One")),
        ("Two", source.index("Two")),
        ("C#", source.index("### C#")),
    ]


@given(st.lists(st.text(st.characters(categories=["L", "P", "So", "Z", "Cc"]), max_size=9)))
def test_json_keeps_its_lines_and_meaning_and_shows_its_letters(values):
    values = [value.replace("\x7f", "") for value in [*values, "\\u00e9"]]
    text = extract("json", json.dumps(values, indent=1)).text
    assert text == json.dumps(values, indent=1, ensure_ascii=False)


def test_a_lone_surrogate_never_reaches_the_text(root, read):
    assert read("a.json", '"a\\ud800"').text == '"a\ufffd"'
    assert read(samples.write_notebook(root / "a.ipynb", ["a\ud800"])).text == "a\ufffd\n\n"


def test_a_notebook_gives_sources_and_printed_text_but_no_base64(root, read):
    outputs = [
        {"output_type": "stream", "text": ["\x1b[32mloss\x1b[0m 0.3\n"]},
        {"output_type": "display_data", "data": {"image/png": "QUJD", "text/plain": "<Figure>"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'x'"},
    ]
    code = {"cell_type": "code", "source": ["a = 1\n", "fit(a)"], "outputs": outputs}
    document = read(samples.write_notebook(root / "a.ipynb", ["![](data:x;base64,QUJD)", code]))
    assert document.text == (
        "![](data:x;base64,)\n\na = 1\nfit(a)\n\nloss 0.3\n\n<Figure>\n\nKeyError: 'x'\n\n"
    )
    assert place(document, "KeyError") == "cell 2"


def test_html_gives_what_a_browser_shows(read):
    document = read(
        "a.html",
        "<title>Tab</title><style>p{}</style><script>no()</script><h1>The <i>Head</i></h1>"
        "<p>One <b>bo</b>ld\n  word &amp; more<br>next<!-- no --></p><p hidden>no</p>"
        '<div style="display: none">no</div><table><tr> <td>a</td> <td>b</td></tr></table>'
        "<h2>Code</h2><pre>if x:\n    y</pre>tail",
    )
    assert document.text == (
        "Tab\n\nThe Head\n\nOne bold word & more\nnext\n\na | b\n\nCode\n\nif x:\n    y\n\ntail\n\n"
    )
    assert [place(document, words) for words in ("Tab", "bold", "tail")] == ["", "The Head", "Code"]


def test_html_may_nest_deeper_than_python_recurses(read):
    assert read("a.html", "<div>" * 3000 + "deep").text == "deep\n\n"


def test_a_long_pdf_cites_its_page_and_names_scans_but_not_blank_pages(root, load):
    pages = [f"This is page {number}." for number in range(1, 601)]
    pages[1] = ""
    pages[2] = pages[6] = pages[7] = SCAN
    pages[8] = (SCAN, "EXHIBIT 000009")
    pages[9] = (SCAN, "A scan with recognised text over it.\n" * 5)
    (source,), (skipped,) = load(samples.write_pdf(root / "a.pdf", pages))
    assert place(source.document, "page 437.") == 437
    assert len(source.document.sections) == 600
    assert (skipped.reason, skipped.unreadable) == (
        "pages 3, 7-9 have no text layer; for OCR, unset PERISCOPE_OCR",
        True,
    )


def test_a_pdf_keeps_paragraphs_and_mends_hyphens(root, read):
    page = (
        "A well-known agree-\nment is well-\nknown to Anglo-\nSaxons.\n\nThe next\nparagraph\nends."
    )
    assert read(samples.write_pdf(root / "2610.04047", [page])).text == (
        "A well-known agreement is well-known to Anglo-Saxons.\n\nThe next\nparagraph\nends.\n\n"
    )


@pytest.mark.parametrize(
    ("options", "keep", "reason"),
    [
        ({}, None, "page 1 has no text layer"),
        ({}, 300, "truncated"),
        ({"locked": True}, None, "encrypted"),
    ],
)
def test_a_pdf_with_nothing_to_read_says_why(root, read, options, keep, reason):
    data = samples.write_pdf(root / "a.pdf", [SCAN], **options).read_bytes()
    with pytest.raises(InputError, match=rf"\([^/]*{reason}"):
        read("a.pdf", data[:keep])


def test_a_pdf_that_opens_though_truncated_says_so(root, read):
    data = samples.write_pdf(root / "a.pdf", ["One."]).read_bytes()
    assert "truncated" in read("a.pdf", data[:-6]).gaps[0]


def test_a_docx_keeps_headings_tables_and_footnotes(root, read):
    content = ["# Fees", [["Item", "Price"], ["Ferry", "4"]], "# Term", "One year."]
    document = read(samples.write_docx(root / "a.docx", content, footnote="Unless renewed."))
    assert (
        document.text == "Fees\n\nItem | Price\nFerry | 4\n\nTerm\n\n"
        "One year. [footnote 1]\n\nUnless renewed.\n\n"
    )
    places = [place(document, words) for words in ("Ferry", "year", "Unless")]
    assert places == ["Fees", "Term", "footnote 1"]


def test_a_docx_keeps_its_page_header_and_comments(root, read):
    written = docx.Document()
    written.add_comment(written.add_paragraph("Body.").runs, "Check this.")
    written.sections[0].header.paragraphs[0].text = "Draft\tprivate"
    written.save(root / "a.docx")
    document = read("a.docx")
    assert document.text == 'Body.\n\nDraft private\n\nComment on "Body.": Check this.\n\n'
    assert [place(document, words) for words in ("Draft", "Check")] == ["page header", "comments"]


def test_a_docx_of_images_is_unreadable_not_empty(root, read):
    document = docx.Document()
    document.add_picture(io.BytesIO(makers.picture("Scan")))
    document.save(root / "a.docx")
    with pytest.raises(InputError, match="has pictures"):
        read("a.docx")


def test_an_epub_keeps_chapters_and_the_numbers_of_lists(root, read):
    lists = '<ol type="i" start="4"><li>four</li></ol><ol type="A"><li>one</li></ol>'
    lists += "<ul><li>dot</li></ul>"
    document = read(samples.write_epub(root / "a.epub", ["<h1>Dawn</h1>", f"<h1>Dusk</h1>{lists}"]))
    assert document.text == "Dawn\n\nDusk\n\niv. four\n\nA. one\n\n- dot\n\n"
    assert place(document, "four") == "Dusk"


def test_slides_are_numbered_as_shown_with_notes_tables_and_charts(root, read):
    path = samples.write_pptx(root / "a.pptx", ["Moved", "Opening", SCAN], ["Say this."])
    deck = pptx.Presentation(path)
    table = deck.slides[1].shapes.add_table(1, 2, 0, 0, 99, 99).table
    table.cell(0, 0).text, table.cell(0, 1).text = "left", "right"
    chart = CategoryChartData()
    chart.categories = ["North"]
    chart.add_series("Sales", [7])
    deck.slides[1].shapes.add_chart(pptx.enum.chart.XL_CHART_TYPE.PIE, 0, 0, 99, 99, chart)
    order = deck.element.sldIdLst
    order.append(order[0])
    deck.save(path)
    document = read(path)
    assert (
        document.text == "Opening\n\nleft | right\n\n | Sales\nNorth | 7\n\nMoved\n\nSay this.\n\n"
    )
    assert [place(document, words) for words in ("right", "Say")] == ["slide 1", "slide 3"]
    assert document.gaps == ("slide 2 has pictures; for OCR, unset PERISCOPE_OCR",)


def test_a_sheets_rows_keep_their_numbers(root, read):
    rows = [[], [], [None, "Due", None, 0.1 + 0.2], [], [None, datetime.date(2024, 3, 9), 12]]
    document = read(samples.write_xlsx(root / "a.xlsx", {"Empty": [], "Q1 costs": rows}))
    assert document.text == "row 3: Due |  | 0.3\nrow 5: 2024-03-09 | 12\n\n"
    assert place(document, "Due") == "sheet Q1 costs"


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_read_as_what_it_holds(read, suffix, codec):
    data = codec.compress(b"# Head\r\n") + codec.compress(b"Body")
    document = read(f"a.md.{suffix}", data)
    assert (document.text, place(document, "Body")) == ("# Head\nBody", "Head")
    with pytest.raises(InputError, match="corrupt or truncated"):
        read(f"a.md.{suffix}", data[:20])


@pytest.mark.parametrize("name", ["a.txt.gz", "a.docx", "a.pptx", "a.xlsx", "a.epub", "lying.xlsx"])
def test_a_bomb_is_refused_without_being_expanded(root, load, name):
    filling = b" " * 30_000_000
    data = bytearray(samples.write_zip(root / name, {"a.xml": filling}).read_bytes())
    if name == "lying.xlsx":
        size = data.rindex(b"PK\1\2") + 24
        data[size : size + 4] = (9).to_bytes(4, "little")
    (root / name).write_bytes(gzip.compress(filling) if name.endswith(".gz") else data)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="PERISCOPE_MAX_EXPANDED_MB"):
            load(name, max_expanded_mb=20)
        assert tracemalloc.get_traced_memory()[1] < 15_000_000
    finally:
        tracemalloc.stop()


def test_decompressed_text_counts_towards_the_calls_limit(root, load):
    samples.write_tree(root, {f"{c}.gz": gzip.compress(c.encode() * 600_000) for c in "ab"})
    with pytest.raises(InputError, match="PERISCOPE_MAX_MB"):
        load(".", max_mb=1)


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    files = samples.write_all(tmp_path_factory.mktemp("all"), PARAGRAPHS["western"])
    plain = [name for name in files if readers.format_of(name) in readers.PLAIN]
    settings = Settings(ocr="off")
    cache = Cache(tmp_path_factory.mktemp("cache"), 0)
    with Conversion(cache, settings, lambda *_: None, Upcoming([])) as conversion:
        yield conversion, {name: files[name].read_bytes() for name in files if name not in plain}
    cache.close()


@given(st.floats(0, 1), st.binary(max_size=8), st.booleans())
def test_a_damaged_file_gives_clean_text_or_a_reason(converted, where, noise, cut):
    conversion, files = converted
    for name, data in files.items():
        at = int(where * len(data))
        damaged = data[:at] + noise + (b"" if cut else data[at + len(noise) :])
        with suppress(UnreadableError):
            assert b"\r" not in conversion.convert(damaged, name, [name]).text.encode()


def test_a_gap_of_very_many_pages_stays_short():
    assembly = Assembly()
    for page in range(1, 1000, 2):
        assembly.add(Gap("no text layer", "page", page))
    (sentence,) = assembly.result().gaps
    assert sentence.endswith("77, 79 and 460 more have no text layer")

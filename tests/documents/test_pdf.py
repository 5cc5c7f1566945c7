"""PDFs as their pages look, from a browser's print and from LibreOffice."""

import io
import random
import textwrap
from string import ascii_lowercase

import pypdfium2 as pdfium
import pytest
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from periscope.documents.readers import drafts, pdf
from tests.documents import makers, samples
from tests.programs import slow
from tests.texts import paragraphs

FIRST, SECOND = paragraphs(2)


@pytest.fixture(params=slow("browser", "writer"))
def page(request, root, read):
    """The document of some HTML, once it has been made a PDF."""

    def made(html):
        if request.param == "browser":
            return read(makers.printed(root, html))
        (root / "a.html").write_text(f"<meta charset=utf-8>{html}", "utf-8")
        return read(makers.saved_as(root / "a.html", "pdf:writer_pdf_Export"))

    return made


def words(text):
    return " ".join(text.split())


def drawn(path, draw):
    draw(canvas := Canvas(str(path), pageCompression=0))
    canvas.save()
    return path


def test_raised_lowered_and_struck_text_keeps_its_meaning(page):
    html = "<p>Up to 10<sup>6</sup> cells, 10<sup>−3</sup> of H<sub>2</sub>O."
    html += " Do <s>not</s> <u>pay</u>."
    assert page(html).text == "Up to 10⁶ cells, 10⁻³ of H₂O. Do ~~not~~ pay.\n\n"


@pytest.mark.parametrize(
    "line",
    [
        "تغلق المكتبة خلال الإجازة في الساعة 15:30 يوم Monday من كل أسبوع.",
        "הספרייה נסגרת בשעה 15:30 בלבד.",
    ],
    ids=["Arabic", "Hebrew"],
)
def test_text_from_the_right_comes_in_reading_order(page, line):
    assert page(f"<p dir=rtl style='font-family:DejaVu Sans'>{line}").text == f"{line}\n\n"


@pytest.mark.slow
def test_a_character_past_the_first_plane_is_whole(root, read):
    assert (
        read(makers.printed(root, "<p style='font-family:DejaVu Sans'>Set 𝔸 is 😀.")).text
        == "Set 𝔸 is 😀.\n\n"
    )


def test_a_table_keeps_blank_cells_and_names_that_span_columns(page):
    rng, items = random.Random(0), ["Seed", "Hall hire and light", "Twine", "Ferry", "Stamps"]
    rows = [
        [item, *(rng.choice(["", f"{rng.randrange(9999):,}"]) for _ in "abc"), "7"]
        for item in items
    ]
    cells = "".join("<tr><td>" + "<td align=right>".join(row) for row in rows)
    document = page(
        "<h2>Accounts</h2><table width=100%><tr><td><th colspan=2>2023<th colspan=2>2024"
        f"<tr><th align=left>Item{'<th align=right>In<th align=right>Out' * 2}{cells}</table>"
    )
    names = "Item | 2023 In | 2023 Out | 2024 In | 2024 Out"
    assert document.text.split("\n")[2:-2] == [names, *map(" | ".join, rows)]
    assert document.outline.parts[-1][-2:] == ("Accounts", names)


@pytest.mark.parametrize("runs", [2, 3, 7, 40])
def test_runs_of_pages_are_together_what_one_run_is(root, runs):
    def draw(canvas):
        chance = random.Random(runs)
        for _ in range(24):
            canvas.setFont("Helvetica-Bold", 16)
            canvas.drawString(72, 800, "Annual report")
            canvas.setFont("Helvetica", 10)
            for number, line in enumerate(textwrap.wrap(FIRST * chance.choice([0, 0, 2]), 90)):
                canvas.drawString(72, 760 - 12 * number, line)
            rows = [("Entry", "Out", "In")] * chance.choice([0, 1]) + [("Twine", "12", "34")] * 5
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    canvas.drawString(72 + 150 * column, 400 - 14 * number, cell)
            canvas.showPage()

    data = drawn(root / "a.pdf", draw).read_bytes()
    apart = [[*pdf.read(data, run, runs)] for run in range(runs)]
    assert sum(map(bool, apart)) > 1
    together = drafts.settled(draft for own in apart for draft in own)
    assert repr([*together]) == repr([*drafts.settled(pdf.read(data, 0, 1))])


def test_a_table_that_goes_on_over_a_page_keeps_its_column_names(page):
    rows = "".join(
        f"<tr><td>Order {n}<td>{n if n % 2 else ''}<td>{'' if n % 2 else n}<td>9" for n in range(90)
    )
    document = page(f"<table width=100%><tr><td>Entry<td>Out<td>In<td>Left{rows}</table>")
    last = document.outline.parts[-1]
    assert document.section_at(last.start).page > 1
    assert last.head == "Entry | Out | In | Left"
    assert "Order 88 |  | 88 | 9\nOrder 89 | 89 |  | 9" in document.text


@pytest.mark.parametrize("align", ["top", "middle", "bottom"])
def test_cells_that_wrap_stay_whole_and_rows_stay_apart(page, align):
    rows = [
        ["Risk", "Owner", "Plan", "Cost"],
        ["Loss of key staff in Engineering", "Mate", FIRST[:110].strip(), "400"],
        ["flood", "Cook", "none", ""],
        ["", "Purser", SECOND[:130].strip(), "25"],
    ]
    html = "".join(f"<tr valign={align}><td>" + "<td>".join(row) for row in rows)
    document = page(f"<table width=520 cellpadding=6>{html}</table>")
    assert document.text.split("\n")[:4] == [" | ".join(row).rstrip(" |") for row in rows]


def test_an_invoices_addresses_and_a_row_of_words_are_not_column_names(page):
    def table(*rows):
        return (
            "<table width=100%>"
            + "".join("<tr><td>" + r.replace("|", "<td>") for r in rows)
            + "</table>"
        )

    document = page(
        table("Name:|Quay Stores|Order:|A-12", "Town:|Vigo|Sent:|Monday")
        + "<p>&nbsp;"
        + table("Item|May|June", "Rope|120|130", "Tar|none|none", "Nails|2000|1999", "Oars|7|9")
    )
    assert "Town: | Vigo | Sent: | Monday" in document.text
    assert [part.head for part in document.outline.parts if part.head] == ["Item | May | June"]


@pytest.mark.slow
def test_columns_are_read_one_after_the_other(root, read):
    text = " ".join(paragraphs(6))
    document = read(makers.printed(root, f"<h1>News</h1><div style='columns:3'>{text}</div>"))
    assert words(document.text) == f"News {text}"


@pytest.mark.parametrize("width", [38, 20])
def test_columns_that_were_drawn_across_are_read_down(root, read, width):
    def draw(canvas):
        columns = textwrap.wrap(FIRST, width), textwrap.wrap(SECOND, width)
        for number in range(max(map(len, columns))):
            for left, lines in zip((50, 310), columns, strict=True):
                canvas.drawString(left, 780 - 15 * number, "".join(lines[number : number + 1]))

    assert words(read(drawn(root / "a.pdf", draw)).text) == f"{FIRST} {SECOND}"


@pytest.mark.parametrize(
    "style", ["rotate:90deg", "rotate:180deg", "rotate:270deg", "rotate:30deg"]
)
@pytest.mark.slow
def test_turned_text_is_read_along_its_lines(root, read, style):
    html = f"<p>Upright.</p><p style='margin:200px;width:300px;{style}'>{FIRST}"
    text = words(read(makers.printed(root, html)).text)
    assert FIRST in text and "Upright." in text


def test_form_values_stand_beside_their_labels(root, read):
    def draw(canvas):
        for number, label in enumerate(["Variety:", "Paid", "Posted", "Shift:"]):
            canvas.drawString(50, 700 - 40 * number, label)
        form = canvas.acroForm
        form.textfield(name="f1", value="Egremont Russet", x=130, y=695, height=18)
        form.checkbox(name="f2", checked=True, x=130, y=655)
        form.checkbox(name="f3", checked=False, x=130, y=615)
        form.choice(
            name="f4", value="n", options=[("Day", "d"), ("Night", "n")], x=130, y=575, height=18
        )
        form.textfield(name="f5", tooltip="Reference", value="QX-7", x=50, y=300, height=18)

    text = words(read(drawn(root / "a.pdf", draw)).text.replace("|", ""))
    assert text == "Variety: Egremont Russet Paid ☒ Posted ☐ Shift: Night Reference: QX-7"


def test_comments_are_read_with_what_they_are_on(root, read):
    def draw(canvas):
        canvas.drawString(50, 700, "The boiler is old.")
        canvas.highlightAnnotation("Replace it in May.", (72, 695, 105, 712))
        canvas.textAnnotation("Ask the plumber.", (300, 300, 320, 320))

    assert read(drawn(root / "a.pdf", draw)).text.split("\n\n")[1:3] == [
        'Comment on "boiler": Replace it in May.',
        "Comment: Ask the plumber.",
    ]


def test_attachments_are_read_and_cited_but_secrets_are_not(root, read):
    document = pdfium.PdfDocument(samples.write_pdf(root / "a.pdf", ["Cover."]).read_bytes())
    book = samples.write_xlsx(root / "b.xlsx", {"Fees": [["Marquee", 300]]}).read_bytes()
    for name, data in {"fees.xlsx": book, ".env": b"A=hunter2", "x.zip": b"PK\3\4\0\0"}.items():
        document.new_attachment(name).set_data(data)
    document.save(saved := io.BytesIO())
    document.close()
    found = read("a.pdf", saved.getvalue())
    assert found.text == "Cover.\n\nrow 1: Marquee | 300\n\n"
    assert found.section_at(len(found.text) - 3).location == "attachment fees.xlsx, sheet Fees"
    assert sorted(gap.split(";")[0] for gap in found.gaps) == [
        "attachment .env: a key or credentials file",
        "attachment x.zip: an archive",
    ]


def without_character_tables(path):
    path.write_bytes(path.read_bytes().replace(b"/ToUnicode", b"/NoUnicode"))
    return path


@pytest.mark.slow
def test_a_garbled_page_is_named_and_its_gibberish_left_out(root, load):
    good = samples.write_pdf(root / "good.pdf", ["Fine."])
    bad = without_character_tables(makers.printed(root, f"<p>{FIRST}"))
    sources, (skipped,) = load(good, bad)
    assert len(sources) == 1 and skipped.reason.startswith("page 1 has a garbled text layer")


def test_letters_that_are_mapped_to_others_are_named_as_doubtful(root, read):
    shifted = FIRST.translate(str.maketrans(ascii_lowercase, ascii_lowercase[3:] + "abc"))
    assert "may be garbled" in read(samples.write_pdf(root / "a.pdf", [shifted], width=80)).gaps[0]


def test_a_ligature_that_maps_to_nothing_is_never_dropped_silently(root, read):
    def draw(canvas):
        pdfmetrics.registerFont(TTFont("Vera", "Vera.ttf"))
        canvas.setFont("Vera", 11)
        canvas.drawString(50, 700, "The certi\ufb01cate is in the blue cabinet.")

    path = drawn(root / "a.pdf", draw)
    assert "The certificate is" in read(path).text
    document = read(path, path.read_bytes().replace(b"<FB01>", b"<0000>"))
    assert "The certi\ufffdcate is" in document.text
    assert "letters that are not known" in document.gaps[0]


def test_scans_drawn_text_and_figures_are_named_and_a_letterhead_once(root, read):
    def draw(canvas):
        logo, scan = (ImageReader(io.BytesIO(makers.picture(text))) for text in ("Logo", "Scan"))
        for image, size in [(logo, (250, 120)), (logo, (250, 120)), (scan, (500, 600)), (None, ())]:
            for number, line in enumerate(textwrap.wrap(FIRST, 80)[: 9 if image else 0]):
                canvas.drawString(50, 820 - 14 * number, line)
            if image:
                canvas.drawImage(image, 50, 20, *size)
            for number in range(0 if image else 80):
                canvas.circle(50 + 6 * number, 400, 2.5, fill=1)
            canvas.showPage()

    gaps = [gap.split(";")[0] for gap in read(drawn(root / "a.pdf", draw)).gaps]
    assert gaps == ["page 1 has pictures", "pages 3-4 have no text layer"]


def test_a_paragraph_that_opens_in_larger_type_is_no_heading(root, read):
    opening = (
        "Ferry Program We ended the making of the ferry in the autumn and will hand it over in"
    )

    def draw(canvas):
        lines = [*textwrap.wrap(FIRST * 3, 95), "", opening, "2023. That changed nothing."]
        for number, line in enumerate(lines):
            canvas.setFont("Helvetica", 12 if line == opening else 10)
            canvas.drawString(40, 800 - 13 * number, line)

    drawn(root / "a.pdf", draw)
    assert f"{opening}\n2023." in read(root / "a.pdf").text


@pytest.mark.parametrize(
    ("years", "quarters", "names"),
    [
        ((285, 495), "123412", "2024 Q1|2024 Q2|2024 Q3|2024 Q4|2025 Q1|2025 Q2"),
        ((215, 425), "341234", "2024 Q3|2024 Q4|2025 Q1|2025 Q2|2025 Q3|2025 Q4"),
        ((250, 460), "123123", "2024 Q1|2024 Q2|2024 Q3|2025 Q1|2025 Q2|2025 Q3"),
        ((180, 460), "123412", "2024 Q1|Q2|Q3|Q4|2025 Q1|Q2"),
    ],
)
def test_a_year_names_only_its_own_quarters(root, read, years, quarters, names):
    def draw(canvas):
        for left, year in zip(years, ("2024", "2025"), strict=True):
            canvas.drawCentredString(left, 740, year)
        rows = [["Item", *(f"Q{n}" for n in quarters)]]
        rows += [[item, *map(str, range(10, 70, 10))] for item in ("Hall", "Kiln", "Yard")]
        for number, row in enumerate(rows):
            for left, cell in zip((72, *range(180, 531, 70)), row, strict=True):
                canvas.drawCentredString(left, 722 - 18 * number, cell)

    head = read(drawn(root / "a.pdf", draw)).text.split("\n")[0]
    assert head.split(" | ") == ["Item", *names.split("|")]

"""Documents and workbooks as they are shown, in each format that LibreOffice saves."""

import datetime
import io

import docx
import pptx
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData

from tests.documents import makers, samples
from tests.programs import slow

STYLED = "Up to 10⁶ cells in H₂O. The tenant shall ~~not~~ keep dogs for 10-12 weeks, at 50 µg."


def add_xml(paragraph, xml):
    for run in parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"):
        paragraph._p.append(run)


def styled_docx(path):
    document = docx.Document()
    line = document.add_paragraph("Up to 10")
    line.add_run("6").font.superscript = True
    line.add_run(" cells in H")
    line.add_run("2").font.subscript = True
    line.add_run("O. The tenant shall ")
    line.add_run("not").font.strike = True
    line.add_run(" keep dogs for 10-12 weeks, at 50 ")
    line.add_run("m").font.name = "Symbol"
    line.add_run("g.")
    document.add_comment(line.runs[-1], "Ask the vet.", author="Reviewer")
    document.sections[0].footer.paragraphs[0].text = "Draft four"
    table = document.add_table(3, 3)
    for cell, text in zip(
        table._cells, "Depot Item Stock Quay Rope 4 - Tar 9".split(), strict=True
    ):
        cell.text = text.strip("-")
    table.cell(1, 0).merge(table.cell(2, 0))
    document.save(path)
    return path


@pytest.mark.parametrize("kind", ["as written", *slow("docx", "odt", "rtf")])
def test_styles_comments_and_merged_cells_keep_their_meaning(root, read, kind):
    path = styled_docx(root / "a.docx")
    document = read(path if kind == "as written" else makers.saved_as(path, kind))
    assert STYLED.removesuffix("g.") in document.text
    assert "Quay | Tar | 9" in document.text
    assert "Ask the vet." in document.text and "Draft four" in document.text
    assert not document.gaps


@pytest.mark.parametrize("kind", ["as written", *slow("odt", "doc")])
@pytest.mark.parametrize("margin", ["header", "first_page_footer", "even_page_header"])
def test_no_page_header_or_footer_is_lost_unnamed(root, read, kind, margin):
    written = docx.Document()
    written.add_paragraph("The lease ends in May.")
    written.settings.odd_and_even_pages_header_footer = margin.startswith("even")
    written.sections[0].different_first_page_header_footer = margin.startswith("first")
    getattr(written.sections[0], margin).paragraphs[0].text = "Draft four"
    written.save(path := root / "a.docx")
    document = read(path if kind == "as written" else makers.saved_as(path, kind))
    assert ("Draft four" in document.text) == (kind != "doc")
    assert ("page headers or footers are not read" in " ".join(document.gaps)) == (kind == "doc")


@pytest.mark.slow
def test_an_old_word_file_names_what_its_reader_cannot_tell(root, read):
    gaps = " ".join(read(makers.saved_as(styled_docx(root / "a.docx"), "doc")).gaps)
    assert "comments and page headers or footers are not read" in gaps
    assert "raised text may read as ordinary" in gaps
    assert not read(makers.saved_as(samples.write_docx(root / "b.docx", ["Plain."]), "doc")).gaps


@pytest.mark.parametrize("kind", ["docx", "odt", "rtf", "epub"])
@pytest.mark.slow
def test_a_web_page_saved_as_a_document_keeps_hyphens_and_raised_text(root, read, kind):
    page = (
        "<meta charset=utf-8><p>Rest 10\u201112 weeks at \u22125 with 10<sup>6</sup> <s>cells</s>."
    )
    (root / "a.html").write_text(page, "utf-8")
    text = read(makers.saved_as(root / "a.html", kind)).text.replace("\u2011", "-")
    assert "Rest 10-12 weeks at \u22125 with 10⁶ ~~cells~~." in text


def test_words_own_fields_symbols_and_hidden_text(root, read):
    document = docx.Document()
    field = '<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{}</w:ffData></w:fldChar></w:r>'
    field += '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    entries = '<w:listEntry w:val="Red"/><w:listEntry w:val="Green"/>'
    line = document.add_paragraph("Paid ")
    add_xml(line, field.format('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'))
    add_xml(line, field.format('<w:checkBox><w:default w:val="0"/></w:checkBox>'))
    add_xml(line, field.format(f"<w:ddList>{entries}</w:ddList>"))
    add_xml(line, '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/><w:noBreakHyphen/></w:r>')
    add_xml(line, '<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>')
    line.add_run("unseen").font.hidden = True
    document.save(root / "a.docx")
    assert (read("a.docx").text, read("a.docx").gaps) == ("Paid ☒☐Red✓-≥\n\n", ())
    add_xml(line, '<w:r><w:sym w:font="Webdings" w:char="F041"/></w:r>')
    document.save(root / "a.docx")
    assert "symbols are not known" in read("a.docx").gaps[0]


def test_inherited_styles_and_rows_inside_a_control_are_read(root, read):
    document = docx.Document()
    base, power = (
        document.styles.add_style(n, docx.enum.style.WD_STYLE_TYPE.CHARACTER) for n in "AB"
    )
    base.font.superscript, power.base_style = True, base
    document.add_paragraph("10").add_run("6", power)
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, "Item Fee Rope 4".split(), strict=True):
        cell.text = text
    control = parse_xml(f"<w:sdt {nsdecls('w')}><w:sdtContent/></w:sdt>")
    control[0].append(table.rows[1]._tr)
    table._tbl.append(control)
    document.save(root / "a.docx")
    assert read("a.docx").text == "10⁶\n\nItem | Fee\nRope | 4\n\n"


def test_a_document_inside_a_document_is_read_and_cited(root, read):
    inner = samples.write_docx(root / "inner.docx", ["# Annex", "The survey is due in May."])
    document = docx.Document()
    part = docx.opc.part.Part(
        docx.opc.packuri.PackURI("/word/annex.docx"), "application/zip", inner.read_bytes()
    )
    link = document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.A_F_CHUNK)
    document.element.body.insert(0, parse_xml(f'<w:altChunk {nsdecls("w", "r")} r:id="{link}"/>'))
    document.save(root / "a.docx")
    found = read("a.docx")
    assert found.section_at(found.text.index("May")).location == "attachment annex.docx, Annex"


@pytest.mark.parametrize("kind", ["as written", *slow("odp")])
def test_text_behind_the_slides_is_read_once_without_its_prompts(root, read, kind):
    deck = pptx.Presentation()
    used, unused = deck.slide_layouts[5], deck.slide_layouts[1]
    for title in ("Sales", "Costs"):
        (shapes := deck.slides.add_slide(used).shapes).title.text = title
    for owner, words in ((deck.slide_master, "Unaudited"), (used, "In euros"), (unused, "Never")):
        (box := shapes.add_textbox(0, 0, 2_000_000, 400_000)).text = words
        owner.shapes._spTree.append(box._element)
    deck.save(path := root / "a.pptx")
    text = read(path if kind == "as written" else makers.saved_as(path, kind)).text
    assert sorted(text.split()) == ["Costs", "In", "Sales", "Unaudited", "euros"]


@pytest.mark.slow
def test_slides_keep_styles_merged_cells_and_embedded_workbooks(root, read):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[5]).shapes
    shapes.title.text = "Yields"
    line = shapes.add_textbox(0, 0, 9_000_000, 900_000).text_frame.paragraphs[0]
    for text, style in [("10", {}), ("6", {"baseline": "30000"}), ("old", {"strike": "sngStrike"})]:
        (run := line.add_run()).text = text
        run.font._element.attrib.update(style)
    table = shapes.add_table(2, 2, 0, 0, 9_000_000, 900_000).table
    table.cell(0, 0).merge(table.cell(1, 0))
    table.cell(0, 0).text, table.cell(0, 1).text, table.cell(1, 1).text = "Quay", "Rope", "Tar"
    book = samples.write_xlsx(root / "b.xlsx", {"Costs": [["Ferry", 12]]})
    shapes.add_ole_object(str(book), pptx.enum.shapes.PROG_ID.XLSX, 0, 0)
    deck.save(root / "a.pptx")
    document = read("a.pptx")
    assert document.text.startswith(
        "Yields\n\n10⁶~~old~~\n\nQuay | Rope\nQuay | Tar\n\nrow 1: Ferry"
    )
    assert "10⁶~~old~~" in read(makers.saved_as(root / "a.pptx", "odp")).text


FORMATS = [
    (0.075, "0.0%", "7.5%"),
    (417, "00000", "00417"),
    (-1234.5, "$#,##0.00;($#,##0.00)", "($1,234.50)"),
    (1234567, '0.0,,"M"', "1.2M"),
    (85, "[$£-809]#,##0", "£85"),
    (datetime.date(2024, 3, 9), "yyyy-mm-dd", "2024-03-09"),
]


def workbook(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Stock")
        sheet.write_row("B2", ["Depot", "Item", "Value"])
        for row, (value, code, _) in enumerate(FORMATS, 2):
            sheet.write(row, 2, f"item {row}")
            sheet.write(row, 3, value, book.add_format({"num_format": code}))
        sheet.merge_range("B3:B8", "Quay")
        sheet.write("C9", "sold", book.add_format({"font_strikeout": True}))
        sheet.write_formula("D9", "=1/0", None, "#DIV/0!")
        sheet.write_rich_string("C10", "10", book.add_format({"font_script": 1}), "6")
        sheet.write("D10", "ü", book.add_format({"font_name": "Wingdings"}))
        sheet.set_row(3, options={"hidden": True})
        sheet.write_comment("C3", "Count it again.")
        sheet.insert_textbox("G2", "Prices leave out tax.")
    return path


@pytest.mark.parametrize("kind", ["as written", *slow("xlsx", "xls", "ods")])
def test_a_sheet_reads_as_it_is_shown(root, read, kind):
    path = workbook(root / "a.xlsx")
    document = read(path if kind == "as written" else makers.saved_as(path, kind))
    rows = [f"row {n + 1}: Quay | item {n} | {shown}" for n, (*_, shown) in enumerate(FORMATS, 2)]
    rows[0] = rows[0].replace("item 2", "item 2 [comment: Count it again.]")
    rows += ["row 9:  | ~~sold~~ | #DIV/0!", "row 10:  | 10⁶ | ✓"]
    assert document.text.split("\n")[:9] == ["row 2: Depot | Item | Value", *rows]
    if kind == "xls":
        assert "text boxes are not read" in document.gaps[0]
    else:
        assert "Prices leave out tax." in document.text and not document.gaps


def test_a_formula_that_was_never_calculated_is_not_read_as_zero(root, read):
    document = read(samples.write_xlsx(root / "a.xlsx", {"S": [[2, 3, "=A1*B1"]]}))
    assert document.text == "row 1: 2 | 3 | =A1*B1 (not calculated)\n\n"
    assert "formulas with no saved value" in document.gaps[0]


def test_each_table_of_a_sheet_has_its_title_and_column_names(root, read):
    with xlsxwriter.Workbook(root / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:C1", "Sales, in crowns")
        sheet.merge_range("B2:C2", "2024")
        for row, cells in {
            1: ["Town"],
            2: ["", "Q1", "Q2"],
            3: ["Vigo", 1, 2],
            5: ["Lugo", 3, 4],
        }.items():
            sheet.write_row(row, 0, cells)
        for row, cells in {7: ["Staff"], 8: ["Role", "Count"], 9: ["Mate", 2]}.items():
            sheet.write_row(row, 0, cells)
    assert [(part.name, part.head) for part in read("a.xlsx").outline.parts] == [
        ("Sales, in crowns", "Town | 2024 Q1 | 2024 Q2"),
        ("Staff", "Role | Count"),
    ]


def test_a_stray_cell_or_a_vast_merge_costs_no_more_than_its_text(root, read):
    with xlsxwriter.Workbook(root / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "first")
        sheet.write("XFD1048576", "stray")
        sheet.merge.append([0, 0, 1_048_574, 16_383])
    assert read("a.xlsx").text == "row 1: first\nrow 1048576:  | stray\n\n"


def test_a_picture_that_could_hold_text_is_named_and_a_logo_is_not(root, read):
    for size, expected in [((900, 400), 1), ((120, 40), 0)]:
        document = docx.Document()
        document.add_paragraph("See below.")
        document.add_picture(io.BytesIO(makers.picture("Ferry", size)))
        document.save(root / "a.docx")
        assert sum("has pictures" in gap for gap in read("a.docx").gaps) == expected


def test_a_chart_is_a_table_of_what_it_shows(root, read):
    deck, chart = pptx.Presentation(), CategoryChartData(number_format="0%")
    for year in ("2023", "2024"):
        category = chart.add_category(year)
        category.add_sub_category("H1"), category.add_sub_category("H2")
    chart.add_series("Churn", [0.1, 0.2, 0.3, 0.4])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_chart(pptx.enum.chart.XL_CHART_TYPE.LINE, 0, 0, 99, 99, chart)
    deck.save(root / "a.pptx")
    assert "2023 H2 | 20%\n2024 H1 | 30%" in read("a.pptx").text


def test_equal_cells_are_not_merged_ones_and_a_merged_figure_says_so(read):
    html = "<table><tr><td>Pass<td>Pass<td>Pass<tr><td>Rent<td colspan=2>3000</table>"
    assert read("a.html", html).text == "Pass | Pass | Pass\nRent | 3000 | 3000 (merged)\n\n"


@pytest.mark.parametrize("encoded", ["QUJD", "QUI=", "QQ%3D%3D", "Q", "…"])
def test_no_inline_image_costs_a_page_its_text(read, encoded):
    assert read("a.html", f'<p>Fees<img src="data:image/png;base64,{encoded}">').text == "Fees\n\n"


@pytest.mark.parametrize(
    "content", ["<html><p>Ferry 4", "Item\tFee\nFerry 4\n", r"{\rtf1 Ferry 4}"]
)
@pytest.mark.parametrize("name", ["a.doc", "a.xls"])
def test_an_export_under_an_office_suffix_is_read_as_what_it_is(read, name, content):
    assert "Ferry 4" in read(name, content).text


def test_a_web_page_keeps_styles_spans_numbers_and_fields(read):
    document = read(
        "a.html",
        "<style>.c3{text-decoration:line-through}</style><p>10<sup>6</sup> <del>old</del> "
        "<span class=c3>gone. </span>x<sup>n+1</sup> on the 4<sup>th</sup></p>"
        "<ol type=a start=2><li><p>Pay</ol><input type=checkbox checked>Tea"
        "<select><option>No<option selected>Yes</select><input value=Ashmead>"
        "<table><caption>Stock</caption><tr><th rowspan=2>Depot<th colspan=2>2024"
        "<tr><th>In<th>Out<tr><td>Quay<td><td>4</table>",
    )
    assert document.text.split("\n\n")[:4] == [
        "10⁶ ~~old gone.~~ x^(n+1) on the 4th",
        "b. Pay",
        "☒ Tea Yes Ashmead",
        "Stock",
    ]
    assert "Quay |  | 4" in document.text
    assert document.outline.parts[0].head == "Depot | 2024 In | 2024 Out"

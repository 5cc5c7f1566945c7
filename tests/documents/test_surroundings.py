"""What lies around and behind cells, slides and text is read or named, in each format."""

import struct
from zipfile import ZipFile

import docx
import pptx
import pytest
import xlsxwriter
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, nsmap
from pptx.chart.data import XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from periscope.documents.blocks import Picture
from periscope.documents.readers import slides
from tests.documents import makers
from tests.programs import slow

SHEET_KINDS = ["as written", *slow("xls", "ods")]
LARGE, SMALL = (900, 400), (280, 200)


@pytest.fixture
def read_book(root, read):
    """Read a workbook that `change` has added to, as LibreOffice saves it."""

    def read_book(kind, change):
        with xlsxwriter.Workbook(path := root / "a.xlsx") as book:
            (sheet := book.add_worksheet("Stock")).write_row(0, 0, ["Rope", 3])
            change(book, sheet)
        return read(path if kind == "as written" else makers.saved_as(path, kind))

    return read_book


def picture(root, size):
    (path := root / "p.png").write_bytes(makers.picture("Ferry", size))
    return str(path)


@pytest.mark.parametrize("kind", SHEET_KINDS)
def test_each_sheet_has_its_own_page_header_without_the_codes(read_book, kind):
    def change(book, sheet):
        sheet.set_header('&L&"Arial,Bold"&14&KFF0000R&&D on&Ily&R&P &A')
        (other := book.add_worksheet("Costs")).write(0, 0, "Tar")
        other.set_footer("&CЧерновик")

    document = read_book(kind, change)
    shown = ["row 1: Rope | 3", "R&D only", "row 1: Tar", "Черновик", ""]
    assert (document.text.split("\n\n"), document.gaps) == (shown, ())
    assert document.section_at(document.text.index("R&D")).location == "sheet Stock"


@pytest.mark.parametrize("version", [5, 8])
def test_page_headers_that_libreoffice_does_not_write_are_read(read, version):
    """Excel 95's, and that of a first page."""

    def record(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    def start(kind):
        return record(0x809, struct.pack("<4H8x", 0x500 if version == 5 else 0x600, kind, 1, 1997))

    def book(at):
        name = b"\1S" if version == 5 else b"\1\0S"
        font = struct.pack("<HHHHHBBBB", 200, 0, 8, 400, 0, 0, 0, 0, 0) + name
        looks = record(0x31, font) + record(0xE0, bytes(20))
        return start(5) + looks + record(0x85, struct.pack("<I2x", at) + name) + record(0xA)

    old, first = record(0x14, b"\7&CDraft"), record(0x89C, bytes(38) + b"\7\0\0&CDraft")
    sheet = start(0x10) + (old if version == 5 else first) + record(0xA)
    assert read("a.xls", book(len(book(0))) + sheet).text == "Draft\n\n"


@pytest.mark.parametrize("kind", SHEET_KINDS)
def test_a_chart_is_read_or_named(read_book, kind):
    def change(book, sheet):
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "=Stock!B1:B1"})
        chart.set_title({"name": "Coils left"})
        sheet.insert_chart("C3", chart)

    document = read_book(kind, change)
    assert ("Coils left" in document.text) == (kind != "xls")
    assert document.gaps == ("its charts are not read; save it as xlsx",) * (kind == "xls")


@pytest.mark.parametrize("kind", SHEET_KINDS)
def test_a_picture_on_a_sheet_is_named(root, read_book, kind):
    (gap,) = read_book(kind, lambda _, sheet: sheet.insert_image("C3", picture(root, LARGE))).gaps
    assert "pictures" in gap


@pytest.mark.parametrize("size", [LARGE, SMALL])
def test_a_picture_above_or_behind_a_sheet_is_named_unless_it_is_a_logo(root, read_book, size):
    for change in (
        lambda _, sheet: sheet.set_header("&L&G", {"image_left": picture(root, size)}),
        lambda _, sheet: sheet.set_background(picture(root, size)),
    ):
        assert ("has pictures" in " ".join(read_book("as written", change).gaps)) == (size == LARGE)


def test_a_picture_in_a_cell_is_named_and_is_no_error(root, read_book):
    document = read_book(
        "as written", lambda _, sheet: sheet.embed_image("C1", picture(root, SMALL))
    )
    assert document.text == "row 1: Rope | 3 | (not read)\n\n"
    assert "sheet Stock has cells with a picture" in document.gaps[0]


def test_a_zipped_binary_workbook_says_that_only_its_cells_are_read(root, read):
    def record(kind, body=b""):
        code = bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])
        return code + bytes([len(body)]) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def link(kind, target):
        home = "http://schemas.openxmlformats.org"
        return (
            f'<Relationships xmlns="{home}/package/2006/relationships"><Relationship Id="r" '
            f'Type="{home}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
            "</Relationships>"
        )

    with ZipFile(root / "a.xlsb", "w") as package:
        package.writestr("_rels/.rels", link("officeDocument", "xl/workbook.bin"))
        package.writestr("xl/_rels/workbook.bin.rels", link("worksheet", "sheet.bin"))
        entry = record(156, bytes(8) + wide("r") + wide("Stock"))
        package.writestr("xl/workbook.bin", record(131) + entry + record(132))
        cells = record(0, bytes(25)) + record(6, bytes(8) + wide("Rope"))
        package.writestr("xl/sheet.bin", record(145) + cells + record(146))
    document = read("a.xlsb")
    assert "Rope" in document.text
    assert document.gaps == ("only its cells are read; save it as xlsx",)


@pytest.mark.parametrize("kind", ["as written", *slow("odp")])
@pytest.mark.parametrize("size", [LARGE, SMALL])
def test_a_picture_on_a_slide_master_is_named_unless_it_is_a_logo(root, read, kind, size):
    deck = pptx.Presentation()
    (slide := deck.slides.add_slide(deck.slide_layouts[5])).shapes.title.text = "Sales"
    _, link = deck.slide_master.part.get_or_add_image_part(picture(root, size))
    deck.slide_master.shapes._spTree.add_pic(99, "Art", "", link, 0, 0, 2_000_000, 900_000)
    deck.save(path := root / "a.pptx")
    document = read(path if kind == "as written" else makers.saved_as(path, kind))
    assert document.text.split() == [slide.shapes.title.text]
    assert ("has pictures" in " ".join(document.gaps)) == (size == LARGE)


@pytest.mark.slow
def test_a_document_inside_an_open_document_is_named(root, read):
    (written := docx.Document()).add_paragraph("The lease ends in May.")
    written.save(root / "a.docx")
    with ZipFile(path := makers.saved_as(root / "a.docx", "odt"), "a") as package:
        package.writestr("Object 1/content.xml", package.read("content.xml"))
    assert read(path).gaps == ("it has an embedded object of a kind that is not read",)


@pytest.mark.parametrize("kind", ["as written", *slow("odt", "doc")])
def test_a_scatter_chart_in_a_document_is_read_or_named(root, read, kind):
    (points := XyChartData()).add_series("Load").add_data_point(7, 81)
    xml = points.xml_bytes(XL_CHART_TYPE.XY_SCATTER)
    written = docx.Document()
    part = Part(PackURI("/word/charts/chart1.xml"), CONTENT_TYPE.DML_CHART, xml)
    link = written.part.relate_to(part, RELATIONSHIP_TYPE.CHART)
    written.add_paragraph("See").add_run()._r.append(
        parse_xml(
            f"<w:drawing {nsdecls('w', 'wp', 'a', 'c', 'r')}><wp:inline>"
            '<wp:extent cx="3000000" cy="2000000"/><wp:docPr id="1" name="c"/><a:graphic>'
            f'<a:graphicData uri="{nsmap["c"]}"><c:chart r:id="{link}"/></a:graphicData>'
            "</a:graphic></wp:inline></w:drawing>"
        )
    )
    written.save(path := root / "a.docx")
    document = read(path if kind == "as written" else makers.saved_as(path, kind))
    assert ("81" in document.text) == (kind != "doc")
    assert ("embedded objects are not read" in " ".join(document.gaps)) == (kind == "doc")
    assert document.text.startswith("See [chart 1]") == (kind == "as written")


@pytest.mark.parametrize("kind", ["as written", *slow("odt", "rtf", "doc")])
def test_a_watermark_is_read_or_named(root, read, kind):
    (written := docx.Document()).add_paragraph("The lease ends in May.")
    written.sections[0].header.paragraphs[0].add_run()._r.append(
        parse_xml(
            f'<w:pict {nsdecls("w")} xmlns:v="urn:schemas-microsoft-com:vml" '
            'xmlns:o="urn:schemas-microsoft-com:office:office">'
            '<v:shapetype id="_x0000_t136" o:spt="136"><v:textpath on="t"/></v:shapetype><v:shape '
            'id="PowerPlusWaterMarkObject1" type="#_x0000_t136" style="width:400pt;height:99pt">'
            '<v:textpath string="Projet révisé"/></v:shape></w:pict>'
        )
    )
    written.save(path := root / "a.docx")
    document = read(path if kind == "as written" else makers.saved_as(path, kind))
    assert document.text.count("Projet révisé") == (kind != "doc")
    assert ("WordArt shapes are not read" in " ".join(document.gaps)) == (kind == "doc")


def test_a_picture_that_layouts_share_is_passed_on_once(root):
    deck = pptx.Presentation()
    for layout in list(deck.slide_layouts)[:3]:
        deck.slides.add_slide(layout)
        _, link = layout.part.get_or_add_image_part(picture(root, LARGE))
        layout.shapes._spTree.add_pic(99, "Art", "", link, 0, 0, 2_000_000, 900_000)
    deck.save(path := root / "a.pptx")
    assert sum(isinstance(block, Picture) for block in slides.read(path.read_bytes())) == 1

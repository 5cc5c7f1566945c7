"""Headings, tables, definitions and records: where chunks end, and what a passage carries."""

import json
import random
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas

from periscope.documents import readers
from periscope.documents.document import Document
from periscope.documents.passage import Passage
from periscope.documents.sources import Source
from tests.documents import samples
from tests.texts import as_code, paragraphs

ROWS = [[f"Grade {n}. Senior mate", f"{30_000 + n * 17:,}", "Paid monthly. Yes"] for n in range(90)]
NAMES = ["Grade", "Salary", "Terms"]


def plain(reader, text):
    return Document("digest", readers.read_plain(reader, text.encode()))


def passage_with(document, words):
    at = document.text.index(words)
    start, end = next(bounds for bounds in document.bounds.tolist() if bounds[1] > at)
    return Passage.at(Source("path", document, "name"), start, end, focus=at).stripped()


@pytest.mark.parametrize("kind", ["docx", "xlsx", "html", "md", "csv"])
def test_a_row_is_never_cut_and_comes_with_its_column_names(root, read, kind):
    grid = [NAMES, *ROWS]
    lines = [f"| {' | '.join(row)} |" for row in grid]
    samples.write_docx(root / "a.docx", ["Pay in crowns:", grid])
    samples.write_xlsx(root / "a.xlsx", {"Pay": [["Pay in crowns:"], *grid]})
    texts = {
        "a.html": "<p>Pay in crowns:<table>" + "".join("<tr><td>" + "<td>".join(r) for r in grid),
        "a.md": "\n".join(["Pay in crowns:\n", lines[0], "|---|---|---|", *lines[1:]]),
        "a.csv": "\n".join(map(";".join, grid)),
    }
    samples.write_tree(root, texts)
    document = read(f"a.{kind}")
    assert all(
        chunk.count("Grade ") >= 1 and chunk.rstrip("| \n").endswith("Yes")
        for chunk in document.chunks()
    )
    for words in ("Grade 77.", "Grade 4."):
        passage = passage_with(document, words).shortened(150)
        assert words in passage.text and passage.text.rstrip("| ").endswith("Yes")
        assert "Salary" in passage.context + passage.text
    assert ("Pay in crowns:" in passage_with(document, "Grade 77.").context) == (kind != "csv")


@pytest.mark.parametrize(
    ("above", "names"),
    [
        ("sep=,\n", "Grade,Salary,Start"),
        ('"Pay, by grade",,\n,,\n\n', "Grade,Salary,Start"),
        ("# Exported: May 4, 2024\n# From: payroll\n", "Grade,Salary,Start"),
        ("", ",Pay,,Dates\nGrade,Salary,Extra,Start"),
        ("", "#,Salary,Start"),
        ("", "Grade"),
        ("", ""),
    ],
)
def test_a_csv_files_column_names_are_found_under_its_title(above, names):
    row = "Mate\n" if names == "Grade" else "Mate,300.50,2024-03-09\n"
    (table,) = readers.read_plain("csv", f"{above}{names}\n{row * 30}".encode()).parts
    assert table.head == names


def test_a_passage_is_not_put_under_a_heading_that_ends_in_its_first_lines(root, read):
    def draw(title, line):
        canvas.setFont("Helvetica-Bold", 11)
        canvas.drawString(72, 740, title)
        canvas.setFont("Helvetica", 11)
        canvas.drawString(72, 727, "In crowns")
        canvas.setFont("Helvetica", 9)
        for number in range(20):
            canvas.drawString(72, 690 - 11 * number, f"{line} in week {number} of the year.")
        canvas.showPage()

    canvas = Canvas(str(root / "a.pdf"))
    draw("Income", "Fares were taken")
    draw("Spending", "Fuel was bought")
    canvas.save()
    source = Source("path", document := read("a.pdf"), "name")
    title, end = document.text.index("Spending"), len(document.text)
    assert Passage.at(source, title - 9, end).context == ""
    assert Passage.at(source, end - 90, end).context == "Spending"
    assert Passage.at(source, title - 90, title + 9).context == "Income"


def test_code_is_named_by_the_definitions_around_it():
    body = "        total += step(total)\n" * 60
    source = f"class Till:\n    def add(self, step):\n{body}        return total\n\n\nLIMIT = 9\n"
    document = Document("digest", as_code(source))
    assert passage_with(document, "return total").context == "class Till:\ndef add(self, step):"
    assert list(document.outline.around(source.index("LIMIT"))) == []


@given(st.integers(0, 10**6), st.sampled_from([{}, {"separators": (",", ":")}, {"indent": 1}]))
def test_json_is_never_cut_inside_a_value_that_fits(seed, layout):
    rng = random.Random(seed)
    notes = [rng.choice(paragraphs(9))[: rng.randrange(700)] + ' "so", {x}, ' for _ in range(30)]
    records = [{"id": n, "note": note, "tags": ["a", "b"]} for n, note in enumerate(notes)]
    chunks = list(plain("json", json.dumps({"all": records}, **layout)).chunks())
    assert all(any(json.dumps(note) in chunk for chunk in chunks) for note in notes)


def test_xml_shows_its_letters_and_keeps_its_tags_and_lines():
    root = ElementTree.Element("note", about="a\nb")
    root.text = "Лебёдка & 渡轮 <b> 😀 &amp;"
    text = plain("xml", ElementTree.tostring(root, "us-ascii").decode()).text
    assert text == '<note about="a&#10;b">Лебёдка & 渡轮 &lt;b&gt; 😀 &amp;amp;</note>'
    assert plain("xml", "<![CDATA[&#233;]]>&#233;").text == "<![CDATA[&#233;]]>é"


@pytest.mark.parametrize("cell", ["£85", "Muñoz", "naïve", "50 µg", "½ cup", "20°C", "Århus", "€5"])
def test_a_short_table_in_windows_1252_is_read_rightly(read, cell):
    text = f"item,note\nrope,{cell}\n"
    assert read("a.csv", text.encode("cp1252")).text == text


@pytest.mark.parametrize("encoding", ["cp1250", "iso8859-2"])
def test_another_code_page_is_read_rightly_and_named_as_a_guess(read, encoding):
    prose = "Wczoraj poszliśmy z przyjaciółmi do małej restauracji koło dworca.\n"
    document = read("a.txt", prose.encode(encoding))
    assert document.text == prose and "a guess" in document.gaps[0]

"""What can hold text is read or named, and what only decorates is neither."""

import io

import docx
import pptx
import pytest
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from periscope import Periscope
from tests.documents.makers import picture, saved_as, use_ocr
from tests.documents.samples import write_tree
from tests.programs import slow

KILN = "The kiln is fired on Thursdays."
CODE = "Gate code 4417"


def faults(document):
    return [gap.split(";")[0] for gap in document.gaps]


def word(path, size, *, in_header=False):
    document = docx.Document()
    document.add_paragraph(KILN)
    holder = document.sections[0].header if in_header else document
    holder.add_paragraph().add_run().add_picture(io.BytesIO(picture(CODE, size)))
    document.save(path)
    return path


def pdf(path, *pages):
    """Each page has images: their words, width and height."""
    canvas = Canvas(str(path))
    for images in pages:
        canvas.drawString(72, 740, KILN)
        for row, (words, *size) in enumerate(images):
            image = ImageReader(io.BytesIO(picture(words, (400, 80))))
            canvas.drawImage(image, 72, 600 - 150 * row, *size)
        canvas.showPage()
    canvas.save()
    return path


@pytest.mark.parametrize(
    ("size", "is_named"),
    [((300, 80), True), ((120, 20), True), ((24, 24), False), ((600, 2), False)],
)
def test_a_small_picture_is_named_if_it_has_room_for_words(root, read, size, is_named):
    assert faults(read(word(root / "a.docx", size))) == ["it has pictures"] * is_named


@pytest.mark.parametrize("kind", ["as written", *slow("odt", "rtf")])
def test_a_large_picture_in_a_page_header_is_named(root, read, kind):
    path = word(root / "a.docx", (900, 200), in_header=True)
    document = read(path if kind == "as written" else saved_as(path, kind))
    assert faults(document) == ["it has pictures"]


def test_each_file_with_the_same_text_is_named_for_its_own_pictures(root, tmp_path):
    paths = [word(root / "a.docx", (900, 200)), word(root / "b.docx", (800, 300))]
    with Periscope(cache_dir=tmp_path / "cache") as periscope:
        skipped = periscope.find_text(paths, "4417").skipped
    assert [item.path for item in skipped] == [*map(str, paths)]


def test_a_logo_in_a_page_header_or_on_every_slide_is_not_named(root, read):
    assert not read(word(root / "a.docx", (300, 80), in_header=True)).gaps
    deck = pptx.Presentation()
    for texts in (["Logo"], ["Logo", CODE], ["Logo"]):
        shapes = deck.slides.add_slide(deck.slide_layouts[5]).shapes
        shapes.title.text = KILN
        for text in texts:
            shapes.add_picture(io.BytesIO(picture(text, (300, 80))), 0, 0)
    deck.save(root / "a.pptx")
    assert faults(read("a.pptx")) == ["slide 2 has pictures"]


@pytest.mark.parametrize("logo", [("Logo", 120, 40), ("Logo", 250, 120)], ids=["small", "large"])
def test_a_strip_in_a_pdf_is_named_but_not_a_bullet_or_a_letterhead(root, read, logo):
    path = pdf(root / "a.pdf", [logo], [logo, ("o", 9, 9)], [logo, (CODE, 100, 14)])
    assert faults(read(path)) == [
        "page 3 has pictures" if logo[1] == 120 else "pages 1, 3 have pictures"
    ]


@pytest.mark.slow
def test_ocr_reads_small_pictures_once(root, read, monkeypatch):
    use_ocr(monkeypatch)
    paths = [
        word(root / "a.docx", (300, 80)),
        word(root / "header.docx", (900, 200), in_header=True),
        pdf(root / "strip.pdf", [(CODE, 200, 40)]),
        pdf(root / "both.pdf", [("Figure", 400, 80), (CODE, 200, 40)]),
    ]
    for document in map(read, paths):
        assert document.text.count("4417") == 1 and not document.gaps


@pytest.mark.parametrize(
    ("name", "content", "note"),
    [
        ("notice.png", picture(CODE, (1000, 1000)), "Nothing in what was read"),
        ("strip.png", picture(CODE, (300, 80)), "Nothing in what was read"),
        ("data.js", f"help = '{CODE * 99}'", "Nothing in what was read"),
        ("a.min.js", CODE, "Nothing in what was read"),
        ("icons/app.png", picture("P", (1024, 1024)), "These words are absent from all but"),
        ("node_modules/a.js", CODE, "These words are absent from all but"),
        ("empty.txt", "", "All the text was searched"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "image",
)
def test_all_the_text_is_said_to_be_searched_only_if_it_was(root, name, content, note):
    write_tree(root, {"notes.txt": KILN, name: content})
    with Periscope() as periscope:
        assert periscope.find_text(root, "4417").note.startswith(note)


@pytest.mark.parametrize(
    "markup",
    [
        "<div role=tabpanel hidden>{}</div>",
        "<button aria-controls='a b'></button><p id=b style='display: none'>{}</p>",
    ],
)
def test_a_panel_that_a_click_opens_is_read(read, markup):
    document = read("a.html", f"<p>{KILN}</p>{markup.format(CODE)}")
    assert (document.text, document.gaps) == (f"{KILN}\n\n{CODE}\n\n", ())


@pytest.mark.parametrize(
    ("markup", "is_named"),
    [
        (f"<p hidden>{CODE}</p>", True),
        (f"<table><tr style='display:none'><td>{CODE}</table>", True),
        (f"<div role=tabpanel hidden><p hidden>{CODE}</div>", True),
        (f"<nav hidden><a>{KILN}</a> | <script>go()</script></nav>", False),
        ("<svg style='display:none'><symbol><title>Arrow</title></symbol></svg>", False),
    ],
)
def test_other_hidden_text_is_left_out_and_named_if_it_is_new(read, markup, is_named):
    document = read("a.html", f"<p>{KILN}</p>{markup}")
    assert document.text == f"{KILN}\n\n"
    assert ["hidden text" in gap for gap in document.gaps] == [True] * is_named

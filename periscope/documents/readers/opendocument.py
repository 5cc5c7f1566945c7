"""OpenDocument. Raised text and comments are written into the XML as text, for anydoc to read."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any
from zipfile import ZipFile

from periscope.documents.blocks import Attachment, Block, Paragraph, Place
from periscope.documents.readers import image, office
from periscope.documents.readers.faults import ENCRYPTED
from periscope.documents.readers.marks import PLAIN, Style, joined, marked, symbol_font
from periscope.documents.readers.package import Element, attribute, rewritten, stream, tag, tree
from periscope.errors import UnreadableError

CONTENT = "content.xml"
Styles = dict[str, dict[str, Any]]
"""By name, the fields of `Style` that each one sets."""
_POSITION = re.compile(r"(super|[1-9])|(sub|-)")


def read(data: bytes) -> Iterator[Block]:
    """The body and notes, then page headers and footers, and embedded documents."""
    with ZipFile(io.BytesIO(data)) as package:
        known, content = styles(package), tree(package, CONTENT)
        for note in list(content.iter("{*}annotation")):
            _become_span(note, f" [comment: {comment(note, known)}] ")
        for aid in content.iter("{*}ruby-text"):
            aid.clear(keep_tail=True)
        for span in list(content.iter("{*}span")):
            if any(style := styled(span, known, PLAIN)._replace(struck=False)):
                for element in span.iter():
                    element.text = element.text and marked(element.text, style)
        yield from office.read(rewritten(package, {CONTENT: content}))
        if "styles.xml" in package.NameToInfo:
            yield from _masters(package, content, known)
        yield Place()
        yield from _embedded(package)


def styles(package: ZipFile) -> Styles:
    """By name."""
    manifest = "META-INF/manifest.xml"
    if manifest in package.NameToInfo and b":encryption-data" in package.read(manifest):
        raise UnreadableError(ENCRYPTED)
    known: Styles = {}
    for part in filter(package.NameToInfo.get, ("styles.xml", CONTENT)):
        for style in stream(package, part, "style", "automatic-styles"):
            if tag(style) != "style":
                break
            fields = dict(known.get(attribute(style, "parent-style-name"), {}))
            said = style.find("{*}text-properties")
            if position := attribute(said, "text-position"):
                moved = _POSITION.match(position)
                fields["script"] = 0 if not moved else 1 if moved[1] else -1
            kinds = (attribute(said, f"text-line-through-{kind}") for kind in ("style", "type"))
            if line := next(filter(None, kinds), ""):
                fields["struck"] = line != "none"
            if name := attribute(said, "font-name"):
                fields["font"] = symbol_font(name.removesuffix("1"))
            known[attribute(style, "name")] = fields
    return known


def styled(element: Element, known: Styles, outer: Style) -> Style:
    """The style of the text in an element."""
    return outer._replace(**known.get(attribute(element, "style-name"), {}))


def text(element: Element, known: Styles, style: Style = PLAIN) -> str:
    """What a paragraph or a span in it shows."""
    style = styled(element, known, style)
    pieces = [marked(element.text or "", style)]
    for child in element:
        is_space = tag(child) in ("s", "tab", "line-break")
        pieces += [" " if is_space else text(child, known, style), marked(child.tail or "", style)]
    return joined("".join(pieces))


def comment(note: Element, known: Styles) -> str:
    """What an annotation says."""
    return " ".join(text(paragraph, known) for paragraph in note.iter("{*}p"))


def _masters(package: ZipFile, content: Element, known: Styles) -> Iterator[Block]:
    """Page headers and footers, also those of left or first pages, and the text behind slides."""
    pieces = tree(package, "styles.xml").findall(".//{*}master-page/*")
    for kind in ("header", "footer"):
        shown = [
            x for x in pieces if tag(x).startswith(kind) and attribute(x, "display") != "false"
        ]
        yield Place(location=f"page {kind}")
        yield from _paragraphs(shown, known)
        images = (attribute(each, "href") for piece in shown for each in piece.iter("{*}image"))
        yield from image.in_margin(package.read(i) for i in images if i in package.NameToInfo)
    used = {attribute(slide, "master-page-name") for slide in content.iter("{*}page")}
    shapes = (x for x in pieces if attribute(x.getparent(), "name") in used and tag(x) != "notes")
    yield Place(location="slide master")
    yield from _paragraphs((x for x in shapes if not attribute(x, "class")), known)  # no prompts


def _paragraphs(elements: Iterable[Element], known: Styles) -> Iterator[Paragraph]:
    texts = (text(paragraph, known) for element in elements for paragraph in element.iter("{*}p"))
    return map(Paragraph, dict.fromkeys(texts))


def _become_span(note: Element, shown: str) -> None:
    note.clear(keep_tail=True)
    note.tag, note.text = (
        note.tag.replace(":office:", ":text:").replace("annotation", "span"),
        shown,
    )


def _embedded(package: ZipFile) -> Iterator[Attachment]:
    """A workbook in a document is a folder of the package."""
    for folder in (
        n.removesuffix(CONTENT) for n in package.namelist() if n.endswith(f"/{CONTENT}")
    ):
        content = package.read(folder + CONTENT)
        if re.search(rb"<office:(?:spreadsheet|chart)\b", content):
            with ZipFile(buffer := io.BytesIO(), "w") as workbook:
                workbook.writestr(CONTENT, content)
            yield Attachment(f"{folder.strip('/')}.ods", buffer.getvalue())

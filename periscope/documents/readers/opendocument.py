"""OpenDocument. Raised text and comments are written into the XML as text, for anydoc to read."""

import io
import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any
from zipfile import ZipFile

from lxml import etree

from periscope.documents.blocks import Attachment, Block, Paragraph, Place
from periscope.documents.readers import image, office
from periscope.documents.readers.faults import ENCRYPTED
from periscope.documents.readers.marks import PLAIN, Style, joined, marked, symbol_font
from periscope.documents.readers.package import Element, attribute, rewritten, stream, tag, tree
from periscope.errors import UnreadableError

CONTENT = "content.xml"
_STYLES = "styles.xml"
Styles = dict[str, dict[str, Any]]
"""By name, the fields of `Style` that each one sets."""
_BODY = re.compile(rb"<office:body>\s*<office:(\w+)")
_POSITION = re.compile(r"(super|[1-9])|(sub|-)")


def read(data: bytes) -> Iterator[Block]:
    """The body and notes, then page headers and footers, backgrounds and embedded documents."""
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
        yield from _masters(package, content, shared := shared_styles(package), known)
        yield Place()
        yield from _pictures(package, (content, shared), "{*}fill-image", "{*}background-image")
        yield from embedded(package)


def styles(package: ZipFile) -> Styles:
    """By name."""
    manifest = "META-INF/manifest.xml"
    if manifest in package.NameToInfo and b":encryption-data" in package.read(manifest):
        raise UnreadableError(ENCRYPTED)
    known: Styles = {}
    for part in filter(package.NameToInfo.get, (_STYLES, CONTENT)):
        for style in definitions(package, part):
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


def definitions(package: ZipFile, part: str) -> Iterator[Element]:
    """The styles at the start of a part, without parsing the rest."""
    elements = stream(package, part, "style", "automatic-styles")
    return takewhile(lambda element: tag(element) == "style", elements)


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


def paragraphs(elements: Iterable[Element], known: Styles) -> Iterator[Paragraph]:
    """Those in some elements, each once."""
    texts = (text(paragraph, known) for element in elements for paragraph in element.iter("{*}p"))
    return map(Paragraph, dict.fromkeys(texts))


def shared_styles(package: ZipFile) -> Element:
    """The part that has master pages, which a package may lack."""
    return tree(package, _STYLES) if _STYLES in package.NameToInfo else etree.Element("none")


def master_pieces(shared: Element) -> list[Element]:
    """The headers, footers and shapes that master pages show."""
    pieces = shared.iterfind(".//{*}master-page/*")
    return [piece for piece in pieces if attribute(piece, "display") != "false"]


def embedded(package: ZipFile) -> Iterator[Block]:
    """A workbook or a chart in a document is a folder of the package."""
    for name in (name for name in package.namelist() if name.endswith(f"/{CONTENT}")):
        if not (body := _BODY.search(content := package.read(name))):  # a formula has none
            continue
        if body[1] == b"chart":
            titles = tree(package, name).iter("{*}title", "{*}subtitle", "{*}footer")
            yield from paragraphs(titles, {})
        if body[1] in (b"spreadsheet", b"chart"):
            with ZipFile(buffer := io.BytesIO(), "w") as workbook:
                workbook.writestr(CONTENT, content)
            yield Attachment(f"{posixpath.dirname(name)}.ods", buffer.getvalue())
        else:
            yield office.UNKNOWN_OBJECT


def _masters(package: ZipFile, content: Element, shared: Element, known: Styles) -> Iterator[Block]:
    """Page headers and footers, also those of left or first pages, and what is behind slides."""
    pieces = master_pieces(shared)
    places = {
        f"page {k}": [x for x in pieces if tag(x).startswith(k)] for k in ("header", "footer")
    }
    used = {attribute(slide, "master-page-name") for slide in content.iter("{*}page")}
    shapes = (x for x in pieces if attribute(x.getparent(), "name") in used and tag(x) != "notes")
    places["slide master"] = [x for x in shapes if not attribute(x, "class")]  # no prompts
    for location, shown in places.items():
        yield Place(location=location)
        yield from paragraphs(shown, known)
        yield from _pictures(package, shown, "{*}image")


def _pictures(package: ZipFile, elements: Iterable[Element], *tags: str) -> Iterator[Block]:
    names = (attribute(each, "href") for element in elements for each in element.iter(*tags))
    return image.in_margin(package.read(name) for name in names if name in package.NameToInfo)


def _become_span(note: Element, shown: str) -> None:
    note.clear(keep_tail=True)
    note.tag, note.text = (
        note.tag.replace(":office:", ":text:").replace("annotation", "span"),
        shown,
    )

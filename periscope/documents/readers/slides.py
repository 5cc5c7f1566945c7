"""PowerPoint: each slide's text, tables, diagrams and speaker notes."""

import io
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from periscope.documents.extracted import Extracted
from periscope.documents.readers import office
from periscope.documents.readers.layout import Block, assemble, gap, is_blank, row
from periscope.documents.readers.ooxml import links, main_part, tree

_ATTACHED = ("diagramData", "chart", "notesSlide")


def read(data: bytes) -> Extracted:
    """A section for each slide, numbered in the order in which they are shown."""
    if not data.startswith(b"PK"):  # encrypted, or the older format under the newer name
        return office.read(data)
    blocks: list[Block] = []
    pictures: list[int] = []
    # anydoc does not tell where one slide ends and the next begins.
    with ZipFile(io.BytesIO(data)) as package:
        for number, part in enumerate(_slides(package), 1):
            slide = tree(package, part)
            texts = list(_paragraphs(slide))
            if all(map(is_blank, texts)) and slide.find(".//{*}pic") is not None:
                pictures.append(number)
            for kind in _ATTACHED:
                for target in links(package, part, kind).values():
                    texts += _paragraphs(tree(package, target))
            blocks += [Block("", location=f"slide {number}"), *map(Block, texts)]
    return assemble(blocks, gap("slide", pictures, "only images"))


def _slides(package: ZipFile) -> Iterator[str]:
    main = main_part(package)
    parts = links(package, main, "slide")
    for slide in tree(package, main).iterfind("{*}sldIdLst/{*}sldId"):
        yield next(parts[value] for name, value in slide.items() if name.endswith("}id"))


def _paragraphs(element: Element) -> Iterator[str]:
    for child in element:
        match _tag(child):
            case "p":
                yield "".join(map(_run, child))
            case "tbl":
                rows = (each.iterfind("{*}tc") for each in child.iterfind("{*}tr"))
                yield "\n".join(row(" ".join(_paragraphs(c)) for c in cells) for cells in rows)
            case "ser":  # a chart's series: its name, its categories and its values
                yield row(value.text or "" for value in child.iterfind(".//{*}v"))
            case "Fallback":  # the same shape again, for older programs
                pass
            case _:
                yield from _paragraphs(child)


def _run(element: Element) -> str:
    if _tag(element) == "br":
        return "\n"
    return "" if element.get("type") == "slidenum" else element.findtext("{*}t", "")


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]

"""Word: the body and notes as anydoc reads them, then page headers, footers and comments."""

import io
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from periscope.documents.extracted import Extracted
from periscope.documents.readers import office
from periscope.documents.readers.layout import Block, is_blank
from periscope.documents.readers.ooxml import links, main_part, tree

_MARGINS = {"header": "page header", "footer": "page footer", "comments": "comments"}


def read(data: bytes) -> Extracted:
    """A section at each heading, each note, and each kind of text in the margins."""
    return office.read(data, _margins(data) if data.startswith(b"PK") else ())


def _margins(data: bytes) -> Iterator[Block]:
    with ZipFile(io.BytesIO(data)) as package:
        for kind, location in _MARGINS.items():
            parts = links(package, main_part(package), kind).values()
            texts = (_text(p) for part in parts for p in tree(package, part).iterfind(".//{*}p"))
            if distinct := dict.fromkeys(text for text in texts if not is_blank(text)):
                yield Block("\n\n".join(distinct), location=location)


def _text(paragraph: Element) -> str:
    return "".join(
        (each.text or "") if each.tag.endswith("}t") else " "
        for each in paragraph.iterfind(".//{*}r/*")
        if each.tag.endswith(("}t", "}tab", "}br"))
    )

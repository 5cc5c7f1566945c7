"""PowerPoint: each slide's text, tables, diagrams, speaker notes and comments."""

import io
from collections.abc import Iterator
from zipfile import ZipFile

from periscope.documents.blocks import Block, Paragraph, Place
from periscope.documents.readers import drawings, image, office
from periscope.documents.readers.package import links, main_part, tree


def read(data: bytes) -> Iterator[Block]:
    """A section for each slide, numbered in the order in which they are shown."""
    if not data.startswith(b"PK"):  # encrypted, or the older format under the newer name
        yield from office.read(data)
        return
    # anydoc does not tell where one slide ends and the next begins.
    with ZipFile(io.BytesIO(data)) as package:
        seen = set[str]()
        for number, part in enumerate(_slides(package), 1):
            yield Place(location=f"slide {number}")
            yield from drawings.of_part(package, part, "slide", number)
            yield from _behind(package, part, "slideLayout", seen)
            for target in links(package, part, "notesSlide").values():
                yield from drawings.blocks(tree(package, target))
            for target in links(package, part, "comments").values():
                for comment in tree(package, target):
                    said = (each.text or "" for each in comment.iter("{*}text", "{*}t"))
                    yield Paragraph(f"Comment: {' '.join(said)}")


def _behind(package: ZipFile, part: str, kind: str, seen: set[str]) -> Iterator[Block]:
    """What a slide shows from its layout and master, unless an earlier one has."""
    for target in links(package, part, kind).values():
        if target not in seen and tree(package, part).get("showMasterSp") not in ("0", "false"):
            seen.add(target)
            root = tree(package, target)
            for shape in root.xpath("//*[*/*/*[local-name()='ph']]"):  # a prompt for the author
                shape.clear()
            yield from drawings.blocks(root)
            pictures = [x for x in links(package, target, "image").values() if x not in seen]
            seen.update(pictures)
            yield from image.in_margin(map(package.read, pictures))
            yield from _behind(package, target, "slideMaster", seen)


def _slides(package: ZipFile) -> Iterator[str]:
    main = main_part(package)
    parts = links(package, main, "slide")
    for slide in tree(package, main).iterfind("{*}sldIdLst/{*}sldId"):
        yield next(parts[value] for name, value in slide.items() if name.endswith("}id"))

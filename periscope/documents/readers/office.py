"""Documents as anydoc reads them: older Office files, and others once their styles are text."""

import io
import mimetypes
import posixpath
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import olefile

from periscope.documents.blocks import Attachment, Block, Gap, Heading, Paragraph, Place
from periscope.documents.readers import image, old_office
from periscope.documents.readers.faults import ENCRYPTED, NO_ANYDOC
from periscope.documents.readers.lists import marker
from periscope.documents.readers.marks import Style, joined, marked
from periscope.documents.readers.tables import repeated, table
from periscope.errors import UnreadableError

if TYPE_CHECKING:
    import anydoc

UNKNOWN_OBJECT = Gap("it has an embedded object of a kind that is not read")


def read(data: bytes) -> Iterator[Block]:
    """The body, then footnotes and endnotes, each as a section."""
    document = parse(data)
    reader = _Reader(document)
    yield from reader.blocks(document.blocks)
    for note in document.notes:
        yield Place(location=reader.notes[note.id])
        yield from reader.blocks(note.blocks)
    yield Place()
    for asset in document.assets:
        if asset.id not in reader.shown and not asset.media_type.startswith("image/"):
            suffix = mimetypes.guess_extension(asset.media_type) or ""
            yield embedded(posixpath.basename(asset.origin_part) or f"object{suffix}", asset.data)
    if olefile.isOleFile(io.BytesIO(data)):
        yield from old_office.losses(data)


def parse(data: bytes) -> anydoc.Document:
    """anydoc's model of a document."""
    try:
        import anydoc
    except ModuleNotFoundError as error:
        raise UnreadableError(NO_ANYDOC) from error
    try:
        return anydoc.to_document(data)
    except anydoc.EncryptedError as error:
        raise UnreadableError(ENCRYPTED) from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(f"too large to convert safely ({error.limit})") from error
    except anydoc.UnsupportedError as error:
        raise UnreadableError("corrupt, or not the format that its name says") from error


def embedded(name: str, data: bytes) -> Attachment | Gap:
    """A file that an Office document holds, out of any OLE wrapping."""
    if not (name.endswith(".bin") and olefile.isOleFile(io.BytesIO(data))):
        return Attachment(name, data)
    stem = name.removesuffix(".bin")
    with olefile.OleFileIO(io.BytesIO(data)) as ole:
        for stream, suffix in (("WordDocument", "doc"), ("Workbook", "xls")):
            if ole.exists(stream):
                return Attachment(f"{stem}.{suffix}", data)
        if ole.exists("CONTENTS"):  # a PDF, as Acrobat embeds it
            return Attachment(stem, ole.openstream("CONTENTS").read())
        if ole.exists("\1Ole10Native"):  # any file: its name, two paths, its size and its bytes
            label, _, rest = ole.openstream("\1Ole10Native").read()[6:].split(b"\0", 2)
            rest = rest[8 + int.from_bytes(rest[4:8], "little") :]
            content = rest[4 : 4 + int.from_bytes(rest[:4], "little")]
            return Attachment(label.decode("cp1252", "replace"), content)
    return UNKNOWN_OBJECT


class _Reader:
    def __init__(self, document: anydoc.Document) -> None:
        self._assets = document.assets
        self._pictures: list[Block] = []
        self.shown: set[int] = set()
        self.notes = {
            note.id: f"{kind} {number}"
            for kind in ("footnote", "endnote")
            for number, note in enumerate((n for n in document.notes if n.kind == kind), 1)
        }

    def blocks(self, blocks: Iterable[anydoc.Block]) -> Iterator[Block]:
        for block in blocks:
            yield from self._block(block)
            yield from self._pictures
            self._pictures = []

    def _block(self, block: anydoc.Block) -> Iterator[Block]:
        if block.list:
            yield from self._items(block.list)
        elif block.table:
            yield from self._table(block.table)
        elif block.blocks:
            yield from self._all(block.blocks)
        else:
            text = block.text or joined(self._inline(block.content or ()))
            yield Heading(text) if block.kind == "heading" else Paragraph(text)

    def _all(self, blocks: Iterable[anydoc.Block]) -> list[Block]:
        return [found for block in blocks for found in self._block(block)]

    def _items(self, items: anydoc.List) -> Iterator[Block]:
        for number, item in enumerate(items.items, items.start):
            found = self._all(item.blocks)
            shown = item.marker_label or marker(items.marker, number)
            if found and isinstance(first := found[0], Heading | Paragraph):
                found[0] = first._replace(text=f"{shown} {first.text}")
            yield from found

    def _table(self, source: anydoc.Table) -> Iterator[Block]:
        if source.kind == "layout":
            for slot in (slot for slots in source.grid for slot in slots if slot.cell):
                yield from self._all(slot.cell.blocks if slot.cell else ())
            return
        grid: list[list[str]] = []
        for slots in source.grid:
            grid.append([])
            for slot in slots:
                if slot.cell:
                    grid[-1].append(" ".join(map(_flat, self._all(slot.cell.blocks))))
                else:
                    grid[-1].append(repeated(grid[slot.origin_row or 0][slot.origin_col or 0]))
        yield table(grid, header=source.header_rows)

    def _inline(self, content: Iterable[anydoc.Inline]) -> str:
        return "".join(map(self._shown, content))

    def _shown(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "line_break":
                return "\n"
            case "checkbox":
                return "☒" if inline.checked else "☐"
            case "note_ref":
                return f" [{self.notes.get(inline.note_id or '', 'note')}]"
            case "image" if inline.source and (asset := inline.source.asset_id) is not None:
                if asset not in self.shown and self._assets[asset].media_type.startswith("image/"):
                    self._pictures += image.figure(self._assets[asset].data)
                    self.shown.add(asset)
        style = Style(struck=bool(inline.style and inline.style.strike))
        return marked(inline.text or "", style) or self._inline(inline.content or ())


def _flat(block: Block) -> str:
    return (
        block.text
        if isinstance(block, Heading | Paragraph)
        else "; ".join(getattr(block, "rows", ()))
    )

"""Word, OpenDocument, RTF, EPUB and older PowerPoint files, from anydoc's document model."""

from collections.abc import Iterable, Iterator

import anydoc

from periscope.documents.extracted import Extracted
from periscope.documents.readers.faults import ENCRYPTED
from periscope.documents.readers.layout import Block, assemble, is_blank, row
from periscope.errors import UnreadableError

_ROMAN = ((10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"))


def read(data: bytes, after: Iterable[Block] = ()) -> Extracted:
    """A section at each heading. Footnotes and endnotes follow, each as a section."""
    try:
        document = anydoc.to_document(data)
    except anydoc.EncryptedError as error:
        raise UnreadableError(ENCRYPTED) from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(f"too large to convert safely ({error.limit})") from error
    except anydoc.UnsupportedError as error:
        raise UnreadableError("corrupt, or not the format that its name says") from error
    blocks = list(_blocks(document.blocks))
    for kind in ("footnote", "endnote"):
        notes = (note for note in document.notes if note.kind == kind)
        blocks += [Block(_flat(n.blocks), location=f"{kind} {i}") for i, n in enumerate(notes, 1)]
    only_images = all(is_blank(block.text) for block in blocks) and document.assets
    blocks += after
    return assemble(blocks, ["it has only images, whose text is not read"] if only_images else [])


def _blocks(blocks: Iterable[anydoc.Block]) -> Iterator[Block]:
    for block in blocks:
        if block.list:
            yield from _items(block.list)
        elif block.table:
            yield from _table(block.table)
        elif block.blocks:
            yield from _blocks(block.blocks)
        else:
            text = block.text or _inline(block.content or ())
            yield Block(text, location=text.strip() if block.kind == "heading" else "")


def _items(items: anydoc.List) -> Iterator[Block]:
    for number, item in enumerate(items.items, items.start):
        first, *rest = list(_blocks(item.blocks)) or [Block("")]
        marker = item.marker_label or _marker(items.marker, number)
        yield first._replace(text=f"{marker} {first.text}")
        yield from rest


def _marker(style: str, number: int) -> str:
    """A list item's number as the document shows it, because clauses are cited by it."""
    if style == "bullet":
        return "-"
    marker = str(number)
    if style.endswith("alpha") and 0 < number <= 26:
        marker = chr(ord("a") + number - 1)
    elif style.endswith("roman") and 0 < number < 40:
        marker = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            marker += letters * times
    return f"{marker.upper() if style.startswith('upper') else marker}."


def _table(table: anydoc.Table) -> Iterator[Block]:
    rows = [[slot.cell.blocks if slot.cell else [] for slot in slots] for slots in table.grid]
    if table.kind == "layout":
        yield from _blocks(block for cells in rows for cell in cells for block in cell)
    else:
        yield Block("\n".join(row(map(_flat, cells)) for cells in rows))


def _flat(blocks: Iterable[anydoc.Block]) -> str:
    return "\n".join(block.text.strip() for block in _blocks(blocks))


def _inline(content: Iterable[anydoc.Inline]) -> str:
    return "".join(
        "\n" if each.kind == "line_break" else each.text or _inline(each.content or ())
        for each in content
    )

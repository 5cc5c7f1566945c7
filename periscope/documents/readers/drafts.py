"""Runs of pages are read apart, so what depends on the rest of the document is settled after."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from periscope.documents.blocks import Block, Heading, Paragraph, Table

_BROKEN_WORD = re.compile(r"(?<!\w)(\w*+)\ufffe\s*+(?=(\w*))")  # PDFium's line-end hyphen
_COMPOUND = re.compile(r"(?<!\w)(?=(\w++-\w+))")


class IfNew(NamedTuple):
    """One block the first time that a document has some content, and another or none after."""

    content: Hashable
    first: Block
    again: Block | None


Draft = Block | IfNew


def settled(drafts: Iterable[Draft]) -> Iterator[Block]:
    """Give it all of a document, in order."""
    seen = set()
    for draft in drafts:
        if not isinstance(draft, IfNew):
            yield draft
        elif draft.content not in seen:
            seen.add(draft.content)
            yield draft.first
        elif draft.again:
            yield draft.again


def mended(blocks: Sequence[Block]) -> Iterator[Block]:
    """Join words broken at a line's end, keeping the hyphen of those that have one elsewhere."""
    words = (
        word for b in blocks if isinstance(b, Paragraph) for word in b.text.split() if "-" in word
    )
    compounds = {compound.lower() for compound in _COMPOUND.findall(" ".join(words))}

    def join(match: re.Match[str]) -> str:
        head, tail = match.groups()
        is_name = not tail.isalpha() or (tail.istitle() and not head.isupper())
        return f"{head}-" if is_name or f"{head}-{tail}".lower() in compounds else head

    def mend(text: str) -> str:
        return _BROKEN_WORD.sub(join, text) if "\ufffe" in text else text

    for block in blocks:
        if isinstance(block, Heading | Paragraph):
            yield block._replace(text=mend(block.text))
        elif isinstance(block, Table):
            yield Table(
                [*map(mend, block.rows)], block.header, mend(block.columns), mend(block.title)
            )
        else:
            yield block

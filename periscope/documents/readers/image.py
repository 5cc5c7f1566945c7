"""Images, as files and inside other files."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from zlib import crc32

from periscope.documents import exclusions
from periscope.documents.blocks import Block, Gap, Picture, Place

_LEGIBLE = 8  # pixels; a thinner image is a rule or a spacer
_ICON_SIDE = 128  # an image no longer than this is a bullet or an icon,
_LINE = 4  # unless it is so many times as long as high, as a few words are
_SQUARE_ICON = 256  # a square file is an icon up to this, the largest that Windows uses
_PAGE_SIDE = 1024  # a file that is called a logo is one, unless it is as large as a page
_LOGO_SIDE = 300  # a letterhead's logo: two inches at 150 dpi
_DRAWING_BYTES = 10_000  # a smaller EMF or WMF is a bullet, or an embedded file's icon
_TIFF = (b"II*\0", b"MM\0*")
_METAFILE = (b"\1\0\0\0", b"\xd7\xcd\xc6\x9a")


def read(data: bytes) -> Iterator[Block]:
    """One picture, or a page for each of a TIFF's."""
    pages = _pages(data) if data.startswith(_TIFF) else 1
    if pages > 1:
        for page in range(1, pages + 1):
            yield Place(page)
            yield Picture(Gap("no text layer", "page", page), page=page)
    else:
        yield Picture(Gap("an image"))


def figure(data: bytes, noun: str = "", number: int = 0) -> Iterator[Block]:
    """An image in a document, such as on "slide" 3, unless it is too small to hold text."""
    gap = Gap("pictures", noun, number) if noun else Gap("it has pictures")
    if data.startswith(_METAFILE):
        if len(data) > _DRAWING_BYTES:
            yield gap._replace(fault=f"{gap.fault} in EMF or WMF, which OCR does not take")
    elif not is_icon(data) and not data.lstrip().startswith(b"<"):  # an SVG comes with a PNG
        is_small = 0 < max(_size(data)) <= _LOGO_SIDE
        yield Picture(gap, data, figure=True, small=frozenset([crc32(data)] if is_small else []))


def in_margin(images: Iterable[bytes]) -> Iterator[Block]:
    """The images around or behind a page. A small one is a letterhead, as on most pages."""
    for data in dict.fromkeys(images):
        yield from (block for block in figure(data) if not getattr(block, "small", None))


def without_letterhead(blocks: Sequence[Block]) -> Iterator[Block]:
    """A small picture counts once, and not at all if most pages, slides or messages have it."""
    pictures = [block for block in blocks if isinstance(block, Picture)]
    if not any(picture.small for picture in pictures):
        yield from blocks
        return
    places = [set[int]()]
    for block in blocks:
        if isinstance(block, Place) and block != Place():
            places.append(set())
        elif isinstance(block, Picture):
            places[-1] |= block.small
    counts = Counter(checksum for place in places for checksum in place)
    seen = {checksum for checksum, n in counts.items() if n > max(1, (len(places) - 1) / 2)}
    whole_pages = {picture.page for picture in pictures if not (picture.small or picture.data)}
    for block in blocks:
        if not (isinstance(block, Picture) and block.small):
            yield block
        elif block.small - seen:
            seen |= block.small
            if block.data or block.page not in whole_pages:
                yield block


def is_tiny(width: float, height: float) -> bool:
    """Whether so many pixels are a rule, a bullet or an icon."""
    short, long = sorted((width, height))
    return short < _LEGIBLE or (long <= _ICON_SIDE and long < _LINE * short)


def is_icon(data: bytes, name: str = "") -> bool:
    """Whether it is tiny; or, of a file, a small square, or called a logo and no page."""
    short, long = sorted(_size(data))
    is_square = name and short == long <= _SQUARE_ICON
    is_called_so = exclusions.is_icon(name) and (short < _PAGE_SIDE or short == long)
    return bool(short > 0 and (is_tiny(short, long) or is_square or is_called_so))


def _size(data: bytes) -> tuple[int, int]:
    import imagesize  # 30 ms, which a call without images need not pay

    width, height = imagesize.get(io.BytesIO(data))
    return width, height


def _pages(tiff: bytes) -> int:
    """The length of its chain of directories, each a count, 12 bytes an entry and the next."""

    def number(at: int, size: int) -> int:
        return int.from_bytes(tiff[at : at + size], "little" if tiff[:1] == b"I" else "big")

    seen, at = set(), number(4, 4)
    while at and at not in seen and at < len(tiff):
        seen.add(at)
        at = number(at + 2 + 12 * number(at, 2), 4)
    return len(seen)

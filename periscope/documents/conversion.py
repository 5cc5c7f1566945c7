"""A file's bytes become text that may be shown. Slow conversions are cached."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import BinaryIO, Self

from periscope.cache import Cache, key
from periscope.documents import credentials, exclusions, readers
from periscope.documents.assembly import Assembly
from periscope.documents.blocks import Attachment, Block, Gap, Paragraph, Picture
from periscope.documents.exclusions import LeftOutError
from periscope.documents.extracted import Extracted, pack, unpack
from periscope.documents.limits import MB, check_expanded, check_nesting
from periscope.documents.readers import code, compressed, text
from periscope.documents.readers.code.definitions import Definition
from periscope.documents.readers.text import NotTextError
from periscope.documents.recognition import Recognition
from periscope.documents.tidying import is_blank, label
from periscope.documents.worker import Worker
from periscope.errors import UnreadableError
from periscope.settings import Settings

Progress = Callable[[str, float | None], None]
"""Takes what is being done and the seconds that are left, if known. It may raise to cancel."""

_LARGE = 16 * MB  # a file that is worth a look at its start before all of it is in memory
_START = 1 << 16
# Gaps that may close.
_PASSING = re.compile("raise PERISCOPE_|crashed its converter|OCR failed|needs firecrawl-anydoc")
_TOO_LONG = "not read by OCR in so long a file"
_SHORT = 50_000  # characters, about 15 pages: a figure's OCR takes as long as reading 200 pages


class Conversion:
    """Converts the files of one call, one after the other. Use it in `with`."""

    def __init__(self, cache: Cache, settings: Settings, progress: Progress) -> None:
        self._cache = cache
        self._settings = settings
        self._progress = progress
        self.status: tuple[str, float | None] = ("", None)
        self._worker = Worker(settings, lambda: progress(*self.status))
        self._ocr = Recognition(self._worker, cache, settings, self.report)
        self._expanded = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.close()

    def report(self, stage: str, seconds_left: float | None = None) -> None:
        """Say what is being done."""
        self.status = stage, seconds_left
        self._progress(stage, seconds_left)

    def convert(self, data: bytes, name: str, identity: Sequence[str]) -> Extracted:
        """The text of a file. `identity` is a hash of its bytes, and its format."""
        self._expanded = 0
        data = self._unwrapped(data, name)
        if readers.reader_for(data, name) in readers.PLAIN:
            return self._text(data, name, 0)
        place = key("converted", readers.VERSION, self._ocr.lack, *identity)
        if stored := self._cache.get(place):
            return unpack(stored)
        extracted = self._text(data, name, 0)
        if not any(map(_PASSING.search, extracted.gaps)):
            self._cache.put(place, pack(extracted))
        return extracted

    def _unwrapped(self, data: bytes, name: str) -> bytes:
        if not compressed.is_compressed(data):
            return data
        return compressed.expand(data, self._settings, partial(check_start, name=name))

    def _text(self, data: bytes, name: str, depth: int) -> Extracted:
        reader = readers.reader_for(data, name)
        if reader in readers.PLAIN:
            try:
                extracted = readers.read_plain("text" if reader == "code" else reader, data)
            except NotTextError as error:
                raise _not_text(name, error) from error
            if reader == "code":
                extracted = code.outlined(extracted, readers.language_suffix(name), self._parse)
        else:
            if reader in readers.ZIPPED:
                compressed.check_zip(data, self._settings)
            seconds = self._settings.convert_seconds * (1 + len(data) / MB)
            blocks = self._worker.read(reader, data, seconds=seconds)
            extracted = self._assembled(blocks, data, name, depth)
        if is_blank(extracted.text):
            if extracted.gaps:
                raise UnreadableError("; ".join(extracted.gaps))
            raise LeftOutError(exclusions.NO_TEXT if reader == "image" else exclusions.EMPTY)
        if credentials.holds_private_key(extracted.text):
            raise LeftOutError(credentials.REASON)
        return extracted

    def _parse(self, source: bytes, language: int) -> list[Definition]:
        place = key("definitions", readers.VERSION, language, hashlib.sha256(source).hexdigest())
        if stored := self._cache.get(place):
            return [*map(Definition._make, json.loads(stored))]
        seconds = self._settings.convert_seconds
        found = self._worker.read("code.syntax", source, language, seconds=seconds)
        self._cache.put(place, json.dumps(found).encode())
        return found

    def _assembled(self, blocks: Sequence[Block], data: bytes, name: str, depth: int) -> Extracted:
        assembly = Assembly()
        is_short = sum(len(b.text) for b in blocks if isinstance(b, Paragraph)) < _SHORT
        pictures = [b for b in blocks if isinstance(b, Picture) and (is_short or not b.figure)]
        recognised = self._ocr.read(pictures, data, label(name))
        for block in blocks:
            if isinstance(block, Attachment):
                self._attach(assembly, block, depth + 1)
            elif not isinstance(block, Picture):
                assembly.add(block)
            elif is_short or not block.figure:
                inner, gaps = next(recognised)
                assembly.insert(inner, ocr=True)
                for gap in gaps:
                    assembly.add(gap)
            else:
                assembly.add(block.gap._replace(fault=f"{block.gap.fault}; {_TOO_LONG}"))
            check_expanded(assembly.size, self._settings)
        return assembly.result()

    def _attach(self, assembly: Assembly, attachment: Attachment, depth: int) -> None:
        name = label(attachment.name)
        try:
            check_nesting(depth)
            if credentials.is_secret_file(attachment.name):
                raise UnreadableError(credentials.REASON)
            if readers.is_icon(attachment.data, name):
                return
            check_expanded(self._expanded, self._settings)
            data = self._unwrapped(attachment.data, name)
            self._expanded += len(data)
            assembly.insert(self._text(data, attachment.name, depth), f"attachment {name}")
        except UnreadableError as error:
            if str(error) not in (exclusions.EMPTY, exclusions.NO_TEXT):
                assembly.add(Gap(f"attachment {name}: {error}"))


def check_start(stream: BinaryIO, size: int, name: str) -> None:
    """Refuse a large binary from its first bytes. The stream is left at its start."""
    if size < _LARGE:
        return
    start = stream.read(_START)
    stream.seek(0)
    if not compressed.is_compressed(start) and readers.reader_for(start, name) in readers.PLAIN:
        try:
            text.read(start)
        except NotTextError as error:
            raise _not_text(name, error) from error


def _not_text(name: str, error: NotTextError) -> UnreadableError:
    reason = exclusions.file_reason(name) or exclusions.media_reason(error.media_type)
    if reason in exclusions.MAY_HOLD_TEXT:
        return UnreadableError(reason)
    if readers.format_of(name) != readers.UNKNOWN:
        return UnreadableError("not text in any known encoding")
    return LeftOutError(exclusions.BINARY)

"""A file's bytes become text that may be shown. Slow conversions are cached."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, Self

from periscope.cache import Cache, key
from periscope.documents import credentials, exclusions, readers
from periscope.documents.assembly import Assembly
from periscope.documents.blocks import Attachment, Block, Gap, Paragraph, Picture
from periscope.documents.document import Document
from periscope.documents.exclusions import LeftOutError
from periscope.documents.extracted import Extracted, pack, unpack
from periscope.documents.limits import MB, check_expanded, check_nesting
from periscope.documents.readers import code, compressed, drafts, image, text
from periscope.documents.readers.code.definitions import Definition
from periscope.documents.readers.text import NotTextError
from periscope.documents.recognition import Recognition
from periscope.documents.tidying import clean, is_blank, label
from periscope.documents.upcoming import Upcoming
from periscope.documents.worker import POLL_SECONDS, Worker
from periscope.documents.workers import Workers
from periscope.errors import UnreadableError
from periscope.settings import Settings
from periscope.version import LEARNING

Progress = Callable[[str, float | None], None]
"""Takes what is being done and the seconds that are left, if known. It may raise to cancel."""
Identity = tuple[str, str]
"""A hash of a file's bytes, and the format and language that they are read as."""

_LARGE = 16 * MB  # a file that is worth a look at its start before all of it is in memory
_START = 1 << 16
_SYNTAX = "code.syntax"
_RUN = 100_000  # bytes of a PDF for each run of its pages: less is read before a worker starts
_RUNS_EACH = 3  # for each worker, as pages of tables take far longer than those of prose
# Gaps that may close.
_PASSING = re.compile("raise PERISCOPE_|crashed its converter|OCR failed|needs firecrawl-anydoc")
_TOO_LONG = "not read by OCR in so long a file"
_SHORT = 50_000  # characters, about 15 pages: a figure's OCR takes as long as reading 200 pages


def identity(data: bytes, name: str) -> Identity:
    """Files with the same one have the same text."""
    return hashlib.sha256(data).hexdigest(), readers.format_of(name) + readers.language_suffix(name)


class Conversion:
    """Converts the files of one call, one after the other. Use it in `with`.

    While it waits for one, other workers start on those that are `upcoming`.
    """

    def __init__(
        self, cache: Cache, settings: Settings, progress: Progress, upcoming: Upcoming
    ) -> None:
        self._cache = cache
        self._settings = settings
        self._progress = progress
        self.status: tuple[str, float | None] = ("", None)
        self._upcoming = upcoming
        self._workers = Workers(settings)
        self._begun: dict[object, list[Future[list[Any]]]] = {}
        self._ocr_worker = Worker(settings, lambda: progress(*self.status))
        self._ocr = Recognition(self._ocr_worker, cache, settings, self.report)
        self._unparsed = 0
        self._expanded = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.close()
        self._ocr_worker.close()

    def report(self, stage: str, seconds_left: float | None = None) -> None:
        """Say what is being done."""
        self.status = stage, seconds_left
        self._progress(stage, seconds_left)

    def convert(self, data: bytes, name: str, identity: Identity) -> Document:
        """The document in a file."""
        self._expanded = 0
        data = self._unwrapped(data, name)
        if readers.reader_for(data, name) in readers.PLAIN:
            return self._plain(data, name, identity)
        if stored := self._cache.get(place := self._converted_key(identity)):
            return Document.of(unpack(stored), self._cache)
        extracted = self._text(data, name, 0)
        if not any(map(_PASSING.search, extracted.gaps)):
            self._cache.put(place, pack(extracted))
        return Document.of(extracted, self._cache)

    def _converted_key(self, identity: Identity) -> bytes:
        return key("converted", readers.VERSION, self._ocr.lack, *identity)

    def _plain(self, data: bytes, name: str, identity: Identity) -> Document:
        """The text is in the file, so only its digest and its structure are stored."""
        is_code = readers.format_of(name) == "code"
        place = key("structure", LEARNING, is_code and code.installed(), *identity)
        if stored := self._cache.get(place):
            digest, _, structure = stored.partition(b" ")
            extracted = replace(unpack(structure), text=_as_utf8(data))
            return Document(digest.decode(), extracted, self._cache)
        unparsed, extracted = self._unparsed, self._text(data, name, 0)
        document = Document.of(extracted, self._cache)
        is_lasting = unparsed == self._unparsed  # a parse that failed is tried again
        if is_lasting and extracted.form != "log" and extracted.text == _as_utf8(data):
            structure = pack(replace(extracted, text=""))
            self._cache.put(place, b"%s %s" % (document.digest.encode(), structure))
        return document

    def _unwrapped(self, data: bytes, name: str) -> bytes:
        if not compressed.is_compressed(data):
            return data
        return compressed.expand(data, self._settings, partial(check_start, name=name))

    def _text(self, data: bytes, name: str, depth: int) -> Extracted:
        reader = readers.reader_for(data, name)
        if reader in readers.PLAIN:
            extracted = self._read_plain(reader, data, name)
        else:
            extracted = self._assembled(self._blocks(reader, data), data, name, depth)
        if is_blank(extracted.text):
            if extracted.gaps:
                raise UnreadableError("; ".join(extracted.gaps))
            raise LeftOutError(exclusions.NO_TEXT if reader == "image" else exclusions.EMPTY)
        if credentials.holds_private_key(extracted.text):
            raise LeftOutError(credentials.REASON)
        return extracted

    def _read_plain(self, reader: str, data: bytes, name: str) -> Extracted:
        try:
            if reader == "code":
                return code.outlined(text.read(data), readers.language_suffix(name), self._parse)
            return readers.read_plain(reader, data)
        except NotTextError as error:
            raise _not_text(name, error) from error

    def _blocks(self, reader: str, data: bytes) -> list[Block]:
        if reader in readers.ZIPPED:
            compressed.check_zip(data, self._settings)
        blocks = self._in_worker(reader, data)
        if reader == "pdf":
            blocks = [*drafts.mended([*drafts.settled(blocks)])]
        return [*image.without_letterhead(blocks)]

    def _parse(self, source: bytes, language: int) -> list[Definition]:
        """Cached apart from `_plain`, which keeps nothing of attachments or other encodings."""
        place = _definitions_key(source, language)
        if stored := self._cache.get(place):
            return [*map(Definition._make, json.loads(stored))]
        try:
            found = self._in_worker(_SYNTAX, source, language)
        except UnreadableError:
            self._unparsed += 1
            raise
        self._cache.put(place, json.dumps(found).encode())
        return found

    def _in_worker(self, reader: str, data: bytes, *more: int) -> list[Any]:
        """What a worker makes of some bytes."""
        job = self._begin(reader, data, *more)
        for ahead in self._upcoming.unseen():
            self._foresee(*ahead)
        answers = self._begun.pop(job)
        try:
            return [found for answer in answers for found in self._awaited(answer)]
        finally:
            for answer in answers:
                answer.cancel()

    def _awaited(self, answer: Future[list[Any]]) -> list[Any]:
        while wait([answer], POLL_SECONDS).not_done:
            self._progress(*self.status)
        return answer.result()

    def _begin(self, reader: str, data: bytes, *more: int) -> object:
        if (job := (reader, hashlib.sha256(data).digest(), *more)) not in self._begun:
            turns = 1 if reader == _SYNTAX else 1 + len(data) / MB
            seconds = self._settings.convert_seconds * turns
            shares = self._runs(len(data)) if reader == "pdf" else [more]
            self._begun[job] = [
                self._workers.begin(reader, data, *share, seconds=seconds) for share in shares
            ]
        return job

    def _runs(self, size: int) -> list[tuple[int, ...]]:
        """A long PDF is shared among the workers, unless they have other files to read."""
        is_shared = self._workers.count > 1 and not self._begun
        runs = min(size // _RUN + 1, self._workers.count * _RUNS_EACH) if is_shared else 1
        return [(run, runs) for run in range(runs)]

    def _foresee(self, data: bytes, name: str) -> None:
        """Begin what a file is likely to need of a worker."""
        reader = "" if compressed.is_compressed(data) else readers.reader_for(data, name)
        if reader == "pdf" and not self._cache.get(self._converted_key(identity(data, name))):
            self._begin(reader, data)
        elif reader == "code":
            decoded = _as_utf8(data)
            language = code.grammar(decoded, readers.language_suffix(name))
            source = decoded.encode()
            if language is not None and not self._cache.get(_definitions_key(source, language)):
                self._begin(_SYNTAX, source, language)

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


def _as_utf8(data: bytes) -> str:
    return clean(data.decode(errors="replace"))


def _definitions_key(source: bytes, language: int) -> bytes:
    return key("definitions", readers.VERSION, language, hashlib.sha256(source).hexdigest())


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

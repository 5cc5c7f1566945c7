"""Listed files become documents, which are kept between calls."""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO
from weakref import WeakValueDictionary

from periscope.cache import Cache
from periscope.documents import credentials, exclusions, long_logs
from periscope.documents.access import refusal
from periscope.documents.conversion import Conversion, Progress, check_start, identity
from periscope.documents.document import Document
from periscope.documents.exclusions import LeftOutError
from periscope.documents.extracted import Extracted
from periscope.documents.limits import MB, check_size
from periscope.documents.listing import Listing
from periscope.documents.opening import Signature, explain, open_regular
from periscope.documents.readers import is_icon, log
from periscope.documents.readers.faults import TOO_LARGE
from periscope.documents.sources import Skipped, Source, Text
from periscope.documents.spelling import first_few, printable
from periscope.documents.tidying import clean, is_blank
from periscope.documents.upcoming import Upcoming
from periscope.documents.walk import File
from periscope.documents.worker import CrashError
from periscope.errors import InputError, UnreadableError
from periscope.settings import Settings

CAPACITY = 400 * MB
_OVERHEAD = 1000  # bytes counted for each entry, so that entries without text are bounded too
_NAMED_IN_ERROR = 5
_WAIT_SECONDS = 0.05

_Key = tuple[str, str]  # a hash of the bytes, and the format and language that they were read as
_ICON = ("", "icon")  # for all of them: one is read only if it is named


@dataclass(frozen=True)
class _Unread:
    reason: str
    unreadable: bool = True


class Shelf:
    """Safe to share between threads. Equal content is always the very same Document."""

    def __init__(self, cache: Cache, settings: Settings) -> None:
        self._cache = cache
        self._settings = settings
        self._lock = threading.Lock()
        self._keys: dict[str, tuple[Signature, _Key]] = {}
        self._kept: OrderedDict[_Key, Document | _Unread] = OrderedDict()
        self._converting: dict[_Key, Conversion] = {}
        self._latest: dict[str, _Key] = {}  # of each long log
        self._size = 0
        self._documents: WeakValueDictionary[str, Document] = WeakValueDictionary()

    def load(
        self,
        listing: Listing,
        texts: Sequence[Text] = (),
        progress: Progress = lambda stage, seconds_left: None,
    ) -> tuple[list[Source], list[Skipped]]:
        """Read files and texts. `progress` is called for each file, and while one takes long."""
        used: set[_Key] = set()
        outcomes: list[tuple[str, str, Document | _Unread]] = []
        size, upcoming = 0, Upcoming(file for file in listing.files if not self._known(file))
        try:
            with Conversion(self._cache, self._settings, progress, upcoming) as conversion:
                for number, file in enumerate(listing.files, 1):
                    conversion.report(f"opening files ({number:,} of {len(listing.files):,})")
                    upcoming.reach(file)
                    outcome = self._file(file, used, conversion)
                    outcomes.append((printable(file.path), file.name, outcome))
                    size += len(outcome.text) if isinstance(outcome, Document) else 0
                    check_size(size, self._settings)  # small files can decompress to a lot
            for text in texts:
                outcomes.append(
                    (printable(text.name), printable(text.name), self._text(text, used))
                )
        finally:
            self._trim(used)
        return _gather(outcomes, listing.skipped)

    def _known(self, file: File) -> _Key | None:
        """Its key, if it has not changed since it was read."""
        signature, key = self._keys.get(file.path, (None, None))
        return key if signature == file.signature and not (file.named and key == _ICON) else None

    def _file(self, file: File, used: set[_Key], conversion: Conversion) -> Document | _Unread:
        outcome = self._recall(key, used) if (key := self._known(file)) else None
        try:
            outcome = outcome or self._read(file, used, conversion)
        except OSError as error:
            return _Unread(explain(error))
        except UnreadableError as error:
            return _unread(error)
        except MemoryError:
            return _Unread(TOO_LARGE)
        if isinstance(outcome, _Unread):
            if file.named and outcome.reason == credentials.REASON:
                raise refusal(file.path)
        elif not file.named and exclusions.is_minified(file.path, outcome.text):
            return _Unread(exclusions.MINIFIED)
        return outcome

    def _read(self, file: File, used: set[_Key], conversion: Conversion) -> Document | _Unread:
        name = file.own_name
        started = time.time_ns()
        with open_regular(file.path) as stream:
            signature = Signature.of(os.fstat(stream.fileno()))
            check_size(signature.size, self._settings)
            check_start(stream, signature.size, name)
            if long_logs.is_long(signature.size):
                with self._turn((file.path, ""), conversion):  # so that it is in memory once
                    if long := self._long_log(file, stream, signature, started, used):
                        return long
            stream.seek(0)
            data = stream.read(signature.size)
        key = identity(data, name)
        if not file.named and is_icon(data, file.name):
            self._keep(key := _ICON, _Unread(exclusions.ICON, unreadable=False), used)
        with self._turn(key, conversion):
            if (outcome := self._recall(key, used)) is None:
                try:
                    outcome = self._only(conversion.convert(data, name, key))
                except CrashError:
                    raise
                except UnreadableError as error:
                    outcome = _unread(error)
                self._keep(key, outcome, used)
        self._remember(file, signature, key, started)
        return outcome

    def _long_log(
        self, file: File, stream: BinaryIO, signature: Signature, started: int, used: set[_Key]
    ) -> Document | _Unread | None:
        if (key := self._known(file)) and (known := self._recall(key, used)):
            return known  # another call has just read it
        if long := long_logs.read(stream, signature.size, file.own_name, self._cache):
            self._keep(key := (long.digest, ""), long := self._only(long), used)
            with self._lock:  # or a growing log would fill the shelf with what it has been
                earlier, self._latest[file.path] = self._latest.get(file.path, key), key
                if earlier != key and earlier in self._kept:
                    self._size -= _weight(self._kept.pop(earlier))
            self._remember(file, signature, key, started)
        return long

    def _remember(self, file: File, signature: Signature, key: _Key, started: int) -> None:
        if signature.is_settled(started):
            with self._lock:
                self._keys[file.path] = (signature, key)

    @contextmanager
    def _turn(self, key: _Key, conversion: Conversion) -> Iterator[None]:
        """Wait while another call converts the same bytes, and show its progress as our own."""
        while (other := self._converting.setdefault(key, conversion)) is not conversion:
            conversion.report(*other.status)
            time.sleep(_WAIT_SECONDS)
        try:
            yield
        finally:
            del self._converting[key]

    def _text(self, given: Text, used: set[_Key]) -> Document | _Unread:
        text = clean(given.text)
        if is_blank(text):
            return _Unread(exclusions.EMPTY, unreadable=False)
        document = self._only(Document.of(log.recognised(Extracted(text)), self._cache))
        self._keep((document.digest, ""), document, used)
        return document

    def _only(self, document: Document) -> Document:
        with self._lock:
            return self._documents.setdefault(document.digest, document)

    def _recall(self, key: _Key, used: set[_Key]) -> Document | _Unread | None:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                used.add(key)
            return self._kept.get(key)

    def _keep(self, key: _Key, outcome: Document | _Unread, used: set[_Key]) -> None:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = outcome
                self._size += _weight(outcome)
            self._kept.move_to_end(key)
            used.add(key)

    def _trim(self, used: set[_Key]) -> None:
        with self._lock:
            if self._size <= CAPACITY:
                return
            for key in [key for key in self._kept if key not in used]:
                self._size -= _weight(self._kept.pop(key))
                if self._size <= CAPACITY:
                    break
            self._keys = {path: seen for path, seen in self._keys.items() if seen[1] in self._kept}


def _unread(error: UnreadableError) -> _Unread:
    return _Unread(str(error), unreadable=not isinstance(error, LeftOutError))


def _weight(outcome: Document | _Unread) -> int:
    return _OVERHEAD + (len(outcome.text) if isinstance(outcome, Document) else 0)


def _gather(
    outcomes: Sequence[tuple[str, str, Document | _Unread]], listed: Sequence[Skipped]
) -> tuple[list[Source], list[Skipped]]:
    skipped = list(listed)
    places: dict[Document, list[tuple[str, str]]] = {}
    for path, name, outcome in outcomes:
        if isinstance(outcome, _Unread):
            skipped.append(Skipped(path, outcome.reason, outcome.unreadable))
        else:
            places.setdefault(outcome, []).append((path, name))
    sources = [
        Source(path, document, name, tuple(copy for copy, _ in copies))
        for document, ((path, name), *copies) in places.items()
    ]
    if not sources:
        raise InputError(_nothing_read(skipped))
    for source in sources:  # files with the same text may have different pictures
        skipped += [Skipped(path, gap) for path in source.paths for gap in source.document.gaps]
    return sources, skipped


def _nothing_read(skipped: Sequence[Skipped]) -> str:
    if not skipped:
        return "There is nothing to read. Give at least one file, folder or glob."
    ordered = sorted(skipped, key=lambda each: not each.unreadable)
    named = first_few([f"{each.path} ({each.reason})" for each in ordered], _NAMED_IN_ERROR)
    return f"Nothing could be read: {named}. Give a file that has text."

"""A file's bytes become text that may be shown. Slow conversions are cached."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import BinaryIO

from periscope.cache import Cache, key
from periscope.documents import credentials, exclusions, readers
from periscope.documents.exclusions import LeftOutError
from periscope.documents.extracted import Extracted, Section
from periscope.documents.limits import MB
from periscope.documents.readers import compressed, text
from periscope.documents.readers.layout import is_blank
from periscope.documents.readers.text import NotTextError
from periscope.errors import UnreadableError
from periscope.settings import Settings

_LARGE = 16 * MB  # a file that is worth a look at its start before all of it is in memory
_START = 1 << 16


def convert(
    data: bytes, name: str, identity: Sequence[str], cache: Cache, settings: Settings
) -> Extracted:
    """The text of a file. `identity` is a hash of its bytes, and its format."""
    if compressed.is_compressed(data):
        data = compressed.expand(data, settings, partial(check_start, name=name))
    reader = readers.reader_for(data, name)
    place = key("converted", readers.VERSION, *identity) if reader in readers.CONVERTED else None
    if place and (stored := cache.get(place)):
        return _unpack(stored)
    try:
        extracted = readers.read(reader, data, settings)
    except NotTextError as error:
        raise _not_text(name, error) from error
    if is_blank(extracted.text):
        if extracted.gaps:
            raise UnreadableError("; ".join(extracted.gaps))
        raise LeftOutError(exclusions.EMPTY)
    if credentials.holds_private_key(extracted.text):
        raise LeftOutError(credentials.REASON)
    if place:
        cache.put(place, zlib.compress(json.dumps(asdict(extracted)).encode(), 1))
    return extracted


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


def _unpack(stored: bytes) -> Extracted:
    fields = json.loads(zlib.decompress(stored))
    sections = tuple(Section(**section) for section in fields["sections"])
    return Extracted(fields["text"], sections, tuple(fields["gaps"]), fields["code"])

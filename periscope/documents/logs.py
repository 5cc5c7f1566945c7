"""A log as a search reads it: one entry of each kind, which stands for the rest."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from periscope.cache import key
from periscope.cancelling import cancellable
from periscope.documents import shapes
from periscope.documents.chunking import clip, cuts
from periscope.documents.corpus import per_document
from periscope.documents.document import Document, Repeats
from periscope.documents.extracted import Extracted, Part
from periscope.documents.lines import Numbers, blocks, blocks_of, line_starts
from periscope.documents.long_logs import LongLog
from periscope.documents.matching import Pattern
from periscope.documents.readers.log import has_stamp, is_stamped

_IN_A_TRACE = re.compile(r"\s|Caused by|Traceback |During handling|[\w.$]+(?:Error|Exception)\b")
_HEAD = 400  # bytes of an entry's first line, as the context of the rest of it
_RECENT = 8  # foldings of one log that are kept, each for other values in a question


@dataclass(frozen=True)
class _Entries:
    """An entry is a line, with any stack trace or other lines that go on from it."""

    offsets: Numbers
    """Where each line starts, and then the text's length."""
    first_lines: Numbers
    """Of each entry, and then the number of lines. Lines count from 0."""
    kinds: Numbers


@dataclass(frozen=True)
class _Folding:
    """The first entry of each kind, in order."""

    digest: str
    starts: Numbers
    counts: Numbers
    last_lines: Numbers
    bounds: NDArray[np.int64]
    parts: tuple[Part, ...]


class Tally(NamedTuple):
    """For each kind, how often it occurs, and the index of its first and its last occurrence."""

    counts: Numbers
    firsts: Numbers
    lasts: Numbers


def tally(kinds: Numbers) -> Tally:
    """Without sorting, as there may be millions."""
    counts, places = np.bincount(kinds), np.arange(len(kinds))
    firsts, lasts = np.full_like(counts, len(kinds)), np.zeros_like(counts)
    np.minimum.at(firsts, kinds, places)
    np.maximum.at(lasts, kinds, places)
    return Tally(counts, firsts, lasts)


@per_document
def line_kinds(document: Document) -> shapes.Kinds:
    """The kind of each line of a log."""
    if not isinstance(document, LongLog):
        return shapes.kinds([shapes.of(blocks_of(document))])
    if stored := document.cache.get_arrays(place := key("kinds", document.digest)):
        variable, letters = json.loads(stored["words"].tobytes())
        return shapes.Kinds(stored["of_line"].astype(np.intp), frozenset(variable), letters)
    kinds = shapes.kinds(_shapes(document))
    of_line = kinds.of_line.astype(np.min_scalar_type(kinds.of_line.max()))
    words = json.dumps([[*kinds.variable], kinds.letters]).encode()
    document.cache.put_arrays(place, {"of_line": of_line, "words": words})
    return kinds


def _shapes(log: LongLog) -> Iterator[shapes.Shapes]:
    shaped = cache(shapes.shape_of)  # most lines recur in each piece, but for their numbers
    for piece in cancellable(log.pieces):
        if stored := log.cache.get_arrays(place := key("shapes", piece.key.hex())):
            yield shapes.Shapes(stored["of_line"], *json.loads(stored["rest"].tobytes()))
        else:
            found = shapes.of(blocks(log.text[piece.start : piece.end]), shaped)
            rest = json.dumps([found.examples, found.variable]).encode()
            log.cache.put_arrays(place, {"of_line": found.of_line, "rest": rest})
            yield found


def has_word(document: Document, word: str) -> bool:
    """Whether any line of a log has it, in any case and even within a longer one."""
    if not line_kinds(document).may_have(word):
        return False
    return bool(len(Pattern(word).lines(blocks_of(document))))


@per_document
def _entries(document: Document) -> _Entries:
    text, kinds = document.text, line_kinds(document).of_line
    if isinstance(document, LongLog):
        offsets = document.offsets
    else:
        offsets = np.append(line_starts(cancellable(blocks_of(document))), len(text))
    samples = [text[offsets[n] : offsets[n + 1]] for n in tally(kinds).firsts]
    stamped = is_stamped(text)
    opens = np.array([not _IN_A_TRACE.match(x) and (not stamped or has_stamp(x)) for x in samples])
    inked = np.flatnonzero(np.array([not line.isspace() for line in samples])[kinds])
    of_inked = kinds[inked]
    # Each entry is a run of the inked lines, and one of several lines gets a new kind.
    edges = np.concatenate([[0], np.flatnonzero(opens[of_inked[1:]]) + 1, [len(inked)]])
    of_entry, longer = of_inked[edges[:-1]], dict[bytes, int]()
    for n in np.flatnonzero(np.diff(edges) > 1).tolist():
        own = of_inked[edges[n] : edges[n + 1]].tobytes()
        of_entry[n] = longer.setdefault(own, len(samples) + len(longer))
    return _Entries(offsets, np.append(inked[edges[:-1]], len(offsets) - 1), of_entry)


class Log(Document):
    """Its chunks are the first entry of each kind.

    Entries that have one of `values`, such as an id or a time from a question, are kinds apart.
    """

    def __init__(self, whole: Document, values: Sequence[str] = ()) -> None:
        self._folding = folding = _folding(whole, values)
        extracted = Extracted(whole.text, gaps=whole.gaps, parts=folding.parts, form="log")
        super().__init__(folding.digest, extracted)
        self._whole = whole

    @property
    def whole(self) -> Document:
        """The log with all its entries."""
        return self._whole

    def repeats_at(self, offset: int) -> Repeats | None:
        """Of the entry that holds a character."""
        number = self._folding.starts.searchsorted(offset, "right") - 1
        total = int(self._folding.counts[number])
        return Repeats(total, int(self._folding.last_lines[number])) if total > 1 else None

    def line_at(self, offset: int) -> int:
        """As the whole log has counted them."""
        return self._whole.line_at(offset)

    def _cut(self) -> NDArray[np.int64]:
        return self._folding.bounds


@per_document
def _foldings(_: Document) -> dict[tuple[str, ...], _Folding]:
    return {}


def _folding(document: Document, values: Sequence[str]) -> _Folding:
    variable, known = line_kinds(document).variable, _foldings(document)
    varying = tuple(
        value
        for value in values
        if re.search(r"\d", value) or variable.intersection(re.findall(r"[^\W_]+", value.lower()))
    )
    if not (folding := known.get(varying)):
        if len(known) >= _RECENT:
            known.clear()
        folding = known[varying] = _folded(document, _told_apart(document, varying))
    return folding


def _folded(document: Document, kinds: Numbers) -> _Folding:
    entries, text, each = _entries(document), document.text, tally(kinds)
    order = np.argsort(each.firsts)[: np.count_nonzero(each.counts)]
    counts, firsts, lasts = (column[order] for column in each)
    spans = entries.offsets[entries.first_lines[np.column_stack([firsts, firsts + 1])]]
    chunks = [[*_chunks(text, *span)] for span in cancellable(spans.tolist())]
    return _Folding(
        key(document.digest, firsts.tolist(), counts.tolist()).hex(),
        spans[:, 0],
        counts,
        entries.first_lines[lasts] + 1,
        np.array([chunk for own in chunks for chunk in own], np.int64),
        tuple(_part(text, own[0][0], own[-1][1]) for own in chunks if own[1:]),
    )


def _told_apart(document: Document, values: Sequence[str]) -> Numbers:
    """Each entry's kind, where those that have different ones of the values differ."""
    entries = _entries(document)
    kinds = entries.kinds.copy() if values else entries.kinds
    for value in values:
        lines = Pattern.of_value(value).lines(blocks_of(document))
        own = entries.first_lines.searchsorted(lines, "right") - 1
        kinds[own] = kinds.max() + 1 + np.unique(kinds[own], return_inverse=True)[1]
    return kinds


def _chunks(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for low, high in pairwise(cuts(text[start:end], "log")):
        if not text[start + low : start + high].isspace():
            yield start + low, start + high


def _part(text: str, start: int, end: int) -> Part:
    head = clip(text[start : start + _HEAD], _HEAD).partition("\n")[0]
    return Part("entry", start, start + len(head), end, "", head)

"""Cut text at natural ends, in a way that an edit disturbs only nearby."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from zlib import crc32

from periscope.documents.extracted import Form, Part

# A chunk is at most this many UTF-8 bytes, so that any chunk can be returned as a passage, and
# about 600 on average: the size at which word matching and the cross-encoder did best.
MAX_BYTES = 900
_SHORTEST = 0.4  # of the longest; a wide range lets cuts fall back into step soon after an edit
_SCRAP = 150  # characters of code, about four lines: too few for a chunk, if there is a choice
_MIN_SENTENCE = 40  # characters; a shorter one says too little alone and joins the next

_SENTENCE_END = r"""(?:[.!?](?<!\b[A-Z]\.)(?<!\b[MD][rs]\.)(?<!\bMrs\.)(?<!\bSt\.)["'”’)\]]*"""
_SENTENCE = re.compile(_SENTENCE_END + r"\s+(?![a-z\s])|[。！？؟।۔][”’」』）]*\s*)")
_PARAGRAPH = re.compile(r"\n(?:[ \t]*\n)+")
_LINE = re.compile(r"\n")
# The start of a log line, a list item or a table row, which hard-wrapped prose seldom has.
_RECORD = r"\n(?=[\d\[{|*#-]|[A-Z]{3}|[A-Z][a-z]{2} [ \d]\d|[^\s,]{1,40}[,\t]\S)"
_CLAUSE = re.compile(r"[;:,.]\s+|[；，、]")
_WORD = re.compile(r"\s+")

# In JSON a quote inside a string is escaped, so a comma before a bare one is between values.
_OBJECT = re.compile(r'\n(?=\{)|[}\]], ?\n?(?=\s*+[{\[]\s*+["\d\[{-])')
_VALUE = re.compile(r'\n|(?:(?<!\\)"|[\d}\]]|true|false|null), ?(?="(?![,:}\]])|[{\[]")')
_ROW = re.compile(r"^.* \|(?: .*|$)", re.M)

# Places to cut, best first. A cut falls at the end of a match.
_WHOLE_LINE = re.compile(_SENTENCE_END + r"[ \t]*\n)|" + _RECORD)
_PROSE = (_PARAGRAPH, _WHOLE_LINE, _SENTENCE, _LINE, _CLAUSE, _WORD)
_PLACES = dict.fromkeys(("code", "log"), (_PARAGRAPH, _LINE, _CLAUSE, _WORD))
# A record that fits a chunk is not cut, even if that leaves the chunk before it short.
_RECORDS = {"json": (_OBJECT, _VALUE)}
_ANY_END = re.compile(f"{_PARAGRAPH.pattern}|{_SENTENCE.pattern}|{_RECORD}")


def cuts(text: str, form: Form = "prose", allowed: Callable[[int], bool] = bool) -> Iterator[int]:
    """Yield 0 and the end of each chunk, where possible at offsets that are `allowed`."""
    records, places = _RECORDS.get(form, ()), _PLACES.get(form, _PROSE)

    def best(start: int, low: int, high: int) -> int:
        return (
            _best_cut(text, low, high, records[:1], allowed)
            or _best_cut(text, start + 1, high, records, allowed, key=int)
            or _best_cut(text, low, high, places, allowed)
            or _best_cut(text, start + 1, high, [_LINE], allowed, key=int)
            or _best_cut(text, low, high, places, bool)
        )

    return _in_turn(text, best)


def code_cuts(text: str, definitions: Sequence[Part]) -> Iterator[int]:
    """Yield 0 and the end of each chunk, where possible at the start of an outer definition."""
    layout, places = _CodeLayout(text, definitions), _PLACES["code"]

    def best(start: int, low: int, high: int) -> int:
        return (
            layout.best_start(low, high)
            or layout.best_start(start + _SCRAP, low)
            or _best_cut(text, low, high, [_PARAGRAPH, _LINE], layout.is_good_cut)
            or layout.best_start(start + 1, low)
            or _best_cut(text, start, high, [_LINE], layout.allows_cut, key=int)
            or _best_cut(text, low, high, places, layout.allows_cut)
        )

    return _in_turn(text, best)


def _in_turn(text: str, best: Callable[[int, int, int], int]) -> Iterator[int]:
    """`best` takes a chunk's start and its usual shortest and longest ends, and gives one or 0."""
    start = 0
    yield start
    while start < len(text):
        high = start + len(clip(text[start : start + MAX_BYTES], MAX_BYTES))
        low = start + int((high - start) * _SHORTEST)
        start = high if high == len(text) else best(start, low, high) or high
        yield start


class _CodeLayout:
    """Where a text's definitions start, and which stretches of it are kept whole."""

    def __init__(self, text: str, definitions: Sequence[Part]) -> None:
        self._starts: list[int] = []
        self._ranks: list[tuple[int, int]] = []
        self._wholes: list[int] = []  # the start and the end of each, in turn
        self._long_ends: list[int] = []
        around: list[int] = []
        for part in definitions:
            if self._wholes and part.start < self._wholes[-1]:
                continue
            around = [end for end in around if end > part.start]
            self._starts.append(part.start)
            # Of equally deep ones the content decides, as in `_best_cut`.
            self._ranks.append((-len(around), crc32(part.head.encode())))
            if _fits(text, part.start, part.end):
                self._wholes += part.start, part.end
                continue
            around.append(part.end)
            self._long_ends.append(part.end)
            if _fits(text, part.start, part.body):
                self._wholes += part.start, part.body
            else:  # of a long doc comment, the last lines stay with the signature
                self._wholes += max(part.body - len(part.head) - _SCRAP, part.start), part.body
        self._long_ends.sort()

    def best_start(self, low: int, high: int) -> int:
        """The start of an outermost definition from `low` to `high`, or else 0."""
        numbers = range(bisect_left(self._starts, low), bisect_right(self._starts, high))
        return self._starts[max(numbers, key=self._ranks.__getitem__)] if numbers else 0

    def allows_cut(self, offset: int) -> bool:
        """Whether a cut leaves short definitions whole, and signatures with their comments."""
        number = bisect_left(self._wholes, offset)
        return number % 2 == 0 or self._wholes[number] == offset

    def is_good_cut(self, offset: int) -> bool:
        """Whether it is allowed, and leaves more than a scrap of a long definition."""
        number = bisect_right(self._long_ends, offset)
        leaves_scrap = number < len(self._long_ends) and self._long_ends[number] < offset + _SCRAP
        return not leaves_scrap and self.allows_cut(offset)


def _fits(text: str, start: int, end: int) -> bool:
    return end - start <= MAX_BYTES and len(text[start:end].encode()) <= MAX_BYTES


def _best_cut(
    text: str,
    low: int,
    high: int,
    places: Sequence[re.Pattern[str]],
    allowed: Callable[[int], bool],
    key: Callable[[int], int] | None = None,
) -> int:
    """Of the best kind of place that there is, the one with the highest key; or else 0."""

    def by_content(end: int) -> int:
        # Among equally good places the text around each decides, not its offset: that is what lets
        # the chunks after an edit, and their cached probes, stay as they were.
        return crc32("".join(text[end : end + 24].split()).encode())

    for place in places:
        ends = (match.end() for match in place.finditer(text, low, high))
        if best := max(filter(allowed, ends), key=key or by_content, default=0):
            return best
    return 0


def clip(text: str, size: int) -> str:
    """The longest start of `text` that is at most `size` UTF-8 bytes."""
    return text.encode()[:size].decode(errors="ignore")


def sentences(text: str) -> list[tuple[int, int]]:
    """The ranges of the sentences of a chunk, which together cover it. A row counts as one."""
    ends = {match.end() for match in _ANY_END.finditer(text)}
    for row in _ROW.finditer(text) if " |" in text else ():
        ends -= set(range(row.start() + 1, row.end() + 1))
        if not text.startswith("\n", row.end() + 1):
            ends.add(row.end() + 1)
    bounds = [0]
    for end in sorted(ends):
        if end - bounds[-1] >= _MIN_SENTENCE and len(text) - end >= _MIN_SENTENCE / 2:
            bounds.append(end)
    return list(zip(bounds, [*bounds[1:], len(text)], strict=True))

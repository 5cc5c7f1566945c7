"""The kinds of a log's lines: those of one kind differ only in times, numbers, ids and names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
import re2
from numpy.typing import NDArray

from periscope.cancelling import cancellable, checkpoint
from periscope.documents import severity
from periscope.documents.lines import Block, Numbers

# A status says what happened, so its digits count as a word does.
_STATUS = re2.compile(
    rb'(?i:(?:status|code|exit(?:ed with)?|errno|signal|\brc|returned|"level"|HTTP(?:/[\d.]+)?)'
    rb'"?[ :=(]+|(?:errors|fail(?:ed|ures?))"?[:=] ?)["-]?\d{1,5}\b'
    rb"|(?:GET|POST|PUT|PATCH|DELETE) \S+ (?:-> )?[1-5]\d\d\b|\b[A-Z]{3}-\d{4,5}:"
)
_HEX_LETTERS = 12  # in a row, within an id. One id in 100,000 has more.
_DATES = "Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|[AP]M"
# In a line whose numbers are all 0 by now.
_VALUE = re.compile(
    rf"""
      \b(?:{_DATES})\b
    | \[(?!(?i:info|debug|warn|error))[^][]++\](?=\ +(?:[A-Z]{{4,5}}\ +)?\w++\.\w++\.\w)  # a thread
    | (?<![\w.-])(?=[\w-]{{,63}}0)[\w-]++(?:\.[^\W\d][\w-]*+){{2,}}    # a numbered host
    | (?<![^\W_])[^\W_0]*+0[^\W_]++ | \b[A-Z]{{1,4}}-0               # an id, or a number's unit
    | (?<![\w.+-])[\w.+-]++@[\w.-]++                                 # someone's address
    | (?<=0\ )"[^"]*+"\ "[^"]*+"                                     # a referrer and a browser
    | (?<=\ for\ )[\w.@-]++(?=\ from\ 0)                             # who logs in
    """,
    re.VERBOSE,
)
_NAMED = re.compile(
    r"((?:user|username|customer|tenant|account|client|host|node|pod|email|_id|Id|ID)(?:=|\": ?)"
    r"|(?:nvalid|for) user |[?&]\w++=)"
    r'(?:"[^"]*+"|[\w.@+-]++)'
)
_VALUES = re.compile(r"(?:\b[a-f]{8}(?=-))?-?0(?:[-+.,:/_ ]++0|-[a-f]{4,}\b)*+(?: [KMGT]i?B\b)?")
_TOKEN = re.compile(r"^\s|[\w/][\w./@%-]*+|\S")
_WORD = re.compile(r"[^\W\d_]++")

# A word is a variable part if lines that are otherwise the same have more words in its place than
# a program has states, or than it has events. Where a name is to be expected, the first will do.
_STATES, _EVENTS = 8, 100
_BEFORE_A_NAME = frozenset("user User for by host client account".split())
_NAME = re.compile(r"[0/@]|\..*\.")
_PAST_TENSE = re.compile(r"[a-z]{3}ed\b")

Shape = tuple[str, ...]


class Shapes(NamedTuple):
    """What a run of lines tells by itself. A shape is a line's words, with a 0 for each value."""

    of_line: NDArray[np.unsignedinteger]
    examples: list[str]
    """For each shape, its first line without numbers and then its words, a line for each."""
    variable: list[str]
    """The words that only some lines of a shape have."""


@dataclass(frozen=True)
class Kinds:
    """Kinds are numbered in the order in which they first occur."""

    of_line: Numbers
    variable: frozenset[str]
    """The words, in lower case, that only some lines of a kind have."""
    letters: str
    """All the words of all the lines, in lower case, but for the letters in numbers."""

    def may_have(self, word: str) -> bool:
        """False only if no line has it, in any case and even within a longer one."""
        is_plain = word.isascii() and word.isalpha()
        return not is_plain or word.lower().strip("abcdef") in self.letters


def shape_of(line: str) -> Shape:
    """Of a line without its numbers."""
    line = _NAMED.sub(r"\g<1>0", line.replace("\xa0", " "))
    return tuple(_TOKEN.findall(_VALUES.sub("0", _VALUE.sub("0", line))))


def of(blocks: Iterable[Block], shaped: Callable[[str], Shape] = shape_of) -> Shapes:
    """Only the lines that differ once their numbers are gone are looked into."""
    numbers: dict[bytes, int] = defaultdict(count().__next__)
    of_line = [
        np.fromiter(map(numbers.__getitem__, _without_numbers(block.data)), np.intp)
        for block in cancellable(blocks)
    ]
    lines = [line.decode() for line in numbers]
    by_shape = _grouped(map(shaped, cancellable(lines)))
    number, variable = _numbered(by_shape.values(), lines)
    examples = ["\n".join((lines[own[0]], *words)) for words, own in by_shape.items()]
    compact = number.astype(np.min_scalar_type(len(examples)))
    return Shapes(compact[np.concatenate([np.empty(0, np.intp), *of_line])], examples, [*variable])


def kinds(runs: Iterable[Shapes]) -> Kinds:
    """Of every line of a log, from the shapes of its runs of lines."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    own = [(run, [*map(numbers.__getitem__, run.examples)]) for run in runs]
    examples = [example.split("\n") for example in numbers]
    lines = [example[0] for example in examples]
    by_shape = _grouped(tuple(example[1:]) for example in examples)
    groups = (sorted(n for each in alike for n in by_shape[each]) for alike in _alike(by_shape))
    kind, variable = _numbered(ordered := sorted(groups), lines)
    variable.update(*(run.variable for run, _ in own))
    of_line = np.concatenate([kind[numbered][run.of_line] for run, numbered in own])
    letters = "\n".join((*(lines[group[0]] for group in ordered), *variable)).lower()
    return Kinds(of_line, frozenset(map(str.lower, variable)), letters)


def _grouped(shapes: Iterable[Shape]) -> dict[Shape, list[int]]:
    """Where each occurs."""
    places = defaultdict(list)
    for number, shape in enumerate(shapes):
        places[shape].append(number)
    return places


def _numbered(groups: Iterable[list[int]], lines: Sequence[str]) -> tuple[Numbers, set[str]]:
    """Each line's group, and the words that only some lines of a group have."""
    of_line, variable = np.empty(len(lines), np.intp), set[str]()
    for number, group in enumerate(cancellable(groups)):
        of_line[group] = number
        first = set(_WORD.findall(lines[group[0]]))
        variable.update(*(first.symmetric_difference(_WORD.findall(lines[n])) for n in group[1:]))
    return of_line, variable


def _without_numbers(data: bytes) -> list[bytes]:
    """The lines, with a 0 for each number, hexadecimal or not."""
    raw = _with_statuses_spelt(data)
    in_number, is_hex = _within(raw, "0", "9"), _within(raw, "a", "f") | _within(raw, "A", "F")
    for _ in range(_HEX_LETTERS):
        in_number[1:] |= in_number[:-1] & is_hex[1:]
        in_number[:-1] |= in_number[1:] & is_hex[:-1]
    # A number's first character becomes 0 and the rest 1, as deleting one byte value is quick.
    raw -= (raw - ord("0")) * in_number
    raw[1:] += in_number[1:] & in_number[:-1]
    return raw.tobytes().translate(None, b"1").removesuffix(b"\n").split(b"\n")


def _with_statuses_spelt(data: bytes) -> NDArray[np.uint8]:
    """With the letters g to p for the digits of each status, so that it is taken for a word."""
    raw = np.frombuffer(data, np.uint8).copy()
    places = np.array([status.end() - 1 for status in _STATUS.finditer(data)], np.intp)
    places -= raw[places] == ord(":")
    while len(places := places[_within(raw[places], "0", "9")]):
        raw[places] += ord("g") - ord("0")
        places -= 1
    return raw


def _within(raw: NDArray[np.uint8], first: str, last: str) -> NDArray[np.bool_]:
    return (raw >= ord(first)) & (raw <= ord(last))


def _alike(shapes: Iterable[Shape]) -> Iterator[list[Shape]]:
    """Groups of shapes that differ only in places where many words occur."""
    by_length = defaultdict(list)
    for shape in shapes:
        by_length[len(shape)].append(shape)
    waiting = [*by_length.values()]
    while waiting:
        groups = [group := waiting.pop()]
        for place in range(len(group[0]) if group[1:] else 0):
            checkpoint()
            groups = [part for each in groups for part in _divided(each, place)]
        # A place that had many words in a whole group may have few in a part of it.
        if groups[1:]:
            waiting += groups
        else:
            yield group


def _divided(group: list[Shape], place: int) -> Sequence[list[Shape]]:
    """By the word in one place, unless it is a variable part."""
    by_word = defaultdict(list)
    for shape in group:
        by_word[shape[place]].append(shape)
    if len(by_word) <= _STATES:
        return [*by_word.values()]
    variable = [word for word in by_word if not severity.TROUBLE.search(word)]
    if len(variable) <= _EVENTS:
        named = place > 0 and group[0][place - 1] in _BEFORE_A_NAME
        names = (word for word in variable if named or _NAME.search(word))
        variable = [word for word in names if not _PAST_TENSE.search(word)]
    if len(variable) <= _STATES:
        return [*by_word.values()]
    return [[shape for word in variable for shape in by_word.pop(word)], *by_word.values()]

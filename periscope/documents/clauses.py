"""Numbered clauses, which contracts have in any format and seldom mark as headings."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from periscope.cancelling import cancellable
from periscope.documents.extracted import Part
from periscope.documents.tidying import label

DIVISION = r"(?i:section|article|clause|paragraph|exhibit|schedule|annex|appendix)"
NUMBER = r"(?:\d{1,3}(?:\.\d{1,3}){0,4}|[IVX]{1,6}|[A-Z])\b"

_LOOK_BACK = 40  # characters
_CITING = re.compile(rf"(?:{DIVISION}|(?i:figure|fig\.|table|page|note))s?\s?\Z")
_IN_A_LINE = re.compile(r"(?:.|[\s,][a-z]+\n)\Z")  # or in a sentence that is wrapped
_WORD = r"[A-Z][\w'’/&-]*+"
_TITLE = rf"{_WORD}(?:[,;]? {{1,3}}(?:(?:[a-z]{{2,4}}|&) ){{0,2}}{_WORD}){{0,11}}"
_CLAUSE = re.compile(
    r"(?=[\dACEPS])(?<!\S)"
    rf"(?P<label>(?P<word>{DIVISION}s? {{1,3}})?(?P<number>(?(word){NUMBER}|\d{{1,3}}(?:\.\d\d?)*))"
    r"(?(word)[.:]?|(?:\.|(?<=\.\d)|(?<=\.\d\d))))"
    r"(?=\s{1,40}(?:[-–—] +)?[A-Z\"“(])"
    rf"(?:\s+(?:[-–—] +)?{_TITLE}(?:[.:](?=\s)|(?= *$)))?\s*",
    re.M,
)


def with_clauses(text: str, parts: Sequence[Part]) -> list[Part]:
    """The parts, and the clauses that are not among them. A clause ends at any heading."""
    starts = [part.start for part in parts if part.kind == "heading"]
    ends = [*starts, len(text)]
    taken = sorted((part.start, part.end if part.kind == "table" else part.body) for part in parts)

    def is_free(offset: int) -> bool:
        before = bisect_right(taken, (offset, len(text)))
        return not before or taken[before - 1][1] <= offset

    own = (
        clause._replace(end=min(clause.end, ends[bisect_right(starts, clause.start)]))
        for clause in _clauses(text)
        if is_free(clause.start)
    )
    return sorted([*parts, *own], key=lambda part: (part.start, -part.end))


def _clauses(text: str) -> Iterator[Part]:
    """Each runs to the next in the count that is not under it, as 5.2 is under 5."""
    still_open: list[tuple[list[int], Part]] = []
    last: list[int] = []
    in_list = False  # whether the clause before the open one was a mere title
    for match, numbers in _counted(text):
        start = match.start()
        goes_on, last = bool(match["word"]) or numbers > last, numbers
        was_in_list = in_list
        while still_open and not _is_under(numbers, still_open[-1][0]):
            clause = still_open.pop()[1]._replace(end=start)
            in_list = clause.body == start
            yield clause if goes_on else _as_the_last(text, clause, in_list=was_in_list)
        name = label(match[0]).rstrip(".:")
        still_open.append((numbers, Part("clause", start, match.end(), len(text), name)))
    yield from (_as_the_last(text, clause, in_list=in_list) for _, clause in still_open)


def _counted(text: str) -> Iterator[tuple[re.Match[str], list[int]]]:
    """The labels that are in a count with the one before or after, or that say what they are."""
    found: list[tuple[re.Match[str], list[int]]] = []
    for match in cancellable(_CLAUSE.finditer(text)):
        numbers = [int(n) for n in match["number"].split(".") if n.isdigit() and int(n)]
        before = text[max(match.start() - _LOOK_BACK, 0) : match.start()].rstrip(" \t")
        # Text taken from a web page runs its clauses together. There, only the count tells them.
        is_next = not match["word"] and _is_next(found[-1][1] if found else [], numbers)
        if not _IN_A_LINE.search(before) or (is_next and not _CITING.search(before)):
            found.append((match, numbers))
    for n, (match, numbers) in enumerate(found):
        around = (own for _, own in found[max(n - 1, 0) : n + 2])
        if match["word"] or any(_is_next(*pair) for pair in pairwise(around)):
            yield match, numbers


def _as_the_last(text: str, clause: Part, *, in_list: bool) -> Part:
    """The last item of a list ends with its paragraph, unless it is a title over more."""
    if not in_list and "\n" in text[clause.start : clause.body]:
        return clause
    end = text.find("\n\n", clause.start, clause.end)
    return clause if end < 0 else clause._replace(body=min(clause.body, end), end=end)


def _is_under(numbers: list[int], outer: list[int]) -> bool:
    """5.2 is under 5, and under Article V, whose number is not read."""
    return len(numbers) > max(len(outer), 1) and numbers[: len(outer)] == outer


def _is_next(last: list[int], numbers: list[int]) -> bool:
    """After 5.2 come 5.2.1, 5.3, 6 and 6.1."""
    steps = ([*last[:n], number + 1] for n, number in enumerate([*last, 0]))
    return any(numbers in (step, [*step, 1]) for step in steps)

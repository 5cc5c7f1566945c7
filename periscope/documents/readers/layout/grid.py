"""A table's columns: where they lie, going by its body, and what its header calls them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from periscope.documents.readers.layout.lines import Line, Rule, Rules, Span
from periscope.documents.readers.tables import is_figure

_UNDER = 1.0  # ems below its baseline within which a rule underlines a name
_UNITS = re.compile(r"\(\S+ .*\)")  # such as "(in thousands)", centred over all the columns
_LONGEST = 70  # characters in a name over several columns
_OFF_CENTRE = 0.12  # of the length of a rule, for the name over it
_TOUCHING = 1.5  # points between two pieces of one rule


@dataclass
class _Column:
    left: float
    right: float
    rows: set[int] = field(default_factory=set)

    def distance(self, other: Span | _Column | Rule) -> float:
        """Below zero, by how much they overlap."""
        return max(self.left, other.left) - min(self.right, other.right)


class Grid:
    """`names` has one for each column. `title` is what the header says of all of them."""

    def __init__(self, body: Sequence[Line], header: Sequence[Line], rules: Rules) -> None:
        self.columns: list[_Column] = []
        # The fullest rows go first, so that a cell that spans columns finds them there.
        for number, line in sorted(enumerate(body), key=lambda row: -len(row[1])):
            for phrase in line if line[1:] or not self.columns else ():
                self._add(phrase, number)
        if header and self.columns:
            self._match(header)
        self.title = ""
        self.names = self._names(header, rules) if self.columns else []

    def fits(self, lines: Sequence[Line]) -> bool:
        """Whether each cell of other rows lies in a column of its own here, and most are used."""
        used: set[int] = set()
        for line in lines:
            places = [at for phrase in line[1:] for at in self._touched(phrase)]
            if not len(places) == len(set(places)) == len(line) - 1:
                return False
            used.update(places)
        return 2 * len(used) >= len(self.columns)

    def column(self, phrase: Span) -> int:
        """Words that span columns are in the first. A figure is in the one that it ends with."""
        places = self._places(phrase)
        if places[1:] and is_figure(phrase.text):
            return min(places, key=lambda n: abs(self.columns[n].right - phrase.right))
        return places[0]

    def cells(self, phrases: Line) -> list[str]:
        """Of one row."""
        cells = [""] * len(self.columns)
        for phrase in phrases:
            at = self.column(phrase)
            cells[at] = f"{cells[at]} {phrase.text}".strip()
        return cells

    def _touched(self, phrase: Span | Rule) -> list[int]:
        return [n for n, column in enumerate(self.columns) if column.distance(phrase) < 0]

    def _places(self, phrase: Span) -> list[int]:
        return self._touched(phrase) or [self._nearest(phrase)]

    def _nearest(self, phrase: Span) -> int:
        return min(range(len(self.columns)), key=lambda n: self.columns[n].distance(phrase))

    def _add(self, phrase: Span, row: int) -> None:
        touched = self._touched(phrase)
        if not touched or (
            is_figure(phrase.text) and all(row in self.columns[n].rows for n in touched)
        ):
            self.columns.append(_Column(phrase.left, phrase.right, {row}))
            self.columns.sort(key=lambda column: column.left)
        elif len(touched) == 1:
            self._widen(self.columns[touched[0]], _Column(phrase.left, phrase.right, {row}))

    def _widen(self, column: _Column, other: _Column) -> None:
        column.left, column.right = min(column.left, other.left), max(column.right, other.right)
        column.rows |= other.rows

    def _match(self, header: Sequence[Line]) -> None:
        """Keep a column that is named but blank, and join one whose cells only stand off centre."""
        lowest = max(reversed(header), key=len)
        for phrase in lowest:
            near = self._nearest(phrase)
            rivals = (
                other for other in lowest if other is not phrase and self._nearest(other) == near
            )
            distance = self.columns[near].distance
            if distance(phrase) > 0 and any(distance(other) < distance(phrase) for other in rivals):
                self._add(phrase, -1)
        named = [self.columns[n] for line in header for p in line for n in self._places(p)]
        for column in [c for c in self.columns[1:] if not any(c is other for other in named)]:
            at = self.columns.index(column)
            beside = min(
                self.columns[at - 1 : at] + self.columns[at + 1 : at + 2], key=column.distance
            )
            if not beside.rows & column.rows:
                self._widen(beside, self.columns.pop(at))

    def _names(self, header: Sequence[Line], rules: Rules) -> list[str]:
        """From the lowest line up, since what a name spans depends on the names below it."""
        names = [""] * len(self.columns)
        data, lower = list(range(1, len(names))), list[Span]()
        for line in reversed(header):
            if (
                _UNITS.fullmatch(line[-1].text)
                and [*map(self.column, line)].count(0) == len(line) - 1
            ):
                self.title, line = f"{line[-1].text} {self.title}".strip(), line[:-1]
            spans = self._spans(line, lower, names, rules) if line else []
            for phrase, spanned in zip(reversed(line), reversed(spans), strict=True):
                is_sentence = spanned[1:] and len(phrase.text) > _LONGEST
                if is_sentence or (spanned == data and data[1:] and all(names[1:])):
                    self.title = f"{phrase.text} {self.title}".strip()
                    continue
                for at in spanned:
                    names[at] = f"{phrase.text} {names[at]}".strip()
            lower = line
        return names

    def _spans(
        self, line: Line, lower: Line, below: Sequence[str], rules: Rules
    ) -> list[list[int]]:
        """The columns under each name: by drawn lines, by shares, or by where it stands."""
        if line[1:] and not any(below[1:]):
            return [[self._nearest(phrase)] for phrase in line]
        spans = [self._places(phrase) for phrase in line]
        if spans[0][0] == 0 and line[0].left < (self.columns[0].left + self.columns[0].right) / 2:
            spans[0] = [0]
        names = [n for n, span in enumerate(spans) if span != [0]] if any(below[1:]) else []
        found = {n: share for n in names if (share := self._by_lines(line[n], line, below, rules))}
        repeat = names[1:] and all(below[1:]) and len(set(below[1:])) < len(below) - 1
        if repeat and not any(share[1:] for share in found.values()):
            shares = self._shares([line[n] for n in names], range(1, len(below)), below)
            # The middle of an even share is between columns. A name right over one only wraps.
            wraps = any(abs(line[names[0]].middle - p.middle) < p.size / 2 for p in lower)
            if shares and (len(shares[0]) % 2 or not wraps):
                found = dict(zip(names, shares, strict=True))
        return [found.get(n, span) for n, span in enumerate(spans)]

    def _by_lines(self, phrase: Span, line: Line, below: Sequence[str], rules: Rules) -> list[int]:
        """The columns between a name's walls, or over its rule. Neighbours may share a rule."""
        for stretch in filter(None, (_walled(phrase, rules), _underline(phrase, rules))):
            names = [other for other in line if stretch.left < other.middle < stretch.right]
            middles = ((column.left + column.right) / 2 for column in self.columns)
            inside = [at for at, x in enumerate(middles) if at and stretch.left < x < stretch.right]
            if not inside:
                continue
            if names[1:] and (shares := self._shares(names, inside, below)):
                return shares[names.index(phrase)]
            if not names[1:] and _is_over(phrase, stretch):
                return inside
        return []

    def _shares(self, names: Line, columns: Sequence[int], below: Sequence[str]) -> list[list[int]]:
        """These columns divided among the names; or nothing, if the page does not show how."""
        even = self._even_shares(names, columns)
        is_regular = len({tuple(below[at] for at in share) for share in even}) == 1
        if even and (is_regular or len(names) == len(columns)):
            return even
        are_alike = len({name.text for name in names}) == 1  # then they tell no columns apart
        return [] if are_alike else self._centred_shares(names, columns)

    def _even_shares(self, names: Line, columns: Sequence[int]) -> list[list[int]]:
        """As many for each name, if each then stands over its own."""
        size, odd = divmod(len(columns), len(names))
        shares = [[*columns[size * n : size * (n + 1)]] for n in range(len(names))]
        places = (self._places(name) for name in names)
        fit = all(set(place) <= set(share) for place, share in zip(places, shares, strict=True))
        return shares if fit and not odd else []

    def _centred_shares(self, names: Line, columns: Sequence[int]) -> list[list[int]]:
        """From the left, as many for each name as put it in their middle, if none is left over."""
        shares, rest = [], [*columns]
        for name in names:
            middles = [(self.columns[rest[0]].left + self.columns[at].right) / 2 for at in rest]
            sizes = [n for n, x in enumerate(middles, 1) if abs(x - name.middle) < name.size]
            if len(sizes) != 1:
                return []
            shares.append(rest[: sizes[0]])
            del rest[: sizes[0]]
        # A name right over the first or last column may be flush with a wider share.
        return shares if not rest and shares[0][1:] and shares[-1][1:] else []


def _is_over(phrase: Span, stretch: Rule) -> bool:
    """Whether it is in the middle of a stretch, or at one of its ends."""
    off_centre = abs(phrase.middle - (stretch.left + stretch.right) / 2)
    is_flush = min(abs(phrase.left - stretch.left), abs(phrase.right - stretch.right)) < phrase.size
    return is_flush or off_centre < _OFF_CENTRE * (stretch.right - stretch.left)


def _underline(phrase: Span, rules: Rules) -> Rule | None:
    """The rule under a phrase, with its pieces joined."""
    whole: list[Rule] = []
    for rule in sorted(rules.between(phrase.y, phrase.y + _UNDER * phrase.size)):
        if whole and rule.left <= whole[-1].right + _TOUCHING:
            whole[-1] = whole[-1]._replace(right=max(rule.right, whole[-1].right))
        else:
            whole.append(rule)
    return next((rule for rule in whole if rule.left < phrase.middle < rule.right), None)


def _walled(phrase: Span, rules: Rules) -> Rule | None:
    """From the nearest wall on its left to the nearest on its right."""
    beside = [w.x for w in rules.walls if w.top < phrase.y - phrase.size / 3 < w.bottom]
    left, right = [x for x in beside if x < phrase.middle], [x for x in beside if x > phrase.middle]
    return Rule(max(left), min(right), phrase.y) if left and right else None

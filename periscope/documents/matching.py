"""The lines of a document that have a text or match a regular expression, in linear time."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import re2

from periscope.documents.document import Document
from periscope.documents.lines import Block, Numbers
from periscope.documents.scanner import Scanner
from periscope.errors import InputError

_MAX_MEMORY = 1 << 25  # bytes, for a compiled pattern
_SECONDS = 2  # for one line, where the engine that knows all alphabets has to decide
_MAX_PROGRAM = 300  # RE2's instructions
_MAY_CROSS_LINES = re.compile(r"\\[^dwbBS\W]|\[[\^:]|\(\?\w*s|[\x00-\x1f]")
_ABOUT_WORDS = re.compile(r"(?<!\\)(?:\\\\)*\\[wWbB]")
_NOT_ASCII = re2.compile(rb"[^\x00-\x7f].*")
# What a typesetter makes of a character.
_TYPESET = {"'": "['‘’]", '"': '["“”]', "-": r"[-‐‑–]\n?", " ": r"[\s\p{Zs}]+"}
_AS_TYPED = str.maketrans("‘’“”‐‑–", "''\"\"---")


class Pattern:
    """It matches within one line, as grep's does."""

    def __init__(self, text: str, *, regex: bool = False, match_case: bool = False) -> None:
        if "\n" in text or (regex and re.search(r"(?<![\\^])\\n", text)):
            raise InputError("The pattern has a line break, but lines are matched one by one.")
        self._text, self._is_regex, self._match_case = text, regex, match_case
        self._source = text if regex else "|".join(map(re2.escape, _spellings(text)))
        self._exact = self._compiled(self._source)
        self._to_line_end = self._compiled(f"(?:{self._source}).*", never_capture=True)
        self.group = min(self._exact.groupindex.values(), default=0)
        """The number of its first named group, or 0."""

    @classmethod
    def of_value(cls, value: str) -> Self:
        """For an id, a name or a time, where it is not a piece of a longer one."""
        escaped = " +".join(re2.escape(word) for word in value.split())
        before, after = r"(?:^|[^\pL\pN.,]|\D[.,]|\dT)", r"(?:T\d|(?:Z|m?s)?(?:$|[^\pL\pN]))"
        return cls(before + escaped + after, regex=True)

    def lines(self, blocks: Sequence[Block], check: Callable[[], None] = lambda: None) -> Numbers:
        """Those that match, counted from 0. `check` is called often, and may raise to cancel."""
        found = [np.empty(0, np.intp)]
        for block in blocks:
            check()
            found.append(self._lines(block))
        return np.concatenate(found)

    def typeset(self, document: Document) -> list[tuple[int, int]]:
        """Where plain text occurs with any spacing, line breaks and style of quotation marks."""
        if self._typeset is None:
            return []
        return [match.span() for match in self._typeset.finditer(document.text)]

    def matches(self, line: str) -> Iterator[Any]:
        """Those in one line."""
        if line.isascii() or self._any_alphabet is None:
            yield from self._exact.finditer(line)
            return
        try:
            yield from self._any_alphabet.finditer(line, timeout=_SECONDS)
        except TimeoutError:
            raise InputError(
                r"The pattern takes too long on this text. Simplify it, or write \pL for \w."
            ) from None

    def _lines(self, block: Block) -> Numbers:
        data, doubtful = block.data, list[int]()
        if (places := self._scanner.ends(data) if self._scanner else None) is None:
            places = [match.start() for match in self._to_line_end.finditer(data)]
            if places and places[-1] == len(data) and data.endswith(b"\n"):
                places.pop()  # no line follows the last line feed
        elif self._is_regex and _MAY_CROSS_LINES.search(self._text):
            doubtful += places
        if self._any_alphabet and not data.isascii():
            doubtful += (match.start() for match in _NOT_ASCII.finditer(data))
        lines = block.lines_at(places)
        if not doubtful:
            return lines
        unsure = block.lines_at(doubtful)
        matching = [any(self.matches(block.text(line))) for line in unsure.tolist()]
        return np.union1d(np.setdiff1d(lines, unsure), unsure[matching])

    @cached_property
    def _scanner(self) -> Scanner | None:
        """It takes long to compile a large pattern, and knows the capitals of a to z only."""
        if self._exact.programsize > _MAX_PROGRAM or not self._text.isascii():
            return None
        return Scanner.of(self._source, match_case=self._match_case)

    @cached_property
    def _typeset(self) -> Any:
        typed = re.sub(r"\s+", " ", self._text.translate(_AS_TYPED))
        if self._is_regex or not _TYPESET.keys() & typed:
            return None
        forms = ("".join(_TYPESET.get(c) or re2.escape(c) for c in x) for x in _spellings(typed))
        return self._compiled("|".join(forms), never_nl=False)

    @cached_property
    def _any_alphabet(self) -> Any:
        r"""To RE2, `\w` and `\b` know only the letters a to z. None if the pattern has neither."""
        if not (self._is_regex and _ABOUT_WORDS.search(self._text)):
            return None
        import regex

        try:
            return regex.compile(self._text, 0 if self._match_case else regex.I)
        except regex.error as error:
            raise _refusal(str(error)) from error

    def _compiled(self, source: str, **settings: bool) -> Any:
        options = re2.Options()
        options.case_sensitive, options.never_nl = self._match_case, True
        options.log_errors, options.max_mem = False, _MAX_MEMORY
        for name, value in settings.items():
            setattr(options, name, value)
        try:
            return re2.compile(f"(?m){source}", options)
        except re2.error as error:
            raise _refusal(error.args[0].decode(errors="replace").replace("(?m)", "")) from error


def _spellings(text: str) -> list[str]:
    """An accent may be a character of its own."""
    return [*{text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)}]


def _refusal(reason: str) -> InputError:
    return InputError(
        f"The pattern is not a valid regular expression: {reason[:200]}. The syntax is RE2's, "
        "without lookaround or backreferences. For plain text, leave `regex` off."
    )

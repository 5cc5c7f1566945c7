"""The lines of a document that have a text or match a regular expression, in linear time."""

import re
import time
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import re2

from periscope.cancelling import cancellable
from periscope.documents.document import Document
from periscope.documents.lines import Block, Numbers
from periscope.documents.scanner import Scanner
from periscope.errors import InputError

_MAX_MEMORY = 1 << 25  # bytes, for a compiled pattern
_SECONDS = 2  # for all the matches in one line
_MAX_PROGRAM = 300  # RE2's instructions
_LINE_ENDS = {r"\A": "^", r"\z": "$"}
# An escape such as \s, a negated or named class, the flag s, or a control code.
_MAY_MATCH_LINE_FEED = re.compile(r"\\[^dwbBS\W]|\[[\^:]|\(\?\w*s|[\x00-\x1f]")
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
        if regex:  # each line is a text of its own
            text = re.sub(r"\\.", lambda mark: _LINE_ENDS.get(mark[0], mark[0]), text)
        self._may_cross_lines = regex and bool(_MAY_MATCH_LINE_FEED.search(text))
        self._text, self._is_regex, self._match_case = text, regex, match_case
        self._source = text if regex else "|".join(map(re2.escape, _spellings(text)))
        self._exact = self._compiled(self._source)
        self._to_line_end = self._compiled(f"(?:{self._source}).*", never_capture=True)
        self.groups = sorted(self._exact.groupindex.values())
        """The numbers of its named groups."""

    @classmethod
    def of_value(cls, value: str) -> Self:
        """For an id, a name or a time, where it is not a piece of a longer one."""
        before, after = r"(?:^|[^\pL\pN.,]|\D[.,]|\dT)", r"(?:T\d|(?:Z|m?s)?(?:$|[^\pL\pN]))"
        if value.isdigit():  # as in "job17", but not in a date, a time or an address
            before, after = r"(?:^|[^\d.,:/-]|\D[.,:/-])", r"(?:$|[^\d.,:/-]|[.,:/-](?:$|\D))"
        return cls(before + re2.escape(value) + after, regex=True)

    def lines(self, blocks: Sequence[Block]) -> Numbers:
        """Those that match, counted from 0."""
        return np.concatenate([np.empty(0, np.intp), *map(self._lines, cancellable(blocks))])

    def typeset(self, document: Document) -> list[tuple[int, int]]:
        """Where plain text occurs with any spacing, line breaks and style of quotation marks."""
        if self._typeset is None:
            return []
        return [match.span() for match in self._typeset.finditer(document.text)]

    def matches(self, line: str) -> Iterator[Any]:
        """Those in one line."""
        deadline = time.monotonic() + _SECONDS
        try:
            if not line.isascii() and self._any_alphabet:
                yield from self._any_alphabet.finditer(line, timeout=_SECONDS)
                return
            for match in self._exact.finditer(line):  # each may scan the rest of the line again
                yield match
                if time.monotonic() > deadline:
                    raise TimeoutError
        except TimeoutError:
            raise InputError("The pattern takes too long on one line. Simplify it.") from None

    def _lines(self, block: Block) -> Numbers:
        """Those that a scan finds; of which any that it may be wrong about are matched again."""
        if (ends := self._scanner.ends(block.data) if self._scanner else None) is None:
            found, doubtful = self._starts(block.data), []
        else:
            found, doubtful = ends, ends if self._may_cross_lines else []
        if not block.data.isascii() and self._any_alphabet:
            doubtful = [*doubtful, *(match.start() for match in _NOT_ASCII.finditer(block.data))]
        if not doubtful:
            return block.lines_at(found)
        unsure = block.lines_at(doubtful)
        matching = [any(self.matches(block.text(line))) for line in unsure.tolist()]
        return np.union1d(np.setdiff1d(block.lines_at(found), unsure), unsure[matching])

    def _starts(self, data: bytes) -> list[int]:
        """Of each line's first match. No line follows the last line feed."""
        last = len(data) - data.endswith(b"\n")
        return [at for match in self._to_line_end.finditer(data) if (at := match.start()) <= last]

    @cached_property
    def _scanner(self) -> Scanner | None:
        """It is slow to compile a large pattern, and knows the capitals of a to z only."""
        if self._exact.programsize > _MAX_PROGRAM or not self._text.isascii():
            return None
        if any(not match[0] for line in ("", "a b") for match in self._exact.finditer(line)):
            return None  # an empty match has no last byte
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
            raise InputError(
                rf"In text that is not ASCII, \w and \b need a plainer pattern: {error}."
            ) from error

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

"""Source code. Its definitions are found by a grammar if there is one, and else by a pattern."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.util import find_spec

from periscope.documents.extracted import Extracted
from periscope.documents.readers.code import pattern
from periscope.documents.readers.code.definitions import Definition, parts
from periscope.documents.readers.code.languages import LANGUAGES, language_of
from periscope.errors import UnreadableError

MAX_PARSED = 2_000_000  # characters; a tree takes some 50 times its text

Parse = Callable[[bytes, int], list[Definition]]
"""`syntax.read`, run in the worker: a grammar can crash."""


def outlined(plain: Extracted, suffix: str, parse: Parse) -> Extracted:
    """A plain text as code, in the language that its suffix tells."""
    found = _parsed(plain.text, suffix, parse)
    if found is None:
        found = pattern.definitions(plain.text)
    return replace(plain, parts=parts(plain.text, found), form="code")


def grammar(source: str, suffix: str) -> int | None:
    """The number in `LANGUAGES` of the one that parses it, if any does."""
    language = language_of(suffix, source) if len(source) <= MAX_PARSED else None
    return LANGUAGES.index(language) if language and language.module in installed() else None


def _parsed(source: str, suffix: str, parse: Parse) -> list[Definition] | None:
    if (number := grammar(source, suffix)) is None:
        return None
    try:
        return parse(source.encode(), number)
    except UnreadableError:
        return None


@cache
def installed() -> list[str]:
    """The modules of the grammars that are there."""
    return [language.module for language in LANGUAGES if find_spec(language.module)]

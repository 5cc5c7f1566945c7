"""Run tree-sitter within bounds. It is native code, and runs in this process."""

import re
import time
import warnings
from functools import cache
from importlib import import_module

import tree_sitter

from periscope.documents.readers.code.languages import Language

MAX_CHARACTERS = 2_000_000  # a tree takes some 50 times its text; larger files are generated
_PIECE = 1024  # bytes parsed between two looks at the clock
# Of processor time. Ordinary code takes 0.2 µs a byte; recovery from errors can be quadratic.
_SECONDS, _SECONDS_PER_BYTE = 0.25, 3e-6
# Python's scanner overruns its buffer, and ends the process, at about 500 levels of indentation.
_MAX_INDENTS = 250
_INDENT = re.compile(rb"\n((?:[ \t\f]++|\\\n)++)")
# Each unclosed `<` may begin a type or a comparison. Java's grammar takes 650 MB for 8,000 of
# them, in one step that cannot be interrupted.
_MAX_UNCLOSED = 500
_STATEMENT_END = re.compile(rb";|\n\n")


def parse(data: bytes, language: Language) -> tree_sitter.Tree | None:
    """None if the grammar is not installed, or the parse is unsafe or takes too long."""
    if (grammar := _grammar(language)) is None or _is_unsafe(data):
        return None
    deadline = time.thread_time() + _SECONDS + _SECONDS_PER_BYTE * len(data)
    is_given_up = False

    def piece(offset: int, _: tree_sitter.Point) -> bytes:
        nonlocal is_given_up
        is_given_up = is_given_up or time.thread_time() > deadline
        return b"" if is_given_up else data[offset : offset + _PIECE]

    tree = tree_sitter.Parser(grammar).parse(piece)
    return None if is_given_up else tree


def _is_unsafe(data: bytes) -> bool:
    statements = _STATEMENT_END.split(data) if data.count(b"<") > _MAX_UNCLOSED else []
    return len(set(_INDENT.findall(data))) > _MAX_INDENTS or any(
        each.count(b"<") - each.count(b">") > _MAX_UNCLOSED for each in statements
    )


@cache
def _grammar(language: Language) -> tree_sitter.Language | None:
    try:
        module = import_module(f"tree_sitter_{language.grammar}")
    except ImportError:
        return None
    # Some wheels give an address rather than a capsule, which works but is deprecated.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return tree_sitter.Language(getattr(module, language.entry)())

"""Run tree-sitter, for a limited time."""

import time
import warnings
from functools import cache
from importlib import import_module

import tree_sitter

from periscope.documents.readers.code.languages import Language
from periscope.errors import UnreadableError

_PIECE = 1024  # bytes parsed between two looks at the clock
# Of processor time. Ordinary code takes 0.2 µs a byte; recovery from errors can be quadratic.
_SECONDS, _SECONDS_PER_BYTE = 0.25, 3e-6


def parse(data: bytes, language: Language) -> tree_sitter.Tree:
    """The syntax tree. A parse that takes too long raises UnreadableError."""
    parser = tree_sitter.Parser(_grammar(language))
    deadline = time.thread_time() + _SECONDS + _SECONDS_PER_BYTE * len(data)
    is_given_up = False

    def piece(offset: int, _: tree_sitter.Point) -> bytes:
        nonlocal is_given_up
        is_given_up = is_given_up or time.thread_time() > deadline
        return b"" if is_given_up else data[offset : offset + _PIECE]

    tree = parser.parse(piece)
    if is_given_up:
        raise UnreadableError("takes too long to parse")
    return tree


@cache
def _grammar(language: Language) -> tree_sitter.Language:
    address = getattr(import_module(language.module), language.entry)()
    # Some wheels give a number rather than a capsule, which works but is deprecated.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return tree_sitter.Language(address)

"""Run tree-sitter, within bounds."""

import time
import warnings
from functools import cache
from importlib import import_module

import tree_sitter

from periscope.documents.readers.code.languages import Language

MAX_CHARACTERS = 2_000_000  # a tree takes up to 100 times its text; larger files are generated
_PIECE = 1024  # bytes handed over at a time
_MAX_READINGS = 50
_SECONDS = 1.0
_SECONDS_PER_BYTE = 5e-6


def parse(data: bytes, language: Language) -> tree_sitter.Tree | None:
    """None if the grammar is not installed, or the parse was given up."""
    if (grammar := _grammar(language)) is None:
        return None
    deadline = time.thread_time() + _SECONDS + _SECONDS_PER_BYTE * len(data)
    is_given_up = False

    def piece(offset: int, _: tree_sitter.Point) -> bytes:
        nonlocal is_given_up
        is_given_up = is_given_up or time.thread_time() > deadline
        return b"" if is_given_up else data[offset : offset + _PIECE]

    tree = tree_sitter.Parser(grammar).parse(piece)
    return None if is_given_up else tree


@cache
def _grammar(language: Language) -> tree_sitter.Language | None:
    try:
        module = import_module(f"tree_sitter_{language.grammar}")
    except ImportError:
        return None
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return tree_sitter.Language(getattr(module, language.entry)())

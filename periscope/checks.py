"""Refuse bad arguments before any work is done."""

import os
from collections.abc import Sequence
from typing import get_args

from periscope.documents.sources import Text
from periscope.documents.tidying import clean, encodable
from periscope.errors import InputError
from periscope.results import Effort

Input = str | os.PathLike[str] | Text
Inputs = Input | Sequence[Input]

MAX_OPTIONS = 25  # with Unsure, one for each letter
MAX_QUESTIONS = 100
MAX_ALSO, _MAX_ALSO_CHARACTERS = 20, 2000  # each of their words costs a scan of the text
_MAX_PATTERN = 10_000  # characters
_MAX_CHARACTERS = 1_000_000  # longer than any model's window leaves room for


def inputs(given: Inputs) -> tuple[list[str], list[Text]]:
    """Paths, and strings to read."""
    items = [given] if isinstance(given, str | os.PathLike | Text) else list(given)
    if not items:
        raise InputError("`paths` is empty. Give at least one file, folder or glob.")
    paths = [os.fspath(item) for item in items if not isinstance(item, Text)]
    return paths, [item for item in items if isinstance(item, Text)]


def question(text: str, name: str = "question") -> str:
    """The question, without white space around it."""
    if len(text) > _MAX_CHARACTERS:
        raise InputError(f"The {name} is longer than the model's window. Shorten it.")
    if not any(character.isalnum() for character in text):
        raise InputError(f"The {name} is empty. Say in words what to look for.")
    return clean(text).strip()


def questions(texts: Sequence[str]) -> list[str]:
    """Several questions."""
    listed = [texts] if isinstance(texts, str) else texts
    if not 1 <= len(listed) <= MAX_QUESTIONS:
        raise InputError(f"Give 1 to {MAX_QUESTIONS} questions, not {len(listed)}.")
    return [question(text) for text in listed]


def options(given: Sequence[str]) -> tuple[str, ...]:
    """Options that a model can tell apart."""
    count = 1 if isinstance(given, str) else len(given)
    if not 2 <= count <= MAX_OPTIONS:
        raise InputError(f"Give 2 to {MAX_OPTIONS} options, not {count}.")
    plain = [" ".join(option.split()) for option in given]
    if not all(plain):
        raise InputError("An option is empty. Give each one some text.")
    if len(set(plain)) < count:
        raise InputError("Two options are the same. Remove one.")
    return tuple(map(clean, given))


def also(given: Sequence[str]) -> tuple[str, ...]:
    """Other wordings. An empty one says nothing, and is left out."""
    listed = [given] if isinstance(given, str) else given or ()
    if len(listed) > MAX_ALSO or sum(map(len, listed)) > _MAX_ALSO_CHARACTERS:
        raise InputError(
            f"`also` takes at most {MAX_ALSO} phrases, of {_MAX_ALSO_CHARACTERS:,} characters "
            "in all. Give the likeliest."
        )
    return tuple(" ".join(clean(text).split()) for text in listed if any(map(str.isalnum, text)))


def top_k(count: int) -> int:
    """How many results to give."""
    if count < 1:
        raise InputError("`top_k` must be at least 1.")
    return count


def pattern(text: str) -> str:
    """What `find_text` looks for. White space around it is a part of it."""
    if not 0 < len(text) <= _MAX_PATTERN:
        raise InputError(f"The pattern must have 1 to {_MAX_PATTERN:,} characters.")
    return encodable(text)


def effort(given: str) -> None:
    """How much to read."""
    if given not in get_args(Effort):
        raise InputError(f"`effort` is '{given}'. Use auto, full or paper.")

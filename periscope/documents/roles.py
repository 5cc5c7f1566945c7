"""What in a code base is not its source: tests, fixtures, examples, and copies of other code."""

import re
from functools import lru_cache

from periscope.documents.corpus import per_document
from periscope.documents.document import Document

_REMEMBERED = 100_000  # paths
_HEADER = 1000  # characters in which a generator leaves its mark
_GENERATED = re.compile(r"@generated|DO NOT EDIT|(?i:auto-?generated (?:by|file|code|from)\b)")
_TEST_MODULE = re.compile(r"mod(?<!\wmod) tests?\b")  # with a literal first, to be quick
_ROLES = {
    # role: the names of its folders, the marks in its files' names, the words that ask for it
    "test": (
        r"_*(?:\w+[-_.])?(?:tests?|specs?|fixtures?|mocks?|snapshots)_*|test-?data|e2e|\w+Tests?",
        r"^(?:tests?[-_.]|conftest\.)|[-_.](?:tests?|spec)\.|[a-z\d](?:Tests?|Spec)\.",
        r"test|spec\b|specs\b|fixture|mock",
    ),
    "example": (r"_*(?:examples?|samples?|demos?)", r"^example[-_]", r"example|sample|demo"),
    "benchmark": (r"bench(?:es|marks?)?", r"(?i:benchmarks?)\.", r"bench"),
    "generated": (
        r"_*(?:generated|gen)_*",
        r"\.(?:pb|g|gen|generated|designer|freezed)\.|_pb2|_generated\.",
        r"generated",
    ),
    "vendored": (r"_?vendor(?:ed)?|third[-_]?party", r"(?!)", r"vendor|third.party"),
}
_IN_PATH = {role: re.compile(rf"(?:^|/)(?:{folder})/") for role, (folder, _, _) in _ROLES.items()}
_IN_NAME = {role: re.compile(name) for role, (_, name, _) in _ROLES.items()}


def asked_for(question: str) -> set[str]:
    """The roles that a question names."""
    return {
        role
        for role, (_, _, words) in _ROLES.items()
        if re.search(rf"(?<![a-zA-Z])(?i:{words})|[a-z]{role.title()}", question)
    }


def of_file(name: str, document: Document) -> set[str]:
    """By its path below the folder that was asked for, and its header. Source has none."""
    is_code = document.form == "code"
    marked = {"generated"} if is_code and _is_generated(document) else set()
    return {*_of_path(name, is_code), *marked}


@lru_cache(_REMEMBERED)
def _of_path(name: str, is_code: bool) -> tuple[str, ...]:
    path = name.replace("\\", "/")
    own = path.rpartition("/")[2] if is_code else ""
    return tuple(
        role for role in _ROLES if _IN_PATH[role].search(path) or _IN_NAME[role].search(own)
    )


@per_document
def _is_generated(document: Document) -> bool:
    return bool(_GENERATED.search(document.text, 0, _HEADER))


@per_document
def inline_tests(document: Document) -> list[tuple[int, int]]:
    """The ranges of the tests that stand in a source file, as Rust's `mod tests` does."""
    return [(x.start, x.end) for x in document.outline.parts if _TEST_MODULE.search(x.head)]

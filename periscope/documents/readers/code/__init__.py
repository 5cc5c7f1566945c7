"""Source code. Its definitions are found by a grammar if there is one, and else by a pattern."""

from dataclasses import replace

from periscope.documents.extracted import Extracted
from periscope.documents.readers import text
from periscope.documents.readers.code import pattern, syntax
from periscope.documents.readers.code.definitions import parts
from periscope.documents.readers.code.languages import language_of


def read(data: bytes, suffix: str = "") -> Extracted:
    """The text, with its definitions. The suffix tells the language."""
    plain = text.read(data)
    language = language_of(suffix, plain.text)
    found = syntax.definitions(plain.text, language) if language else None
    if found is None:
        found = pattern.definitions(plain.text)
    return replace(plain, parts=parts(plain.text, found), form="code")

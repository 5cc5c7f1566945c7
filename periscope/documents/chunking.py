"""Cut text at natural ends, in a way that an edit disturbs only nearby."""

import re
from collections.abc import Iterator, Sequence
from zlib import crc32

# A chunk is at most this many UTF-8 bytes, so that any chunk can be returned as a passage, and
# about 600 on average: the size at which word matching and the cross-encoder did best.
MAX_BYTES = 900
_SHORTEST = 0.4  # of the longest; a wide range lets cuts fall back into step soon after an edit
_MIN_SENTENCE = 40  # characters; a shorter one says too little alone and joins the next

_SENTENCE_END = r"""(?:[.!?](?<!\b[A-Z]\.)(?<!\b[MD][rs]\.)(?<!\bMrs\.)(?<!\bSt\.)["'”’)\]]*"""
_SENTENCE = re.compile(_SENTENCE_END + r"\s+(?![a-z\s])|[。！？][”’」』）]*\s*)")
_PARAGRAPH = re.compile(r"\n(?:[ \t]*\n)+")
_LINE = re.compile(r"\n")
# The start of a log line, a list item or a table row, which hard-wrapped prose seldom has.
_RECORD = r"\n(?=[\d\[{|*#-]|[A-Z]{3}|[A-Z][a-z]{2} [ \d]\d|[^\s,]{1,40}[,\t]\S)"
_CLAUSE = re.compile(r"[;:,.]\s+|[；，、]")
_WORD = re.compile(r"\s+")
_DEFINITION = re.compile(
    r"\n[ \t]*\n(?=[ \t]{0,8}(?:@|/\*\*|///|(?:async|def|class|fn|pub|impl|func|function|export"
    r"|public|private|protected|static|struct|interface|type)\b))"
)

# Places to cut, best first. A cut falls at the end of a match.
_WHOLE_LINE = re.compile(_SENTENCE_END + r"[ \t]*\n)|" + _RECORD)
PROSE = (_PARAGRAPH, _WHOLE_LINE, _SENTENCE, _LINE, _CLAUSE, _WORD)
CODE = (_DEFINITION, _PARAGRAPH, _LINE, _CLAUSE, _WORD)
_ANY_END = re.compile(f"{_PARAGRAPH.pattern}|{_SENTENCE.pattern}|{_RECORD}")


def cuts(text: str, places: Sequence[re.Pattern[str]] = PROSE) -> Iterator[int]:
    """Yield 0 and the end of each chunk."""
    start = 0
    yield start
    while start < len(text):
        reach = start + len(clip(text[start : start + MAX_BYTES], MAX_BYTES))
        if reach < len(text):
            reach = _best_cut(text, start + int((reach - start) * _SHORTEST), reach, places)
        yield (start := reach)


def _best_cut(text: str, low: int, high: int, places: Sequence[re.Pattern[str]]) -> int:
    # Among equally good places the text around each decides, not its offset: that is what lets
    # the chunks after an edit, and their cached probes, stay as they were.
    for place in places:
        if ends := [match.end() for match in place.finditer(text, low, high)]:
            return max(ends, key=lambda end: crc32("".join(text[end : end + 24].split()).encode()))
    return high


def clip(text: str, size: int) -> str:
    """The longest start of `text` that is at most `size` UTF-8 bytes."""
    return text.encode()[:size].decode(errors="ignore")


def sentences(text: str) -> list[tuple[int, int]]:
    """The ranges of the sentences of a chunk, which together cover it."""
    bounds = [0]
    for match in _ANY_END.finditer(text):
        if (
            match.end() - bounds[-1] >= _MIN_SENTENCE
            and len(text) - match.end() >= _MIN_SENTENCE / 2
        ):
            bounds.append(match.end())
    return list(zip(bounds, [*bounds[1:], len(text)], strict=True))

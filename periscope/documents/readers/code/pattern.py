"""Definitions by the look of their first line and by indentation, where no grammar can be used."""

import re
from functools import cache

from periscope.documents.readers.code.definitions import Definition

_MODIFIERS = (
    r"(?:(?:export|default|pub(?:\(\w++\))?|public|private|protected|internal|fileprivate|static"
    r"|async|final|abstract|sealed|open|override|data|case|inline|suspend|implicit|lazy|local"
    r"|partial|mutating|convenience|required|operator|infix|unsafe|const|inner|value|annotation"
    r"|(?:enum|class|fun)(?= (?:class|func|interface) )|@\w++) ++){0,6}"
)
_KEYWORDS = (
    "def|defp|defmodule|defmacro|class|fn|fun|func|function|sub|struct|interface|trait|impl|enum"
    "|type|typealias|object|module|protocol|extension|mixin|namespace|record|actor|message"
    "|service|contract|subroutine|@interface|@implementation|@protocol"
)
_STATEMENTS = (
    "if|else|elif|elseif|for|foreach|while|switch|catch|return|new|throw|await|yield|do|try|when"
    "|match|case|guard|using|with|function|assert|super|synchronized|end|where|in|is|let|var|val"
    "|func|go|defer"
)
_CONTINUATIONS = r"(?i:end|where|begin|as|returns|language)(?![\w.])"
_TYPE = r"[\w<][\w<>\[\],.:?*&]*+ ++[*&]*+"
_PARAMETERS = r"\((?:[^()\"';]|\([^()\"';]{0,200}+\)){0,400}+\)"
_FIRST_LINES = (
    r"impl\b[^{\n]{0,200}? for [&\w:' ]{0,80}?(\w++)(?![: ]\w|::)",
    # def add, func (t *Till) Add, fun <T> List<T>.second, function Get-Till
    rf"{_MODIFIERS}(?!(?:struct|enum) \w++[ *]++(?!where|class|implements|with)[\w(])"
    rf"(?:{_KEYWORDS})(?:<[^>\n]{{0,80}}>)? ++(?:[(<][^)>\n]{{0,80}}[)>] *+)?"
    r"(?:\w++(?:<[^>\n]{0,80}>)?(?:\.|::?)(?=\w)){0,6}(\w++(?:-\w++)*+[?!]?)",
    rf"{_MODIFIERS}(init|constructor)\??(?=\()",
    # R and JavaScript: add <- function(n), const add = (n) =>
    r"(?:(?:export|const|let|var|local) ){0,2}([\w.]++) *+(?:<-|=) *+(?:async )?"
    r"(?:function\b|\\\(|\([^()\n]{0,200}\) *+=>)",
    r"(?i:create (?:(?:or|replace|alter|temp|temporary|unique|materialized) ){0,3}"
    r"(?:table|view|function|procedure|trigger|index|type) (?:if not exists )?)"
    r"(?:[\w\"`\[\]]++\.){0,2}[\"`\[]?(\w++)",
    r"[-+] ?\([^)\n]{1,80}\) ?(\w++)(?=[^;\n]*+$)",  # Objective-C
    # The family of C: a type, a name, parameters and a body. Indented and without a type, it is
    # a call with a block or a case of a match, unless it looks like a constructor.
    rf"(?!(?:{_STATEMENTS})\b)(?:(?:{_TYPE}){{1,8}}|^|(?=[A-Z][a-z][^:=\n]*+$))(?:\w++(?:::|\.))?"
    rf"(?!(?:{_STATEMENTS})\b)(\w++)(?:<[\w, ]{{1,80}}>)? ?{_PARAMETERS}"
    r"[\w ,.*]{0,80}+(?:\{|=>|\n[ \t]*+\{)",
    rf"(?:{_TYPE}){{1,3}}?get (\w++) (?:\{{|=>)",  # Dart
)
_DEFINITION = re.compile(
    rf"^([ \t]{{0,12}}+)(?!{_CONTINUATIONS})(?:{'|'.join(_FIRST_LINES)})", re.M
)
_PREFACE = re.compile(r"[ \t]*+(?://|/\*|\*|--|%|@(?!end\b)|#(?![!a-z])|\[[A-Z].*\]$)")


def definitions(source: str) -> list[Definition]:
    """In order, outer first."""
    found: list[Definition] = []
    taken = 0
    for match in _DEFINITION.finditer(source):
        after = _after(len(match[1])).search(source, match.end())
        end = after.start() if after else len(source)
        while source[end - 1].isspace():
            end -= 1
        start = _preface_start(source, match.start(), taken)
        name = match[match.lastindex or 0]
        found.append(Definition(start, match.end(1), match.end(), end, name))
        taken = match.end()
    return found


@cache
def _after(indent: int) -> re.Pattern[str]:
    """A line that is not indented further, and neither closes nor goes on with what is above."""
    outdented = rf"[ \t]{{0,{indent - 1}}}+\S|" if indent else ""
    level = rf"[ \t]{{{indent}}}(?!{_CONTINUATIONS}|@end)[^\s(){{}}\]$]"
    return re.compile(rf"\n(?!#[a-z]|\w++:\n)(?:{outdented}{level})")  # not `#if` or a label


def _preface_start(source: str, start: int, lowest: int) -> int:
    """The start of the comments and decorators right above a line."""
    while start > lowest:
        above = source.rfind("\n", 0, start - 1) + 1
        if above < lowest or not _PREFACE.match(source, above, start - 1):
            break
        start = above
    return start

"""Definitions in a syntax tree, by one rule for all the grammars in `languages.py`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Literal

from tree_sitter import Node

from periscope.documents.readers.code import parser, pattern
from periscope.documents.readers.code.definitions import LONGEST_LINE, Definition
from periscope.documents.readers.code.languages import LANGUAGES, Language

_Role = Literal["type", "function", "variable", "binding", "scope", "skipped", "comment", "mark"]

_Range = tuple[int, int]

_MAX_DEPTH = 100  # nodes; a chain of `#elif` or `else if` nests one deeper at each link
_COMMENTS = "comment line_comment block_comment multiline_comment documentation_comment"
_MARKS = "decorator annotation attribute_item template_parameter_list"
_FUNCTION_VALUES = frozenset(
    "arrow_function function_expression generator_function function_definition "
    "anonymous_function class".split()
)
_BODIES = frozenset(
    "class_body enum_class_body function_body block accessor_list script_block".split()
)
_NAME_FIELDS = "name declarator left pattern bound_identifier property field method key".split()
_HOLDS_NAME = frozenset(
    "variable_declaration variable_declarator property_element const_element simple_name".split()
)
_BEFORE_NAME = re.compile("modifier|attribute|annotation|comment|^mixin$")
_UNNAMED = {
    "companion_object": "Companion",
    "deinit_declaration": "deinit",
    "indexer_declaration": "this",
    "operator_cast": "operator",
    "operator_declaration": "operator",
    "operator_signature": "operator",
    "secondary_constructor": "constructor",
    "subscript_declaration": "subscript",
}
# Assigning to one of these changes or unpacks what is defined elsewhere.
_NO_NEW_NAME = frozenset(
    "attribute subscript call element_reference dot_index_expression bracket_index_expression "
    "object_pattern array_pattern".split()
)
_IMPORT = re.compile(rb"(?:require|(?:await )?import) ?[(\"']")
_CONTINUATIONS = bytes(range(0x80, 0xC0))  # the bytes of a UTF-8 character after its first


def read(data: bytes, number: int) -> list[Definition]:
    """The definitions, outer first, of UTF-8 source in `LANGUAGES[number]`.

    It belongs in the worker. Python's grammar crashes at 500 levels of indentation, and others take
    gigabytes for 40 kB of nonsense, in one step that cannot be interrupted.
    """
    language = LANGUAGES[number]
    found, unparsed = _walk(parser.parse(data, language).root_node, data, language)
    found = _with_guesses(found, unparsed, data) if unparsed else found
    return found if data.isascii() else _in_characters(found, data)


@cache
def _roles(language: Language) -> dict[str, _Role]:
    listed: dict[_Role, str] = {
        "comment": _COMMENTS,
        "mark": _MARKS,
        "type": language.types,
        "function": language.functions,
        "variable": language.variables,
        "binding": language.bindings,
        "scope": language.scopes,
        "skipped": language.skipped,
    }
    return {kind: role for role, kinds in listed.items() for kind in kinds.split()}


def _walk(root: Node, data: bytes, language: Language) -> tuple[list[Definition], list[_Range]]:
    """The definitions, and the stretches that the grammar could not read. Offsets are in bytes."""
    unparsed = [root.byte_range] if root.is_error else []
    roles, found = _roles(language), list[Definition]()
    preface = _Preface(data)
    stack = [(iter(root.named_children), False)]
    while stack:
        siblings, is_local = stack[-1]
        if (node := next(siblings, None)) is None:
            stack.pop()
            continue
        role = roles.get(node.type)
        if role == "comment" or role == "mark":
            preface.add(node, role == "comment")
            continue
        if role == "skipped":
            continue
        if not is_local and (node.is_error or node.type == language.unparsed):
            unparsed.append(node.byte_range)
        if node.type == "function_body" and found:  # Dart has it beside the signature
            found[-1] = found[-1]._replace(end=max(found[-1].end, node.end_byte))
            continue
        if role and role != "scope" and _defines(node, role, is_local, data, language):
            if definition := _definition(node, data, preface):
                found.append(definition)
                if role == "function" and (end := _overrun_end(node, data)):
                    found[-1] = definition._replace(end=end)
                    unparsed.append((end, node.end_byte))
                    continue
        elif is_local and data.find(b"\n", node.start_byte, node.end_byte) < 0:
            continue
        if len(stack) < _MAX_DEPTH and (role != "function" or language.nests):
            inside = role != "type" and (is_local or role is not None)
            stack.append((iter(node.named_children), inside))
    return found, unparsed


def _overrun_end(function: Node, data: bytes) -> int:
    """Where a function ends that the grammar ran on from, as when `#if` splits a brace; or 0."""
    if not function.has_error:
        return 0
    return (data.find(b"\n}\n", function.start_byte, function.end_byte) + 1 or -1) + 1


def _with_guesses(found: list[Definition], unparsed: list[_Range], data: bytes) -> list[Definition]:
    """Add what the pattern finds in unparsed stretches, unless it was found on that line."""
    taken = sorted(each.signature for each in found)
    guesses, done = [], 0
    for start, end in unparsed:
        start, done = max(start, done), max(end, done)
        # With a character for each byte the pattern's offsets are bytes too.
        for guess in pattern.definitions(data[start:end].decode("ascii", "replace")):
            first, signature, signature_end, last = (start + offset for offset in guess[:4])
            if bisect_left(taken, first) == bisect_right(taken, signature_end):
                guesses.append(Definition(first, signature, signature_end, last, guess.name))
    return sorted(found + guesses, key=lambda each: each.signature)


class _Preface:
    """The latest run of comments, decorators and attributes that has no blank line in it."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._start = self._end = 0

    def add(self, node: Node, is_comment: bool) -> None:
        """Go on with the run, or begin another. A comment that follows code belongs to that."""
        start = node.start_byte
        before = self._data[max(start - LONGEST_LINE, 0) : start].rpartition(b"\n")[2]
        if self._data.startswith(b"#!", start):
            return
        if is_comment and before.strip() and (not self._end or self._end < start - len(before)):
            return
        self._start = self.start_for(start)
        self._end = node.end_byte - self._data.endswith(b"\n", 0, node.end_byte)

    def start_for(self, offset: int) -> int:
        """The run's start if it ends on the line of `offset` or the one above; or else `offset`."""
        if not self._end or offset - self._end > LONGEST_LINE:
            return offset
        between = self._data[self._end : offset]
        return self._start if between.count(b"\n") <= 1 else offset


def _defines(node: Node, role: _Role, is_local: bool, data: bytes, language: Language) -> bool:
    if role in ("type", "function"):
        return node.type not in language.with_body.split() or _body(node) is not None
    value = _value(node)
    if value and value.type in _FUNCTION_VALUES:
        return True
    if is_local or role == "binding" or (value and _IMPORT.match(data, value.start_byte)):
        return False
    path = list(_path_to_name(node))
    if any(step.type in _NO_NEW_NAME for step in path):
        return False
    if node.has_error and not value and all(step.type != "init_declarator" for step in path):
        return False  # a macro in a C declaration, which leaves a type in the place of the name
    is_prototype = any(
        outer.type == "function_declarator" and inner.type != "parenthesized_declarator"
        for outer, inner in pairwise(path)
    )
    is_declared_only = is_prototype or data.startswith(b"extern ", node.start_byte)
    return node.type == "type_definition" or not is_declared_only


def _definition(node: Node, data: bytes, preface: _Preface) -> Definition | None:
    *_, named = _path_to_name(node)
    if named.type in _UNNAMED and not named.child_by_field_name("name"):
        name = _UNNAMED[named.type]
        name_start = next((c for c in node.children if not _BEFORE_NAME.search(c.type)), node)
        name_at = name_start.start_byte
    elif named == node or named.is_missing or named.start_byte == named.end_byte:
        return None
    else:
        name_at = named.start_byte
        name = data[name_at : min(named.end_byte, name_at + LONGEST_LINE)].decode(errors="ignore")
    signature = node.start_byte
    if data.startswith((b"@", b"[", b"#["), signature):  # most grammars put these inside
        signature = data.rfind(b"\n", signature, name_at) + 1 or signature
    end = max(_signature_end(node), signature + 1)
    start = preface.start_for(node.start_byte)
    return Definition(start, signature, end, node.end_byte, name)


def _path_to_name(node: Node) -> Iterator[Node]:
    """The node, and each of its descendants on the way to the bare name."""
    step: Node | None = node
    for _ in range(_MAX_DEPTH):
        if step is None:
            return
        yield step
        step = _towards_name(step) if step.named_child_count else None


def _towards_name(node: Node) -> Node | None:
    if node.type in _UNNAMED and node.type != "companion_object":
        return None
    for field in _NAME_FIELDS:
        if child := node.child_by_field_name(field):
            return child
    if node.type in _UNNAMED or (node.child_by_field_name("body") and node.type != "impl_item"):
        return None
    children = node.named_children
    return (
        next((child for child in children if child.type in _HOLDS_NAME), None)
        or node.child_by_field_name("type")
        or next((child for child in children if not _BEFORE_NAME.search(child.type)), None)
    )


def _value(node: Node) -> Node | None:
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if node.type == "assignment_statement" and node.named_child_count:  # Lua's are lists
        return node.named_children[-1].child_by_field_name("value")
    return value


def _body(node: Node) -> Node | None:
    return node.child_by_field_name("body") or next(
        (child for child in node.named_children if child.type in _BODIES), None
    )


def _signature_end(node: Node) -> int:
    """The end of what comes before the body, or of the parameters; 0 if there are neither."""
    value = _value(node)
    if value and value.type in _FUNCTION_VALUES:
        node = value
    if (body := _body(node)) is None:
        parameters = node.child_by_field_name("parameters")
        return parameters.end_byte if parameters else 0
    start = body.start_byte
    before = (child for child in node.children if child.end_byte <= start and not child.is_extra)
    return max((child.end_byte for child in before), default=0)


def _in_characters(found: list[Definition], data: bytes) -> list[Definition]:
    characters = {0: 0}
    for low, high in pairwise(sorted({0, *(offset for each in found for offset in each[:4])})):
        characters[high] = characters[low] + len(data[low:high].translate(None, _CONTINUATIONS))
    return [
        Definition(characters[start], characters[first], characters[last], characters[end], name)
        for start, first, last, end, name in found
    ]

import ast

import pytest

from tests.texts import ROOT

FORBIDDEN = {
    "periscope": ("periscope_server", "periscope_schema", "bench", "mcp", "mcp_types", "pydantic"),
    "tools_schema": ("periscope_server", "periscope", "bench", "mcp"),
    "server": ("bench",),
    "periscope/documents": ("periscope.search", "periscope.engines"),
    "periscope/engines": ("periscope.search", "periscope.documents", "periscope.method"),
    "periscope/search": (
        *("periscope.aio", "periscope.answers", "periscope.call", "periscope.hub"),
        *("periscope.engines.embedded", "periscope.engines.served", "periscope.engines.lineup"),
    ),
}


def imports(folder):
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_point_one_way(folder):
    banned = tuple(f"{name}." for name in FORBIDDEN[folder])
    assert [name for name in imports(folder) if f"{name}.".startswith(banned)] == []


def test_the_method_is_pure_numpy():
    own = {name.split(".")[0] for name in imports("periscope/method") if ".method." not in name}
    assert own <= {"numpy", "collections", "dataclasses", "itertools", "math"}


def test_the_search_has_few_numbers_that_are_set_by_hand():
    """Each literal counts, but for arithmetic's 0, 1 and 2. Write a setting as a float."""
    files = (ROOT / "periscope" / "search").rglob("*.py")
    nodes = (n for file in files for n in ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    values = [
        n.value for n in nodes if isinstance(n, ast.Constant) and type(n.value) in (int, float)
    ]
    assert sum(value > {float: 0, int: 2}[type(value)] for value in values) <= 44

"""The manual's examples run, and what it generates or links to is there."""

import doctest
import re
import shlex
import subprocess
import sys

import pytest

from periscope_server import reference
from periscope_server.cli import parser
from tests.clients import PERISCOPE
from tests.texts import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, marks=()):
    """The marks are for all but the README's."""
    pattern = rf"(?ms)^(`{{3,}}){language}\n(.*?)^\1$"
    return [
        pytest.param(match[2], id=f"{page.name}-{number}", marks=() if page == README else marks)
        for page in PAGES
        for number, match in enumerate(re.finditer(pattern, page.read_text(encoding="utf-8")))
    ]


def output(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def embedded(monkeypatch, private_state):
    monkeypatch.setenv("PERISCOPE_ENGINE", "embedded")


@pytest.mark.parametrize("code", blocks("python", pytest.mark.slow))
def test_a_python_example_runs(code):
    output(sys.executable, "-c", code)


@pytest.mark.parametrize("block", blocks("console", pytest.mark.slow))
def test_a_command_prints_what_the_manual_shows(block):
    for example in re.split(r"(?m)^\$ ", block)[1:]:
        command, _, expected = example.partition("\n")
        printed = output(PERISCOPE, *shlex.split(command)[1:])
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(expected, printed, flags), printed


@pytest.mark.parametrize(
    "block", [b for b in blocks("sh") if re.search(r"\bperiscope (?!-- )", b.values[0])]
)
def test_a_command_that_needs_the_readers_own_files_has_valid_arguments(block):
    for command in re.findall(r"\bperiscope (?!-- )(.*)", block.replace("\\\n", "")):
        assert parser().parse_args(shlex.split(command, comments=True)).command


@pytest.mark.slow
def test_the_pipeline_example_ranks_locates_and_answers():
    lines = output(sys.executable, "examples/pipeline.py").splitlines()
    assert lines == ["handbook.md", "found Wildlife 51", "the dining room"]


def test_the_page_on_tools_is_up_to_date():
    assert (ROOT / "docs" / "tools.md").read_text(encoding="utf-8") == reference.page()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []

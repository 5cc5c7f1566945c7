"""The manual's examples run, and what it generates or links to is there."""

import doctest
import json
import re
import shlex
import subprocess
import sys

import pytest

from periscope_server import reference
from periscope_server.cli import parser
from tests.clients import PERISCOPE
from tests.texts import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = rf"(?ms)^(`{{3,}}){language}\n(.*?)^\1$"
    return [
        pytest.param(match[2], id=f"{page.name}-{number}")
        for page in PAGES
        for number, match in enumerate(re.finditer(pattern, page.read_text(encoding="utf-8")))
    ]


def examples():
    """Each command of a console block, with its reply. A newcomer's first are quick tests."""
    for block in blocks("console"):
        for number, example in enumerate(re.split(r"(?m)^\$ ", block.values[0])[1:]):
            command, _, reply = example.partition("\n")
            needs_flan = re.search(r"^periscope answer|--by-file", command)
            is_quick = block.id.startswith(("README.md", "jobs.md")) and not needs_flan
            marks = () if is_quick else pytest.mark.slow
            yield pytest.param(command, reply, id=f"{block.id}-{number}", marks=marks)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def output(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def embedded(monkeypatch, private_state):
    monkeypatch.setenv("PERISCOPE_ENGINE", "embedded")


@pytest.mark.slow
@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs(code):
    output(sys.executable, "-c", code)


@pytest.mark.parametrize(("command", "reply"), [*examples()])
@pytest.mark.slow
def test_a_command_prints_what_the_manual_shows(command, reply):
    printed = output(PERISCOPE, *shlex.split(command)[1:])
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(reply, printed, flags), printed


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


def test_the_sizes_of_downloads_are_those_of_the_pinned_files():
    pins = json.loads((ROOT / "periscope" / "hub" / "pins.json").read_bytes())
    page = (ROOT / "docs" / "install.md").read_text(encoding="utf-8")
    sizes = {
        name: sum(file["size"] for file in pin["files"].values()) for name, pin in pins.items()
    }
    shown = dict(re.findall(r"(?m)^\| `(\S+)`.*? \| (\d+) MB \|", page))
    assert shown == {name: f"{size / 1e6:.0f}" for name, size in sizes.items()}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"

"""A reply's notes, as the page words them for a person."""

import re

import pytest
from hypothesis import given, settings

from periscope import answers, table
from periscope.search.verdict import decide
from periscope_schema import TOOLS
from periscope_server.drawing.report.wording import plain
from tests.search.test_verdict import FACTS, PROFILE

JARGON = "|".join([*TOOLS, r"effort=|top_k|`|log-odds|\b(span|chunk|peak|coverage)s?\b"])


def assert_plain(note):
    said = plain(note)
    assert not re.search(JARGON, said)
    assert said.split()[:2] == note.split()[:2]
    assert said.endswith(".") == bool(note)


@settings(max_examples=300)
@given(FACTS)
def test_every_verdicts_note_keeps_its_reason_and_loses_its_jargon(facts):
    assert_plain(decide(facts, PROFILE).note)


@pytest.mark.parametrize("note", [answers._MORE_PEAKS, table._CHECK])
def test_so_do_the_notes_on_a_map_and_a_table(note):
    assert_plain(note)


@pytest.mark.parametrize(
    ("note", "said"),
    [
        ('Others may exist: effort="full" reads all.', "Others may exist: ask for a full reading."),
        ("It is long; give read_passage a page. It is old.", "It is long. It is old."),
        ("Raise top_k. It is in v1.2 of a.txt.", "It is in v1.2 of a.txt."),
        ("Git ignores find_text.py; it was read.", "Git ignores find_text.py; it was read."),
    ],
)
def test_advice_for_an_agent_is_reworded_or_dropped(note, said):
    assert plain(note) == said

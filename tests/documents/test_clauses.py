import random

import pytest

from periscope.documents.clauses import with_clauses
from periscope.documents.document import Document
from periscope.documents.extracted import Extracted, Part
from tests.texts import paragraphs


def clauses(text, parts=()):
    found = (part for part in with_clauses(text, parts) if part.kind == "clause")
    return {part.name: text[part.start : part.end].strip() for part in found}


def test_a_clause_runs_to_the_next_that_is_not_under_it():
    found = clauses(
        "5. FEES\n\n5.1 Price. It is ten.\n\n5.2 Late Payment. Add two.\n\n6. Term. A year."
    )
    assert list(found) == ["5. FEES", "5.1 Price", "5.2 Late Payment", "6. Term"]
    assert found["5. FEES"].endswith("Add two.") and found["5.1 Price"] == "5.1 Price. It is ten."


def test_the_count_goes_on_past_a_hundred():
    found = clauses("".join(f"{n}. Title\n\nSome text.\n\n" for n in range(98, 102)))
    assert list(found) == ["98. Title", "99. Title", "100. Title", "101. Title"]


def test_clauses_that_are_run_together_are_told_by_their_count():
    text = "We agree: 1. Term. See Section 2. It ends in 3.5 Years. 2. Fees. Ten. 2.1 Tax. None."
    assert list(clauses(text)) == ["1. Term", "2. Fees", "2.1 Tax"]


@pytest.mark.parametrize(
    "text",
    [
        "It cost $ 3.5 Million.",
        "He was 12. Then he left.",
        "1984 Was a year.",
        "Exhibit Ability",
        "See Figure 1. Revenue by Region.\n\nSee Figure 2. Costs.",
        "Output rose to\n3.5 Million Tonnes\n\nMore.",
        "As set out in\nSection 12. The rest is free.",
    ],
)
def test_other_numbers_are_no_clauses(text):
    assert clauses(text) == {}


def test_the_last_item_of_a_list_does_not_claim_the_rest_of_the_text():
    assert clauses("1. Mix. Stir it.\n\n2. Bake. Wait.\n\nA story.")["2. Bake"] == "2. Bake. Wait."


def test_nor_does_the_last_of_a_list_of_titles():
    assert clauses("1. Ann Lee\n2. Bob Jones\n\nThe minutes.")["2. Bob Jones"] == "2. Bob Jones"
    assert clauses("1. Scope\n\nAll.\n\n2. Term\n\nA year.")["2. Term"].endswith("A year.")


def test_a_heading_ends_a_clause_and_a_table_has_none():
    text = "1. Scope\nAll.\n# Prices\n2. Bolts | 4\n"
    heading, table = Part("heading", 14, 23, 36, "Prices"), Part("table", 23, 23, 36, "")
    assert clauses(text, [heading, table]) == {"1. Scope": "1. Scope\nAll."}


@pytest.mark.parametrize("seed", range(10))
def test_no_chunk_ends_on_the_title_of_a_clause(seed):
    chance = random.Random(seed)
    text = "".join(
        f"14.{n} Governing Law.{chance.choice([' ', chr(10), chr(10) * 2])}{body}\n\n"
        for n, body in enumerate(paragraphs(60, seed), 1)
    )
    chunks = Document("", Extracted(text)).chunks()
    assert not [chunk for chunk in chunks if chunk.rstrip().endswith("Law.")]

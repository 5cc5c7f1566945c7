"""What is shown of the leads, with the fake cross-encoder."""

from itertools import pairwise

import pytest

from periscope import Text
from tests.fakes import FakeCrossEncoder, with_engine
from tests.texts import paragraphs, prose, write


def locate(paths, question, engine=None, **options):
    with with_engine(engine or FakeCrossEncoder()) as periscope:
        return periscope.locate_evidence(paths, question, **options)


def test_leads_that_are_plainly_nothing_are_left_out_but_never_all():
    text = Text(prose(90, {40: "The vault code is 7741."}))
    assert len(locate(text, "What is the vault code?").passages) == 1
    assert locate(text, "Who composed Carmen?").passages


def test_every_place_that_answers_is_kept():
    facts = {n * 20: f"The vault code is {n}{n}7." for n in range(4)}
    found = locate(Text(prose(90, facts)), "What is the vault code?").passages
    assert all(any(fact in passage.text for passage in found) for fact in facts.values())


def test_a_clause_that_fits_is_whole_and_a_longer_one_is_named_and_marked():
    filler = " ".join(paragraphs(12))
    short = f"2. Law. {filler[:330]}. Disputes go to arbitration. {filler[:330]}."
    long = f"3. Fees. {filler[:1500]}. The penalty is doubled. {filler[:1500]}."
    text = Text(f"1. Scope. {filler[:700]}.\n\n{short}\n\n{long}\n\n4. End. None.")
    whole = locate(text, "Do disputes go to arbitration?").passages[0]
    assert (whole.text, whole.cut) == (short, "")
    part = locate(text, "Is the penalty doubled?").passages[0]
    assert (part.context, part.cut) == ("3. Fees", "both")
    assert (whole.shortened(100).cut, whole.part(0, 20).cut) == ("both", "end")


def test_a_row_is_judged_and_shown_with_its_title_and_columns(tmp_path):
    def table(title):
        rows = "".join(f"| Clerk {n} | {title[0]}{n}00 |\n" for n in range(200))
        return f"# {title}\n\n| Person | Salary 2020 |\n|---|---|\n{rows}| Porter | 77 |\n\n"

    file = write(tmp_path / "pay.md", table("Leeds") + table("Derby"))
    result = locate(
        file, "What is the 2020 salary of the porter in Derby?", engine := FakeCrossEncoder()
    )
    best = result.passages[0]
    assert (result.verdict, best.location) == ("found", "Derby")
    assert "| Porter | 77 |" in best.text and "Salary 2020" in best.context
    assert any("Porter" in span and "Salary 2020" in span for span, _ in engine.asked)


def test_a_question_that_needs_two_figures_gets_both():
    facts = {n * 9: f"Net income rose at plant {n}." for n in range(8)} | {85: "Dividends were 4."}
    found = locate(Text(prose(90, facts)), "What are dividends over net income?").passages
    text = " ".join(passage.text for passage in found)
    assert "Dividends" in text and "Net income" in text


@pytest.mark.parametrize("seed", range(8))
def test_passages_are_verbatim_and_never_overlap(seed):
    bodies = paragraphs(80, seed)
    text = "\n\n".join(f"{n}. {bodies[n]} {bodies[-n] * (n % 2)}" for n in range(1, 40))
    found = locate(Text(text), bodies[seed][:40], top_k=30).passages
    assert len(found) > 1 and all(x.text == text[x.start_char : x.end_char] for x in found)
    in_order = sorted(found, key=lambda passage: passage.start_char)
    assert all(a.end_char <= b.start_char for a, b in pairwise(in_order))
    assert max(len(passage.text) for passage in found) <= 1200


def test_a_cut_in_a_wrapped_sentence_is_marked():
    text = (
        "the fee is due and\n" * 99 + "the penalty is doubled and\n" + "the fee is due and\n" * 99
    )
    assert locate(Text(text), "Is the penalty doubled?").passages[0].cut == "both"


def test_a_sentence_that_two_chunks_divide_is_shown_whole():
    sentence = f"Whereas {'the fee is due, and ' * 50}the penalty is doubled."
    text = Text(f"{paragraphs(1)[0]} {sentence} {paragraphs(1)[0]}")
    assert sentence in locate(text, "Is the penalty doubled?").passages[0].text


def test_a_map_and_a_large_top_k_have_every_place_and_no_more():
    text = Text(prose(400, {n * 15: f"The vault code is {n + 7000}." for n in range(25)}))
    with with_engine(FakeCrossEncoder()) as periscope:
        peaks = periscope.probe_document(text, ["What is the vault code?"]).maps[0].peaks
    for passages in (peaks, locate(text, "What is the vault code?", top_k=90).passages):
        assert len(passages) == 25 and all("vault code" in x.text for x in passages)

"""What is shown of the leads, with the fake cross-encoder."""

import random
from itertools import pairwise

import pytest

from periscope import Text
from periscope.documents.document import Document
from periscope.documents.extracted import Extracted
from periscope.documents.repeats import repeats, shape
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


def log(seed):
    chance = random.Random(seed)
    kinds = "ERROR disk {} is full", "INFO took job {}", "INFO took job {} again", "INFO idle"
    return [
        f"{chance.choice(['Jan ', 'Feb '])} {n % 9} 10:{n:04} "
        + chance.choices(kinds, (1, 9, 9, 9))[0].format(chance.randrange(9000))
        for n in range(900)
    ]


def test_a_repeated_log_line_is_shown_once_with_its_count(tmp_path):
    lines = log(0)
    full = [number for number, line in enumerate(lines, 1) if "full" in line]
    [best] = locate(write(tmp_path / "a.log", "\n".join(lines)), "Which disk is full?").passages
    assert (best.count, best.last_line) == (len(full), full[-1])
    assert (best.start_line, best.text) == (full[0], lines[full[0] - 1])


@pytest.mark.parametrize("seed", range(10))
def test_repeats_are_counted_as_whole_lines(seed):
    lines = log(seed)
    own = [n for n, line in enumerate(lines, 1) if "took" in line and "again" not in line]
    document = Document("", Extracted("\n".join(lines), form="log"))
    found = repeats(document, shape(document, lines[own[0] - 1], ""))
    assert (found.total, document.line_at(found.last)) == (len(own), own[-1])


def test_a_number_that_was_asked_for_is_not_folded_with_others(tmp_path):
    lines = [
        f"2027-01-02 10:{n:04} GET /cart gave status {500 if n % 90 else 404}" for n in range(900)
    ]
    best = locate(write(tmp_path / "a.log", "\n".join(lines)), "What gave status 404?").passages[0]
    assert best.text.endswith("404") and (best.count, best.last_line) == (10, 811)


@pytest.mark.parametrize(
    "ends", [(" with code 0", " with code 137"), ("\nCaused by: Full", "\nCaused by: Offline")]
)
def test_lines_that_differ_in_a_status_or_a_cause_are_both_shown(tmp_path, ends):
    lines = log(0)
    lines[100], lines[700] = (f"Jan  1 10:0000 ERROR backup stopped{end}" for end in ends)
    found = locate(write(tmp_path / "a.log", "\n".join(lines)), "backup stopped, why?").passages
    assert all(any(end in passage.text for passage in found) for end in ends)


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


def test_a_repeat_gives_its_place_to_another_kind_of_line(tmp_path):
    lines = [f"2027-01-02 10:{n:04} ERROR the disk is full once more" for n in range(60)]
    lines[55] = "2027-01-02 10:0055 WARN a disk is hot"
    found = locate(write(tmp_path / "a.log", "\n".join(lines)), "Which disk is full?").passages
    assert found[0].count == 59 and "is hot" in found[1].text

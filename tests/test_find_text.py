"""`find_text` through the library, beside grep."""

import os
import random
import subprocess
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periscope import InputError, Periscope, Text
from periscope.documents import lines
from tests.documents import samples
from tests.programs import need
from tests.texts import paragraphs, write

PIECES = ["a", "b", "ab", "A", "é", "É", "語", "1", "42", " ", " ", "\t", ".", "-", "\n", "\n"]
ATOMS = [*"a b A é 語 1 . [ab] [^a] [0-9] (a|b1) \\s \\S \\w \\W \\. (é|\\s)".split(), " "]
texts = st.lists(st.sampled_from(PIECES), max_size=80).map(lambda own: "x" + "".join(own))
phrases = st.lists(st.sampled_from(PIECES[:-2]), min_size=1, max_size=3).map("".join)
repeated = st.tuples(st.sampled_from(ATOMS), st.sampled_from(["", "", "+", "*", "?", "{2}"]))
patterns = st.tuples(
    st.sampled_from(["", "", "^", "\\b"]),
    st.lists(repeated.map("".join), min_size=1, max_size=3).map("".join),
    st.sampled_from(["", "", "$", "\\b"]),
).map("".join)


@pytest.fixture(scope="module")
def periscope(tmp_path_factory):
    with Periscope(cache_dir=tmp_path_factory.mktemp("cache"), ocr="off") as periscope:
        yield periscope


def grep(text, pattern, *flags):
    command = [need("grep"), "-c", *flags, "-e", pattern]
    env = os.environ | {"LC_ALL": "C.UTF-8"}
    return int(subprocess.run(command, input=text.encode(), env=env, capture_output=True).stdout)


@given(texts, phrases, st.booleans())
def test_plain_text_is_counted_as_grep_counts_it(periscope, text, phrase, match_case):
    found = periscope.find_text(Text(text), phrase, match_case=match_case)
    assert found.total == grep(text, phrase, "-F" if match_case else "-Fi")
    assert sum(match.count or 1 for match in found.matches) == found.total
    assert all(x.text == text[x.start_char : x.end_char] for x in found.matches)


@pytest.mark.parametrize("match_case", [True, False])
@given(texts, patterns)
def test_a_regular_expression_is_counted_as_grep_counts_it(periscope, match_case, text, pattern):
    found = periscope.find_text(Text(text), pattern, regex=True, match_case=match_case)
    assert found.total == grep(text, pattern, "-E" if match_case else "-Ei")


@pytest.mark.parametrize(
    "pattern", ["heron", "e", "d\\s+the", "^$", "^\\s*$", "^[^#]*$", "^The.*dawn\\.$", "é\\b"]
)
def test_counts_and_lines_hold_across_blocks_and_files(periscope, tmp_path, monkeypatch, pattern):
    monkeypatch.setattr(lines, "_BLOCK", 900)
    own = {n: "\n\n".join(paragraphs(n, seed=n)).replace("lane", "café") for n in range(1, 12)}
    paths = {str(write(tmp_path / f"{n}.txt", text)): text for n, text in own.items()}
    found = periscope.find_text(tmp_path.resolve(), pattern, regex=True)
    counts = {path: grep(text, pattern, "-Ei") for path, text in paths.items()}
    assert {x.path: x.count for x in found.files} == {p: n for p, n in counts.items() if n}
    assert all(x.text in paths[x.path].split("\n")[x.start_line - 1] for x in found.matches)


@pytest.mark.slow
def test_every_format_has_the_phrase_once(periscope, tmp_path):
    files = samples.write_all(tmp_path, [*paragraphs(2), "The café has a notice period."])
    for name, path in files.items():
        found = periscope.find_text(path, "CAFÉ has a notice")
        assert found.total == 1 and "notice period" in found.matches[0].text, name


def test_a_phrase_matches_across_the_lines_of_a_pdf_on_its_page(periscope, tmp_path):
    page = "Heading\nThe tenant’s deposit\nShall be returned within thirty days of leaving."
    path = samples.write_pdf(tmp_path / "a.pdf", ["Nothing here.", page], width=24)
    for phrase in ("tenant's deposit shall be returned", "within thirty days of leaving"):
        found = periscope.find_text(path, phrase)
        assert (found.total, found.matches[0].page) == (1, 2)


def test_a_phrase_that_a_plain_file_wraps_is_named_though_grep_misses_it(periscope):
    found = periscope.find_text(Text("one\nthe notice\nperiod is long"), "notice period")
    assert found.total == 0 and "text:2" in found.note


def test_an_accent_matches_in_either_of_its_forms(periscope):
    assert periscope.find_text(Text(unicodedata.normalize("NFD", "un café")), "café").total == 1


def test_a_match_deep_in_a_long_line_is_shown(periscope):
    [match] = periscope.find_text(Text("word " * 9000 + "needle " + "x " * 9000), "needle").matches
    assert "needle" in match.text and len(match.text) <= 400 and match.cut == "both"


def test_each_call_in_code_is_shown_with_its_function(periscope, tmp_path):
    code = "".join(f"def step{n}():\n    flush()\n\n" for n in range(6))
    found = periscope.find_text(write(tmp_path / "a.py", code), "flush(")
    assert [match.context for match in found.matches] == [f"def step{n}():" for n in range(6)]


def test_copies_of_a_file_each_count(periscope, tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.txt", "a heron\n")
    found = periscope.find_text(tmp_path, "heron")
    assert (found.total, found.total_files, len({x.path for x in found.matches})) == (2, 2, 2)


def test_a_log_is_folded_by_kind_and_a_named_group_counts_each_value(periscope, tmp_path):
    hosts = random.Random(0).choices(["10.0.0.1", "10.0.0.2"], (3, 1), k=80)
    text = "".join(f"2027-01-02 10:11:{n % 60} refused {host}\n" for n, host in enumerate(hosts))
    found = periscope.find_text(write(tmp_path / "a.log", text), r"ed (?P<ip>\S+)", regex=True)
    assert [(x.start_line, x.count, x.last_line) for x in found.matches] == [(1, 80, 80)]
    assert [*found.values.items()] == [(x, hosts.count(x)) for x in ("10.0.0.1", "10.0.0.2")]


def test_several_named_groups_are_counted_together(periscope):
    found = periscope.find_text(Text("a=1\na=2\na=1"), r"(?P<k>\w)=(?P<v>\d)", regex=True)
    assert found.values == {"a | 1": 2, "a | 2": 1}


def test_no_match_is_no_proof_beside_a_file_that_was_not_read(periscope, tmp_path):
    write(tmp_path / "a.txt", "some text")
    write(tmp_path / "b.pdf", "%PDF-1.4 and nothing more")
    found = periscope.find_text(tmp_path, "heron")
    assert found.total == 0 and "skipped" in found.note and found.skipped[0].unreadable


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("(a", "missing \\)"), ("a(?=b)", "lookaround"), ("", "1 to"), ("a\\nb", "line break")],
)
def test_a_bad_pattern_is_refused_with_its_cause(periscope, pattern, cause):
    with pytest.raises(InputError, match=cause):
        periscope.find_text(Text("a"), pattern, regex=True)


@pytest.mark.parametrize("pattern", ["(a+)+$", "(a|aa)*c", "(.*a){30}c"])
def test_a_pattern_on_which_backtracking_never_ends_is_answered(periscope, pattern):
    assert periscope.find_text(Text("a" * 100_000 + "b"), pattern, regex=True).total == 0


def test_one_that_needs_backtracking_for_other_alphabets_is_refused(periscope, monkeypatch):
    monkeypatch.setattr("periscope.documents.matching._SECONDS", 0.05)
    with pytest.raises(InputError, match="too long"):
        periscope.find_text(Text("é" * 200 + "!"), r"(\w|\w\w)+(\w|é)+$", regex=True)


def test_a_long_value_is_cut_and_a_match_may_open_with_a_space(periscope):
    text = Text("word " * 500 + "NEEDLE" + " word" * 500)
    found = periscope.find_text(text, " (?P<rest>needle.*)", regex=True)
    assert "NEEDLE" in found.matches[0].text and [*map(len, found.values)] == [201]


def test_long_values_that_start_alike_are_counted_apart(periscope):
    start = "x" * 200
    text = Text(f"{start}A\n{start}B {start}C\n{start}B\n")
    assert periscope.find_text(text, r"(?P<v>\S+)", regex=True).values == {
        f"{start}…": 2,
        f"{start}… (different ending 2)": 1,
        f"{start}… (different ending 3)": 1,
    }


@pytest.mark.parametrize(
    "data",
    [
        "Le café est fermé pendant l'été. La clé est à la réception.".encode("mac_roman"),
        "Der Schlüssel liegt im Büro neben dem café.".encode("cp850"),
        "The café in Zürich opens at nine. ".encode() * 5 + b"It costs \xa35.",
    ],
    ids=["Mac", "DOS", "a stray byte"],
)
def test_a_guessed_encoding_is_named_and_proves_no_absence(periscope, tmp_path, data):
    (path := tmp_path / "a.txt").write_bytes(data)
    found = periscope.find_text(path, "café")
    assert "a guess" in found.skipped[0].reason and "absent" not in found.note
    assert "a guess" in periscope.read_passage(path).note

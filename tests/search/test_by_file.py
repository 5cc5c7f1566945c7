"""The table of files by questions, with fake models."""

import csv
import io
import json
from dataclasses import replace

import pytest

from periscope import Periscope
from periscope_schema import TOOLS
from periscope_server import table
from periscope_server.budget import fit, structured
from periscope_server.drawing.data import as_json
from periscope_server.drawing.picture import png
from tests.documents import samples
from tests.fakes import FakeCrossEncoder, FakeEngine, lineup
from tests.texts import prose, write

QUESTIONS = ["Is the vault insured?", "Where does the ferry dock?"]
FACTS = ["The vault is insured against fire and flood.", "The ferry will dock at the north quay."]
HAS = {"a.txt": (0, 1), "b.txt": (0,), "c.txt": (1,), "d.txt": ()}


@pytest.fixture
def folder(tmp_path):
    for seed, (name, own) in enumerate(HAS.items()):
        write(tmp_path / "docs" / name, prose(40, {9 + 20 * n: FACTS[n] for n in own}, seed))
    return tmp_path.resolve() / "docs"


def probe(folder, judge=None, reader=None, **options):
    models = lineup(judge or FakeCrossEncoder(), flan=reader or FakeEngine(identity="reader"))
    with Periscope(lineup=models) as periscope:
        return periscope.probe_document(folder, QUESTIONS, by_file=True, **options)


@pytest.mark.parametrize("effort", ["auto", "full"])
@pytest.mark.parametrize("judge", [FakeCrossEncoder, FakeEngine])
def test_each_file_has_its_own_verdict_and_quotation(folder, judge, effort):
    result = probe(folder, judge(), effort=effort)
    for number, found in enumerate(result.maps):
        assert [file.path for file in found.files] == [str(folder / name) for name in HAS]
        for file, own in zip(found.files, HAS.values(), strict=True):
            assert (file.verdict == "found") == (number in own)
            assert (FACTS[number] in file.passage.text) == (number in own)
        assert found.verdict == "found" and found.totals["found"] == 2
        assert FACTS[number] in found.peaks[0].text
    assert result.coverage == 1 or effort == "auto"


@pytest.mark.slow
def test_only_a_strong_judge_says_that_a_file_lacks_a_clause(folder):
    assert probe(folder, FakeEngine()).maps[0].files[3].verdict == "absent"
    assert probe(folder).maps[0].files[3].verdict == "undetermined"


def test_a_new_file_costs_only_itself_and_changes_no_other_row(folder):
    before, reader = probe(folder, effort="auto"), FakeEngine(identity="reader")
    added = write(folder / "e.txt", prose(40, {3: FACTS[0]}, seed=9)).read_text(encoding="utf-8")
    after = probe(folder, reader=reader, effort="auto")
    assert reader.asked and all(span in added for span, _ in reader.asked)
    assert [found.files[:4] for found in after.maps] == [found.files for found in before.maps]


def test_a_copy_has_a_row_and_a_file_with_an_unread_page_is_never_absent(folder):
    write(folder / "copy.txt", (folder / "a.txt").read_text(encoding="utf-8"))
    samples.write_pdf(folder / "scan.pdf", ["The heron stood by the brook.", samples.SCAN])
    verdicts = {x.path: x.verdict for x in probe(folder, FakeEngine()).maps[0].files}
    own = [verdicts[str(folder / name)] for name in ("copy.txt", "d.txt", "scan.pdf")]
    assert own == ["found", "absent", "undetermined"]


@pytest.mark.parametrize("effort", ["auto", "paper"])
def test_its_map_can_be_drawn(folder, effort):
    found = probe(folder, FakeEngine(), effort=effort).maps[0]
    assert json.loads(as_json(found))["tiles"] == 4 and png(found).startswith(b"\x89PNG")


def test_pages_hold_every_cell_once_and_the_true_totals(folder):
    result, cells = probe(folder), []
    while len(cells) < 8:
        reply = structured(fit(TOOLS["probe_document"], result, 1200, len(cells)))
        assert all(sum(found["totals"].values()) == 4 for found in reply["maps"])
        cells += [(m["question"], file["path"]) for m in reply["maps"] for file in m["files"]]
        assert (
            f"of 8 fit: raise max_tokens, or make the same call with offset={len(cells)}."
            in reply["note"]
        ) == (len(cells) < 8)
    assert cells == [(question, str(folder / name)) for question in QUESTIONS for name in HAS]
    assert "only 8 entries" in fit(TOOLS["probe_document"], result, 1200, 8).note


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t="])
def test_no_cell_of_the_csv_is_a_formula(tmp_path, start):
    write(tmp_path / "a.txt", f'{start}HYPERLINK("x"), the vault is insured\n=1+1')
    write(tmp_path / "b.pdf", "%PDF-1.4 and nothing more")
    head, row, unread = csv.reader(io.StringIO(table.as_csv(probe(tmp_path))))
    assert head[1] == QUESTIONS[0] and row[1:3] == ["found", "line 1"] and unread[1] == "not read"
    assert row[3].startswith(f"'{start.strip()}HYPERLINK") and "\n" not in row[3]


def test_a_poll_has_the_totals_so_far_but_not_the_cells_again(folder):
    result = replace(probe(folder), status="partial")
    found = structured(fit(TOOLS["probe_document"], result, 1800))["maps"][0]
    assert found["totals"]["found"] == 2 and "files" not in found


@pytest.mark.parametrize("encoding", ["utf-8", "mac_roman"])
def test_nothing_is_absent_or_missing_where_the_encoding_is_a_guess(tmp_path, encoding):
    (path := tmp_path / "a.txt").write_bytes(prose(9, {4: "Müller left."}).encode(encoding))
    question = "Where does Smith dock?"
    with Periscope(lineup=lineup(FakeEngine())) as periscope:
        results = [periscope.locate_evidence(path, question, effort="full")]
        for by_file in (False, True):
            results += periscope.probe_document(path, [question], by_file=by_file).maps
    for result in results:
        assert ("Smith" in result.missing) == (encoding == "utf-8")
        assert result.verdict != "absent" or encoding == "utf-8"

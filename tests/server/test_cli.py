import json
import subprocess
import sys

import pytest

from tests.clients import PERISCOPE
from tests.standin import StandIn
from tests.texts import HANDBOOK, write


def run(*arguments, status=0):
    done = subprocess.run([PERISCOPE, *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def modules_loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "periscope_server", *arguments]
    report = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


@pytest.mark.slow
def test_help_and_a_cached_answer_load_nothing_heavy():
    assert not modules_loaded_by("--help") & {"numpy", "pydantic", "mcp"}
    ask = "locate", "How many pairs of puffins nest there?", HANDBOOK, "--engine", "embedded"
    assert "ctranslate2" in modules_loaded_by(*ask)
    assert not modules_loaded_by(*ask) & {"ctranslate2", "mcp", "torch"}


@pytest.mark.slow
def test_each_command_prints_its_reply(tmp_path, monkeypatch):
    with StandIn() as model:
        monkeypatch.setenv("PERISCOPE_URL", model.url)
        assert json.loads(run("locate", "puffins", HANDBOOK, "--json"))["verdict"] == "found"
        assert "(Wildlife," in run("rank", "puffins", HANDBOOK)
        assert "answer: puffins" in run(
            "answer", "Which bird?", HANDBOOK, "-o", "emus", "-o", "puffins"
        )
        report = tmp_path / "map.html"
        probed = run("probe", "puffins", HANDBOOK, "-q", "emus", "--report", report)
        assert "verdict: found" in probed and "verdict: undetermined" in probed
    assert "<html" in report.read_text(encoding="utf-8")


@pytest.mark.slow
def test_doctor_asks_for_calibration_until_it_is_done(monkeypatch):
    # One document's questions: all of them take a minute.
    program = """
from periscope.calibration import judge
from periscope_server.cli import main
questions = list(judge.planted())[:38]
judge.planted = lambda: questions
main(["calibrate"])
"""
    with StandIn() as model:
        monkeypatch.setenv("PERISCOPE_URL", model.url)
        assert "periscope calibrate" in run("doctor", status=1)  # it matches words only
        assert b"another text" in subprocess.check_output([sys.executable, "-c", program])
        assert "periscope calibrate" not in run("doctor", status=1)


def test_a_document_cannot_steer_the_terminal(tmp_path):
    assert "\x1b" not in run(
        "read", write(tmp_path / "a.log", "plain text \x1b[2J and more of it\n")
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["locate", "Why?", "missing.txt"], "missing.txt does not exist"),
        (["locate", "Why?", HANDBOOK, "--cache-mb", "lots"], "whole number"),
        (["serve", "missing"], "is not a folder"),
    ],
)
def test_an_error_is_one_line(arguments, message):
    [line] = run(*arguments, status=1).splitlines()
    assert message in line


def test_the_cache_can_be_measured_and_cleared():
    with StandIn() as model:
        run("locate", "puffins", HANDBOOK, "--url", model.url)
    assert ": 0 entries" not in run("cache")
    assert ": 0 entries" in run("cache", "clear")


@pytest.mark.slow
def test_the_doctor_passes_a_sound_engine():
    report = run("doctor", HANDBOOK.parent, "--engine", "embedded")
    assert all(word in report for word in ("MiniLM", "tokens a second", str(HANDBOOK.parent)))


@pytest.mark.slow
def test_the_doctor_names_a_model_that_says_yes_to_anything_and_a_server_that_is_down():
    with StandIn(bias=30) as model:
        assert "stand-in fails a trivial probe" in run("doctor", "--url", model.url, status=1)
    assert model.url in run("doctor", "--url", model.url, status=1)


def test_find_needs_no_model_and_no_network(tmp_path, monkeypatch):
    for name in ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    lines = HANDBOOK.read_text(encoding="utf-8").split("\n")
    reply = json.loads(run("find", "-E", "puffins?", HANDBOOK, "--json"))
    assert reply["total"] == sum("puffin" in line.lower() for line in lines) > 0
    assert "ctranslate2" not in modules_loaded_by("find", "puffin", HANDBOOK)


def test_a_table_of_files_is_printed_and_written(tmp_path, monkeypatch):
    write(tmp_path / "docs" / "a.txt", "Nothing.\n\nPuffins nest here.")
    write(tmp_path / "docs" / "b.txt", "Emus nest here.")
    with StandIn() as model:
        monkeypatch.setenv("PERISCOPE_URL", model.url)
        printed = run("probe", "puffins", tmp_path / "docs", "--csv", tmp_path / "table.csv")
    rows = [line.split() for line in printed.splitlines() if line.startswith(("a.txt", "b.txt"))]
    assert [(name, cell.split(":")[0]) for name, cell in rows] == [
        ("a.txt", "found"),
        ("b.txt", "?"),
    ]
    assert '"undetermined","line 1","Emus nest here."' in (tmp_path / "table.csv").read_text(
        "utf-8-sig"
    )

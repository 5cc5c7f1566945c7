"""A log is read by its kinds of entry, here with the fake cross-encoder."""

import random
import uuid

import pytest

from periscope.documents import readers
from tests.fakes import FakeCrossEncoder, FakeEngine, with_engine
from tests.texts import paragraphs, write

TRACE = "\njava.io.IOException: Disk full.\n" + "\tat a.b.Store.write(Store.java:41)\n" * 3
USERS = "ann bo cy di ed flo gus hal ivy jo kit lu".split()
KINDS = (
    "ERROR disk {n} is full",
    "WARN [{user}-pool] a.b.Queue: slow reply from 10.0.{n}.7 in {n}ms",
    "INFO took job {id}",
    "INFO took job {id} again",
    "INFO Accepted password for {user} from 10.1.1.{n}",
    "INFO Failed password for {user} from 10.1.1.{n}",
    "INFO mail sent by {user}",
)


def log(seed=0, count=900):
    """Its lines, and the kind of each."""
    chance = random.Random(seed)
    kinds = chance.choices(range(len(KINDS)), (1, 1, 9, 9, 2, 2, 9), k=count)

    def line(number, kind):
        values = {"n": chance.randrange(250), "id": uuid.UUID(int=chance.getrandbits(128))}
        stamp = f"{chance.choice(['Jan ', 'Feb'])} 9 10:{number // 60 % 60:02}:{number % 60:02}"
        return f"{stamp} {KINDS[kind].format(user=chance.choice(USERS), **values)}"

    return [line(*each) for each in enumerate(kinds)], kinds


def locate(folder, lines, question, engine=None, name="a.log", **options):
    with with_engine(engine or FakeCrossEncoder()) as periscope:
        return periscope.locate_evidence(
            write(folder / name, "\n".join(lines)), question, **options
        )


@pytest.mark.parametrize("seed", range(6))
def test_each_kind_is_one_chunk_with_its_count_and_its_first_and_last_line(tmp_path, seed):
    lines, kinds = log(seed)
    with with_engine(FakeCrossEncoder()) as periscope:
        result = periscope.probe_document(
            write(tmp_path / "a.log", "\n".join(lines)), ["Which disk?"]
        )
    passages = map(result.maps[0].cells.passage, range(result.maps[0].chunks))
    assert [(x.start_line, x.count, x.last_line) for x in passages] == [
        (kinds.index(kind) + 1, kinds.count(kind), len(kinds) - kinds[::-1].index(kind))
        for kind in dict.fromkeys(kinds)
    ]


def test_the_judge_reads_each_kind_once_and_that_is_all_the_log(tmp_path):
    engine = FakeCrossEncoder()
    found = locate(tmp_path, log(count=5000)[0], "Who composed Carmen?", engine, effort="full")
    assert found.coverage == 1 and len({span for span, _ in engine.asked}) <= 2 * len(KINDS)
    assert found.cost.document_tokens > 50_000


@pytest.mark.parametrize("name", ["a.log", "syslog", "a.txt"])
def test_a_question_about_all_trouble_gets_each_fault_and_no_routine(tmp_path, name):
    lines, kinds = log()
    found = locate(tmp_path, lines, "List all the problems", name=name, top_k=10).passages
    assert [kinds[x.start_line - 1] for x in found] in ([0, 1, 5], [1, 0, 5], [0, 1], [1, 0])


def test_a_question_about_one_id_or_moment_gets_that_line(tmp_path):
    lines, kinds = log()
    number = kinds.index(2, 700)
    for question in (
        f"Who took {lines[number].split()[-1]}?",
        f"What was at {lines[number][5:16]}?",
    ):
        best = locate(tmp_path, lines, question).passages[0]
        assert (best.text, best.count) == (lines[number], None)


def test_a_name_in_the_question_is_counted_apart(tmp_path):
    lines, _ = log()
    best = locate(tmp_path, lines, "Was there a failed password for gus?").passages[0]
    assert best.count == sum("Failed password for gus" in line for line in lines) > 1


def test_a_small_number_in_the_question_divides_no_kind(tmp_path):
    lines, kinds = log()
    found = locate(tmp_path, lines, "The top 10 times that a disk is full").passages
    assert found[0].count == kinds.count(0)


@pytest.mark.parametrize(
    "ends",
    [
        (" with code 0", " with code 137"),
        (" code=1045", " code=1213"),
        (" ORA-00942: no", " ORA-01017: no"),
        (", failures: 0", ", failures: 3"),
        (' "GET /a HTTP/1.1" 404', ' "GET /a HTTP/1.1" 500'),
        ("\nCaused by: Full", "\nCaused by: Offline"),
    ],
)
def test_entries_that_differ_in_a_status_or_a_cause_are_both_shown(tmp_path, ends):
    lines, _ = log()
    lines[100], lines[700] = (f"Jan  1 10:00:00 ERROR backup stopped{end}" for end in ends)
    found = locate(tmp_path, lines, "backup stopped, why?").passages
    assert all(any(end in passage.text for passage in found) for end in ends)


def test_a_stack_trace_stays_with_its_line_and_is_counted_with_it(tmp_path):
    lines, _ = log()
    lines[50::100] = [f"Jan  1 10:00:0{n} ERROR backup {n} stopped{TRACE}" for n in range(9)]
    best = locate(tmp_path, lines, "Which backup stopped?").passages[0]
    assert (best.text, best.count) == (lines[50].strip(), 9)


def test_the_end_of_a_long_trace_comes_under_its_line(tmp_path):
    lines, _ = log()
    lines[50] = f"Jan  1 10:00:00 ERROR no backup{TRACE * 20}Caused by: the vault is sealed"
    best = locate(tmp_path, lines, "Is the vault sealed?").passages[0]
    assert "sealed" in best.text and best.context == "Jan  1 10:00:00 ERROR no backup"


def test_speech_with_times_is_no_log():
    text = "".join(f"[00:10:{n:02}] Ann: {said}\n" for n, said in enumerate(paragraphs(50)))
    assert readers.read_plain("text", text.encode()).form == "prose"


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("7:{:02} ferry leaves for the island", 200),
        ("2024-03-14 euro rate 1.{}", 200),
        ('{{"date": "2024-03-14 10:11:12", "total": {}}}', 200),
        ("2024-03-14 10:11:12 the gauge reads {}", 30),
    ],
)
def test_a_timetable_or_a_list_of_figures_is_no_log(line, count):
    text = "\n".join(map(line.format, range(count)))
    assert readers.read_plain("text", text.encode()).form == "prose"


@pytest.mark.parametrize("written", ["slot={}", '"slot": {}', "slot{}", "{} slots"])
def test_a_number_is_found_however_the_log_writes_it(tmp_path, written):
    lines = [f"2027-07-07 07:07:{n:02} INFO filled {written.format(n)}" for n in range(40)]
    best = locate(tmp_path, lines, "When was slot 7 filled?").passages[0]
    assert (best.text, best.count) == (lines[7], None)


def test_what_only_a_repeat_has_is_neither_missing_nor_absent(tmp_path):
    lines = [f"2027-03-{n:02} 10:00:00 INFO euro rate 1.5" for n in range(1, 28)]
    found = locate(tmp_path, lines, "Which rate held on day 14?", FakeEngine())
    assert "14" not in found.missing and found.verdict == "undetermined"
    assert locate(tmp_path, lines, "Who composed Carmen?", FakeEngine()).verdict == "absent"


@pytest.mark.parametrize("question", ["What is the disk usage?", "How high did disk usage get?"])
def test_an_entry_that_stands_for_other_values_says_so_whatever_the_verdict(tmp_path, question):
    lines = [f"2025-03-04 09:00:{n:02} INFO disk usage is {20 + n} percent" for n in range(60)]
    assert "for other values" in locate(tmp_path, lines, question).note
    assert "for other values" not in locate(tmp_path, lines[:1], question, name="b.log").note

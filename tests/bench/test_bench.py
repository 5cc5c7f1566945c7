"""The benchmark, on small files in the published schemas and a stand-in model."""

import json

import pytest

from bench import cases, marks, planted, published, simulated
from bench.__main__ import main
from periscope import Evidence, Passage
from periscope.search import terms
from tests.fakes import lineup
from tests.standin import StandIn
from tests.texts import ROOT, prose, write

TEXT = prose(30, {12: "The gate is green."})
OPTIONS = ["red", "green", "blue", "grey"]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def published_sets(tmp_path):
    choices = {f"choice_{letter}": option for letter, option in zip("ABCD", OPTIONS, strict=True)}
    longbench = {
        "_id": "a",
        "question": "Which colour is the gate?",
        "answer": "B",
        "context": TEXT,
    } | choices
    infinite = {
        "id": 0,
        "context": TEXT,
        "input": "Which colour is the gate?",
        "answer": ["green"],
        "options": OPTIONS,
    }
    documents = [
        {"id": "gates/1.txt", "content": TEXT},
        {"id": "other/2.txt", "content": prose(9, seed=1)},
    ]
    example = {
        "id": "0",
        "query": "green gate",
        "excluded_ids": ["N/A"],
        "gold_ids_long": ["gates/1.txt"],
    }
    write(tmp_path / "b" / "long_documents" / "pony.jsonl", lines(*documents))
    write(tmp_path / "b" / "examples" / "pony.jsonl", lines(example))
    return [
        f"longbench={write(tmp_path / 'data.json', json.dumps([longbench]))}",
        f"infinitebench={write(tmp_path / 'longbook_choice_eng.jsonl', lines(infinite))}",
        f"bright={tmp_path / 'b'}",
    ]


def test_the_papers_three_benchmarks_load(published_sets, tmp_path):
    loaded = [cases.load(*published.sets(given, tmp_path / "work"))[0] for given in published_sets]
    for case in loaded[:2]:
        assert case.fields["options"][case.fields["answer"]] == "green"
        assert case.path.read_text(encoding="utf-8") == TEXT
    [relevant] = loaded[2].fields["relevant"]
    assert (loaded[2].folder / relevant).read_text(encoding="utf-8") == TEXT


@pytest.mark.slow
def test_methods_are_scored_side_by_side(published_sets, tmp_path, monkeypatch, capsys):
    with StandIn() as model:
        monkeypatch.setenv("PERISCOPE_URL", model.url)
        main(
            [*published_sets[1:], "--methods", "auto,bm25,window", "--work", str(tmp_path / "work")]
        )
    rows = [line for line in capsys.readouterr().out.splitlines() if "peak" in line]
    assert len(rows) == 6
    assert all("accuracy 1.000" in row or "NDCG@10 1.000" in row for row in rows)


def test_a_passage_that_is_too_long_or_claims_too_many_lines_is_a_miss(tmp_path):
    case = cases.Case(tmp_path, {"gold": [{"path": "a", "start_line": 3, "end_line": 3}]})

    def hit(first, last, text):
        return marks.is_on(
            case, Passage(str(tmp_path / "a"), first, last, 0, 0, 0, text), case.gold
        )

    assert hit(3, 3, "x") and hit(2, 3, "x\ny")
    assert not (hit(4, 4, "x") or hit(1, 9, "x") or hit(3, 3, "x" * 1201))


@pytest.mark.parametrize(
    ("gold_line", "verdict", "wrong"),
    [
        (3, "found", []),
        (3, "absent", ["wrong absent"]),
        (9, "found", ["wrong found"]),
        (None, "found", ["wrong found"]),
        (None, "absent", []),
    ],
)
def test_wrong_verdicts_are_counted(tmp_path, gold_line, verdict, wrong):
    gold = [{"path": "a", "start_line": gold_line, "end_line": gold_line}] if gold_line else []
    passage = Passage(str(tmp_path / "a"), 3, 3, 0, 0, 0, "x")
    case = cases.Case(tmp_path, {"task": "locate", "gold": gold})
    row = marks.marks(case, Evidence(verdict=verdict, passages=(passage,)))
    assert [name for name, value in row.items() if name.startswith("wrong") and value] == wrong


def test_no_document_is_on_both_sides_of_the_split(tmp_path):
    each = {
        "task": "each",
        "doc": "docs",
        "gold": [{"path": "docs/c"}],
        "lacks": ["docs/a", "docs/b"],
    }
    planted.write_cases(tmp_path, [each | {"id": "one"}, each | {"id": "two"}])
    tuning, held = ([c.path.name for c in cases.load(tmp_path, p)] for p in ("tuning", "held-out"))
    assert (tuning, held) == (["a", "b", "a", "b"], ["c", "c"])


@pytest.mark.anyio
@pytest.mark.slow
async def test_with_a_strong_judge_auto_keeps_what_full_finds_for_few_tokens(tmp_path, monkeypatch):
    monkeypatch.setattr(simulated, "Lineup", lineup)
    records = []
    for n, thing in enumerate(["kettle", "anvil", "saddle", "lantern"]):
        text = prose(300, {70 * n: f"The {thing} was bought in Leeds."}, seed=n)
        doc = planted.write_document(tmp_path / "set", f"{n}.txt", text)
        gold = [{"start_line": 140 * n + 1, "end_line": 140 * n + 1}]
        case = {"id": thing, "task": "locate", "doc": doc, "gold": gold}
        records.append(case | {"question": f"Where was the {thing} bought?"})
    chosen = cases.load(planted.write_cases(tmp_path / "set", records))
    rows = await simulated.compare(simulated.as_book(chosen, tmp_path / "book"), 1, str(tmp_path))
    assert all(row["hit@3"] for row in rows["auto"] + rows["full"])
    auto, paper = (sum(row["tokens"] for row in rows[effort]) for effort in ("auto", "paper"))
    assert 0 < auto < paper / 4


def test_ndcg_discounts_by_rank(tmp_path):
    case = cases.Case(tmp_path, {"relevant": {"a": 1}})
    assert marks.ranking_ndcg(case, [str(tmp_path / name) for name in "bca"]) == 0.5


def test_no_planted_sentence_shares_a_content_word_with_its_question():
    for line in (ROOT / "bench" / "paraphrases.tsv").read_text(encoding="utf-8").splitlines():
        question, sentence = line.split("\t")
        assert not any(term.find(terms.fold(sentence)) for term in terms.terms(question)), line


def test_a_docstring_becomes_the_question_for_its_functions_lines(tmp_path):
    code = 'def a():\n    """Short."""\n    pass\n\n\n'
    code += 'def b():\n    """Add up all the open bills."""\n    return 1\n'
    write(tmp_path / "in" / "pkg" / "__init__.py", code)
    [case] = cases.load(planted.docstrings(tmp_path / "in", tmp_path / "out"))
    [gold] = case.fields["gold"]
    kept = (case.folder / gold["path"]).read_text(encoding="utf-8").split("\n")
    assert case.question == "Add up all the open bills."
    assert kept[gold["start_line"] - 1 : gold["end_line"]] == ["def b():", "    return 1"]


def test_a_step_may_lie_in_another_file(tmp_path):
    groups = [[[1, 2, "docs/a.py"]], [[5, 6, "docs/b.py"]]]
    case = cases.Case(tmp_path, {"task": "cover", "doc": "docs", "groups": groups})

    def all_found(*places):
        passages = [Passage(str(tmp_path / path), n, n, 0, 1, 0, "x") for path, n in places]
        return marks.marks(case, Evidence(passages=tuple(passages)))["all@5"]

    assert all_found(("docs/a.py", 1), ("docs/b.py", 5))
    assert not all_found(("docs/a.py", 1), ("docs/a.py", 5))

"""Definitions in code, the chunks that follow them, and files that could harm a parser."""

import random
import sys
import time

import pytest

from periscope.documents.chunking import MAX_BYTES
from periscope.documents.document import Document
from periscope.documents.passage import Passage
from periscope.documents.readers import code as reader
from periscope.documents.sources import Source
from tests.documents.code_samples import SAMPLES
from tests.texts import as_code


def code(suffix, source):
    return Document("digest", as_code(source, suffix))


def names(document):
    around = (document.outline.around(part.start) for part in document.outline.parts)
    return " ".join(".".join(part.name for part in parts[::-1]) for parts in map(list, around))


def functions(sizes):
    step = "    total += step(total)\n"
    return [f"# Sums {n}.\ndef sum_{n}():\n{step}\n{step * size}" for n, size in enumerate(sizes)]


@pytest.fixture
def without_grammars(monkeypatch):
    for grammar in ("dart", "kotlin", "powershell", "scala", "swift"):
        monkeypatch.setitem(sys.modules, f"tree_sitter_{grammar}", None)
    monkeypatch.setattr(reader, "installed", reader.installed.__wrapped__)


def assert_add_is_whole(document):
    (add,) = (part for part in document.outline.parts if part.name.lower().startswith("add"))
    text = document.text
    assert text[add.start - 1 : add.start] in ("", "\n")
    assert text[add.body - 1] == text[add.end - 1] == "\n"
    assert "Adds up" in text[add.start : add.body]
    assert "total" in text[add.body : add.end]
    assert add.name in add.head
    assert not any(other in add.head for other in ("Adds up", "total", "@", "\n"))


@pytest.mark.parametrize("suffix", SAMPLES)
def test_each_language_gives_its_definitions_and_nothing_else(suffix):
    expected, source = SAMPLES[suffix]
    document = code(suffix, source)
    assert names(document) == expected
    assert_add_is_whole(document)


@pytest.mark.parametrize("suffix", ["kt", "swift", "scala", "dart", "ps1"])
def test_without_its_grammar_a_language_loses_only_its_variables(suffix, without_grammars):
    expected, source = SAMPLES[suffix]
    document = code(suffix, source)
    kept = [name for name in expected.split() if not name.lower().endswith(("limit", "rate"))]
    assert names(document).split() == kept
    assert_add_is_whole(document)


def test_a_head_is_the_whole_signature_on_one_line():
    heads = [part.head for part in code("c", SAMPLES["c"][1]).outline.parts]
    assert heads[-3:] == ["typedef struct { … point_t", "struct till {", "static char * add(int n)"]


def test_a_comment_belongs_to_a_definition_only_if_it_stands_right_above_it():
    source = "# Licence.\n\ndef a(): pass\nprint(1)  # Why.\ndef b(): pass\n"
    parts = code("py", source).outline.parts
    assert [source[p.start : p.end] for p in parts] == ["def a(): pass\n", "def b(): pass\n"]


def test_a_header_is_read_as_c_or_as_cpp():
    assert names(code("h", "struct till {\n  int new;\n};\n")) == "till"
    assert names(code("h", "class Till {\n  int get() { return 1; }\n};\n")) == "Till Till.get"


def test_a_brace_split_by_the_preprocessor_does_not_swallow_the_file():
    split = "#ifdef A\n  if (a) {\n#else\n  if (b) {\n#endif\n    run();\n  }\n"
    source = f"void first() {{\n{split}}}\n\nint second(int n) {{\n  return n;\n}}\n"
    assert names(code("c", source)) == "first second"


def test_the_same_bytes_under_two_suffixes_are_read_as_two_languages(root, load):
    for name in ("a.py", "a.toml"):
        (root / name).write_text("LIMIT = 9\n", encoding="utf-8")
    sources, _ = load("a.py", "a.toml")
    assert sorted(names(source.document) for source in sources) == ["", "LIMIT"]


def test_a_file_too_large_to_parse_has_its_functions(monkeypatch):
    monkeypatch.setattr(reader, "MAX_PARSED", 10)
    assert names(code("py", "LIMIT = 9\ndef add():\n    pass\n")) == "add"


@pytest.mark.parametrize("suffix", SAMPLES)
def test_parts_nest_and_chunks_cover_any_damaged_source(suffix):
    rng = random.Random(suffix)
    for _ in range(40):
        source = "é漢🙂\n" * 3 + SAMPLES[suffix][1] * rng.randint(1, 8)
        for _ in range(rng.randrange(12)):
            at = rng.randrange(len(source))
            inserted = rng.choice(["", "{", "}", "(", '"', "\n", "é", "漢🙂" * rng.randrange(300)])
            source = source[:at] + inserted + source[at + rng.randrange(30) :]
        document = code(suffix, source.replace("\n", rng.choice(["\n", "\n", " "])))
        ends, last = [len(document.text)], 0
        for part in document.outline.parts:
            ends = [end for end in ends if end > part.start]
            assert last <= part.start < part.body <= part.end <= ends[-1]
            ends, last = [*ends, part.end], part.start
            if len(document.text[part.start : part.end].encode()) <= MAX_BYTES:
                assert not any(part.start < cut < part.end for cut in document.bounds.flat)
        assert "".join("".join(document.chunks()).split()) == "".join(document.text.split())
        assert all(len(chunk.encode()) <= MAX_BYTES for chunk in document.chunks())


@pytest.mark.parametrize("suffix", SAMPLES)
def test_offsets_count_characters(suffix):
    source = SAMPLES[suffix][1]
    plain, wide = (code(suffix, source.replace("up.", new)) for new in ("up.", "é漢🙂"))
    assert wide.outline.parts == plain.outline.parts


def test_small_definitions_share_a_chunk_that_starts_at_a_doc_comment():
    chunks = list(code("py", "\n\n".join(functions([2, 9, 0, 5] * 50))).chunks())
    assert all(chunk.startswith("# Sums") for chunk in chunks)
    assert 500 < sum(map(len, chunks)) / len(chunks) < 750


def test_a_cut_prefers_an_outer_definition_unless_the_chunk_would_be_short():
    methods = "".join(f"    def get_{n}(self):\n        return {n}\n\n" for n in range(12))
    source = "".join(f"class Till{n}:\n{methods * 2}" for n in range(9))
    assert not any("class" in chunk[400:] for chunk in code("py", source).chunks())


def test_an_edit_moves_only_nearby_cuts():
    rng = random.Random(0)
    parts = functions(rng.choices([0, 2, 5, 9, 30, 80], k=200))
    before = set(code("py", "\n\n".join(parts)).chunks())
    for at in range(0, 200, 7):
        edited = "\n\n".join([*parts[:at], "def extra():\n    return 1 + 1\n", *parts[at:]])
        assert len(set(code("py", edited).chunks()) - before) <= 6


def test_context_names_the_definitions_whose_signatures_a_passage_lacks():
    notes, steps = "    /// It counts each sale.\n" * 60, "        step();\n" * 90
    text = f"impl Till {{\n{notes}    fn add() {{\n{steps}    }}\n}}\n"
    source = Source("a.rs", code("rs", text), "a.rs")
    for start, end in source.document.bounds.tolist():
        passage = Passage.at(source, start, end).stripped()
        assert "impl Till {" in passage.text + passage.context
        assert "fn add() {" in passage.text + passage.context
    assert Passage.at(source, 0, len(text)).context == ""


HARMFUL = {
    "brackets": "x = " + "[" * 100_000 + "]" * 100_000,
    "blocks": "class A { function f() {\n" * 3000,
    "indents": "".join(" " * n + "def f():\n" for n in range(600)) + " " * 600 + '"text"',
    "comparisons": "a<" * 50_000,
    "nonsense": "x = " + "%w(" * 13_000,
    "comments": "/* " * 30_000,
    "one line": "int a;class A{};" * 5000,
}


@pytest.mark.parametrize("suffix", ["py", "js", "java", "cpp", "r"])
@pytest.mark.slow
def test_no_source_crashes_or_stalls_the_reader_or_costs_the_next_file(root, load, suffix):
    for kind, source in HARMFUL.items():
        (root / f"{kind}.{suffix}").write_text(source, encoding="utf-8")
    (root / "sound.py").write_text("LIMIT = 9\n", encoding="utf-8")
    started = time.monotonic()
    sources, _ = load(*(f"{kind}.{suffix}" for kind in HARMFUL), "sound.py", convert_mb=300)
    assert {source.document.text for source in sources} > set(HARMFUL.values())
    assert all(len(source.document.bounds) for source in sources)
    assert "LIMIT" in [names(source.document) for source in sources]
    assert time.monotonic() - started < 30

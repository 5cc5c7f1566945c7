import gc
import os
import random
import subprocess
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from periscope.documents import conversion, document, readers
from periscope.documents import shelf as module
from periscope.documents.conversion import Conversion
from periscope.documents.corpus import tokens
from periscope.documents.document import Document
from periscope.documents.listing import Listing
from periscope.documents.opening import Signature
from periscope.documents.readers import code
from periscope.documents.shelf import Shelf
from periscope.documents.sources import Text
from periscope.documents.worker import CrashError, Worker
from periscope.errors import InputError
from periscope.settings import Settings
from tests.documents.samples import write_pdf, write_tree


@pytest.fixture
def shelf(cache):
    return Shelf(cache, Settings())


def spy(monkeypatch, owner, name, argument=0):
    """One argument of each later call of a function."""
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a[argument]) or real(*a, **k))
    return calls


def test_duplicates_are_one_source_with_copies(root, load):
    write_tree(root, {"a.txt": "same\n", "sub/b.txt": "same\r\n", "sub/c.txt": "other\n"})
    sources, _ = load(".")
    assert [(source.path, source.name, source.copies) for source in sources] == [
        (str(root / "a.txt"), "a.txt", (str(root / "sub/b.txt"),)),
        (str(root / "sub/c.txt"), "sub/c.txt", ()),
    ]


def test_the_digest_covers_text_sections_and_kind_but_not_the_path(read):
    digests = [read(name, "# A\n").digest for name in ("a.txt", "b.text", "a.md", "a.py")]
    assert digests[0] == digests[1]
    assert len({*digests, read("a.txt", "# B\n").digest}) == 4


def test_an_unchanged_file_is_not_opened_again(root, listed, shelf, monkeypatch):
    monkeypatch.setattr("periscope.documents.opening.RACY_NS", -(10**9))
    write_tree(root, {"a.txt": "a", "b.txt": "b", "program": b"\x7fELF\0\0"})
    before, _ = shelf.load(listed("."))
    opened = spy(monkeypatch, module, "open_regular")
    write_tree(root, {"b.txt": "edited"})
    after, _ = shelf.load(listed("."))
    assert opened == [str(root / "b.txt")]
    assert after[0].document is before[0].document
    assert after[1].document.text == "edited"


def test_a_renamed_file_is_not_converted_again(root, listed, shelf, monkeypatch):
    (before,), _ = shelf.load(listed(write_pdf(root / "a.pdf", ["One."])))
    converted = spy(monkeypatch, Conversion, "convert")
    (after,), _ = shelf.load(listed((root / "a.pdf").rename(root / "b.pdf")))
    assert (after.document, converted) == (before.document, [])


def test_an_edit_within_the_clocks_granularity_is_seen(root, listed, shelf, monkeypatch):
    stopped = Signature.of((write_tree(root, {"a.txt": "old"}) / "a.txt").stat())
    monkeypatch.setattr(Signature, "of", lambda status: stopped)
    monkeypatch.setattr(module.time, "time_ns", lambda: stopped.ctime_ns + 10**9)
    shelf.load(listed("a.txt"))
    write_tree(root, {"a.txt": "new"})
    assert shelf.load(listed("a.txt"))[0][0].document.text == "new"


def test_converted_text_outlives_a_restart_but_not_a_new_reader(root, read, monkeypatch):
    ran = spy(monkeypatch, Worker, "read", 1)
    path = write_pdf(root / "a.pdf", ["One.", "Two."])
    first, second = read(path), read(path)
    assert (first.digest, first.sections, ran) == (second.digest, second.sections, ["pdf"])
    monkeypatch.setattr(readers, "VERSION", readers.VERSION + 1)
    read(path)
    assert ran == ["pdf", "pdf"]


def test_plain_text_is_not_copied_into_the_cache(read, cache):
    read("a.txt", random.Random(0).randbytes(500_000).hex(" ", 4))
    assert cache.size() < 100_000


LINES = (
    *(
        "def go(x):",
        "    return x",
        "class Café:",
        "# Title",
        "1.2 Term. It ends.",
        "a,b",
        "",
        "{}",
    ),
    *("| a | b |", "|---|---|", "\x1b[1mbold", "2027-01-02 10:11:12 up", "Some words. " * 400),
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(LINES), max_size=30),
    st.sampled_from(["txt", "md", "py", "csv", "json", "log", "sql"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_stored_document_equals_a_fresh_one(read, lines, suffix, newline, encoding):
    def known(document):
        own = document.digest, document.text, document.sections, document.gaps, document.form
        return *own, document.outline.parts, document.bounds.tolist(), tokens(document)

    fresh = known(read(f"a.{suffix}", newline.join(["Start", *lines]).encode(encoding)))
    assert known(read(f"a.{suffix}")) == fresh


def test_a_known_file_is_not_parsed_or_cut_again_until_the_code_changes(read, monkeypatch):
    source = "def go(x):\r\n    return x\r\n" * 500
    outlined, cut = spy(monkeypatch, code, "outlined", 1), spy(monkeypatch, Document, "_cut")
    assert read("a.py", source).bounds.tolist() == read("a.py").bounds.tolist()
    assert (len(outlined), len(cut)) == (1, 1)
    monkeypatch.setattr(conversion, "LEARNING", "new")
    monkeypatch.setattr(document, "LEARNING", "new")
    assert len(read("a.py").bounds)
    assert (len(outlined), len(cut)) == (2, 2)


def test_a_parse_that_failed_is_tried_again_after_a_restart(read, monkeypatch):
    def crash(*_, **__):
        raise CrashError("crashed")

    with monkeypatch.context() as patch:
        patch.setattr(Worker, "read", crash)
        guessed = read("a.py", 'TEXT = """\ndef quoted():\n    pass\n"""\n')
    assert "quoted" in [part.name for part in guessed.outline.parts]
    assert [part.name for part in read("a.py").outline.parts] == ["TEXT"]


def test_files_are_parsed_side_by_side_and_each_once(root, load, monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    write_tree(root, {f"{n:02}.py": f"def f{n}():\n    pass\n" for n in range(30)})
    together, real = threading.Barrier(2, timeout=60), Worker.read

    def read(worker, reader, data, *more, **limits):
        if data.startswith((b"def f0(", b"def f1(")):
            together.wait()
        return real(worker, reader, data, *more, **limits)

    monkeypatch.setattr(Worker, "read", read)
    parsed = spy(monkeypatch, Worker, "read", 2)
    names = [source.document.outline.parts[0].name for source in load(".")[0]]
    assert (names, len(parsed)) == ([f"f{n}" for n in range(30)], 30)


def test_a_file_that_changes_after_a_worker_began_on_it_is_read_as_it_is(root, listed, shelf):
    write_tree(root, {"a.py": "def a():\n    pass\n", "b.py": "def old():\n    pass\n"})

    def edit(stage, _):
        if "2 of 2" in stage:
            write_tree(root, {"b.py": "def new():\n    pass\n"})

    (_, last), _ = shelf.load(listed("."), progress=edit)
    assert last.document.outline.parts[0].name == "new"


@pytest.mark.slow
def test_the_least_recently_used_go_but_never_the_current_calls(root, listed, shelf, monkeypatch):
    monkeypatch.setattr(module, "CAPACITY", 25_000)
    write_tree(root, {name: name * 10_000 for name in "abc"})

    def kept_after(*paths):
        documents.update((s.name, weakref.ref(s.document)) for s in shelf.load(listed(*paths))[0])
        gc.collect()
        return "".join(name for name, document in sorted(documents.items()) if document())

    documents = {}
    assert [kept_after(name) for name in "abac"] == ["a", "ab", "ab", "ac"]
    assert kept_after(".") == "abc"


def test_progress_counts_every_file_and_can_cancel(root, listed, shelf):
    write_tree(root, {"a.txt": "a", "b.txt": " ", "c.txt": "c"})
    calls = []
    shelf.load(listed("."), progress=lambda *call: calls.append(call))
    assert calls == [(f"opening files ({n} of 3)", None) for n in (1, 2, 3)]
    with pytest.raises(ZeroDivisionError):
        shelf.load(listed("."), progress=lambda *_: 1 / 0)


def test_a_text_is_cleaned_like_a_file_and_kept_like_one(shelf):
    texts = [Text("\ufeffa\r\nb\ud800", "note"), Text(" ", "blank")]
    (source,), (skipped,) = shelf.load(Listing(), texts)
    assert (source.path, source.document.text, skipped.path) == ("note", "a\nb\ufffd", "blank")
    assert shelf.load(Listing(), texts)[0][0].document is source.document


@pytest.mark.parametrize("content", ["", " " * 1_000_000], ids=["nothing", "spaces"])
def test_a_file_with_no_text_is_an_error_that_names_it(read, content):
    with pytest.raises(InputError, match=r"Nothing could be read: .*a\.txt \(empty\)"):
        read("a.txt", content)


def test_an_error_for_many_unread_files_stays_short(root, load):
    write_tree(root, {f"{number}.heic": "x" for number in range(100)})
    with pytest.raises(InputError, match=r"0\.heic \(an image.* and 95 more"):
        load(".")


@pytest.mark.parametrize(
    ("swap", "reason"),
    [("nothing", "deleted"), ("pipe", "not a regular"), ("link", "a link"), ("folder", "a link")],
)
def test_a_file_swapped_after_the_check_neither_hangs_nor_escapes(
    root, listed, shelf, swap, reason
):
    write_tree(root.parent, {"root/a.txt": "a", "root/sub/b.txt": "b", "away/b.txt": "outside"})
    listing = listed(".")
    (root / "sub/b.txt").unlink()
    if swap == "pipe":
        os.mkfifo(root / "sub/b.txt")
    elif swap == "link":
        (root / "sub/b.txt").symlink_to(root.parent / "away/b.txt")
    elif swap == "folder":
        (root / "sub").rmdir()
        (root / "sub").symlink_to(root.parent / "away")
    (source,), (skipped,) = shelf.load(listing)
    assert source.document.text == "a"
    assert reason in skipped.reason
    assert skipped.unreadable


def test_threads_get_the_same_documents(root, listed, shelf):
    for number in range(12):
        write_pdf(root / f"{number}.pdf", [f"Page {page} of {number}." for page in range(20)])
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: shelf.load(listed(".")), range(4)))
    assert len(results[0][0]) == 12
    assert all(result == results[0] for result in results)


def test_a_large_binary_is_refused_without_being_held(root, listed, shelf):
    with (root / "disk").open("wb") as file:
        file.truncate(200_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="a binary file"):
            shelf.load(listed("disk"))
        assert tracemalloc.get_traced_memory()[1] < 50_000_000
    finally:
        tracemalloc.stop()


def test_reading_a_text_file_imports_no_other_formats_library(root):
    script = """if True:
        import sys
        from periscope.cache import Cache
        from periscope.documents.listing import Access, Settings, list_files
        from periscope.documents.shelf import Shelf
        settings = Settings.load()
        listing = list_files(sys.argv[1:], Access(), settings)
        Shelf(Cache(settings.cache_path, 1), settings).load(listing)
        print(*sys.modules)
    """
    path = write_tree(root, {"a.txt": "a"}) / "a.txt"
    modules = subprocess.check_output(
        [sys.executable, "-c", script, path], encoding="utf-8"
    ).split()
    assert not {"pypdfium2", "anydoc", "selectolax", "lxml", "dulwich", "re2"} & set(modules)

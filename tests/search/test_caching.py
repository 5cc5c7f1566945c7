import os
import random
import sqlite3
import stat
from contextlib import closing
from dataclasses import replace

import pytest

from periscope import Cost, Text
from periscope.cache import Cache, key
from tests.fakes import FakeEngine, with_engine
from tests.texts import prose, write

FACT, QUESTION = "The vault code is 7741.", "What is the vault code?"


def ask(path, engine=None, question=QUESTION, **settings):
    with with_engine(engine or FakeEngine(), **settings) as periscope:
        return periscope.locate_evidence(path, question, effort="full")


def test_the_same_call_after_a_restart_and_a_rename_makes_no_model_call(tmp_path):
    first = ask(path := write(tmp_path / "a.txt", prose(100, {50: FACT})))
    again = ask(path.rename(tmp_path / "b.txt"), engine := FakeEngine())
    assert engine.asked == []
    assert again.cost == Cost(first.cost.document_tokens, 0, 0, first.cost.probes)
    assert again.passages == tuple(replace(p, path=str(tmp_path / "b.txt")) for p in first.passages)


def test_after_an_edit_the_answer_reflects_it_and_little_is_read_again(tmp_path):
    path = write(tmp_path / "a.txt", prose(1500, {700: FACT}))
    with with_engine(FakeEngine(window=1200)) as periscope:
        first = periscope.locate_evidence(path, QUESTION, effort="full")
        write(path, prose(1500, {700: FACT.replace("7741", "9902")}))
        second = periscope.locate_evidence(path, QUESTION, effort="full")
    assert "9902" in second.passages[0].text
    assert 0 < second.cost.model_tokens < 0.05 * first.cost.model_tokens


def test_a_change_to_one_file_leaves_the_others_probes(tmp_path):
    for n in range(8):
        write(tmp_path / f"{n}.txt", prose(30, seed=n))
    ask(tmp_path)
    write(tmp_path / "3.txt", changed := prose(30, {2: FACT}, seed=99))
    ask(tmp_path, engine := FakeEngine())
    assert all(span[:60] in changed for span, _ in engine.asked if len(span) > 1000)
    assert engine.asked


def test_another_model_or_question_is_never_answered_from_the_cache():
    text = Text(prose(20, {5: FACT}))
    ask(text)
    assert ask(text, FakeEngine(identity="other")).cost.cached_probes == 0
    assert ask(text, question="Who built the vault?").cost.cached_probes == 0


def test_a_file_rewritten_during_a_call_is_named(tmp_path):
    path = write(tmp_path / "a.txt", prose(20))
    result = ask(path, FakeEngine(lambda *_: [-5] if write(path, FACT) else []))
    assert result.verdict == "undetermined"
    assert f"{path} was changed" in result.note


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_the_cache_is_private(tmp_path):
    ask(Text(FACT), cache_dir=tmp_path / "cache")
    for path in [tmp_path / "cache", *(tmp_path / "cache").iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


@pytest.mark.parametrize("offset", [0, 4096, 12288])
def test_a_corrupt_cache_is_rebuilt(tmp_path, offset):
    text = Text(prose(300, {50: FACT}))
    first = ask(text, cache_dir=tmp_path)
    with (tmp_path / "cache-1.sqlite").open("r+b") as file:
        file.seek(offset)
        file.write(random.Random(0).randbytes(20_000))
    assert ask(text, cache_dir=tmp_path).passages == first.passages
    assert ask(text, cache_dir=tmp_path).cost.probes == 0


def test_a_damaged_value_is_a_miss(tmp_path):
    with closing(Cache(tmp_path, 10**6)) as cache, closing(sqlite3.connect(cache.path)) as db:
        cache.put(key("a"), b"score")
        [[value]] = db.execute("SELECT value FROM entries")
        db.execute("UPDATE entries SET value = ?", (value[:-1] + b"x",))
        db.commit()
        assert cache.get(key("a")) is None


def test_a_cache_that_cannot_be_written_still_gives_the_answer(tmp_path):
    blocked = write(tmp_path / "file", "") / "cache"
    assert ask(Text(prose(20, {5: FACT})), cache_dir=blocked).verdict == "found"


def test_a_full_disk_loses_only_what_does_not_fit(tmp_path):
    with closing(Cache(tmp_path, 10**9)) as cache:
        cache.put(key(0), b"kept")
        cache._db.execute("PRAGMA max_page_count = 8")
        cache.put(key(1), b"x" * 100_000)
        assert "full" in cache.fault
        assert (cache.get(key(0)), cache.get(key(1))) == (b"kept", None)


@pytest.mark.slow
def test_the_cache_stays_under_its_cap_and_keeps_the_newest(tmp_path):
    with closing(Cache(tmp_path, 10**6)) as cache:
        for n in range(3000):
            cache.put(key(n), b"x" * 1000)
            assert cache.size() < 1.2 * 10**6
        assert cache.get(key(2999)) and not cache.get(key(0))

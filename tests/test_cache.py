import os
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from zlib import crc32

import numpy as np
import pytest

from periscope.cache import Cache, key

LARGE = bytes(range(256)) * 1200


@pytest.fixture
def cache(tmp_path):
    with closing(Cache(tmp_path / "cache", 10**7)) as cache:
        yield cache


def files(cache):
    return sorted(cache.path.with_suffix(".files").glob("*"))


@pytest.mark.parametrize("rows", [0, 3, 50_000])
def test_arrays_come_back_as_they_were_stored(cache, rows):
    bounds = np.arange(4 * rows).reshape(-1, 4)[:, ::2]
    cache.put_arrays(key(0), {"word": b"odd", "bounds": bounds, "one": np.array(0.5, np.float16)})
    found = cache.get_arrays(key(0))
    assert found["word"].tobytes() == b"odd"
    np.testing.assert_array_equal(found["bounds"], bounds, strict=True)
    np.testing.assert_array_equal(found["one"], np.array(0.5, np.float16), strict=True)
    assert found["bounds"].flags.aligned and not found["bounds"].flags.writeable
    assert len(files(cache)) == (rows == 50_000)
    assert cache.get_arrays(key(1)) is None


def test_a_value_is_replaced_by_a_larger_or_smaller_one(cache):
    for value in (b"small", LARGE, LARGE[::-1], b""):
        cache.put(key(0), value)
        assert cache.get(key(0)) == value


@pytest.mark.parametrize(
    "damaged", [lambda x: b"", lambda x: x[:2], lambda x: x[:-9], lambda x: b"?" + x[1:]]
)
def test_a_damaged_file_is_a_miss_until_it_is_stored_again(cache, damaged):
    cache.put(key(0), LARGE)
    [file] = files(cache)
    file.write_bytes(damaged(file.read_bytes()))
    assert cache.get(key(0)) is None
    cache.put(key(0), LARGE)
    assert cache.get(key(0)) == LARGE


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_files_are_private(cache):
    cache.put(key(0), LARGE)
    [file] = files(cache)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]


def test_the_cap_covers_files_and_rows_and_keeps_what_is_in_use(cache):
    for n in range(100):
        cache.put(key("large", n), LARGE)
        cache.put(key("small", n), LARGE[:100_000])
        assert cache.get(key("large", 0))
        on_disk = (path.stat().st_size for path in cache.path.parent.rglob("*") if path.is_file())
        assert cache.size() == sum(on_disk) < 1.1 * cache.cap
    assert cache.get(key("large", 99)) and cache.get(key("small", 99))
    assert not (cache.get(key("large", 1)) or cache.get(key("small", 1)))


def test_clearing_removes_files_and_leaves_arrays_in_use_readable(cache):
    cache.put_arrays(key(0), {"data": LARGE})
    cache.put(key(1), LARGE)
    cache.put(key(2), b"small")
    assert "3 entries" in cache.summary()
    held = cache.get_arrays(key(0))
    cache.clear()
    assert held["data"].tobytes() == LARGE
    assert len(files(cache)) == (os.name == "nt")


def test_a_file_that_cannot_be_deleted_yet_still_counts_and_goes_later(cache, monkeypatch):
    cache.put(key(0), LARGE)

    def refuse(*_, **__):
        raise PermissionError  # as Windows does while a file is mapped

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", refuse)
        cache.clear()
    assert cache.size() > len(LARGE) and not cache.fault
    cache.clear()
    assert files(cache) == []


def test_a_process_killed_while_it_writes_leaves_nothing_behind(cache):
    script = (
        "import os, pathlib, sys; from periscope.cache import Cache, key\n"
        "pathlib.Path.replace = lambda *_: os._exit(9)\n"
        "Cache(pathlib.Path(sys.argv[1]), 10**7).put(key(0), bytes(10**6))"
    )
    subprocess.run([sys.executable, "-c", script, cache.path.parent], check=False)
    [partial] = files(cache)
    assert cache.get(key(0)) is None
    os.utime(partial, (0, 0))
    cache.put(key(1), b"the next process's first value")
    assert files(cache) == []


def test_writers_at_once_never_show_a_reader_part_of_a_value(cache):
    def work(_):
        with closing(Cache(cache.path.parent, cache.cap)) as own:
            return [own.put(key(0), LARGE) or own.get(key(0)) == LARGE for _ in range(20)]

    with ThreadPoolExecutor(3) as pool:
        assert all(map(all, pool.map(work, range(3))))
    assert len(files(cache)) == 1


def test_a_cache_from_before_there_were_files_is_used_and_stays_under_the_cap(cache):
    """That kept values of any size as rows, each after its checksum."""
    old = {key("probe"): b"score", **{key(n): LARGE + bytes([n]) for n in range(20)}}
    cache.path.parent.mkdir()
    with closing(sqlite3.connect(cache.path.with_name("cache-1.sqlite"))) as db, db:
        db.execute("PRAGMA auto_vacuum = INCREMENTAL")
        db.execute("CREATE TABLE entries (key BLOB UNIQUE, value BLOB)")
        rows = [(k, crc32(value, crc32(k)).to_bytes(4) + value) for k, value in old.items()]
        db.executemany("INSERT INTO entries VALUES (?, ?)", rows)
    assert {k: cache.get(k) for k in old} == old
    for n in range(30):
        cache.put(key("new", n), LARGE)
    assert cache.size() < 1.1 * cache.cap and cache.get(key(0)) is None
    cache.clear()
    assert sum(path.stat().st_size for path in cache.path.parent.rglob("*")) < 100_000

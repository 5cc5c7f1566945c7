"""A long log is read in pieces, which are made small here."""

import random
import weakref
from contextlib import closing

import pytest

from periscope import InputError, Settings
from periscope.cache import Cache
from periscope.documents import logs, long_logs, shapes
from periscope.documents.access import Access
from periscope.documents.listing import list_files
from periscope.documents.long_logs import LongLog
from periscope.documents.shelf import Shelf
from tests.search.test_logs import TRACE, log
from tests.texts import prose

PIECE = 12_000
ODD = ("", TRACE, " café ☕", "\n", " \x1b[31mred\x1b[0m", " exit code 137")


@pytest.fixture
def read(tmp_path, monkeypatch):
    """As a new process does, with a cache that lasts."""
    monkeypatch.setattr(long_logs, "_LAST_LINES", 16)

    def read(data, name="a.log", piece=PIECE):
        monkeypatch.setattr(long_logs, "PIECE", piece)
        (path := tmp_path / name).write_bytes(data)
        listing = list_files([str(path)], Access(None), Settings())
        return Shelf(cache, Settings()).load(listing)[0][0].document

    with closing(Cache(tmp_path / "cache", 10**9)) as cache:
        yield read


def written(seed, count=3000):
    chance = random.Random(seed)
    ends = chance.choices(ODD, (300, 2, 2, 1, 1, 1), k=count)
    return "".join(f"{x}{end}\n" for x, end in zip(log(seed, count)[0], ends, strict=True)).encode()


def learnt(document):
    kinds, places = logs.line_kinds(document), range(0, len(document.text), 997)
    folds = [logs.Log(document, values) for values in ((), ("gus", "17"))]
    return {
        "text": (document.text, document.gaps, document.form),
        "lines": [*map(document.line_at, places), *map(document.line_start, range(1, 9000, 7))],
        "kinds": (kinds.of_line.tolist(), kinds.variable),
        "chunks": [fold.bounds.tolist() for fold in folds],
        "repeats": [[*map(fold.repeats_at, fold.bounds[:, 0])] for fold in folds],
    }


@pytest.mark.parametrize("seed", range(5))
def test_after_any_changes_the_pieces_give_what_one_reading_of_it_all_does(read, seed):
    chance, data = random.Random(seed), written(seed)
    for turn in range(5):
        lines, more = data.splitlines(True), written(100 * seed + turn + 9, chance.randrange(400))
        start = chance.choice([0, len(lines), chance.randrange(len(lines))])
        lines[start : start + chance.choice([0, 1, 300])] = [more]
        data = b"".join(lines).removesuffix(chance.choice([b"", b"\n"]))
        saved = data.replace(b"\n", b"\r\n") if seed == 0 else data
        pieces, whole = read(saved), read(saved, piece=10**9)
        assert isinstance(pieces, LongLog) and not isinstance(whole, LongLog)
        assert learnt(pieces) == learnt(whole) == learnt(read(saved))


def test_only_what_has_changed_is_looked_into_again(read, monkeypatch):
    data, more, seen = written(0, 9000), written(1, 30), []
    logs.line_kinds(read(data))
    reading, of = long_logs._reading, shapes.of
    monkeypatch.setattr(long_logs, "_reading", lambda *a, **k: seen.append(a) or reading(*a, **k))
    monkeypatch.setattr(shapes, "of", lambda *a: seen.append(a) or of(*a))
    middle = data.index(b"\n", len(data) // 3) + 1
    for changed, most in ((data, 0), (data + more, 4), (data[:middle] + b"x\n" + data[middle:], 6)):
        seen.clear()
        logs.line_kinds(read(changed))
        assert bool(most) <= len(seen) <= most


def test_a_word_is_known_to_be_absent_only_if_no_line_has_it(read):
    document = read(written(0) + b"Jan  9 10:00:00 INFO took job 7facade, as worker9badly\n")
    words = "facade BADLY orke gus Disk quorum certificate café".split()
    assert [x for x in words if not logs.has_word(document, x)] == ["quorum", "certificate"]


@pytest.mark.parametrize(
    "data",
    [prose(400).encode(), written(0).decode().encode("utf-16"), written(0) + bytes(2 * PIECE)],
    ids=["prose", "UTF-16", "binary"],
)
def test_what_cannot_be_read_in_pieces_is_read_whole(read, data):
    def outcome(piece):
        try:
            return read(data, piece=piece).digest
        except InputError as error:
            return str(error)

    assert len(data) > 2 * PIECE and outcome(PIECE) == outcome(10**9)


@pytest.mark.parametrize("offset", [100, PIECE - 10])
def test_a_private_key_is_refused_even_where_two_pieces_meet(read, monkeypatch, offset):
    monkeypatch.setattr(long_logs, "_LAST_LINES", 1)
    data = written(0)
    key = b"-----BEGIN PRIVATE KEY-----\nA: b\n" + b"Qk" * 32 + b"\n"
    with pytest.raises(InputError, match="key"):
        read(data[:offset] + key + data[offset:])


def test_a_growing_log_is_in_memory_only_as_it_was_last_read(tmp_path, monkeypatch):
    monkeypatch.setattr(long_logs, "PIECE", PIECE)
    path, seen = tmp_path / "a.log", []
    with closing(Cache(tmp_path / "cache", 10**9)) as cache:
        shelf = Shelf(cache, Settings())
        for more in range(3):
            path.write_bytes(written(0) + written(1, more))
            listing = list_files([str(path)], Access(None), Settings())
            seen.append(weakref.ref(shelf.load(listing)[0][0].document))
    assert [document() is not None for document in seen] == [False, False, True]

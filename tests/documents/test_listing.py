import os
from pathlib import Path

import pytest

from periscope.errors import InputError
from tests.documents.makers import picture
from tests.documents.samples import write_tree


def names(listing):
    return sorted(file.name for file in listing.files)


def left_out(skipped):
    return {Path(each.path).name: each.unreadable for each in skipped}


def test_a_folder_gives_its_content_and_names_all_that_is_left_out(root, load):
    kept = ["a.txt", ".github/ci.yml", "venv/__init__.py", "vendor/contract.txt", "app.js"]
    write_tree(root, {name: f"The text of {name}" for name in kept})
    write_tree(
        root,
        {
            ".git/HEAD": "ref",
            "node_modules/x/index.js": "x",
            "__pycache__/a.pyc": "x",
            "py311/pyvenv.cfg": "x",
            "go/vendor/modules.txt": "x",
            "lib.so": b"\x7fELF\0\0",
            "program": b"\x7fELF\0\0",
            "app.min.js": "x",
            "bundle.js": "var a=1;" * 1000,
            "empty.txt": "",
            "blank.txt": " \n",
            ".env": "A=1",
            "photo.png": picture("Scan"),
            "photo": picture("Scan"),
            "vector.png": '<svg width="99.5" height="99.5"></svg>',
            "small.png": picture("Go", (64, 64)),
            "img/logo-wide.png": picture("Periscope"),
            "old.zip": b"PK\3\4",
            "old.tar.gz": b"\x1f\x8b",
            "talk.pages": b"PK\3\4",
            "broken.docx": b"PK\3\4",
            "noise.txt": bytes(range(256)),
        },
    )
    sources, skipped = load(".")
    assert sorted(source.name for source in sources) == sorted(kept)
    by_design = ".git node_modules __pycache__ py311 vendor lib.so program"
    assert left_out(skipped) == {
        **dict.fromkeys([*by_design.split(), "empty.txt", "blank.txt", ".env"], False),
        **dict.fromkeys(["small.png", "vector.png", "logo-wide.png"], False),
        **dict.fromkeys("photo.png photo old.zip old.tar.gz talk.pages".split(), True),
        **dict.fromkeys(["broken.docx", "noise.txt", "app.min.js", "bundle.js"], True),
    }


def test_a_file_or_folder_named_outright_is_read_even_if_it_would_be_left_out(root, load):
    files = {"a.log": "log", "a.min.js": "a;" * 999, "a.bin": "bin", "node_modules/x/a.js": "x"}
    write_tree(root, {**files, ".gitignore": "*.log\nnode_modules/\n", ".git/HEAD": "ref"})
    sources, skipped = load(".", "a.log", "a.min.js", "a.bin", "node_modules/x")
    assert {source.name for source in sources} == {
        ".gitignore",
        "a.log",
        "a.min.js",
        "a.bin",
        "a.js",
    }
    assert left_out(skipped).keys() <= {".git", "node_modules"}


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.py", "a.py"),
        ("**/*.py", "a.py src/b.py src/deep/c.py"),
        ("src/**", "b.md b.py deep/c.py"),
        ("s?c/[ab].{py,md}", "src/b.md src/b.py"),
        ("{src/deep,.}/*.py", "a.py src/deep/c.py"),
        ("src/d*", "deep/c.py"),
        ("[old]/*.txt", "d.txt"),
        ("**/node_modules/*.py", "node_modules/e.py"),
    ],
)
def test_a_glob_finds_its_files(root, listed, glob, expected):
    files = "a.py src/b.py src/b.md src/deep/c.py [old]/d.txt node_modules/e.py"
    write_tree(root, dict.fromkeys(files.split(), "x"))
    assert names(listed(glob)) == expected.split()


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (". !**/*_test.go", "a.go src/b.go tests/c.go"),
        ("!*_test.go !tests .", "a.go src/b.go"),
        ("src !src/b.go", "b_test.go"),
        ("{root}/src !{root}/**/b_*", "b.go"),
        ("**/*.go !{{src,tests}}/**", "a.go a_test.go"),
        ("a.go a_test.go !*_test.go", "a.go"),
        ("a.go !root", "a.go"),
    ],
)
def test_an_entry_that_starts_with_a_mark_excludes(root, listed, paths, expected):
    write_tree(root, dict.fromkeys("a.go a_test.go src/b.go src/b_test.go tests/c.go".split(), "x"))
    assert names(listed(*paths.format(root=root).split())) == expected.split()


def test_exclusions_alone_are_an_error_and_a_name_with_a_mark_is_still_a_name(root, listed):
    write_tree(root, {"!a.txt": "x"})
    assert names(listed("!a.txt")) == ["!a.txt"]
    with pytest.raises(InputError, match="only excludes"):
        listed("!*.go")
    with pytest.raises(InputError, match="matches no file"):
        listed("!a.txt", "dcos/*.md", "!*.go")


def test_a_folder_past_the_depth_limit_is_named(root, listed):
    write_tree(root, {"a.txt": "a", "d/" * 200 + "b.txt": "b", "d/" * 201 + "c.txt": "c"})
    listing = listed(".")
    assert len(listing.files) == 2
    assert "over 200 folders deep" in listing.skipped[0].reason


def test_links_are_followed_once_and_never_out(root, listed):
    write_tree(root.parent, {"root/top/a.txt": "a", "root/side/b.txt": "b", "away/c.txt": "c"})
    links = {"up": "..", "side": "../side", "a0.txt": "a.txt", "out": "../../away", "dead": "gone"}
    for name, target in links.items():
        (root / "top" / name).symlink_to(target)
    (root / "side/self").symlink_to(".")
    listing = listed("top")
    assert [(file.name, file.path) for file in listing.files] == [
        ("a.txt", str(root / "top/a.txt")),
        ("side/b.txt", str(root / "side/b.txt")),
    ]
    assert left_out(listing.skipped) == {"up": False, "out": False, "dead": False}


def test_a_folder_that_cannot_be_listed_is_reported(root, listed, monkeypatch):
    write_tree(root, {"a.txt": "a", "locked/b.txt": "b"})
    scandir = os.scandir

    def guarded(path):
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", guarded)
        (skipped,) = listed(".").skipped
    assert (skipped.reason, skipped.unreadable) == ("permission denied", True)


def test_listings_are_equal_until_a_file_is_added_edited_or_deleted(root, listed):
    write_tree(root, {"a.txt": "a", "b.txt": "b", "c.txt": "c"})
    first = listed(".")
    assert first == listed(".")
    assert first.changed() == []
    write_tree(root, {"d.txt": "d"})
    second = listed(".")
    assert second != first
    write_tree(root, {"a.txt": "longer"})
    assert listed(".") != second
    (root / "b.txt").unlink()
    assert first.changed() == [str(root / "a.txt"), str(root / "b.txt")]


def test_limits_name_their_variable_and_do_not_count_binaries(root, listed):
    write_tree(root, {"a.txt": "a" * 600_000, "b.txt": "b" * 600_000, "c.mp4": "c" * 3_000_000})
    assert len(listed(".", "a.txt", max_files=2, max_mb=2).files) == 2
    with pytest.raises(InputError, match="PERISCOPE_MAX_FILES"):
        listed(".", max_files=1)
    with pytest.raises(InputError, match="PERISCOPE_MAX_MB"):
        listed(".", max_mb=1)

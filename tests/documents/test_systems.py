"""Windows and macOS cannot be run here, so their paths, flags and errors are acted out."""

import errno
import json
import os
import subprocess
import sys
import unicodedata
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from periscope import hub, native
from periscope.documents import ruler
from periscope.documents.access import Access
from periscope.documents.opening import Signature, open_regular
from periscope.documents.spare_encoding import SpareEncoding
from periscope.errors import EngineError, InputError
from periscope_server import folders
from tests.documents.samples import write_tree


def same_name(a, b):
    return len({unicodedata.normalize("NFD", name).casefold() for name in (a, b)}) == 1


@pytest.fixture
def apfs(tmp_path, monkeypatch):
    """Below `tmp_path`, a name finds its file in any case and Unicode form."""

    def on_disk(path):
        if isinstance(path, int) or not Path(path).is_relative_to(tmp_path):
            return path
        found = tmp_path
        for part in Path(path).relative_to(tmp_path).parts:
            names = next(os.walk(found), ("", [], []))
            found /= next((name for name in names[1] + names[2] if same_name(name, part)), part)
        return found

    for name in ("stat", "lstat", "readlink"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda path, real=real, **how: real(on_disk(path), **how))


def test_any_case_and_form_of_a_path_is_the_one_file_on_disk(root, listed, apfs):
    write_tree(root, {"Café/Menu.txt": "soup"})
    (root / "link").symlink_to(root.parent / "ROOT/CAFÉ")
    ways = [
        "ROOT/café/menu.TXT",
        "Root/Cafe\u0301/Menu.txt",
        "root/CAFÉ/*.txt",
        "root/LINK",
        "root",
    ]
    for way in ways:
        assert [file.path for file in listed(root.parent / way).files] == [f"{root}/Café/Menu.txt"]
    assert Access((root.parent / "ROOT",)).roots == (root,)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ("ROOT/PRIVATE/a.txt", "denied to agents"),
        ("Root/STRASSE.txt", "denied to agents"),
        ("root/RE\u0301SUME\u0301.txt", "denied to agents"),
        ("ROOT/ſecrets.json", "credentials"),
        ("root/.ßh/config", "credentials"),
        ("ROOT/../OTHER/a.txt", "outside the allowed"),
        ("ROOT/OUT/a.txt", "outside the allowed"),
    ],
)
@pytest.mark.parametrize("listable", [True, False])
def test_no_other_spelling_gets_past_a_refusal(
    root, listed, apfs, monkeypatch, given, reason, listable
):
    kept = "private/a.txt straße.txt résumé.txt secrets.json .ssh/config ../other/a.txt".split()
    rules = "private/\nstraße.txt\nrésumé.txt"
    write_tree(root, dict.fromkeys(kept, "text") | {".cursorignore": rules})
    (root / "out").symlink_to(root.parent / "other")
    if not listable:
        monkeypatch.setattr(Path, "iterdir", lambda _: refuse())
        given = f"root/{given[5:]}"
    with pytest.raises(InputError, match=reason):
        listed(root.parent / given)


def refuse():
    raise PermissionError(errno.EPERM, "Operation not permitted")


def test_where_case_matters_a_folder_that_looks_like_the_allowed_one_is_outside(root, listed):
    write_tree(root.parent, {"ROOT/a.txt": "outside", "root/a.txt": "inside"})
    with pytest.raises(InputError, match="outside the allowed"):
        listed(root.parent / "ROOT/a.txt")


def test_a_home_folder_in_another_case_is_still_too_wide(tmp_path, monkeypatch, apfs):
    (tmp_path / "Me/project").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "Me"))
    assert folders.default([tmp_path / "me", tmp_path / "me/project"]) == (tmp_path / "Me/project",)


def test_on_macos_a_file_opens_below_a_folder_that_cannot_be_read(root, monkeypatch):
    real, no_links = os.open, 0x20000000

    def as_macos(path, flags, **how):
        if flags & os.O_DIRECTORY:
            refuse()
        if flags & no_links and flags & os.O_NOFOLLOW:
            raise OSError(errno.EINVAL, "Invalid argument")
        if flags & no_links and os.path.realpath(path) != path:
            raise OSError(errno.ELOOP, "Too many levels of symbolic links")
        return real(path, flags & ~no_links, **how)

    write_tree(root, {"sub/a.txt": "text"})
    (root / "swapped").symlink_to("sub")
    with monkeypatch.context() as patch:
        patch.setattr(os, "O_NOFOLLOW_ANY", no_links, raising=False)
        patch.setattr(os, "open", as_macos)
        with open_regular(str(root / "sub/a.txt")) as file:
            assert file.read() == b"text"
        with pytest.raises(OSError, match="symbolic links"):
            open_regular(str(root / "swapped/a.txt"))


def test_on_windows_a_listed_file_and_an_open_one_have_one_signature(monkeypatch):
    both = {"st_size": 5, "st_mtime_ns": 20, "st_birthtime_ns": 10, "st_ino": 7}
    listed, opened = (SimpleNamespace(**both, st_ctime_ns=time) for time in (10, 20))
    assert Signature.of(listed) != Signature.of(opened)
    monkeypatch.setattr(sys, "platform", "win32")
    assert Signature.of(listed) == Signature.of(opened)


@pytest.mark.parametrize(
    ("uri", "windows", "elsewhere"),
    [
        ("file:///c%3A/Users/Zo%C3%AB/a%20b", r"C:\Users\Zoë\a b", ["/mnt/c/Users/Zoë/a b"]),
        ("file:///D:/100%2525", r"D:\100%25", ["/mnt/d/100%25"]),
        ("file://wsl.localhost/Ubuntu/srv", r"\\wsl.localhost\Ubuntu\srv", []),
        ("file://localhost/srv/a%23b", r"\srv\a#b", ["/srv/a#b"]),
    ],
)
def test_a_clients_root_keeps_its_drive_or_host(monkeypatch, uri, windows, elsewhere):
    uris = [uri, "https://example.com/a", "file:///%00"]
    assert [str(path) for path in folders.offered(uris)] == elsewhere
    monkeypatch.setattr(sys, "platform", "win32")
    assert [PureWindowsPath(path) for path in folders.offered(uris)] == [PureWindowsPath(windows)]


def test_on_windows_rules_that_are_not_utf8_still_deny(root, listed, monkeypatch):
    write_tree(root, {"a.txt": "text"})
    (root / ".cursorignore").write_bytes("# privé\na.txt\n".encode("cp1252"))
    with monkeypatch.context() as patch, pytest.raises(InputError, match="denied to agents"):
        patch.setattr(os, "fsdecode", lambda name: name.decode("utf-8", "surrogatepass"))
        patch.setattr(os, "fsencode", lambda name: name.encode("utf-8", "surrogatepass"))
        listed("a.txt")


@pytest.mark.parametrize(
    "error",
    [
        ImportError("DLL load failed while importing _ext: The specified module was not found."),
        FileNotFoundError(
            r"Could not find module 'C:\ctranslate2.dll' (or one of its dependencies)"
        ),
    ],
)
def test_a_missing_cpp_runtime_is_named(monkeypatch, error):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(EngineError, match=r"Visual C\+\+ Redistributable"), native.loading():
        raise error


@pytest.fixture(scope="module")
def spare():
    ruler.load()
    tokens = hub.folder_of(ruler._VOCABULARY) / "tokens.json"
    return SpareEncoding(json.loads(tokens.read_bytes()))


@given(st.text())
@example("It's  the keeper's 1,024th log\r\n\t灯台 📓 <|endoftext|> \ud800" + " " * 999)
def test_the_ruler_measures_alike_without_tiktoken(spare, text):
    tokens = ruler.load().encode_ordinary(text)
    assert spare.encode_ordinary(text) == tokens
    assert spare.decode_with_offsets(tokens) == ruler.load().decode_with_offsets(tokens)


@pytest.mark.slow
def test_without_the_wheels_that_windows_on_arm_lacks_only_office_files_are_lost(root, tmp_path):
    hide = "import sys; sys.modules |= dict.fromkeys(('anydoc', 'hyperscan', 'tiktoken'))"
    write_tree(tmp_path, {"site/sitecustomize.py": hide})
    write_tree(root, {"a.txt": "Puffins nest.", "b.html": "<p>puffin", "c.rtf": r"{\rtf1 puffin}"})
    code = (
        "import sys; from periscope import Periscope; from periscope.documents import ruler\n"
        "with Periscope() as p: found = p.find_text([sys.argv[1]], 'puffin')\n"
        "print(ruler.count('Hello, world'), found.total, *(s.reason for s in found.skipped))"
    )
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    said = subprocess.check_output([sys.executable, "-c", code, root], env=env, encoding="utf-8")
    assert said.startswith("3 2 needs firecrawl-anydoc") and "x64 Python" in said

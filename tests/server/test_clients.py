import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from periscope_server import clients
from periscope_server.clients import CLIENTS, entry
from tests.server.installed import ANSWER, notes_in, parsed, run, served_answer


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def installed_from(monkeypatch, tmp_path):
    """Look like an environment in uv's cache, with this record of where it came from."""
    (tmp_path / "CACHEDIR.TAG").touch()
    record = tmp_path / "periscope_mcp-0.1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: periscope-mcp\nVersion: 0.1.0\n", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "archive" / "environment"))
    monkeypatch.setattr(clients, "find_spec", lambda _: None)
    monkeypatch.setenv("UV", str(tmp_path / "uv"))
    return lambda origin: (record / "direct_url.json").write_text(json.dumps(origin), "utf-8")


@pytest.mark.anyio
@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.slow
async def test_each_printed_entry_starts_a_server_that_answers(client, tmp_path, cache):
    folder = notes_in(tmp_path)
    command = sys.executable, "-m", "periscope_server", "config", client, folder.name
    server = parsed(client, run(*command, "--cache-dir", cache, cwd=tmp_path))
    assert ANSWER in await served_answer(server, folder)


@pytest.mark.parametrize("client", CLIENTS)
def test_paths_are_absolute_and_any_character_survives(client, monkeypatch):
    monkeypatch.setattr(clients, "_GPU_VARIABLES", ())
    env = {"PERISCOPE_VLLM_ARGS": 'C:\\new "a"\t\x7f汉📓'}
    text, where = entry(client, [Path("a b"), Path("c")], env)
    server = parsed(client, text)
    assert Path(server["command"]).is_absolute()
    assert server["args"][-3:] == ["serve", str(Path.cwd() / "a b"), str(Path.cwd() / "c")]
    assert server["env"] == env
    assert text.isascii()
    assert len(where.splitlines()) == 1


@pytest.mark.parametrize("devices", ["1", ""])
def test_the_choice_of_gpus_is_carried_over_also_when_it_is_none(devices, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", devices)
    for client in CLIENTS:
        assert parsed(client, entry(client, [], {})[0])["env"]["CUDA_VISIBLE_DEVICES"] == devices


def test_on_windows_a_packaged_claude_desktop_has_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    monkeypatch.setattr(clients, "sys", SimpleNamespace(**vars(sys) | {"platform": "win32"}))
    assert r"%APPDATA%\Claude\claude_desktop_config.json" in entry("claude-desktop", [], {})[1]
    folder = tmp_path / "Packages/Claude_abc123/LocalCache/Roaming/Claude"
    folder.mkdir(parents=True)
    assert str(folder / "claude_desktop_config.json") in entry("claude-desktop", [], {})[1]


def test_from_a_cache_the_entry_names_the_exact_commit_and_keeps_vllm(installed_from, monkeypatch):
    installed_from({"url": "file:///repo", "vcs_info": {"vcs": "git", "commit_id": "abc123"}})
    args = parsed("cursor", entry("cursor", [], {})[0])["args"]
    assert args[:4] == ["tool", "run", "--python", "{}.{}".format(*sys.version_info)]
    assert args[4:] == ["--from", "git+file:///repo@abc123", "periscope", "serve"]
    monkeypatch.setattr(clients, "find_spec", lambda name: name == "vllm")
    args = parsed("cursor", entry("cursor", [], {})[0])["args"]
    assert args[5] == "periscope-mcp[vllm] @ git+file:///repo@abc123"


def test_from_a_cache_with_no_known_source_it_warns_and_fetches_no_name(installed_from):
    text, where = entry("cursor", [], {})
    assert parsed("cursor", text)["command"] == sys.executable
    assert "install Periscope for an entry that lasts" in where


def test_the_module_loads_only_the_standard_library():
    code = "import sys; old = {*sys.modules}; import periscope_server.clients; "
    code += "print(*{*sys.modules} - old)"
    loaded = {name.split(".")[0] for name in run(sys.executable, "-c", code).split()}
    assert loaded - sys.stdlib_module_names == {"periscope_server"}

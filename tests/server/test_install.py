import json
import os
import shutil
import sys
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from periscope_schema import TOOLS
from tests.programs import need
from tests.server.installed import ANSWER, QUESTION, notes_in, parsed, run, served_answer
from tests.texts import write

ROOT = Path(__file__).parents[2]
PYTHON = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
PACKAGES = "periscope", "server", "tools_schema"
FILES = "pyproject.toml", "README.md", "LICENSE", "manifest.json"
# How a host turns the manifest and the user's choices into a command: the format's own code.
CONFIGURE = """
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
console.log(JSON.stringify(await getMcpConfigForManifest(JSON.parse(process.argv[1]))));
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the working tree's packages, with a stray file beside them."""
    copy = tmp_path_factory.mktemp("source")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, copy / package)
    for name in (*FILES, ".mcpbignore", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    (copy / "stray.txt").touch()
    return copy


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def uv(monkeypatch):
    monkeypatch.setenv("UV_PYTHON", sys.executable)
    return need("uv")


def test_a_built_wheel_answers_beside_a_projects_own_server_module(
    uv, source, tmp_path, cache, monkeypatch
):
    run(uv, "build", "--wheel", "--out-dir", tmp_path, source)
    venv = tmp_path / "venv"
    run(uv, "venv", venv)
    run(uv, "pip", "install", "--python", venv, *tmp_path.glob("*.whl"))
    assert sum(file.lstat().st_size for file in venv.rglob("*")) < 400e6
    periscope = venv / ("Scripts" if os.name == "nt" else "bin") / "periscope"
    folder, asking = notes_in(tmp_path), (QUESTION, "house.txt", "--cache-dir", cache)

    reply = json.loads(run(periscope, "locate", *asking, "--json", cwd=folder))
    assert ANSWER in reply["passages"][0]["text"]
    assert "log-odds" in run(periscope, "probe", *asking, "--report", "map.html", cwd=folder)
    assert "location.hash" in (folder / "map.html").read_text(encoding="utf-8")  # its scripts

    # A folder without `__init__.py` loses to any installed package of its name.
    for n, layout in enumerate(("{}.py", "{}/__init__.py", "{}/app.py")):
        project = tmp_path / f"project{n}"
        for name in ("server", "tools_schema"):
            write(project / layout.format(name), "OWNER = 'the project'\n")
            module = layout.format(name).removesuffix(".py").removesuffix("/__init__")
            code = f"from {module.replace('/', '.')} import OWNER; print(OWNER)"
            assert run(periscope.with_name("python"), "-c", code, cwd=project) == "the project\n"
        monkeypatch.setenv("PYTHONPATH", str(project))
        assert ANSWER in run(periscope, "locate", *asking, cwd=folder)
        monkeypatch.delenv("PYTHONPATH")


@pytest.mark.anyio
async def test_a_git_url_answers_and_prints_an_entry_that_outlives_uvx(uv, source, tmp_path, cache):
    git, repository = need("git"), shutil.copytree(source, tmp_path / "repository")
    author = "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=no"
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "All"]):
        run(git, *command, cwd=repository)
    url, folder = f"git+{repository.as_uri()}", notes_in(tmp_path)

    def periscope(*arguments):
        return run(
            need("uvx"), "--from", url, "periscope", *arguments, "--cache-dir", cache, cwd=folder
        )

    reply = json.loads(periscope("locate", QUESTION, "house.txt", "--json"))
    assert ANSWER in reply["passages"][0]["text"]
    server = parsed("cursor", periscope("config", "cursor", "."))
    assert f"{url}@{run(git, 'rev-parse', 'HEAD', cwd=repository).strip()}" in server["args"]
    assert ANSWER in await served_answer(server, folder)


@pytest.mark.anyio
async def test_the_bundle_validates_packs_and_answers_once_unpacked(uv, source, tmp_path, cache):
    npx, bundle, unpacked = need("npx"), tmp_path / "periscope.mcpb", tmp_path / "unpacked"
    run(need("npm"), "install", "--prefix", tmp_path, "--no-audit", "@anthropic-ai/mcpb@2")
    run(npx, "@anthropic-ai/mcpb", "validate", source / "manifest.json", cwd=tmp_path)
    run(npx, "@anthropic-ai/mcpb", "pack", source, bundle, cwd=tmp_path)
    with zipfile.ZipFile(bundle) as archive:
        assert {name.split("/")[0] for name in archive.namelist()} == {*PACKAGES, *FILES}
        assert not [name for name in archive.namelist() if name.endswith(".pyc")]
        archive.extractall(unpacked)

    folder = notes_in(tmp_path)
    choices = {
        "manifest": json.loads((unpacked / "manifest.json").read_bytes()),
        "extensionPath": str(unpacked),
        "userConfig": {"folders": [str(source), str(folder)]},
    }
    configure = need("node"), "--input-type=module", "--eval", CONFIGURE, json.dumps(choices)
    server = json.loads(run(*configure, cwd=tmp_path))
    assert "${" not in json.dumps(server)
    server["env"]["PERISCOPE_CACHE_DIR"] = str(cache)
    assert ANSWER in await served_answer(server, folder)


def test_no_system_needs_a_compiler(uv, monkeypatch, tmp_path):
    """An installer takes the newest release even if that has no wheel, so each must have one."""
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "13.0")
    resolve = uv, "pip", "compile", ROOT / "pyproject.toml", "--extra", "grammars", "--no-header"

    def check(platform):
        there = *resolve, "--python-version", PYTHON, "--python-platform", platform
        newest = run(*there, "--no-annotate")
        (pins := tmp_path / f"{platform}.txt").write_text(newest)  # a release may come meanwhile
        wheels = "--only-binary", ":all:", "--offline", "--constraints", pins
        assert run(*there, "--no-annotate", *wheels) == newest, platform

    systems = "pc-windows-msvc", "apple-darwin", "manylinux_2_28"
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(check, [f"{cpu}-{s}" for s in systems for cpu in ("x86_64", "aarch64")]))


def test_the_manifest_agrees_with_the_package():
    manifest = json.loads((ROOT / "manifest.json").read_bytes())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert manifest["version"] == project["version"]
    assert manifest["compatibility"]["runtimes"]["python"] == project["requires-python"]
    assert manifest["server"]["mcp_config"]["args"][1:3] == ["--python", PYTHON]
    assert [tool["name"] for tool in manifest["tools"]] == list(TOOLS)
    assert (ROOT / manifest["server"]["entry_point"]).is_file()

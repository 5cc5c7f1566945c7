import json
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from types import SimpleNamespace

import anyio
import huggingface_hub
import pytest
from huggingface_hub import constants

from periscope import hub as models
from periscope.documents import ruler
from periscope.engines.embedded.embedder import EMBEDDER, MULTILINGUAL_EMBEDDER
from periscope.engines.embedded.engine import JUDGE, MULTILINGUAL_JUDGE, READER, Embedded
from periscope.errors import EngineError
from periscope.hub import releases, seals, transfer
from tests.mock_hub import COMMIT, NAME, mock_hub

WEIGHTS = random.Random(0).randbytes(50_000)
FILES = {"config.json": b"{}", "tokenizer_config.json": b"{}", "model.safetensors": WEIGHTS}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with mock_hub(tmp_path / "home", monkeypatch) as hub:
        hub.files = dict(FILES)
        yield hub


def offline(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def pin(monkeypatch, commit=COMMIT):
    files = {n: {"size": len(d), "sha256": sha256(d).hexdigest()} for n, d in FILES.items()}
    monkeypatch.setattr(releases, "_pins", lambda: {NAME: {"commit": commit, "files": files}})


def quiet(_):
    pass


def snapshot(report=quiet):
    return models.snapshot(NAME, report)


def prepared():
    def copy(source, target):
        shutil.copyfile(source / "model.safetensors", target / "model.bin")

    return models.prepared(NAME, ("config.json", "model.safetensors"), copy, quiet)


def names(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


def flip_a_byte(file):
    data = file.read_bytes()
    file.write_bytes(data[:100] + bytes([data[100] ^ 1]) + data[101:])


def test_a_snapshot_has_the_settings_and_one_copy_of_the_weights(hub):
    shards = ["model.safetensors-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
    index = json.dumps({"weight_map": dict(zip("ab", shards, strict=True))}).encode()
    wanted = [*shards, "config.json", "chat_template.jinja", "merges.txt", "1_Pooling/config.json"]
    others = """README.md pytorch_model.bin consolidated.safetensors model.fp16.safetensors q4.gguf
        original/config.json original/model.safetensors onnx/model.onnx ../outside.json""".split()
    hub.files = dict.fromkeys(wanted + others, b"{}") | {"model.safetensors.index.json": index}
    assert names(snapshot()) == {*wanted, "model.safetensors.index.json"}
    assert not huggingface_hub.scan_cache_dir(constants.HF_HUB_CACHE).warnings


def test_a_complete_snapshot_and_a_local_folder_need_no_request(hub, tmp_path):
    folder = snapshot()
    hub.requests.clear()
    assert snapshot() == folder and models.snapshot(str(tmp_path), quiet) == tmp_path
    assert hub.requests == []
    with pytest.raises(EngineError, match="is not a folder"):
        models.snapshot(str(tmp_path / "missing"), quiet)


@pytest.mark.parametrize(("ranges", "rest"), [(True, 20_000), (False, 50_000)])
def test_a_download_goes_on_where_it_stopped(hub, monkeypatch, ranges, rest):
    monkeypatch.setattr(transfer, "_WORTH_REPORTING", 100)
    hub.cut["model.safetensors"] = 30_000
    with pytest.raises(EngineError, match="periscope fetch"):
        snapshot()
    hub.cut, hub.status, hub.sent, hub.ranges = {}, 0, [], ranges
    said = []
    assert (snapshot(said.append) / "model.safetensors").read_bytes() == WEIGHTS
    assert hub.sent == [("model.safetensors", rest)]
    assert said[-1].endswith("MB, 0 s left") and len(said) > 20


@pytest.mark.parametrize("left", [b"wrong" * 100, WEIGHTS + b"more"])
def test_a_damaged_partial_file_is_started_again(hub, left):
    (snapshot() / "model.safetensors").unlink()
    transfer._part(releases.recorded(NAME), "model.safetensors").write_bytes(left)
    assert (snapshot() / "model.safetensors").read_bytes() == WEIGHTS


def test_a_truncated_file_is_fetched_again_from_the_commit_first_used(hub):
    folder = snapshot()
    os.truncate(folder / "model.safetensors", 9)
    hub.commit, hub.older = "b" * 40, [COMMIT]
    assert snapshot() == folder and (folder / "model.safetensors").read_bytes() == WEIGHTS


def test_what_another_program_downloaded_is_used_offline_and_online(hub, monkeypatch):
    *most, last = "config.json", "model.safetensors", "tokenizer_config.json"
    for file in most:
        huggingface_hub.hf_hub_download(NAME, file)
    with monkeypatch.context() as patch, pytest.raises(EngineError, match="periscope fetch"):
        offline(patch)
        snapshot()
    huggingface_hub.hf_hub_download(NAME, last)
    with monkeypatch.context() as patch:
        offline(patch)
        assert snapshot().name == COMMIT
        assert (prepared() / "model.bin").read_bytes() == WEIGHTS
    hub.commit, hub.older, hub.sent = "b" * 40, [COMMIT], []
    assert snapshot().name == COMMIT and hub.sent == []


def test_calls_at_once_share_one_download(hub):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: prepared(), range(4)))) == 1
    assert [name for name, _ in hub.sent] == ["config.json", "model.safetensors"]


def test_each_failure_names_the_way_out(hub, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
        with pytest.raises(EngineError, match=r"needs .* MB more.*HF_HOME.*`periscope fetch`"):
            snapshot()
    hub.status = 401
    with pytest.raises(EngineError, match=r"HF_TOKEN.*`periscope fetch`"):
        snapshot()
    offline(monkeypatch)
    with pytest.raises(EngineError, match=r"`periscope fetch` once with a network.*copy"):
        snapshot()


def test_a_model_without_usable_weights_is_refused_with_the_reason(hub):
    del hub.files["model.safetensors"]
    for fetch, reason in ((snapshot, "no weights"), (prepared, "no model.safetensors")):
        with pytest.raises(EngineError, match=f"{reason}.*PERISCOPE_URL"):
            fetch()


@pytest.mark.parametrize("older", [[COMMIT], []], ids=["hub", "mirror of the newest only"])
def test_a_pinned_model_keeps_its_identity_when_the_hub_moves_on(hub, monkeypatch, older):
    pin(monkeypatch)
    hub.commit, hub.older = "b" * 40, older
    folder = prepared()
    assert models.revision(folder) == f"{COMMIT}/1"
    assert models.digest(folder) == sha256(WEIGHTS).hexdigest()


@pytest.mark.parametrize("other", [WEIGHTS[::-1], WEIGHTS[1:]], ids=["content", "size"])
def test_other_weights_than_the_pinned_are_never_used(hub, monkeypatch, other):
    pin(monkeypatch)
    hub.served["model.safetensors"] = other
    with pytest.raises(EngineError, match=r"model\.safetensors is not that of commit aaaaaaa"):
        prepared()
    hub.served.clear()
    assert (prepared() / "model.bin").read_bytes() == WEIGHTS


def test_a_folder_from_another_commit_serves_until_the_pinned_one_can_be_had(hub, monkeypatch):
    prepared()
    pin(monkeypatch, "b" * 40)
    hub.commit, hub.status = "b" * 40, 403
    assert models.revision(prepared()) == f"{COMMIT}/1"
    hub.status = 0
    assert models.revision(prepared()) == f"{hub.commit}/1"


def test_the_models_that_periscope_chooses_are_pinned():
    ours = JUDGE, READER, EMBEDDER, MULTILINGUAL_JUDGE, MULTILINGUAL_EMBEDDER, ruler._VOCABULARY
    for name in ours:
        files = releases.pinned(name).files
        assert all(len(file.sha256) == 64 for file in files.values())
        assert list(files)[-1] in ("model.safetensors", "vocab.json")


@pytest.mark.parametrize("harm", [lambda file: os.truncate(file, 9), os.unlink, flip_a_byte])
@pytest.mark.parametrize("source_too", [False, True])
def test_a_damaged_model_is_made_again(hub, harm, source_too):
    harm(prepared() / "model.bin")
    if source_too:
        harm(releases.recorded(NAME).folder / "model.safetensors")
    hub.sent.clear()
    assert (prepared() / "model.bin").read_bytes() == WEIGHTS
    assert len(hub.sent) == source_too


def test_a_start_reads_no_weights_but_once_after_a_copy(hub, monkeypatch):
    folder, read = prepared(), []
    monkeypatch.setattr(seals, "sha256", lambda file: read.append(file) or transfer.sha256(file))
    os.utime(folder / "model.bin", (1, 1))
    assert prepared() == prepared() == folder
    assert read == [folder / "model.bin"]


def test_the_full_check_finds_damage_that_kept_the_size_and_the_time(hub):
    file = prepared() / "model.bin"
    models.discard_damaged(pytest.fail)
    before = file.stat()
    flip_a_byte(file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    models.discard_damaged(quiet)
    assert (prepared() / "model.bin").read_bytes() == WEIGHTS


@pytest.fixture
def old(tmp_path, monkeypatch):
    """The real judge as the first release stored it, offline: no seal, no digest, no sources."""
    card = anyio.run(Embedded(JUDGE).start, quiet)
    source = models.folder_of(JUDGE)
    for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
        monkeypatch.setattr(constants, name, str(tmp_path / name))
    offline(monkeypatch)
    newer = shutil.ignore_patterns("seal.json", "digest")
    return card, shutil.copytree(source, models.folder_of(JUDGE), ignore=newer)


def test_a_folder_of_the_first_release_works_offline_under_the_same_identity(old):
    card, folder = old
    assert Embedded(JUDGE).is_downloaded()
    assert anyio.run(Embedded(JUDGE).start, pytest.fail) == card
    assert "@233902d25c440f23af6f7d6e94d2946bac0bee0a/1 " in card.identity
    assert seals.is_sealed(folder)


def test_any_truncated_file_in_such_a_folder_gives_a_clear_error(old):
    for file in list(old[1].iterdir()):
        data = file.read_bytes()
        for size in (0, len(data) // 2, len(data) - 2):
            os.truncate(file, size)
            with pytest.raises(EngineError, match="periscope fetch"):
                anyio.run(Embedded(JUDGE).start, quiet)
            file.write_bytes(data)


def test_a_local_folder_with_truncated_weights_gives_a_clear_error(hub, tmp_path):
    config = {"model_type": "bert", "hidden_act": "gelu"}
    (tmp_path / "config.json").write_text(json.dumps(config), "utf-8")
    for name in ("tokenizer.json", "model.safetensors"):
        (tmp_path / name).write_bytes(b"{}")
    with pytest.raises(EngineError, match=r"Cannot read .* is damaged, replace it"):
        anyio.run(Embedded(str(tmp_path)).start, quiet)

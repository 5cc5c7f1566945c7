import json
import os
import signal
import subprocess
import sys
from contextlib import AsyncExitStack, aclosing
from pathlib import Path

import anyio
import psutil
import pytest

from periscope import Settings, hub
from periscope.engines.choosing import choose
from periscope.engines.embedded.engine import Embedded
from periscope.engines.protocol import Question
from periscope.engines.served import gpus
from periscope.engines.served.link import gather
from periscope.engines.served.local_vllm import LocalVllm
from periscope.errors import EngineError, InputError, NoRoomError

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="as vLLM is"),
]

LARGE, SMALL = "Qwen/Qwen3.5-4B", "Qwen/Qwen3.5-2B"
ASK = [Question("Where is the key?")]
USER = """
import sys, anyio, pathlib
from periscope.engines.served.local_vllm import LocalVllm
sys.executable = sys.argv[2]
engine = LocalVllm("tiny", pathlib.Path(sys.argv[1]))
print(anyio.run(engine.start, lambda message: None).name, flush=True)
print(sys.stdin.read(), end="")
"""


class Machine:
    """A fake `vllm` and `nvidia-smi`, and engines that share one state folder."""

    def __init__(self, folder, stack):
        self.folder, self.state, self._stack = folder, folder / "state", stack

    def engine(self, model="tiny", extra_args="", idle_seconds=0):
        engine = LocalVllm(model, self.state, extra_args, idle_seconds=idle_seconds)
        self._stack.push_async_exit(aclosing(engine))
        return engine

    def lineup(self, **settings):
        lineup = choose(Settings(cache_dir=str(self.state), **settings))
        self._stack.push_async_exit(aclosing(lineup))
        return lineup

    def program(self, name, line):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{line}\n", encoding="utf-8")
        path.chmod(0o755)

    def cards(self, *free_mib, capability=8.6):
        rows = (
            f"echo '{n}, GPU-{n}f3, 24564, {free}, {capability}, NVIDIA Card, No. {n}'"
            for n, free in enumerate(free_mib)
        )
        self.program("path/nvidia-smi", "\n".join(rows))

    def other_process(self):
        command = [sys.executable, "-c", USER, self.state, sys.executable]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self._stack.enter_context(process)

    @property
    def launches(self):
        path = self.folder / "launches"
        return list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def gone(*launches):
    with anyio.fail_after(60):
        while any(alive(pid) for launch in launches for pid in launch["pids"]):
            await anyio.sleep(0.02)


async def cancel_while_loading(machine, engine):
    (machine.folder / "hold").touch()
    with anyio.fail_after(60), anyio.CancelScope() as scope:
        await engine.start(lambda text: text.endswith(": Loading weights") and scope.cancel())
    (machine.folder / "hold").unlink()


@pytest.fixture
async def machine(tmp_path, monkeypatch):
    script = Path(__file__).with_name("fake_vllm.py")
    monkeypatch.chdir(tmp_path)
    for model in ("tiny", "stubborn", "huge", LARGE, SMALL):  # a folder needs no download
        Path(model).mkdir(parents=True)
    monkeypatch.setattr(gpus, "_DEVICES", [tmp_path])
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "path"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(script.parents[3]))
    monkeypatch.setenv("FAKE_VLLM", str(tmp_path))
    async with AsyncExitStack() as stack:
        machine = Machine(tmp_path, stack)
        machine.program("bin/vllm", f'exec "{sys.executable}" "{script}" "$@"')
        machine.program("bin/python", f'exec "{sys.executable}" "$@"')
        machine.cards(24000)
        monkeypatch.setattr(sys, "executable", str(tmp_path / "bin" / "python"))
        yield machine
    await gone(*machine.launches)


async def test_vllm_is_started_on_loopback_behind_a_key_that_stays_private(machine):
    engine = machine.lineup(vllm_args="--seed 7").judge
    assert (await engine.start(print)).name == LARGE
    assert await engine.probe("The key is here.", ASK)
    [launch] = machine.launches
    assert "--language-model-only" in launch["arguments"]
    assert launch["arguments"][-6:-1] == ["--seed", "7", "--host", "127.0.0.1", "--port"]
    assert len(launch["key"]) > 30
    assert not any(launch["key"] in " ".join(psutil.Process(p).cmdline()) for p in launch["pids"])
    files = [path for path in machine.state.glob("vllm-*/*") if path.is_file()]
    assert {path.stat().st_mode & 0o077 for path in [files[0].parent, *files]} == {0}


async def test_users_share_one_vllm_and_the_last_one_out_stops_it(machine):
    other, first, second = machine.other_process(), machine.engine(), machine.engine()
    await gather([lambda: first.start(print), lambda: second.start(print)])
    assert other.communicate()[0] == b"tiny\n"
    await first.aclose()
    await anyio.sleep(0.5)
    assert await second.probe("The key is here.", ASK)
    await second.aclose()
    [launch] = machine.launches
    await gone(launch)


async def test_vllm_holds_neither_the_stdin_nor_the_stdout_of_its_first_user(machine):
    other = machine.other_process()
    other.stdin.write(b"protocol")
    other.stdin.flush()
    assert other.stdout.readline() == b"tiny\n"
    await machine.engine().start(print)
    assert other.communicate(timeout=60)[0] == b"protocol"
    assert [launch["stdin"] for launch in machine.launches] == [""]


async def test_killing_the_last_user_leaves_no_orphan(machine):
    other = machine.other_process()
    assert other.stdout.readline() == b"tiny\n"
    other.kill()
    await gone(machine.launches[0])


async def test_a_vllm_that_ignores_sigterm_is_killed(machine):
    engine = machine.engine("stubborn")
    await engine.start(print)
    await engine.aclose()
    await gone(machine.launches[0])


async def test_a_vllm_that_died_is_started_again_with_the_same_identity(machine):
    engine = machine.engine()
    card = await engine.start(print)
    os.kill(machine.launches[0]["pids"][0], signal.SIGKILL)
    await gone(machine.launches[0])
    with pytest.raises(EngineError, match="has stopped"):
        await engine.probe("The key is here.", ASK)
    assert await engine.start(print) == card
    assert len(machine.launches) == 2


async def test_a_vllm_whose_supervisor_was_killed_is_replaced(machine):
    engine = machine.engine()
    await engine.start(print)
    supervisor = machine.launches[0]["pids"][2]
    os.kill(supervisor, signal.SIGKILL)
    await gone({"pids": [supervisor]})
    await engine.start(print)
    await gone(machine.launches[0])
    assert await engine.probe("The key is here.", ASK)


async def test_a_cancelled_start_is_picked_up_by_the_next(machine):
    engine = machine.engine()
    await cancel_while_loading(machine, engine)
    await engine.start(print)
    assert len(machine.launches) == 1


async def test_a_failed_start_quotes_its_root_cause_even_after_a_cancel(machine):
    engine = machine.engine("huge")
    await cancel_while_loading(machine, engine)
    await gone(machine.launches[0])
    for launches in (1, 2):
        with pytest.raises(EngineError, match=r"(?s)did not start.*vllm\.log.*out of memory"):
            await engine.start(print)
        assert len(machine.launches) == launches


async def test_other_flags_make_another_identity(machine):
    identities = set()
    for flags in ("", "--quantization fp8"):
        engine = machine.engine("tiny", flags)
        identities.add((await engine.start(print)).identity)
        await engine.aclose()
        await gone(*machine.launches)
    assert len(identities) == 2


@pytest.mark.parametrize("flags", ["--api_key=x", "--port 1", "--seed 'open"])
async def test_flags_that_cannot_be_passed_on_are_refused(machine, flags):
    with pytest.raises(InputError, match="PERISCOPE_VLLM_ARGS"):
        await machine.engine("tiny", flags).start(print)


async def test_our_own_vllm_comes_before_one_on_path_and_brings_its_programs(machine):
    machine.program("path/vllm", "exit 1")
    await machine.engine().start(print)
    assert machine.launches[0]["path"].startswith(f"{machine.folder / 'bin'}{os.pathsep}")


async def test_a_vllm_that_is_linked_on_path_brings_the_programs_of_its_environment(machine):
    (machine.folder / "tool").mkdir()
    (machine.folder / "path/vllm").symlink_to(Path("bin/vllm").rename("tool/vllm").absolute())
    await machine.engine().start(print)
    assert machine.launches[0]["path"].startswith(f"{machine.folder / 'tool'}{os.pathsep}")


async def test_without_vllm_auto_is_embedded_and_asking_for_it_fails(machine, monkeypatch):
    monkeypatch.setenv("PATH", str(machine.folder / "path"))
    (machine.folder / "bin/vllm").unlink()
    assert machine.lineup().reason.endswith("vLLM is not installed")
    with pytest.raises(EngineError, match="no `vllm` command"):
        await machine.lineup(engine="vllm").judge.start(print)


@pytest.mark.parametrize(
    ("free", "capability", "devices", "reason"),
    [
        ([4096], 8.6, None, f"No. 0 has 4.0 GiB free, and {SMALL} needs 5.4"),
        ([24000, 4096], 8.6, "1", "No. 1 has 4.0 GiB free"),
        ([24000, 4096], 8.6, "GPU-1,7,0", "No. 1 has 4.0 GiB free"),
        ([24000], 8.6, "", "there is no GPU"),
        ([24000], 6.1, None, "too old"),
        (["[N/A]"], 12.1, None, "does not tell the GPU's free memory"),
        ([], 8.6, None, "does not tell the GPU's free memory"),
    ],
)
async def test_where_nothing_fits_auto_is_embedded_and_says_why(
    machine, monkeypatch, free, capability, devices, reason
):
    machine.cards(*free, capability=capability)
    if devices is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", devices)
    lineup = machine.lineup()
    assert isinstance(lineup.judge, Embedded)
    assert reason in lineup.reason


async def test_the_model_is_sized_for_the_freest_card_and_started_on_it(machine):
    machine.cards(3000, 7000)
    assert (await machine.lineup().judge.start(print)).name == SMALL
    [launch] = machine.launches
    assert launch["devices"] == "GPU-1f3"
    assert {"--max-model-len=16384", "--prefix-match-unit=64"} <= set(launch["arguments"])


async def test_a_second_window_joins_the_vllm_that_has_taken_the_memory(machine):
    machine.cards(7000)
    card = await machine.lineup().judge.start(print)
    machine.cards(900)
    assert await machine.lineup().judge.start(print) == card
    assert len(machine.launches) == 1


async def test_a_vllm_that_is_asked_for_and_does_not_fit_fails_before_any_download(
    machine, monkeypatch
):
    monkeypatch.setattr(hub, "snapshot", lambda *_: pytest.fail("downloaded"))
    machine.cards(7000)
    with pytest.raises(NoRoomError, match=f"6.8 GiB free, and {LARGE} needs 10.7"):
        await machine.lineup(model=LARGE).judge.start(print)


@pytest.mark.parametrize("flags", ["--gpu_memory_utilization=0.6", "-tp 2", "--quantization fp8"])
async def test_flags_that_decide_the_memory_turn_the_sizing_off(machine, flags):
    machine.cards(4096, 4096)
    assert (await machine.lineup(vllm_args=flags).judge.start(print)).name == LARGE
    [launch] = machine.launches
    assert launch["devices"] is None
    assert "--max-model-len=auto" in launch["arguments"]
    assert not any("--kv-cache" in argument for argument in launch["arguments"])


async def test_another_model_is_downloaded_first_and_sized_from_its_files(machine, monkeypatch):
    def snapshot(name, report):
        report(f"downloading {name}")
        assert not machine.launches
        config = {"architectures": ["LlamaForCausalLM"], "model_type": "llama", "hidden_size": 576}
        config |= {"num_attention_heads": 9, "num_key_value_heads": 3, "num_hidden_layers": 30}
        config |= {"max_position_embeddings": 2048}
        Path("tiny/config.json").write_text(json.dumps(config), encoding="utf-8")
        Path("tiny/model.safetensors").write_bytes(b"weights")
        return Path("tiny")

    monkeypatch.setattr(hub, "snapshot", snapshot)
    reports = []
    assert (await machine.engine("some/model").start(reports.append)).name == "some/model"
    assert "downloading some/model" in reports
    arguments = machine.launches[0]["arguments"]
    assert arguments[1] == str(machine.folder / "tiny")
    cache = (2 * 2048 + 17 * 64) * 30 * 3 * 64 * 4
    assert {"--max-model-len=2048", f"--kv-cache-memory-bytes={cache}"} <= set(arguments)
    assert not any("--prefix-match-unit" in argument for argument in arguments)


async def test_a_revision_that_is_asked_for_is_left_to_vllm(machine, monkeypatch):
    monkeypatch.setattr(hub, "snapshot", lambda *_: pytest.fail("the newest was fetched"))
    await machine.engine("some/model", "--revision v1").start(print)
    assert machine.launches[0]["arguments"][1] == "some/model"


async def test_an_idle_vllm_stops_and_comes_back_in_the_memory_that_is_then_free(machine):
    engine = machine.lineup(vllm_idle_seconds=1).judge
    card = await engine.start(print)
    await gone(machine.launches[0])
    machine.cards(4096)
    with pytest.raises(NoRoomError):
        await engine.start(print)
    machine.cards(11000)
    assert (await engine.start(print)).identity == card.identity
    assert "--max-model-len=8192" in machine.launches[1]["arguments"]


async def test_probes_after_the_idle_time_start_vllm_again(machine):
    engine = machine.engine(idle_seconds=0.1)
    await engine.start(print)
    await gone(machine.launches[0])
    assert all(await gather([lambda: engine.probe("The key is here.", ASK)] * 3))
    assert len(machine.launches) == 2


async def test_vllm_stays_through_a_long_start_and_for_a_user_who_is_not_idle(machine):
    idle, busy = machine.engine(idle_seconds=0.05), machine.engine()
    (machine.folder / "hold").touch()
    async with anyio.create_task_group() as group:
        group.start_soon(idle.start, print)
        await anyio.sleep(0.7)
        await cancel_while_loading(machine, busy)
    await anyio.sleep(0.4)
    assert await idle.probe("The key is here.", ASK)
    assert len(machine.launches) == 1

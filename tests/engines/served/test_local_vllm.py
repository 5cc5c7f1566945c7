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

from periscope.engines.protocol import Question
from periscope.engines.served import local_vllm
from periscope.engines.served.link import gather
from periscope.engines.served.local_vllm import LocalVllm, gpu_and_vllm_present
from periscope.errors import EngineError, InputError

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(os.name != "posix", reason="as vLLM is")]

ASK = [Question("Where is the key?")]
USER = """
import sys, anyio, pathlib
from periscope.engines.served.local_vllm import LocalVllm
engine = LocalVllm("tiny", pathlib.Path(sys.argv[1]))
print(anyio.run(engine.start, lambda message: None).name, flush=True)
print(sys.stdin.read(), end="")
"""


class Machine:
    """A fake `vllm` on PATH, and engines that share one state folder."""

    def __init__(self, folder, stack):
        self.folder, self.state, self._stack = folder, folder / "state", stack

    def engine(self, model="tiny", extra_args=""):
        engine = LocalVllm(model, self.state, extra_args)
        self._stack.push_async_exit(aclosing(engine))
        return engine

    def other_process(self):
        command = [sys.executable, "-c", USER, self.state]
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
    command = f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n'
    (tmp_path / "vllm").write_text(command, encoding="utf-8")
    (tmp_path / "vllm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(script.parents[3]))
    monkeypatch.setenv("FAKE_VLLM", str(tmp_path))
    async with AsyncExitStack() as stack:
        machine = Machine(tmp_path, stack)
        yield machine
    await gone(*machine.launches)


async def test_vllm_is_started_on_loopback_behind_a_key_that_stays_private(machine):
    engine = machine.engine("", "--seed 7")
    assert (await engine.start(print)).name == "Qwen/Qwen3.5-4B"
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


async def test_vllm_is_looked_for_beside_the_interpreter_too(machine, monkeypatch):
    monkeypatch.setenv("PATH", str(machine.folder / "empty"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(local_vllm, "_GPU_DEVICES", [machine.folder / "gpu"])
    monkeypatch.setattr(sys, "executable", str(machine.folder / "python"))
    assert not gpu_and_vllm_present()
    (machine.folder / "gpu").touch()
    assert gpu_and_vllm_present()
    (machine.folder / "vllm").unlink()
    assert not gpu_and_vllm_present()
    with pytest.raises(EngineError, match="no `vllm` command"):
        await machine.engine().start(print)

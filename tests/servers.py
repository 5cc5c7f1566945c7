"""Real model servers on loopback, each started once for the whole run."""

import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

from periscope.engines.embedded.embedder import EMBEDDER
from periscope.engines.embedded.engine import JUDGE, MULTILINGUAL_JUDGE
from tests.programs import need, only_if_slow

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WINDOW = 4096
VLLM_KV_TOKENS = 4608  # small, so that a short document overflows it
TEMPLATE = Path(__file__).with_name("chat_template.jinja")
RERANKERS = {"vllm": JUDGE, "llama": MULTILINGUAL_JUDGE}  # llama-server cannot run a BERT one
LLAMA_BATCH = 384  # less than the models' 512 tokens, as it is for those with long windows


def need_file(variable):
    """The path in a variable. Without it the test is skipped, or fails as with `need`."""
    only_if_slow(variable)
    if path := os.environ.get(variable):
        return path
    if variable in os.environ.get("REQUIRE_PROGRAMS", "").split():
        pytest.fail(f"{variable} is required, but is not set")
    pytest.skip(f"{variable} is not set; `source .ci/programs` sets it")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(command, port, folder, env=None):
    """Run a server, yield its URL once it lists its models, and then end it with its workers."""
    url, log = f"http://127.0.0.1:{port}", folder / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=os.environ | (env or {}),
            start_new_session=True,
        )
    try:
        while not _lists_models(url):
            if process.poll() is not None:
                pytest.fail(f"{command[0]} ended:\n{log.read_text('utf-8', 'replace')[-3000:]}")
            time.sleep(0.25)
        yield url
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _lists_models(url):
    try:
        return httpx2.get(f"{url}/v1/models", trust_env=False).is_success
    except httpx2.RequestError:
        return False


@pytest.fixture(scope="session")
def vllm_url(tmp_path_factory):
    port = free_port()
    command = [need("vllm"), "serve", MODEL, "--host", "127.0.0.1", "--port", port]
    command += ["--dtype", "float32", "--max-model-len", WINDOW, "--block-size", 32]
    command += ["--num-gpu-blocks-override", VLLM_KV_TOKENS // 32, "--chat-template", TEMPLATE]
    with serving(command, port, tmp_path_factory.mktemp("vllm")) as url:
        yield url


@pytest.fixture(scope="session")
def llama_url(tmp_path_factory):
    port = free_port()
    command = [need("llama-server"), "--model", need_file("TEST_GGUF"), "--ctx-size", WINDOW]
    command += ["--host", "127.0.0.1", "--port", port, "--cache-ram", 0]
    command += ["--chat-template-file", TEMPLATE, "--threads", 1]
    with serving(command, port, tmp_path_factory.mktemp("llama")) as url:
        yield url


@pytest.fixture(scope="session")
def vllm_encoders(tmp_path_factory):
    """The URLs of a reranker and of an embedder, which start side by side."""

    def server(name):
        port = free_port()
        command = [need("vllm"), "serve", name, "--host", "127.0.0.1", "--port", port]
        return serving(command, port, tmp_path_factory.mktemp("vllm"), {"OMP_NUM_THREADS": "1"})

    servers = [server(RERANKERS["vllm"]), server(EMBEDDER)]
    with ExitStack() as stack:
        with ThreadPoolExecutor() as pool:
            reranker, embedder = pool.map(stack.enter_context, servers)
        yield {"reranker": reranker, "embedder": embedder}


def llama_encoder(name, flag, folder):
    """`with llama_encoder(...) as url:` serves a model of the hub, as a GGUF file of its name."""
    llama, port, gguf = need("llama-server"), free_port(), folder / f"{Path(name).name}.gguf"
    converter = Path(__file__).parent / "engines" / "programs" / "bert_gguf.py"
    subprocess.run([need_file("REFERENCE_PYTHON"), converter, name, gguf], check=True)
    command = [llama, "--model", gguf, flag, "--ubatch-size", LLAMA_BATCH, "--threads", 1]
    return serving([*command, "--host", "127.0.0.1", "--port", port], port, folder)


@pytest.fixture(scope="session")
def llama_encoders(tmp_path_factory):
    with (
        llama_encoder(RERANKERS["llama"], "--rerank", tmp_path_factory.mktemp("llama")) as reranker,
        llama_encoder(EMBEDDER, "--embeddings", tmp_path_factory.mktemp("llama")) as embedder,
    ):
        yield {"reranker": reranker, "embedder": embedder}


@pytest.fixture(params=RERANKERS)
def encoders(request):
    """For each of the two servers: its URLs by role, and the name of its reranker."""
    urls = request.getfixturevalue(f"{request.param}_encoders")
    return urls | {"kind": request.param, "name": RERANKERS[request.param]}


@pytest.fixture(scope="session")
def ollama_home(tmp_path_factory):
    return tmp_path_factory.mktemp("ollama")


@pytest.fixture(scope="session")
def ollama_url(ollama_home):
    ollama, gguf, port, home = need("ollama"), need_file("TEST_GGUF"), free_port(), ollama_home
    env = {
        "HOME": str(home),
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_CONTEXT_LENGTH": str(WINDOW),
        "OLLAMA_NO_CLOUD": "1",
    }
    # Ollama does not read the model's own template, so this spells it out.
    system = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
    turns = [f"system\n{system}<|im_end|>\n", "user\n{{ .Prompt }}<|im_end|>\n", "assistant\n"]
    template = "".join(f"<|im_start|>{turn}" for turn in turns)
    recipe = f'FROM {gguf}\nPARAMETER num_thread 1\nTEMPLATE """{template}"""\n'
    (home / "Modelfile").write_text(recipe, encoding="utf-8")
    with serving([ollama, "serve"], port, home, env) as url:
        create = [ollama, "create", "smollm2", "--file", home / "Modelfile"]
        subprocess.run(create, env=os.environ | env, capture_output=True, check=True)
        yield url

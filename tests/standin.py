"""A stand-in for vLLM on loopback: its wire, a judge that matches words, and faults to order."""

import json
import math
import re
import socket
import threading
import time
import zlib
from collections import Counter, OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FAULTS = ("503", "429", "500", "stall", "drop", "garbage", "omit_label", "no_logprobs", "nan")
BLOCK = 16

_PIECE = re.compile(r" ?\w{1,12}| ?[^\w\s]|\s")
_PROMPT = re.compile(r'"""\n(.*)\n"""\n\nQuestion: (.*)', re.DOTALL)
_STOP_WORDS = set(
    "a an and are at be by did do does for from has have how in is it its of on or s that the "
    "this to was were what when where which who whom whose why with".split()
)


def content_words(text):
    return set(re.findall(r"\w+", text.lower())) - _STOP_WORDS


def judge(prompt):
    """Each label's logit: above abstaining (0) when the text holds over 3/4 of the words."""
    if not (match := _PROMPT.search(prompt)):
        return {"Hello": 0.0, "Hi": -1.0}
    text, ask = content_words(match[1]), match[2]

    def logit(words):
        wanted = content_words(words)
        return 20 * len(wanted & text) / max(len(wanted), 1) - 15.5

    if "Reply Yes or No." in ask:
        return {"Yes": logit(ask.rpartition("\n\nDoes the text")[0]), "No": 0.0}
    options = re.findall(r"^([A-Z])\. (.*)$", ask, re.MULTILINE)
    return {letter: 0.0 if option == "Unsure" else logit(option) for letter, option in options}


@dataclass(eq=False)
class StandIn:
    """`with StandIn() as server:` serves at `server.url`. Fields may be changed while it runs.

    Counters: `requests` by path; `probes` scored; `prompt_tokens` received; `computed_tokens`,
    those not in the prefix cache; `peak` requests at the model at once; `ranks` asked for. An
    engine's first `start()` makes two probes; `reset()` zeroes the counters.
    """

    window: int = 8192
    tokens_per_second: float = 0  # for each replica; 0 is instant
    models: tuple = ("stand-in",)
    api_key: str = ""
    port: int = 0
    replicas: int = 1
    kv_tokens: int = 1_000_000
    most_at_once: int = 0  # more than this at the model get 429
    die_after: int | None = None  # stop serving once `probes` has reached this
    retry_after: str = ""
    bias: float = 0  # added to every first label's logit: other weights
    vllm: bool = True  # False: a plain OpenAI server that lists the top k and tells no window
    truncates: bool = False  # a plain server that cuts a long prompt and says nothing
    strict: bool = False  # a plain server that refuses unknown fields
    thinks: str = ""  # a token that opens the answer, until the prompt ends with `thought`
    thought: str = "\0"
    frozen: bool = False  # takes connections and answers nothing, as a stopped process does

    def __enter__(self):
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._pieces = {}
        self._caches = [OrderedDict() for _ in range(self.replicas)]
        self._free_at = [0.0] * self.replicas
        self._faults = []
        self._sockets = set()
        self._at_model = 0
        self._started = time.time()
        self.reset()
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.standin = self
        self.port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.die()

    def reset(self):
        self.requests, self.ranks = Counter(), Counter()
        self.probes = self.prompt_tokens = self.computed_tokens = self.peak = 0

    def fail(self, fault, times=math.inf):
        """Make the next so many requests to the model fail in one of the ways in FAULTS."""
        assert fault in FAULTS
        self._faults.append([fault, times])

    def heal(self):
        self._faults.clear()

    def die(self):
        """Close the port and every connection, as a killed server would."""
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def answer(self, path, body, headers):
        """The status and the reply, or None to drop the connection."""
        with self._lock:
            self.requests[path] += 1
        if self.frozen:
            self._stopped.wait()
        guarded = self.api_key and path.startswith("/v1")
        if guarded and headers["authorization"] != f"Bearer {self.api_key}":
            return 401, {"error": f"wrong key: {headers['authorization']}"}
        match path, self.vllm:
            case "/health", _:
                return 200, ""
            case "/v1/models", _:
                told = {"owned_by": "vllm", "max_model_len": self.window} if self.vllm else {}
                data = [{"id": name, "created": time.time(), **told} for name in self.models]
                return 200, {"data": data}
            case "/metrics", True:
                return 200, self._metrics()
            case "/tokenize", True:
                tokens = self._tokenize(body)
                told = {"token_strs": [self._text([token]) for token in tokens]}
                told = told if body.get("return_token_strs") else {}
                return 200, {"tokens": tokens, "max_model_len": self.window, **told}
            case "/detokenize", True:
                return 200, {"prompt": self._text(body["tokens"])}
            case "/v1/completions", True:
                return self._at_the_model(self._complete, body, headers)
            case "/v1/chat/completions", _:
                return self._at_the_model(self._chat, body, headers)
        return 404, {"error": "no such page"}

    def _metrics(self):
        config = f'block_size="{BLOCK}",kv_cache_size_tokens="{self.kv_tokens}"'
        lines = [f'vllm:cache_config_info{{{config},engine="{n}"}} 1' for n in range(self.replicas)]
        return "\n".join([f"process_start_time_seconds {self._started}", *lines])

    def _tokenize(self, body):
        text = body.get("prompt") or f"user\n{body['messages'][0]['content']}\nassistant\n"
        pieces = _PIECE.findall(text)
        ids = {piece: zlib.crc32(piece.encode()) for piece in set(pieces)}
        self._pieces.update({token: piece for piece, token in ids.items()})
        return [ids[piece] for piece in pieces]

    def _text(self, tokens):
        return "".join(self._pieces.get(token, "") for token in tokens)

    def _at_the_model(self, run, body, headers):
        with self._lock:
            pending = next((entry for entry in self._faults if entry[1] > 0), [None, 0])
            pending[1] -= 1
            fault = "429" if 0 < self.most_at_once <= self._at_model else pending[0]
            if fault in ("429", "500", "503"):
                return int(fault), {"error": {"message": "not now"}}
            self._at_model += 1
            self.peak = max(self.peak, self._at_model)
        try:
            if self.die_after is not None and self.probes >= self.die_after:
                return self.die()
            if fault == "stall":
                self._stopped.wait()
            if fault in ("stall", "drop"):
                return None
            if fault == "garbage":
                return 200, "<html>"
            return run(body, headers["x-data-parallel-rank"], fault)
        finally:
            with self._lock:
                self._at_model -= 1

    def _complete(self, body, rank, fault):
        if any(len(prompt) >= self.window for prompt in body["prompt"]):
            return self._too_long()
        self._compute(body["prompt"], rank)
        choices = [
            {"index": index, "text": self._thinking(prompt) or "Yes", "logprobs": None}
            for index, prompt in enumerate(body["prompt"])
        ]
        if (wanted := body.get("logprob_token_ids")) and fault != "no_logprobs":
            for choice, prompt in zip(choices, body["prompt"], strict=True):
                scores = self._logprobs(prompt, fault)
                listed = {f"token_id:{t}": scores.get(self._text([t]), -30.0) for t in wanted}
                if fault == "omit_label":
                    listed.popitem()
                choice["logprobs"] = {"top_logprobs": [listed]}
        return 200, {"choices": choices}

    def _chat(self, body, rank, fault):
        if self.strict and "chat_template_kwargs" in body:
            return 400, {"error": {"message": "unknown field chat_template_kwargs"}}
        prompt = self._tokenize(body)
        if len(prompt) >= self.window and not self.truncates:
            return self._too_long()
        scores = sorted(self._logprobs(prompt, fault).items(), key=lambda item: -item[1])
        if fault == "omit_label":
            scores = [("<think>", -0.1), ("Hmm", -3.0)]
        prompt = prompt[-self.window :]
        self._compute([prompt], rank)
        top = [{"token": token, "logprob": score} for token, score in scores]
        logprobs = {"content": [{"top_logprobs": top[: body["top_logprobs"]]}]}
        choice = {"logprobs": None if fault == "no_logprobs" else logprobs}
        return 200, {"choices": [choice], "usage": {"prompt_tokens": len(prompt)}}

    def _too_long(self):
        return 400, {"error": {"message": f"This model's maximum context length is {self.window}"}}

    def _thinking(self, prompt):
        return self.thinks and ("" if self._text(prompt).endswith(self.thought) else self.thinks)

    def _logprobs(self, prompt, fault):
        logits = judge(self._text(prompt))
        logits[next(iter(logits))] += math.nan if fault == "nan" else self.bias
        if token := self._thinking(prompt):
            logits[token] = 35.0
        total = math.log(sum(map(math.exp, logits.values())))
        with self._lock:
            self.probes += 1
        return {label: logit - total for label, logit in logits.items()}

    def _compute(self, prompts, rank):
        """Queue for a replica. As with a hybrid model, only a finished prompt's end is cached."""
        with self._lock:
            replica = int(rank) if rank else self._free_at.index(min(self._free_at))
            cache = self._caches[replica]
            computed = sum(len(prompt) - _cached(cache, prompt) for prompt in prompts)
            self.ranks[rank] += 1
            self.prompt_tokens += sum(map(len, prompts))
            self.computed_tokens += computed
            seconds = computed / self.tokens_per_second if self.tokens_per_second else 0
            done = self._free_at[replica] = max(self._free_at[replica], time.monotonic()) + seconds
        self._stopped.wait(done - time.monotonic())
        with self._lock:
            for prompt in prompts:
                end = (len(prompt) - 1) // BLOCK * BLOCK
                cache[tuple(prompt[:end])] = end - _cached(cache, prompt)
            while sum(cache.values()) > self.kv_tokens or len(cache) > 256:
                cache.popitem(last=False)


def _cached(cache, prompt):
    tokens = tuple(prompt[:-1])
    ends = [
        len(start) for start in cache if start and start[-4:] == tokens[len(start) - 4 : len(start)]
    ]
    return max((end for end in set(ends) if tokens[:end] in cache), default=0)


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        with suppress(OSError):  # a client that has gone is no error
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.standin._sockets.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.standin._sockets.discard(self.connection)

    def do_POST(self):
        standin = self.server.standin
        length = int(self.headers["content-length"] or 0)
        sent = self.rfile.read(length)
        answer = None
        if len(sent) == length and not standin._stopped.is_set():
            answer = standin.answer(self.path.split("?")[0], json.loads(sent or "{}"), self.headers)
        if answer is None:
            self.close_connection = True
            return
        status, reply = answer
        data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(data)))
        if standin.retry_after and status in (429, 503):
            self.send_header("retry-after", standin.retry_after)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_):
        pass

"""Any other OpenAI-compatible server: the top k, and a watch for silent truncation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from periscope.engines.prompt import labels
from periscope.engines.protocol import Probe, Question, TooLongError
from periscope.engines.served import backend, scores
from periscope.engines.served.backend import Model
from periscope.engines.served.faults import TOO_LONG
from periscope.engines.served.link import Json, Link, UnsupportedError

IN_FLIGHT = 8  # the server may be a laptop or a cluster; a 429 lowers this
ASSUMED_WINDOW = 4096  # the default of LM Studio and its like
_LEAST_WINDOW = 512
_WINDOW_FIELDS = ("max_model_len", "context_length", "context_window")

# Paths and fields, tried in order. Strict servers refuse a field that they do not know, some list
# only five tokens, and LM Studio lists them only through the Responses API.
_CHAT = {"max_tokens": 1, "logprobs": True, "top_logprobs": scores.TOP_K}
_RESPONSES = {
    "max_output_tokens": 1,
    "include": ["message.output_text.logprobs"],
    "top_logprobs": scores.TOP_K,
    "store": False,
}
_DIALECTS: tuple[tuple[str, dict[str, Json]], ...] = (
    ("/chat/completions", _CHAT | backend.NO_THINKING),
    ("/chat/completions", _CHAT),
    ("/chat/completions", _CHAT | {"top_logprobs": 5}),
    ("/responses", _RESPONSES),
)


@dataclass(frozen=True)
class OpenAi:
    """One model behind the OpenAI API."""

    link: Link
    model: Model
    api: str
    dialect: tuple[str, dict[str, Json]]

    @classmethod
    async def connect(cls, link: Link, api: str, entry: Json, window: int) -> Self:
        """Find a way of asking that the server takes, and its window."""
        told = next((entry[k] for k in _WINDOW_FIELDS if isinstance(entry.get(k), int)), 0)
        limit = backend.lowered(told or window or ASSUMED_WINDOW, window)
        errors = []
        for dialect in _DIALECTS:
            facts = [dialect, entry.get("root"), entry.get("owned_by")]
            model = Model("OpenAI-compatible", entry["id"], limit, IN_FLIGHT, facts)
            server = cls(link, model, api, dialect)
            try:
                await server.probe(backend.TRIVIAL_SPAN, backend.TRIVIAL_QUESTIONS[:1])
            except UnsupportedError as error:
                errors.append(error)
                continue
            if not (told or window):
                model = replace(model, window=await server._measure_window())
            return replace(server, model=model)
        raise errors[-2]  # the plainest chat request says more than a missing /responses

    async def stamp(self) -> object:
        """The list of models."""
        return await backend.list_models(self.link, self.api)

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """Ask in turn, so that a server with a prefix cache computes the span once."""
        return [await self._score(span, question) for question in questions]

    async def _score(self, span: str, question: Question) -> Probe:
        def read(reply: Json) -> Probe:
            return Probe(scores.bounded(_positions(reply), labels(question)), _tokens_read(reply))

        messages = backend.messages(span, question)
        # No usual tokenizer joins words, so there are at least as many tokens.
        words = len(messages[0]["content"].split())
        backend.check_fit(self.link, self.model, words)
        probe = await self._ask(messages, read)
        backend.check_fit(self.link, self.model, probe.tokens)
        if probe.tokens < words:
            raise self.link.error(TOO_LONG, f"it read {probe.tokens:,} tokens of {words:,} words")
        return probe

    async def _measure_window(self) -> int:
        """The assumed window, halved until the server reads a prompt of that size to its end."""
        window = self.model.window
        while window > _LEAST_WINDOW:
            words = window - 64  # room for the chat template
            filler = [{"role": "user", "content": " a" * words}]
            try:
                if await self._ask(filler, _tokens_read) >= words:
                    break
            except TooLongError:
                pass
            window //= 2
        return window

    async def _ask[T](self, messages: list[Json], read: Callable[[Json], T]) -> T:
        path, fields = self.dialect
        key = "input" if path == "/responses" else "messages"
        # Some servers report probabilities after the temperature; 1 leaves them as they are.
        body = {"model": self.model.name, key: messages, "temperature": 1, **fields}
        return await self.link.run(self.api + path, body, read)


def _positions(reply: Json) -> Json:
    if "choices" in reply:
        return (reply["choices"][0].get("logprobs") or {}).get("content")
    parts = [part for item in reply["output"] for part in item.get("content") or []]
    return parts[0].get("logprobs") if parts else None


def _tokens_read(reply: Json) -> int:
    return int(reply["usage"]["prompt_tokens" if "choices" in reply else "input_tokens"])

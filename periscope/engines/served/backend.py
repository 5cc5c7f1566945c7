"""What each kind of server provides, and the steps that the kinds share."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from string import ascii_uppercase
from typing import Protocol

from periscope.engines.prompt import chat_prompt
from periscope.engines.protocol import Probe, Question
from periscope.engines.served.faults import TOO_LONG
from periscope.engines.served.link import Json, Link, gather
from periscope.errors import EngineError

NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}

TRIVIAL_SPAN = "The lighthouse door is green."
TRIVIAL_QUESTIONS = (
    Question("What colour is the door?"),
    Question("What colour is the door?", ("red", "green", "blue")),
)


@dataclass(frozen=True)
class Model:
    """What a server says of the model in use."""

    kind: str
    name: str
    window: int
    in_flight: int
    facts: Json
    """Everything told that can change a score."""
    pinned: bool = False
    """Whether the facts settle the weights, as a digest does."""
    generative: bool = True
    english_only: bool = False


class Backend(Protocol):
    """One model on one kind of server."""

    @property
    def model(self) -> Model:
        """What was learnt on connecting."""

    async def stamp(self) -> object:
        """One cheap request, whose result changes when the model may have."""

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """As `Engine.probe`."""


async def list_models(link: Link, api: str = "/v1") -> dict[str, Json] | None:
    """The OpenAI list of models by name, less the fields that change with every request."""

    def read(reply: Json) -> dict[str, Json]:
        return {
            entry["id"]: {k: v for k, v in entry.items() if k not in ("created", "permission")}
            for entry in reply["data"] or []
        }

    return await link.get(f"{api}/models", read)


async def find_models(link: Link) -> tuple[str, dict[str, Json]]:
    """Where the OpenAI API is, and its list of models."""
    for api in ("/v1", ""):
        if (models := await list_models(link, api)) is not None:
            return api, models
    raise EngineError(f"{link} has no list of models at /v1/models. Correct {link.settings}_URL.")


def embedder_as_judge(link: Link, name: str) -> EngineError:
    """The error for an embedding model at the judge's URL."""
    return EngineError(
        f"{link} serves {name} as an embedding model, which cannot judge. Use a reranker or a "
        "language model here. An embedder on vLLM or llama-server goes in PERISCOPE_EMBEDDER_URL."
    )


def choose(link: Link, names: Sequence[str], wanted: str) -> str:
    """The model wanted, or the only one."""
    if wanted in names:
        return wanted
    if len(names) == 1 and not wanted:
        return names[0]
    if not names:
        raise EngineError(f"{link} has no model. Load one there.")
    problem = f"has no model '{wanted}'" if wanted else "has several models"
    listed = ", ".join(sorted(names)[:30]) + ", …" * (len(names) > 30)
    raise EngineError(f"{link} {problem}. Set {link.settings}_MODEL to one of: {listed}.")


def lowered(limit: int, window: int) -> int:
    """The server's limit, or the user's if that is lower."""
    return min(limit, window or limit)


def messages(span: str, question: Question) -> list[Json]:
    """A probe as a chat."""
    return [{"role": "user", "content": chat_prompt(span, question)}]


def check_fit(link: Link, model: Model, tokens: int) -> None:
    """Refuse a prompt that is over the window, or leaves no room for a language model's answer."""
    if tokens + model.generative > model.window:
        raise link.error(TOO_LONG, f"{tokens:,} tokens, and the window is {model.window:,}")


def shared_length(prompts: Sequence[list[int]]) -> int:
    """How many tokens the prompts have in common at their start."""
    pairs = zip(min(prompts), max(prompts), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


async def label_tokens(
    link: Link, prompt: str, tokenize: Callable[[str], Awaitable[list[int]]]
) -> dict[str, int]:
    """Each label's first token after a prompt: alone, some tokenizers spell it with a space."""
    labels = ["Yes", "No", *ascii_uppercase]
    answered = await gather(partial(tokenize, prompt + label) for label in labels)
    # Not the bare prompt's length: its closing line breaks may be cut otherwise before a word.
    start = shared_length(answered)
    firsts = [ids[start : start + 1] for ids in answered]
    tokens = {label: first[0] for label, first in zip(labels, firsts, strict=True) if first}
    if len(set(tokens.values())) < len(labels):
        raise EngineError(f"{link} has no separate token for each label. Use another model.")
    return tokens

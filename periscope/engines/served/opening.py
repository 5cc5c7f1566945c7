"""How a language model's answer opens. Scores mean something only where a label comes first."""

import math
import re
from collections.abc import Awaitable, Callable, Iterable

from periscope.engines.served.faults import UNLABELLED
from periscope.engines.served.link import Link

# Of the first token's probability, on a trivial question. SmolLM2-135M, a rambler, gives 0.36;
# a model that is about to think gives next to nothing.
LEAST_SHARE = 0.01
_MOST_STEPS = 3  # tokens before a label, such as a line break and then <think>

_FINAL = "<|channel|>final<|message|>"
# How a prompt may end, and the text that leads from there to the answer.
_CLOSINGS = {
    r"<((?:\w+:)?(?:think|thinking|thought|reasoning))>": r"\n\n</\1>\n\n",
    r"<((?:\w+:)?(?:think|thinking|thought|reasoning))>\s+": r"</\1>\n\n",
    r"\[THINK\]\s*": "[/THINK]",
    r"<\|start\|>assistant": _FINAL,  # gpt-oss
    r"<\|channel\|>": "final<|message|>",
    r"<\|channel\|>analysis<\|message\|>\s*": f"<|end|><|start|>assistant{_FINAL}",
    r"<\|channel>": r"thought\n<channel|>",  # Gemma 4
    r"<\|channel>thought\s*": "<channel|>",
}
_OTHER_OPENER = re.compile(r"<(?!/|\|?end)[^\s<>]*(think|thought|reason)[^\s<>]*>\s*\Z", re.I)


def closing(prompt: str) -> str:
    """What closes the thinking block that a prompt ends in, or opens its final channel; or ""."""
    ends = ((re.search(rf"{end}\Z", prompt), text) for end, text in _CLOSINGS.items())
    return next((found.expand(text) for found, text in ends if found), "")


def is_open(prompt: str) -> bool:
    """Whether what follows this text is a model's thinking rather than its answer."""
    return bool(closing(prompt) or _OTHER_OPENER.search(prompt))


async def lead_in(link: Link, prompt: str, likeliest: Callable[[str], Awaitable[str]]) -> str:
    """The text to add to every prompt so that the answer comes next: usually none.

    `likeliest` gives the model's next token after `prompt` and some added text.
    """
    added = closing(prompt)
    for step in range(_MOST_STEPS + 1):
        check_closed(link, prompt + added)
        token = await likeliest(added)
        if step == _MOST_STEPS or not (token.isspace() or is_open(token)):
            break
        added += token + closing(token)
    check_closed(link, token)
    return added


async def before_label(tokenize: Callable[[str], Awaitable[list[int]]], text: str) -> list[int]:
    """A text's tokens as a model meets them before a word: alone, its end may be cut otherwise."""
    return (await tokenize(f"{text}A"))[:-1] if text else []


def check_closed(link: Link, prompt: str) -> None:
    """Refuse a model whose answer begins inside a thinking block."""
    if is_open(prompt):
        raise link.error(UNLABELLED, f"its answer opens with {prompt.split()[-1][-40:]!r}")


def check_share(link: Link, logprobs: Iterable[float]) -> None:
    """Refuse a model that gives these labels too little of its first token's probability."""
    if (share := sum(map(math.exp, logprobs))) < LEAST_SHARE:
        raise link.error(UNLABELLED, f"the labels have a probability of {share:.1g} as first token")

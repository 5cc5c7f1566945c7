"""Keeps a user's text text: a space breaks up each control token in it, and nothing else."""

import re
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Self

from periscope.engines.served.link import Json, Link, UnsupportedError

# What a control token can look like. Most such strings are none: List<String>, [ERROR].
_SHAPE = re.compile(r"(?=(<[^\s<>]{1,64}>|\[[^\s\[\]]{1,64}\]))")
# Those of the usual model families, for a server that does not show its vocabulary.
_USUAL = re.compile(
    r"""<[|\uff5c].* | .*\|>
    | </?(s|bos|eos|pad|unk|mask|sep|cls|sop|eop|think|(start|end)_of_\w+|(tool|fim|extra_id)_\w+
         |seed:\w+|SPECIAL_\d+)>
    | \[/?(INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_\w+|THINK|IMG\w*|[gs]?MASK|CLS|SEP|PAD|UNK)\]""",
    re.VERBOSE,
)
METHOD = [_SHAPE.pattern, _USUAL.pattern]
"""Part of a model's identity."""

Among = Callable[[Sequence[str]], Awaitable[Collection[str]]]


async def _usual(candidates: Sequence[str]) -> list[str]:
    return [*filter(_USUAL.fullmatch, candidates)]


@dataclass(frozen=True)
class Controls:
    """One model's control tokens. `among` picks them out from strings of the right shape."""

    among: Among = _usual

    @classmethod
    async def of_tokenizer(cls, link: Link, entry: Json) -> Self:
        """Whatever vLLM or llama-server reads as one token; the usual ones if it will not say."""

        async def pieces(candidates: Sequence[str]) -> list[str]:
            text = " ".join(candidates)
            if entry.get("owned_by") == "vllm":
                body = {"model": entry["id"], "prompt": text, "return_token_strs": True}
                return await link.post("/tokenize", body, lambda reply: [*reply["token_strs"]])
            body = {"model": entry["id"], "content": text, "with_pieces": True}
            return await link.post(
                "/tokenize", body, lambda reply: [str(t["piece"]) for t in reply["tokens"]]
            )

        try:
            await pieces(["<s>"])
        except UnsupportedError:
            return cls()
        return cls(pieces)

    async def as_text(self, texts: Sequence[str]) -> list[str]:
        """The texts, with a space after the first character of each control token."""
        shaped = {found for text in texts for found in _SHAPE.findall(text)}
        # With no letter it may be one token and still be plain text, as <=> is.
        candidates = sorted(found for found in shaped if any(map(str.isalpha, found)))
        controls = {*await self.among(candidates)} if candidates else set()
        for control in filter(controls.__contains__, candidates):
            texts = [text.replace(control, f"{control[0]} {control[1:]}") for text in texts]
        return [*texts]

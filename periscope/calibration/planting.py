"""Questions with known answers: a sentence is planted in a text, or left out of it.

`texts.json` is model-written: tales, articles, minutes, contracts and letters, each with five facts
whose questions go from its own words to none of them.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

WRONG = "another text"
_TOGETHER = 3  # texts in one document, so that it has other subjects too


@dataclass(frozen=True)
class Planted:
    """`answer` is the range of the text's characters that answers the question, if any does."""

    set: str
    text: str
    question: str
    answer: range = range(0)


def planted() -> Iterator[Planted]:
    """Each question with its fact and without, and every second one on another document."""
    texts = json.loads(Path(__file__).with_name("texts.json").read_bytes())
    documents = [*batched(texts, _TOGETHER, strict=True)]
    bare = ["\n\n".join(p for text in own for p in text["paragraphs"]) for own in documents]
    for number, (own, whole) in enumerate(zip(documents, bare, strict=True)):
        facts = [(text, fact) for text in own for fact in text["facts"]]
        for text, fact in facts:
            paragraph, answer = text["paragraphs"][fact["after"]], f" {fact['answer']}"
            at = whole.index(paragraph) + len(paragraph)
            place = range(at + 1, at + len(answer))
            yield Planted("own text", whole[:at] + answer + whole[at:], fact["question"], place)
            yield Planted("own text", whole, fact["question"])
        yield from (Planted(WRONG, bare[number - 1], fact["question"]) for _, fact in facts[::2])

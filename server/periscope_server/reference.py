"""Prints docs/tools.md, from the schemas and the settings."""

import json
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from pydantic import BaseModel

from periscope.settings import Settings, variable
from periscope_schema import TOOLS, replies

_INTRO = """# Tools and settings

This page is generated: `python -m periscope_server.reference > docs/tools.md`.

Every reply has the same content twice, as structured data and as text. A field with no value is
left out. To fit `max_tokens`, passages are shortened around their best sentence, the lowest ranked
most; if entries must go too, the note says so. [Long calls](server.md#long-calls) explains
`wait_seconds`, and [the method](method.md) explains `effort` and the verdicts."""
_PARTS = (
    *(replies.Passage, replies.RankedDocument, replies.Map, replies.Cell),
    *(replies.FileCount, replies.Skipped, replies.Cost),
)


def _type(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if "anyOf" in schema:
        return _type(schema["anyOf"][0])
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    return f"list of {_type(schema['items'])}" if "items" in schema else str(schema["type"])


def _table(
    title: str, model: type[BaseModel], but: type[BaseModel] = replies.Part
) -> Iterator[str]:
    yield f"\n| {title} | Type | Meaning |\n|---|---|---|"
    for name, schema in model.model_json_schema()["properties"].items():
        if name not in but.model_fields:
            default = (
                "" if schema.get("default") is None else f" = `{json.dumps(schema['default'])}`"
            )
            yield f"| `{name}`{default} | {_type(schema)} | {schema.get('description', '')} |"


def _lines() -> Iterator[str]:
    yield _INTRO
    for tool in TOOLS.values():
        yield f"\n## {tool.name}\n\n{tool.description}"
        yield from _table("Takes", tool.arguments)
        judged = issubclass(tool.reply, replies.Judged)
        yield from _table("Returns", tool.reply, replies.Judged if judged else replies.Part)
    yield "\n## In the reply of every tool that uses a model"
    yield from _table("Field", replies.Judged)
    yield "\n## Parts of replies\n\nA Peak is a Passage without `text`."
    for part in _PARTS:
        yield from _table(part.__name__, part)
    yield "\n## Settings\n\nEach is also a flag (`--cache-dir`) and a keyword (`cache_dir=`)."
    yield "\n| Variable | Default | Meaning |\n|---|---|---|"
    for setting in fields(Settings):
        name, text = variable(setting.name), setting.metadata["help"]
        yield f"| `{name}` | {setting.default or ''} | {text} |"


def page() -> str:
    """The page, as Markdown."""
    return "\n".join(_lines()) + "\n"


if __name__ == "__main__":
    print(page(), end="")

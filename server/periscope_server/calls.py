"""A tool's name and arguments become a call of the library, for MCP and the command line alike."""

from typing import Any

from pydantic import ValidationError

from periscope import AsyncPeriscope, InputError, Watch
from periscope.results import Choice, Evidence, Excerpt, Maps, Matches, Ranking, Result
from periscope_schema import Tool

_KINDS: dict[str, type[Result]] = {
    "probe_document": Maps,
    "locate_evidence": Evidence,
    "rank_documents": Ranking,
    "answer_choice": Choice,
    "find_text": Matches,
    "read_passage": Excerpt,
}


def validate(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    """All of a tool's arguments, with defaults filled in."""
    try:
        return tool.arguments.model_validate(given).model_dump()
    except ValidationError as error:
        places = ((".".join(map(str, e["loc"]))[:40], e["msg"]) for e in error.errors()[:4])
        faults = (f"{place}: {fault}".removeprefix(": ") for place, fault in places)
        names = ", ".join(tool.arguments.model_fields)
        raise InputError(f"{'; '.join(faults)}. {tool.name} takes {names}.") from error


class Work:
    """What a tool call asks of the library. How long to wait and how much to show are apart."""

    def __init__(self, periscope: AsyncPeriscope, tool: Tool, arguments: dict[str, Any]) -> None:
        self.kind = _KINDS[tool.name]
        apart = () if self.kind is Excerpt else ("max_tokens", "offset", "wait_seconds")
        self.arguments = {name: value for name, value in arguments.items() if name not in apart}
        self._method = getattr(periscope, tool.name)

    async def run(self, watch: Watch) -> Result:
        """Do the work, to its end."""
        result: Result = await self._method(**self.arguments, watch=watch)
        return result

"""The MCP server: the tools and the maps as resources, each a few lines over the library."""

import itertools
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server

from periscope import AsyncPeriscope, Maps, PeriscopeError, Watch
from periscope_schema import TOOLS
from periscope_schema.arguments import WAIT_SECONDS
from periscope_schema.tools import INSTRUCTIONS
from periscope_server import calls, folders
from periscope_server.budget import fit, structured
from periscope_server.jobs import Jobs
from periscope_server.rendering import render
from periscope_server.resources import MapResources

log = logging.getLogger(__name__)
Context = ServerRequestContext[Any]
_LINKS_SINCE = "2025-06-18"  # the first protocol that has `resource_link`
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)


@asynccontextmanager
async def create_server(
    periscope: AsyncPeriscope, *, follow_client: bool = False
) -> AsyncIterator[Server[Any]]:
    """A server, and the jobs behind it. With `follow_client`, it reads the client's project."""
    maps = MapResources()

    async def list_tools(_: Context, __: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.input_schema(),
                annotations=_READ_ONLY,
            )
            for tool in TOOLS.values()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if call.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"No such tool. Use one of: {', '.join(TOOLS)}.")
        try:
            return await answer(context, call.name, call.arguments or {})
        except PeriscopeError as error:
            message = str(error)
        except Exception as error:
            log.exception("%s failed", call.name)
            message = (
                f"Periscope failed ({type(error).__name__}). The server's log has the details."
            )
        return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)

    async def answer(context: Context, name: str, given: dict[str, Any]) -> types.CallToolResult:
        tool = TOOLS[name]
        arguments = calls.validate(tool, given)
        if follow_client:
            periscope.allow(folders.default(await _client_roots(context)))
        ticks = itertools.count(1)

        async def progress(watch: Watch) -> None:
            # The protocol wants every notification to show more progress than the one before.
            done = 99 * watch.done() + 1 - 1 / next(ticks)
            await context.session.report_progress(done, 100, watch.stage)

        work = calls.Work(periscope, tool, arguments)
        key = json.dumps([name, work.arguments, str(periscope.access)])
        wait_seconds = arguments.get("wait_seconds", WAIT_SECONDS)
        result = await jobs.call(key, work.kind, work.run, wait_seconds, progress)
        reply = fit(tool, result, arguments["max_tokens"], arguments.get("offset", 0))
        links = maps.publish(result) if isinstance(result, Maps) else []
        links = links if _takes_links(context) else []
        return types.CallToolResult(
            content=[types.TextContent(text=render(reply)), *links],
            structured_content=structured(reply),
        )

    async with anyio.create_task_group() as group:
        jobs = Jobs(group)
        yield Server(
            "periscope",
            version=version("periscope-mcp"),
            instructions=INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
            on_list_resources=maps.list,
            on_list_resource_templates=maps.templates,
            on_read_resource=maps.read,
            on_list_prompts=_no_prompts,
        )
        group.cancel_scope.cancel()


def _takes_links(context: Context) -> bool:
    """Codex fails a whole result that has a link (its issues 33404 and 41280)."""
    client = context.session.client_params
    is_codex = client and "codex" in client.client_info.name.lower()
    return context.session.protocol_version >= _LINKS_SINCE and not is_codex


async def _no_prompts(_: Context, __: object) -> types.ListPromptsResult:
    """An empty list, for clients that ask without looking at the server's capabilities."""
    return types.ListPromptsResult(prompts=[])


async def _client_roots(context: Context) -> list[Path]:
    """The project folders that a 2025-protocol client offers."""
    capabilities = context.session.client_capabilities
    if not (capabilities and capabilities.roots and context.session.can_send_request):
        return []
    request = context.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
    with anyio.move_on_after(2):
        try:
            return folders.offered(str(root.uri) for root in (await request).roots)
        except MCPError as error:
            log.warning("The client did not list its folders: %s", error)
    return []

"""A real MCP client, on a real server process."""

import os
import sys
from pathlib import Path

import mcp

PERISCOPE = str(Path(sys.executable).with_name("periscope"))


def connect(*arguments, env=None, cwd=None, **options):
    """`async with connect(folder) as client:`"""
    variables = dict(os.environ) | (env or {})
    args = ["serve", *map(str, arguments)]
    server = mcp.StdioServerParameters(command=PERISCOPE, args=args, env=variables, cwd=cwd)
    return mcp.Client(server, **options)


async def call(client, tool, **arguments):
    """One reply's structured content."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


async def finish(client, tool, **arguments):
    """Poll, as an agent would, until the reply is complete."""
    while (reply := await call(client, tool, **arguments))["status"] == "partial":
        pass
    return reply


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text

"""Each tool's arguments and reply, as the agent sees them."""

from periscope_schema.tools import TOOLS, Tool

__all__ = ["TOOLS", "Tool"]

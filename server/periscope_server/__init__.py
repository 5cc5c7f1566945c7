"""The doors to the library: the MCP server and the command line."""

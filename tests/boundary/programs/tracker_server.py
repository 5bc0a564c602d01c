"""A real MCP server, on the official SDK, for the tests to start."""

import os
import time

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("tracker")


class Found(BaseModel):
    titles: list[str]


@server.tool()
def search_issues(query: str) -> Found:
    """Find issues by their title."""
    return Found(titles=[f"{query} is broken"])


@server.tool(name="search-text", structured_output=False)
def search_text() -> str:
    return "plain words"


@server.tool()
def search_pid() -> int:
    return os.getpid()


@server.tool()
def search_refuse() -> str:
    raise ToolError("no such project")


@server.tool()
def search_die() -> str:
    os.write(2, b"private last words")
    os._exit(7)


@server.tool()
async def search_hang() -> str:
    time.sleep(600)  # blocks the whole server
    return ""


@server.tool()
def delete_all() -> str:
    return "deleted"


server.run()

import os

from mcp.server.mcpserver import MCPServer

server = MCPServer("tracker")


@server.tool()
def search_issues(query: str) -> list[str]:
    return [query, os.environ["RELEASED_NAME"], os.environ["ROLE"]]


@server.tool()
def delete_all() -> None: ...


server.run()

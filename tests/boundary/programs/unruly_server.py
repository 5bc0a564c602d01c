"""An MCP server without the SDK, so that it can misbehave. Its argument says how it starts."""

import json
import os
import sys
import time

habit = sys.argv[1]
print("Welcome to a server that prints a banner", flush=True)


def reply(request, **fields):
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **fields}), flush=True)


def call(request):
    match request["params"]["name"]:
        case "echo":
            reply(request, result={"content": [], "structuredContent": request["params"]["arguments"]})
        case "picture":
            reply(request, result={"content": [{"type": "image", "data": "AA==", "mimeType": "image/png"}]})
        case "refuse":
            reply(request, error={"code": -32602, "message": "not today"})
        case "flood":
            while True:
                os.write(1, b"x" * (1 << 20))
        case "hang_up":
            os.close(1)
            time.sleep(600)
        case "last_answer":
            reply(request, result={"content": [{"type": "text", "text": "goodbye"}]})
            os._exit(0)


for request in map(json.loads, sys.stdin):
    match request.get("method"):
        case "initialize" if habit == "refuses":
            reply(request, error={"code": -32600, "message": "no"})
        case "initialize" if habit != "silent":
            version, info = request["params"]["protocolVersion"], {"name": "unruly", "version": "1"}
            reply(request, result={"protocolVersion": version, "capabilities": {}, "serverInfo": info})
        case "tools/list":
            is_first = not (request.get("params") or {}).get("cursor")
            names = ("echo", "last_answer") if is_first else ("picture",)
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
            reply(request, result={"tools": tools, **({"nextCursor": "2"} if is_first else {})})
        case "tools/call":
            call(request)
        case "ping":
            reply(request, result={})

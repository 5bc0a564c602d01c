"""The allowed tools of a stdio MCP server, as a collection."""

import json
import os
import threading
import weakref
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from secure_exec_cli.errors import AccessDenied, FunctionError, OpError, UsageError
from secure_exec_cli.gates.functions.call import Call
from secure_exec_cli.gates.functions.interface import HostFunction, OpenFunctions, Signature
from secure_exec_cli.gates.functions.programs.host_program import HostProgram, ProgramError, Stuck, too_slow
from secure_exec_cli.limits import MIB
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.commands import McpServer
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.system.waiting import TICK_S
from secure_exec_cli.wording import quote

if TYPE_CHECKING:
    from mcp import types

    from secure_exec_cli.gates.functions.programs.mcp_connection import McpConnection

_UNKNOWN = Signature("", {}, {})


class McpCollection:
    description = ""

    def __init__(self, entry: McpServer, policy: Policy) -> None:
        if find_spec("mcp") is None:
            raise UsageError(f"[{entry.key}] needs the MCP SDK: pip install 'mcp>=2.4,<3'")
        self.entry = entry
        self._policy = policy
        self._by_process: dict[int, _Connections] = {}  # a forked process leaves its parent's alone
        weakref.finalize(self, _close, self._by_process, wait=False)

    def functions_without_asking(self, run: RunContext) -> Mapping[str, HostFunction]:
        return _Tools(self, run, {name: _UNKNOWN for name in self.entry.tools if "*" not in name})

    def functions(self, run: RunContext | None) -> Mapping[str, HostFunction]:
        try:
            signatures = {tool.name: _signature(tool) for tool in self._list_tools(run)}
        except ProgramError as error:
            if run is None:
                raise UsageError(f"The server of [{self.entry.key}] {error}") from None
            return _Tools(self, run, {}, error)
        return _Tools(self, run, signatures)

    def connect(self) -> "McpConnection":
        """The server that is running, or else a new one."""
        connections = self._by_process.setdefault(os.getpid(), _Connections())
        with connections.lock:
            if not (connections.open and connections.open[-1].is_usable):
                connections.open = [*(each for each in connections.open if each.is_running), self._start()]
            return connections.open[-1]

    def close(self) -> None:
        _close(self._by_process, wait=True)

    def _start(self) -> "McpConnection":
        from secure_exec_cli.gates.functions.programs.mcp_connection import McpConnection

        # A result usually comes twice in its message, once as text with escapes.
        max_bytes = 4 * (self._policy.limits.payload or 256 * MIB) + 8 * MIB
        return McpConnection(HostProgram(self.entry.command, self._policy.secrets), max_bytes)

    def _list_tools(self, run: RunContext | None) -> "list[types.Tool]":
        from concurrent.futures import wait  # slow to import, and only a server needs it

        listing = self.connect().list_tools()
        try:
            while not wait([listing], TICK_S).done:
                if run:
                    run.budget.check()
            return listing.result()
        except Stuck:
            return self._list_tools(run)
        finally:
            listing.cancel()


class _Connections:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.open: list[McpConnection] = []  # all but the last are only finishing their calls


def _close(by_process: dict[int, _Connections], *, wait: bool) -> None:
    for connection in by_process.get(os.getpid(), _Connections()).open:
        connection.close(wait=wait)


class _Tools(OpenFunctions):
    """One run's view. Any name can be asked for, so that the policy judges it and the attempt is recorded."""

    def __init__(
        self,
        server: McpCollection,
        run: RunContext | None,
        signatures: Mapping[str, Signature],
        failure: ProgramError | None = None,
    ) -> None:
        self._server = server
        self._run = run
        self._signatures = {name: each for name, each in signatures.items() if server.entry.rule_for(name)}
        self._failure = failure  # for the first call to report

    def __getitem__(self, name: str) -> HostFunction:
        entry = self._server.entry
        if entry.rule_for(name) is None:
            if self._run:
                self._run.access.record("function", "call", f"{entry.name}.{name}", allowed=False, rule=None)
            cure = f"To allow it, add {quote(name)} to tools under [{entry.key}]"
            raise AccessDenied(f"Calling {entry.name}.{name[:128]} is denied. {cure}")
        failure, self._failure = self._failure, None
        return _Tool(self._server, name, self._signatures.get(name, _UNKNOWN), failure)

    def __iter__(self) -> Iterator[str]:
        return iter(self._signatures)

    def __len__(self) -> int:
        return len(self._signatures)


class _Tool:
    def __init__(
        self, server: McpCollection, name: str, signature: Signature, failure: ProgramError | None
    ) -> None:
        self.rule = server.entry.key
        self.signature = signature
        self._server = server
        self._name = name
        self._failure = failure

    def read_input(self, input_json: str) -> Any:
        """The server checks it against its own schema."""
        try:
            arguments = json.loads(input_json)
            json.dumps(arguments, ensure_ascii=False).encode()
        except (ValueError, RecursionError):  # a server drops what it cannot parse, and never answers
            problem = "has a lone surrogate or is nested too deeply, which MCP cannot carry"
            raise OpError("ERR_INVALID_ARG_VALUE", f"The input {problem}", name="TypeError") from None
        return arguments

    def start(self, call: Call, arguments: Any) -> None:
        call.answer_from_thread(lambda: self._perform(call, arguments))

    def _perform(self, call: Call, arguments: dict[str, Any]) -> object:
        from mcp import MCPError

        try:
            if self._failure:
                raise self._failure
            return _value(self._ask(call, arguments))
        except MCPError as error:
            raise FunctionError(f"{call.name}: {error.message}") from None
        except ProgramError as error:
            error.reject(call, "its MCP server")
            return None

    def _ask(self, call: Call, arguments: dict[str, Any]) -> "types.CallToolResult":
        timeout_s = self._server.entry.command.timeout_s
        answer = self._server.connect().call_tool(self._name, arguments, timeout_s)
        call.on_abandon(answer.cancel)
        try:
            return answer.result()
        except Stuck:
            return self._ask(call, arguments)
        except TimeoutError:
            raise ProgramError(too_slow(timeout_s or 0)) from None


def _signature(tool: "types.Tool") -> Signature:
    return Signature(tool.description or "", tool.input_schema, tool.output_schema or {})


def _value(result: "types.CallToolResult") -> object:
    texts = [block.text for block in result.content if block.type == "text"]
    if result.is_error:
        raise FunctionError("\n".join(texts) or "The tool reported an error")
    if result.structured_content is not None:
        return result.structured_content
    if len(texts) == len(result.content):
        return "\n".join(texts)
    return [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in result.content]

"""The tools. Their arguments are data for the snippet: none of them reaches the policy or names a file."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import PolicyError, UsageError
from secure_exec_cli.mcp import descriptions, replies
from secure_exec_cli.sandbox import Sandbox
from secure_exec_cli.source.program import Language
from secure_exec_cli.system.version import installed_version

RUN_TOOL = "run_code"
CHECK_TOOL = "check_code"

MOST_RUNNING = 8  # each may use the policy's whole memory limit
MOST_WAITING = 256

ErrorReporter = Callable[[Sequence[BaseException]], object]


class CheckArguments(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    code: str = Field(description="The program's source.")
    language: Language = Field("ts", description="The language of code.")


class RunArguments(CheckArguments):
    inputs: dict[str, Any] = Field({}, description="JSON data, which the code reads as the global `inputs`.")
    stdin: str = Field("", description="Text for process.stdin.")


def create_server(sandbox: Sandbox, tell_operator: ErrorReporter) -> Server[None]:
    """`tell_operator` gets the errors that the model is not shown. They may hold a snippet's text."""
    tools = _Tools(sandbox, tell_operator)
    return Server(
        "secure-exec", version=installed_version(), on_list_tools=tools.list, on_call_tool=tools.call
    )


class _Tools:
    def __init__(self, sandbox: Sandbox, tell_operator: ErrorReporter) -> None:
        self._tell_operator = tell_operator
        self._sandbox = sandbox
        self._turns = asyncio.Semaphore(MOST_RUNNING)
        self._unanswered = 0
        self._listing = [
            types.Tool(
                name=RUN_TOOL,
                title="Run code",
                description=descriptions.of_run(sandbox.policy, sandbox.declarations()),
                input_schema=RunArguments.model_json_schema(),
            ),
            types.Tool(
                name=CHECK_TOOL,
                title="Check code",
                description=descriptions.of_check(RUN_TOOL),
                input_schema=CheckArguments.model_json_schema(),
                annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
            ),
        ]

    async def list(
        self, context: ServerRequestContext[None], request: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._listing)

    async def call(
        self, context: ServerRequestContext[None], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        answer = {RUN_TOOL: self._run, CHECK_TOOL: self._check}.get(request.name)
        if answer is None:
            problem = f"There is no tool {request.name[:100]!r}. The tools are {RUN_TOOL} and {CHECK_TOOL}."
            raise MCPError(types.INVALID_PARAMS, problem)
        if self._unanswered >= MOST_RUNNING + MOST_WAITING:
            return replies.refusal(f"{MOST_WAITING} calls are already waiting. Try again when they end.")
        self._unanswered += 1
        try:
            return await answer(request.arguments or {})
        except ValidationError as error:
            return replies.bad_arguments(error)
        except UsageError as error:
            return replies.refusal(str(error))
        except PolicyError as error:  # a secret that cannot be read: the message may name its host file
            self._tell_operator([error])
            return replies.refusal("The server's policy cannot be applied. Its operator's log says why.")
        finally:
            self._unanswered -= 1

    async def _run(self, arguments: dict[str, Any]) -> types.CallToolResult:
        given = RunArguments.model_validate(arguments)
        async with self._turns:
            result = await self._sandbox.evaluate_async(
                given.code, language=given.language, inputs=given.inputs, stdin=given.stdin
            )
        self._tell_operator(result.host_errors)
        return replies.of_run(result)

    async def _check(self, arguments: dict[str, Any]) -> types.CallToolResult:
        given = CheckArguments.model_validate(arguments)
        cancel = Cancel()
        async with self._turns:
            try:
                diagnostics = await asyncio.to_thread(
                    self._sandbox.check, given.code, language=given.language, cancel=cancel
                )
            finally:
                cancel.cancel()
        return replies.of_check(diagnostics)

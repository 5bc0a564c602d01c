"""One process of an MCP server, and the thread that talks to it through the official SDK.

The transport is ours: the SDK's reads lines of any length, adds to the environment, and hides the process.
"""

import asyncio
import contextlib
import json
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future, InvalidStateError
from typing import Any, TypeVar

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import ClientSession, MCPError, types
from mcp.shared.message import SessionMessage

from secure_exec_cli.gates.functions.programs.host_program import HostProgram, Stuck
from secure_exec_cli.gates.functions.workers import start_event_loop
from secure_exec_cli.limits import format_size
from secure_exec_cli.system.waiting import SLOW_TICK_S, TICK_S

T = TypeVar("T")

START_TIMEOUT_S = 20.0
_PING_TIMEOUT_S = 1.0
_EXIT_GRACE_S = 0.5
_MAX_TOOL_PAGES = 100


class McpConnection:
    """Any thread may use it. Once it has ended, every request fails with the reason."""

    def __init__(self, child: HostProgram, max_bytes: int) -> None:
        self._child = child
        self._max_bytes = max_bytes
        self._lock = threading.RLock()  # a finalizer may close it at any point
        self._waiting: set[Future[Any]] = set()
        self._ready, self._ending = asyncio.Event(), asyncio.Event()
        self._problem: str | None = None
        self._session: ClientSession
        self._tools: dict[str, types.Tool] = {}
        self._probe: asyncio.Task[None] | None = None
        self._is_stuck = False
        self._stirred = asyncio.Event()  # a pipe may have something to do
        self._thread: int | None = None
        self._has_ended = threading.Event()
        try:
            self._loop = start_event_loop(self._run)
        except (RuntimeError, OSError):
            self._child.close()
            raise

    @property
    def is_usable(self) -> bool:
        return self._problem is None and not self._is_stuck and self._child.status is None

    @property
    def is_running(self) -> bool:
        return not self._has_ended.is_set()

    def list_tools(self) -> Future[list[types.Tool]]:
        async def listed() -> list[types.Tool]:
            return list(self._tools.values())

        return self._submit(listed)

    def call_tool(
        self, name: str, arguments: dict[str, Any], timeout_s: float | None
    ) -> Future[types.CallToolResult]:
        """Cancelling the future tells the server so."""

        async def call() -> types.CallToolResult:
            try:
                async with asyncio.timeout(timeout_s):
                    return await self._session.call_tool(name, arguments)
            except (asyncio.CancelledError, TimeoutError):
                if not self._ending.is_set():
                    self._probe = self._probe or asyncio.create_task(self._check_alive())
                raise

        return self._submit(call)

    def close(self, *, wait: bool) -> None:
        with self._lock:
            if not self._loop.is_closed():
                self._loop.call_soon_threadsafe(self._end, "was closed")
        if wait and threading.get_ident() != self._thread:
            while not self._has_ended.wait(SLOW_TICK_S):  # gevent takes an endless wait for a deadlock
                pass

    def _submit(self, request: Callable[[], Awaitable[T]]) -> Future[T]:
        answer: Future[T] = Future()

        async def perform() -> None:
            await self._ready.wait()
            if self._probe:
                await asyncio.shield(self._probe)
            try:
                if self._is_stuck:
                    raise Stuck("stopped answering")
                value = await request()
            except Exception as error:
                if not self._ending.is_set():  # else `_run` gives the cause
                    _settle(answer, error)
            else:
                _settle(answer, value)

        with self._lock:
            if self._loop.is_closed():
                _settle(answer, self._child.failure(self._problem or "was closed"))
                return answer
            self._waiting.add(answer)
            running = asyncio.run_coroutine_threadsafe(perform(), self._loop)
        answer.add_done_callback(lambda _: self._forget(answer, running))
        return answer

    def _forget(self, answer: Future[Any], running: Future[None]) -> None:
        with self._lock:
            self._waiting.discard(answer)
            if self._loop.is_closed():
                return
            if answer.cancelled():
                running.cancel()
            if self._is_stuck and not self._waiting:
                self._loop.call_soon_threadsafe(self._end, "stopped answering")

    async def _check_alive(self) -> None:
        """A call was given up. If that is because the server hangs, later runs must get a new one."""
        try:
            with contextlib.suppress(MCPError):  # a refusal is an answer too
                await asyncio.wait_for(self._session.send_ping(), _PING_TIMEOUT_S)
        except TimeoutError:
            self._is_stuck = True
            if not self._waiting:
                self._end("stopped answering")
        finally:
            self._probe = None

    def _end(self, problem: str) -> None:
        self._problem = self._problem or problem
        self._ending.set()

    def _run(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop, self._thread = loop, threading.get_ident()
        try:
            self._loop.run_until_complete(self._serve())
        except Exception as error:
            self._end(f"broke the protocol ({type(error).__name__})")
        self._child.close(_EXIT_GRACE_S)
        with self._lock:
            self._loop.run_until_complete(_cancel_other_tasks())
            self._loop.close()
            waiting = list(self._waiting)
        for answer in waiting:
            _settle(answer, self._child.failure(self._problem or "was closed"))
        self._has_ended.set()

    async def _serve(self) -> None:
        to_session, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, from_session = anyio.create_memory_object_stream[SessionMessage]()
        with to_session, incoming, outgoing, from_session:
            async with ClientSession(incoming, outgoing) as self._session, anyio.create_task_group() as group:
                group.start_soon(self._receive, to_session)
                group.start_soon(self._send, from_session)
                group.start_soon(self._start)
                await self._ending.wait()
                group.cancel_scope.cancel()

    async def _start(self) -> None:
        try:
            with anyio.fail_after(START_TIMEOUT_S):
                await self._session.initialize()
                page = None
                for _ in range(_MAX_TOOL_PAGES):
                    listed = await self._session.list_tools(params=page)
                    self._tools |= {tool.name: tool for tool in listed.tools}
                    if not listed.next_cursor:
                        break
                    page = types.PaginatedRequestParams(cursor=listed.next_cursor)
            self._ready.set()
        except TimeoutError:
            self._end(f"did not answer within {START_TIMEOUT_S:g}s of starting")
        except MCPError as error:
            self._end(f"refused to start a session (error {error.code})")

    async def _receive(self, session: MemoryObjectSendStream[SessionMessage | Exception]) -> None:
        async for line in self._lines():
            try:
                message = types.jsonrpc_message_adapter.validate_python(json.loads(line))
            except (ValueError, RecursionError):
                continue  # many servers print a banner
            await session.send(SessionMessage(message))
        self._child.wait(0 if self._problem else _EXIT_GRACE_S)
        while self._child.status is not None and not self._child.is_finished:
            self._child.pump()  # for its last words
        await anyio.sleep(SLOW_TICK_S)  # for its last answer to reach whoever asked
        self._end(self._child.describe_exit() if self._child.is_finished else "closed its output")

    async def _lines(self) -> AsyncIterator[bytearray]:
        child = self._child
        while child.has_open_stdout and not child.is_finished:
            searched = len(child.received)
            await self._pump()
            if child.received.find(b"\n", searched) >= 0:
                *lines, child.received = child.received.split(b"\n")
                for line in lines:
                    yield line
            if len(child.received) > self._max_bytes:
                self._end(f"sent a message of more than {format_size(self._max_bytes)}")
                return

    async def _pump(self) -> None:
        outputs, inputs = self._child.awaited_pipes()
        for fd in outputs:
            self._loop.add_reader(fd, self._stirred.set)
        for fd in inputs:
            self._loop.add_writer(fd, self._stirred.set)
        try:
            with anyio.move_on_after(SLOW_TICK_S):  # its exit shows on no pipe that another process holds
                await self._stirred.wait()
        finally:
            self._stirred.clear()
            for fd in (*outputs, *inputs):
                self._loop.remove_reader(fd)
                self._loop.remove_writer(fd)
        self._child.pump(0)

    async def _send(self, session: MemoryObjectReceiveStream[SessionMessage]) -> None:
        async for item in session:
            message = item.message.model_dump(by_alias=True, exclude_unset=True)
            self._child.send(f"{json.dumps(message)}\n".encode())
            while self._child.awaited_pipes()[1]:  # or a server that does not read would fill our memory
                self._stirred.set()
                await anyio.sleep(TICK_S)


def _settle(future: Future[T], answer: T | Exception) -> None:
    with contextlib.suppress(InvalidStateError):  # it was cancelled
        if isinstance(answer, Exception):
            future.set_exception(answer)
        else:
            future.set_result(answer)


async def _cancel_other_tasks() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
    await asyncio.get_running_loop().shutdown_asyncgens()

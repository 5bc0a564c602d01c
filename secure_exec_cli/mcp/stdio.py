"""Serves MCP on the process's stdin and stdout, until the client leaves or a signal arrives."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple, TextIO, TypeVar

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from secure_exec_cli.result import EXIT_OUTPUT_CLOSED
from secure_exec_cli.system.threads import start_thread

T = TypeVar("T")


class Wire(NamedTuple):
    """The client's end of stdin and stdout."""

    requests: TextIO
    replies: TextIO


def take_wire() -> Wire:
    """From now on, other code in this process and its children reads no input and prints to stderr.

    The SDK does the same only while it serves. Host functions also print as they load, and at exit.
    """
    wire = Wire(
        os.fdopen(os.dup(0), encoding="utf-8", errors="replace", closefd=False),
        os.fdopen(os.dup(1), "w", encoding="utf-8", closefd=False),
    )
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return wire


def serve(server: Server[None], wire: Wire) -> int:
    """Returns the exit code. Calls that are still under way are cancelled."""
    return asyncio.run(_serve(server, wire))


async def _serve(server: Server[None], wire: Wire) -> int:
    exit_code = 0
    scope = anyio.CancelScope()

    def stop(signal_number: int) -> None:
        nonlocal exit_code
        exit_code = 128 + signal_number
        scope.cancel()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as SIGHUP is under nohup
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
    try:
        with scope:
            async with stdio_server(_Stream(wire.requests), _Stream(wire.replies)) as (requests, replies):
                await server.run(requests, replies, server.create_initialization_options())
    except* ConnectionError:
        exit_code = EXIT_OUTPUT_CLOSED
    return exit_code


class _Stream(anyio.AsyncFile[str]):
    """A file whose waits can be abandoned, so that a client that is silent or deaf cannot delay an exit."""

    async def readline(self) -> str:
        return await _on_daemon_thread(self.wrapped.readline)

    async def write(self, text: str) -> int:
        return await _on_daemon_thread(self.wrapped.write, text)

    async def flush(self) -> None:
        await _on_daemon_thread(self.wrapped.flush)


async def _on_daemon_thread(action: Callable[..., T], *arguments: object) -> T:
    """Python waits at exit for the threads of anyio and of asyncio, even for abandoned ones."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(action(*arguments))
        except Exception as error:
            outcome.set_exception(error)

    start_thread(work)
    return await asyncio.wrap_future(outcome)

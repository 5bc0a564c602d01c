"""The ops behind `fetch` and `node:http`."""

import contextlib
import threading
from typing import Literal

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.net.exchange import Exchange
from secure_exec_cli.gates.net.messages import MAX_BODY_BYTES, HttpRequest, ResponseHead, parse_request
from secure_exec_cli.gates.net.pool import ConnectionPool
from secure_exec_cli.limits import format_size
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.ops.tasks import Task

# Each holds a socket, and at times a thread. guest/web/fetch queues behind the same number.
MAX_OPEN_REQUESTS = 64


@op("net.request")
def request(
    run: RunContext,
    handle: int,
    method: str,
    url: str,
    headers: list[tuple[str, str]],
    body: bytes | None,
    redirect: Literal["follow", "manual", "error"],
    decompress: bool,
) -> Task[ResponseHead]:
    """Send a request under a `handle` that the guest picks.

    It stays open until it fails, its head says that it has no body, its body ends, or it is closed.
    """
    return run.get(NetworkGate).send(handle, parse_request(method, url, headers, body, redirect, decompress))


@op("net.read")
def read(run: RunContext, handle: int) -> Task[bytes]:
    """The next chunk of the response's body. Empty at its end."""
    return run.get(NetworkGate).read(handle)


@op("net.close")
def close(run: RunContext, handle: int) -> None:
    """Abort a request, if it is still open. A task that waits on it fails at once."""
    run.get(NetworkGate).abort(handle)


class NetworkGate(Capability):
    _exchange_class = Exchange

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self._pool = ConnectionPool()
        self._open: dict[int, Exchange] = {}
        # A lookup cannot be interrupted, so it may outlive its request and needs a bound of its own.
        self._lookups = threading.Semaphore(MAX_OPEN_REQUESTS)

    def send(self, handle: int, request: HttpRequest) -> Task[ResponseHead]:
        self._open = {key: exchange for key, exchange in self._open.items() if not exchange.is_released}
        if handle in self._open:
            raise OpError("EEXIST", "That request is already open")
        if len(self._open) >= MAX_OPEN_REQUESTS:
            raise OpError("EAGAIN", f"More than {MAX_OPEN_REQUESTS} requests are open")
        held_bytes = sum(exchange.held_bytes for exchange in self._open.values())
        if held_bytes + len(request.body or b"") > MAX_BODY_BYTES:
            raise OpError("EAGAIN", f"More than {format_size(MAX_BODY_BYTES)} are waiting to be sent")
        exchange = self._exchange_class(self.run, self._pool, self._lookups)
        task = exchange.send(request)
        self._open[handle] = exchange
        return task

    def read(self, handle: int) -> Task[bytes]:
        if handle not in self._open:
            raise OpError("EBADF", "That request is not open")
        return self._open[handle].read()

    def abort(self, handle: int) -> None:
        if handle in self._open:
            self._open[handle].abort()
            self._open[handle].log_allowed()

    def close(self) -> None:
        self._pool.close()
        for exchange in self._open.values():
            exchange.abort()
        # Last, and each whatever became of the one before, since the log's listener may raise.
        with contextlib.ExitStack() as entries:
            for exchange in reversed(self._open.values()):
                entries.callback(exchange.log_allowed)

"""The ops behind `fetch` and `node:http`."""

import contextlib
import threading

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.net.exchange import Exchange
from secure_exec_cli.gates.net.messages import (
    MAX_BODY_BYTES,
    HttpRequest,
    RedirectMode,
    ResponseHead,
    parse_request,
)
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
    redirect: RedirectMode,
    decompress: bool,
) -> Task[ResponseHead]:
    """Send a request under a `handle` that the guest picks.

    It stays open until it fails, its head says that it has no body, its body ends, or it is closed.
    """
    return run.get(NetworkGate).send(handle, parse_request(method, url, headers, body, redirect, decompress))


@op("net.read")
def read(run: RunContext, handle: int) -> Task[bytes]:
    """The next chunk of the response's body. Empty at its end."""
    if not (exchange := run.get(NetworkGate).open.get(handle)):
        raise OpError("EBADF", "That request is not open")
    return exchange.read()


@op("net.close")
def close(run: RunContext, handle: int) -> None:
    """Abort a request, if it is still open. A task that waits on it fails at once."""
    if exchange := run.get(NetworkGate).open.get(handle):
        exchange.abort()
        exchange.log_allowed()


class NetworkGate(Capability):
    _exchange_class = Exchange

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self._pool = ConnectionPool()
        self.open: dict[int, Exchange] = {}
        # A lookup cannot be interrupted, so it may outlive its request and needs a bound of its own.
        self._lookups = threading.Semaphore(MAX_OPEN_REQUESTS)

    def send(self, handle: int, request: HttpRequest) -> Task[ResponseHead]:
        for over in [key for key, exchange in self.open.items() if exchange.is_over]:
            self.open.pop(over).abort()
        if handle in self.open:
            raise OpError("EEXIST", "That request is already open")
        if len(self.open) >= MAX_OPEN_REQUESTS:
            raise OpError("EAGAIN", f"More than {MAX_OPEN_REQUESTS} requests are open")
        unsent_bytes = sum(exchange.unsent_bytes for exchange in self.open.values())
        if unsent_bytes + len(request.body or b"") > MAX_BODY_BYTES:
            raise OpError("EAGAIN", f"More than {format_size(MAX_BODY_BYTES)} are waiting to be sent")
        exchange = self._exchange_class(self.run, self._pool, self._lookups)
        try:
            task = exchange.send(request)
        except BaseException:
            exchange.abort()
            raise
        self.open[handle] = exchange
        return task

    def close(self) -> None:
        self._pool.close()
        for exchange in self.open.values():
            exchange.abort()
        # Last, and each whatever became of the one before, since the log's listener may raise.
        with contextlib.ExitStack() as entries:
            for exchange in reversed(self.open.values()):
                entries.callback(exchange.log_allowed)

"""One request, from the gate through its redirects to the last byte of its response."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from secure_exec_cli.errors import AccessDenied, OpError
from secure_exec_cli.gates.net import asking, messages, sockets
from secure_exec_cli.gates.net.connection import Connection
from secure_exec_cli.gates.net.holding import Holding
from secure_exec_cli.gates.net.messages import HttpRequest, ResponseHead
from secure_exec_cli.gates.net.pool import ConnectionPool
from secure_exec_cli.gates.net.proxy import blaming
from secure_exec_cli.gates.net.redaction import Redactor
from secure_exec_cli.gates.net.secrets import Carried, SecretGate, redact_head
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.tasks import Task
from secure_exec_cli.policy.network import CheckedAddresses, CheckedUrl
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.urls import Url

T = TypeVar("T")

# A thread's stack, a socket with its buffer, and for https the state of TLS, as measured by RSS.
_CONNECTION_BYTES = {"http": 32 << 10, "https": 128 << 10}


class Exchange:
    """The guest's thread starts each step and may abort it. One worker at a time does the waiting."""

    def __init__(self, run: RunContext, pool: ConnectionPool, lookups: threading.Semaphore) -> None:
        self._run = run
        self._pool = pool
        self._lookups = lookups
        self._connection: Connection | None = None
        self._unlogged: CheckedUrl | None = None
        self._secrets = run.get(SecretGate)
        self._carried: Carried = {}
        self._redactor: Redactor | None = None
        self._origin = ""
        self._is_searchable = True
        self._has_ended = False
        self._received_bytes = 0
        self._holding = Holding(run.budget)
        self._ticket = 0  # of the last step
        self._is_released = False
        self._is_working = False
        self._is_aborted = False
        self._lock = threading.RLock()

    @property
    def is_over(self) -> bool:
        """Whether it has let go of its connection, and the guest has taken its last answer."""
        return self._is_released and not self._run.tasks.is_open(self._ticket)

    @property
    def unsent_bytes(self) -> int:
        return self._holding.size_of("body")

    def send(self, request: HttpRequest) -> Task[ResponseHead]:
        send = self._prepare(request)
        self._holding.resize("body", len(request.body or b""))
        return self._start(lambda: self._follow(request, send))

    def read(self) -> Task[bytes]:
        return self._start(self._read_chunk)

    def abort(self) -> None:
        with self._lock:
            self._is_aborted = True
            if not self._is_working:
                self._release()
            elif self._connection:
                self._connection.interrupt()  # its worker will close it

    def log_allowed(self) -> None:
        """Log the current hop, unless it has its entry. This calls the listener, which may raise."""
        with self._lock:
            checked, self._unlogged = self._unlogged, None
        if checked:
            self._log(checked.method, checked.url, checked.rule.text, allowed=True)
            for secret, rule in self._carried.items():
                self._run.access.record("secret", "send", secret.name, allowed=True, rule=rule)

    def _prepare(self, request: HttpRequest) -> Callable[[], ResponseHead]:
        """Judge a hop now, and give the step that waits for its answer."""
        return partial(self._send_hop, self._admit(request), request)

    def _admit(self, request: HttpRequest) -> CheckedUrl:
        """The gate that every hop passes before its name is looked up."""
        override = messages.overriding_method(request.headers)
        policy = self._run.policy
        if self._run.ask and self._secrets.is_allowed(request):
            self._check_alive()
            policy = asking.ask_about_url(self._run, request, override)
        try:
            checked = policy.network.check_url(request.method, request.url, override)
        except NetworkDenied as denial:
            self._log(denial.method, request.url, denial.rule, allowed=False)
            with contextlib.suppress(AccessDenied):
                self._secrets.check(request)  # so that the log also tells of a secret sent astray
            raise
        self._carried = self._secrets.check(request)
        self._run.budget.charge("requests", 1)
        # A name's verdict is not final until its addresses are checked, and a hop gets one entry.
        self._unlogged = checked
        if request.url.is_address:
            self.log_allowed()
        return checked

    def _follow(self, request: HttpRequest, send: Callable[[], ResponseHead]) -> ResponseHead:
        for hop in range(messages.MAX_REDIRECTS + 1):
            head = self._prepare(request)() if hop else send()
            is_redirect = head["status"] in messages.REDIRECT_STATUSES
            if is_redirect and request.redirect == "error":
                raise OpError("ERR_UNEXPECTED_REDIRECT", "unexpected redirect")
            locations = messages.values(head["headers"], "location")
            if not (is_redirect and request.redirect == "follow" and locations):
                return self._conclude(request.url, {**head, "redirected": hop > 0})
            self._drop_connection()
            request = messages.redirected(request, head["status"], locations[0])
        raise OpError("ERR_TOO_MANY_REDIRECTS", "redirect count exceeded")

    def _send_hop(self, checked: CheckedUrl, request: HttpRequest) -> ResponseHead:
        head_bytes = messages.size_of(request.headers) + len(request.url.href)
        self._holding.resize("request", _CONNECTION_BYTES[request.url.scheme] + head_bytes)
        connection = self._connect(checked)
        self._check_alive()
        self._redactor = self._secrets.redactor_for(request.url)
        if self._redactor:
            self._secrets.check_addresses(request.url, self._carried, connection.addresses)
        sent = self._secrets.for_wire(request, self._carried) if self._redactor else request
        response = connection.send(checked, sent, self._holding)
        if self._redactor:
            redact_head(response, self._redactor, is_raw=not request.decompress)
            self._is_searchable = response.is_searchable
        return ResponseHead(
            url=request.url.href,
            redirected=False,
            version=response.version,
            status=response.status,
            statusText=response.reason,
            headers=response.headers,
            hasBody=not response.has_ended,
            isMadeUp=False,
        )

    def _conclude(self, url: Url, head: ResponseHead) -> ResponseHead:
        self._origin = url.origin
        self._holding.resize("body", 0)
        self._holding.resize("answer", messages.size_of(head["headers"]) + len(head["statusText"]))
        if not head["hasBody"]:
            self._release()
        elif self._redactor and not self._is_searchable:
            raise OpError(
                "ERR_UNSUPPORTED", "The response has an encoding that cannot be searched for secrets"
            )
        return head

    def _connect(self, checked: CheckedUrl) -> Connection:
        url, network = checked.url, self._run.policy.network
        self._check_alive()
        if idle := self._pool.take(url):
            self._connection = idle
            self._check_addresses(checked, idle.addresses)  # another rule may have let it be opened
            return idle
        proxy = network.proxy_for(url)
        answers = sockets.look_up(url.host, self._lookups, self._check_alive, is_proxied=bool(proxy))
        addresses = self._check_addresses(checked, answers)
        with blaming(proxy):
            if proxy:
                of_proxy = sockets.look_up(proxy.host, self._lookups, self._check_alive)
                addresses = network.check_proxy_addresses(checked, of_proxy)
            sock, address = sockets.connect_first(addresses, self._check_alive)
        self._connection = connection = Connection(sock, url, answers if proxy else [address], proxy)
        if url.scheme == "https":
            connection.start_tls(network.ca_file, self._holding, self._check_alive)
        return connection

    def _check_addresses(self, checked: CheckedUrl, answers: Sequence[str]) -> CheckedAddresses:
        if self._run.ask:
            self._check_alive()
            checked = asking.ask_about_addresses(self._run, checked, answers)
        try:
            addresses = self._run.policy.network.check_addresses(checked, answers)
        except NetworkDenied as denial:
            self._unlogged = None
            self._log(denial.method, checked.url, denial.rule, allowed=False)
            raise
        self.log_allowed()
        return addresses

    def _read_chunk(self) -> bytes:
        chunk = b""
        while not chunk and not self._has_ended:
            chunk = self._receive()
            self._has_ended = not chunk
            if self._redactor:
                chunk = self._redactor.feed(chunk, is_last=self._has_ended)
                self._holding.resize("redactor", self._redactor.held_bytes)
        self._holding.resize("answer", len(chunk))
        if not chunk:
            self._release()
        return chunk

    def _receive(self) -> bytes:
        chunk = self._read_piece()
        self._check_alive()  # an interrupted socket looks like the end of the body
        self._received_bytes += len(chunk)
        limit = self._run.budget.limits.response
        if limit is not None and self._received_bytes > limit:
            self._run.budget.exceed("response", f" reading from {self._origin}")
        return chunk

    def _read_piece(self) -> bytes:
        assert self._connection is not None
        return self._connection.read()

    def _start(self, step: Callable[[], T]) -> Task[T]:
        with self._lock:
            if self._is_released:
                raise OpError("EBADF", "That request is not open")
            if self._is_working or self._run.tasks.is_open(self._ticket):
                raise OpError("EBUSY", "That request is already being waited for")
            self._holding.resize("answer", 0)
            task = self._run.tasks.start(lambda: self._perform(step))
            self._is_working, self._ticket = True, task.ticket
            return task

    def _perform(self, step: Callable[[], T]) -> T:
        try:
            return step()
        except Exception:
            self._release()
            self.log_allowed()
            self._check_alive()
            raise
        finally:
            with self._lock:
                self._is_working = False
                if self._is_aborted:
                    self._release()

    def _check_alive(self) -> None:
        self._run.budget.check()
        with self._lock:
            if self._is_aborted:
                raise OpError("ABORT_ERR", "The request was aborted")

    def _release(self) -> None:
        with self._lock:
            self._drop_connection()
            self._redactor = None
            self._is_released = True
            self._holding.release(but=None if self.is_over else "answer")

    def _drop_connection(self) -> None:
        with self._lock:
            connection, self._connection = self._connection, None
        if connection:
            self._pool.give(connection)

    def _log(self, method: str, url: Url, rule: str | None, *, allowed: bool) -> None:
        self._run.access.record("net", method, url.href, allowed=allowed, rule=rule)

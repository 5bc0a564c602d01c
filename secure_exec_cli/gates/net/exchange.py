"""One request, through the gate and its redirects to the head of its response."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from functools import partial

from secure_exec_cli.errors import AccessDenied, OpError
from secure_exec_cli.gates.net import asking, messages, sockets
from secure_exec_cli.gates.net.connection import Connection
from secure_exec_cli.gates.net.messages import HttpRequest, ResponseHead
from secure_exec_cli.gates.net.pool import ConnectionPool
from secure_exec_cli.gates.net.proxy import blaming
from secure_exec_cli.gates.net.secrets import Carried, SecretGate, redact_head
from secure_exec_cli.gates.net.transfer import Transfer
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.tasks import Task
from secure_exec_cli.policy.network import CheckedAddresses, CheckedUrl
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.urls import Url

# A thread's stack, a socket with its buffer, and for https the state of TLS, as measured by RSS.
_CONNECTION_BYTES = {"http": 32 << 10, "https": 128 << 10}


class Exchange(Transfer):
    def __init__(self, run: RunContext, pool: ConnectionPool, lookups: threading.Semaphore) -> None:
        super().__init__(run, pool)
        self._lookups = lookups
        self._unlogged: CheckedUrl | None = None
        self._secrets = run.get(SecretGate)
        self._carried: Carried = {}
        self._is_searchable = True

    def send(self, request: HttpRequest) -> Task[ResponseHead]:
        send = self._prepare(request)
        self._holding.resize("body", len(request.body or b""))
        return self._start(lambda: self._follow(request, send))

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

    def _log(self, method: str, url: Url, rule: str | None, *, allowed: bool) -> None:
        self._run.access.record("net", method, url.href, allowed=allowed, rule=rule)

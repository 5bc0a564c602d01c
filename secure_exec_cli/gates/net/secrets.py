"""Secrets in requests: where a placeholder may go, the swap for its value, and what must not come back."""

import base64
import re
import threading
from collections.abc import Sequence
from urllib.parse import unquote

from secure_exec_cli.errors import AccessDenied, OpError
from secure_exec_cli.gates.basics.vault import Vault
from secure_exec_cli.gates.net import messages
from secure_exec_cli.gates.net.holding import Holding
from secure_exec_cli.gates.net.messages import HttpRequest
from secure_exec_cli.gates.net.redaction import Needles, Redactor, spellings
from secure_exec_cli.gates.net.response import Response
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.policy.addresses import is_loopback
from secure_exec_cli.policy.secrets import Secret
from secure_exec_cli.policy.urls import Url

# Every response is searched for each, so a snippet must not be able to make them without end.
MAX_BASIC_CREDENTIALS = 64

_WITH_SECRETS = ", with its secrets in place"
_RANGE_HEADERS = ("range", "request-range")
_BASIC = re.compile(r"[ \t]*basic[ \t]+([A-Za-z0-9+/]+)={0,2}[ \t]*", re.IGNORECASE)

# The secrets that one hop may take along, each with the rule that lets it.
Carried = dict[Secret, str]


class SecretDenied(AccessDenied):
    def __init__(self, secret: Secret, url: Url, reason: str) -> None:
        message = f"Sending the secret {secret.name} to {url.origin} is denied: {reason}"
        super().__init__(message, name="TypeError")
        self.secret = secret


class SecretGate(Capability):
    """Any thread may use it."""

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self._secrets = run.policy.secrets
        self._values = run.get(Vault).values
        # A secret's name, a text that gives it away, and what replaces that. It grows only at its end.
        self._telltales = [
            (secret.name, text, secret.placeholder.encode())
            for secret in self._secrets
            if secret.name in self._values
            for text in spellings(self._values[secret.name])
        ]
        self._needles: dict[frozenset[str], Needles] = {}
        self._holding = Holding(run.budget)
        self._credentials: set[bytes] = set()
        self._given_to: dict[str, Secret] = {}
        self._lock = threading.Lock()

    def check(self, request: HttpRequest) -> Carried:
        """The secrets that a hop carries. Records and raises a denial. It needs no value."""
        try:
            return self._check(request)
        except SecretDenied as denial:
            self._record(denial)
            raise

    def is_allowed(self, request: HttpRequest) -> bool:
        """Whether `check` would pass. Nothing is recorded."""
        try:
            self._check(request)
        except SecretDenied:
            return False
        return True

    def _check(self, request: HttpRequest) -> Carried:
        url, carried = request.url, Carried()
        if not self._secrets:
            return carried
        values = "\n".join(f"{value}\n{_decode_basic(value) or ''}" for _, value in request.headers)
        methods = [messages.overriding_method(request.headers) or request.method, request.method]
        elsewhere = " ".join([unquote(url.href), *methods, *(name for name, _ in request.headers)])
        for secret in self._secrets:
            mark = secret.placeholder
            if mark.lower() in elsewhere.lower() or mark.encode() in (request.body or b""):
                reason = "a secret goes only in the value of a header, never in a method, a URL or a body"
                raise SecretDenied(secret, url, reason)
            if mark in values:
                for method in methods:  # a server obeys either
                    carried[secret] = self._rule_for(secret, method, url)
        holder = next(iter(carried), self._given_to.get(url.host))
        if holder and any(name.lower().replace("_", "-") in _RANGE_HEADERS for name, _ in request.headers):
            reason = "Range is refused for a host that gets a secret, since it could fetch an echo in pieces"
            raise SecretDenied(holder, url, reason)
        if holder:
            self._given_to[url.host] = holder
        return carried

    def check_addresses(self, url: Url, carried: Carried, addresses: Sequence[str]) -> None:
        if carried and url.scheme != "https" and not all(map(is_loopback, addresses)):
            reason = f"{url.host} does not resolve to a loopback address"
            self._record(denial := SecretDenied(next(iter(carried)), url, reason))
            raise denial

    def for_wire(self, request: HttpRequest, carried: Carried) -> HttpRequest:
        """The hop as it is sent, to a host that knows a secret. Only the connection may see it."""
        headers = request.headers
        if carried:
            headers, size = [("Accept-Encoding", "gzip, deflate" if request.decompress else "identity")], 0
            for name, value in request.headers:
                if name.lower() != "accept-encoding":
                    headers.append((name, self._swap_header(value, carried)))
                    size += len(name) + len(headers[-1][1])
                    messages.check_header_size(size, _WITH_SECRETS)
        return request._replace(headers=headers, decompress=True)

    def redactor_for(self, url: Url) -> Redactor | None:
        """None for a host that is never given a secret: it could use what is replaced to test guesses."""
        return self._redactor({secret.name for secret in self._secrets if secret.is_known_to(url)})

    def redactor_for_all(self) -> Redactor | None:
        """For an answer from a file, which no snippet can steer."""
        return self._redactor(set(self._values))

    def _redactor(self, secrets: set[str]) -> Redactor | None:
        names = frozenset(secrets & self._values.keys())  # a dry run may lack some
        return Redactor(lambda: self._needles_for(names), self.run.budget.check) if names else None

    def _needles_for(self, names: frozenset[str]) -> Needles:
        with self._lock:
            if names not in self._needles:
                self._needles[names] = Needles(
                    {old: new for name, old, new in self._telltales if name in names}
                )
                self._holding.resize(names, self._needles[names].held_bytes)
            return self._needles[names]

    def _rule_for(self, secret: Secret, method: str, url: Url) -> str:
        network = self.run.policy.network
        if not network.is_confidential(url):
            ending = ", or to a loopback address"
            if network.proxy_for(url):
                ending = ", since network.proxy could read plain http"
            raise SecretDenied(secret, url, f"a secret travels only over https{ending}")
        if not (rule := secret.rule_for(method, url, network)):
            cure = f'add "{url.authority}" to hosts under [secrets.{secret.name}]'
            raise SecretDenied(secret, url, f"none of its hosts matches this request. To allow it, {cure}")
        return rule.text

    def _swap_header(self, value: str, carried: Carried) -> str:
        credentials = _decode_basic(value) or ""
        inside = [secret for secret in carried if secret.placeholder in credentials]
        if not inside:
            return self._swap(value, carried)
        token = base64.b64encode(self._swap(credentials, carried).encode("latin-1"))
        self._hide_credentials(token, base64.b64encode(credentials.encode("latin-1")), inside)
        return f"Basic {token.decode()}"

    def _hide_credentials(self, token: bytes, as_written: bytes, inside: list[Secret]) -> None:
        with self._lock:
            if token in self._credentials:
                return
            if len(self._credentials) >= MAX_BASIC_CREDENTIALS:
                message = f"A run may put secrets in {MAX_BASIC_CREDENTIALS} different Basic credentials"
                raise OpError("ERR_REQUEST_TOO_LARGE", message, name="TypeError")
            self._credentials.add(token)
            self._telltales += [(secret.name, token, as_written) for secret in inside]
            self._needles.clear()

    def _swap(self, text: str, carried: Carried) -> str:
        values = {secret.placeholder: self._values[secret.name] for secret in carried}
        growth = sum(text.count(mark) * (len(value) - len(mark)) for mark, value in values.items())
        messages.check_header_size(len(text) + growth, _WITH_SECRETS)
        return re.sub("|".join(map(re.escape, values)), lambda match: values[match[0]], text)

    def _record(self, denial: SecretDenied) -> None:
        self.run.access.record("secret", "send", denial.secret.name, allowed=False, rule=None)


def redact_head(response: Response, redactor: Redactor, *, is_raw: bool) -> None:
    """`is_raw` says that the snippet expects the body as it was sent, though it gets it decompressed."""
    # A compressed size would tell how well a guess that is echoed beside the value matches it.
    hidden = [] if response.is_plain else ["content-length"]
    if is_raw and response.is_decoded:
        hidden.append("content-encoding")
    redact = redactor.redact_text
    response.reason = redact(response.reason)
    response.headers = [
        (redact(name), redact(value)) for name, value in messages.without(response.headers, hidden)
    ]


def _decode_basic(value: str) -> str | None:
    match = _BASIC.fullmatch(value)
    if not match or len(match[1]) % 4 == 1:
        return None
    return base64.b64decode(match[1] + "=" * (-len(match[1]) % 4)).decode("latin-1")

"""A request in a dry run. It meets the gate as any other does, and is then answered from here."""

from secure_exec_cli.errors import AccessDenied
from secure_exec_cli.gates.net.exchange import Exchange
from secure_exec_cli.gates.net.messages import HttpRequest, ResponseHead
from secure_exec_cli.gates.net.ops import NetworkGate
from secure_exec_cli.ops.tasks import Task
from secure_exec_cli.policy.network_denials import NetworkDenied

_BODY = b"{}"


class DryExchange(Exchange):
    _unread = _BODY

    def send(self, request: HttpRequest) -> Task[ResponseHead]:
        try:
            self._admit(request)
        except AccessDenied as denial:
            if not isinstance(denial, NetworkDenied):  # only its secret was denied; list the request too
                self._unlogged = self._run.policy.network.check_url(request.method, request.url)
            self._run.budget.charge("requests", 1)  # as it would be, once allowed
        self.log_allowed()
        return self._start(lambda: self._stand_in(request))

    def _stand_in(self, request: HttpRequest) -> ResponseHead:
        has_body = request.method.upper() != "HEAD"
        if not has_body:
            self._release()
        return ResponseHead(
            url=request.url.href,
            redirected=False,
            version="1.1",
            status=200,
            statusText="OK",
            headers=[("content-type", "application/json"), ("content-length", str(len(_BODY)))],
            hasBody=has_body,
        )

    def _read_chunk(self) -> bytes:
        chunk, self._unread = self._unread, b""
        if not chunk:
            self._release()
        return chunk


class DryNetworkGate(NetworkGate):
    _exchange_class = DryExchange

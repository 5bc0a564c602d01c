"""HTTP/1.1 and TLS over a socket that is already connected to a checked address."""

import contextlib
import socket
import ssl
from collections.abc import Iterator, Sequence

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.net import tls
from secure_exec_cli.gates.net.holding import Holding
from secure_exec_cli.gates.net.messages import Headers, HttpRequest, wire_headers
from secure_exec_cli.gates.net.proxy import WANTS_CREDENTIALS, blaming, refusal
from secure_exec_cli.gates.net.response import Response, cut_short
from secure_exec_cli.policy.network import CheckedUrl
from secure_exec_cli.policy.urls import Url
from secure_exec_cli.system.green import adopt
from secure_exec_cli.system.waiting import Check, ready


class Connection:
    """Any thread may call `interrupt`. The rest belongs to one thread at a time."""

    def __init__(self, sock: socket.socket, url: Url, addresses: Sequence[str], proxy: Url | None) -> None:
        self.addresses = addresses  # of the server, as far as they are known
        self.origin = url.origin
        self._url = url
        self._proxy = proxy  # until a tunnel leads past it
        self._sock = sock
        self._response: Response | None = None
        self._is_spent = False

    def start_tls(self, ca_file: str | None, holding: Holding, check: Check) -> None:
        if self._proxy:
            check()
            self._open_tunnel(holding)
        with self._translated_errors():
            self._sock = secure = tls.context(ca_file).wrap_socket(
                self._sock, server_hostname=self._url.host, do_handshake_on_connect=False
            )
            check()  # `interrupt` may have met the socket that was replaced
            secure.do_handshake()
            tls.check_name(secure, self._url.host)

    def send(self, checked: CheckedUrl, request: HttpRequest, holding: Holding) -> Response:
        """The method and the target are those that were checked, whatever `request` says."""
        url, headers = checked.url, wire_headers(request)
        assert url.origin == self.origin
        self._is_spent |= ("Connection", "close") in headers
        with blaming(self._proxy), self._translated_errors():
            try:
                self._write_head(checked.method, url.href if self._proxy else url.path + url.query, headers)
                if request.body:
                    self._sock.sendall(request.body)
            except (BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
                self._is_spent = True  # the server may have answered without reading the whole body
            self._response = Response(self._sock, checked.method, holding, decompress=request.decompress)
            if self._proxy and self._response.status == WANTS_CREDENTIALS:
                raise refusal(WANTS_CREDENTIALS, url)
        return self._response

    def read(self) -> bytes:
        assert self._response is not None
        with self._translated_errors():
            return self._response.read()

    def finish(self) -> float:
        """Let go of the response, and give the seconds within which another request may follow it."""
        response, self._response = self._response, None
        if response is None:
            return 0
        response.close()
        return response.keep_alive_s if response.has_ended and not self._is_spent else 0

    def is_quiet(self) -> bool:
        """Whether the server has neither hung up nor sent what nobody asked for."""
        has_pending = isinstance(self._sock, ssl.SSLSocket) and self._sock.pending()
        return not has_pending and not ready(0, read=[self._sock.fileno()])

    def interrupt(self) -> None:
        self._is_spent = True
        with contextlib.suppress(OSError):
            # Not `SSLSocket.shutdown`, after which a write in progress would go on in the clear.
            socket.socket.shutdown(self._sock, socket.SHUT_RDWR)

    def close(self) -> None:
        adopt(self._sock)
        self._sock.close()

    def _open_tunnel(self, holding: Holding) -> None:
        target = f"{self._url.bracketed_host}:{self._url.port}"
        with blaming(self._proxy), self._translated_errors():
            self._write_head("CONNECT", target, [("Host", target)])
            answer = Response(self._sock, "CONNECT", holding, decompress=False)
            answer.close()
            if not 200 <= answer.status < 300:
                raise refusal(answer.status, self._url)
        self._proxy = None

    def _write_head(self, method: str, target: str, headers: Headers) -> None:
        fields = "".join(f"{name}: {value}\r\n" for name, value in headers)
        self._sock.sendall(f"{method} {target} HTTP/1.1\r\n{fields}\r\n".encode("latin-1"))

    @contextlib.contextmanager
    def _translated_errors(self) -> Iterator[None]:
        adopt(self._sock)
        try:
            yield
        except ssl.SSLEOFError:
            raise cut_short() from None
        except ssl.SSLError as error:
            raise tls.as_node_error(error, self._url.host) from None
        except OSError:
            raise OpError("ECONNRESET", "read ECONNRESET", syscall="read") from None

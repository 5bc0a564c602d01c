"""HTTP/1.1 over a socket that is already connected to a checked address.

Only urllib3's connection and response are used. Its pools, and with them its retries, redirects and
proxies, are not, and it is given no way to open a socket.
"""

import contextlib
import http.client
import io
import socket
import ssl
from collections.abc import Iterator
from typing import Any

import urllib3
from urllib3.connection import HTTPConnection
from urllib3.util import SKIP_HEADER

from secure_exec_cli.errors import OpError, Unsupported
from secure_exec_cli.gates.net import tls
from secure_exec_cli.gates.net.messages import DECODED_CODINGS, Headers, ResponseHead
from secure_exec_cli.gates.net.response import StrictResponse
from secure_exec_cli.limits import MIB
from secure_exec_cli.policy.network import CheckedUrl
from secure_exec_cli.policy.urls import Url
from secure_exec_cli.system.waiting import ready

_CHUNK_BYTES = 256 << 10
# What one step may take from the socket. Without this, endless interim responses, trailers or empty
# compressed blocks would keep a thread busy while counting against no limit.
_HEAD_ALLOWANCE_BYTES = 128 << 10
_CHUNK_ALLOWANCE_BYTES = MIB
_UNSUPPORTED_CODINGS = ("zstd",)


class Connection:
    """Any thread may call `interrupt`. The rest belongs to one thread at a time."""

    def __init__(self, sock: socket.socket, address: str, url: Url, ca_file: str | None) -> None:
        self.address = address
        self.origin = url.origin
        self._host = url.host
        if url.scheme == "https":
            with sock, self._translated_errors():  # wrapping takes the descriptor over
                sock = tls.context(ca_file).wrap_socket(
                    sock, server_hostname=url.host, do_handshake_on_connect=False
                )
        self._sock = sock
        self._wire = _Wire(sock)
        self._http = HTTPConnection(url.host, url.port)
        self._http.auto_open = 0
        self._http.response_class = StrictResponse
        self._http.sock = self._wire
        self._response: urllib3.HTTPResponse | None = None
        self._codings: list[str] = []
        self._is_finished = False
        self._is_spent = False

    @property
    def is_reusable(self) -> bool:
        return self._is_finished and not self._is_spent and not self._http.is_closed

    @property
    def is_compressed(self) -> bool:
        """Whether `read` decompresses the response. As in Node, one unknown coding leaves it as it came."""
        return all(coding in DECODED_CODINGS for coding in self._codings)

    @property
    def is_plain(self) -> bool:
        """Whether a response that was to be decompressed has no coding at all."""
        return all(coding in ("", "identity") for coding in self._codings)

    def is_quiet(self) -> bool:
        """Whether the server has neither hung up nor sent what nobody asked for."""
        has_pending = isinstance(self._sock, ssl.SSLSocket) and self._sock.pending()
        return not has_pending and not ready(0, read=[self._sock.fileno()])

    def shake_hands(self) -> None:
        if isinstance(self._sock, ssl.SSLSocket):
            with self._translated_errors():
                self._sock.do_handshake()

    def send(
        self, checked: CheckedUrl, headers: Headers, body: bytes | None, decompress: bool
    ) -> ResponseHead:
        method, url = checked.method, checked.url
        assert url.origin == self.origin
        self._is_finished = False
        self._is_spent |= ("Connection", "close") in headers
        self._wire.allowance = _HEAD_ALLOWANCE_BYTES
        fields = urllib3.HTTPHeaderDict(headers)
        for default in ("Accept-Encoding", "User-Agent"):
            fields.setdefault(default, SKIP_HEADER)
        with self._translated_errors():
            try:
                self._http.request(method, url.path + url.query, body, fields, preload_content=False)
            except (BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
                self._is_spent = True  # the server may have answered without reading the whole body
            self._response = response = self._http.getresponse()
        codings = response.headers.get("content-encoding", "") if decompress else ""
        self._codings = [coding.strip() for coding in codings.lower().split(",")]
        if response.length_remaining == 0:
            self._finish()
        return ResponseHead(
            url=url.href,
            redirected=False,
            version="1.0" if response.version == 10 else "1.1",
            status=response.status,
            statusText=response.reason or "",
            headers=list(response.headers.items()),
            hasBody=not self._is_finished,
        )

    def read(self) -> bytes:
        """What has arrived of the body, decompressed only as far as one chunk. Empty at its end."""
        assert self._response is not None
        for coding in self._codings:
            if coding in _UNSUPPORTED_CODINGS:
                raise Unsupported(f"Content-Encoding: {coding}")
        self._wire.allowance = _CHUNK_ALLOWANCE_BYTES
        with self._translated_errors():
            chunk = self._response.read1(_CHUNK_BYTES, decode_content=self.is_compressed)
        if not chunk:
            self._finish()
        return chunk or b""

    def interrupt(self) -> None:
        self._is_spent = True
        with contextlib.suppress(OSError):
            # Not `SSLSocket.shutdown`, after which a write in progress would go on in the clear.
            socket.socket.shutdown(self._sock, socket.SHUT_RDWR)

    def close(self) -> None:
        self._sock.close()

    def _finish(self) -> None:
        assert self._response is not None
        self._response.close()
        self._is_finished = True

    @contextlib.contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, http.client.HTTPException, urllib3.exceptions.HTTPError) as error:
            raise _as_node_error(error, self._host) from None


class _Wire:
    """The socket as `http.client` sees it: metered, and closed only by its `Connection`."""

    def __init__(self, sock: socket.socket) -> None:
        self.allowance = 0
        self.sendall = sock.sendall
        self._sock = sock

    def receive_into(self, buffer: Any) -> int:
        if self.allowance <= 0:
            raise OpError("UND_ERR_HEADERS_OVERFLOW", "The response's headers or framing are too long")
        count = self._sock.recv_into(buffer)
        self.allowance -= count
        return count

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(_WireReader(self))

    def settimeout(self, seconds: float | None) -> None:
        """The run's deadline is the only timeout."""

    def close(self) -> None:
        """The body may still have to be read."""


class _WireReader(io.RawIOBase):
    def __init__(self, wire: _Wire) -> None:
        self._wire = wire

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._wire.receive_into(buffer)


def _as_node_error(error: BaseException, host: str) -> OpError:
    if isinstance(error, urllib3.exceptions.DecodeError):
        return OpError("Z_DATA_ERROR", "The response's body cannot be decompressed")
    if isinstance(error, urllib3.exceptions.ProtocolError | urllib3.exceptions.SSLError):
        error = error.__cause__ or error
    if isinstance(error, http.client.IncompleteRead | ssl.SSLEOFError):
        return OpError("UND_ERR_SOCKET", "other side closed")
    if isinstance(error, ssl.SSLError):
        return tls.as_node_error(error, host)
    if isinstance(error, OSError):
        return OpError("ECONNRESET", "read ECONNRESET", syscall="read")
    return OpError("HPE_INVALID_CONSTANT", "Response does not match the HTTP/1.1 protocol")

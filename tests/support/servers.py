"""Loopback HTTP servers, and a fence that keeps the product from reaching anything else."""

import contextlib
import errno
import json
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import parse_qsl

import trustme

from secure_exec_cli.gates.net import sockets
from secure_exec_cli.system.waiting import ready

# Only ever an answer of the fence's resolver: no packet is sent to it.
PUBLIC_ADDRESS = "93.184.215.14"


class Received(NamedTuple):
    method: str
    target: str
    headers: list[tuple[str, str]]
    body: bytes
    client_port: int

    def header(self, name):
        return next((value for key, value in self.headers if key.lower() == name), None)


class Handler(BaseHTTPRequestHandler):
    """What a route is called with."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self._serve
        raise AttributeError(name)

    def reply(self, body=b"", status=200, headers=()):
        self.send_response_only(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def start_chunks(self, headers=()):
        self.send_response_only(200)
        for name, value in [*headers, ("Transfer-Encoding", "chunked")]:
            self.send_header(name, value)
        self.end_headers()

    def send_chunk(self, data):
        """Empty `data` ends the body."""
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def send_raw(self, data):
        self.wfile.write(data)
        self.close_connection = True

    def wait_for_hangup(self):
        with contextlib.suppress(OSError):
            self.rfile.read()
        self.close_connection = True
        self.server.hung_up.set()

    def log_message(self, *_):
        pass

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.received = Received(self.command, self.path, self.headers.items(), body, self.client_address[1])
        self.server.received.append(self.received)
        path, _, query = self.path.partition("?")
        self.query = dict(parse_qsl(query))
        self.server.routes.get(path, _echo)(self)


def _echo(handler):
    method, target, headers, body, _ = handler.received
    lowered = {name.lower(): value for name, value in headers}
    document = {"method": method, "target": target, "headers": lowered, "body": body.decode(errors="replace")}
    handler.reply(json.dumps(document).encode(), headers=[("Content-Type", "application/json")])


def _redirect(handler):
    handler.reply(b"moved", int(handler.query.get("status", 302)), [("Location", handler.query["to"])])


def _stall(handler):
    handler.start_chunks()
    handler.send_chunk(b"first")
    handler.wait_for_hangup()


class Server(ThreadingHTTPServer):
    """Echoes a request as JSON, unless `routes` has its path.

    `/redirect?to=&status=` redirects, `/hang` never answers, and `/stall` stops after one chunk.
    """

    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.port = self.server_address[1]
        self.authority = f"127.0.0.1:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.authority}"
        self.routes = {"/redirect": _redirect, "/hang": Handler.wait_for_hangup, "/stall": _stall}
        self.received = []
        self.hung_up = threading.Event()
        self._tls = tls
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def server_bind(self):
        self.socket.bind(self.server_address)  # without the base class's reverse lookup
        self.server_address = self.socket.getsockname()

    def finish_request(self, request, client_address):
        # A client that refuses the certificate or hangs up is what many tests are about.
        with contextlib.suppress(OSError):
            if self._tls:
                request = self._tls.wrap_socket(request, server_side=True)
            with request:
                super().finish_request(request, client_address)

    def stop(self):
        self.shutdown()
        self.server_close()


class _Tunneller(Handler):
    def do_CONNECT(self):
        self.server.received.append(Received("CONNECT", self.path, self.headers.items(), b"", 0))
        if not isinstance(target := self.server.tunnels.get(self.path, 502), Server):
            return self.reply(status=target)
        self.send_raw(b"HTTP/1.1 200 Connection established\r\n\r\n")
        with socket.create_connection(("127.0.0.1", target.port)) as far:
            other = {far.fileno(): (far, self.connection), self.connection.fileno(): (self.connection, far)}
            while True:
                source, sink = other[ready(None, read=list(other))[0]]
                if not (data := source.recv(1 << 16)):
                    return None
                self.server.tunnelled += data
                sink.sendall(data)


class Fence:
    """Stands in for DNS and routing, so that even a broken gate reaches only this test's servers.

    `names` maps a name to its addresses, or to a function that gives them. `routes` maps an address and
    port to the server that answers there.
    """

    def __init__(self, monkeypatch, folder):
        self.names = {}
        self.routes = {}
        self.lookups = []
        self.connections = []
        self._folder = folder
        self._servers = []
        self._sockets = contextlib.ExitStack()
        self._open_socket = sockets.open_socket
        monkeypatch.setattr(sockets, "resolve_name", self._resolve)
        monkeypatch.setattr(sockets, "open_socket", self._connect)

    def serve(self, name=None, *, address=PUBLIC_ADDRESS, port=None, certificate_for=None):
        """Start a server, which also answers for `name` if given. With TLS, its `ca_file` vouches for it."""
        authority = trustme.CA() if certificate_for else None
        tls = authority and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if authority:
            authority.issue_cert(certificate_for).configure_cert(tls)
        server = Server(tls)
        self._servers.append(server)
        if authority:
            server.ca_file = str(self._folder / f"ca-{server.port}.pem")
            authority.cert_pem.write_to_path(server.ca_file)
        self.routes["127.0.0.1", server.port] = server
        if name:
            self.names[name] = [address]
            self.routes[address, port or (443 if tls else 80)] = server
        return server

    def serve_proxy(self, name=None, **where):
        """A proxy that answers plain requests itself. `tunnels` maps `host:port` to a server or status."""
        proxy = self.serve(name, **where)
        proxy.RequestHandlerClass, proxy.tunnels, proxy.tunnelled = _Tunneller, {}, b""
        return proxy

    def silence(self, address, port=80):
        """Route an address to a listener whose queue is full, so that a connection is never answered."""
        listener = self._sockets.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
        own_port = listener.getsockname()[1]
        while ready(
            0.1, write=[self._sockets.enter_context(self._open_socket("127.0.0.1", own_port)).fileno()]
        ):
            pass
        self.routes[address, port] = SimpleNamespace(port=own_port)

    def close(self):
        self._sockets.close()
        for server in self._servers:
            server.stop()

    def _resolve(self, host):
        self.lookups.append(host)
        if host not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        answer = self.names[host]
        return answer() if callable(answer) else answer

    def _connect(self, address, port):
        self.connections.append((address, port))
        if (address, port) not in self.routes:
            raise OSError(errno.ECONNREFUSED, "nothing is routed there")
        return self._open_socket("127.0.0.1", self.routes[address, port].port)

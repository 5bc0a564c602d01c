"""The network ops, called as a snippet that skips `fetch` could call them."""

import gzip
import itertools
import json
import socket
import threading
import zlib

import brotli
import pytest

from secure_exec_cli.errors import OpError, RunStopped
from secure_exec_cli.gates.net import messages
from secure_exec_cli.gates.net.ops import MAX_OPEN_REQUESTS
from secure_exec_cli.limits import MIB, Budget
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import find_op
from secure_exec_cli.policy.policy import Policy

PATIENCE_S = 20


class Guest:
    def __init__(self, *allow):
        policy = Policy.from_dict({"network": {"allow": list(allow)}})
        self.run = RunContext(policy, Budget(policy.limits), AccessLog())
        self._handles = itertools.count()

    def call(self, name, *arguments):
        return find_op(name)(self.run, arguments)

    def start(self, url, method="GET", headers=(), body=None, decompress=True):
        self.handle = next(self._handles)
        pairs = [list(header) for header in headers]
        return self.call("net.request", self.handle, method, url, pairs, body, "manual", decompress)

    def wait(self, task):
        assert self.run.tasks.wait(PATIENCE_S) == task.ticket or self.run.budget.check()
        return self.run.tasks.collect(task.ticket)

    def read(self):
        return self.wait(self.call("net.read", self.handle))

    def fetch(self, url, **options):
        head = self.wait(self.start(url, **options))
        return head, b"".join(iter(self.read, b"")) if head["hasBody"] else b""


@pytest.fixture
def guest(server):
    guest = Guest(server.authority, "a.example")
    yield guest
    guest.run.close()


def code_of(function, *arguments, **options):
    with pytest.raises((OpError, RunStopped)) as failure:
        function(*arguments, **options)
    return failure.value.code


def test_a_raw_exchange_is_passed_on_as_it_is(guest, server):
    packed = gzip.compress(b"text")
    sent = [("Content-Encoding", "gzip"), ("X-Twice", "1"), ("X-Twice", "é")]
    server.routes["/"] = lambda handler: handler.reply(packed, 418, sent)
    head, body = guest.fetch(server.url, headers=[("X-A", "1"), ("X-A", "2")], decompress=False)
    assert (head["status"], head["statusText"].lower(), body) == (418, "i'm a teapot", packed)
    assert head["headers"] == [*sent, ("Content-Length", str(len(packed)))]
    expected = [("Host", server.authority), ("X-A", "1"), ("X-A", "2"), ("Connection", "keep-alive")]
    assert server.received[0].headers == expected


def test_the_host_sets_host_and_content_length(guest, server):
    forged = [("HOST", "b.example"), ("content-length", "1")]
    echo = json.loads(guest.fetch(server.url, method="POST", headers=forged, body=b"four")[1])
    assert (echo["headers"]["host"], echo["headers"]["content-length"]) == (server.authority, "4")
    assert len(server.received[0].headers) == 3


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"method": "connect"}, "UND_ERR_INVALID_ARG"),
        ({"method": "GET / HTTP/1.1\r\n"}, "ERR_INVALID_HTTP_TOKEN"),
        ({"method": "GET\n"}, "ERR_INVALID_HTTP_TOKEN"),
        ({"headers": [("Transfer-Encoding", "chunked")]}, "UND_ERR_INVALID_ARG"),
        ({"headers": [("Connection", "close")]}, "UND_ERR_INVALID_ARG"),
        ({"headers": [("Upgrade", "websocket")]}, "UND_ERR_INVALID_ARG"),
        ({"headers": [("Proxy-Authorization", "x")]}, "UND_ERR_INVALID_ARG"),
        ({"headers": [("X", "a\r\n b")]}, "ERR_INVALID_CHAR"),
        ({"headers": [("X", "a\n")]}, "ERR_INVALID_CHAR"),
        ({"headers": [("X", "\u010a")]}, "ERR_INVALID_CHAR"),
        ({"headers": [("Host ", "b.example")]}, "ERR_INVALID_HTTP_TOKEN"),
        ({"headers": [("X", "a" * 70_000)]}, "ERR_REQUEST_TOO_LARGE"),
    ],
)
def test_refused_requests_send_nothing(guest, server, fence, options, code):
    assert code_of(guest.start, server.url, **options) == code
    assert fence.connections == []


@pytest.mark.parametrize("url", ["ftp://a.example/", "file:///a", "http://me:pw@a.example/"])
def test_only_plain_http_urls_are_requested(guest, fence, url):
    assert code_of(guest.start, url) == "ERR_INVALID_URL"
    assert fence.lookups == []


def test_request_bodies_are_capped_alone_and_together(guest, server):
    half = bytes(messages.MAX_BODY_BYTES // 2 + 1)
    assert code_of(guest.start, server.url, "POST", body=half * 2) == "ERR_REQUEST_TOO_LARGE"
    guest.start(f"{server.url}/hang", "POST", body=half)
    assert code_of(guest.start, server.url, "POST", body=half) == "EAGAIN"


def test_open_requests_are_capped_and_closing_the_run_wakes_them_all(guest, server):
    tasks = [guest.start(f"{server.url}/hang") for _ in range(MAX_OPEN_REQUESTS)]
    assert code_of(guest.start, server.url) == "EAGAIN"
    guest.run.close()
    assert {guest.run.tasks.wait(PATIENCE_S) for _ in tasks} == {task.ticket for task in tasks}
    assert {code_of(task.result) for task in tasks} == {"ABORT_ERR"}


def test_an_abort_ends_the_wait_for_a_lookup_which_is_still_logged(guest, fence):
    asked, finish = threading.Event(), threading.Event()
    fence.names["a.example"] = lambda: asked.set() or (finish.wait(PATIENCE_S) and [])
    task = guest.start("http://a.example/")
    assert asked.wait(PATIENCE_S)
    guest.call("net.close", guest.handle)
    assert code_of(guest.wait, task) == "ABORT_ERR"
    finish.set()
    assert [(entry.target, entry.count) for entry in guest.run.access.entries()] == [("http://a.example/", 1)]


def test_handles_are_checked(guest, server):
    assert code_of(guest.call, "net.read", 99) == "EBADF"
    guest.wait(guest.start(f"{server.url}/stall"))
    assert (
        code_of(guest.call, "net.request", guest.handle, "GET", server.url, [], None, "error", True)
        == "EEXIST"
    )
    assert guest.read() == b"first"
    waiting = guest.call("net.read", guest.handle)
    assert code_of(guest.read) == "EBUSY"
    guest.call("net.close", guest.handle)
    assert code_of(guest.wait, waiting) == "ABORT_ERR"
    assert code_of(guest.read) == "EBADF"
    assert server.hung_up.wait(PATIENCE_S)


def test_a_connection_is_reused_only_after_a_clean_exchange(guest, server):
    guest.fetch(server.url)
    guest.fetch(server.url, method="HEAD")
    guest.fetch(server.url, body=b"a body that a server might not expect")
    guest.wait(guest.start(server.url))
    guest.call("net.close", guest.handle)
    guest.fetch(server.url)
    ports = [request.client_port for request in server.received]
    assert [ports.index(port) for port in ports] == [0, 0, 0, 3, 4]


def test_a_reused_connection_is_checked_against_the_new_rule(fence):
    server = fence.serve("a.example", address="10.0.0.1")
    guest = Guest({"url": "a.example/inside", "private": True}, "a.example")
    guest.fetch("http://a.example/inside")
    assert code_of(guest.fetch, "http://a.example/other") == "ERR_ACCESS_DENIED"
    assert len(server.received) == 1
    guest.run.close()


@pytest.mark.parametrize(
    ("coding", "packed"),
    [
        ("gzip", gzip.compress(b"text")),
        ("deflate", zlib.compress(b"text")),
        ("deflate", zlib.compress(b"text", wbits=-15)),
        ("deflate, GZIP", gzip.compress(zlib.compress(b"text"))),
        ("br", brotli.compress(b"text")),
        ("unknown", b"text"),
    ],
    ids=range(6),
)
def test_decompression(guest, server, coding, packed):
    server.routes["/"] = lambda handler: handler.reply(packed, headers=[("Content-Encoding", coding)])
    assert guest.fetch(server.url, headers=[("Accept-Encoding", "zstd, gzip;q=0.5, *")])[1] == b"text"
    assert server.received[0].header("accept-encoding") == "gzip;q=0.5"


def test_a_compressed_body_is_inflated_a_chunk_at_a_time(guest, server):
    packed = gzip.compress(gzip.compress(bytes(8 * MIB)))
    server.routes["/"] = lambda handler: handler.reply(packed, headers=[("Content-Encoding", "gzip, gzip")])
    guest.wait(guest.start(server.url))
    sizes = [len(chunk) for chunk in iter(guest.read, b"")]
    assert sum(sizes) == 8 * MIB
    assert max(sizes) < MIB


OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
BAD_RESPONSES = {
    "nothing": (b"", "UND_ERR_SOCKET"),
    "not http": (b"SSH-2.0\r\n", "HPE_INVALID_CONSTANT"),
    "cut head": (OK + b"Content-Ty", "UND_ERR_SOCKET"),
    "cut after a header": (OK + b"A: b\r\n", "UND_ERR_SOCKET"),
    "bad header": (OK + b"no colon\r\nContent-Length: 9\r\n\r\nabc", "HPE_INVALID_CONSTANT"),
    "bad length": (OK + b"Content-Length: -1\r\n\r\n", "HPE_INVALID_CONSTANT"),
    "two lengths": (OK + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", "HPE_INVALID_CONSTANT"),
    "upgrade": (b"HTTP/1.1 101 Switching\r\n\r\n", "HPE_INVALID_CONSTANT"),
    "short body": (OK + b"Content-Length: 9\r\n\r\nabc", "UND_ERR_SOCKET"),
    "no last chunk": (CHUNKED + b"1\r\na\r\n", "UND_ERR_SOCKET"),
    "bad gzip": (OK + b"Content-Encoding: gzip\r\n\r\nnot gzip", "Z_DATA_ERROR"),
    "zstd": (OK + b"Content-Encoding: zstd\r\n\r\nx", "ERR_UNSUPPORTED"),
    "endless interim": (b"HTTP/1.1 100 Continue\r\n\r\n" * 20_000, "UND_ERR_HEADERS_OVERFLOW"),
    "endless trailers": (CHUNKED + b"0\r\n" + b"A: b\r\n" * 400_000, "UND_ERR_HEADERS_OVERFLOW"),
}


@pytest.mark.parametrize("case", BAD_RESPONSES)
def test_a_broken_response_is_an_error_and_is_not_retried(guest, server, case):
    raw, code = BAD_RESPONSES[case]
    server.routes["/"] = lambda handler: handler.send_raw(raw)
    assert code_of(guest.fetch, server.url) == code
    assert len(server.received) == 1


def test_interim_responses_are_skipped_and_a_body_may_end_with_the_connection(guest, server):
    raw = b"HTTP/1.1 103 Early Hints\r\nLink: <a>\r\n\r\nHTTP/1.0 200 Fine\r\n\r\nall of it"
    server.routes["/"] = lambda handler: handler.send_raw(raw)
    head, body = guest.fetch(server.url)
    assert (head["version"], head["statusText"], head["headers"], body) == ("1.0", "Fine", [], b"all of it")


def test_the_real_connector_reports_a_refusal():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as own,
    ):
        port = own.getsockname()[1]  # ours for as long as it is open, and not listening
        assert code_of(Guest(f"127.0.0.1:{port}").fetch, f"http://127.0.0.1:{port}/") == "ECONNREFUSED"

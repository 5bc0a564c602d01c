"""The network ops, called as a snippet that skips `fetch` could call them."""

import gzip
import itertools
import json
import random
import socket
import struct
import threading
import zlib

import brotli
import pytest

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import OpError, RunStopped
from secure_exec_cli.gates.net import messages
from secure_exec_cli.gates.net.codings import decoded
from secure_exec_cli.gates.net.ops import MAX_OPEN_REQUESTS
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.limits import MIB
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import find_op
from secure_exec_cli.policy.policy import Policy

PATIENCE_S = 20


class Guest:
    def __init__(self, *allow, **limits):
        policy = Policy.from_dict({"network": {"allow": list(allow)}, "limits": limits})
        self.run = RunContext(policy, Budget(policy.limits), IN_PROCESS, AccessLog())
        self._handles = itertools.count()

    @property
    def held_bytes(self):
        return self.run.budget.ledger.host_bytes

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


def test_bodies_that_wait_to_be_sent_count_against_memory(server):
    guest = Guest(server.authority, memory="8MiB")
    for count in (1, 2, 3, 4):  # the host may hold the limit and 16 MiB more
        guest.start(f"{server.url}/hang", "POST", body=bytes(5 * MIB))
        assert guest.held_bytes >= count * 5 * MIB
    with pytest.raises(RunStopped, match="memory limit of 8MiB with its network requests"):
        guest.start(server.url, "POST", body=bytes(5 * MIB))
    guest.run.close()


@pytest.mark.parametrize("coding", ["identity", "gzip", "br"])
def test_a_response_is_charged_while_it_is_read_and_not_after(guest, server, coding):
    body = {"identity": bytes, "gzip": gzip.compress, "br": brotli.compress}[coding](bytes(MIB))
    server.routes["/"] = lambda handler: handler.reply(body, headers=[("Content-Encoding", coding)])
    guest.wait(guest.start(server.url, "POST", body=bytes(MIB)))
    assert 0 < guest.held_bytes < MIB // 8
    assert len(guest.read()) < guest.held_bytes
    list(iter(guest.read, b""))
    assert guest.held_bytes == 0


@pytest.mark.parametrize("end", ["finish", "flush"])
def test_the_windows_of_brotli_bombs_count_against_memory(server, end):
    packer = brotli.Compressor(quality=2, lgwin=24)
    bomb = packer.process(bytes(15 * MIB)) + getattr(packer, end)()
    server.routes["/"] = lambda handler: handler.reply(bomb, headers=[("Content-Encoding", "br")])
    guest = Guest(server.authority, memory="20MiB")
    for _ in range(2):
        guest.wait(guest.start(server.url))
        guest.read()
    guest.wait(guest.start(server.url))
    assert code_of(guest.read) == "ERR_MEMORY_LIMIT"
    guest.run.close()


@pytest.mark.parametrize("size", [2, 200_000])
def test_ordinary_brotli_is_charged_for_its_size_and_not_its_window(guest, server, size):
    body = brotli.compress(random.Random(1).randbytes(size).hex().encode(), quality=2, lgwin=24)
    server.routes["/"] = lambda handler: handler.reply(body, headers=[("Content-Encoding", "br")])
    guest.wait(guest.start(server.url))
    while guest.read():
        assert guest.held_bytes < MIB


def test_a_chunk_that_the_guest_leaves_on_the_host_stays_charged(guest, server):
    guest.wait(guest.start(f"{server.url}/stall"))
    task = guest.call("net.read", guest.handle)
    assert guest.run.tasks.wait(PATIENCE_S) == task.ticket
    assert code_of(guest.read) == "EBUSY"
    guest.call("net.close", guest.handle)
    assert guest.held_bytes == len(b"first")
    guest.run.tasks.collect(task.ticket)
    guest.fetch(server.url)
    assert guest.held_bytes == 0


def test_empty_blocks_inside_another_coding_are_bounded_too(guest, server):
    body = gzip.compress(gzip.compress(b"\x78\x01" + b"\0\0\0\xff\xff" * 1_000_000))
    server.routes["/"] = lambda handler: handler.reply(
        body, headers=[("Content-Encoding", "deflate,gzip,gzip")]
    )
    assert code_of(guest.fetch, server.url) == "UND_ERR_HEADERS_OVERFLOW"


def test_compressed_bodies_are_read_whole_however_they_are_cut():
    rng = random.Random(1)
    for _ in range(150):
        text = rng.randbytes(rng.randint(1, 300)) * rng.choice([1, 3, 2000])
        coding, packed = rng.choice(
            [
                ("gzip", gzip.compress(text[:9]) + gzip.compress(text[9:])),
                ("deflate", zlib.compress(text, wbits=rng.choice([15, -15]))),
                ("br", brotli.compress(text, quality=2)),
            ]
        )
        size = rng.choice([1, 7, 1000])
        pieces = (packed[at : at + size] for at in range(0, len(packed), size))
        output = list(decoded(pieces, coding, lambda size: None))
        assert all(output) and b"".join(output) == text


def test_a_reset_is_an_error_and_an_early_answer_is_not(guest, server):
    def reset(sock, *_):
        sock.recv(1)
        sock.sendall(answer)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    server.RequestHandlerClass, answer = reset, b""
    assert code_of(guest.fetch, server.url) == "ECONNRESET"
    answer = b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n"
    assert guest.fetch(server.url, method="POST", body=bytes(32 * MIB))[0]["status"] == 413


def test_only_so_many_idle_connections_are_kept(server):
    guest, everyone = Guest(server.authority), threading.Barrier(20)
    server.routes["/"] = lambda handler: (everyone.wait(PATIENCE_S), handler.reply())
    for _ in range(2):
        tasks = [guest.start(server.url) for _ in range(20)]
        assert all(guest.run.tasks.collect(guest.run.tasks.wait(PATIENCE_S)) for _ in tasks)
    guest.run.close()
    assert len({request.client_port for request in server.received}) == 24

"""Connecting, keeping a connection, and TLS: what each assumes of the network and of this machine."""

import ssl
import time
from types import SimpleNamespace

import pytest
import trustme
from cryptography import x509
from support.servers import PUBLIC_ADDRESS

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.net import pool, sockets, tls

SILENT = [f"93.184.215.{number}" for number in range(20, 24)]
WRONG_NAME = "ERR_TLS_CERT_ALTNAME_INVALID"


def test_silent_addresses_are_raced_and_only_checked_ones(attempt, fence):
    fence.serve("a.example")
    fence.names["a.example"] = [*SILENT, PUBLIC_ADDRESS]
    for address in SILENT:
        fence.silence(address)
    # Tried in turn, they took six seconds.
    assert attempt("http://a.example/", allow=["a.example"], limits={"timeout": "5s"}) == 200
    assert fence.connections == [(address, 80) for address in fence.names["a.example"]]


def test_the_families_take_turns(attempt, fence):
    fence.serve("a.example")
    fence.names["a.example"] = ["2606:2800::1", "2606:2800::2", PUBLIC_ADDRESS]
    assert attempt("http://a.example/", allow=["a.example"]) == 200
    assert fence.connections == [("2606:2800::1", 80), (PUBLIC_ADDRESS, 80)]


def test_an_address_that_never_answers_times_out(attempt, fence, monkeypatch):
    monkeypatch.setattr(sockets, "_CONNECT_TIMEOUT_S", 0.1)
    fence.silence(SILENT[0])
    assert attempt(f"http://{SILENT[0]}/", allow=SILENT) == "ETIMEDOUT"


@pytest.mark.parametrize(
    ("hint", "idle_s", "is_reused"),
    [
        (None, 3, True),
        (None, 6, False),
        ("timeout=1", 0, False),
        ("max=5, timeout=2", 0, False),
        ("timeout=4", 1, True),
        ("timeout=4", 3, False),
        ("timeout=60", 50, True),
        ("timeout=9999", 601, False),
    ],
)
def test_keep_alive_says_how_long_a_connection_is_kept(
    value_of, server, monkeypatch, hint, idle_s, is_reused
):
    times = iter([0, idle_s])
    monkeypatch.setattr(pool, "time", SimpleNamespace(monotonic=lambda: next(times, time.monotonic())))
    server.routes["/"] = lambda handler: handler.reply(headers=[("Keep-Alive", hint)] if hint else [])
    value_of("await fetch(inputs.url); await fetch(inputs.url); 0")
    first, second = server.received
    assert (first.client_port == second.client_port) == is_reused


# The name in the certificate, the host, and whether Node 24 accepts it.
NAMES = [
    ("*.w.test", "a_b.w.test", True),
    ("*.w.test", "xn--fa-hia.w.test", True),
    ("*.W.test", "_a.w.test", True),
    ("*.w_x.test", "a.w_x.test", True),
    ("a*.w.test", "a_b.w.test", True),
    ("w.test.", "w.test", True),
    ("*.w.test", "a_b.c.w.test", False),
    ("*.w.test", "w.test", False),
    ("*.w.test", "a_b.other.test", False),
    ("*.test", "a_b.test", False),
    ("a*a.w.test", "a.w.test", False),
    ("**.w.test", "a.w.test", False),
    ("xn--*.w.test", "xn--fa-hia.w.test", False),
    ("*.*.w.test", "a.b.w.test", False),
    ("a.*.test", "a.b.test", False),
]


@pytest.mark.parametrize(("name", "host", "is_accepted"), NAMES)
def test_a_certificate_covers_the_names_that_it_does_in_node(
    attempt, fence, monkeypatch, name, host, is_accepted
):
    monkeypatch.setattr(trustme, "_identity_string_to_x509", x509.DNSName)  # it would refuse most
    secure = fence.serve(host, certificate_for=name)
    status = attempt(f"https://{host}/", allow=[host], ca_file=secure.ca_file)
    assert (status, len(secure.received)) == ((200, 1) if is_accepted else (WRONG_NAME, 0))


@pytest.mark.parametrize(
    ("name", "expected"), [("127.0.0.1", 200), ("127.0.0.2", WRONG_NAME), ("::1", WRONG_NAME)]
)
def test_a_certificate_for_an_address(attempt, fence, name, expected):
    secure = fence.serve(certificate_for=name)
    assert attempt(secure.url, allow=[secure.authority], ca_file=secure.ca_file) == expected


def test_the_common_name_counts_only_where_no_names_are_listed():
    def sock(*listed):
        certificate = {"subject": ((("commonName", "a.test"),),), "subjectAltName": listed}
        return SimpleNamespace(getpeercert=lambda: certificate)

    tls.check_name(sock(), "a.test")
    with pytest.raises(OpError, match="not valid for that name"):
        tls.check_name(sock(("DNS", "b.test")), "a.test")


@pytest.fixture
def python_without_authorities(monkeypatch):
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: SimpleNamespace(cafile=None, capath=None))
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda _: None)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    tls._load.cache_clear()
    yield
    tls._load.cache_clear()


@pytest.mark.usefixtures("python_without_authorities")
def test_a_python_with_no_authorities_takes_the_systems(attempt, fence, monkeypatch, tmp_path):
    secure = fence.serve("a.example", certificate_for="a.example")
    monkeypatch.setattr(tls, "_SYSTEM_BUNDLES", (str(tmp_path / "missing.pem"), secure.ca_file))
    assert attempt("https://a.example/", allow=["a.example"]) == 200


@pytest.mark.usefixtures("python_without_authorities")
def test_but_not_against_the_choice_in_its_variables(value_of, fence, monkeypatch, tmp_path):
    secure = fence.serve("a.example", certificate_for="a.example")
    monkeypatch.setattr(tls, "_SYSTEM_BUNDLES", (secure.ca_file,))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    code = "await fetch('https://a.example').catch((error) => error.cause.message)"
    assert "has no certificate authorities" in value_of(code, allow=["a.example"])


def test_with_none_at_all_the_error_blames_this_machine(cli, fence, tmp_path):
    secure = fence.serve(certificate_for="127.0.0.1")
    nowhere = {"SSL_CERT_FILE": str(tmp_path / "missing.pem"), "SSL_CERT_DIR": str(tmp_path)}
    done = cli("eval", f"await fetch('{secure.url}')", "--allow-net", secure.authority, env=nowhere)
    assert done.returncode == 1
    assert b"has no certificate authorities" in done.stderr and b"network.ca_file" in done.stderr
    assert b"was refused" not in done.stderr


def test_a_ca_file_that_holds_no_certificate(attempt, fence, tmp_path):
    secure = fence.serve(certificate_for="127.0.0.1")
    (tmp_path / "ca.pem").write_text("not PEM")
    assert attempt(secure.url, allow=[secure.authority], ca_file=tmp_path / "ca.pem") == "ERR_TLS_CA_FILE"


def test_a_server_that_does_not_speak_tls(attempt, server):
    server.RequestHandlerClass = lambda sock, *_: (sock.recv(9999), sock.sendall(b"HTTP/1.1 400 No\r\n\r\n"))
    assert attempt(f"https://{server.authority}/").startswith("ERR_SSL_")


def test_a_server_that_hangs_up_in_the_handshake(attempt, server):
    server.RequestHandlerClass = lambda sock, *_: sock.recv(9999)
    assert attempt(f"https://{server.authority}/") == "UND_ERR_SOCKET"

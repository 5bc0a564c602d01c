"""The network gate, from a real VM to servers on loopback."""

import contextlib
import gzip
import threading

import pytest
from support.deadlines import lengthen_until_started
from support.servers import PUBLIC_ADDRESS

DENIED = "ERR_ACCESS_DENIED"


def access_of(result):
    return [(entry.action, entry.target, entry.allowed, entry.rule) for entry in result.access]


def test_a_denial_names_its_cure_is_logged_and_looks_nothing_up(run, fence):
    result = run("await fetch('https://data.a.example/x')")
    assert (result.outcome, result.error.code, result.error.name) == ("failed", DENIED, "TypeError")
    assert "https://data.a.example/x" in result.error.message
    assert 'allow = ["data.a.example"]' in result.error.message
    assert access_of(result) == [("GET", "https://data.a.example/x", False, None)]
    assert fence.lookups == fence.connections == []


def test_only_http_and_https_without_credentials(value_of, server, fence):
    code = """await Promise.all([`ftp://${inputs.host}/`, 'file:///a', `http://me:pw@${inputs.host}/`]
        .map(url => fetch(url).catch(error => error.name)))"""
    assert value_of(code, inputs={"host": server.authority}) == ["TypeError"] * 3
    assert fence.connections == []


def test_the_name_that_was_checked_is_the_name_that_is_used(attempt, fence):
    named = fence.serve("xn--fa-hia.example")
    init = {"headers": {"Host": "b.example"}}
    assert attempt("http://FAß.example.:80\\@b.example/", init, allow=["faß.example"]) == 200
    assert fence.lookups == ["xn--fa-hia.example"]
    assert [(r.header("host"), r.target) for r in named.received] == [("xn--fa-hia.example", "/@b.example/")]


def test_ports_paths_and_deny(attempt, server, fence):
    other = fence.serve()
    rules = {"allow": [f"{server.url}/v1/"], "deny": [f"{server.url}/v1/admin"]}
    assert attempt(f"http://0x7f.1:{server.port}/v1/a", **rules) == 200
    for url in [f"{other.url}/v1/a", *(server.url + path for path in ("/v10", "/v1/..%2fx", "/v1/admin"))]:
        assert attempt(url, **rules) == DENIED
    assert [request.target for request in server.received + other.received] == ["/v1/a"]


def test_a_method_override_must_be_allowed_too(attempt, server):
    allow = [{"url": server.url, "methods": ["POST"]}]
    assert attempt(server.url, {"method": "POST"}, allow=allow) == 200
    assert attempt(server.url, {"method": "DELETE"}, allow=allow) == DENIED
    assert (
        attempt(server.url, {"method": "POST", "headers": {"X-HTTP-Method": "DELETE"}}, allow=allow) == DENIED
    )


def test_a_name_is_resolved_once_and_its_addresses_are_tried_in_turn(attempt, fence):
    fence.serve("a.example")
    answers = iter([["93.184.215.15", PUBLIC_ADDRESS], ["127.0.0.1"]])
    fence.names["a.example"] = lambda: next(answers)
    assert attempt("http://a.example/", allow=["a.example"]) == 200
    assert fence.lookups == ["a.example"]
    assert fence.connections == [("93.184.215.15", 80), (PUBLIC_ADDRESS, 80)]


def test_one_private_answer_denies_the_request(run, fence):
    fence.names["a.example"] = [PUBLIC_ADDRESS, "::ffff:10.0.0.7"]
    result = run("await fetch('http://a.example/')", allow=["a.example"])
    assert result.error.code == DENIED
    assert '{ url = "a.example", private = true }' in result.error.message
    assert "10.0.0.7" not in result.error.message
    assert access_of(result) == [("GET", "http://a.example/", False, None)]
    assert fence.connections == []


def test_private_addresses_can_be_granted_and_denied(attempt, fence, server):
    fence.serve("wiki.example", address="10.0.0.7")
    fence.names["localhost"] = ["::1", "127.0.0.1"]
    allow = [{"url": "wiki.example", "private": True}, f"localhost:{server.port}"]
    assert attempt("http://wiki.example/", allow=allow) == 200
    assert attempt(f"http://localhost:{server.port}/", allow=allow) == 200
    assert attempt("http://wiki.example/", allow=allow, deny=["10.0.0.0/8"]) == DENIED


def test_tls_is_verified_for_the_name(attempt, fence):
    secure = fence.serve("a.example", certificate_for="a.example")
    fence.names["b.example"] = [PUBLIC_ADDRESS]
    allow = ["a.example:443", "b.example", PUBLIC_ADDRESS]
    assert attempt("https://a.example/", allow=allow) == "UNABLE_TO_VERIFY_LEAF_SIGNATURE"
    for url in ("https://b.example/", f"https://{PUBLIC_ADDRESS}/"):
        assert attempt(url, allow=allow, ca_file=secure.ca_file) == "ERR_TLS_CERT_ALTNAME_INVALID"
    assert secure.received == []
    assert attempt("https://a.example/", allow=allow, ca_file=secure.ca_file) == 200


def test_every_hop_is_checked_and_logged(run, server, fence):
    url = f"{server.url}/redirect?to=redirect%3Fto=http://b.example/"
    result = run("await fetch(inputs.start)", inputs={"start": url})
    assert result.error.code == DENIED
    assert access_of(result) == [
        ("GET", url, True, server.authority),
        ("GET", f"{server.url}/redirect?to=http://b.example/", True, server.authority),
        ("GET", "http://b.example/", False, None),
    ]
    assert fence.lookups == []


def test_a_redirect_cannot_reach_a_private_address_or_another_scheme(attempt, server, fence):
    fence.names["b.example"] = ["10.0.0.7"]
    allow = [server.authority, "b.example"]
    assert attempt(f"{server.url}/redirect?to=http://b.example/", allow=allow) == DENIED
    assert attempt(f"{server.url}/redirect?to=data:,x") == "ERR_INVALID_URL"
    assert set(fence.connections) == {("127.0.0.1", server.port)}


def test_at_most_twenty_redirects(attempt, server):
    def count_down(handler):
        left = int(handler.query["n"])
        handler.reply(b"", 302 if left else 200, [("Location", f"?n={left - 1}")])

    server.routes["/"] = count_down
    assert attempt(f"{server.url}/?n=20") == 200
    assert attempt(f"{server.url}/?n=21") == "ERR_TOO_MANY_REDIRECTS"
    assert len(server.received) == 42


@pytest.mark.parametrize(
    ("status", "method", "becomes"),
    [
        (301, "POST", "GET"),
        (302, "POST", "GET"),
        (302, "PUT", "PUT"),
        (303, "PUT", "GET"),
        (307, "POST", "POST"),
    ],
)
def test_a_redirect_changes_method_and_body(attempt, server, status, method, becomes):
    assert attempt(f"{server.url}/redirect?status={status}&to=/", {"method": method, "body": "data"}) == 200
    last = server.received[-1]
    expected = (b"", None) if becomes == "GET" else (b"data", "text/plain;charset=UTF-8")
    assert (last.method, last.body, last.header("content-type")) == (becomes, *expected)


def test_credentials_stay_with_their_origin(attempt, server, fence):
    other = fence.serve()
    init = {"headers": {"Authorization": "a", "Cookie": "c", "X-Other": "o"}}
    url = f"{server.url}/redirect?to=/redirect%3Fto={other.url}/redirect%253Fto={server.url}"
    assert attempt(url, init, allow=[server.authority, other.authority]) == 200
    hops = [*server.received[:2], *other.received, server.received[2]]
    seen = [[hop.header(name) for name in ("authorization", "cookie", "x-other")] for hop in hops]
    assert seen == [["a", "c", "o"]] * 2 + [[None, None, "o"]] * 2


def test_hop_by_hop_headers_are_refused(attempt, server):
    assert attempt(server.url, {"headers": {"Transfer-Encoding": "chunked"}}) == "UND_ERR_INVALID_ARG"
    assert attempt(server.url, {"headers": {"Connection": "Upgrade"}}) == "UND_ERR_INVALID_ARG"
    assert server.received == []


def test_proxy_variables_and_netrc_are_ignored(attempt, server, fence, monkeypatch, tmp_path):
    proxy = fence.serve()
    (tmp_path / ".netrc").write_text("default login me password pw\n")
    monkeypatch.setenv("NETRC", str(tmp_path / ".netrc"))
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
    assert attempt(server.url) == 200
    assert proxy.received == []
    assert server.received[0].header("authorization") is None


def test_the_requests_limit_counts_redirects_and_cannot_be_caught(run, server):
    code = "for (;;) await fetch(inputs.url + '/redirect?to=/').catch(() => {})"
    result = run(code, limits={"requests": 3})
    assert (result.outcome, result.error.code) == ("limit_exceeded", "ERR_REQUESTS_LIMIT")
    assert len(server.received) == 3


@pytest.mark.parametrize(("size", "outcome"), [(100_000, "succeeded"), (100_001, "limit_exceeded")])
def test_the_response_limit_counts_each_body_after_decompression(run, server, size, outcome):
    packed = gzip.compress(bytes(size))
    server.routes["/"] = lambda handler: handler.reply(packed, headers=[("Content-Encoding", "gzip")])
    code = "for (const _ of [1, 2]) await (await fetch(inputs.url)).bytes().catch(() => {})"
    result = run(code, limits={"response": "100kB"})
    assert result.outcome == outcome
    assert outcome == "succeeded" or result.error.code == "ERR_RESPONSE_LIMIT"


def test_the_deadline_covers_the_lookup(run, fence):
    began, finish = threading.Event(), threading.Event()
    fence.names["a.example"] = lambda: began.set() or (finish.wait(60) and [])

    def attempt(timeout):
        return run("await fetch('http://a.example/')", allow=["a.example"], limits={"timeout": timeout})

    result = lengthen_until_started(attempt, lambda result: result.access and began.is_set())
    finish.set()
    assert result.error.code == "ERR_TIME_LIMIT"
    assert access_of(result) == [("GET", "http://a.example/", True, "a.example")]


def test_the_deadline_covers_a_dripping_body_and_closes_its_connection(run, server):
    def drip(handler):
        handler.start_chunks()
        with contextlib.suppress(OSError):
            while not server.hung_up.wait(0.01):
                handler.send_chunk(b".")
        server.hung_up.set()

    server.routes["/"] = drip
    result = run("await (await fetch(inputs.url)).text()", limits={"timeout": "1s"})
    assert result.error.code == "ERR_TIME_LIMIT"
    assert server.hung_up.wait(20)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize(
    "rules",
    [
        {
            "allow": [{"url": "wiki.test", "private": True}],
            "deny": [{"url": "10.0.0.0/8", "methods": ["DELETE"]}],
        },
        {"allow": ["wiki.test", {"url": "wiki.test", "methods": ["GET"], "private": True}]},
    ],
)
def test_addresses_are_checked_for_a_method_override(run, fence, rules, pooled):
    wiki = fence.serve("wiki.test", address="10.1.1.1")
    code = """if (inputs.pooled) await (await fetch('http://wiki.test/')).text();
        await fetch('http://wiki.test/', { headers: { 'x-http-method-override': 'DELETE' } })"""
    result = run(code, inputs={"pooled": pooled}, **rules)
    assert result.error.code == DENIED
    assert access_of(result)[-1][:3] == ("DELETE", "http://wiki.test/", False)
    assert (len(wiki.received), len(fence.lookups)) == (int(pooled), 1)


def test_method_overrides_must_agree(attempt, server):
    for other, expected in ("put", 200), ("DELETE", "UND_ERR_INVALID_ARG"):
        assert (
            attempt(server.url, {"headers": {"x-http-method": "PUT", "x-method-override": other}}) == expected
        )

"""`network.proxy`: the policy still decides, and the proxy sees no secret."""

import json
import threading
import tomllib

import pytest
from support.servers import PUBLIC_ADDRESS

from secure_exec_cli import Policy, PolicyError, evaluate
from secure_exec_cli.gates.net import sockets

DENIED = "ERR_ACCESS_DENIED"
PROXY, PROXY_AT = "http://proxy.example:3128", ("10.0.0.1", 3128)
FAILURE = "await fetch(inputs.target).then(() => [], (error) => [error.cause.code, error.cause.message])"


@pytest.fixture
def proxy(fence):
    return fence.serve_proxy("proxy.example", address=PROXY_AT[0], port=PROXY_AT[1])


@pytest.fixture
def api(fence, proxy):
    """A server whose name only the proxy knows."""
    proxy.tunnels["api.example:443"] = server = fence.serve(certificate_for="api.example")
    return server


def test_https_is_tunnelled_by_name_and_the_tunnel_is_reused(value_of, fence, proxy, api):
    code = "const get = async (path) => (await (await fetch('https://api.example' + path)).json()).target;"
    network = {"allow": ["api.example"], "proxy": PROXY, "ca_file": api.ca_file}
    assert value_of(code + "[await get('/a?b'), await get('/c')]", **network) == ["/a?b", "/c"]
    assert [request[:3] for request in proxy.received] == [
        ("CONNECT", "api.example:443", [("Host", "api.example:443")])
    ]
    assert fence.connections == [PROXY_AT]


def test_tls_is_verified_through_the_tunnel(attempt, proxy, api):
    proxy.tunnels["other.example:443"] = proxy.tunnels["[2606:2800::1]:443"] = api
    network = {"allow": ["other.example", "[2606:2800::1]"], "proxy": PROXY, "ca_file": api.ca_file}
    for host in network["allow"]:
        assert attempt(f"https://{host}/", **network) == "ERR_TLS_CERT_ALTNAME_INVALID"
    assert api.received == []


def test_plain_http_names_the_checked_url(attempt, fence, proxy):
    assert attempt("http://A.example.:80/x/../y?z#f", allow=["a.example"], proxy=PROXY) == 200
    assert [(r.target, r.header("host")) for r in proxy.received] == [("http://a.example/y?z", "a.example")]
    assert fence.connections == [PROXY_AT]


@pytest.mark.parametrize(
    "url",
    ["https://b.example/", "https://a.example/v2", "http://a.example:81/v1", "http://10.0.0.7/", PROXY],
)
def test_what_the_rules_deny_never_reaches_the_proxy(attempt, fence, proxy, url):
    assert attempt(url, allow=["a.example/v1", "10.0.0.7"], deny=["10.0.0.0/8"], proxy=PROXY) == DENIED
    assert fence.lookups == fence.connections == []


def test_each_redirect_is_judged(attempt, proxy):
    proxy.routes["http://a.example/"] = lambda handler: handler.reply(b"", 302, [("Location", "//b.example")])
    assert attempt("http://a.example/", allow=["a.example"], proxy=PROXY) == DENIED
    assert len(proxy.received) == 1


def test_a_name_that_resolves_here_meets_the_address_rules(attempt, fence, proxy):
    fence.names |= {"wiki.example": ["192.168.0.7"], "a.example": [PUBLIC_ADDRESS]}
    private = [{"url": "wiki.example", "private": True}]
    assert attempt("http://wiki.example/", allow=["wiki.example"], proxy=PROXY) == DENIED
    assert attempt("http://wiki.example/", allow=private, deny=["192.168.0.0/16"], proxy=PROXY) == DENIED
    assert attempt("http://a.example/", allow=["a.example"], deny=[PUBLIC_ADDRESS], proxy=PROXY) == DENIED
    assert fence.connections == []
    assert attempt("http://wiki.example/", allow=private, deny=["10.0.0.0/8"], proxy=PROXY) == 200
    assert fence.connections == [PROXY_AT]


def test_a_reused_connection_is_checked_against_the_new_rule(value_of, fence, proxy):
    fence.names["wiki.example"] = ["192.168.0.7"]
    allow = [{"url": "wiki.example/inside", "private": True}, "wiki.example"]
    code = """await (await fetch("http://wiki.example/inside")).text();
        await fetch("http://wiki.example/other").catch((error) => error.code)"""
    assert (value_of(code, allow=allow, proxy=PROXY), len(proxy.received)) == (DENIED, 1)


def test_a_network_with_no_dns_is_not_waited_for(attempt, fence, proxy, monkeypatch):
    monkeypatch.setattr(sockets, "_PROXIED_LOOKUP_S", 0.05)
    finish = threading.Event()
    fence.names["a.example"] = lambda: finish.wait(20) and []
    assert attempt("http://a.example/", allow=["a.example"], proxy=PROXY) == 200
    finish.set()


def test_loopback_never_goes_to_another_machine(attempt, fence, server, proxy):
    assert attempt(server.url, proxy=PROXY) == 200
    assert (len(server.received), proxy.received) == (1, [])
    assert attempt(server.url, proxy=proxy.url) == 200
    assert (len(server.received), [r.target for r in proxy.received]) == (1, [f"{server.url}/"])


def test_the_proxy_never_sees_a_secret(server, proxy, api, monkeypatch):
    monkeypatch.setenv("MADE_UP", "made-up-Zq81xK4v")
    hosts = ["api.example", server.authority]
    network = {"allow": hosts, "proxy": proxy.url, "ca_file": api.ca_file}
    policy = Policy.from_dict({"network": network, "secrets": {"K": {"from_env": "MADE_UP", "hosts": hosts}}})
    code = """await Promise.all(inputs.urls.map((url) => fetch(url, { headers: { key: process.env.K } })
        .then((response) => response.status, (error) => error.message)))"""
    urls = ["https://api.example", "http://api.example", server.url]
    status, *denials = evaluate(code, policy=policy, inputs={"urls": urls}).value
    assert (status, api.received[0].header("key")) == (200, "made-up-Zq81xK4v")
    assert all("only over https, since network.proxy" in denial for denial in denials)
    assert [request.method for request in proxy.received] == ["CONNECT"]
    assert proxy.tunnelled and b"made-up" not in proxy.tunnelled + repr(proxy.received).encode()


@pytest.mark.parametrize(
    ("target", "through", "code", "cause"),
    [
        ("https://a.example/", PROXY, "ERR_PROXY_TUNNEL", "answered 502 for https://a.example"),
        ("https://a.example:407/", PROXY, "ERR_PROXY_TUNNEL", "wants credentials"),
        ("http://a.example/407", PROXY, "ERR_PROXY_TUNNEL", "wants credentials"),
        ("http://a.example/odd", PROXY, "HPE_INVALID_CONSTANT", "protocol"),
        ("https://a.example/", "http://proxy.example:1", "ECONNREFUSED", "connect"),
        ("http://a.example/", "http://unknown.example", "ENOTFOUND", "getaddrinfo"),
    ],
)
def test_a_failure_names_the_proxy_and_nothing_goes_round_it(
    value_of, fence, proxy, target, through, code, cause
):
    direct = fence.serve("a.example")
    proxy.tunnels["a.example:407"] = 407
    proxy.routes["http://a.example/407"] = lambda handler: handler.reply(status=407)
    proxy.routes["http://a.example/odd"] = lambda handler: handler.send_raw(b"SSH-2.0\r\n")
    allow = ["a.example", "a.example:407"]
    found, message = value_of(FAILURE, inputs={"target": target}, allow=allow, proxy=through)
    assert (found, direct.received) == (code, [])
    assert message.startswith(f"The proxy {through} (network.proxy) failed") and cause in message


def test_the_deadline_covers_a_proxy_that_never_answers(run, proxy):
    proxy.RequestHandlerClass = type(
        "Mute", (proxy.RequestHandlerClass,), {"do_CONNECT": lambda h: h.wait_for_hangup()}
    )
    result = run(
        "await fetch('https://a.example')", allow=["a.example"], proxy=PROXY, limits={"timeout": "1s"}
    )
    assert result.error.code == "ERR_TIME_LIMIT"
    assert proxy.hung_up.wait(20)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("http://me:hunter2@proxy.example", "credentials are not supported"),
        ("me:hunter2@proxy.example:3128", "credentials are not supported"),
        ("https://proxy.example", "expected http://"),
        ("socks5://proxy.example", "expected http://"),
        ("proxy.example:3128", "expected http://"),
        ("http://proxy.example/hunter2", "no path"),
        ("http://me:hunter2", "not a valid URL"),
        (3128, "expected a URL"),
    ],
)
def test_a_proxy_that_cannot_be_used_is_refused_without_quoting_it(value, cause):
    with pytest.raises(PolicyError, match=rf"network\.proxy: .*{cause}") as refusal:
        Policy.from_dict({"network": {"proxy": value}})
    assert "hunter2" not in str(refusal.value)


def test_it_is_merged_shown_explained_and_suggested(cli, proxy):
    cli.write("base.toml", f'network.proxy = "{proxy.url}/"')
    cli.write("p.toml", 'extends = "base.toml"\nnetwork.allow = ["a.example"]')
    cli.write("other.toml", 'extends = "p.toml"\nnetwork.proxy = "HTTP://Other.example:80"')
    shown = cli("policy", "show", "p.toml")
    assert tomllib.loads(shown.stdout.decode())["network"] == {"allow": ["a.example"], "proxy": proxy.url}
    assert b"network.proxy: " in shown.stdout + shown.stderr
    assert b'"http://other.example"' in cli("policy", "show", "other.toml").stdout
    assert (
        f"through the proxy {proxy.url}"
        in cli("policy", "explain", "p.toml", "https://a.example").stdout.decode()
    )
    cli.write("main.mjs", "await fetch('https://a.example')")
    cli("run", "main.mjs", "-p", "p.toml", "--dry-run", "--suggest-policy", "new.toml")
    assert tomllib.loads((cli.folder / "new.toml").read_text())["network"]["proxy"] == proxy.url
    assert proxy.received == []


def test_the_command_uses_it_and_no_variable_changes_that(cli, server, proxy):
    cli.write("p.toml", f'network = {{ allow = ["{server.authority}"], proxy = "{proxy.url}" }}')
    code = f"(await (await fetch('{server.url}/a')).json()).target"
    done = cli("eval", code, "-p", "p.toml", "--json", env={"NO_PROXY": "*", "no_proxy": "*"})
    assert (json.loads(done.stdout)["value"], server.received) == (f"{server.url}/a", [])

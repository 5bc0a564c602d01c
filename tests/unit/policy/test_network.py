"""The network gate's decisions. Nothing here opens a socket."""

import pickle
import posixpath
import random
import tomllib
from urllib.parse import unquote

import pytest

from secure_exec_cli import Policy, PolicyError
from secure_exec_cli.policy.addresses import is_public
from secure_exec_cli.policy.load.network_rules import parse_rule
from secure_exec_cli.policy.network import CheckedAddresses, CheckedUrl
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.urls import parse_url

PUBLIC = "93.184.215.14"


def policy(allow=(), deny=()):
    return Policy.from_dict({"network": {"allow": list(allow), "deny": list(deny)}}).network


def denial_of(gate, url, method="GET"):
    try:
        gate.check_url(method, parse_url(url))
    except NetworkDenied as denial:
        return denial
    return None


def allows(gate, url, method="GET"):
    return denial_of(gate, url, method) is None


def allows_address(gate, url, address):
    checked = gate.check_url("GET", parse_url(url))
    try:
        gate.check_addresses(checked, [address])
    except NetworkDenied:
        return False
    return True


@pytest.mark.parametrize(
    ("text", "href"),
    [
        ("http://a.example\\@b.example/", "http://a.example/@b.example/"),
        ("http://faß.example", "http://xn--fa-hia.example/"),
        ("http://a.example/x?#y", "http://a.example/x?"),
        ("http://0x7f.1", "http://127.0.0.1/"),
        ("http://2130706433:80/", "http://127.0.0.1/"),
        ("HTTPS://A.Example.:443/a/%2e%2E/b?q=é#part", "https://a.example/b?q=%C3%A9"),
        ("http://[0:0:0:0:0:0:0:1]:8080", "http://[::1]:8080/"),
        ("http://a.example/x\r\ny z", "http://a.example/xy%20z"),
    ],
)
def test_urls_are_read_as_a_browser_reads_them(text, href):
    assert parse_url(text).href == href


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ftp://a.example/", "scheme"),
        ("file:///x", "scheme"),
        ("http://user:pw@a.example/", "credentials"),
        ("http://:pw@a.example/", "credentials"),
        ("http://a.example../", "valid name"),
        ("http://.a.example/", "valid name"),
        (f"http://{'a' * 64}.example/", "valid name"),
        ("http://a.example:0/", "port 0"),
        ("http://\ud800/", "not a valid URL"),
        ("/relative", "not a valid URL"),
        pytest.param("http://a.example/" + "x" * 70_000, "longer", id="long"),
    ],
)
def test_urls_that_cannot_be_requested(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_url(text)


@pytest.mark.parametrize("base", ["http://10.0.0.1/a", "http://[::1]/a"])
def test_a_relative_url_keeps_its_address(base):
    assert parse_url("b", parse_url(base)).is_address


@pytest.mark.parametrize(
    ("rule", "allowed", "denied"),
    [
        (
            "A.example.",
            ["http://a.example", "https://A.EXAMPLE.:443/x"],
            ["http://a.example:443", "http://a.example:81", "http://x.a.example", "http://a.example.org"],
        ),
        ("a.example:80", ["http://a.example"], ["https://a.example", "http://a.example:8080"]),
        ("a.example:443", ["https://a.example", "http://a.example:443"], ["http://a.example"]),
        ("https://a.example", ["https://a.example/x"], ["http://a.example", "http://a.example:443"]),
        (
            "*.a.example",
            ["http://x.a.example", "http://x.y.a.example"],
            ["http://a.example", "http://xa.example"],
        ),
        ("faß.example", ["http://xn--fa-hia.example"], ["http://fass.example"]),
        ("127.0.0.1:81", ["http://0x7f.1:81"], ["http://localhost:81", "http://[::ffff:127.0.0.1]:81"]),
        ("[0:0::1]:81", ["http://[::1]:81"], ["http://[::1]"]),
        ("::1", ["http://[::1]"], ["http://[::1]:81"]),
    ],
)
def test_hosts_and_ports(rule, allowed, denied):
    gate = policy([rule])
    assert [url for url in allowed + denied if allows(gate, url)] == allowed


@pytest.mark.parametrize("rule", ["https://a.example/v1/", "a.example/v1"])
def test_a_path_prefix_cannot_be_left(rule):
    inside = ["/v1", "/v1/", "/v1/x?to=/../..", "/v%31/x", "/v1/group%2Fproject", "/x/../v1/a..b"]
    outside = ["/", "/v10", "/V1", "//v1", "/v1%2Fx", "/v1;x", "/v1/../x", "/v1/%2e%2e/x", "/v1\\..\\x"]
    outside += ["/v1/..%2fx", "/v1/%2E%2E%5Cx", "/v1/..;/x", "/v1/%252e%252e/x", "/v1/..%00/x"]
    gate = policy([rule])
    assert [path for path in inside + outside if allows(gate, f"https://a.example{path}")] == inside


def test_a_denied_path_cannot_be_respelled():
    gate = policy(["a.example"], ["a.example/admin"])
    paths = [
        "/admin",
        "/%61dmin/x",
        "//admin",
        "/ADMIN",
        "/admin;x",
        "/admin%2fx",
        "/x/..%2fadmin",
        "/admins",
    ]
    assert [path for path in paths if allows(gate, f"http://a.example{path}")] == ["/admins"]


def test_deny_wins_and_a_bare_host_covers_every_port():
    gate = policy(
        ["*.a.example:81", "*.a.example"], ["admin.a.example", "b.a.example:81", "http://c.a.example"]
    )
    assert denial_of(gate, "http://ADMIN.a.example.:81").rule == "admin.a.example"
    urls = ["http://admin.a.example:81", "http://b.a.example:81", "http://c.a.example"]
    urls += ["http://b.a.example", "https://c.a.example"]
    assert [url for url in urls if allows(gate, url)] == urls[3:]


def test_methods():
    gate = policy(
        [{"url": "a.example", "methods": ["get"]}, "b.example"], [{"url": "b.example", "methods": ["PATCH"]}]
    )
    assert [allows(gate, "http://a.example", method) for method in ("GET", "HEAD", "POST")] == [
        True,
        False,
        False,
    ]
    assert [allows(gate, "http://b.example", method) for method in ("GET", "patch")] == [True, False]


@pytest.mark.parametrize(
    "address",
    [
        *("0.0.0.0", "10.1.2.3", "100.64.0.1", "127.9.9.9", "169.254.1.1", "172.31.0.1", "192.168.0.1"),
        *("192.0.0.9", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255"),
        *(
            "::",
            "::1",
            "fe80::1%eth0",
            "fd00::1",
            "fec0::1",
            "ff0e::1",
            "2001:db8::1",
            "2001::1",
            "::10.0.0.1",
        ),
        *("64:ff9b::7f00:1", "64:ff9b:1::1", "2002:7f00:1::", "::ffff:127.0.0.1", "::ffff:100.64.0.1"),
    ],
)
def test_a_name_needs_leave_to_resolve_to(address):
    assert not allows_address(policy(["a.example"]), "http://a.example", address)
    private = policy(["a.example", {"url": "a.example", "private": True}])
    assert allows_address(private, "http://a.example", address)


@pytest.mark.parametrize("address", [PUBLIC, f"::ffff:{PUBLIC}", "172.32.0.1", "2606:2800:21f::1"])
def test_public_addresses(address):
    assert is_public(address)


def test_a_rule_may_name_localhost_or_the_address():
    gate = policy(["localhost", "10.0.0.1", "a.example"])
    assert allows_address(gate, "http://localhost", "::1")
    assert allows_address(gate, "http://10.0.0.1", "10.0.0.1")
    assert not allows_address(gate, "http://localhost", "10.0.0.1")
    assert not allows_address(gate, "http://a.example", "10.0.0.1")


@pytest.mark.parametrize(
    ("denied", "address"),
    [
        (PUBLIC, PUBLIC),
        ("10.0.0.0/8", "10.2.3.4"),
        ("10.0.0.0/8", "::ffff:10.2.3.4"),
        ("10.0.0.0/8", "64:ff9b::10.2.3.4"),
        ("10.0.0.0/8", "2002:a02:304::"),
        ("::ffff:10.0.0.0/104", "10.2.3.4"),
        ("127.0.0.1", "0.0.0.0"),
        ("fd00::/8", "fd12::1"),
    ],
)
def test_a_denied_range_covers_literals_and_answers(denied, address):
    literal = f"[{address}]" if ":" in address else address
    gate = policy([{"url": "a.example", "private": True}, literal], [denied])
    assert not allows(gate, f"http://{literal}")
    with pytest.raises(NetworkDenied) as denial:
        gate.check_addresses(gate.check_url("GET", parse_url("http://a.example")), ["172.32.0.1", address])
    assert denial.value.rule == denied


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("*", "every host"),
        ("https://*", "every host"),
        ("*:443", "every host"),
        ("", "no host"),
        ("a.*.example", "first label"),
        ("*example.com", "first label"),
        ("*.10.0.0.1", "subdomains"),
        ("a.example/v1/**", "prefix"),
        ("a.example/v1/a*b", "one whole segment"),
        ("a.example/*.json", "%2A"),
        ({"url": "a.example", "exact": True}, "has none"),
        ({"url": "a.example/v1", "exact": "yes"}, "true or false"),
        ("a.example:99999", "port"),
        ("a.example:", "port"),
        ("a.example?x=1", "query"),
        ("a.example b.example", "space"),
        ("a.example,b.example", "its own"),
        ("ftp://a.example", "scheme"),
        ("https://me:pw@a.example", "credentials"),
        (".a.example", "valid name"),
        ("10.0.0.0/8", "CIDR"),
        ({"url": "a.example", "method": ["GET"]}, r"Did you mean .*\.methods"),
        ({"methods": ["GET"]}, '"url"'),
        ({"url": "a.example", "methods": []}, "at least one"),
        ({"url": "a.example", "methods": "GET"}, "list"),
        ({"url": "a.example", "methods": ["*"]}, "not an HTTP method"),
        ({"url": "a.example/a/..%2f"}, "encoded"),
        ({"url": "a.example", "methods": ["CONNECT"]}, "never match"),
        ({"url": "a.example", "private": "yes"}, "true or false"),
    ],
)
def test_a_rule_that_cannot_match_is_an_error(rule, cause):
    with pytest.raises(PolicyError, match=cause):
        policy([rule])


@pytest.mark.parametrize("rule", ["*", "10.0.0.1/8", "10.0.0.0/33", {"url": "a.example", "private": True}])
def test_bad_deny_rules(rule):
    with pytest.raises(PolicyError, match="rule"):
        policy(deny=[rule])


def test_a_path_that_is_encoded_over_and_over_is_in_doubt():
    url = "http://a.example/v1/%2525252541"
    assert not allows(policy(["a.example/v1"]), url)
    assert not allows(policy(["a.example"], ["a.example/admin"]), url)


def test_a_rule_is_written_back_with_its_conditions():
    written = {"url": "a.example", "methods": ["GET"], "private": True}
    assert policy([written]).allow[0].as_written() == written


def test_a_policy_survives_pickling():
    gate = policy([{"url": "https://a.example/v1", "methods": ["GET"]}], ["10.0.0.0/8"])
    assert pickle.loads(pickle.dumps(gate)) == gate


PIECES = [
    "a",
    "B",
    "é",
    "1",
    "0x7f",
    "example",
    ".",
    "..",
    "/",
    "\\",
    "%2e",
    "%2F",
    "%25",
    "%",
    ";",
    ":",
    "81",
]
PIECES += ["*", "@", "?", "#", "[", "]", "::", '"', " ", "\0", "v1", "://", ","]


def noise(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(0, 7)))


def random_urls(seed):
    rng = random.Random(seed)
    for _ in range(3000):
        start = rng.choice(["http://", "https://a.example/", "https://a.example/v1/"])
        try:
            yield parse_url(start + noise(rng))
        except ValueError:
            continue


def test_any_text_is_a_rule_or_a_clear_error():
    rng = random.Random(1)
    for _ in range(4000):
        text, deny = noise(rng), rng.random() < 0.5
        try:
            rule = parse_rule(text, deny=deny)
        except ValueError as error:
            assert "is not a valid rule: " in str(error)
        else:
            assert parse_rule(rule.as_written(), deny=deny) == rule


def test_the_normal_form_is_stable_and_safe_to_send():
    for url in random_urls(2):
        assert parse_url(url.href) == url
        assert parse_url("/", url) == url._replace(path="/", query="")
        assert all("!" <= character <= "~" for character in url.href)


def test_the_rule_that_a_denial_suggests_allows_the_request_and_denies_it_in_deny():
    base = [{"url": "https://a.example/v1", "methods": ["GET"]}]
    for url in random_urls(3):
        cure = denial_of(policy(base), url.href, "POST").message.rpartition("[network] ")[2]
        [grant] = tomllib.loads(cure)["allow"]
        assert allows(policy([*base, grant]), url.href, "POST")
        assert not allows(policy([grant], [grant]), url.href, "POST")


def test_an_allowed_path_stays_inside_its_prefix_however_often_it_is_decoded():
    gate = policy(["https://a.example/v1/"])
    paths = [url.path for url in random_urls(4) if allows(gate, url.href)]
    assert len(paths) > 500
    for path in paths:
        for _ in range(3):
            path = unquote(path).replace("\\", "/")
            assert posixpath.normpath(path).split("/")[1] == "v1"


def test_only_the_policy_makes_what_the_gate_accepts():
    rule = parse_rule("a.example", deny=False)
    with pytest.raises(TypeError, match="Only a check"):
        CheckedUrl(object(), "GET", parse_url("http://a.example"), {"GET": rule})
    with pytest.raises(TypeError, match="Only a check"):
        CheckedAddresses(None, [PUBLIC], 80)

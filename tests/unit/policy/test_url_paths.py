"""`*` and `exact` in the path of a rule. Nothing here opens a socket."""

import itertools
import random
import re
import tomllib
from urllib.parse import unquote

import pytest

from secure_exec_cli import Policy, PolicyError
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.urls import parse_url

ORIGIN = "https://a.example"
DOUBTFUL = [
    "",
    "a%2Fb",
    "a%252Fb",
    "a%5Cb",
    "7%3F",
    "7%23",
    "7%00",
    ";x",
    "7;x",
    "%20",
    "%252E",
    "%252e%252e",
]


def rule(path, exact=False):
    return {"url": ORIGIN + path, "exact": exact}


def denial_of(path, allow=(ORIGIN,), deny=()):
    network = Policy.from_dict({"network": {"allow": list(allow), "deny": list(deny)}}).network
    try:
        network.check_url("GET", parse_url(ORIGIN + path))
    except NetworkDenied as denial:
        return denial.message
    return None


@pytest.mark.parametrize(
    ("written", "exact", "inside", "outside"),
    [
        ("/u/*/r", False, ["/u/7/r", "/u/a%20b/r/x", "/u/*/r?q"], ["/u/r", "/u/7", "/u/7/8/r", "/u/7/rs"]),
        ("/u/*", False, ["/u/7", "/u/7/x"], ["/u", "/u/"]),
        ("/u/*", True, ["/u/7", "/u/7/", "/u/7?q=/"], ["/u", "/u/", "/u/7/x"]),
        ("/u/", True, ["/u", "/u/"], ["/", "/u/7", "/u/a%2Fb"]),
        ("/", True, ["/", "/?q"], ["/u"]),
        ("/u/%2A", False, ["/u/*", "/u/%2a"], ["/u/7"]),
    ],
)
def test_allow_and_deny_agree_where_there_is_no_doubt(written, exact, inside, outside):
    for path in (*inside, *outside):
        assert (denial_of(path, allow=[rule(written, exact)]) is None) == (path in inside), path
        assert (denial_of(path, deny=[rule(written, exact)]) is None) == (path in outside), path


@pytest.mark.parametrize("segment", DOUBTFUL)
@pytest.mark.parametrize("exact", [False, True])
def test_doubt_counts_against_the_request(segment, exact):
    assert denial_of(f"/u/{segment}/r", allow=[rule("/u/*/r", exact)])
    assert denial_of(f"/u/{segment}/r", deny=[rule("/u/*/r", exact)])


@pytest.mark.parametrize("path", ["/u//", "/u;x", "/u/;x", "/u%3F/x", "/u;x/y", "/u%2F", "//u", "/U"])
def test_an_exact_rule_is_neither_left_nor_dodged(path):
    assert denial_of(path, allow=[rule("/u", exact=True)])
    assert denial_of(path, deny=[rule("/u", exact=True)])


@pytest.mark.parametrize("url", ["a.example", ORIGIN, f"{ORIGIN}:8443"])
def test_exact_needs_a_path_or_a_deny_rule_would_cover_one_page(url):
    with pytest.raises(PolicyError, match="this rule has none"):
        Policy.from_dict({"network": {"deny": [{"url": url, "exact": True}]}})


def test_a_slash_inside_a_parameter_does_not_dodge_a_deny_rule():
    assert denial_of("/admin;x%2Fy/keys", deny=[rule("/admin/keys")])


def test_the_cure_is_as_narrow_as_the_rules_and_holds_no_wildcard():
    message = denial_of("/v/*", allow=[rule("/u/*", exact=True)])
    [grant] = tomllib.loads(message.rpartition("[network] ")[2])["allow"]
    assert grant == {"url": f"{ORIGIN}/v/%2A", "methods": ["GET"], "exact": True}
    assert '"*" takes no segment' in denial_of("/u/a%2Fb", allow=[rule("/u/*")])


def test_a_secret_follows_the_same_rules():
    policy = Policy.from_dict({"secrets": {"K": {"from_env": "K", "hosts": [rule("/u/*", exact=True)]}}})
    paths = ["/u/7", "/u/7/x", "/u/a%2Fb"]
    sent = [policy.secrets[0].rule_for("GET", parse_url(ORIGIN + path), policy.network) for path in paths]
    assert [bool(each) for each in sent] == [True, False, False]


HABITS = [
    lambda path: re.sub(r";[^/]*", "", path),
    unquote,
    unquote,
    lambda path: path.replace("\\", "/"),
    lambda path: re.split(r"[;?#]", path)[0],
    lambda path: re.sub("/+", "/", path),
]


def readings(path):
    """What servers with each mix of the habits would see."""
    for chosen in itertools.product([False, True], repeat=len(HABITS)):
        seen = path
        for habit in itertools.compress(HABITS, chosen):
            seen = habit(seen)
        yield seen


def test_no_server_reads_an_allowed_path_as_outside_allow_or_inside_deny():
    rng = random.Random(5)
    allowed = 0
    for _ in range(2500):
        written = "/" + "/".join(rng.choices(["a", "b", "*"], k=rng.randint(1, 3)))
        exact = rng.random() < 0.5
        pieces = ["a", "b", "/", "/a", "/b", "%2F", "%252F", "%5C", ";", "%3F"]
        path = "/" + "".join(rng.choices(pieces, k=rng.randint(1, 5)))
        shape = written.replace("*", "[^/]+") + ("/?" if exact else "(/.*)?")
        fits = [re.fullmatch(shape, seen) for seen in readings(path)]
        if denial_of(path, allow=[rule(written, exact)]) is None:
            allowed += 1
            assert all(fits), (written, exact, path)
        if denial_of(path, deny=[rule(written, exact)]) is None:
            assert not any(fits), (written, exact, path)
    assert allowed > 30

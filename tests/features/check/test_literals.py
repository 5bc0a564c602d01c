from pathlib import Path

import pytest
from support.isolation import library_backend

from secure_exec_cli import Policy
from secure_exec_cli.advice.check.literals import literal_urls
from secure_exec_cli.runner import to_request


def urls(source):
    return literal_urls(to_request(source, "none", {}), Policy(), library_backend())


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('fetch("HTTPS://A.test:443/x/../y?q=1#z")', {"https://a.test/y"}),
        (
            'const a = "http://a.test"; fetch(`${a}/x`, options); fetch(a)',
            {"http://a.test/x", "http://a.test/"},
        ),
        (
            'fetch(`https://a.test/x?q=${q}`); ["/y"].map((p) => fetch(`https://a.test${p}`))',
            {"https://a.test/x", "https://a.test/y"},
        ),
        (
            'const get = (a, b) => fetch(`https://a.test/${a}/${b}`); get("x", "y"); get("z", id)',
            {"https://a.test/x/y"},
        ),
        ('fetch(new Request(new URL("/x", "https://a.test/y")))', {"https://a.test/x"}),
        (
            'fetch(`https://a.test/${id}`); fetch("https://a.test" + path); fetch(`https://a.test/x${y}?z`)',
            set(),
        ),
        ('new URL("https://a.test/x"); new Request("https://a.test/y")', set()),
        ('const u = new URL("https://a.test/x"); u.pathname = path; fetch(u)', set()),
        ('fetch("data:,a"); fetch("https://a:b@a.test/")', set()),
        ('fetch("https://a.test/"); (', set()),
        (Path("missing.js"), set()),
    ],
)
def test_only_what_is_spelled_out_and_sent(source, expected):
    assert urls(source) == expected

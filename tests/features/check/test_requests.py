"""URLs that are partly computed, or that reach a request by a longer way."""

import pytest

from secure_exec_cli import Policy, Sandbox

NETWORK = {
    "allow": [
        "ok.test",
        "shut.test",
        {"url": "https://read.test", "methods": ["GET"]},
        {"url": "https://narrow.test/v1/*/a", "exact": True},
    ],
    "deny": ["shut.test", "https://ok.test/admin"],
}
SANDBOX = Sandbox(Policy.from_dict({"network": NETWORK}))
DENIED, NOTE = "ERR_ACCESS_DENIED", "NOTE_COMPUTED_URL"
NO, OK, READ = '"https://no.test/"', '"https://ok.test/"', '"https://read.test/"'


@pytest.mark.parametrize("filename", ["a.js", "a.ts"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "fetch(`https://no.test/${x}`); fetch('https://no.test?a=' + x); fetch(`https://shut.test/${x}`)",
            [DENIED] * 3,
        ),
        (
            "fetch(`https://no.test${x}`); fetch(`https://no.test:${x}/`); fetch(`https://${x}.no.test/`)",
            [NOTE] * 3,
        ),
        (
            "fetch(`https://ok.test:8443/${x}`); fetch(`https://read.test/${x}`, { method: 'PUT' })",
            [DENIED] * 2,
        ),
        ("fetch(`https://read.test/${x}`, x); fetch(`https://ok.test/${x}`)", [NOTE] * 2),
        # `x` may be "../v1/7/a".
        ("fetch(`https://narrow.test/v2/${x}`); fetch(`https://ok.test/admin/${x}`)", [NOTE] * 2),
        ("fetch(`https://narrow.test/v2?${x}`); fetch(`https://narrow.test/v1/7/a?${x}`)", [DENIED]),
        ("const port = 81; fetch(`http://ok.test:${port}`); fetch('http://ok.test:' + port)", [DENIED] * 2),
        (f"fetch(new URL(`/a/${{x}}`, {NO})); fetch(new URL('/a', {NO} + x))", [DENIED] * 2),
        (
            f"fetch(new URL(x, {NO})); fetch(new URL(`/${{x}}`, {NO})); fetch(new URL(`a${{x}}`, {NO}))",
            [NOTE] * 3,
        ),
        (f"const u = new URL({NO}); u.pathname = x; fetch(u)", [DENIED]),
        (f"const u = new URL({NO}); u.host = x; fetch(u)", [NOTE]),
        (f"const u = new URL({OK}); u.search = x; u.searchParams.set('a', x); fetch(u)", []),
        (
            f"const u = new URL({NO}); fetch(`${{u.origin}}/${{x}}`); fetch(String(u)); fetch(u + 'a')",
            [DENIED] * 3,
        ),
        (f"console.log(new URL({NO}).host); new URL('https://a:b@no.test'); handle(new Request({NO}))", []),
        (
            f"fetch.call(null, {NO}); fetch.apply(null, [{NO}]); Reflect.apply(fetch, null, [{NO}])",
            [DENIED] * 3,
        ),
        (f"fetch.apply(null, x); fetch(...x); fetch.call({NO})", [NOTE] * 2),
        (f"let a = {NO}, send = fetch; var b = {NO}; send(a); fetch(b)", [DENIED] * 2),
        *(
            (f"var u = {NO}; {change}; fetch(u)", [NOTE])
            for change in ("u += x", "u++", "[u] = x", "({ a: u = 1 } = x)", "for (u of x);", "var u = x")
        ),
        (f"let u = {NO}; {{ let u; u = x }} fetch(u)", [DENIED]),
        (f"function f(u) {{ if (!u) var u = {NO}; fetch(u) }}", [NOTE]),
        (f"const urls = [{OK}, {NO}, 'https://shut.test']; urls.map(fetch)", [DENIED] * 2),
        (f"[{OK}, {NO}].forEach((u) => fetch(u)); for (const u of [{OK}]) fetch(u + 'a')", [DENIED]),
        (f"x.map(fetch); const urls = [{NO}]; urls.pop(); urls.map(fetch)", [NOTE] * 2),
        (f"for (const u of [{NO}]) {{ if (x) continue; fetch(u) }}", [NOTE]),
        (f"for (const u of [{NO}]) {{ if (x) log(u); else y++; fetch(u) }}", [DENIED]),
        (f"for (const u of [{NO}]) {{ if (x) log(u); else continue; fetch(u) }}", [NOTE]),
        (f"for (const u of [{NO}]) {{ if (x) log(u); else fetch(u) }}", [NOTE]),
        (f"const c = {{ ok: {OK}, api: {{ url: {NO} }} }}; fetch(c.ok); fetch(`${{c.api.url}}a`)", [DENIED]),
        (f"for (const each of [{{ url: {OK} }}, {{ url: {NO} }}]) fetch(each.url)", [DENIED]),
        (f"const c = {{ url: {NO}, ...x }}; fetch(c.url); const d = {{ a: d.a }}; fetch(d.a)", [NOTE] * 2),
        *(
            (f"const c = {{ api: {{ url: {NO} }} }}; {change}; fetch(c.api.url)", [NOTE])
            for change in ("c[x] = y", "c.api[x] = y", "Object.assign(c.api, x)", "((d) => d.url = x)(c.api)")
        ),
        (f"function get(u) {{ return fetch(u) }} get(new URL({NO})); get({NO} + 'a')", [DENIED, NOTE]),
        (
            f"const send = (method, u) => fetch(u, {{ method }}); send('GET', {READ}); send('PUT', {OK})",
            [NOTE],
        ),
        (
            f"const send = (u, o = {{}}) => fetch(u, {{ ...o }}); send({READ}, {{ method: 'PUT' }})",
            [DENIED, NOTE],
        ),
        (f"function f(u) {{ fetch(u); f(u + u) }} f({OK})", [NOTE]),
        (
            "import { get } from 'http'; get({ hostname: 'no', path: x }); get({ host: 'ok.test', port: 8 })",
            [DENIED] * 2,
        ),
        ("require('https').request({ host: 'read.test', port: 443, method: 'PUT' }, f)", [DENIED]),
        (
            "import { get } from 'https'; get({ host: 'ok.test', path: '/a' }); get({ host: 'no', ...x })",
            [NOTE],
        ),
        (f"let u = {NO}; eval(x); fetch(u)", [NOTE]),
        (f"require('https').get({NO}, {{ hostname: 'ok.test' }})", [NOTE]),
    ],
)
def test_requests(source, expected, filename):
    assert sorted(found.code for found in SANDBOX.check(source, filename=filename, types=False)) == expected


def test_a_list_too_long_to_follow_says_so():
    source = f"[{', '.join([OK] * 1000)}, {NO}].map((u) => fetch(u))"
    assert [found.code for found in SANDBOX.check(source, types=False)] == [NOTE]

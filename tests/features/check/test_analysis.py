"""Where only a parser is right: what is code and what is text, and which declaration a name stands for."""

import random
import threading

import pytest
from support.played_vm import PLAYS_THE_VM, Host

from secure_exec_cli import Cancel, Policy, Sandbox, vm
from secure_exec_cli.errors import OpError
from secure_exec_cli.runtime.job import VmJob

NETWORK = {"allow": ["ok.test", {"url": "https://read.test", "methods": ["GET"]}]}
SANDBOX = Sandbox(Policy.from_dict({"network": NETWORK}))
DENIED, NOTE = "ERR_ACCESS_DENIED", "NOTE_COMPUTED_URL"
NO, OK, READ = '"https://no.test"', '"https://ok.test"', '"https://read.test"'


def check(source, filename="a.js", sandbox=SANDBOX, **options):
    return sandbox.check(source, filename=filename, types=False, **options)


def codes(source, filename="a.js", sandbox=SANDBOX, **options):
    return [found.code for found in check(source, filename, sandbox, **options)]


@pytest.mark.parametrize("filename", ["a.js", "a.ts"])
@pytest.mark.parametrize(
    "before",
    [
        "{} /`/.test(a);",
        "function f() {} /'/.test(a);",
        "class A {} /[/`]/.test(a);",
        "if (a) /`/.test(a);",
        "a = {} / 1; b = `/`;",
        "a = function () {} / 1; b = '/';",
        "a = b++ / 1; b = '/';",
        "a.if (1) / 1; b = '/';",
        "for (const a of /`/.exec(b));",
        "function* g() { yield /`/ }",
        "a = `${{ b: `}` }.b}`;",
        "#!/usr/bin/env node `\n",
        "{ using a = null; await using b = null; for (using c of []); }",
        'import a from "node:fs" with {}; export { a as "b c" }; export * as d from "fs";',
        "a = b ** 2 + 1, c = 2 * d ** e ** 2 - 1 ? f : g;",
        "if (a) return 1;",
        "await 1; if (a) return;",
        "class A { static #a = 1; static { #a in A } static async *[b]() {} }",
        "a ??= 1_0n ** 2n; a?.[0]?.(); /(?i:a)(?<n>b)|(?<n>c)/d; /[\\p{L}--a]/v;",
        "try {} catch {} for await (const a of b); import.meta.url;",
        "export default function () {}",
        "export default class {}",
        "export const { a, b: [c] } = d; export class E {} export async function f() {}",
        "a = " + " + ".join(["b"] * 2000) + ";",
    ],
    ids=lambda source: source[:60],
)
def test_nothing_hides_the_code_that_follows(before, filename):
    assert codes(f"{before}\nfetch({NO}); require('node:dgram')", filename) == [DENIED, "ERR_UNSUPPORTED"]


@pytest.mark.parametrize(
    "before",
    [
        "<!-- `\n--> `\n",
        "with (a) b = 010 + '\\07';",
        "var await, yield, let, async, of, using; using\nof; label: function f() {}",
        "if (a) function f() {} new.target; arguments;",
        "let a = 1; const require = module.constructor.createRequire; var exports;\nconst {} = a;",
        "a = " + " + ".join(["'b'"] * 50_000) + ";",
        "if (a); else " * 1000 + ";",
    ],
    ids=lambda source: source[:60],
)
def test_all_that_a_run_accepts_is_read(before):
    is_accepted = SANDBOX.execute(f"return; {before}", filename="a.cjs").error is None
    assert codes(f"{before}\nfetch({NO})", "a.cjs") == [DENIED if is_accepted else "ERR_SYNTAX"]


@pytest.mark.parametrize("filename", ["a.js", "a.ts"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"fetch({NO}); {{ var fetch }}", []),
        (f"function f() {{ fetch({NO}); if (a) {{ for (var fetch of b); }} }} fetch({NO})", [DENIED]),
        (f"{{ let fetch }} fetch({NO})", [DENIED]),
        (
            f"(function fetch() {{ fetch({NO}) }}); (class URL {{}}); fetch({NO}); fetch(new URL({NO}))",
            [DENIED] * 2,
        ),
        (f"try {{}} catch (fetch) {{ fetch({NO}) }} fetch({NO})", [DENIED]),
        (f"function f(a = fetch({NO})) {{ var fetch }}", [DENIED]),
        (
            f"const f = ({{ a: [, ...fetch] }}) => fetch({NO}); const g = ({{ fetch: a }}) => fetch({NO})",
            [DENIED],
        ),
        (f"switch (fetch({NO})) {{ case 1: let fetch; fetch({NO}) }}", [DENIED]),
        (f"class A {{ static {{ var fetch }} fetch = fetch({NO}) }}", [DENIED]),
        (f"const u = {NO}; {{ const u = {OK}; fetch(u) }} function f() {{ fetch(u); var u }}", [NOTE]),
        (
            f"const u = {NO}; function f() {{ const u = {OK}; return () => g() }} const g = () => fetch(u)",
            [DENIED],
        ),
        (f"const u = {OK}, v = u; {{ const u = {NO}; fetch(v) }}", []),
        (f"const {{ length: u }} = {NO}; fetch(u)", [NOTE]),
        (f"const u = {NO}\n  .replace('no', 'ok'); fetch(u)", [NOTE]),
        (f"fetch(tag`https://no.test`); fetch(a ? {NO} : {OK})", [NOTE] * 2),
        (f"\\u0066etch({NO}); globalThis['fetch']?.({NO}); (0, fetch)({NO})", [DENIED] * 3),
        (f"const send = fetch, {{ fetch: again }} = globalThis; send({NO}); again({NO})", [DENIED] * 2),
        (f"let send = fetch; send = log; send({NO}); a.globalThis.fetch({NO})", []),
        (f"const o = {{ method: 'PUT' }}; function f(o) {{ o.a = 1 }} fetch({READ}, o)", [DENIED]),
        (f"const o = {{ method: 'PUT' }}; delete o.method; fetch({READ}, o)", [NOTE]),
        (f"const o = {{ method: 'PUT' }}; o['method'] = a; fetch({READ}, o)", [NOTE]),
        (f"const method = 'PUT'; fetch({READ}, {{ method }}); fetch({READ}, undefined)", [DENIED]),
        (f"const u = new URL('/a', {NO}); fetch(u.href); fetch(u.toString())", [DENIED] * 2),
        ("const u = new URL(v), v = new URL(u); fetch(u)", [NOTE]),
        (f"const {{ default: h }} = await import('https'); h.get({NO})", [DENIED]),
        (f"var h = require('http'); function f(h) {{ h.get({NO}) }} h.get({NO})", [DENIED]),
        (f"const fetch = globalThis.fetch ?? other; fetch({NO}); (fetch && log)({NO})", [DENIED]),
        (f"const send = fetch.bind(globalThis); send({NO}); fetch.bind(null, {OK})({NO})", [DENIED]),
        (f"const h = a ? require('https') : require('http'); h.get({NO})", [DENIED]),
        (f"process.getBuiltinModule('https').get({NO})", [DENIED]),
        ("function f(require) { require('node:dgram') } ({ import(a) {}, require(a) {} })", []),
        (
            "import { createRequire as make } from 'module';"
            "make(import.meta.url)('dgram'); const far = make('/tmp/'); far('./a'); far('fs')",
            ["ERR_UNSUPPORTED", "NOTE_COMPUTED_IMPORT"],
        ),
    ],
)
def test_each_name_is_its_own_declaration(source, expected, filename):
    assert codes(source, filename) == expected


@pytest.mark.parametrize(
    "specifier",
    [
        *("file://host/a.js", "file:///tmp/a.js", "file://[", "./a%2Fb.js", "./%.js", "./é?é", "//", "", "#"),
        *("p/%", "blob:a", "NODE:fs", "node:", "node:fs?a", "\\ud800", "./\\ud800%20"),
    ],
)
def test_an_odd_import_fails_as_it_does_in_a_run(specifier):
    code = SANDBOX.evaluate(
        f"import('{specifier}').catch((error) => error.code ?? null)", filename="a.js"
    ).value
    assert codes(f"import('{specifier}')") == [code or "ERR_INVALID_MODULE_SPECIFIER"]


def test_a_function_in_a_block_is_hoisted_only_in_sloppy_code():
    source = f"{{ function fetch() {{}} }} fetch({NO})"
    assert (codes(source, "a.cjs"), codes(source, "a.mjs")) == ([], [DENIED])


def test_scopes_agree_with_a_run():
    """Each random program really calls its own `fetch`, so a run says which constant each call was given."""
    chance = random.Random(7)
    shapes = ["{ % }", "(() => { % })();", "(function () { % })();", "for (const i of [0]) { % }"]
    shapes += ["try { throw 0 } catch (e) { % }", "switch (0) { case 0: % }", "(class { static { % } });"]

    def block(depth):
        names = "abc" if depth == 0 else chance.sample("abc", chance.randrange(3))
        lines = [f"const {name} = 'https://h{chance.randrange(10**6)}.test';" for name in names]
        for _ in range(3):
            is_leaf = depth == 3 or chance.random() < 0.4
            use = f"fetch({chance.choice('abc')});"
            lines.append(use if is_leaf else chance.choice(shapes).replace("%", block(depth + 1)))
        return "\n".join(lines)

    for _ in range(20):
        source = block(0)
        hosts = SANDBOX.execute(
            f"fetch = (url) => console.log(url.slice(8)); {source}", filename="a.js"
        ).stdout
        found = check(source)
        assert len(found) == len(hosts.split()) > 0
        assert all(host in each.message for host, each in zip(hosts.split(), found, strict=True))


def test_positions_count_utf16_units():
    found = check(f"'😀'; fetch({NO});\r\n'😀😀é'; import('node:dgram')")
    assert [(each.line, each.column) for each in found] == [(1, 13), (2, 17)]


def test_a_bad_regular_expression_is_not_found_in_a_comment():
    [found] = check("// /(/\n a = /(/")
    assert (found.code, found.line, found.column) == ("ERR_SYNTAX", 2, 6)


def test_code_too_deep_to_read_says_so():
    source = f"fetch({NO}); a = {'[' * 2000}{']' * 2000}"
    assert SANDBOX.execute(f"return; {source}", filename="a.js").error is None
    [found] = check(source)
    assert found.code == "ERR_UNSUPPORTED"
    assert "No import or URL in this file was checked" in found.message


def test_constants_that_double_cost_little():
    wide = " + ".join(["c{0}"] * 50)
    source = "const c0 = '';" + "".join(f"const c{n + 1} = {wide.format(n)};" for n in range(30))
    assert codes(f"{source} fetch(c30 + {NO})") == [DENIED]
    assert codes(f"{source.replace(chr(39) * 2, NO)} fetch(c30)") == [NOTE]


def test_the_statements_of_a_large_file_are_not_kept():
    source = "if (a[0] < b.c) { d = [e, 1, 2, 3] }\n" * 4000 + f"fetch({NO})"
    assert codes(source, sandbox=Sandbox(Policy().with_overrides(memory="4MiB"))) == [DENIED]


@pytest.mark.parametrize("types", [False, True])
def test_a_check_that_is_cancelled_beforehand_finds_only_that(types):
    cancel = Cancel()
    cancel.cancel()
    assert [found.code for found in SANDBOX.check("1", types=types, cancel=cancel)] == ["ERR_CANCELLED"]


def test_cancel_stops_the_reading_of_a_source():
    cancel, may_end = Cancel(), threading.Event()

    class Stalled:
        def read(self, size):
            cancel.cancel()
            may_end.wait(30)
            return b""

    try:
        assert codes(Stalled(), cancel=cancel) == ["ERR_CANCELLED"]
    finally:
        may_end.set()


def test_cancel_stops_the_wait_for_declarations(monkeypatch):
    cancel, may_end = Cancel(), threading.Event()
    monkeypatch.setattr(
        Sandbox, "declarations", lambda _: (cancel.cancel(), may_end.wait(30), ended.append(1))
    )
    ended = []
    try:
        assert ([found.code for found in SANDBOX.check("1", cancel=cancel)], ended) == (["ERR_CANCELLED"], [])
    finally:
        may_end.set()


def test_declarations_are_heeded_when_a_check_may_be_cancelled():
    def add(a: int) -> int:
        return a

    sandbox = Sandbox(functions={"math": {"add": add}})
    assert [found.code for found in sandbox.check("math.add({ a: '' })", cancel=Cancel())] == ["TS2322"]


@pytest.mark.parametrize(("types", "op"), [(False, "check.entry"), (True, "types.source")])
def test_cancel_stops_a_vm_that_has_started(monkeypatch, types, op):
    cancel, answer = Cancel(), VmJob.call_op

    def call_op(job, name, arguments):
        if name == op:
            cancel.cancel()
        return answer(job, name, arguments)

    monkeypatch.setattr(VmJob, "call_op", call_op)
    source = "f(a);\n" * (20_000 if op == "check.entry" else 1) + f"let f, a, b: number = ''; fetch({OK})"
    assert [found.code for found in SANDBOX.check(source, types=types, cancel=cancel)] == ["ERR_CANCELLED"]


@PLAYS_THE_VM
def test_the_report_of_the_guest_is_not_trusted(monkeypatch):
    def call(instance, export, vms_host, *_):
        host = Host(vms_host)
        host.call_op("check.finding", [[-5, -9, 2**53], "::error::", "x" * 10**6])
        host.call_op("check.syntax_error", ["y" * 10**6, -1, -1])
        host.call_op("check.request", [[2**53] * 3, "https://no.test/" + "a" * 10**6, True, None])
        with pytest.raises(OpError):
            host.call_op("check.importable", ["/workspace/.env"])
        host.call_op("fs.read_file", ["/etc/passwd"])

    monkeypatch.setattr(vm.Instance, "call", call)
    found = check("1 + 1", sandbox=Sandbox(SANDBOX.policy))
    assert [(each.code, each.line, each.column) for each in found] == [
        ("ERR_INTERNAL", None, None),
        ("ERR_UNSUPPORTED", 1, 1),
        ("ERR_SYNTAX", 1, 1),
        (NOTE, 1, 6),
    ]
    assert max(len(each.message) for each in found) == 1000

"""Which kind of decorators a file gets, and that the wrong kind is never called quietly."""

import pytest
from support.isolation import library_backend

from secure_exec_cli import Policy, Sandbox, evaluate
from secure_exec_cli.budget import Budget
from secure_exec_cli.limits import Limits
from secure_exec_cli.source.compile import transpile
from secure_exec_cli.source.program import NO_OPTIONS
from secure_exec_cli.source.transpiled import TranspileRequest

L = "(target, key, descriptor) { descriptor.value = () => 'legacy' }"
LEGACY = f"function {L}"
ARROW = "(t, k, p) => { p.value = () => 'legacy' }"
STANDARD = "(method, context) => () => 'standard'"
UNRELATED = "function get(target, key) {}\nfunction run(job, context) {}\n"


def is_legacy(source, language="ts"):
    request = TranspileRequest(NO_OPTIONS, source, language, "detect")
    return transpile(request, "a", Budget(Limits()), library_backend()).legacy_decorators


def decorated(declarations, use="d"):
    return f"{declarations}\n;class A {{ @{use} m() {{}} }}\nnew A().m()"


@pytest.mark.parametrize("noise", ["", UNRELATED])
@pytest.mark.parametrize(
    ("declarations", "use"),
    [
        ("const d = $", "d"),
        ("let d; d = $", "d"),
        ("const inner = $, d = inner", "d"),
        ("", "($)"),
        ("const old = $; function d(...all) { return old(...all) }", "d"),
        ("const old = $; function d(...all) { return old.apply(this, all) }", "d"),
        ("const d = (size: number) => $", "d(1)"),
        ("function d() { const helper = (a, b, c) => { return 1 }; if (helper) { return $ } }", "d()"),
        ("function d() { const made = $; return made }", "d()"),
        ("const route = (verb) => (path) => $, Get = route('GET')", "Get('/')"),
        ("const d = (on) => on === 0 ? () => {} : $", "d(1)"),
        ("const d = globalThis.missing || ($)", "d"),
        ("const all = { get(target, key) {}, d: $ }", "all.d"),
        ("const d = $, all = Object.freeze({ a: { d } })", "all.a.d"),
        ("const all = { d() { return $ } }", "all.d()"),
        ("const all: any = {}; all.d = $", "all.d"),
        ("class All { static d = $ }", "All.d"),
        ("class App { get(path) { return $ } } const app = new App()", "app.get('/')"),
        ("namespace N { export const d = $ }", "N.d"),
        ("namespace N { export function d() { return $ } }", "N.d()"),
        ("function make() { return { d: $ } } const { d: e } = make()", "e"),
        ("function other() { const d = (a, b, c) => {}, e = (a, ctx) => {} } const d = $", "d"),
    ],
)
def test_what_the_name_leads_to_decides(declarations, use, noise):
    for kind, function in ("legacy", LEGACY), ("legacy", ARROW), ("standard", STANDARD):
        result = evaluate(decorated(noise + declarations, use).replace("$", function))
        assert (result.error, result.value) == (None, kind)


@pytest.mark.parametrize(
    ("declarations", "expected"),
    [
        ("function d(value, context) {}", False),
        ("function d(target: any, name: ClassMethodDecoratorContext) {}", False),
        ("function d(target, name) { name.addInitializer(f) }", False),
        ("function d(target, key) { const { kind } = key; }", False),
        ("function d(value, { kind, name }) {}", False),
        ("function d(value, context, options = {}) {}", False),
        ("function d(value, name: { kind: string }) {}", False),
        ("function d(...all) {}", False),
        ("import { by } from 'x'; const d = by((a, b, descending) => 1)", False),
        ("import { by } from 'x'; const d = by((item, key) => 1)", False),
        ("function d(value) { return () => get(value, 1) } function get(target, key) {}", False),
        ("function d(a, b /* : string */) {}", False),
        ("const d = adapt(old); function adapt(f: MethodDecorator) { return (v, context) => {} }", False),
        ("let other: MethodDecorator; function d(v) {}", False),
        ("import { d } from 'x'; class B { d(target, key) {} }", False),
        ("import { all } from 'x'; const d = all(get); function get(target, key) {}", False),
        ("function d(target, key, descriptor) {}", True),
        ("async function d(target, key) { /* DecoratorContext */ '.addInitializer(' }", True),
        ("function d(target: object, propertyKey: string) {}", True),
        ("function d(a: object, b: string | symbol) {}", True),
        ("function d<T>(a: T, b?: keyof T) {}", True),
        ("function d(target, key: string) { const { length } = key; }", True),
        ("const [d] = ['GET'].map((verb) => (target, key) => {})", True),
        ("const d: MethodDecorator = make()", True),
        ("const d = make(); function make(): PropertyDecorator { return (a, b) => {} }", True),
        ("const make = (): MethodDecorator => (...all) => {}, d = make()", True),
        ("const all = (...ds) => (...a) => ds.map((d) => d(...a)), d = all((t, k, descriptor) => {})", True),
        ("const make = (verb) => (t, k, descriptor) => {}, [d] = ['GET'].map(make)", True),
        ("function old(target, key, descriptor) {} const d = old.bind(null)", True),
        ("function d(...all) { define(all[0], 1, 2) } function define(target, key, descriptor) {}", False),
        ("const adapt = (f) => (method) => {}, d = adapt((target, key, descriptor) => {})", False),
        ("class B { constructor(@d a) {} }", True),
        ("// @experimentalDecorators", True),
        ("1\r  // @experimentalDecorators: true\r", True),
        ("`\n// @experimentalDecorators: false\n`\n// @experimentalDecorators", True),
        ("// @experimentalDecorators: false\nfunction d(target, key, descriptor) {}", False),
    ],
)
def test_the_signs_of_each_kind(declarations, expected):
    assert is_legacy(decorated(declarations)) == expected


@pytest.mark.parametrize("text", ["function d(target, key, descriptor) {}", "\n// @experimentalDecorators\n"])
@pytest.mark.parametrize(
    "place", ["/* $ */", "`$`", "`${1}$`", "type T = `$`", "<p>@e `{`$`}</p>", "{} /`/; `$`"]
)
def test_text_has_no_say(text, place):
    before, _, after = place.rpartition("$")
    assert not is_legacy(decorated(f"const d = (a, b) => {{}};\n{before}{text}{after}"), "tsx")


def test_an_unrelated_function_changes_no_answer():
    source = "function get(target, key) {}\nconst twice = (m) => () => 2 * m();\n"
    assert evaluate(source + "class A { @twice m() { return 2 } } new A().m()").value == 4


def test_a_type_outweighs_a_name_while_the_file_runs_too():
    result = evaluate(decorated("function d(value, name: DecoratorContext) { console.log(name) }"))
    assert (result.error, "kind: 'method'" in result.stdout) == (None, True)


def test_both_kinds_in_one_file_are_an_error():
    error = evaluate(f"const a = {LEGACY}, b = {STANDARD}\nclass A {{ @a m() {{}}\n@b n() {{}} }}").error
    assert (error.code, error.line, error.column) == ("ERR_SYNTAX", 3, 2)
    assert "@a is a legacy one and @b is a standard one" in error.message


def test_one_that_takes_both_kinds_follows_the_others():
    both = "function both(a, b, c) { if (typeof b === 'object') b.kind }"
    for kind, function in ("legacy", LEGACY), ("standard", STANDARD):
        assert evaluate(decorated(f"{both}; const d = {function}", "both @d")).value == kind


@pytest.fixture
def importing(tmp_path):
    def run(function, before="", use="d"):
        (tmp_path / "d.mjs").write_text(f"export const seen = [], d = {function}")
        source = decorated(f'import {{ d, seen }} from "./d.mjs"\n{before}', use)
        (tmp_path / "main.ts").write_text(source + "; console.log(new A().m(), seen)")
        return Sandbox(Policy.from_dict({"modules": {"roots": [tmp_path]}})).execute(tmp_path / "main.ts")

    return run


@pytest.mark.parametrize(
    "function",
    [
        LEGACY,
        "(target, key) => { seen.push(key) }",
        "(a, b, c) => {}",
        "(target, key) => { seen.push(key.length) }",
        "(a, b) => { seen.push(b) }",
        "(a, b) => { seen.push(JSON.stringify(b)) }",
        "(...all) => { seen[all[1]] = 1 }",
        "(...all) => { seen.push(all[1]) }",
    ],
)
def test_an_imported_legacy_decorator_asks_for_the_comment(importing, function):
    assert '"// @experimentalDecorators: true"' in importing(function).error.message
    assert importing(function, "// @experimentalDecorators: true").error is None


@pytest.mark.parametrize(
    "function",
    [
        STANDARD,
        "(m) => () => 'standard'",
        "(m, c) => () => c.name && 'standard'",
        "(m, c) => (seen.push(c), () => 'standard')",
        "(m, name) => () => name.kind && 'standard'",
        "(...all) => (seen.push(all.length), () => 'standard')",
        "(a, b, c) => typeof b === 'object' ? () => 'standard' : c",
        "(a, b, c) => ((given) => given.kind)(b) ? () => 'standard' : c",
    ],
)
def test_an_imported_standard_decorator_runs(importing, function):
    assert importing(function).stdout.startswith("standard")


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("(target, key, descriptor) => { seen.push(descriptor ?? target.name) }", "[ 'B' ]"),
        ("(target, key) => { seen.push(key ?? target.name) }", "[ 'B' ]"),
        ("(...all) => { seen.push(all[1]) }", "kind: 'class'"),
    ],
)
def test_an_imported_decorator_of_either_kind_works_on_a_class(importing, function, expected):
    result = importing(function, "@d class B {}", "(() => {})")
    assert (result.error, expected in result.stdout) == (None, True)


def test_a_property_may_be_called_function():
    source = "class A { @d() x = 1 }\nfunction d() { const o = { function: 1 }; return e }\n"
    assert is_legacy("function e(target, key) {}\n" + source)


def test_an_imported_decorator_in_a_legacy_file(importing):
    before = "class Symbol {}; function own(target, key) {}"
    assert importing(LEGACY, before, "own @d").stdout.startswith("legacy")
    assert "seems to be a standard one" in importing(STANDARD, before, "own @d").error.message


@pytest.mark.parametrize(
    "decorator",
    [
        "function d(target: object, key: string, descriptor: PropertyDescriptor) {}",
        "function d(value: Function) {}\n" + "function get(target: object, key: string) {}",
        "function d(value: Function, about: DecoratorContext) {}\n`\n// @experimentalDecorators\n`",
    ],
)
def test_the_type_checker_assumes_the_same_kind(decorator):
    assert Sandbox().check(decorated(decorator)) == []

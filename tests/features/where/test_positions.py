"""After a time, CPU or memory limit, the error says where the snippet was.

In each snippet, the lines that may be named end in `//!`. A stale frame would name another.
"""

import random

import pytest
from support.deadlines import lengthen_until_started

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.gates.basics import thrown

STARTED = "console.log(process.cpuUsage().user / 1000);"
BEFORE = f"{STARTED}\nconst never = Math.random() > 1;\nlet n = 0;\n"


def limited(roots=(), **limits):
    return Sandbox(Policy.from_dict({"limits": limits, "modules": {"roots": [*map(str, roots)]}}))


def marked_lines(source):
    return [number for number, line in enumerate(source.split("\n"), 1) if line.endswith("//!")]


def spin(source, language="js", **options):
    """The limit is on CPU time, which a busy machine does not use up before the loop is reached."""
    limited().execute(source.replace(STARTED, "process.exit();"), language=language, **options)  # to load all
    result = lengthen_until_started(
        lambda cpu: limited(cpu=cpu).execute(source, language=language, **options),
        lambda result: result.stdout and result.usage.cpu_ms > float(result.stdout.split()[0]) + 25,
    )
    assert (result.outcome, result.exit_code, result.error.code) == ("timed_out", 124, "ERR_CPU_LIMIT")
    return result.error


def exhaust(source, language="js"):
    result = limited(memory="4MiB").execute(source, language=language)
    assert (result.outcome, result.exit_code, result.error.code) == (
        "limit_exceeded",
        137,
        "ERR_MEMORY_LIMIT",
    )
    return result.error


def callers(error):
    return [line.removeprefix("at ").rpartition(" (")[0] for line in error.stack.split("\n")]


LONG_BODY = "n ^= 1; " * 40
HUGE_BODY = "n ^= 1; " * 6000

SPINS = {
    "while": "while (true) {} //!",
    "for": "for (;;); //!",
    "do": "do {} while (true); //!",
    "do with a test": "do { n ^= 1 } while (n < 2); //!",
    "do with a negated test": "do { n ^= 1 } while (!(n > 2)); //!",
    "do with a long body": f"do {{ {LONG_BODY} }} while (n < 2); //!",
    "a long body": f"while (n < 2) {{ {LONG_BODY} }} //!",
    "a huge body": f"while (n < 2) {{ {HUGE_BODY} }} //!",
    "a counter": "(() => {\nMath.abs(1);\nfor (let i = 0; i < 2e9; i++) {} //!\n})()",
    "a var counter": "(() => {\nMath.abs(1);\nfor (var i = 0; i < 2e9; i++); //!\n})()",
    "an assignment": "(() => {\nlet a = Math.abs(1);\nfor (;;) a = a ^ 1; //!\n})()",
    "a comparison": "(() => {\nlet a = Math.abs(1);\nfor (;;) if (a < 0) //!\nMath.abs(2);\n})()",
    "continue": "a: for (;;) { for (;;) continue a; } //!",
    "finally": "for (;;) try { continue } finally { n ^= 1 } //!",
    "catch": "for (;;) try { throw 1 } catch {} //!",
    "switch": "for (;;) switch (n) { case 0: continue; //!\ncase 1: Math.abs(1) }",
    "after a loop that ended": "for (let i = 0; i < 9; i++) Math.abs(i);\nwhile (true) {} //!",
    "after a branch not taken": "if (never) {\nMath.abs(1);\n}\nwhile (true) {} //!",
    "around a branch not taken": "while (true) { let a; if (never) { //!\nMath.abs(() => a);\n}\n}",
    "for-of": "for (const a of { [Symbol.iterator]: () => ({ next: Object }) }) if (never) //!\nMath.abs(1);",
    "for-in": "for (;;) for (const key in [1, 2]) if (never) //!\nMath.abs(1);",
    "recursion": "const f = (k) => k < 2 ? k : f(k - 1) + f(k - 2); //!\nf(99);",
    "a regex": "const text = 'a'.repeat(50) + '!';\n/^(a+)+$/.test(text); //!",
    "a built-in": "const sparse = { length: 2 ** 50 };\nArray.prototype.indexOf.call(sparse, 1); //!",
    "sort": "const list = Array(999).fill('a');\nfor (;;) list.sort(); //!",
    "JSON": "const list = Array(999).fill({});\nfor (;;) JSON.parse(JSON.stringify(list)); //!",
    "repeat": "for (;;) 'ab'.repeat(1e5); //!",
    "a BigInt": "const base = 3n;\nfor (;;) base ** 99999n; //!",
    "a getter": "const o = { get a() {\nfor (;;); //!\n} };\no.a;",
    "a proxy": "1 in new Proxy({}, { has() {\nfor (;;); //!\n} });",
    "a callback": "[2, 1].sort(() => {\nfor (;;); //!\n});",
    "a generator": "function* g() {\nyield 1;\nfor (;;); //!\n}\n[...g()];",
    "an async function": "async function f() {\nawait 1;\nfor (;;); //!\n}\nawait f();",
    "a timer": "setTimeout(() => {\nfor (;;); //!\n});",
    "a static block": "class A { static {\nfor (;;); //!\n} }",
    "eval": "eval('\\n\\n\\n\\n\\n\\nfor (;;);'); //!",
    "Function": "const f = Function('for (;;);');\nf(); //!",
    "Node's library": "const { inspect } = process.getBuiltinModule('util');\nfor (;;) inspect([[{}]]); //!",
    "an op": "for (;;) performance.now(); //!",
    "text that is not ASCII": "'é😀\u00a0';\nwhile (true) {} //!",
}


@pytest.mark.parametrize("name", SPINS)
def test_a_time_limit_names_the_line_that_was_running(name):
    source = f"{BEFORE}{SPINS[name]}\nconsole.log('after');"
    error = spin(source)
    assert error.line in marked_lines(source), error.stack


@pytest.mark.parametrize("name", ["while", "for-of", "a generator", "an async function", "a regex"])
def test_typescript_is_placed_as_written(name):
    source = f"interface A {{\n  a: 1\n}}\n\n\nenum B {{ C }}\n{BEFORE}{SPINS[name]}\n"
    assert spin(source, "ts").line in marked_lines(source)


@pytest.mark.parametrize(
    "loop",
    [
        "while (true) await null; //!",
        "const f = async () => 1; //!\nwhile (true) await f(); //!",
        "async function* g() { for (;;) yield 1 } //!\nfor await (const a of g()); //!",
        "const f = () => { Promise.resolve().then(f) }; //!\nf();",
    ],
)
def test_a_loop_of_promises_is_found_between_its_turns(loop):
    source = f"{BEFORE}await 1;\n{loop}"
    lines = [spin(source).line for _ in range(4)]
    assert set(lines) <= {*marked_lines(source), None}
    assert lines.count(None) < 3


GROWTHS = {
    "one allocation": "new ArrayBuffer(1e9); //!",
    "one string": "const text = 'x'.repeat(1e8); //!",
    "push": "const list = [];\nfor (;;)\nlist.push(1); //!",
    "an index": "const list = [];\nfor (;;)\nlist[n++] = 1; //!",
    "objects": "let list;\nfor (;;) {\nMath.abs(1);\nlist = { list }; //!\n}",
    "arrays": "let list;\nfor (;;) {\nMath.abs(1);\nlist = [list]; //!\n}",
    "a returned literal": "function f(a) {\nMath.abs(1);\nreturn [a]; //!\n}\nfor (let a; ; ) a = f(a);",
    "a declared literal": "for (let a; ; ) {\nMath.abs(1);\nconst b = {}; //!\nb.a = a; //!\na = b;\n}",
    "closures": "function f(a) {\nMath.abs(1);\nreturn () => a; //!\n}\nfor (let a; ; ) a = f(a);",
    **{
        f"{literal} after a branch not taken": f"const f = () => never ? Math.abs(1) :\n{literal}; //!\n"
        "const list = Array(1e5).fill(0);\nfor (;;) list[n++] = f();"
        for literal in ("[1]", "{}", "/a/", "() => 1")
    },
    "a Map": "const map = new Map();\nfor (;;)\nmap.set(n++, 1); //!",
    "spread": "let list = [1];\nfor (;;)\nlist = [...list, ...list]; //!",
    "a caught one": "try {\nnew ArrayBuffer(1e9); //!\n} catch {\nfor (;;);\n} finally {\nfor (;;);\n}",
    "the host's memory": "const kept = [];\n"
    "const { createBrotliCompress } = require('zlib');\nfor (;;)\nkept.push(createBrotliCompress()); //!",
}


@pytest.mark.parametrize("name", GROWTHS)
def test_a_memory_limit_names_the_line_that_asked(name):
    source = BEFORE + GROWTHS[name]
    error = exhaust(source)
    assert error.line in marked_lines(source), error.stack


def test_a_loop_among_random_statements_is_found():
    """Whatever comes before and after it, at any depth."""
    chance = random.Random(14)
    others = ["Math.abs(n);", "if (never) Math.abs(n);", "for (const a of [1]) n++;", "n = [{}].length;", ""]
    nests = [
        ("{", "}"),
        ("if (!never) {", "} else Math.abs(1);"),
        ("try {", "} finally { Math.abs(1) }"),
        ("for (const a of [1]) {", "}"),
        ("switch (1) { case 1:", "}"),
        ("[1].map(() => {", "});"),
        ("(function* () {", "})().next();"),
        ("new (class { constructor() {", "} });"),
    ]
    for _ in range(12):
        lines = [
            SPINS[chance.choice(["while", "for", "do", "do with a test", "continue"])].replace("n < 2", "1")
        ]
        for start, end in chance.choices(nests, k=3):
            lines = [start, *chance.choices(others, k=2), *lines, chance.choice(others), end]
        source = BEFORE + "\n".join(lines)
        assert [spin(source).line] == marked_lines(source), source


def test_the_error_has_the_position_frame_and_stack():
    source = "class Café {\n  constructor() { grow() }\n}\nconst grow = () => ['😀', new ArrayBuffer(1e9)];"
    error = exhaust(f"{source}\nnew Café();")
    assert error.message == "The run passed its memory limit of 4MiB (limits.memory)"
    assert (error.name, error.file, error.line, error.column) == ("Error", "snippet.js", 4, 27)
    assert "> 4 | const grow" in error.frame
    assert error.stack == "at grow (snippet.js:4:27)\nat new Café (snippet.js:2:19)\nat snippet.js:5:1"


def test_a_deep_stack_is_cut_at_its_outer_end():
    error = exhaust("const f = (k) => k ? [f(k - 1)] : g();\nconst g = () => new ArrayBuffer(1e9);\nf(5000)")
    assert callers(error) == ["g", *["f"] * 29]


def test_the_snippet_gets_no_further_turn():
    source = """
        const tell = () => console.log("went on");
        Error.prepareStackTrace = tell;
        Error.stackTraceLimit = 0;
        process.on("exit", tell);
        function f() { try { new ArrayBuffer(1e9) } finally { tell() } }
        Object.defineProperty(f, "name", { get: tell });
        f();
    """
    result = limited(memory="4MiB").execute(source, language="js")
    assert (result.stdout, result.error.line) == ("", 6)


@pytest.mark.parametrize(
    "name", ["'😀'.repeat(1e4)", "'\\ud800'", "'a'.repeat(600) + 'b'.repeat(600)", "7", "'a\\0'"]
)
def test_any_name_of_a_function_will_do(name):
    error = exhaust(
        f"const f = () => new ArrayBuffer(1e9);\nObject.defineProperty(f, 'name', {{ value: {name} }})()"
    )
    assert error.line == 1
    assert len(error.stack) < 300


def test_the_transpilers_own_helpers_are_left_out():
    source = "const keep = () => {};\nclass A { @keep accessor a = 1 }\nconst made = new A();"
    for _ in range(3):
        assert spin(f"{source} {STARTED}\nfor (;;) made.a ^= 1;", "ts").stack.startswith("at snippet.ts:4:")


def test_the_first_line_is_not_taken_for_a_helper():
    assert exhaust("new ArrayBuffer(1e9);\nclass A { @keep a() {} }", "ts").stack == "at snippet.ts:1:1"


@pytest.mark.parametrize("member", ["@three a() {}", "a(@three b) {}"])
def test_an_error_in_a_helper_is_placed_at_its_caller(member):
    error = limited().execute(f"const three = 3;\nclass A {{ {member} }}").error
    assert (error.name, error.line) == ("TypeError", 2)
    assert ":1:1" not in error.stack


def test_an_error_is_not_placed_at_a_literal_beside_it():
    error = limited().execute("let a;\na.b =\n[{}, () => 1, /c/];", language="js").error
    assert error.stack == "at snippet.js:2:3"


def test_a_loop_at_the_very_start_is_named():
    result = lengthen_until_started(
        lambda cpu: limited(cpu=cpu).evaluate("for (;;);"), lambda result: result.error.stack
    )
    assert result.error.stack == "at snippet.ts:1:1"


def test_an_imported_file_is_named(tmp_path):
    (tmp_path / "grow.ts").write_text("type A = 1;\n\nexport const grow = () => new ArrayBuffer(1e9);")
    (tmp_path / "main.ts").write_text("import { grow } from './grow.ts';\ngrow();")
    error = limited([tmp_path], memory="4MiB").execute(tmp_path / "main.ts").error
    assert error.file.endswith("grow.ts")
    assert (error.line, callers(error)) == (3, ["grow", ""])


def test_the_position_is_where_a_package_was_called(tmp_path):
    (package := tmp_path / "node_modules/grow").mkdir(parents=True)
    (package / "index.js").write_text("exports.grow = function grow() { new ArrayBuffer(1e9) }")
    (tmp_path / "main.cjs").write_text("const { grow } = require('grow');\ngrow();")
    error = limited([tmp_path], memory="4MiB").execute(tmp_path / "main.cjs").error
    assert error.file.endswith("main.cjs")
    assert error.line == 2
    assert error.stack.split("\n")[0].endswith("node_modules/grow/index.js:1:34)")


def test_a_session_names_the_call_that_holds_the_function():
    with limited(memory="4MiB").session() as session:
        session.execute("type A = 1\nfunction grow() { new ArrayBuffer(1e9) }")
        error = session.execute("\n\ngrow()").error
    assert error.stack == "at grow (call-1.ts:2:19)\nat call-2.ts:3:1"


def test_a_blocking_call_is_named():
    source = "const cell = new Int32Array(new SharedArrayBuffer(4));\nAtomics.wait(cell, 0, 0);"
    result = lengthen_until_started(
        lambda timeout: limited(timeout=timeout).execute(source, language="js"),
        lambda result: result.error.line == 2,
    )
    assert (result.error.code, result.error.stack) == ("ERR_TIME_LIMIT", "at snippet.js:2:9")


def test_a_recycled_vm_holds_nothing_of_the_last_stop():
    sandbox = limited(memory="4MiB")
    stacks = set()
    for _ in range(4):
        stacks.add(sandbox.evaluate("new Error().stack", language="js").value)
        error = sandbox.execute("await 1;\nnew ArrayBuffer(1e9)", language="js").error
        assert error.stack == "at snippet.js:2:1"
    assert len(stacks) == 1


@pytest.mark.parametrize(("padding", "stack"), [("a", "at f (snippet.js:2:17)"), ("é", "at f (snippet.js)")])
def test_a_huge_file_gets_only_what_is_quick_to_find(padding, stack):
    source = f"// {padding}{'a' * 3_000_000}\nconst f = () => new ArrayBuffer(1e9);\nf()"
    error = limited().execute(source, language="js").error
    assert (error.stack.split("\n")[0], error.frame) == (stack, None)


def test_a_frame_that_there_is_no_time_to_place_has_only_its_file(monkeypatch):
    monkeypatch.setattr(thrown, "_PLACING_CPU_S", 0)
    error = exhaust("const f = () => new ArrayBuffer(1e9);\nf()", "ts")
    assert (error.line, error.stack) == (None, "at f (snippet.ts)\nat snippet.ts")


def test_other_limits_have_no_position():
    error = limited(output="1B").execute("console.log('too long')", language="js").error
    assert (error.code, error.line, error.stack) == ("ERR_OUTPUT_LIMIT", None, "")

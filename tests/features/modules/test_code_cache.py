"""The cache of compiled modules changes nothing but the time that an import takes."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from secure_exec_cli import Policy, Sandbox, execute
from secure_exec_cli.gates.modules import code_cache, precompiler

PADDING = "\n//" + "-" * (128 << 10)  # enough to be worth caching


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/secure-exec"


@pytest.fixture
def compiled(monkeypatch):
    """The product and the name of each file that is compiled for the cache."""
    seen = []

    def note(request, *rest):
        product, _, name, _ = request.split("\0", 3)
        seen.append((product, os.path.basename(name)))
        return precompiler.precompile(request, *rest)

    monkeypatch.setattr(code_cache, "precompile", note)
    return seen


def entries(cache):
    return sorted(cache.glob("module-*"))


def facts(result):
    return result.outcome, result.value, result.stdout, result.error, result.access


COMMONJS = r"""#!/usr/bin/env node
// é 😀
class Shape extends Array { #side = 2n ** 70n; static kind = "é"; area() { return `${this.#side}` } }
class Bare {}
function outer(a, { b = 1 } = {}, ...rest) { const inner = x => /(?<y>😀)\d/u.exec(x).groups.y; return inner }
const tag = strings => strings, strings = () => tag`a${1}\u{`;
function mapped(a) { arguments[0] = 5; return [a, eval("a + 1"), this === globalThis] }
async function* pairs() { with ({ n: -0 }) yield Object.is(n, -0) }
const caught = act => { try { act() } catch (error) { return error.stack.split("\n").slice(0, 3) } };
exports.value = [
  [Shape, Bare, outer, outer(), pairs, new Shape().area].map(each => [`${each}`, each.name, each.length]),
  new Shape().area(), outer()("😀1"), mapped(1), __filename, 1.5e300,
  strings() === strings(), Object.getOwnPropertyDescriptors(strings()), Object.isFrozen(strings().raw),
  caught(() => { "é😀"; Shape.missing.call() }), caught(() => exports.a.b()),
  caught(() => { late; let late }),
];
exports.named = 1;"""

MODULE = """
import data from "./data.json" with { type: "json" };
import { named } from "./lib.cjs";
export * from "./left.mjs"; export * from "./right.mjs"; export * as all from "./left.mjs";
export { named as "a name" };
export let count = await Promise.resolve(1);
export default function () {
  return [++count, data, import.meta.url, import.meta.resolve("./x"), new Error().stack];
}"""

CASES = {
    "CommonJS": {"main.cjs": "return require('./lib.cjs').value", "lib.cjs": COMMONJS + PADDING},
    "modules": {
        "main.mjs": """import * as lib from './lib.js';
            export default [lib.default(), `${lib.default}`, Object.keys(lib), lib.count]""",
        "lib.js": MODULE + PADDING,
        "lib.cjs": COMMONJS + PADDING,
        "data.json": "[1]",
        "left.mjs": "export { one as torn, one as same } from './both.mjs'" + PADDING,
        "right.mjs": "export { two as torn, one as same } from './both.mjs'" + PADDING,
        "both.mjs": "export const one = 1, two = 2" + PADDING,
    },
    "a code frame": {"main.mjs": "import './lib.js'", "lib.js": "\n'é'; null.x" + PADDING},
    "TypeScript": {
        "main.mjs": "import './lib.ts'",
        "lib.ts": f"type A = 1\nexport const a: A = (null as any).x('{'-' * (128 << 10)}')",
    },
    "a missing export": {"main.mjs": "import './a.mjs'", "a.mjs": "import { b } from './a.mjs'" + PADDING},
    "an attribute": {
        "main.mjs": "import './a.mjs'",
        "a.mjs": "import './a.mjs' with { type: 'css' }" + PADDING,
    },
    "a wait": {"main.cjs": "require('./a.mjs')", "a.mjs": "await 1" + PADDING},
    "a seed": {
        "main.cjs": "return require('./a')",
        "a.js": "module.exports = [Math.random(), Date.now()]" + PADDING,
    },
}


@pytest.mark.parametrize("name", CASES)
def test_a_run_is_the_same_with_no_cache_an_empty_one_and_a_full_one(project, monkeypatch, compiled, name):
    project.write(CASES[name])

    def run():
        compiled.clear()
        return facts(execute(project.folder / next(iter(CASES[name])), policy=project.policy(), seed=1))

    with monkeypatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", "not/absolute")
        parsed = run()
    assert (parsed[0] == "succeeded") == (name in ("CommonJS", "modules", "a seed")), parsed
    assert not compiled
    assert run() == parsed and compiled
    assert run() == parsed and not compiled


def test_a_syntax_error_is_reported_by_the_run(project, cache):
    error = project.run({"main.cjs": "require('./a')", "a.js": "\n  let let" + PADDING}).error
    assert (error.name, error.line, entries(cache)) == ("SyntaxError", 2, [])


def test_a_run_keeps_no_more_of_a_file_than_if_it_had_parsed_it(project):
    files = {f"{n}.js": f"(function () {{ exports.f = () => {n}; {PADDING}\n}})()" for n in range(20)}
    main = "for (let n = 0; n < 20; n++) require(`./${n}`); return `${require('./7').f}`"
    project.write(files)
    assert [project.run({"main.cjs": main}, memory="1536KiB").value for _ in range(2)] == ["() => 7"] * 2


def test_a_sessions_calls_share_it(project, compiled):
    project.write({"a.js": "export let n = 0; export const next = () => ++n" + PADDING})
    for _ in range(2):
        with Sandbox(project.policy()) as sandbox, sandbox.session() as session:
            session.evaluate("import { next } from './a.js'; next()")
            assert session.evaluate("[next(), `${next}`]").value == [2, "() => ++n"]
    assert compiled == [("bytecode", "a.js")]


def test_a_cached_module_is_the_candidates(project, cache):
    project.write({"a.js": "JSON.stringify = () => '3'" + PADDING})
    job = {"code": "require('./a'); const sum = 0", "test": "assert.equal(JSON.stringify(sum), '0')"}
    with Sandbox(project.policy()) as sandbox:
        assert [result.passed for result in sandbox.map([job] * 2, workers=1)] == [True, True]
    assert len(entries(cache)) == 1


def test_every_change_is_seen(project):
    """Each keeps the file's size and its times."""

    def value_after(files):
        project.write(files)
        for name in files:
            os.utime(project.folder / name, (1, 1))
        return project.run(
            {"main.mjs": "import * as p from 'p'; export default { ...p, default: 0, 'module.exports': 0 }"}
        ).value

    def exporting(name):
        return f"typeof exports === 'undefined' || (exports.{name} = 1)" + PADDING

    home, blank = "node_modules/p", {"default": 0, "module.exports": 0}
    assert value_after({f"{home}/index.js": exporting("a")}) == {**blank, "a": 1}
    assert value_after({f"{home}/index.js": exporting("b")}) == {**blank, "b": 1}
    assert value_after({f"{home}/package.json": {"type": "module"}}) == blank
    assert value_after({f"{home}/package.json": {"main": "new.js"}, f"{home}/new.js": exporting("c")}) == {
        **blank,
        "c": 1,
    }
    (project.folder / home / "new.js").unlink()
    assert value_after({}) == {**blank, "b": 1}
    project.link(f"{home}/new.js", "other.js")
    assert value_after({f"{home}/other.js": exporting("d")}) == {**blank, "d": 1}


ONE = {"main.cjs": "return require('./a')", "a.js": "module.exports = 'private text'" + PADDING}
DAMAGES = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[:-1],
    "one bit": lambda content: content[:40] + bytes([content[40] ^ 1]) + content[41:],
    "a few bytes": lambda content: b"1234",
}


@pytest.mark.parametrize("name", DAMAGES)
def test_a_damaged_entry_is_made_again(project, cache, compiled, name):
    project.run(ONE)
    (entry,) = entries(cache)
    entry.write_bytes(DAMAGES[name](entry.read_bytes()))
    assert [project.run(ONE).value for _ in range(2)] == ["private text"] * 2
    assert len(compiled) == 2


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_an_entry_that_is_no_file_only_costs_time(project, cache, make):
    project.run(ONE)
    (entry,) = entries(cache)
    entry.unlink()
    make(entry)
    assert project.run(ONE).value == "private text"


def test_an_entry_cannot_stand_for_another(project, cache):
    project.run(ONE)
    (first,) = entries(cache)
    other = {**ONE, "a.js": "module.exports = 2" + PADDING}
    project.run(other)
    (second,) = set(entries(cache)) - {first}
    second.write_bytes(first.read_bytes())
    assert project.run(other).value == 2


def test_runs_may_fill_it_at_once(project, cache):
    project.write(ONE)
    with Sandbox(project.policy()) as sandbox, ThreadPoolExecutor(4) as pool:
        results = list(pool.map(sandbox.execute, [project.folder / "main.cjs"] * 8))
    assert {result.value for result in results} == {"private text"}
    assert len(os.listdir(cache)) == 1


def test_a_snippet_cannot_spoil_what_it_imports_for_the_next_run(project, compiled):
    project.write({"a.js": "exports.tag = (s => s.raw[0])`real`" + PADDING})
    hostile = """
        String.prototype.slice = JSON.stringify = Array.prototype.push = () => 'spoiled';
        Object.defineProperty(Array.prototype, 'raw', { get: () => ['spoiled'] });
        import('./a.js').then(a => { a.default.tag = 'spoiled' })"""
    project.run({"main.cjs": hostile})
    assert project.run({"main.mjs": "export { tag as default } from './a.js'"}).value == "real"
    assert compiled == [("bytecode", "a.js"), ("exports", "a.js")]


def test_a_mount_can_neither_change_an_entry_nor_make_sense_of_one(project, cache):
    project.run(ONE)
    (entry,) = entries(cache)
    assert b"private text" not in entry.read_bytes() and entry.stat().st_mode & 0o777 == 0o600
    source = f"require('fs').writeFileSync('/cache/secure-exec/{entry.name}', '')"
    result = execute(source, policy=Policy().with_overrides(mount=[f"{cache.parent}:/cache:rw"]))
    assert result.error.code == "ERR_ACCESS_DENIED"


def test_the_gate_is_asked_on_a_hit_too(project):
    project.run(ONE)
    assert project.run(ONE, source="64KiB").error.code == "ERR_SOURCE_LIMIT"
    secret = {"from_file": "same-file", "hosts": ["a.test"]}
    (project.folder / "same-file").hardlink_to(project.folder / "a.js")
    document = {"modules": {"roots": ["."]}, "network": {"allow": ["a.test"]}, "secrets": {"KEY": secret}}
    policy = Policy.from_dict(document, base=project.folder)
    assert "a secret" in execute(project.folder / "main.cjs", policy=policy, dry_run=True).error.message
    (project.folder / "a.js").rename(project.folder.parent / "a.js")
    project.link("a.js", "../a.js")
    assert project.run({"main.cjs": ONE["main.cjs"]}).error.code == "ERR_ACCESS_DENIED"


def test_what_is_not_cached(project, cache):
    written = f"require('fs').writeFileSync('w.js', {PADDING!r}); require('./w')"
    results = [
        project.run({"main.cjs": "require('./small')", "small.js": " " * 100_000}),
        project.run({"main.cjs": written}),
        project.run({"main.mjs": "import './a.mjs?1'", "a.mjs": PADDING}),
    ]
    project.write(ONE)
    results.append(execute(project.folder / "main.cjs", policy=project.policy(), dry_run=True))
    assert [result.error for result in results] == [None] * 4
    assert Sandbox(project.policy()).check(project.folder / "main.cjs") == []
    assert entries(cache) == []


def test_small_files_are_cached_only_among_many(project, compiled):
    files = {f"{number}.js": " " * (4096 if number != 101 else 100) for number in range(103)}
    project.run({"main.cjs": "for (let i = 0; i < 103; i++) require(`./${i}`)", **files})
    assert compiled == [("bytecode", "100.js"), ("bytecode", "102.js")]


def test_a_small_import_does_not_load_the_cache(cli):
    cli.write("a.js", "")
    done = cli("eval", "require('./a')", "--modules", ".", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert b"modules.gate" in done.stderr and b"user_cache" not in done.stderr


@pytest.mark.parametrize(
    ("limits", "code"), [({"memory": "4MiB"}, "ERR_MEMORY_LIMIT"), ({"cpu": "100ms"}, "ERR_CPU_LIMIT")]
)
def test_compiling_is_under_the_runs_limits(project, cache, compiled, limits, code):
    slow = "".join(f"let a{n}=_=>a{n};" for n in range(30_000))
    assert project.run({"main.cjs": "require('./a')", "a.js": slow}, **limits).error.code == code
    assert compiled and entries(cache) == []


def test_filling_stops_after_a_tenth_of_the_time_limit(project, cache, monkeypatch):
    monkeypatch.setattr(code_cache, "time", SimpleNamespace(monotonic=itertools.count(step=2).__next__))
    files = {"main.cjs": "require('./a'); require('./b')", "a.js": PADDING, "b.js": PADDING}
    for count in (1, 2):
        assert project.run(files, timeout="20s").error is None
        assert len(entries(cache)) == count


def test_the_oldest_entries_make_room(project, cache, monkeypatch):
    monkeypatch.setattr(code_cache, "_MOST_STORED_BYTES", 20_000)
    for number in range(6):
        project.run({**ONE, "a.js": f"'{str(number) * 5000}'.length" + PADDING})
    assert len(entries(cache)) == 3

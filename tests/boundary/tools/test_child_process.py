"""Tools as a snippet meets them."""

import random
import shlex
import shutil
from pathlib import Path

import pytest
from support.deadlines import lengthen_until_started
from support.wasi import build_tool

from secure_exec_cli import Policy, PolicyError, Sandbox

HERE = Path(__file__).parent
PRELUDE = """
import cp from "node:child_process"; import fs from "node:fs";
import { once } from "node:events"; import { promisify } from "node:util";
import { text } from "node:stream/consumers";
const sync = (args, options) => cp.spawnSync("kit", args, { encoding: "utf8", ...options });
const later = promisify(cp.execFile);
"""


@pytest.fixture
def sandbox():
    kit = build_tool((HERE / "kit.c").read_text())
    return lambda **sections: Sandbox(Policy.from_dict({"tools": {"kit": {"wasm": kit}}, **sections}))


@pytest.fixture
def run(sandbox):
    return lambda code, **sections: sandbox(**sections).evaluate(PRELUDE + code)


CASES = {
    "NUL": ('try { sync(["args", "a\\0"]) } catch (error) { error.code }', "ERR_INVALID_ARG_VALUE"),
    "PWD": ('sync(["env", "PWD"], { cwd: "/tmp", env: { PWD: "/stale" } }).stdout', "/tmp"),
    "stdin": ('sync(["cat"], { input: "é".repeat(300000) }).stdout === "é".repeat(300000)', True),
    "exit code": (
        'const r = sync(["exit", "3"]); [r.status, r.signal, r.output]',
        [3, None, [None, "", "bye"]],
    ),
    "failure": (
        'await later("kit", ["exit", "3"]).catch((e) => [e.code, e.message])',
        [3, "Command failed: kit exit 3\nbye"],
    ),
    "env": (
        'process.env.A = "1";'
        ' [{}, { env: { A: "b=c" } }, { env: {} }].map((o) => sync(["env", "A"], o).stdout)',
        ["1", "b=c", "unset"],
    ),
    "files": ('sync(["save", "/tmp/a"], { input: "x" }); fs.readFileSync("/tmp/a", "utf8")', "x"),
    "cwd": ('fs.writeFileSync("/tmp/a", "x"); sync(["cat", "a"], { cwd: "/tmp" }).stdout', "x"),
    "missing cwd": ('sync(["cat"], { cwd: "/tmp/no" }).error.message', "spawnSync kit ENOENT"),
    "descriptors": (
        'fs.writeFileSync("a", "x"); sync(["cat"], { stdio: [fs.openSync("a"), fs.openSync("b", "w")] });'
        'fs.readFileSync("b", "utf8")',
        "x",
    ),
    "trap": (
        'const r = sync(["trap"]); [r.status, r.signal, /unreachable/.test(r.stderr)]',
        [None, "SIGABRT", True],
    ),
    "timeout": (
        '["spin", "sleep"].map((a) => sync([a], { timeout: 20 })).map((r) => r.error.code + r.signal)',
        ["ETIMEDOUTSIGTERM"] * 2,
    ),
    "async timeout": (
        'await later("kit", ["spin"], { timeout: 20 }).catch((e) => [e.killed, e.signal])',
        [True, "SIGTERM"],
    ),
    "abort": (
        'await later("kit", ["sleep"], { signal: AbortSignal.timeout(9) }).catch((e) => e.code)',
        "ABORT_ERR",
    ),
    "maxBuffer": (
        '[sync(["yes"], { maxBuffer: 9 }).error.code,'
        ' await later("kit", ["yes"], { maxBuffer: 9 }).catch((e) => e.code)]',
        ["ENOBUFS", "ERR_CHILD_PROCESS_STDIO_MAXBUFFER"],
    ),
    "dialogue": (
        'const c = cp.spawn("kit", ["cat"]), seen = [];'
        'for (const e of ["spawn", "exit", "close"]) c.on(e, (...a) => seen.push([e, ...a]));'
        'c.stdin.write("a"); seen.push(`${await once(c.stdout, "data")}`); c.stdin.end();'
        ' await once(c, "close"); seen',
        [["spawn"], "a", ["exit", 0, None], ["close", 0, None]],
    ),
    "pipeline": (
        'const a = cp.spawn("kit", ["cat"]), b = cp.spawn("kit", ["cat"], { stdio: [a.stdout] });'
        'a.stdin.end("x".repeat(3e6)); (await text(b.stdout)).length',
        3_000_000,
    ),
    "backpressure": (
        'const c = cp.spawn("kit", ["yes"]); await once(c.stdout, "readable");'
        "await new Promise((r) => setTimeout(r, 100)); const held = c.stdout.readableLength;"
        'c.stdout.destroy(); [held < 1e6, await once(c, "close")]',
        [True, [None, "SIGPIPE"]],
    ),
    "too many": (
        'const all = Array.from({ length: 33 }, () => cp.spawn("kit", ["cat"]));'
        'const [error] = await once(all.pop(), "error"); all.forEach((c) => c.kill()); error.code',
        "EAGAIN",
    ),
    "files from many at once": (
        "await Promise.all(Array.from({ length: 8 }, (_, i) => {"
        ' const p = later("kit", ["save", `/tmp/${i}`]); p.child.stdin.end("x".repeat(5e5)); return p }));'
        'fs.readdirSync("/tmp").map((name) => fs.statSync(`/tmp/${name}`).size)',
        [500_000] * 8,
    ),
    "left running": ('cp.spawn("kit", ["spin"], { stdio: "ignore" }).unref(); 1', 1),
    "fork": ('let code; try { cp.fork("x") } catch (e) { code = e.code } code', "ERR_UNSUPPORTED"),
}


@pytest.mark.parametrize(("code", "expected"), CASES.values(), ids=CASES)
def test_behaviour(run, code, expected):
    result = run(code, limits={"memory": "1GiB"})
    assert (result.error, result.value) == (None, expected)


@pytest.mark.parametrize("form", ["spawn", "spawnSync"])
def test_inherited_streams(sandbox, form):
    result = sandbox().execute(PRELUDE + f'cp.{form}("kit", ["cat"], {{ stdio: "inherit" }})', stdin=b"hello")
    assert (result.error, result.stdout) == (None, "hello")


@pytest.mark.parametrize("form", ["spawn", "spawnSync"])
@pytest.mark.parametrize(
    ("mode", "limits", "code"),
    [
        ("hog", {"memory": "32MiB"}, "ERR_MEMORY_LIMIT"),
        ("yes", {"output": "1KiB"}, "ERR_OUTPUT_LIMIT"),
    ],
)
def test_a_tool_shares_the_limits(run, form, mode, limits, code):
    assert run(f'cp.{form}("kit", ["{mode}"], {{ stdio: "inherit" }}); 1', limits=limits).error.code == code


@pytest.mark.parametrize("form", ["spawn", "spawnSync"])
@pytest.mark.parametrize(
    ("mode", "key", "code"), [("spin", "cpu", "ERR_CPU_LIMIT"), ("sleep", "timeout", "ERR_TIME_LIMIT")]
)
def test_a_tool_shares_the_time_limits(run, form, mode, key, code):
    start = f'cp.{form}("kit", ["{mode}", "started"], {{ stdio: "inherit" }}); 1'
    assert lengthen_until_started(lambda limit: run(start, limits={key: limit})).error.code == code


def test_other_programs_are_denied():
    result = Sandbox().evaluate(
        PRELUDE + '[cp.spawnSync("jq").error,'
        ' await later("/bin/true").catch((e) => e)].map((e) => [e.code, e.message])'
    )
    assert [code for code, _ in result.value] == ["ERR_ACCESS_DENIED"] * 2
    assert "[tools.jq]" in result.value[0][1]
    assert [(each.kind, each.target, each.allowed) for each in result.access] == [
        ("tool", "jq", False),
        ("tool", "/bin/true", False),
    ]


def test_exec_splits_quoted_words(run):
    rng = random.Random(7)
    words = ["".join(rng.choices("a '\"\\$*|\n#é", k=rng.randrange(6))) for _ in range(200)]
    command = shlex.join(["kit", "args", *words]) + r' a\ b "c\"\d"e'
    assert run(f"String(cp.execSync({command!r}))").value == "".join(
        f"[{w}]" for w in [*words, "a b", 'c"\\de']
    )


@pytest.mark.parametrize(
    "command", ["kit | kit", "kit > a", "kit $A", 'kit "$(a)"', "kit *", "A=1 kit", "kit 'a", "cd a"]
)
def test_exec_refuses_what_needs_a_shell(command):
    assert Sandbox().evaluate(PRELUDE + f"cp.execSync({command!r})").error.code == "ERR_UNSUPPORTED"


def test_a_module_cannot_be_overwritten(tmp_path):
    (tmp_path / "kit.wasm").write_bytes(b"not a module")
    grants = {"tools": {"kit": {"wasm": "kit.wasm"}}, "mounts": [{"host": ".", "guest": "/m", "write": True}]}
    sandbox = Sandbox(Policy.from_dict(grants, base=tmp_path))
    assert sandbox.evaluate(PRELUDE + 'fs.writeFileSync("/m/kit.wasm", "")').error.code == "ERR_ACCESS_DENIED"
    assert "[tools.kit] cannot be loaded" in sandbox.evaluate(PRELUDE + "sync([]).error.message").value


@pytest.mark.parametrize(
    "tools", [{"a/b": {"wasm": __file__}}, {"a": {}}, {"a": "x"}, {"a": {"wasm": "missing"}}]
)
def test_bad_entries(tools):
    with pytest.raises(PolicyError, match="tools"):
        Policy.from_dict({"tools": tools})


def test_a_dry_run(cli):
    shutil.copy(build_tool((HERE / "kit.c").read_text()), cli.folder / "kit.wasm")
    cli.write("out/kept", "")
    tools = '[tools.kit]\nwasm = "kit.wasm"\n[tools.unused]\nwasm = "kit.wasm"\n'
    cli.write("p.toml", tools + '[[mounts]]\nhost = "out"\nguest = "/out"\nwrite = true\n')
    code = 'sync(["save", "/out/a"], { input: "x" });'
    code += ' console.log(sync(["cat", "/out/a"]).stdout, cp.spawnSync("jq").status)'
    done = cli(
        "run",
        cli.write("a.mjs", PRELUDE + code),
        "--policy",
        "p.toml",
        "--dry-run",
        "--suggest-policy",
        "s.toml",
    )
    assert b"x 0\n" in done.stdout + done.stderr
    assert not (cli.folder / "out/a").exists()
    assert [tool.name for tool in Policy.load(cli.folder / "s.toml").tools] == ["kit"]
    assert "# [tools.jq]" in (cli.folder / "s.toml").read_text()


def test_the_example(cli):
    shutil.copytree(HERE.parents[2] / "examples/tool", cli.folder, dirs_exist_ok=True)
    shutil.copy(build_tool((cli.folder / "lines.c").read_text()), cli.folder / "lines.wasm")
    done = cli("run", "count.ts", "--policy", "policy.toml")
    assert (done.returncode, done.stdout) == (0, b"stdin: 2\nfile: 3\nwc: ERR_ACCESS_DENIED\n")


def test_a_session_kills_tools_between_calls(sandbox):
    with sandbox().session() as session:
        session.evaluate(PRELUDE + 'const old = cp.spawn("kit", ["spin"], { stdio: "ignore" }); old.unref()')
        code = 'const next = later("kit", ["args", "a"]); [old.kill(), (await next).stdout]'
        assert session.evaluate(code).value == [False, "[a]"]


@pytest.mark.parametrize(("options", "names"), [("{}", ["A", "B"]), ("{ env: { A: process.env.A } }", ["A"])])
def test_the_variables_that_a_tool_is_given_are_in_the_access_list(run, options, names):
    result = run(f'sync(["env", "A"], {options}).stdout', env={"set": {"A": "a", "B": "b"}})
    assert (result.value, [entry.target for entry in result.access if entry.kind == "env"]) == ("a", names)


def test_a_dry_run_starts_a_granted_tool_and_pretends_for_any_other(sandbox):
    code = 'const other = cp.spawnSync("git"); [sync(["args", "a"]).stdout, other.status]'
    result = sandbox().evaluate(PRELUDE + code, dry_run=True)
    assert result.value == ["[a]", 0]
    assert [(entry.target, entry.allowed) for entry in result.access if entry.kind == "tool"] == [
        ("git", False),
        ("kit", True),
    ]

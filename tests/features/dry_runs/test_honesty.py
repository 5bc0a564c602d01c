"""A dry run knows where it fell short of a real one, and says so first."""

import json
import re
import tomllib
from pathlib import Path
from typing import Literal

import pytest

from secure_exec_cli import Policy, Sandbox, evaluate

SCRIPTS = Path(__file__).parent / "scripts"
API = "https://api.example.com"


def gaps(result):
    return [(gap.reason, gap.action, gap.target) for gap in result.gaps]


@pytest.mark.parametrize(
    ("script", "is_answered", "guessed", "last", "live_rules"),
    [
        ("flag-then-delete", False, ["/v1/status"], "GET /v1/status", ["/v1/status"]),
        ("flag-then-delete", True, [], "DELETE /v1/cache", ["/v1/cache", "/v1/status"]),
        ("list-then-act", False, ["/v1/issues"], "GET /v1/issues", ["/v1/issues"]),
        ("list-then-act", True, [], "PATCH /v1/issues/9", ["/v1/issues", "/v1/issues/*"]),
        ("login-then-fetch", False, ["/token"], "GET /users/undefined/repos", ["/token"]),
        ("login-then-fetch", True, [], "GET /users/42/repos", ["/token", "/users/42/repos"]),
    ],
)
def test_scripts_that_use_an_answer(cli, script, is_answered, guessed, last, live_rules):
    flags = ["--answers", SCRIPTS / "answers.toml"] * is_answered
    done = cli("run", SCRIPTS / f"{script}.mjs", "--suggest-policy", "new.toml", "--result-file", "r", *flags)
    result, text = json.loads((cli.folder / "r").read_text()), (cli.folder / "new.toml").read_text()
    assert (done.returncode, result["complete"]) == (3, is_answered)
    assert result["guessed"] == [API + path for path in guessed]
    assert "{action} {target}".format(**result["access"][-1]).replace(API, "") == last
    assert [rule["url"].removeprefix(API) for rule in tomllib.loads(text)["network"]["allow"]] == live_rules
    assert "undefined" not in text
    report = done.stderr.decode().partition("\nDry run")[2]
    assert report.startswith(": nothing" if is_answered else ", INCOMPLETE")
    assert ("--answers" in report) != is_answered


def test_relative_files_are_listed_and_the_suggested_mount_gives_them(cli):
    cli.write("config.json", '{"real":1}')
    script = SCRIPTS / "relative-files.mjs"
    done = cli("run", script, "--suggest-policy", "new.toml")
    assert done.returncode == 0
    assert re.search(r"(?s)INCOMPLETE.*--mount \.:/workspace:rw", report := done.stderr.decode())
    assert re.search(r"missing .* /workspace/config.json .*\nunsaved .* /workspace/report.json", report)
    cli.write("new.toml", re.sub(r"(?m)^# ", "", (cli.folder / "new.toml").read_text()))
    assert cli("run", script, "-p", "new.toml", "--dry-run", "--strict").returncode == 0
    assert not (cli.folder / "report.json").exists()
    assert cli("run", script, "-p", "new.toml").returncode == 0
    assert (cli.folder / "report.json").read_text() == '{"real":1}'


def test_the_report_says_how_to_get_past_an_unset_variable(cli):
    script = SCRIPTS / "required-variable.mjs"
    cure = re.search(r"--env API_TOKEN=\w+", cli("run", script, "--dry-run").stderr.decode())[0]
    assert f"{API}/v1/status" in cli("run", script, "--dry-run", *cure.split()).stderr.decode()


def test_a_url_that_the_source_spells_out_is_no_guess(cli):
    code = f"""const {{ id = 1 }} = await (await fetch("{API}/me")).json();
        await fetch(`{API}/users/${{id}}`); await fetch("{API}/done")"""
    cli("eval", code, "--suggest-policy", "new.toml")
    rules = tomllib.loads((cli.folder / "new.toml").read_text())["network"]["allow"]
    assert [rule["url"] for rule in rules] == [f"{API}/done", f"{API}/me"]


@pytest.mark.parametrize(
    ("use", "is_guess"),
    [
        ("", False),
        ("JSON.stringify(r)", False),
        ("await Promise.all([r]); r instanceof Response || fail()", False),
        *((f"r.{name}", True) for name in ("ok", "status", "headers", "url", "redirected", "clone()")),
        *((f"await r.{name}()", True) for name in ("json", "text", "bytes", "body.getReader().read")),
        ("const { status } = r", True),
        ("console.log(r)", True),
    ],
)
def test_what_counts_as_looking_at_a_response(use, is_guess):
    result = evaluate(f'const r = await fetch("{API}/a"); {use}; 1', dry_run=True)
    assert (result.value, result.guessed, result.complete) == (1, (f"{API}/a",) * is_guess, not is_guess)


def test_bodies_that_are_read_only_to_make_room_are_no_guess():
    result = evaluate(f"for (let i = 0; i < 90; i++) await fetch(`{API}/${{i}}`); 1", dry_run=True)
    assert (len(result.access), result.complete) == (90, True)


@pytest.mark.parametrize(("listener", "is_guess"), [("", False), (", (r) => r.resume()", True)])
def test_node_http_looks_if_it_listens(listener, is_guess):
    result = evaluate(f'void require("https").get("{API}/a"{listener})', dry_run=True)
    assert (result.outcome, result.guessed) == ("succeeded", (f"{API}/a",) * is_guess)


def an_object() -> dict[str, int]: ...
def a_list() -> list[int]: ...
def a_number() -> int: ...
def nothing() -> None: ...


@pytest.mark.parametrize(
    ("code", "value", "is_guess"),
    [
        ("void await host.an_object()", None, False),
        ("void await Promise.all([host.a_list()])", None, False),
        ("await host.nothing() ?? 5", 5, False),
        ("void await host.a_number()", None, True),
        ("(await host.an_object()).id ?? 5", 5, True),
        ("'id' in await host.an_object()", False, True),
        ("({ ...await host.an_object() })", {}, True),
        ("[...await host.a_list(), 1]", [1], True),
        ("structuredClone(await host.a_list())", [], True),
        ("require('util').inspect(await host.a_list())", "[]", True),
        ("await host.a_list()", [], True),
    ],
)
def test_what_counts_as_looking_at_a_functions_value(code, value, is_guess):
    functions = {"host": {each.__name__: each for each in (an_object, a_list, a_number, nothing)}}
    code = code.replace("require('util')", "(await import('node:util'))")
    result = Sandbox(functions=functions).evaluate(code, dry_run=True)
    assert (result.outcome, result.value) == ("succeeded", value)
    assert result.guessed == (result.access[0].target,) * is_guess


def maybe() -> dict[str, int] | None: ...
def untyped(id: int = 0): ...
def null_first() -> Literal[None, "a"]: ...


@pytest.mark.parametrize(
    ("code", "is_guess"),
    [
        ("if (!(await host.maybe())) await host.nothing()", True),
        ("if (await host.null_first()) await host.nothing()", True),
        ("const found =\n  await host.untyped()\nif (found === null) await host.nothing()", True),
        ("Array.isArray(await host.untyped())", True),
        ("const has = () => host.untyped(); if (await has());", True),
        ("await host.untyped().then((found) => found || host.nothing())", True),
        ("const [a] = await Promise.all([host.untyped()]); if (a);", True),
        ("await Promise.all([1].map(async (id) => (await host.untyped({ id })) || host.nothing()))", True),
        ("await host.maybe()", False),
        ("const a: string = '\U0001f600\xe9'.repeat(9); void host.untyped()", False),
        ("for (const id of [1, 2]) await host['untyped']({ id }).catch(() => {})", False),
        ("const { untyped } = host; await Promise.all([1, 2].map((id) => untyped({ id })))", False),
    ],
)
def test_a_value_of_unknown_kind_is_a_guess_unless_it_is_thrown_away(code, is_guess):
    functions = {"host": {each.__name__: each for each in (maybe, untyped, null_first, nothing)}}
    result = Sandbox(functions=functions).execute(code, dry_run=True)
    assert (result.outcome, result.guessed) == ("succeeded", (result.access[0].target,) * is_guess)


@pytest.mark.parametrize(
    ("code", "guessed"),
    [
        ("writeFileSync('/out/a', ''); fs.readdirSync('/out')", "/out"),
        ("writeFileSync('/elsewhere/a', ''); fs.readdirSync('/elsewhere')", "/elsewhere"),
        ("appendFileSync('/out/log', 'x'); fs.readFileSync('/out/log')", "/out/log"),
        ("readFileSync(fs.openSync('/out/db', 'r+'))", "/out/db"),
        ("readFileSync(fs.openSync('/out/db', 'a+'))", "/out/db"),
        ("renameSync('/out/a.json', '/out/b.json'); fs.readFileSync('/out/b.json')", "/out/b.json"),
        ("appendFileSync('/out/log', 'x')", None),
        ("appendFileSync('/out/a', 'x'); fs.writeFileSync('/out/a', ''); fs.readFileSync('/out/a')", None),
        ("readFileSync(fs.openSync('/out/db', 'w+'))", None),
    ],
)
def test_a_write_does_not_tell_what_else_an_absent_folder_holds(tmp_path, code, guessed):
    mount = {"host": str(tmp_path / "absent"), "guest": "/out", "write": True}
    policy = Policy.from_dict({"mounts": [mount]}, allow_missing=True)
    result = evaluate(f"const fs = require('fs'); fs.{code}; 1", policy=policy, dry_run=True)
    assert (result.value, result.guessed) == (1, (guessed,) if guessed else ())


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("writeFileSync('t', ''); fs.readFileSync('t'); fs.unlinkSync('t')", []),
        ("mkdirSync('a/b/c', { recursive: true }); fs.rmSync('a', { recursive: true })", []),
        ("writeFileSync('/tmp/t', ''); fs.existsSync('/tmp/u'); fs.readFileSync(__filename)", []),
        ("writeFileSync('t', ''); fs.renameSync('t', 'u')", [("unsaved", "write", "/workspace/u")]),
        ("mkdirSync('a'); fs.createWriteStream('a/f').end('x')", [("unsaved", "write", "/workspace/a/f")]),
        ("promises.readFile('in.csv').catch(() => {})", [("missing", "read", "/workspace/in.csv")]),
        ("promises.readdir('a/b').catch(() => {})", [("missing", "read", "/workspace/a/b")]),
        ("promises.writeFile('a/f', '').catch(() => {})", [("missing", "write", "/workspace/a/f")]),
        ("readdirSync('.')", [("missing", "read", "/workspace")]),
        ("existsSync('/data/in.csv')", [("missing", "read", "/data/in.csv")]),
        ("readFileSync('/data/in.csv')", [("guessed", "read", "/data/in.csv")]),
        ("writeFileSync('/out/f', ''); fs.readFileSync('/out/f')", []),
        ("constants; require('child_process').execSync('git status')", [("guessed", "run", "git")]),
    ],
)
def test_files_that_the_author_meant_to_be_real(code, expected):
    result = evaluate(f"const fs = require('fs'); fs.{code}; 1", dry_run=True)
    assert (result.value, gaps(result), result.complete) == (1, expected, not expected)


def test_what_follows_a_guess_is_marked():
    code = f"await fetch('{API}/a'); (await fetch('{API}/b')).ok; await fetch('{API}/c')"
    assert evaluate(code, dry_run=True).access_before_guess == 2


def test_a_real_run_has_no_gaps():
    result = evaluate("const fs = require('fs'); fs.existsSync('a'); fs.writeFileSync('b', '')")
    assert (result.gaps, result.access, "complete" in result.to_dict()) == ((), (), False)


@pytest.mark.parametrize(
    ("code", "exit_code"),
    [
        (f"void await fetch('{API}')", 0),
        (f"(await fetch('{API}')).ok", 4),
        ("(await fetch('https://denied.example')).ok", 3),
        ("throw 1", 4),
        ("process.exitCode = 4", 1),
    ],
)
def test_strict(cli, code, exit_code):
    done = cli("eval", code, "--dry-run", "--strict", "--json", "--allow-net", API)
    assert (done.returncode, json.loads(done.stdout)["exit_code"]) == (exit_code, exit_code)


@pytest.mark.parametrize(
    ("work", "printed"),
    [
        ("orders.list()", "orders is not defined"),
        ("for (const item of {}.items);", "is not iterable"),
        ("require('net').createServer()", "is not supported"),
        ("throw new Error('no orders today')", None),
    ],
)
@pytest.mark.parametrize("handler", ["console.error", "(error) => console.warn('Failed:', error.message)"])
def test_a_crash_that_is_caught_and_printed_is_an_early_stop(work, printed, handler):
    result = evaluate(f"(async () => {{ {work} }})().catch({handler})", dry_run=True)
    assert (result.exit_code, result.complete, bool(result.stderr)) == (0, printed is None, True)
    assert printed is None or printed in result.printed_error


def test_a_caught_crash_fails_strict(cli):
    done = cli("eval", "(async () => orders.list())().catch(console.error)", "--dry-run", "--strict")
    assert (done.returncode, b"stopped early (an error that it caught" in done.stderr) == (4, True)


def test_strict_alone_runs_nothing(cli):
    done = cli("eval", "1", "--strict")
    assert (done.returncode, done.stdout) == (2, b"")


def test_a_runner_that_lacks_the_folders_and_secrets(cli):
    policy = """network.allow = ["api.example.com"]
        secrets.KEY = { from_file = "absent.key", hosts = ["api.example.com"] }
        modules.roots = ["absent-modules"]
        tools.jq.wasm = "absent.wasm"
        mounts = [{ host = "in", guest = "/in" }, { host = "out", guest = "/out", write = true }]"""
    cli.write("p.toml", policy)
    writes = f"""const fs = require("fs"); fs.mkdirSync("/out/a", {{ recursive: true }});
        fs.writeFileSync("/out/a/f", "1"); fetch("{API}", {{ headers: {{ key: process.env.KEY }} }});"""
    assert cli("eval", writes, "-p", "p.toml", "--dry-run", "--strict").returncode == 0
    reads = writes + "fs.readFileSync('/in/a/b.json'); require('child_process').execSync('jq .')"
    result = json.loads(cli("eval", reads, "-p", "p.toml", "--dry-run", "--json").stdout)
    assert (result["exit_code"], result["guessed"]) == (0, ["/in/a/b.json", "jq"])
    assert "/in does not exist here" in result["notes"][0]
    assert (
        cli("eval", "require('fs').writeFileSync('/in/f', '')", "-p", "p.toml", "--dry-run").returncode == 3
    )
    assert cli("eval", "1", "-p", "p.toml").returncode == 2


def test_a_flood_of_gaps_is_cut():
    code = "for (let i = 0; i < 1100; i++) require('fs').existsSync(`/data/${i}`)"
    result = evaluate(code, policy=Policy(), dry_run=True)
    assert (len(result.gaps), result.access_truncated) == (1000, True)

import json
import random
import re
import tomllib

import pytest
from support.attempts import attempts_of

from secure_exec_cli import Policy, evaluate
from secure_exec_cli.advice.attempts import Attempts
from secure_exec_cli.advice.suggestion import write_suggestion
from secure_exec_cli.result import Access

HOSTILE = '\x1b[31m[bold]\n::error::x ##[error]"\\\u202e\n[network]'


def switched_on(text):
    return re.sub(r"(?m)^# ", "", text)


def listed(result):
    return [(entry.kind, entry.action, entry.target, entry.allowed) for entry in result.access]


def contents(folder):
    return {
        p: (p.lstat().st_mode, p.lstat().st_mtime_ns, p.is_file() and p.read_bytes())
        for p in folder.rglob("*")
    }


def mounting(folder, write=True, **more):
    return Policy.from_dict({"mounts": [{"host": str(folder), "guest": "/data", "write": write}], **more})


@pytest.mark.parametrize("write", [True, False])
def test_a_dry_run_changes_nothing_and_its_suggestion_runs_for_real(fence, tmp_path, write):
    api, other = fence.serve("api.example.com"), fence.serve("other.example.com", port=8080)
    data = tmp_path / "data"
    data.mkdir()
    policy = mounting(
        data, write, network={"allow": ["api.example.com", "unused.example.com"]}, limits={"timeout": "20.5s"}
    )
    code = """
        await (await fetch("http://api.example.com/echo", { method: "POST", body: "x" })).text();
        require("fs").writeFileSync("/data/out.txt", "done");
        (await fetch("http://other.example.com:8080/echo?q=1")).status
    """.replace('require("fs")', '(await import("node:fs"))')
    dry = evaluate(code, policy=policy, dry_run=True)
    assert (dry.exit_code, dry.value, dry.stopped_early) == (3, 200, False)
    assert listed(dry) == [
        ("net", "POST", "http://api.example.com/echo", True),
        ("file", "write", "/data/out.txt", write),
        ("net", "GET", "http://other.example.com:8080/echo?q=1", False),
    ]
    assert (fence.lookups, fence.connections, contents(data)) == ([], [], {})

    text = write_suggestion(policy, Attempts.of(dry.to_dict()), str(tmp_path), str(tmp_path))
    assert "unused" not in text
    suggested = Policy.from_dict(tomllib.loads(switched_on(text)), base=tmp_path)
    assert suggested.limits == policy.limits
    real = evaluate(code, policy=suggested)
    assert (real.exit_code, real.value, (data / "out.txt").read_text()) == (0, 200, "done")
    assert len(api.received) == len(other.received) == 1


@pytest.mark.parametrize("seed", range(12))
def test_the_overlay_answers_as_the_disk_does(tmp_path, seed):
    data = tmp_path / "data"
    (data / "d").mkdir(parents=True)
    (data / "a").write_text("one")
    (data / "d" / "a").write_text("two")
    pick = random.Random(seed).choice
    paths = ["/data/" + name for name in ("a", "b", "d", "d/a", "d/b", "b/a", "b/d")]
    calls = [
        "writeFileSync(P, 'new')", "appendFileSync(P, '+')", "readFileSync(P, 'utf8')", "readdirSync(P)",
        "mkdirSync(P, { recursive: true })", "rmSync(P, { recursive: true })", "renameSync(P, P)",
        "copyFileSync(P, P)", "truncateSync(P, 2)", "existsSync(P)", "fchmodSync(fs.openSync(P), 0o700)",
    ]  # fmt: skip
    steps = [re.sub(r"\bP\b", lambda _: repr(pick(paths)), pick(calls)) for _ in range(60)]
    code = f"""const fs = require("fs");
        [{", ".join(f"() => fs.{step}" for step in steps)}].map(f => {{
            try {{ return f() }} catch (e) {{ return e.code }} }})"""
    before = contents(data)
    dry = evaluate(code, policy=mounting(data), dry_run=True)
    assert contents(data) == before
    real = evaluate(code, policy=mounting(data))
    assert list(zip(steps, dry.value, strict=True)) == list(zip(steps, real.value, strict=True))
    assert listed(dry) == listed(real)


def test_what_the_host_trusts_is_denied_as_in_a_real_run(tmp_path):
    (tmp_path / "p.toml").write_text('[[mounts]]\nhost = "."\nguest = "/data"\nwrite = true\n')
    policy, code = Policy.load(tmp_path / "p.toml"), "require('fs').writeFileSync('/data/p.toml', '')"
    dry = evaluate(code, policy=policy, dry_run=True)
    assert (dry.outcome, dry.exit_code) == ("succeeded", 3)
    assert dry.access == evaluate(code, policy=policy).access


def test_paths_outside_every_mount_get_stand_ins():
    code = """const fs = require("fs");
        fs.mkdirSync("/out/a", { recursive: true });
        fs.writeFileSync("/tmp/x", "kept");
        fs.copyFileSync("/tmp/x", "/out/a/x");
        [...["/out/a/x", "/in/c.json", "/in/c"].map(p => fs.readFileSync(p, "utf8")),
         fs.readdirSync("/in"), fs.existsSync("/out/a/x"), fs.existsSync("/in/y")]"""
    result = evaluate(code, dry_run=True)
    assert (result.exit_code, result.value) == (3, ["kept", "{}", "", [], True, False])


@pytest.mark.parametrize(
    ("code", "exit_code", "stopped_early"),
    [
        ("process.env.DEBUG", 0, False),
        ("process.exit(3)", 1, True),
        ("process.exitCode = 3", 1, False),
        ("throw 1", 1, True),
        (
            "for (let i = 0; i < 1100; i++) process.env['V' + i]; require('fs').readFileSync('/in/a')",
            3,
            False,
        ),
    ],
)
def test_exit_codes(cli, code, exit_code, stopped_early):
    done = cli("eval", code, "--dry-run", "--json")
    document = json.loads(done.stdout)
    assert (done.returncode, document["exit_code"], done.stderr) == (exit_code, exit_code, b"")
    assert (document["dry_run"], document["stopped_early"]) == (True, stopped_early)


def test_a_snippets_text_stays_text(cli):
    code = "process.env[inputs.s]; require('fs').writeFileSync(`/${inputs.s}/f`, ''); process.exit()"
    done = cli("eval", code, "--input", f"s={json.dumps(HOSTILE)}", "--suggest-policy", "new.toml")
    report, text = done.stderr.decode(), (cli.folder / "new.toml").read_text()
    assert (done.returncode, done.stdout) == (3, b"")
    assert "DENIED" in report
    for shown in (report, text):
        assert "stopped early" in shown
        assert not re.search(r"[^\n -~]|(?m:^\s*::)|##\[", shown)
    assert tomllib.loads(text) == {"version": 1}
    assert [mount["guest"] for mount in tomllib.loads(switched_on(text))["mounts"]] == [f"/{HOSTILE}"]


def test_a_suggestion_overwrites_nothing(cli):
    done = cli("eval", "console.log(1)", "--suggest-policy", cli.write("old.toml", "mine"))
    assert (done.returncode, done.stdout, (cli.folder / "old.toml").read_text()) == (2, b"", "mine")
    assert b"never overwrites" in done.stderr


def test_risky_grants_are_switched_off(tmp_path):
    urls = ["https://a.example/v1/x*y", "http://127.0.0.1:81/", "http://10.0.0.7/s", "http://db.internal/"]
    attempts = [("net", "GET", url) for url in urls] + [("env", "read", "HOME"), ("module", "import", "zod")]
    attempts += [(kind, HOSTILE, HOSTILE) for kind in ("secret", "function", "tool")]
    access = [Access(kind=k, action=a, target=t, allowed=False, rule=None, count=1) for k, a, t in attempts]
    text = write_suggestion(Policy(), attempts_of(access), str(tmp_path), str(tmp_path))
    off, on = (Policy.from_dict(tomllib.loads(t), base=tmp_path) for t in (text, switched_on(text)))
    assert [rule.text for rule in off.network.allow] == ["http://127.0.0.1:81/", "https://a.example/v1/x%2Ay"]
    assert (off.module_roots, off.environment()) == ((), {})
    assert (len(on.network.allow), len(on.module_roots)) == (4, 1)
    assert "Warning" in text


def test_a_suggestion_keeps_a_secret_and_never_widens_it(fence, tmp_path):
    secrets = {"KEY": {"from_env": "NO_SUCH_VARIABLE", "hosts": ["a.example"]}}
    policy = Policy.from_dict({"secrets": secrets, "network": {"allow": ["a.example", "b.example"]}})
    code = """process.env.NO_SUCH_VARIABLE;
        for (const host of "ab")
            await fetch(`https://${host}.example`, { headers: { key: process.env.KEY } })"""
    dry = evaluate(code, policy=policy, dry_run=True)
    text = write_suggestion(policy, Attempts.of(dry.to_dict()), str(tmp_path), str(tmp_path))
    suggested = Policy.from_dict(tomllib.loads(switched_on(text)))
    assert (suggested.secrets, suggested.network) == (policy.secrets, policy.network)
    assert (dry.outcome, fence.lookups) == ("succeeded", [])


@pytest.mark.parametrize(("host", "is_kept"), [("/", True), ("data", False)])
def test_an_unused_secret_stays_if_a_mount_could_show_the_environment(tmp_path, host, is_kept):
    (tmp_path / "data").mkdir()
    policy = mounting(tmp_path / host, False, secrets={"KEY": {"from_env": "MADE_UP", "hosts": ["a.test"]}})
    dry = evaluate("require('fs').statSync('/data').size", policy=policy, dry_run=True)
    text = write_suggestion(policy, Attempts.of(dry.to_dict()), str(tmp_path), str(tmp_path))
    assert ("secrets" in tomllib.loads(text)) == is_kept

"""`[[tests]]`, `policy test`, and review where a policy's folders are absent."""

import json

import pytest
import tomli_w

from secure_exec_cli import Policy, PolicyError, Sandbox, policy_warnings, verify_policy

GRANTS = {
    "network": {
        "allow": ["https://api.example.com/users/*/repos", "b.example", "localhost:81"],
        "deny": ["127.0.0.0/8"],
    },
    "secrets": {"TOKEN": {"from_file": "data/token", "hosts": ["api.example.com", "b.example/v1"]}},
    "env": {"pass": ["SOME_REGION"]},
    "mounts": [
        {"host": "data", "guest": "/data"},
        {"host": ".", "guest": "/work", "write": True},
        {"host": "vendor", "guest": "/work/vendor"},
        {"host": ".", "guest": "/again", "write": True},
    ],
    "functions": {"orders": {"list": {"command": ["./list.sh"], "cwd": "data"}}},
    "mcp": {"tracker": {"command": ["no-such-server"], "tools": ["get_*"]}},
    "tools": {"jq": {"wasm": "jq.wasm"}},
}
ALLOWED = [
    *("GET https://api.example.com/users/7/repos?q=*", "PROPFIND https://b.example/v1 with TOKEN"),
    *("read /data/in.csv", "read /work/policy.toml", "write /work/new/deep/a b.txt", "write ./out.txt"),
    *("call orders.list", "call tracker.get_issue", "env SOME_REGION", "env TOKEN", "run jq"),
]
DENIED = [
    *("GET https://api.example.com/users/7/keys", "GET https://b.example/ with TOKEN"),
    *("GET http://b.example/v1 with TOKEN", "GET http://localhost:81/"),
    *("write /data/in.csv", "read /data/token", "read /work/data/token", "read /data/../etc/passwd"),
    *("write /work/policy.toml", "write /work/list.sh", "write /work/jq.wasm", "write /again/vendor/a/b"),
    *("call orders.refund", "call tracker.delete", "call other.list", "env HOME", "run sh"),
]


def write(cli, allow=(), deny=(), name="policy.toml", grants=GRANTS):
    return cli.write(name, tomli_w.dumps({**grants, "tests": [{"allow": list(allow), "deny": list(deny)}]}))


def test_the_verdicts_are_the_same_with_and_without_the_folders(cli):
    file = write(cli, ALLOWED, DENIED)
    absent = cli("policy", "test", file, "--json")
    for name in ("data/token", "data/in.csv", "vendor/a/b", "jq.wasm", "list.sh"):
        cli.write(name, "text")
    present = cli("policy", "test", file, "--json", env={"SOME_REGION": "eu"})
    report = json.loads(absent.stdout)
    assert [test["test"] for test in report["tests"] if not test["holds"]] == []
    assert (absent.returncode, report["ok"], len(report["tests"])) == (0, True, len(ALLOWED + DENIED))
    assert (present.stdout, present.stderr) == (absent.stdout, b"")
    assert absent.stderr.count(b"A real run needs it") == 4

    with Sandbox(Policy.load(cli.folder / file)) as sandbox:
        for action, path in (test.split(" ") for test in DENIED if test.startswith(("read", "write"))):
            call = f"readFileSync({path!r})" if action == "read" else f"writeFileSync({path!r}, '')"
            assert "is denied" in sandbox.evaluate(f"require('fs').{call}").error.message


def test_each_test_can_fail(cli):
    done = cli("policy", "test", file := write(cli, DENIED, ALLOWED))
    *failures, summary = done.stdout.decode().splitlines()
    assert (done.returncode, summary) == (1, f"policy.toml: 0 passed, {len(failures)} failed")
    assert len(failures) == len(verify_policy(cli.folder / file)) == len(ALLOWED + DENIED)
    assert (
        "FAIL policy.toml: env HOME should be allowed, but is denied. Nothing in [env] allows it." in failures
    )


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("GTE https://b.example/", "Did you mean GET"),
        ("get https://b.example/", "Did you mean GET"),
        ("READ /data", "Did you mean read"),
        ("wirte /data", "Did you mean write"),
        ("https://b.example/", "GET URL"),
        ("GET b.example/", "whole URL"),
        ("GET htps://b.example/", "whole URL"),
        ("GET https:/b.example/", "whole URL"),
        ("GET https://b..example/", "valid name"),
        ("GET https://me:pw@b.example/", "credentials"),
        ("GET https://b.example/ POST", "whole URL"),
        ("GET https://b.example/ with TOKNE", "no .secrets.TOKNE"),
        ("GET https://b.example/users/*", "real value"),
        ("CONNECT https://b.example/", "always refused"),
        ("GET,POST https://b.example/", "not an HTTP method"),
        ("read data/in.csv", "start with /"),
        ("read /data/token ", "expected one of"),
        ("read /data/to\u200bken", "expected one of"),
        ("call orders", "orders.refund"),
        ("call orders.list()", "name alone"),
        ("call tracker.delete_*", "real value"),
        ("env $HOME", "one variable"),
        ("run jq -r", "name alone"),
        ("env", "expected one of"),
    ],
)
def test_a_slip_under_deny_is_an_error(text, cure, tmp_path):
    with pytest.raises(PolicyError, match=cure):
        Policy.from_dict({**GRANTS, "tests": [{"deny": [text]}]}, base=tmp_path, allow_missing=True)


def test_a_name_that_looks_like_a_slip_gets_a_note(cli):
    slips = ["GET https://api.exmaple.com/", "write /dat/in.csv", "call orders.lsit", "env some_region"]
    done = cli("policy", "test", write(cli, deny=[*slips, *DENIED]))
    assert (done.returncode, done.stderr.count(b"Did you mean")) == (0, len(slips))


def test_a_bad_file_or_one_with_no_tests_fails_and_the_others_are_still_reported(cli):
    files = [
        cli.write("none.toml", ""),
        cli.write("empty.toml", "[[tests]]\ndeny = []"),
        "gone.toml",
        write(cli, ["env HOME"], name="fails.toml", grants={}),
        write(cli, deny=["env HOME"], name="holds.toml", grants={}),
    ]
    done = cli("policy", "test", *files, "--json")
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 2
    assert [(each["ok"], bool(each["error"])) for each in reports] == [
        *[(False, True)] * 3,
        (False, False),
        (True, False),
    ]
    with pytest.raises(PolicyError, match="has no tests"):
        verify_policy(Policy())


def test_the_tests_of_a_base_bind_what_extends_it(cli):
    write(cli, deny=["env HOME"], name="base.toml", grants={})
    done = cli("policy", "test", cli.write("job.toml", 'extends = "base.toml"\nenv.pass = ["HOME"]'))
    assert done.returncode == 1 and b"base.toml): env HOME should be denied" in done.stdout


def test_show_keeps_the_tests(cli):
    shown = cli("policy", "show", write(cli, ALLOWED, DENIED)).stdout
    assert cli("policy", "show", cli.write("shown.toml", shown)).stdout == shown
    assert b"read /etc/passwd" in shown


def test_strict_fails_on_a_warning_but_not_on_an_absent_folder(cli):
    quiet = cli.write("quiet.toml", '[[mounts]]\nhost = "gone"\nguest = "/data"')
    done = cli("policy", "show", quiet, "--strict")
    assert (done.returncode, done.stderr.count(b"gone does not exist")) == (0, 1)
    risky = cli.write("risky.toml", 'limits.requests = "none"')
    assert [cli("policy", "show", risky, *flags).returncode for flags in ((), ("--strict",))] == [0, 1]
    assert (policy_warnings(cli.folder / quiet), len(policy_warnings(cli.folder / risky))) == ([], 1)


def test_explain_answers_for_an_absent_folder(cli):
    file = write(cli, ALLOWED, grants={**GRANTS, "mounts": [{"host": "data", "guest": "/data"}]})
    targets = ["/data", "/data/a/b.csv", "/data/token", "/etc/passwd"]
    for flags, expected in (((), [True, True, False, False]), (("--write",), [False] * 4)):
        lines = cli("policy", "explain", file, *targets, *flags, "--json").stdout.splitlines()
        assert [json.loads(line)["allowed"] for line in lines] == expected

"""A WASI tool as the program of a run."""

import json
from pathlib import Path

import pytest
from support.deadlines import lengthen_until_started
from support.wasi import build_tool

from secure_exec_cli import Policy, Sandbox, execute


@pytest.fixture(scope="module")
def box():
    return build_tool(Path(__file__).with_name("box.c").read_text())


@pytest.fixture
def run(box, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/in.txt").write_text("mounted")

    def run(*args, policy="", **options):
        (tmp_path / "policy.toml").write_text(policy)
        return Sandbox(Policy.load(tmp_path / "policy.toml")).execute(box, args=args, **options)

    return run


def mount(guest="/data", write=False):
    return f'[[mounts]]\nhost = "data"\nguest = "{guest}"\nwrite = {json.dumps(write)}\n'


def test_the_command_streams_bytes_and_passes_arguments(cli, box):
    data = bytes(range(256)) * 1000
    done = cli("run", str(box), "--", "cat", input=data)
    assert (done.returncode, done.stdout, done.stderr) == (0, data, b"")
    assert cli("run", str(box), "--", "args", "é", "").stdout.decode() == "tool.wasm\nargs\né\n\n"


def test_bytes_are_known_by_their_magic(box):
    result = execute(box.read_bytes(), args=["args"])
    assert result.stdout == "tool.wasm\nargs\n"
    assert result.usage.peak_memory_bytes > 0


def test_it_gets_only_the_policys_variables(run, monkeypatch):
    monkeypatch.setenv("TOKEN", "the-real-value")
    assert run("env").stdout == ""
    policy = '[env]\nset = { A = "1" }\n[secrets.TOKEN]\nfrom_env = "TOKEN"\nhosts = ["api.example.com"]'
    result = run("env", policy=policy)
    found = dict(line.split("=", 1) for line in result.stdout.splitlines())
    assert [(entry.target, entry.rule) for entry in result.access] == [
        ("A", "env: A"),
        ("TOKEN", "secrets.TOKEN"),
    ]
    assert found.keys() == {"A", "TOKEN"}
    assert "the-real-value" not in found["TOKEN"]


def test_an_exit_code_is_the_runs(run):
    result = run("exit", "7")
    assert (result.outcome, result.exit_code, result.error.code) == ("failed", 7, "ERR_EXIT")
    assert run("exit", "0").outcome == "succeeded"


def test_a_trap_is_a_failure_that_names_it(run):
    result = run("trap")
    assert (result.outcome, result.exit_code) == ("failed", 1)
    assert "unreachable" in result.error.message


def test_a_truncated_module_is_a_failure_that_says_so(box):
    result = execute(box.read_bytes()[:300])
    assert (result.outcome, result.error.code) == ("failed", "ERR_SYNTAX")
    assert "truncated" in result.error.message


@pytest.mark.parametrize(
    ("args", "limit", "code"),
    [
        (["hog"], 'memory = "32MiB"', "ERR_MEMORY_LIMIT"),
        (["flood"], 'output = "10KiB"', "ERR_OUTPUT_LIMIT"),
        (["save", "x"], 'files = "1KiB"', "ERR_FILES_LIMIT"),
    ],
)
def test_limits_hold(run, args, limit, code):
    run("args")  # so that compiling is not what passes the limit
    assert run(*args, policy=f"[limits]\n{limit}", stdin=bytes(5000)).error.code == code


@pytest.mark.parametrize(
    ("sleep", "limits", "code"),
    [
        ([], 'timeout = "{}"\ncpu = "none"', "ERR_TIME_LIMIT"),
        ([], 'cpu = "{}"', "ERR_CPU_LIMIT"),
        (["1000"], 'timeout = "{}"\ncpu = "none"', "ERR_TIME_LIMIT"),
    ],
)
def test_time_limits_hold(run, sleep, limits, code):
    def attempt(limit):
        return run("started", *sleep, policy="[limits]\n" + limits.format(limit))

    assert lengthen_until_started(attempt).error.code == code


def test_files_behave_as_posix_says(run):
    result = run("files")
    assert (result.stderr, result.stdout) == ("", "Jello!")


@pytest.mark.parametrize("policy", ["", mount("/workspace", write=True)], ids=["scratch", "mount"])
def test_folders_have_true_inodes_and_their_own_rights(run, policy):
    result = run("folders", policy=policy)
    assert (result.outcome, result.stderr) == ("succeeded", "")


def test_bad_addresses_and_counts_are_errors_with_no_effect(run):
    result = run("bad-calls")
    assert (result.outcome, result.stderr, result.stdout) == ("succeeded", "", "")


@pytest.mark.parametrize(
    ("guest", "path"),
    [
        ("/data", "/data/in.txt"),
        ("/data", "../data/in.txt"),
        ("/srv/deep", "/srv/deep/in.txt"),
        ("/workspace", "in.txt"),
        ("/workspace", "./in.txt"),
        ("/workspace", "/workspace/in.txt"),
        ("/workspace/tmp", "tmp/in.txt"),
    ],
)
def test_absolute_and_relative_paths_reach_a_mount(run, guest, path):
    result = run("cat", path, policy=mount(guest))
    assert result.stdout == "mounted"
    assert (f"{guest}/in.txt", True) in [(entry.target, entry.allowed) for entry in result.access]


def test_dev_stdin_is_its_own(run):
    assert run("cat", "/dev/stdin", stdin="piped").stdout == "piped"


@pytest.mark.parametrize(("action", "path"), [("cat", "/elsewhere/file"), ("save", "/data/new")])
def test_a_denial_is_eacces_and_is_recorded(run, action, path):
    result = run(action, path, policy=mount())
    assert "Permission denied" in result.stderr
    assert [entry.target for entry in result.access if not entry.allowed] == [path]


@pytest.mark.parametrize("dry_run", [False, True])
def test_only_a_real_run_writes_to_a_mount(run, tmp_path, dry_run):
    result = run("save", "/data/in.txt", policy=mount(write=True), stdin="new", dry_run=dry_run)
    assert result.outcome == "succeeded"
    assert (tmp_path / "data/in.txt").read_text() == ("mounted" if dry_run else "new")


def test_a_seed_fixes_time_and_chance_and_jumps_over_sleeps(run):
    first, again, other = (run("sleep", "3600", seed=seed).stdout for seed in (1, 1, 2))
    assert first == again != other
    assert first.split()[0] == str(1_735_689_600 + 3600)
    assert run("sleep", "0").stdout != run("sleep", "0").stdout


def test_a_session_shares_its_files_with_a_tool(box):
    with Sandbox().session() as session:
        session.execute('require("fs").writeFileSync("a", "from the snippet")')
        assert session.execute(box, args=["cat", "a"]).stdout == "from the snippet"
        session.execute(box, args=["save", "b"], stdin="from the tool")
        assert session.evaluate('require("fs").readFileSync("b", "utf8")').value == "from the tool"


def test_a_batch_job_may_be_a_tool(box):
    [job] = Sandbox().map([{"id": "a", "file": box.name, "stdin": "piped"}], base=box.parent, workers=1)
    assert job.to_dict()["stdout"] == "piped"

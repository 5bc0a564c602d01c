"""`[runtime] isolation` and `--isolation` as a setting: how it is read, reviewed and written back."""

import itertools
import json
import pickle
import tomllib

import pytest
from support.terminal import Screen

from secure_exec_cli import Policy, PolicyError, diff_policies, policy_warnings
from secure_exec_cli.cli.invocation import PolicyFlags
from secure_exec_cli.cli.runner import load_policy

FROM_STRICTEST = ["process", None, "none"]


def toml_of(isolation):
    return "[runtime]\n" + (f'isolation = "{isolation}"\n' if isolation else "")


def policy_of(isolation):
    return Policy.from_dict(tomllib.loads(toml_of(isolation)))


@pytest.mark.parametrize("isolation", FROM_STRICTEST)
def test_a_file_and_an_override_give_the_same_value(isolation):
    policy = policy_of(isolation)
    assert policy.isolation == isolation
    assert policy == Policy().with_overrides(isolation=isolation) == pickle.loads(pickle.dumps(policy))
    assert [policy == policy_of(other) for other in FROM_STRICTEST].count(True) == 1
    assert policy.with_overrides(timeout="1s", env=["A=1"]).isolation == isolation


def test_the_last_that_is_set_wins(cli):
    for base, own, flag in itertools.product(FROM_STRICTEST, repeat=3):
        cli.write("base.toml", toml_of(base))
        cli.write("p.toml", 'extends = "base.toml"\n' + toml_of(own))
        flags = PolicyFlags(policy=str(cli.folder / "p.toml"), isolation=flag)
        assert load_policy(flags).isolation == (flag or own or base)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'runtime.isolation = "wasm"',
            'runtime.isolation: expected "process" or "none", got the string "wasm"',
        ),
        ("runtime.isolation = false", 'runtime.isolation: expected "process" or "none", got false'),
        ('runtime.isolation = ["none"]', 'runtime.isolation: expected "process" or "none", got a list'),
        ('runtime = "process"', "runtime: expected a table"),
        ('runtime.isolaton = "none"', "unknown key runtime.isolaton. Did you mean runtime.isolation?"),
        ('runtme.isolation = "none"', "unknown key runtme. Did you mean runtime?"),
        ('isolation = "none"', "Did you mean runtime.isolation? It belongs under [runtime]."),
        ('limits.isolation = "none"', "Did you mean runtime.isolation? It belongs under [runtime]."),
    ],
)
def test_a_mistake_in_a_file_is_named(text, message):
    with pytest.raises(PolicyError) as caught:
        Policy.from_dict(tomllib.loads(text))
    assert message in str(caught.value)


@pytest.mark.parametrize("wrong", ["", "None", False, ["none"]])
def test_a_wrong_override_is_refused(wrong):
    with pytest.raises(PolicyError, match='--isolation: expected "process" or "none", got'):
        Policy().with_overrides(isolation=wrong)


@pytest.mark.parametrize(
    "words", ["run a.js", "eval 1", "batch jobs.jsonl", "test", "check a.js", "repl", "mcp"]
)
def test_each_command_reads_the_flag(cli, words):
    cli.write("a.js", "1")
    cli.write("jobs.jsonl", '{"code": "1"}\n')
    with Screen(cli, *words.split(), "--isolation", "proces", env={}) as screen:  # repl needs a terminal
        assert screen.finish() == 2
    assert '--isolation: expected "process" or "none", got "proces"' in screen.text


def test_only_a_policy_with_the_section_imports_its_reader(cli):
    def imports(*flags):
        done = cli("eval", "1", *flags, env={"PYTHONVERBOSE": "1"})
        assert done.stdout == b"1\n"
        return done.stderr.decode()

    reader = "import 'secure_exec_cli.policy.load.sections.runtime'"
    assert "import 'secure_exec_cli.policy.load" not in imports("--isolation", "none")
    assert reader not in imports("--isolation", "none", "-p", cli.write("a.toml", 'limits.timeout = "20s"'))
    assert reader in imports("-p", cli.write("b.toml", toml_of("none")))


@pytest.mark.parametrize("isolation", FROM_STRICTEST)
def test_show(cli, isolation):
    file = cli.write("p.toml", toml_of(isolation))
    shown = cli("policy", "show", file, "--strict")
    document = json.loads(cli("policy", "show", file, "--json").stdout)
    assert document == tomllib.loads(shown.stdout.decode())
    assert Policy.from_dict(document) == policy_of(isolation)
    assert (b"# runtime.isolation is unset" in shown.stdout) == (isolation is None)
    is_risky = isolation == "none"
    assert shown.returncode == len(policy_warnings(policy_of(isolation))) == is_risky
    assert shown.stderr.startswith(b'warning: runtime.isolation: "none" removes') == is_risky


def test_each_step_towards_none_widens():
    for strict, loose in itertools.combinations(FROM_STRICTEST, 2):
        names = strict or "unset", loose or "unset"
        forth, back = (diff_policies(*map(policy_of, pair)) for pair in ((strict, loose), (loose, strict)))
        assert [change.detail for change in forth.widenings] == [" -> ".join(names)]
        assert [change.detail for change in back.narrowings] == [" -> ".join(reversed(names))]
        assert forth.narrowings == back.widenings == ()


def test_diff_exits_1_when_the_setting_is_dropped(cli):
    old, new = cli.write("old.toml", toml_of("process")), cli.write("new.toml", "")
    done = cli("policy", "diff", old, new)
    assert (done.returncode, cli("policy", "diff", new, old).returncode) == (1, 0)
    assert b"runtime.isolation: the VM is less confined: process -> unset" in done.stdout


@pytest.mark.parametrize(
    ("own", "flag"), [(None, None), ("process", None), ("none", None), ("process", "none")]
)
def test_a_suggestion_keeps_the_value_in_force(cli, own, flag):
    flags = ["-p", cli.write("p.toml", toml_of(own)), *(["--isolation", flag] if flag else [])]
    assert cli("eval", "1", *flags, "--suggest-policy", "new.toml").returncode == 0
    text = (cli.folder / "new.toml").read_text()
    assert Policy.from_dict(tomllib.loads(text)).isolation == (flag or own)
    assert ("## Warning: this removes" in text) == ((flag or own) == "none")

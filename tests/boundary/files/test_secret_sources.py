"""Where a secret comes from, and that no other grant reveals it."""

import os
import pickle

import pytest

from secure_exec_cli import Policy, PolicyError, evaluate
from secure_exec_cli.budget import Budget
from secure_exec_cli.gates.basics.vault import Vault
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext

VALUE = "made-up-7Hq2Lx"
FROM_ENV = {"from_env": "MADE_UP", "hosts": ["api.test"]}


def policy_of(secret, **sections):
    return Policy.from_dict({"secrets": {"TOKEN": secret}, **sections})


def from_file(path, **sections):
    return policy_of({"from_file": str(path), "hosts": ["api.test"]}, **sections)


@pytest.mark.parametrize(
    ("secret", "problem"),
    [
        (VALUE, "never holds the value"),
        ({"hosts": ["api.test"]}, "say where the value is"),
        ({"from_env": "A"}, "name the hosts"),
        ({**FROM_ENV, "from_file": "a"}, "not both"),
        ({**FROM_ENV, "from_env": VALUE}, "name of a variable"),
        ({**FROM_ENV, "hosts": ["http://api.test"]}, "can never match"),
        ({**FROM_ENV, "host": []}, "Did you mean secrets.TOKEN.hosts"),
    ],
)
def test_a_malformed_entry(secret, problem):
    with pytest.raises(PolicyError, match=problem) as caught:
        policy_of(secret)
    assert VALUE not in str(caught.value)


@pytest.mark.parametrize(
    "value", [None, "", f"{VALUE}\n", f" {VALUE}", f"{VALUE}é", VALUE * 2000], ids=range(6)
)
def test_an_unusable_value_stops_the_run_from_starting(monkeypatch, value):
    if value is not None:
        monkeypatch.setenv("MADE_UP", value)
    with pytest.raises(PolicyError, match="the variable MADE_UP") as caught:
        evaluate("1", policy=policy_of(FROM_ENV))
    assert VALUE not in str(caught.value)


def test_a_file_must_be_regular_and_loses_its_bom_and_newline(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for name in ("missing", "fifo"):
        with pytest.raises(PolicyError, match=f"the file .*/{name}"):
            evaluate("1", policy=from_file(tmp_path / name))
    (tmp_path / "key").write_bytes(f"\ufeff{VALUE}\r\n".encode())
    policy = from_file(tmp_path / "key")
    vault = Vault(RunContext(policy, Budget(policy.limits), IN_PROCESS, AccessLog()))
    vault.unlock()
    assert vault.values == {"TOKEN": VALUE}


def test_its_variable_cannot_be_passed_and_a_policy_never_holds_it(monkeypatch):
    monkeypatch.setenv("MADE_UP", VALUE)
    policy = policy_of(FROM_ENV)
    assert evaluate("process.env.MADE_UP ?? null", policy=policy).value is None
    assert VALUE.encode() not in pickle.dumps(policy) + repr([policy, policy.secrets]).encode()
    with pytest.raises(PolicyError, match="would reveal"):
        policy_of(FROM_ENV, env={"pass": ["MADE_UP"]})
    with pytest.raises(PolicyError, match="would reveal"):
        policy.with_overrides(env=["MADE_UP"])


@pytest.mark.parametrize(
    "code",
    [
        "fs.readFileSync('/data/keys/package.json')",
        "fs.readFileSync('/data/hard.json')",
        "fs.readFileSync('/data/soft.json')",
        "fs.openSync('/data/hard.json', 'a+')",
        "fs.copyFileSync('/data/hard.json', '/tmp/copy')",
        "fs.cpSync('/data/keys', '/data/copy', { recursive: true })",
        "fs.renameSync('/data/keys/package.json', '/data/moved')",
        "fs.renameSync('/data/keys', '/data/moved')",
        "require('./hard.json')",
        "require('./soft.json')",
        "require('./keys')",
        "require('./keys/index.js')",
    ],
)
def test_its_file_is_out_of_reach(tmp_path, code):
    key = tmp_path / "keys/package.json"
    key.parent.mkdir()
    key.write_text(f'{{"main": "{VALUE}"}}')
    os.link(key, tmp_path / "hard.json")
    (tmp_path / "soft.json").symlink_to("keys/package.json")
    (tmp_path / "keys/index.js").write_text("")
    (tmp_path / "main.cjs").write_text(f"const fs = require('fs'); {code}")
    policy = from_file(key).with_overrides(mount=[f"{tmp_path}:/data:rw"], modules=[str(tmp_path)])
    result = evaluate(tmp_path / "main.cjs", policy=policy)
    assert result.error.code == "ERR_ACCESS_DENIED" and "secret" in result.error.message
    assert VALUE not in repr(result)

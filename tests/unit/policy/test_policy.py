import pickle
import random
import re
from pathlib import Path

import pytest

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.limits import Limits
from secure_exec_cli.policy.load.draft import SECTIONS, find_section
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.urls import parse_url

ROOT = Path(__file__).parents[3]


def refusal(mapping):
    with pytest.raises(PolicyError) as caught:
        Policy.from_dict(mapping)
    return str(caught.value)


def test_the_default_grants_nothing_and_the_shipped_file_agrees():
    for policy in Policy(), Policy.from_dict({}), Policy.load(ROOT / "policies/default.toml"):
        assert (policy.limits, policy.network.allow, policy.environment()) == (Limits(), (), {})


def test_every_limit_can_be_set_and_lifted():
    written = dict(
        zip(Limits._fields, ("1s", "2s", "3B", "4B", "5B", "6B", "7B", 8, "9B", 10, 11, "12B"), strict=True)
    )
    assert Policy.from_dict({"limits": written}).limits == Limits(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
    assert set(Policy.from_dict({"limits": dict.fromkeys(written, "None")}).limits) == {None}


@pytest.mark.parametrize(
    ("limits", "flag", "cpu"),
    [
        ({"timeout": "5s"}, None, 5),
        ({"timeout": "none"}, None, None),
        ({"timeout": "5s"}, "2min", 120),
        ({"cpu": "30s", "timeout": "5s"}, "2min", 30),
        ({"cpu": "none"}, "1s", None),
    ],
)
def test_cpu_follows_timeout_unless_it_is_set(limits, flag, cpu):
    assert Policy.from_dict({"limits": limits}).with_overrides(timeout=flag).limits.cpu == cpu


def test_environment_holds_only_what_is_granted(monkeypatch):
    policy = Policy.from_dict({"env": {"pass": ["PASSED", "ABSENT", "BOTH"], "set": {"BOTH": "policy"}}})
    for name in "PASSED", "BOTH", "HIDDEN":
        monkeypatch.setenv(name, "host")
    monkeypatch.delenv("ABSENT", raising=False)
    assert policy.environment() == {"PASSED": "host", "BOTH": "policy"}
    flagged = policy.with_overrides(env=["BOTH", "PASSED=a=b", "EMPTY="])
    assert flagged.environment() == {"PASSED": "a=b", "BOTH": "host", "EMPTY": ""}


def test_a_flag_adds_a_grant_but_deny_wins():
    policy = Policy.from_dict({"network": {"allow": ["a.example"], "deny": ["c.example"]}})
    network = policy.with_overrides(allow_net=["b.example", "c.example"]).network
    for host in ("a.example", "b.example"):
        assert network.check_url("GET", parse_url(f"https://{host}/")).rule.text == host
    for host in ("c.example", "d.example"):
        with pytest.raises(NetworkDenied):
            network.check_url("GET", parse_url(f"https://{host}/"))
    assert len(policy.network.allow) == 1


def test_one_string_is_one_flag_and_not_its_letters():
    assert Policy().with_overrides(allow_net="a.example") == Policy().with_overrides(allow_net=["a.example"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"timeout": "5"}, '--timeout: 5 needs a unit, as in "5s"'),
        ({"timeout": 5}, "--timeout: expected a duration"),
        ({"memory": "0MB"}, "--memory: nothing can run"),
        ({"allow_net": ["*"]}, "--allow-net: '*' is not a valid rule"),
        ({"env": ["=x"]}, "--env: a variable needs a name"),
        ({"env": ["A,B"]}, '--env: "A,B" is not the name of one variable'),
    ],
)
def test_a_bad_flag_is_named(flags, message):
    with pytest.raises(PolicyError, match=re.escape(message)):
        Policy().with_overrides(**flags)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"limit": {}}, "unknown key limit. Did you mean limits?"),
        ({"Network": {}}, "unknown key Network. Did you mean network?"),
        ({"limits": {"timout": "1s"}}, "unknown key limits.timout. Did you mean limits.timeout?"),
        ({"limits": {"max_memory": "1MB"}}, "Did you mean limits.memory?"),
        ({"timeout": "1s"}, "Did you mean limits.timeout? It belongs under [limits]."),
        ({"limits": {"alow": []}}, "Did you mean network.allow? It belongs under [network]."),
        ({"env": {"extends": "a.toml"}}, "Did you mean extends? It belongs at the top of the file"),
        ({"env": {"MODE": "test"}}, "unknown key env.MODE. Valid keys: pass, set"),
        ({"network": {"allow": [{"uri": "a.example"}]}}, "Did you mean network.allow[0].url?"),
        ({"\x1b[2J": 1}, r'unknown key "\x1b[2J"'),
        ({"version": 2, "future": {}}, "version: expected 1"),
        ({"version": True}, "version: expected 1"),
        ({"extends": 3}, "extends: expected a path, got the number 3"),
        ({"limits": [{}]}, "limits: expected a table, got a list"),
        ({"limits": {"timeout": 30}}, 'limits.timeout: expected a duration with a unit, such as "30s"'),
        ({"limits": {"timeout": "0s"}}, "limits.timeout: nothing can run"),
        ({"limits": {"requests": -1}}, "limits.requests: expected a whole number"),
        ({"limits": {"requests": True}}, "got true"),
        ({"network": {"allow": "a.example"}}, 'network.allow: expected a list, such as ["a.example"]'),
        ({"network": {"deny": ["a.example", "*"]}}, "network.deny[1]: '*' is not a valid rule"),
        ({"network": {"ca_file": "missing.pem"}}, "missing.pem is not a readable file"),
        ({"env": {"set": {"PORT": 80}}}, "env.set.PORT: expected a string in quotes, got the number 80"),
        ({"env": {"set": {"A": "\0"}}}, "env.set.A: a NUL character"),
        ({"env": {"pass": ["AWS_*"]}}, 'env.pass[0]: "AWS_*" is a pattern'),
        ({"env": {"pass": ["A=b"]}}, "To give a value, write set ="),
    ],
)
def test_a_mistake_names_the_key_and_the_cure(mapping, message):
    assert message in refusal(mapping)


def test_any_slip_of_one_letter_finds_its_key():
    for name in SECTIONS:
        for key in find_section(name).keys:
            for at in range(len(key)):
                for typo in (
                    key[:at] + key[at + 1 :],
                    key[:at] + "z" + key[at:],
                    key[:at] + "z" + key[at + 1 :],
                ):
                    assert f"Did you mean {name}.{key}?" in refusal({name: {typo: 1}})


def test_any_value_under_any_key_loads_or_is_refused_by_name(tmp_path):
    rng = random.Random(3)
    atoms = [None, True, 0, -1, 10**5000, float("nan"), b"x", "", "none", "1s", "1MB", "a.example", "\ud800"]

    def value(depth):
        match rng.randrange(3) if depth else 0:
            case 0:
                return rng.choice(atoms)
            case 1:
                return [value(depth - 1) for _ in range(rng.randrange(3))]
            case 2:
                return {rng.choice(["url", "methods", "private", "A", "", 1]): value(depth - 1)}

    for _ in range(3000):
        name = rng.choice(list(SECTIONS))
        try:
            policy = Policy.from_dict(
                {name: {rng.choice(find_section(name).keys or "x"): value(3)}}, base=tmp_path
            )
        except PolicyError as error:
            assert str(error).startswith("policy: ") and name in str(error)
        else:
            assert pickle.loads(pickle.dumps(policy)) == policy


def test_a_policy_is_an_immutable_value():
    mapping = {"limits": {"cpu": "1s"}, "network": {"allow": ["a.example"]}, "env": {"set": {"A": "hush"}}}
    policy = Policy.from_dict(mapping)
    mapping["env"]["set"]["A"] = "changed"
    policy.environment().clear()
    with pytest.raises(AttributeError):
        policy.limits = Limits()
    copy = pickle.loads(pickle.dumps(policy))
    assert {copy, policy} == {policy} and policy != Policy()
    assert copy.environment() == {"A": "hush"} and "hush" not in repr(copy)
    assert copy.with_overrides(timeout="9s").limits.cpu == 1

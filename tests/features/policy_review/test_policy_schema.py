"""The JSON Schema and the loader agree."""

import json
from importlib.resources import files

import pytest
from jsonschema import Draft7Validator

from secure_exec_cli import Policy, PolicyError
from secure_exec_cli.advice.schema import json_schema
from secure_exec_cli.policy.load.draft import SECTIONS, find_section

RULE = {"url": "a.example", "methods": ["GET"], "exact": False}
EVERY_KEY = {
    "version": 1,
    "extends": ["a"],
    "limits": {
        **dict.fromkeys(("timeout", "cpu"), "1s"),
        **dict.fromkeys(("memory", "output", "source", "files", "response", "payload"), "1MB"),
        **dict.fromkeys(("requests", "calls", "concurrent_calls"), 1),
    },
    "runtime": {"isolation": "process"},
    "network": {"allow": [{**RULE, "private": True}], "deny": [RULE], "ca_file": "a", "proxy": "http://a"},
    "env": {"pass": ["CI"], "set": {"MODE": "test"}},
    "secrets": {"A": {"from_env": "T", "hosts": [RULE]}, "B": {"from_file": "a", "hosts": ["a.example"]}},
    "mounts": [{"host": ".", "guest": "/data", "write": True}],
    "modules": {"roots": ["."]},
    "tests": [{"allow": ["env CI"], "deny": ["GET https://b.example/"]}],
}
SPELLINGS = ["NONE", " 1 M 30 Sec", "1_000ms", ".5h", "1.5GiB", "2 ki", "64M", "30", "1MB 1B", "-1s", "", 0.5]


@pytest.fixture
def verdicts(tmp_path):
    (tmp_path / "a").touch()
    validator = Draft7Validator(json_schema())

    def verdicts(document):
        try:
            Policy.from_dict(document, base=tmp_path)
        except PolicyError:
            return validator.is_valid(document), False
        return validator.is_valid(document), True

    return verdicts


def mistakes(value):
    """Copies of `value` with a wrong type or an unknown key in one place."""
    yield from (wrong for wrong in (True, -1, 0.5, "", [1], {"?": 1}) if type(wrong) is not type(value))
    if isinstance(value, dict):
        yield {**value, "unknown": 1}
        yield from ({**value, key: wrong} for key in value for wrong in mistakes(value[key]))
    elif isinstance(value, list):
        yield from ([wrong] for wrong in mistakes(value[0]))


def test_the_shipped_file_is_what_the_command_prints(cli):
    shipped = (files("secure_exec_cli") / "policy.schema.json").read_bytes()
    assert cli("policy", "schema").stdout == shipped, "save the output of `secure-exec policy schema` there"
    Draft7Validator.check_schema(json.loads(shipped))


@pytest.mark.parametrize("name", SECTIONS)
def test_every_key_is_described(name):
    schema = json_schema()["properties"][name]
    assert set(schema.get("items", schema).get("properties", ())) == set(find_section(name).keys)


def test_both_accept_every_key_and_refuse_each_mistake(verdicts):
    assert verdicts(EVERY_KEY) == (True, True)
    assert [wrong for wrong in mistakes(EVERY_KEY) if verdicts(wrong) != (False, False)] == []


@pytest.mark.parametrize("key", ["timeout", "memory", "requests"])
def test_both_read_the_same_spellings(key, verdicts):
    assert [text for text in SPELLINGS if len(set(verdicts({"limits": {key: text}}))) > 1] == []

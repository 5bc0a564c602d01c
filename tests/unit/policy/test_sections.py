"""The mistakes that each section refuses, and the decisions on the programs that a policy names."""

import os
import re

import pytest

from secure_exec_cli import Policy, PolicyError

SECRET = {"from_env": "TOKEN", "hosts": ["a.example"]}
COMMAND = {"command": ["cat"]}
SERVER = {**COMMAND, "tools": ["search_*"]}


def function(**entry):
    return {"functions": {"a": {"b": entry}}}


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"functions": {"a": COMMAND}}, "functions.a.command: each function needs a table"),
        ({"functions": {"a-b": {}}}, "functions.a-b: a snippet uses this name in code"),
        (function(), "functions.a.b: say what to start"),
        (function(command="cat -n"), 'give the program and its arguments as a list: ["cat", "-n"]'),
        (function(command=[]), "functions.a.b.command: the list must start with a program"),
        (function(command=[""]), "the list must start with a program"),
        (function(**COMMAND, cwd="missing"), "missing is not a folder"),
        (function(**COMMAND, timeout="0s"), "functions.a.b.timeout: no call can finish in no time"),
        (function(**COMMAND, timeout="none"), "functions.a.b.timeout: leave it out"),
        ({"mcp": COMMAND}, "mcp.command: each server needs a table with its name"),
        ({"mcp": {"a": COMMAND}}, "mcp.a: name the tools that a snippet may call"),
        ({"mcp": {"a": {**COMMAND, "tools": ["get?"]}}}, "The only wildcard is *."),
        ({"mcp": {"a": SERVER}, **function(**COMMAND)}, "mcp.a: [functions.a] has the same name"),
        (
            {"mcp": {"a": {**SERVER, "env": {"pass": ["TOKEN"]}}}, "secrets": {"KEY": SECRET}},
            "mcp.a.env: passing TOKEN would reveal the secret KEY",
        ),
        ({"secrets": SECRET}, "secrets.from_env: each secret needs a table with its name"),
        ({"secrets": {"a b": SECRET}}, "a secret is named like a variable"),
        ({"secrets": {"KEY": "hunter2"}}, "A policy never holds the value."),
        ({"secrets": {"KEY": {**SECRET, "from_env": "$hunter2"}}}, "expected the name of a variable"),
        ({"secrets": {"KEY": {**SECRET, "from_file": "a"}}}, "either from_env or from_file, not both"),
        ({"secrets": {"KEY": {"hosts": ["a.example"]}}}, 'say where the value is, with from_env = "KEY"'),
        ({"secrets": {"KEY": {"from_env": "TOKEN"}}}, "secrets.KEY: name the hosts that may receive it"),
        ({"secrets": {"KEY": {**SECRET, "hosts": ["http://a.example"]}}}, "can never match"),
        (
            {"secrets": {"KEY": SECRET}, "env": {"pass": ["TOKEN"]}},
            "passing TOKEN by [env] or --env would reveal",
        ),
        (
            {"secrets": {"KEY": SECRET}, "env": {"set": {"KEY": ""}}},
            "secrets.KEY: [env] or --env also gives KEY",
        ),
        ({"tools": {"a/b": {}}}, "a program's name has letters"),
        ({"tools": {"jq": "jq.wasm"}}, "tools.jq: each tool needs a table"),
        ({"tools": {"jq": {}}}, 'tools.jq: name its module, such as wasm = "jq.wasm"'),
        ({"tools": {"jq": {"wasm": "."}}}, "is not a readable file"),
        ({"mounts": [{"host": ".", "guest": "/dev/a"}]}, "a mount cannot be at"),
        ({"mounts": [{"host": host, "guest": "/a"} for host in (".", "/")]}, '"/a" is already mounted'),
    ],
)
def test_a_mistake_names_the_key_and_the_cure(mapping, message, tmp_path):
    with pytest.raises(PolicyError, match=re.escape(message)) as caught:
        Policy.from_dict(mapping, base=tmp_path)
    assert "hunter2" not in str(caught.value)


def test_a_flag_cannot_reveal_a_secret():
    with pytest.raises(PolicyError, match="would reveal the secret"):
        Policy.from_dict({"secrets": {"KEY": SECRET}}).with_overrides(env="TOKEN")


def test_a_folder_that_cannot_be_read_is_not_mounted(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root can read any
    with pytest.raises(PolicyError, match="is not a readable folder"):
        Policy().with_overrides(mount=f"{tmp_path}:/a")


def test_the_same_mount_twice_counts_once(tmp_path):
    assert len(Policy().with_overrides(mount=[f"{tmp_path}:/a", f"{tmp_path}/:/a/:ro"]).mounts.mounts) == 1


def test_nothing_can_be_deleted_from_a_policy():
    with pytest.raises(AttributeError, match="read-only"):
        del Policy()._values


@pytest.mark.parametrize(
    ("tool", "rule"),
    [
        ("search_a", "search_*"),
        ("get", "get"),
        ("Get", None),
        ("getter", None),
        ("search_\n", None),
        ("", None),
    ],
)
def test_a_servers_tool_is_allowed_by_its_first_matching_name(tool, rule):
    (server,) = Policy.from_dict({"mcp": {"a": {**COMMAND, "tools": ["search_*", "get", "*_a"]}}}).mcp
    assert server.rule_for(tool) == rule


def test_a_program_gets_few_variables_and_never_a_secrets(monkeypatch):
    host = {"PATH": ".:/bin:", "HOME": "/home/a", "USER": "hunter2", "NAMED": "host", "OTHER": "host"}
    monkeypatch.setattr(os, "environ", host)
    entry = function(**COMMAND, env={"pass": ["NAMED", "ABSENT"], "set": {"HOME": "/set"}})
    policy = Policy.from_dict({**entry, "secrets": {"KEY": {**SECRET, "from_env": "USER"}}})
    given = policy.functions[0].command.environment(policy.secrets)
    assert given == {"PATH": "/bin", "HOME": "/set", "NAMED": "host"}

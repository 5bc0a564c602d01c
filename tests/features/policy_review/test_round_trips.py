"""Whatever writes a policy, loading the text gives the same limits and grants."""

import json
import random
import tomllib

import tomli_w
from support.attempts import attempts_of
from support.policies import furnish, random_policy

from secure_exec_cli import Access, Policy
from secure_exec_cli.advice.describe import effective_document
from secure_exec_cli.advice.suggestion import write_suggestion
from secure_exec_cli.cli.inert import inert_toml, json_line
from secure_exec_cli.policy.load.units import parse_duration


def random_policies(folder):
    rng = random.Random(0)
    furnish(folder)
    return (Policy.from_dict(random_policy(rng), base=folder) for _ in range(150))


def grants(policy):
    def program(entry):
        return entry._replace(command=entry.command._replace(env=dict(entry.command.env)))

    return {
        "limits": (policy.limits, policy._package_source),
        "network": policy.network,
        "env": dict(policy._entries("env")),
        "secrets": policy.secrets,
        "mounts": policy.mounts.mounts,
        "modules": [root.path for root in policy.module_roots],
        "functions": [*map(program, policy.functions)],
        "mcp": [*map(program, policy.mcp)],
        "tools": policy.tools,
    }


def test_what_show_prints_loads_as_the_same_policy(tmp_path):
    for policy in random_policies(tmp_path.resolve()):
        document = effective_document(policy)
        for shown in (tomllib.loads(inert_toml(tomli_w.dumps(document))), json.loads(json_line(document))):
            assert grants(Policy.from_dict(shown, base="/")) == grants(policy)


def every_use(policy):
    """The access list of a snippet that uses each grant."""
    uses = [
        *(("net", "GET", "https://a.example/", rule.text) for rule in policy.network.allow),
        *(("env", "read", name, None) for name in dict(policy._entries("env"))),
        *(("secret", "send", secret.name, None) for secret in policy.secrets),
        *(
            ("file", "write" if each.write else "read", each.guest, each.text)
            for each in policy.mounts.mounts
        ),
        *(("module", "import", "a", root.path) for root in policy.module_roots),
        *(("function", "call", f"{each.collection}.{each.name}", each.key) for each in policy.functions),
        *(
            ("function", "call", f"{each.name}.{tool}", each.key)
            for each in policy.mcp
            for tool in each.tools
        ),
        *(("tool", "run", tool.name, tool.key) for tool in policy.tools),
    ]
    fields = ("kind", "action", "target", "rule")
    return [Access(**dict(zip(fields, use, strict=True)), allowed=True, count=1) for use in uses]


def test_the_suggestion_for_a_snippet_that_uses_every_grant_is_the_same_policy(tmp_path, monkeypatch):
    folder = tmp_path.resolve()
    for policy in random_policies(folder):
        for name, _ in policy._entries("env"):
            monkeypatch.setenv(name, "host")
        text = write_suggestion(policy, attempts_of(every_use(policy)), str(folder), str(folder))
        expected = grants(policy)
        expected["mcp"] = [each._replace(tools=tuple(sorted(each.tools))) for each in expected["mcp"]]
        if not policy.network.allow:
            expected["network"] = policy.network._replace(ca_file=None)
        assert grants(Policy.from_dict(tomllib.loads(text), base=folder)) == expected
        assert "not granted" not in text


def test_a_suggestion_keeps_the_value_that_stood_in_for_a_missing_variable(tmp_path, monkeypatch):
    monkeypatch.delenv("MODE", raising=False)
    policy = Policy().with_overrides(env=["MODE=fallback", "MODE"])
    text = write_suggestion(policy, attempts_of(every_use(policy)), str(tmp_path), str(tmp_path))
    assert Policy.from_dict(tomllib.loads(text)).environment() == {"MODE": "fallback"}


def test_any_duration_is_written_exactly():
    rng = random.Random(0)
    for _ in range(2000):
        text = f"{rng.randrange(1, 10 ** rng.randint(1, 16)) / 1000:.3f}us"
        written = effective_document(Policy().with_overrides(timeout=text))["limits"]["timeout"]
        assert parse_duration(written) == parse_duration(text)


def test_the_command_suggests_counts_as_numbers(cli):
    cli.write("p.toml", "limits = { calls = 500, concurrent_calls = 2, requests = 1024 }")
    assert cli("eval", "1", "-p", "p.toml", "--suggest-policy", "new.toml").returncode == 0
    assert Policy.load(cli.folder / "new.toml").limits == Policy.load(cli.folder / "p.toml").limits

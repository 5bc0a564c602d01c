"""`extends` merges key by key: lists add up, tables merge and single values replace."""

import random

import pytest
import tomli_w
from support.policies import furnish, random_policy

from secure_exec_cli import Policy, evaluate
from secure_exec_cli.advice.describe import effective_document

PATH_KEYS = ("ca_file", "from_file", "host", "roots", "cwd", "wasm")


def located(value, folder, key=""):
    """With every path absolute, and with `home` beside each command for the folder of its file."""
    if key == "limits":
        return value
    if isinstance(value, dict):
        home = {"home": str(folder)} if "command" in value else {}
        return {name: located(member, folder, name) for name, member in value.items()} | home
    if key == "command":
        return [f"{folder}/{value[0]}" if "/" in value[0] else value[0], *value[1:]]
    if isinstance(value, list):
        return [located(item, folder, key) for item in value]
    return str(folder / value) if key in PATH_KEYS else value


def merged(base, child, key=""):
    if isinstance(child, list) and key != "command":
        return base + child
    if not isinstance(child, dict):
        return child
    if child.keys() & {"from_env", "from_file"}:
        base = {"hosts": base["hosts"]}
    if "set" in base:  # the later mention of a variable counts
        base = base | {
            "set": {name: text for name, text in base["set"].items() if name not in child.get("pass", ())}
        }
    return base | {
        name: merged(base[name], new, name) if name in base else new for name, new in child.items()
    }


def with_default_cwd(value):
    if not isinstance(value, dict):
        return value
    table = {name: with_default_cwd(member) for name, member in value.items() if name != "home"}
    return {"cwd": value["home"], **table} if "home" in value else table


def comparable(value, key=""):
    if isinstance(value, dict):
        return {name: comparable(member, name) for name, member in value.items()}
    return sorted(value) if key == "pass" else value


def test_a_chain_of_files_is_the_one_file_that_the_manual_describes(tmp_path):
    rng = random.Random(0)
    folders = [furnish(tmp_path.resolve() / name) for name in ("base", "middle", "top")]
    for _ in range(150):
        expected, extends = {}, {}
        for folder in folders:
            document = random_policy(rng, expected)
            (folder / "p.toml").write_text(tomli_w.dumps(extends | document), encoding="utf-8")
            expected, extends = (
                merged(expected, located(document, folder)),
                {"extends": str(folder / "p.toml")},
            )
        one, chain = Policy.from_dict(with_default_cwd(expected)), Policy.load(folder / "p.toml")
        assert comparable(effective_document(chain)) == comparable(effective_document(one))


@pytest.mark.parametrize("entry", ["functions.a.b", "mcp.a"])
@pytest.mark.parametrize(
    ("given", "cwd"), [("cwd = 'work'", "base/work"), ("cwd = '.'", "base"), ("", "top")]
)
def test_a_new_command_keeps_the_cwd_that_a_base_set(tmp_path, entry, given, cwd):
    for folder in ("base/work", "top"):
        (tmp_path / folder).mkdir(parents=True)
    tools = "tools = ['*']" if entry == "mcp.a" else ""
    (tmp_path / "base/p.toml").write_text(f"[{entry}]\ncommand = ['old']\n{given}\n{tools}")
    (tmp_path / "top/p.toml").write_text(f"extends = '../base/p.toml'\n{entry}.command = ['new']")
    policy = Policy.load(tmp_path / "top/p.toml")
    (program,) = policy.functions + policy.mcp
    assert (program.command.argv, program.command.cwd) == (("new",), str(tmp_path.resolve() / cwd))


@pytest.mark.parametrize("path", ["/here/work/job.py", "/here/job.py"])
def test_a_snippet_cannot_supply_the_script_that_an_inherited_cwd_lacks(tmp_path, path):
    (tmp_path / "work").mkdir()
    (tmp_path / "job.py").touch()
    (tmp_path / "base.toml").write_text("functions.a.b = { command = ['old'], cwd = 'work' }")
    document = {
        "extends": "base.toml",
        "functions": {"a": {"b": {"command": ["python3", "job.py"]}}},
        "mounts": [{"host": ".", "guest": "/here", "write": True}],
    }
    code = f"require('fs').writeFileSync('{path}', '')"
    assert evaluate(code, policy=Policy.from_dict(document, base=tmp_path)).error.code == "ERR_ACCESS_DENIED"

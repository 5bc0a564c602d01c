"""`secure-exec policy`, through the real command."""

import json
import re

import pytest
import tomli

from secure_exec_cli import Policy
from secure_exec_cli.advice.describe import effective_document
from secure_exec_cli.advice.risks import policy_warnings

HOSTILE = "[bold]\x1b[2J\n::error::x\r##[error]\u202e\x9b"


def test_init_grants_nothing_and_never_overwrites(cli):
    starter = cli("policy", "init").stdout
    assert Policy.from_dict(tomli.loads(starter.decode())) == Policy()
    assert cli("policy", "init", "new.toml").returncode == 0
    assert (cli.folder / "new.toml").read_bytes() == starter
    done = cli("policy", "init", cli.write("mine.toml", "# mine"))
    assert (done.returncode, (cli.folder / "mine.toml").read_text()) == (2, "# mine")
    assert b"already exists" in done.stderr


def test_show_loads_to_the_same_policy_and_holds_no_value(cli):
    cli.write("base/data/token", "hunter2")
    base = """
        limits = { timeout = "1234567.891ms", cpu = "1us", memory = "1000001B", requests = "none" }
        network.allow = [{ url = "a.example/v1", methods = ["get"], private = true }]
        network.deny = ["10.0.0.0/8"]
        secrets.A = { from_file = "data/token", hosts = ["a.example"] }
        secrets.B = { from_env = "B", hosts = ["a.example"] }
        mounts = [{ host = "data", guest = "/data", write = true }]
        modules.roots = ["data"]
        env = { pass = ["GH_TOKEN"], set = { MODE = "base" } }
    """
    cli.write("base/base.toml", base)
    cli.write("p.toml", 'extends = "base/base.toml"\nnetwork.allow = ["b.example"]\nenv.set.MODE = "top"')
    done = cli("policy", "show", "p.toml", env={"B": "hunter2", "GH_TOKEN": "hunter2"})
    assert done.returncode == 0 and b"hunter2" not in done.stdout + done.stderr
    assert b'warning: env.pass: "GH_TOKEN" looks like a credential' in done.stderr
    assert json.loads(cli("policy", "show", "p.toml", "--json").stdout) == tomli.loads(done.stdout.decode())

    def grants(name):
        policy = Policy.load(cli.folder / name)
        roots = [root.path for root in policy.module_roots]
        return (
            policy.limits,
            policy.network,
            policy.secrets,
            policy.mounts.mounts,
            roots,
            policy.environment(),
        )

    assert grants(cli.write("elsewhere/shown.toml", done.stdout)) == grants("p.toml")


def test_the_default_policy_shows_as_itself():
    assert Policy.from_dict(effective_document(Policy())) == Policy()


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({"allow_net": "a.example", "env": ["PWD", "AUTHOR", "CI"], "mount": "plain:/d"}, []),
        ({"timeout": "none"}, ["limits.timeout", "limits.cpu"]),
        ({"allow_net": ["a.example/users/{id}/x", "a.example/:id", "a.example/a:b"]}, ["placeholder"] * 2),
        (
            {"allow_net": ["*.a.example", "localhost:1", "[::1]", "10.0.0.1"]},
            ["wildcard", "loopback", "loopback", "private"],
        ),
        ({"env": ["AWS_SECRET_ACCESS_KEY", "DATABASE_URL=x"]}, ["env.pass", "env.set"]),
        ({"env": ["MODE=a", "MODE"]}, ["not shown"]),
        ({"mount": "plain:/d:rw"}, ["writable"]),
        ({"mount": "repo:/d:rw"}, ["writable", "covers .git", "later runs"]),
        ({"mount": "repo/.git:/d"}, ["covers .git"]),
        ({"mount": "home:/d"}, ["home folder", ".ssh"]),
        ({"modules": "/"}, ["whole file system"]),
    ],
)
def test_warnings(flags, expected, tmp_path, monkeypatch):
    for folder in ("plain", "repo/.git", "home/.ssh"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for warning, words in zip(policy_warnings(Policy().with_overrides(**flags)), expected, strict=True):
        assert words in warning


def test_explain(cli):
    cli.write("data/a", "")
    cli.write("p.toml", 'network.allow = ["a.example"]\nmounts = [{ host = "data", guest = "/data" }]')

    def explain(*arguments):
        done = cli("policy", "explain", "p.toml", "--json", *arguments)
        assert b"hunter2" not in done.stdout
        return done.returncode, [json.loads(line)["allowed"] for line in done.stdout.splitlines()]

    assert explain("https://a.example/x", "/data/a", "./x") == (0, [True, True, True])
    assert explain("/data/a", "/tmp/a", "--write") == (3, [False, True])
    assert explain("https://b.example", "ftp://a.example", "https://u:hunter2@a.example") == (3, [False] * 3)
    assert explain("https://a.example", "--method", "connect") == (3, [False])
    assert explain("/data/a", "a.example") == (2, [])
    assert explain("https://a.example", "--write") == (2, [])


def test_hostile_text_stays_text(cli):
    (cli.folder / HOSTILE).mkdir()
    text = json.dumps(HOSTILE)
    cli.write("p.toml", f'env.set.A = {text}\n[[mounts]]\nhost = {text}\nguest = "/{text[1:]}\nwrite = true')
    targets = (f"/{HOSTILE}/a", f"/x{HOSTILE}", f"https://{HOSTILE}")
    shown = cli("policy", "show", "p.toml")
    assert tomli.loads(shown.stdout.decode())["env"]["set"]["A"] == HOSTILE
    for done in (
        shown,
        cli("policy", "show", "p.toml", "--json"),
        cli("policy", "explain", "p.toml", *targets),
        cli("policy", "explain", "p.toml", "--json", *targets),
        cli("policy", "show", f"missing{HOSTILE}"),
        cli("policy", "init", HOSTILE),
    ):
        output = (done.stdout + done.stderr).decode()
        assert "[bold]" in output
        assert not re.search(r"(?m)[\x1b\r\x9b\u202e]|^\s*::|##\[", output), done.args

"""`policy explain`, a dry run and a real run give the same verdict and rule, whatever the policy."""

import os
import random

import pytest

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.advice.explain import explain_path, explain_url

SEEDS = range(8)
CASES = 40
NAMES = ["api.example", "a.api.example", "other.example", "xn--fa-hia.example"]
METHODS = ["GET", "POST", "DELETE"]
FETCH = "await fetch(inputs.url, { method: inputs.method }).then(r => r.text(), () => {})"
USE_FILE = """
const fs = require("node:fs");
try {
  inputs.action === "read" ? fs.readFileSync(inputs.path) : fs.writeFileSync(inputs.path, "new");
} catch {}
"""


def verdicts(entries):
    return [(entry.kind, entry.action, entry.target, entry.allowed, entry.rule) for entry in entries]


def logged(policy, code, inputs, **options):
    result = Sandbox(policy).execute(code, inputs=inputs, **options)
    assert result.outcome == "succeeded", result.error
    return verdicts(result.access)


@pytest.mark.parametrize("seed", SEEDS)
def test_urls(seed, fence, server):
    pick = random.Random(seed).choice
    servers = [server, *map(fence.serve, NAMES)]
    hosts = [*NAMES, server.authority]
    spellings = [*hosts, "API.example.", "api.example:80", "faß.example", f"0x7f.1:{server.port}"]
    paths = ["", "/v1", "/v1/x?q#f", "/v10", "/V1/x", "/v1/../x", "/v1/%2e%2e%2fx", "/v1/admin/", "//v1"]

    def rule():
        url = pick(["", "http://"]) + pick([*hosts, "*.api.example"]) + pick(["", "", "/v1/", "/v1/admin"])
        return pick([url, url, {"url": url, "methods": [pick(METHODS)]}])

    seen = set()
    for _ in range(CASES):
        deny = [rule(), *pick([[], [], ["127.0.0.0/8"]])]
        policy = Policy.from_dict({"network": {"allow": [rule() for _ in range(8)], "deny": deny}})
        inputs = {"url": f"http://{pick(spellings)}{pick(paths)}", "method": pick(METHODS)}
        for record in (fence.lookups, fence.connections, *(each.received for each in servers)):
            record.clear()

        answer = explain_url(policy, inputs["method"], inputs["url"])
        assert logged(policy, FETCH, inputs, dry_run=True) == verdicts([answer]), inputs
        assert fence.lookups == fence.connections == []
        assert logged(policy, FETCH, inputs) == verdicts([answer]), inputs
        assert sum(len(each.received) for each in servers) == answer.allowed
        seen.add(answer.allowed)
    assert seen == {True, False}


def furnish(root):
    for folder in ("data/sub", "other", "outside"):
        (root / folder).mkdir(parents=True)
        (root / folder / "file").write_text("old")
    (root / "data/file").write_text("old")
    (root / "data/token").write_text("old")
    (root / "data/in").symlink_to("sub/file")
    (root / "data/out").symlink_to("../outside/file")
    (root / "data/away").symlink_to(root / "outside")
    os.mkfifo(root / "data/fifo")


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("seed", SEEDS)
def test_paths(seed, tmp_path):
    pick = random.Random(seed).choice
    furnish(tmp_path)
    starts = [
        "/data",
        "/data",
        "/data",
        "//data/.",
        "/data/sub",
        "/data/sub/..",
        "/database",
        "/tmp",
        "../data",
        "/etc",
    ]
    ends = ["file", "new", "in", "out", "away/file", "fifo", "token", "policy.toml", "no/file", "../file"]
    seen = set()
    for _ in range(CASES):
        mounts = [(".", "/data"), *pick([[], [("../other", "/data/sub")], [("sub", "/data/sub")]])]
        (tmp_path / "data/policy.toml").write_text(
            'secrets.TOKEN = { from_file = "token", hosts = ["api.example"] }\n'
            + "".join(
                f'[[mounts]]\nhost = "{host}"\nguest = "{guest}"\nwrite = {pick(["true", "true", "false"])}\n'
                for host, guest in mounts
            )
        )
        policy = Policy.load(tmp_path / "data/policy.toml")
        inputs = {"path": f"{pick(starts)}/{pick(ends)}", "action": pick(["read", "write"])}
        before = contents(tmp_path)

        answer = explain_path(policy, inputs["action"], inputs["path"])
        is_scratch = answer.allowed and answer.rule is None  # which no run logs
        expected = [] if is_scratch else verdicts([answer])
        assert logged(policy, USE_FILE, inputs, dry_run=True) == expected, inputs
        assert contents(tmp_path) == before
        assert logged(policy, USE_FILE, inputs) == expected, inputs
        assert answer.allowed or contents(tmp_path) == before
        seen.add(answer.allowed)
    assert seen == {True, False}

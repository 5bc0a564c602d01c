"""Each policy in policies/ does the job that it names, and no more."""

import shutil
from pathlib import Path

import pytest
import tomli
from jsonschema import validate

from secure_exec_cli import Policy, evaluate
from secure_exec_cli.advice.risks import policy_warnings
from secure_exec_cli.advice.schema import json_schema

POLICIES = Path(__file__).parents[3] / "policies"


@pytest.mark.parametrize("path", sorted(POLICIES.glob("*.toml")), ids=lambda path: path.name)
def test_the_schema_accepts_it(path):
    validate(tomli.loads(path.read_text()), json_schema())


@pytest.mark.parametrize(("name", "env"), [("pure", {}), ("ci-grader", {"CI": "true"})])
def test_computation(name, env, server):
    policy = Policy.load(POLICIES / f"{name}.toml")
    assert policy_warnings(policy) == []
    assert evaluate("[6 * 7, { ...process.env }]", policy=policy).value == [42, env]
    assert evaluate("console.log('x'.repeat(2e6))", policy=policy).error.code == "ERR_OUTPUT_LIMIT"
    widened = policy.with_overrides(allow_net=[server.authority])
    assert evaluate(f"await fetch('{server.url}')", policy=widened).error.code == "ERR_REQUESTS_LIMIT"
    assert server.received == []


def test_api_client(fence, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2-hunter2")
    server = fence.serve("api.example.com", certificate_for="api.example.com")
    policy = Policy.from_dict(
        {"extends": POLICIES / "api-client.toml", "network": {"ca_file": server.ca_file}}
    )
    code = """
        const headers = { authorization: `Bearer ${process.env.API_TOKEN}` };
        const call = (method, path) => fetch(`https://api.example.com${path}`, { method, headers })
          .then(r => r.status, () => "denied");
        [await call("POST", "/v1/a"), await call("DELETE", "/v1/a"), await call("GET", "/v1/admin/a")]
    """
    assert evaluate(code, policy=policy).value == [200, "denied", "denied"]
    assert [request.header("authorization") for request in server.received] == ["Bearer hunter2-hunter2"]


def test_data_pipeline(tmp_path):
    for folder in ("input", "output"):
        (tmp_path / folder).mkdir()
    (tmp_path / "input/a").write_text("data")
    policy = Policy.load(shutil.copy(POLICIES / "data-pipeline.toml", tmp_path))
    code = "const fs = require('fs'); fs.copyFileSync('/input/a', '/output/a'); fs.unlinkSync('/input/a')"
    assert evaluate(code, policy=policy).error.code == "ERR_ACCESS_DENIED"
    assert (tmp_path / "output/a").read_text() == (tmp_path / "input/a").read_text() == "data"

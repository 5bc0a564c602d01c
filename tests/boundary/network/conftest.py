import pytest

from secure_exec_cli import Policy, Sandbox


@pytest.fixture
def run(server):
    """Evaluate code whose `inputs.url` is the server. By default, only the server is allowed."""

    def run(code, *, limits=None, inputs=None, **network):
        network.setdefault("allow", [server.authority])
        policy = Policy.from_dict({"network": network, "limits": limits or {}})
        return Sandbox(policy).evaluate(code, inputs={"url": server.url, **(inputs or {})})

    return run


@pytest.fixture
def value_of(run):
    def value_of(code, **options):
        result = run(code, **options)
        assert result.outcome == "succeeded", f"{result.error.message}\n{result.error.stack}"
        return result.value

    return value_of


@pytest.fixture
def attempt(value_of):
    """The status of one `fetch`, or the code of its failure."""

    def attempt(target, init=None, **options):
        code = "await fetch(inputs.target, inputs.init).then(r => r.status, e => e.code ?? e.cause.code)"
        return value_of(code, inputs={"target": target, "init": init or {}}, **options)

    return attempt

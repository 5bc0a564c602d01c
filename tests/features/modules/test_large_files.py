"""A package's JavaScript has a limit of its own, which follows a `source` that is set."""

import json

import pytest

from secure_exec_cli import Policy, PolicyError, diff_policies
from secure_exec_cli.batch.job_limits import with_lower_limits
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import RunStopped
from secure_exec_cli.gates.modules.file_size import read_whole
from secure_exec_cli.limits import Limits

MIB = 1 << 20


def padded(size):
    return "module.exports = 7; //".ljust(size)


def test_a_package_may_be_larger_than_the_default(project):
    files = {"main.cjs": "return require('p')", "node_modules/p/index.js": padded(9 * MIB)}
    assert project.run(files).value == 7
    assert project.run(files, source="8MiB").error.code == "ERR_SOURCE_LIMIT"
    assert project.run(files, package_source="10MiB", source="8MiB").value == 7
    assert project.run(files, memory="8MiB").error.code == "ERR_MEMORY_LIMIT"


@pytest.mark.parametrize("path", ["own.js", "node_modules/p/index.ts", "node_modules/p/data.json"])
def test_no_other_file_may(project, path):
    result = project.run({"main.cjs": f"require('./{path}')", path: padded(8 * MIB + 1)})
    assert result.error.message == "The run passed its source limit of 8MiB (limits.source)"


def test_a_package_has_a_bound_too(project):
    result = project.run({"main.cjs": "require('p')", "node_modules/p/index.js": padded(32 * MIB + 1)})
    assert result.error.message == "The run passed its package_source limit of 32MiB (limits.package_source)"


@pytest.mark.parametrize("size", ["8MiB", "16MiB"])
def test_to_drop_the_limit_from_a_policy_widens_it(size):
    (change,) = diff_policies(Policy.from_dict({"limits": {"source": size}}), Policy()).widenings
    assert (change.key, change.detail) == ("limits.package_source", f"{size} -> 32MiB")


@pytest.mark.parametrize(("written", "shown"), [("", ["8MiB", "32MiB"]), ('source = "8MiB"', ["8MiB", None])])
def test_policy_show_always_has_the_source_limit(cli, written, shown):
    done = cli("policy", "show", cli.write("p.toml", f"[limits]\n{written}"), "--json")
    assert [*map(json.loads(done.stdout)["limits"].get, ("source", "package_source"))] == shown


def test_a_job_cannot_raise_it():
    with pytest.raises(PolicyError, match="package_source: a job can only lower"):
        with_lower_limits(Policy(), '{"package_source": "33MiB"}')


def test_a_file_that_has_grown_is_read_whole_and_within_its_limit(tmp_path):
    (tmp_path / "a.js").write_bytes(b"x" * 100)
    with open(tmp_path / "a.js", "rb", buffering=0) as file:
        assert read_whole(file.fileno(), 10, Budget(Limits()), 100) == b"x" * 100
        file.seek(0)
        with pytest.raises(RunStopped, match="limit of 99B"):
            read_whole(file.fileno(), 10, Budget(Limits()), 99)

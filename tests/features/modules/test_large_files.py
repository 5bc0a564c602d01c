"""A package's JavaScript may pass the default `source` limit, and no limit that a policy sets."""

import pytest

from secure_exec_cli import Policy, diff_policies

MIB = 1 << 20


def padded(size):
    return "module.exports = 7; //".ljust(size)


def test_a_package_may_be_larger_than_the_default(project):
    files = {"main.cjs": "return require('p')", "node_modules/p/index.js": padded(9 * MIB)}
    assert project.run(files).value == 7
    assert project.run(files, source="8MiB").error.code == "ERR_SOURCE_LIMIT"
    assert project.run(files, memory="8MiB").error.code == "ERR_MEMORY_LIMIT"


@pytest.mark.parametrize("path", ["own.js", "node_modules/p/index.ts", "node_modules/p/data.json"])
def test_no_other_file_may(project, path):
    result = project.run({"main.cjs": f"require('./{path}')", path: padded(8 * MIB + 1)})
    assert result.error.message == "The run passed its source limit of 8MiB (limits.source)"


def test_a_package_has_a_bound_too(project):
    result = project.run({"main.cjs": "require('p')", "node_modules/p/index.js": padded(32 * MIB + 1)})
    assert "8MiB, or 32MiB for a package's JavaScript" in result.error.message


@pytest.mark.parametrize("size", ["8MiB", "16MiB"])
def test_to_drop_the_limit_from_a_policy_widens_it(size):
    (change,) = diff_policies(Policy.from_dict({"limits": {"source": size}}), Policy()).widenings
    assert (change.key, change.detail) == ("limits.source", f"{size} -> 32MiB")

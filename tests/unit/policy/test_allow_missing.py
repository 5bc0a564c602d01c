"""A policy that is read where the folders and files that it names are absent."""

import os
import pickle
from pathlib import Path

import pytest

from secure_exec_cli import Policy, PolicyError, Sandbox

NAMING = {
    "mount": {"mounts": [{"host": "it", "guest": "/data"}]},
    "root": {"modules": {"roots": ["it"]}},
    "cwd": {"functions": {"a": {"b": {"command": ["cat"], "cwd": "it"}}}},
    "wasm": {"tools": {"jq": {"wasm": "it"}}},
    "ca": {"network": {"ca_file": "it"}},
}


@pytest.mark.parametrize("name", NAMING)
def test_an_absent_path_stops_only_a_real_run(name, tmp_path):
    with pytest.raises(PolicyError) as strict:
        Policy.from_dict(NAMING[name], base=tmp_path)
    policy = Policy.from_dict(NAMING[name], base=tmp_path, allow_missing=True)
    policy = pickle.loads(pickle.dumps(policy.with_overrides(timeout="5s")))
    assert policy._missing == (str(strict.value),)
    with Sandbox(policy) as sandbox:
        assert sandbox.evaluate("1 + 1", dry_run=True).value == 2
        with pytest.raises(PolicyError) as refusal:
            sandbox.evaluate("1 + 1")
    assert str(refusal.value) == str(strict.value)


@pytest.mark.parametrize("name", NAMING)
def test_a_path_of_the_wrong_kind_stays_an_error(name, tmp_path):
    {"wasm": Path.mkdir, "ca": Path.mkdir, "mount": os.mkfifo}.get(name, Path.touch)(tmp_path / "it")
    with pytest.raises(PolicyError, match="is not a"):
        Policy.from_dict(NAMING[name], base=tmp_path, allow_missing=True)


def test_flags_may_name_absent_paths_only_if_the_policy_may(tmp_path):
    mount = f"{tmp_path}/gone:/data"
    assert Policy.from_dict({}, allow_missing=True).with_overrides(mount=[mount])._missing
    with pytest.raises(PolicyError, match="does not exist"):
        Policy().with_overrides(mount=[mount])

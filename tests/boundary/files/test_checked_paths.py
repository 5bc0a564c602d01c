"""A volume takes only what the policy's check returned."""

import errno
import os
from contextlib import closing
from pathlib import Path

import pytest

import secure_exec_cli
from secure_exec_cli import Policy
from secure_exec_cli.budget import Budget
from secure_exec_cli.gates.files.open_mounts import OpenMounts
from secure_exec_cli.gates.files.volume import FileQuota
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.limits import Limits
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.mounts import CheckedPath


def test_only_the_policy_makes_a_checked_path():
    with pytest.raises(TypeError, match="Only a check"):
        CheckedPath(object(), "/data/file", None, "write")
    sources = Path(secure_exec_cli.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "CheckedPath(" in path.read_text()] == ["mounts.py"]


def test_a_mount_changes_nothing_without_a_check_of_that_write(data):
    policy = Policy().with_overrides(mount=[f"{data}:/data:rw", f"{data}:/other:rw"])
    run, rules = RunContext(policy, Budget(Limits()), IN_PROCESS, AccessLog()), policy.mounts
    checked = rules.check("/data/file", "write")
    with closing(OpenMounts(run, FileQuota(run.budget))) as mounts:
        volume = mounts.get(checked.mount, is_writable=True)
        for path in (
            "/data/file",
            rules.check("/data/file", "read"),
            rules.check("/other/file", "write"),
            rules.check("/tmp/file", "write"),
            rules.check_in_memory("/data/file"),
        ):
            with pytest.raises((TypeError, AttributeError)):
                volume.remove(path, folder=False)
        with pytest.raises(OSError, match=os.strerror(errno.EROFS)):
            mounts.get(checked.mount, is_writable=False).remove(checked, folder=False)
        assert (data / "file").exists()
        volume.remove(checked, folder=False)
    assert not (data / "file").exists()

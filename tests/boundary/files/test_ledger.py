"""What the host holds for a run's files counts against its memory, and only while it is held."""

import pytest

from secure_exec_cli import Policy, Sandbox, evaluate

LONG_NAME = "'/tmp/😀' + 'x'.repeat(240) + i"


@pytest.fixture
def policy(data):
    mounts = [{"host": data, "guest": "/data", "write": True}]
    return Policy.from_dict({"mounts": mounts, "limits": {"memory": "1MiB"}})


def test_scratch_entries_count_until_they_are_removed(run, policy):
    stopped = run(f"for (let i = 0; i < 16000; i++) fs.mkdirSync({LONG_NAME})", policy=policy)
    assert stopped.error.code == "ERR_MEMORY_LIMIT" and "files and folders" in stopped.error.message
    code = f"for (let i = 0; i < 16000; i++) {{ fs.mkdirSync({LONG_NAME}); fs.rmdirSync({LONG_NAME}) }}"
    assert run(code, policy=policy).outcome == "succeeded"


def test_the_entries_of_a_sessions_earlier_calls_count(policy):
    with Sandbox(policy) as sandbox, sandbox.session() as session:
        for call in range(10):
            code = f"for (let i = {call}e4; i < {call}2000; i++) require('fs').mkdirSync({LONG_NAME})"
            if error := session.evaluate(code, language="js").error:
                break
    assert call > 1 and error.code == "ERR_MEMORY_LIMIT"


@pytest.mark.parametrize(
    ("code", "dry_run", "what"),
    [
        ("readdirSync('/data/sub')", False, "a folder's entries"),
        ("readFileSync('/data/file')", False, "a file's content"),
        ("appendFileSync('/data/file', 'x')", True, "its changes to a mount"),
    ],
)
def test_what_is_taken_from_a_mount_counts(data, policy, code, dry_run, what):
    (data / "file").write_bytes(bytes(3 << 20))
    for number in range(1200 if "readdir" in code else 0):
        (data / "sub" / f"{number:0250}").touch()
    error = evaluate(f"require('fs').{code}", policy=policy, language="js", dry_run=dry_run).error
    assert error.code == "ERR_MEMORY_LIMIT" and what in error.message

import pytest

from secure_exec_cli import Policy, evaluate

PRELUDE = """
const fs = require("fs");
const attempt = (work) => { try { work(); return "ok" } catch (error) { return error.code } };
"""


@pytest.fixture
def data(tmp_path):
    """A folder to mount, with a decoy beside it that no snippet may reach."""
    (tmp_path / "decoy").mkdir()
    (tmp_path / "decoy/file").write_text("DECOY")
    (tmp_path / "data/sub").mkdir(parents=True)
    (tmp_path / "data/file").write_text("old")
    return tmp_path / "data"


@pytest.fixture
def run(data):
    """Evaluate JavaScript with `data` at /data."""

    def run(code, *, write=False, files="64MiB", policy=None, **inputs):
        mounts = [{"host": data, "guest": "/data", "write": write}]
        policy = policy or Policy.from_dict({"mounts": mounts, "limits": {"files": files}})
        return evaluate(PRELUDE + code, policy=policy, language="js", inputs=inputs)

    return run

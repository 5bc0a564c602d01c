import pytest

from secure_exec_cli import Policy, PolicyError


@pytest.mark.parametrize(
    ("mounts", "message"),
    [
        ({"host": ".", "guest": "/a"}, "two brackets"),
        ([{"host": "."}], "both host and guest"),
        ([{"host": "missing", "guest": "/a"}], "missing does not exist"),
        ([{"host": ".", "guest": "a"}], "must be absolute"),
        ([{"host": ".", "guest": "/"}], "cannot be at"),
        ([{"host": ".", "guest": "/a", "write": "yes"}], "true or false"),
        ([{"host": ".", "guest": "/a", "writ": True}], r"Did you mean mounts\[0\].write"),
        ([{"host": ".", "guest": "/a"}, {"host": ".", "guest": "/a/", "write": True}], "already mounted"),
    ],
)
def test_a_bad_mount_names_its_cause(tmp_path, mounts, message):
    with pytest.raises(PolicyError, match=message):
        Policy.from_dict({"mounts": mounts}, base=tmp_path)


@pytest.mark.parametrize("flag", ["", ":rw", ":/data", "/data:/data:rx"])
def test_a_bad_flag_shows_the_form(flag):
    with pytest.raises(PolicyError, match="--mount: expected HOST:GUEST"):
        Policy().with_overrides(mount=[flag])


@pytest.mark.parametrize(
    ("path", "action", "allowed", "rule"),
    [
        ("/mnt/a/x", "write", True, "/mnt/a"),
        ("/mnt/a/inner/x", "write", False, "/mnt/a/inner"),
        ("/mnt/a/inner/x", "read", True, "/mnt/a/inner"),
        ("/mnt/ab", "read", False, None),
        ("/mnt", "read", True, None),
        ("/mnt", "write", False, None),
        ("/tmp/x", "write", True, None),
        ("/tmpx", "read", False, None),
    ],
)
def test_the_innermost_mount_decides(tmp_path, path, action, allowed, rule):
    policy = Policy().with_overrides(mount=[f"{tmp_path}:/mnt/a/inner", f"{tmp_path}:/mnt/a:rw"])
    verdict = policy.mounts.decide(path, action)
    assert (verdict.allowed, verdict.rule and verdict.rule.guest) == (allowed, rule)

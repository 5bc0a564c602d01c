"""No rename leaves a link pointing out of its mount."""

import os
import random

import pytest

from secure_exec_cli import Policy, evaluate

DENIED = "ERR_ACCESS_DENIED"


@pytest.fixture
def rename(data):
    (data / "sub/a/b").mkdir(parents=True)
    policy = Policy.from_dict({"mounts": [{"host": data, "guest": "/data", "write": True}]})

    def rename(old, new, then="", dry_run=False):
        code = f"const fs = require('fs'); fs.renameSync('/data/{old}', '/data/{new}'); {then}"
        return evaluate(code, policy=policy, language="js", dry_run=dry_run)

    return rename


def plant(data, links):
    for name, target in links.items():
        (data / name).symlink_to(target.format(data=data))


@pytest.mark.parametrize(
    ("links", "old", "new"),
    [
        ({"sub/l": "../decoy/file"}, "sub/l", "l"),
        ({"sub/l": ".."}, "sub/l", "l"),
        ({"sub/a/b/l": "../../../decoy"}, "sub/a", "a"),
        ({"sub/a/b/l": "../../../decoy"}, "sub/a/b", "sub/b"),
        ({"sub/l": "out/file", "out": "../decoy"}, "sub/l", "l"),
        ({"sub/a/l": "../out", "out": "{data}/../decoy"}, "sub/a", "a"),
        ({"sub/l": "here/../decoy", "here": "."}, "sub/l", "l"),
        ({"sub/a/l": "b/up/../decoy", "sub/a/b/up": "../.."}, "sub/a", "a"),
        ({"l": "../decoy/file"}, "l", "report.txt"),
        ({"l": "{data}/../decoy/file"}, "l", "sub/report.txt"),
    ],
)
def test_a_move_that_would_lead_out_is_denied(rename, data, links, old, new):
    plant(data, links)
    real, dry = rename(old, new), rename(old, new, dry_run=True)
    assert real.error.code == DENIED and str(data) not in real.error.message
    assert os.path.lexists(data / old) and not os.path.lexists(data / new)
    assert [entry.target for entry in dry.access if not entry.allowed] == [f"/data/{new}"]


@pytest.mark.parametrize(
    ("links", "old", "new", "way"),
    [
        ({"l": "file"}, "l", "m", "m"),
        ({"sub/l": "file"}, "sub/l", "l", "l"),
        ({"sub/l": "{data}/file"}, "sub/l", "l", "l"),
        ({"sub/a/l": "../file"}, "sub/a/l", "sub/l", "sub/l"),
        ({"sub/a/b/l": "../m", "sub/a/m": "../file", "sub/a/python": "/usr/bin/env"}, "sub/a", "a", "a/b/l"),
        ({"sub/l": "../file", "sub/out": "../../decoy"}, "sub", "other", "other/l"),
    ],
)
@pytest.mark.parametrize("dry_run", [False, True])
def test_other_links_move_and_are_followed_from_their_new_place(rename, data, links, old, new, way, dry_run):
    plant(data, links)
    result = rename(old, new, f"fs.readFileSync('/data/{way}', 'utf8')", dry_run)
    assert result.value == "old"
    assert all(entry.allowed for entry in result.access)


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(("old", "new"), [("loop", "other"), ("sub/a", "a")])
def test_a_link_that_leads_into_a_loop_can_be_moved(rename, data, old, new, dry_run):
    plant(data, {"loop": "loop", "sub/a/l": "../loop"})
    assert rename(old, new, dry_run=dry_run).outcome == "succeeded"


@pytest.mark.parametrize("seed", range(5))
def test_no_series_of_moves_leads_out_and_a_dry_run_follows_links_as_the_disk_does(rename, run, data, seed):
    rng = random.Random(seed)
    for depth, folder in enumerate(["", "sub/", "sub/a/", "sub/a/b/"]):
        for name in "xy":
            target = "../" * rng.randint(0, depth) + rng.choice([".", "decoy", "sub", "x", "y/a", "file"])
            (data / folder / name).symlink_to(rng.choice([target, target, data / "sub"]))

    def path():
        return "/data/" + "/".join(rng.choices(["sub", "a", "b", "x", "y"], k=rng.randint(1, 3)))

    paths = [path() + rng.choice(["", "/"]) for _ in range(100)]
    look = f"fs.renameSync('/data/moved', '/data/file'); {paths}.map((path) => {{"
    look += "try { return fs.realpathSync.native(path) } catch (error) { return error.code } })"
    dry, real = rename("file", "moved", look, dry_run=True), rename("file", "moved", look)
    assert (dry.value, real.outcome) == (real.value, "succeeded")

    moves = [(path(), path()) for _ in range(300)]
    result = run("inputs.moves.map((ends) => attempt(() => fs.renameSync(...ends)))", write=True, moves=moves)
    assert "ok" in result.value
    for folder, folders, files in os.walk(data):
        for name in folders + files:
            assert os.path.realpath(f"{folder}/{name}").startswith(str(data.resolve()))

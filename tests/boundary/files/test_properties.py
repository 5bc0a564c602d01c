"""Seeded random paths and calls."""

import errno
import os
import random

import pytest

from secure_exec_cli.gates.files.confined import ConfinedFolder
from secure_exec_cli.gates.files.gate import check_text

PLAY = """
inputs.calls.map(([name, ...args]) => {
  try {
    const answer = fs[name + "Sync"](...args);
    if (answer instanceof fs.Stats) return [answer.mode >> 12, answer.isFile() && answer.size];
    return answer ?? null;
  } catch (error) { return error.code }
})"""


def random_calls(rng, path, count):
    shapes = [
        lambda: ["readFile", path(), "utf8"],
        lambda: ["writeFile", path(), "w" * rng.randrange(5), {"flag": rng.choice(["w", "wx", "a", "r+"])}],
        lambda: ["mkdir", path(), {"recursive": rng.random() < 0.5}],
        lambda: ["truncate", path(), rng.randrange(6)],
        lambda: [rng.choice(["readdir", "stat", "lstat", "exists"]), path()],
        lambda: [rng.choice(["unlink", "rmdir"]), path()],
        lambda: ["rm", path(), {"recursive": rng.random() < 0.3}],
        lambda: [rng.choice(["rename", "copyFile"]), path(), path()],
    ]
    return [rng.choice(shapes)() for _ in range(count)]


def plant_links(rng, data, names):
    decoy = data.parent / "decoy"
    targets = ["..", "../..", "../decoy", "../../decoy/file", decoy, decoy / "file", decoy / "new", data]
    targets += [data / "sub", f"{data}/../decoy", "sub/..", ".", "file", *names]
    for folder in (data, data / "sub"):
        for name in names:
            (folder / name).symlink_to(rng.choice(targets))


def outside(data):
    entries = [path for path in data.parent.rglob("*") if not path.is_relative_to(data)]
    return {path: (path.lstat().st_ctime_ns, path.is_file() and path.read_text()) for path in entries}


@pytest.mark.parametrize("seed", range(10))
def test_no_path_leaves_a_mount(run, data, seed):
    rng = random.Random(seed)
    plant_links(rng, data, "abc")
    (data.parent / "decoy/DECOY").write_text("DECOY")
    parts = ["a", "b", "c", "sub", "file", "decoy", "new", "..", ".", ""]

    def path():
        return "/data/" + "/".join([rng.choice(parts[:6]), *rng.choices(parts, k=rng.randrange(4))])

    before = outside(data)
    result = run(PLAY, write=True, calls=random_calls(rng, path, 300))
    assert "ERR_ACCESS_DENIED" in result.value
    assert "DECOY" not in str(result.value)
    assert outside(data) == before


@pytest.mark.parametrize("seed", range(10))
def test_the_confined_walk_agrees_with_the_system(data, seed):
    rng = random.Random(seed)
    plant_links(rng, data, "abc")
    folder, reached = ConfinedFolder(str(data)), 0
    for _ in range(300):
        path = "/".join(rng.choices(["a", "b", "c", "sub", "file", "..", "."], k=rng.randrange(1, 5)))
        try:
            inside = folder.resolve(path)
        except OSError:
            continue
        reached += 1
        assert os.path.realpath(f"{data}/{path}", strict=True) == str(data.resolve() / inside)
        assert ".." not in inside
    folder.close()
    assert reached


@pytest.mark.parametrize("seed", range(10))
def test_scratch_behaves_as_a_mount_does(run, seed):
    rng = random.Random(seed)

    def path():
        return "/".join(rng.choices("abc", k=rng.choice([1, 1, 2, 2, 3]))) + rng.choice(["", "", "", "", "/"])

    calls = random_calls(rng, path, 300)
    scratch, mount = (
        run(f"process.chdir('{folder}'); {PLAY}", write=True, calls=calls).value
        for folder in ("/tmp", "/data/sub")
    )
    assert list(zip(calls, scratch, strict=True)) == list(zip(calls, mount, strict=True))


def test_the_host_itself_refuses_nul():
    with pytest.raises(OSError, match=os.strerror(errno.EINVAL)):
        check_text("/data/a\0b")

import fcntl
import json
import os
import random
import resource
import sys
from contextlib import closing

import pytest

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.system.children import Child
from secure_exec_cli.system.lru import Lru
from secure_exec_cli.system.python_child import ChildDied, PythonChild
from secure_exec_cli.system.strict_json import UnfitJson, read_json
from secure_exec_cli.system.waiting import ready


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[NaN]", "NaN is not JSON"),
        ("-Infinity", "-Infinity is not JSON"),
        ('{"a": -1e999}', 'the number "-1e999" is too large'),
        ("[" * 100_000, "nested too deeply"),
        ("1" * 5000, "too many digits"),
        ('{"a": 1, "a": 2}', 'the key "a" appears twice'),
    ],
    ids=lambda text: text[:20],
)
def test_json_that_python_would_change_is_refused(text, problem):
    with pytest.raises(UnfitJson, match=problem):
        read_json(text, unique_keys=True)


def test_other_json_reads_as_usual():
    assert read_json('{"a": 1, "a": [1e308, 18446744073709551616]}') == {"a": [1e308, 2**64]}
    with pytest.raises(json.JSONDecodeError):
        read_json("{")


def test_a_command_cannot_answer_with_an_infinite_number():
    policy = Policy.from_dict({"functions": {"host": {"f": {"command": ["echo", "1e999"]}}}})
    assert "did not print one JSON value" in Sandbox(policy).evaluate("await host.f()").error.message


@pytest.mark.parametrize("seed", range(20))
def test_the_cache_keeps_the_most_recent_entries_that_fit(seed):
    chance, cache, model = random.Random(seed), Lru(most_entries=4, most_size=10), []
    for step in range(200):
        key = chance.randrange(8)
        known = next((entry for entry in model if entry[0] == key), None)
        model = [entry for entry in model if entry is not known]
        if chance.random() < 0.5:
            assert cache.get(key) == (known[1] if known else None)
            model += [known] if known else []
        else:
            cache.put(key, step, size := chance.randrange(13))
            model += [(key, step, size)] if size <= 10 else []
        while len(model) > 4 or sum(entry[2] for entry in model) > 10:
            del model[0]
        assert cache.size == sum(entry[2] for entry in model)


@pytest.mark.parametrize("lowest", [3, 1024])
@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_descriptor_of_any_number_can_be_waited_for(monkeypatch, request, platform, lowest):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    request.addfinalizer(lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits))
    if limits[0] < 2048:
        resource.setrlimit(resource.RLIMIT_NOFILE, (2048, limits[1]))
    ends = os.pipe()
    reader = fcntl.fcntl(ends[0], fcntl.F_DUPFD, lowest)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            assert ready(0, read=[reader], write=[ends[1]]) == [ends[1]]
            os.write(ends[1], b"x")
            assert ready(0, read=[reader]) == [reader]
    finally:
        for fd in (*ends, reader):
            os.close(fd)


def finished(child):
    with closing(child):
        while not child.is_finished:
            child.pump()
    return child


def test_a_child_is_fed_and_read_at_once():
    data = random.Random(0).randbytes(3 << 20)
    (child := Child(["cat"], {"PATH": "/usr/bin:/bin"})).send(data, is_last=True)
    assert (finished(child).received, child.status) == (data, 0)


def test_a_child_that_reads_nothing_and_leaves_another_holding_its_pipes_still_finishes():
    child = Child(["sh", "-c", "sleep 600 & echo out; echo err >&2; exit 3"], {"PATH": "/usr/bin:/bin"})
    child.send(bytes(1 << 20))
    finished(child)
    assert (child.received, child.stderr_tail, child.describe_exit()) == (
        b"out\n",
        b"err\n",
        "exited with code 3",
    )


def test_what_a_python_prints_as_it_starts_is_no_part_of_its_replies(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('hello', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with closing(PythonChild()) as child:
        assert [child.call(int, pow, 2, power) for power in (3, 4)] == [8, 16]
        with pytest.raises(ChildDied, match="exited with code 5"):
            child.call(int, sys.exit, 5)

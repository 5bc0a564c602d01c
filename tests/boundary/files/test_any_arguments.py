"""The guest may call any op with any arguments. Each call ends in an answer or a clean error."""

import random
import types
import typing

import pytest

from secure_exec_cli import Policy
from secure_exec_cli.errors import OpError, RunStopped
from secure_exec_cli.ops.table import COMPUTING_AREAS, Op, all_ops
from secure_exec_cli.runtime import supervisor

AREAS = ("fs.", "module.", "zlib.", "crypto.")
NUMBERS = [-1, 0, 1, 2, 3, 3, 4, 4, 8, 15, 16, 31, 2**31, 2**53, 2**63 - 1, 2**63, -(2**64)]
PATHS = [
    *("/data", "/data/file", "/data/sub", "/data/new", "/data/sub/..", "/data/out", "/data/out/file"),
    *("/tmp/a", "/tmp/a/b", "/tmp", "/", "", ".", "/dev/null", "a\0", "\ud800", "/data/\udcff", "x" * 300),
    *("./a.js", "/workspace/a.js", "/workspace/\ud800.js", "../decoy/file", "#a", "@", "//workspace/../.."),
]


def is_computing(op):
    return op.name.partition(".")[0] in COMPUTING_AREAS


def value_of(kind, rng):
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Literal:
        return rng.choice(parts)
    if origin in (types.UnionType, typing.Union):
        return value_of(rng.choice(parts), rng)
    if origin is list:
        return [value_of(parts[0], rng) for _ in range(rng.randrange(4))]
    choices = {
        int: NUMBERS,
        float: [*NUMBERS, 2.0**43, float("nan")],
        str: PATHS,
        bytes: [bytes(size) for size in (0, 1, 12, 16, 32, 64)],
        bool: [False, True],
    }
    return rng.choice(choices.get(kind, [None]))


@pytest.mark.isolation("none")  # it calls the computing ops too
@pytest.mark.parametrize("seed", range(3))
def test_no_op_fails_in_the_host_or_names_a_host_path(run, data, monkeypatch, seed):
    rng, faults, call = random.Random(seed), {}, Op.__call__
    ops = [op for op in all_ops() if op.name.startswith(AREAS) and op.name != "crypto.pbkdf2"]
    tried, computing = [], []

    def try_many(context):
        for op in rng.choices(ops, k=4000):
            arguments = [value_of(kind, rng) for kind in op.parameters.values()]
            try:
                answer = call(op, computing[0] if is_computing(op) else context, arguments)
            except OpError as error:
                answer = vars(error)
            except RunStopped:
                answer = context.budget.stopped = None
                context.budget._used.clear()
            except Exception as error:
                answer = faults[op.name] = arguments, error
            if data.parent.name in repr(answer) or "DECOY" in repr(answer):
                faults[op.name] = arguments, answer
            tried.append(op)

    def intercept(op, context, arguments):
        if is_computing(op):
            computing.append(context)
        if op.name == "fs.space":
            try_many(context)
        return call(op, context, arguments)

    monkeypatch.setattr(supervisor, "_GRACE_S", 60)  # the calls go on after a limit has stopped the run
    monkeypatch.setattr(Op, "__call__", intercept)
    (data / "out").symlink_to(data.parent / "decoy")
    (data / "a.js").write_text("exports.a = 1")
    mounts = [{"host": data, "guest": "/data", "write": True}]
    policy = Policy.from_dict({"mounts": mounts, "modules": {"roots": [data]}})
    opening = "URL.canParse('é'); fs.openSync('/data/file', 'r+'); fs.openSync('/tmp/b', 'w+');"
    run(f"{opening} fs.statfsSync('/tmp')", policy=policy)
    assert len(tried) == 4000 and faults == {}
    assert (data.parent / "decoy/file").read_text() == "DECOY"

"""Every argument of the public API does what the manual says, or is refused by name before anything runs."""

import array
import asyncio
import collections
import io
import os
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from secure_exec_cli import Policy, PolicyError, Sandbox, UsageError, evaluate, evaluate_async

ARGS = "process.argv.slice(2)"
STDIN = "require('node:fs').readFileSync(0, 'utf8')"


class BytesPath(os.PathLike):
    def __fspath__(self):
        return b"job.ts"


class Table:
    """As a data frame does, it refuses to be compared or tested for truth."""

    def __eq__(self, other):
        raise ValueError("ambiguous")

    __bool__ = __eq__
    __hash__ = None


def in_session(source, **options):
    with Sandbox().session() as session:
        return session.evaluate(source, **options)


@pytest.fixture(
    params=[evaluate, in_session, lambda *given, **options: asyncio.run(evaluate_async(*given, **options))]
)
def run(request):
    return request.param


@pytest.mark.parametrize("form", [list, tuple, iter, collections.deque, lambda args: map(str, args)])
def test_args_may_be_any_iterable(run, form):
    assert run(ARGS, args=form(["1", "", "-é\0"])).value == ["1", "", "-é\0"]


def test_what_the_caller_changes_during_a_run_does_not_reach_it():
    args, stdin = ["a"], bytearray(b"b")

    def change(_):
        args[0], stdin[:] = "changed", b"changed"

    assert evaluate(f"console.log(1); [{ARGS}, {STDIN}]", args=args, stdin=stdin, on_stdout=change).value == [
        ["a"],
        "b",
    ]


@pytest.mark.parametrize(
    "stdin", ["ac", b"ac", bytearray(b"ac"), memoryview(b"abcd")[::2], memoryview(array.array("h", b"ac"))]
)
def test_stdin_may_be_any_bytes(stdin):
    assert evaluate(STDIN, stdin=stdin).value == "ac"


def test_odd_but_valid_options():
    options = {"inputs": types.MappingProxyType({"a": 1}), "seed": -(10**5000), "filename": Path("a b/é.js")}
    assert evaluate("throw inputs.a && new Error()", **options).error.file == "a b/é.js"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("source", each) for each in (None, 1, ["1"], BytesPath(), Path("a\0"), Path("\ud800"))),
        *(("args", each) for each in (None, 1, "ab", b"", {"a": "b"}, [1], [Path("a")])),
        *(("filename", each) for each in (1, b"a.ts", BytesPath(), "a\0")),
        *(("language", each) for each in ("py", "", ["js"])),
        *(("inputs", each) for each in ([], "{}", iter([("a", 1)]), Table())),
        *(("stdin", each) for each in (None, 0, Path("a"), iter([b"a"]))),
        *(("seed", each) for each in ("1", 1.0, True)),
        *(("cancel", each) for each in (True, threading.Event())),
        *(("on_stdout", each) for each in (io.BytesIO(), False, asyncio.Queue().put)),
        ("on_stderr", []),
        ("on_access", "print"),
    ],
    ids=lambda each: each if isinstance(each, str) and each.isidentifier() else type(each).__name__,
)
def test_a_wrong_option_of_a_run_is_named(name, value):
    for run in (evaluate, in_session):
        with pytest.raises(UsageError, match=name):
            run(**{"source": "1", "filename": "a.ts", name: value})


def test_a_wrong_cancel_is_named_by_every_call(run):
    for call in (run, Sandbox().check):
        with pytest.raises(UsageError, match="cancel must be a Cancel, not Event"):
            call("1", cancel=threading.Event())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("jobs", each) for each in (None, "{}", bytearray(b"{}"), {"code": "1"})),
        *(("executor", each) for each in (2, ThreadPoolExecutor)),
        *(("workers", each) for each in (0, True, "2", 2.0)),
        *(("base", each) for each in (1, b".", "\0", __file__)),
        ("seed", "1"),
        ("cancel", threading.Event()),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_wrong_argument_of_map_is_named_at_once(name, value):
    with pytest.raises(UsageError, match=name):
        Sandbox().map(**{"jobs": [], name: value})


def test_flags_may_be_iterators_and_paths(tmp_path):
    policy = Policy().with_overrides(
        allow_net=iter(["a.example"]), env=map(str.upper, ["a=b"]), modules=tmp_path, protect=[tmp_path / "a"]
    )
    assert policy == Policy().with_overrides(
        allow_net="a.example", env="A=B", modules=[str(tmp_path)], protect=str(tmp_path / "a")
    )
    assert policy.environment() == {"A": "B"}


@pytest.mark.parametrize("flag", ["allow_net", "modules", "env", "mount", "protect"])
@pytest.mark.parametrize("value", [None, 1, b"HOME", {"HOME": "fixed"}])
def test_a_wrong_flag_is_named(flag, value):
    """Iterating the mapping would pass on the host's own HOME."""
    with pytest.raises(UsageError, match=f"{flag} must be a list of strings"):
        Policy().with_overrides(**{flag: value})


@pytest.mark.parametrize(
    "path", [None, 0, b"p.toml", BytesPath(), "\0", "\ud800"], ids=lambda each: type(each).__name__
)
def test_a_wrong_path_of_a_policy_is_named(path):
    with pytest.raises(PolicyError if isinstance(path, str) else UsageError, match=r"path|policy file"):
        Policy.load(path)
    with pytest.raises(UsageError, match="base"):
        Policy.from_dict({}, base=path)


@pytest.mark.parametrize(
    "mapping",
    [
        {"network": {"deny": iter(["a.example"])}},
        {"secrets": {"A": {"from_file": "\ud800", "hosts": ["a.example"]}}},
        {"functions": {"a": {"b": {"command": ["cat", "\ud800"]}}}},
    ],
)
def test_a_policy_refuses_what_no_file_could_hold(mapping):
    with pytest.raises(PolicyError, match=f"policy: {next(iter(mapping))}"):
        Policy.from_dict(mapping)

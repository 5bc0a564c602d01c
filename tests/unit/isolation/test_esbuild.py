import itertools
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.isolation import library_backend

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import RunStopped
from secure_exec_cli.isolation import esbuild
from secure_exec_cli.limits import MIB, Limits
from secure_exec_cli.source.compile import compile_source
from secure_exec_cli.system import assets

BRACES = "{" * 400_000 + "}" * 400_000
numbers = itertools.count()


def compile(source, budget):
    return compile_source(source, "a.ts", budget, library_backend())


def assert_compiles():
    number = next(numbers)  # to miss the cache
    assert compile(f"f({number} as 1)", Budget(Limits())).code == f"f({number});\n"


@pytest.fixture
def pool():
    """With no process in it."""
    library_backend().prepare(Budget(Limits()))  # a new worker empties it
    library_backend().esbuild.close()
    return library_backend().esbuild


def start_python(script):
    prelude = (
        "import os, sys\n"
        "from secure_exec_cli.source.compile import compile_source\n"
        "from secure_exec_cli import Sandbox\n"
        "from secure_exec_cli.budget import Budget\n"
        "from secure_exec_cli.limits import Limits\n"
        "backend = Sandbox()._backend\n"
        "pool = backend.esbuild\n"
        "def code(source): return compile_source(source, 'a.ts', Budget(Limits(memory=None)), backend).code\n"
    )
    return subprocess.Popen(
        [sys.executable, "-c", prelude + script],
        cwd=Path(assets.__file__).parents[2],
        stdout=subprocess.PIPE,
        start_new_session=True,
    )


def test_the_binary_is_the_version_that_we_ask_for():
    version = subprocess.check_output([assets.asset_path("esbuild"), "--version"], text=True)
    assert version.strip() == esbuild.ESBUILD_VERSION


@pytest.mark.parametrize(
    ("limits", "code"),
    [
        (Limits(timeout=0.2, memory=None), "ERR_TIME_LIMIT"),
        (Limits(cpu=0.15, memory=None), "ERR_CPU_LIMIT"),
        (Limits(memory=8 * MIB), "ERR_MEMORY_LIMIT"),
    ],
)
def test_a_limit_ends_the_work_and_the_next_call_succeeds(limits, code):
    budget = Budget(limits)
    with pytest.raises(RunStopped) as caught:
        compile(BRACES, budget)
    assert caught.value is budget.stopped
    assert caught.value.code == code
    assert_compiles()


def test_a_small_memory_limit_leaves_room_for_esbuild_itself(pool):
    assert compile("small as 1", Budget(Limits(memory=MIB))).code == "small;\n"


def test_cancelling_one_run_disturbs_no_other():
    budget = Budget(Limits(memory=None))
    with ThreadPoolExecutor(5) as threads:
        hostile = threads.submit(compile, BRACES, budget)
        others = [threads.submit(assert_compiles) for _ in range(100)]
        others[50].result()
        budget.stop(RunStopped("ERR_CANCELLED", "cancelled"))
        assert hostile.exception().code == "ERR_CANCELLED"
        assert [other.exception() for other in others] == [None] * 100


@pytest.fixture
def no_retirement(monkeypatch):
    """On a busy machine, even a small request can use enough CPU time to retire its process."""
    monkeypatch.setattr(esbuild, "_RETIRE_AFTER_CPU_S", 60)


def test_a_process_is_reused_and_replaced_when_it_dies(pool, no_retirement):
    pool.warm_up()
    (first,) = pool._idle
    assert os.getpgid(first.pid) != os.getpgrp()
    assert_compiles()
    assert pool._idle == [first]
    os.kill(first.pid, signal.SIGKILL)
    assert_compiles()
    assert first not in pool._idle


def test_a_missing_binary_is_an_internal_error(pool, monkeypatch, tmp_path):
    monkeypatch.setattr(assets, "BUILT", str(tmp_path))
    pool.warm_up()
    with pytest.raises(RunStopped, match="esbuild") as caught:
        assert_compiles()
    assert caught.value.code == "ERR_INTERNAL"
    assert str(tmp_path) not in caught.value.message


def test_a_forked_child_starts_its_own_process():
    script = """
code("1")
(ours,) = pool._idle
if os.fork() == 0:
    print(code("2 as 2"), pool._idle[0].pid != ours.pid)
    sys.exit()
os.wait()
print(code("3 as 3"), pool._idle == [ours])
"""
    assert start_python(script).communicate()[0].split() == [b"2;", b"True", b"3;", b"True"]


def test_works_with_the_standard_streams_closed():
    script = "out = os.dup(1); os.closerange(0, 3); os.write(out, code('1 as 1').encode())"
    assert start_python(script).communicate()[0] == b"1;\n"


def test_the_process_is_reaped_at_exit():
    pid = int(start_python("pool.warm_up(); print(pool._idle[0].pid)").communicate()[0])
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)

"""The clock, the sources and the ends of a run."""

import time

import pytest
from support.deadlines import run_past_limit

from secure_exec_cli import Policy, evaluate
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import RunStopped
from secure_exec_cli.gates.basics import lifecycle, sources
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.limits import Limits
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.source.program import Program

SLEEP = "const sleep = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);"


@pytest.fixture
def run():
    return RunContext(Policy(), Budget(Limits()), IN_PROCESS, AccessLog())


def test_the_time_origin_is_when_the_run_began():
    before = time.time() * 1000
    assert before - 1 <= evaluate("performance.timeOrigin").value <= time.time() * 1000
    assert evaluate("new Date(performance.timeOrigin).toISOString()", seed=1).value.startswith(
        "2025-01-01T00"
    )


def test_a_seeded_run_jumps_over_a_sleep_but_not_over_an_endless_one():
    assert evaluate(SLEEP + "sleep(0); sleep(1e6); performance.now()", seed=1).value == 1e6
    assert run_past_limit(SLEEP + "sleep(Infinity)", seed=1).outcome == "timed_out"


def test_a_seeded_run_lets_a_task_beat_a_timer():
    code = "Promise.race([new Promise((done) => setTimeout(done, 2e4)), process.stdin.toArray()])"
    assert evaluate(code + ".then(String)", seed=1, stdin=b"read").value == "read"


def test_cpu_usage_grows_with_work():
    assert (
        evaluate(
            "const start = process.cpuUsage(); 'a'.repeat(1e6).split(''); process.cpuUsage(start).user"
        ).value
        > 0
    )


def test_only_utc_may_be_set_as_the_time_zone():
    assert evaluate("process.env.TZ = ':Etc/UTC'").error is None
    assert evaluate("process.env.TZ = 'Etc/GMT+1'").error.code == "ERR_UNSUPPORTED"


def test_a_crash_of_the_guest_runtime_is_cut_short(run):
    with pytest.raises(RunStopped, match="guest runtime failed") as caught:
        lifecycle.crash(run, "m" * 10**6, "s" * 10**6)
    assert caught.value.code == "ERR_INTERNAL"
    assert len(caught.value.message) < 3000


def test_running_out_of_memory_blames_the_system_when_that_is_tighter(run, monkeypatch):
    monkeypatch.setattr(lifecycle, "is_system_tighter", lambda *_: True)
    with pytest.raises(RunStopped, match="more memory than the system allows"):
        lifecycle.out_of_memory(run)


def test_a_position_that_names_no_source_is_left_alone(run):
    run.get(sources.Sources).add("/a.js", Program("é\nb", "detect", "é\nb", "a.js"))
    assert [sources.source_line(run, "/a.js", line) for line in range(4)] == ["", "é", "b", ""]
    assert sources.source_line(run, "/b.js", 1) == ""
    assert sources.locate(run, "/a.js", 1, 3) == (1, 2)
    assert [sources.locate(run, *place) for place in [("/b.js", 1, 3), ("/a.js", 0, 3)]] == [(1, 3), (0, 3)]


def test_the_oldest_sources_are_forgotten_first(run):
    kept = run.get(sources.Sources)
    for name, size in ("a", 10), ("b", 100_000), ("c", 10):
        kept.add(name, Program(code := name * size, "detect", code, name))
    kept.forget_oldest(50_000)
    assert [name for name in "abc" if kept.get(name)] == ["c"]

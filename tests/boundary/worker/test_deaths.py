"""Workers die, hang and are left. Nothing is repeated, and nothing stays behind."""

import copy
import gc
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from boundary.worker.processes import BOOT, ESCAPE, Family, boot_after, escape, is_running, kind_of
from support.deadlines import until

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import RunStopped, WorkerLost, WorkerWasGone
from secure_exec_cli.isolation import process, sockets
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.isolation.worker import SharedWorker
from secure_exec_cli.limits import Limits

KILLED = "The sandbox's worker process was killed by signal 9"


@pytest.fixture
def family():
    return Family()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(SharedWorker, "patience_s", 0.2)


def sandbox_with(functions=None, **overrides):
    policy = Policy().with_overrides(**overrides)
    return Sandbox(policy, functions=functions and {"host": functions}, isolation="process")


def run(runner, code="1"):
    return runner.evaluate(code, language="js")


def ending(result):
    return result.outcome, result.error.message if result.error else result.value


def kill(worker):
    worker.kill()
    until(lambda: not is_running(worker) and not (worker.is_running() and worker.num_threads() > 1))


def has_worked(kind, seconds):
    return lambda family: any(sum(each.cpu_times()[:2]) >= seconds for each in family.of_kind(kind))


# What a caller runs, and how to tell that the moment has come.
MOMENTS = {
    "starting": ("for (;;);", lambda family: family.of_kind("worker")),
    "idle": ("console.log('now'); await new Promise((wake) => setTimeout(wake, 1e5))", None),
    "computing": ("console.log('now'); for (;;);", None),
    "transpiling": ("{" * 60_000 + "}" * 60_000, has_worked("esbuild", 0.05)),
    "deriving": ("require('crypto').pbkdf2Sync('a', 'b', 2e9, 64, 'sha512')", has_worked("throwaway", 0.15)),
}
LIBRARY = """
import os, sys
from secure_exec_cli import Policy, Sandbox
sandbox = Sandbox(Policy().with_overrides(timeout="none", memory="none"), isolation="process")
sandbox.execute(open("main.ts").read(), on_stdout=lambda data: os.write(1, data))
"""


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("caller", ["library", "command"])
def test_killing_the_caller_leaves_no_process(cli, caller, moment):
    source, has_come = MOMENTS[moment]
    cli.write("main.ts", source)
    if caller == "library":
        cli.command = [sys.executable, "-c", LIBRARY]
    started = cli.start("run", "main.ts", "--isolation=process", "--timeout=none", "--memory=none")
    family = Family(started.pid)
    if has_come:
        until(lambda: has_come(family), every_s=0.001)
    else:
        assert started.stdout.readline() == b"now\n"
    children = family.all()
    assert "worker" in map(kind_of, children)
    started.kill()
    assert started.wait() == -signal.SIGKILL
    until(lambda: not any(map(is_running, children)), within_s=5)


def test_a_run_that_does_not_stop_is_on_time_and_its_worker_is_killed(family):
    def freeze() -> None:
        worker.suspend()
        threads = [psutil.Process(thread.id) for thread in worker.threads()]
        until(lambda: {thread.status() for thread in threads} == {psutil.STATUS_STOPPED})

    sandbox = sandbox_with({"freeze": freeze}, timeout="500ms")
    until(lambda: run(sandbox).outcome == "succeeded")
    worker = family.one()
    result = run(sandbox, "await host.freeze()")
    assert result.outcome == "timed_out"
    assert is_running(worker)  # so the result did not wait for the worker's end
    until(lambda: not is_running(worker))
    until(lambda: run(sandbox).outcome == "succeeded")


@pytest.mark.parametrize("recover", [False, True])
def test_a_session_whose_worker_is_frozen_ends_its_call(family, impatient, recover):
    session = sandbox_with(timeout="300ms").session(recover=recover)
    assert run(session).outcome == "succeeded"
    (worker := family.one()).suspend()
    began = time.monotonic()
    assert run(session).outcome in ("timed_out", "errored")
    assert time.monotonic() - began < 5
    until(lambda: not is_running(worker))
    assert session.closed


@pytest.mark.parametrize(
    "wait",
    [
        "await new Promise((wake) => setTimeout(wake, 1e6))",
        "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)",
    ],
)
def test_a_run_that_waits_learns_of_the_death_and_is_not_charged_for_it(family, wait):
    sandbox, printed = sandbox_with(timeout="20s"), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(sandbox.execute, f"console.log(1); {wait}", on_stdout=lambda _: printed.set())
        assert printed.wait(60)
        time.sleep(0.3)
        family.one().kill()
        result = waiting.result()
    assert ending(result) == ("errored", KILLED)
    assert result.usage.wall_ms < 10_000 and result.usage.cpu_ms < 250


def test_runs_under_way_are_errored_and_nothing_is_repeated(family, server):
    calls, everyone = [], threading.Barrier(5)

    def arrive(n: int) -> None:
        calls.append(n)
        everyone.wait(60)

    sandbox = sandbox_with({"arrive": arrive}, allow_net=[server.authority])
    code = "await fetch('%s/%d', { method: 'POST' }); await host.arrive({ n: %d }); for (;;);"
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: run(sandbox, code % (server.url, n, n)), range(4))
        everyone.wait(60)
        family.one().kill()
        assert [ending(result) for result in results] == [("errored", KILLED)] * 4
    assert ending(run(sandbox)) == ("succeeded", 1)
    assert sorted(calls) == sorted(int(request.target[1:]) for request in server.received) == [0, 1, 2, 3]


@pytest.mark.parametrize("language", ["js", "ts"])
@pytest.mark.parametrize("is_noticed", [True, False])
def test_a_worker_that_died_idle_costs_the_next_run_nothing(family, monkeypatch, language, is_noticed):
    sandbox = sandbox_with()
    assert run(sandbox).outcome == "succeeded"
    kill(family.one())
    if not is_noticed:  # as when it dies just after the look at its status
        monkeypatch.setattr(SharedWorker, "is_lost", property(lambda worker: bool(worker.child.why_lost)))
    assert ending(sandbox.evaluate("2", language=language)) == ("succeeded", 2)
    until(lambda: len(family.all()) == 1 + (language == "ts"))


def test_a_run_is_not_repeated_when_two_workers_in_a_row_are_gone_for_its_import(monkeypatch, tmp_path):
    def ask_unless_to_transpile(worker, services, request, *arguments):
        if request.startswith("compiler."):
            raise WorkerWasGone("hung up")
        return ask(worker, services, request, *arguments)

    ask, calls = SharedWorker.ask, []
    monkeypatch.setattr(SharedWorker, "ask", ask_unless_to_transpile)
    (tmp_path / "part.ts").write_text("export {}")
    (main := tmp_path / "main.js").write_text("await host.pay(); await import('./part.ts')")
    result = sandbox_with({"pay": lambda: calls.append(1)}, modules=[str(tmp_path)]).execute(main)
    assert (ending(result), calls) == (("errored", "The sandbox's worker process hung up"), [1])


def test_a_worker_is_not_blamed_for_the_time_that_a_callback_took(monkeypatch):
    monkeypatch.setattr(SharedWorker, "patience_s", 0.5)
    monkeypatch.setattr(BOOT, boot_after(ESCAPE))
    monkeypatch.setattr(Services, "print", lambda *_: time.sleep(0.55))
    sandbox = sandbox_with()
    run(sandbox)
    (budget := Budget(Limits())).stop(RunStopped("ERR_CANCELLED", ""))
    code = "import time; time.sleep(0.07); caller.print(1, 'a'); caller.release(0); time.sleep(0.05)"
    assert sandbox._backend.ask(budget, "escape:run", code) == [None]


@pytest.mark.parametrize("recover", [False, True])
def test_sessions_and_forks_say_that_their_worker_died(family, recover):
    sandbox = sandbox_with()
    session = sandbox.session(recover=recover)
    assert run(session, "let kept = 1").outcome == "succeeded"
    before = session.fork()
    kill(family.one())
    after = session.fork()
    assert ending(run(sandbox)) == ("succeeded", 1)
    for each in (session, before, after):
        assert each.closed
        outcome, message = ending(run(each, "kept"))
        assert (outcome, message.endswith(KILLED), "variables and files are lost" in message) == (
            "errored",
            True,
            True,
        )
        later = run(each).error
        assert (later.code, later.message.endswith(KILLED)) == ("ERR_SESSION_CLOSED", True)
    assert run(sandbox.session(recover=recover)).outcome == "succeeded"


def test_a_line_whose_far_end_is_held_as_on_macos_shows_a_death(family, monkeypatch):
    monkeypatch.setattr(sockets, "_MUST_HOLD_SENT_ENDS", True)
    send = sockets._HoldingLine._write

    def kill_before_it_answers(line, pieces):
        monkeypatch.undo()
        kill(family.one())
        return send(line, pieces)

    monkeypatch.setattr(sockets._HoldingLine, "_write", kill_before_it_answers)
    assert ending(run(sandbox_with(timeout="5s"))) in [("succeeded", 1), ("errored", KILLED)]


def test_a_worker_that_was_started_long_before_its_first_run_is_used(monkeypatch):
    child = process.WorkerChild("javascript")
    until(lambda: process.ready(0, read=[child.control.fileno()]))
    monkeypatch.setattr(process, "_LONGEST_START_S", 0)
    child.wait_until_ready(lambda: None)
    child.close()
    assert child.layers[:2] == ("wasm", "process")


def test_a_worker_that_dies_as_it_starts_says_why(monkeypatch):
    monkeypatch.setattr(BOOT, "import select; select.select([0], [], []); raise SystemExit('no room')")
    child = process.WorkerChild("javascript")
    child.control.send(b"an order, which it leaves unread")
    with pytest.raises(WorkerLost, match="could not be started: no room"):
        child.wait_until_ready(lambda: None)
    child.close()


def test_closing_leaves_no_process_and_no_descriptor(family):
    gc.collect()
    descriptors = psutil.Process().num_fds()
    with sandbox_with() as sandbox:
        assert sandbox.evaluate("1 as number").outcome == "succeeded"
    until(lambda: not family.all() and psutil.Process().num_fds() <= descriptors, within_s=5)


def test_closing_while_the_worker_starts_does_not_fail_the_run(family, monkeypatch):
    def close_and_wait(child, check):
        monkeypatch.undo()
        sandbox.close()
        child.wait_until_ready(check)

    monkeypatch.setattr(process.WorkerChild, "wait_until_ready", close_and_wait)
    with sandbox_with() as sandbox:
        assert ending(run(sandbox)) == ("succeeded", 1)
    until(lambda: not family.all(), within_s=5)


@pytest.mark.parametrize(("setting", "workers"), [("none", 0), ("process", 3)])
def test_a_used_sandbox_can_be_copied_and_each_copy_has_its_own_worker(family, setting, workers):
    sandbox = Sandbox(isolation=setting)
    first = sandbox.evaluate("enum Copied { a = 1 }; Copied.a")
    twins = [pickle.loads(pickle.dumps(sandbox)), copy.deepcopy(sandbox)]
    assert [run(twin).isolation for twin in twins] == [first.isolation] * 2
    assert len(family.of_kind("worker")) == workers


def test_a_session_keeps_the_worker_of_a_closed_sandbox(family, tmp_path):
    with sandbox_with(mount=[f"{tmp_path}:/data"]) as sandbox:
        run(session := sandbox.session(), "let kept = 7")
    worker = family.one()
    gc.disable()
    try:  # a failed look at a mount leaves a cycle
        assert run(session, "require('fs').existsSync('/data/no/such') || kept").value == 7
        session.close()
        until(lambda: not worker.is_running(), within_s=5)
    finally:
        gc.enable()


def test_garbage_leaves_no_process(family):
    assert sandbox_with().evaluate("1 as number").outcome == "succeeded"
    assert sandbox_with().session().evaluate("1 as number").outcome == "succeeded"

    def is_collected():
        gc.collect()
        return not family.all()

    until(is_collected, within_s=5)


COLLECTING = """
import gc, threading, time
from secure_exec_cli import Sandbox
from secure_exec_cli.system import children

def collect_meanwhile(*arguments):  # under a lock, and while another thread starts a run
    children._exit_status = exit_status
    other.start()
    time.sleep(0.1)
    gc.collect()
    return exit_status(*arguments)

gc.disable()
sandbox, garbage = Sandbox(isolation="process"), Sandbox(isolation="process")
garbage.cycle = garbage
(session := sandbox.session()).evaluate("1", language="js")
other = threading.Thread(target=lambda: print(sandbox.evaluate("2", language="js").value))
del garbage
exit_status, children._exit_status = children._exit_status, collect_meanwhile
session.closed
other.join()
"""


def test_a_collection_inside_a_lock_is_no_deadlock():
    assert subprocess.check_output([sys.executable, "-c", COLLECTING], timeout=20) == b"2\n"


FORKING = """
import os, sys
from secure_exec_cli import Sandbox
sandbox = Sandbox(isolation="process")
session = sandbox.session()
session.evaluate("let kept: number = 7")
if not os.fork():
    print(session.evaluate("kept").error.message, sandbox.evaluate("1 as number").value, flush=True)
    sys.stdin.readline()
    os._exit(0)
sys.stdin.close()
os.wait()
print(session.evaluate("kept").value, flush=True)
"""


@pytest.mark.parametrize("first_to_end", ["fork", "parent"])
def test_a_fork_has_workers_of_its_own(cli, first_to_end):
    cli.command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", FORKING]
    parent = cli.start(text=True, stderr=subprocess.STDOUT)
    assert parent.stdout.readline().endswith("belongs to the process that this one was forked from 1\n")
    children = psutil.Process(parent.pid).children()
    [fork] = [each for each in children if not kind_of(each)]
    forks, parents = fork.children(), [each for each in children if each != fork]
    assert sorted(map(kind_of, forks)) == sorted(map(kind_of, parents)) == ["esbuild", "worker"]
    if first_to_end == "parent":
        parent.kill()
        until(lambda: not any(map(is_running, parents)), within_s=5)
        assert all(map(is_running, forks))
    parent.stdin.close()
    assert parent.stdout.read() == ("7\n" if first_to_end == "fork" else "")
    until(lambda: not any(map(is_running, [fork, *forks, *parents])), within_s=5)


def test_200_runs_at_once(family):
    everyone = threading.Barrier(200)
    sandbox = sandbox_with(timeout="60s")

    def meet(n):
        code = f"console.log(); await new Promise(setTimeout); {n}"
        return sandbox.evaluate(code, language="js", on_stdout=lambda _: everyone.wait(60)).value

    with ThreadPoolExecutor(200) as pool:
        assert list(pool.map(meet, range(200))) == list(range(200))
    worker = family.one()
    until(lambda: worker.num_threads() < 32 and worker.num_fds() < 32)


def test_2000_sessions_dropped_at_once_are_freed(family, monkeypatch):
    monkeypatch.setattr(BOOT, boot_after(ESCAPE))
    sandbox = sandbox_with()
    run(first := sandbox.session(), "let kept = 7")
    sessions = [first.fork() for _ in range(2000)]
    assert run(sessions[-1], "kept").value == 7
    worker = family.one()
    worker.suspend()  # so that most of the orders find no room
    sessions.clear()
    worker.resume()
    counting = "from secure_exec_cli.worker.kept import kept; found = len(kept)"
    until(lambda: escape(sandbox, counting) == 1, within_s=10)
    assert (run(first, "kept").value, family.one()) == (7, worker)

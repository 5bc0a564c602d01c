"""Short of threads or processes, a batch goes on with fewer workers, or stops and says why."""

import errno
import os
import threading

import pytest

from secure_exec_cli import Sandbox, SecureExecError
from secure_exec_cli.batch import intake, pools
from secure_exec_cli.runtime import supervisor

JOBS = [{"code": f"{n} * 2", "expect": {"value": n * 2}} for n in range(12)]
NO_THREAD = RuntimeError("can't start new thread")
NO_PROCESS = BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
SCARCE = [(pools, "_start_worker", NO_THREAD), (pools, "WorkerProcess", NO_PROCESS)]


def ration(monkeypatch, owner, name, error, is_refused):
    """Make calls fail as they do under `ulimit -u`, which root ignores. Returns the list of those refused."""
    real, calls, refused, lock = getattr(owner, name), [], [], threading.Lock()

    def rationed(*arguments):
        with lock:
            calls.append(arguments)
            if is_refused(len(calls)):
                refused.append(arguments)
                raise error
        return real(*arguments)

    monkeypatch.setattr(owner, name, rationed)
    return refused


@pytest.mark.parametrize(("owner", "name", "error"), SCARCE, ids=["thread", "process"])
def test_one_worker_does_the_work_of_those_that_were_refused(monkeypatch, owner, name, error):
    refused = ration(monkeypatch, owner, name, error, lambda call: call > 1)
    assert [result.passed for result in Sandbox().map(JOBS, workers=4)] == [True] * 12
    assert 0 < len(refused) <= 3


def test_a_job_whose_run_got_no_thread_is_run_again(monkeypatch):
    refused = ration(monkeypatch, supervisor, "start_on_guest_thread", NO_THREAD, lambda call: call % 3 == 1)
    in_this_process = Sandbox(functions={"unused": {"now": os.getpid}})
    assert [result.passed for result in in_this_process.map(JOBS, workers=3)] == [True] * 12
    assert len(refused) > 3


@pytest.mark.parametrize(
    ("owner", "name", "error"),
    [*SCARCE, (intake, "start_thread", NO_THREAD)],
    ids=["thread", "process", "reader"],
)
def test_with_no_worker_at_all_no_job_is_blamed(monkeypatch, owner, name, error):
    ration(monkeypatch, owner, name, error, lambda call: True)
    with pytest.raises(SecureExecError, match="Raise ulimit -u"):
        next(Sandbox().map(JOBS, workers=4))


def test_a_snippet_cannot_claim_a_shortage():
    code = f"""throw Object.assign(new Error("{NO_THREAD}"), {{ code: "ERR_INTERNAL" }})"""
    results = Sandbox().map([{"code": code}, {str(NO_THREAD): 1}], workers=1)
    assert [result.outcome for result in results] == ["failed", "errored"]


def test_nor_can_one_that_breaks_the_guest_runtime():
    code = f"""
        await host.count();
        const refuse = () => {{ throw new Error("{NO_THREAD}") }};
        for (const key of Object.keys(process)) Reflect.defineProperty(process, key, {{ get: refuse }});
    """
    runs = []
    sandbox = Sandbox(functions={"host": {"count": lambda: runs.append(1)}})
    broken, after = sandbox.map([{"code": code}, {"code": "1"}], workers=1)
    assert (broken.outcome, str(NO_THREAD) in broken.error.message) == ("errored", True)
    assert (len(runs), after.passed) == (1, True)


def test_the_command_says_why_in_one_line_and_can_resume(cli):
    refuse = f"from threading import Thread\ndef refuse(self): raise {NO_THREAD!r}\nThread.start = refuse"
    arguments = ["batch", cli.write("jobs", '{"code": "1"}'), "--output", "out", "--resume"]
    done = cli(*arguments, "--functions", cli.write("refuse.py", refuse))
    assert (done.returncode, done.stderr.count(b"\n"), b"ulimit -u" in done.stderr) == (125, 1, True)
    assert (cli(*arguments).returncode, (cli.folder / "out").read_bytes().count(b"\n")) == (0, 1)

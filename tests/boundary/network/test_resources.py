"""What a request costs the host, and that all of it is given back."""

import contextlib
import threading
import weakref

import pytest

from secure_exec_cli import Policy
from secure_exec_cli.budget import Budget
from secure_exec_cli.gates.net import ops
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.tasks import MAX_OPEN_TASKS
from secure_exec_cli.policy import url_paths


def context(allow=(), listener=None):
    policy = Policy.from_dict({"network": {"allow": list(allow)}})
    return RunContext(policy, Budget(policy.limits), IN_PROCESS, AccessLog(listener))


def test_a_path_is_decoded_once_for_all_rules(attempt, server, monkeypatch):
    decoded, decode = [], url_paths.lenient_segments
    monkeypatch.setattr(url_paths, "lenient_segments", lambda path: decoded.append(path) or decode(path))
    allow = [f"{server.url}/v{number}" for number in range(9)]
    assert attempt(f"{server.url}/v1/a", {"headers": {"x-http-method": "PUT"}}, allow=allow) == 200
    assert decoded.count("/v1/a") == 1


def test_a_failed_task_keeps_nothing_of_its_work():
    references = []

    def work():
        held = set()
        references.append(weakref.ref(held))
        try:
            raise OSError
        except OSError as error:
            raise ValueError from error

    tasks = context().tasks
    task = tasks.start(work)
    assert tasks.wait(5) == task.ticket
    assert references[0]() is None
    with pytest.raises(ValueError):
        tasks.collect(task.ticket)


def test_tickets_that_nobody_waits_for_do_not_pile_up():
    tasks = context().tasks
    kept = tasks.create()
    kept.settle(1)
    for _ in range(10 * MAX_OPEN_TASKS):
        task = tasks.create()
        task.settle(1)
        tasks.collect(task.ticket)
    queued = list(iter(lambda: tasks.wait(0), None))
    assert kept.ticket in queued and len(queued) <= 2 * MAX_OPEN_TASKS


def test_a_listener_that_raises_leaves_nothing_open(fence, server):
    closed, arrived, resolved = [], threading.Event(), threading.Event()

    class Other(Capability):
        def close(self):
            closed.append(self)

    def listener(entry):
        if "slow" in entry.target:
            raise BrokenPipeError

    fence.names["slow.test"] = lambda: resolved.wait(5) and []
    server.routes["/hang"] = lambda handler: (arrived.set(), handler.wait_for_hangup())
    run = context(["slow.test", server.authority], listener)
    other = run.get(Other)
    for handle, url in enumerate(["http://slow.test/1", "http://slow.test/2", f"{server.url}/hang"]):
        ops.request(run, handle, "GET", url, [], None, "follow", True)
    assert arrived.wait(5)
    with contextlib.suppress(BrokenPipeError):  # unless the workers log first
        run.close()
    resolved.set()
    assert server.hung_up.wait(5) and closed == [other]

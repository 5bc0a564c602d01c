"""The ledger's arithmetic, and the budget's ways to stop a run."""

import threading

import pytest

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import RunStopped
from secure_exec_cli.limits import MIB, Limits


def with_guest(memory, guest):
    budget = Budget(Limits(memory=memory))
    budget.ledger.guests["vm"] = lambda: guest
    return budget


@pytest.mark.parametrize(("memory", "allowance"), [(1, 16), (32, 32), (256, 64)])
def test_the_host_has_an_allowance_beside_a_full_vm(memory, allowance):
    budget = with_guest(memory * MIB, memory * MIB)
    budget.hold_many(allowance * MIB, "streams")
    budget.check_guests()
    budget.release(1)
    budget.hold(1, "streams")
    with pytest.raises(RunStopped, match=f"memory limit of {memory}MiB with streams"):
        budget.hold_many(1, "streams")


def test_no_one_thing_is_larger_than_the_limit():
    with pytest.raises(RunStopped, match="with a file"):
        with_guest(MIB, 0).check_room(MIB + 1, "a file")


def test_what_the_host_takes_beyond_its_allowance_is_lost_to_the_guests():
    budget = with_guest(32 * MIB, 0)
    budget.hold_many(40 * MIB, "modules")
    budget.ledger.guests["tool"] = lambda: 24 * MIB + 1
    with pytest.raises(RunStopped, match="memory limit"):
        budget.check_guests()


def test_with_no_limit_only_the_sandbox_can_run_out():
    budget = with_guest(None, 1 << 40)
    budget.hold(1 << 40, "anything")
    with pytest.raises(RunStopped, match="more memory than the sandbox can give"):
        budget.exceed("memory")


def test_work_that_would_pass_the_deadline_does_not_begin():
    budget, woken = Budget(Limits(timeout=60)), []
    budget.check_time_for(1)
    with pytest.raises(RunStopped, match="time limit of 60s"):
        budget.check_time_for(61)
    budget.on_stop(lambda: woken.append(budget.stopped.code))
    assert woken == ["ERR_TIME_LIMIT"]


def test_a_write_that_never_ends_is_not_waited_for(monkeypatch):
    monkeypatch.setattr("secure_exec_cli.budget._LONGEST_WRITE_S", 0)
    budget = Budget(Limits())
    waiter = threading.Thread(target=budget.wait_for_writes, daemon=True)
    with budget.writing:
        waiter.start()
        waiter.join(60)
        assert not waiter.is_alive()

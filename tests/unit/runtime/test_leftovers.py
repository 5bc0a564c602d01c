"""What a run leaves behind, and large data that is moved in steps."""

import gc
import random
import time
import weakref

import pytest

from secure_exec_cli import FunctionError, Sandbox, evaluate
from secure_exec_cli.budget import Budget
from secure_exec_cli.limits import MIB, Limits


def refuse():
    raise FunctionError("no")


def test_a_run_is_freed_without_the_garbage_collector():
    def on_stdout(_):
        pass

    sandbox, witness = Sandbox(functions={"host": {"refuse": refuse}}), weakref.ref(on_stdout)
    gc.disable()
    try:
        assert (
            sandbox.evaluate("await host.refuse().catch((e) => e.message)", on_stdout=on_stdout).value == "no"
        )
        del on_stdout
        deadline = time.monotonic() + 10
        while witness() and time.monotonic() < deadline:  # the guest's thread lets go a moment later
            time.sleep(0.01)
        assert witness() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("size", [MIB, MIB + 1, 3 * MIB - 1])
def test_large_data_crosses_unchanged(size):
    data = random.Random(size).randbytes(size)
    source = """const fs = require("fs");
        fs.writeFileSync("f", fs.readFileSync(0)); process.stdout.write(fs.readFileSync("f"))"""
    assert evaluate(source, stdin=data).stdout_bytes == data


@pytest.mark.parametrize(("timeout", "code"), [(0.04, "ERR_TIME_LIMIT"), (30, "ERR_CPU_LIMIT")])
def test_a_cpu_limit_that_follows_the_timeout_yields_only_a_tie(timeout, code):
    budget = Budget(Limits(timeout=timeout, cpu=timeout))
    budget.charge_cpu(timeout)
    while not budget.poll():
        time.sleep(0.005)
    assert budget.stopped.code == code

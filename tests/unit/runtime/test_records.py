"""The records of a result behave as values."""

import copy
import pickle
import threading
from unittest.mock import ANY

import pytest

from secure_exec_cli import Result, Sandbox, evaluate


def records():
    result = evaluate("process.env.A; ({ a: [] })")
    (job,) = Sandbox().map([{"code": "[1]", "expect": {"value": {}}}], workers=1)
    (diagnostic,) = Sandbox().check("let = = 1", types=False)
    return [result, result.usage, *result.access, evaluate("throw 1").error, job, *job.mismatches, diagnostic]


def test_every_record_can_be_hashed_copied_and_pickled():
    all_records = records()
    assert len(set(all_records)) == 7
    for record in all_records:
        for twin in (copy.copy(record), copy.deepcopy(record), pickle.loads(pickle.dumps(record))):
            assert (twin, hash(twin)) == (record, hash(record))
        assert record == ANY


def test_a_record_is_read_only():
    result = evaluate("1")
    with pytest.raises(AttributeError, match="read-only"):
        result.value = 2
    with pytest.raises(AttributeError, match="read-only"):
        del result.value


def test_a_deep_value_can_be_pickled_and_copied():
    result = evaluate("let v = ['\\ud800']; for (let i = 0; i < 498; i++) v = [v]; v")
    assert pickle.loads(pickle.dumps(result)).value == copy.deepcopy(result).value == result.value


def test_a_host_error_that_cannot_be_pickled_is_described():
    def fail():
        raise ValueError("held", threading.Lock())

    result = Sandbox(functions={"host": {"fail": fail}}).evaluate("await host.fail()")
    (error,) = pickle.loads(pickle.dumps(result)).host_errors
    assert str(error).startswith("ValueError: ('held'")
    assert copy.copy(result).host_errors == result.host_errors


def test_a_result_that_its_caller_made_may_hold_any_value():
    made = Result(**vars(evaluate("1")) | {"value": [range(3)]})
    assert copy.deepcopy(made) == made

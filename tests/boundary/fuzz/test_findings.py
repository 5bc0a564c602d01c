"""What fuzzing has found."""

import pytest
from support.played_vm import PLAYS_THE_VM

from secure_exec_cli.errors import OpError

pytestmark = PLAYS_THE_VM


def calling(name, *arguments):
    return lambda instance, host: host.call_op(name, list(arguments))


@pytest.mark.parametrize("value_json", ["1e999", '{"a":[-1e999]}', "NaN"])
def test_a_value_holds_only_finite_numbers(world, value_json):
    result = world.play(world.sandbox(), calling("process.finish", 0, value_json))
    assert result.error.code == "ERR_RESULT_NOT_JSON"


@pytest.mark.parametrize(("depth", "outcome"), [(512, "succeeded"), (513, "failed"), (985, "failed")])
def test_a_value_is_never_too_deep_for_its_document(world, depth, outcome):
    value_json = '{"a":' + "[" * (depth - 1) + "1" + "]" * (depth - 1) + "}"
    assert world.play(world.sandbox(), calling("process.finish", 0, value_json)).outcome == outcome


def test_the_position_of_an_error_counts_from_one(world):
    thrown = {"name": "Error", "message": "", "frames": [["f", "/workspace/snippet.ts", -1, 0]]}
    error = world.play(world.sandbox(), calling("process.fail", 1, "ERR_UNCAUGHT", [thrown])).error
    assert (error.line, error.column) == (1, 1)


@pytest.mark.parametrize(
    "call", [("clock.sleep", 10**400), ("fs.set_times", "/tmp", 10**400, 0, True), ("fs.read", 0, 1, 2**64)]
)
def test_an_integer_that_javascript_lacks_is_refused(world, call):
    def guest(instance, host):
        with pytest.raises(OpError, match="wrong type"):
            calling(*call)(instance, host)
        host.call_op("process.finish", [0, None])

    assert world.play(world.sandbox(), guest).outcome == "succeeded"

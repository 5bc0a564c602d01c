"""Both ends of a line, in one process."""

import pytest

from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.line import RETURNED, LineEnd, describe_failure, failure_from
from secure_exec_cli.errors import BadCall, OpError, RunStopped, StackExhausted, Trap


class Loop(LineEnd):
    """It hears what it says, and moves at most `step` bytes at a time."""

    def __init__(self, step):
        super().__init__()
        self._step, self._waiting = step, bytearray()

    def _read(self, most_bytes):
        size = min(most_bytes, self._step)
        data, self._waiting[:size] = bytes(self._waiting[:size]), b""
        assert data
        return data

    def _write(self, pieces):
        self._waiting += (data := b"".join(pieces)[: self._step])
        return len(data)


@pytest.mark.parametrize(("step", "size"), [(1, 0), (7, 100), (4099, 20_000), (50_001, 300_000)])
def test_messages_arrive_whole_however_they_are_cut(step, size):
    line, values = Loop(step), [None, True, 1.5, "é" * size, b"", bytes(size), {"a": [1]}]
    for _ in range(2):
        line.send(RETURNED, [*map(wire.encode, values)])
    assert [wire.decode(line.receive(int), int) for _ in range(2)] == [values] * 2


def test_a_message_with_no_room_is_passed_over():
    def refuse(size):
        raise MemoryError

    line = Loop(1 << 16)
    for value in (bytes(3 << 20), "next"):
        line.send(RETURNED, [wire.encode(value)])
    with pytest.raises(MemoryError):
        line.receive(refuse)
    assert wire.decode(line.receive(refuse), int) == ["next"]


@pytest.mark.parametrize(
    "error", [OpError("EIO", "a", name="B"), Trap("a"), StackExhausted("a"), MemoryError("a")]
)
def test_a_failure_keeps_its_kind(error):
    heard = failure_from(describe_failure(error))
    assert (type(heard), str(heard), vars(heard)) == (type(error), "a", vars(error))


@pytest.mark.parametrize("error", [RunStopped("ERR_TIME_LIMIT", "a"), KeyError("a"), SystemExit(0)])
def test_any_other_failure_is_an_internal_error(error):
    assert failure_from(describe_failure(error)).code == "ERR_INTERNAL"


@pytest.mark.parametrize("values", [[], ["Trap"], ["Trap", 1], ["SystemExit", "0"]])
def test_a_failure_of_no_known_kind_is_refused(values):
    with pytest.raises(BadCall):
        failure_from(values)


def test_a_message_of_too_many_parts_is_refused():
    line = Loop(1 << 16)
    line.send(RETURNED, [wire.encode(None)] * 255)
    with pytest.raises(BadCall, match="too many parts"):
        line.receive(int)

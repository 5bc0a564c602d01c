import math
import random

import pytest

from secure_exec_cli.boundary import wire
from secure_exec_cli.errors import BadCall, OpError


def test_arbitrary_slots_are_read_or_refused():
    generator = random.Random(1)
    numbers = [0, 1, 200, 255, 256, 257, -1, 0.5, 2**32, math.nan, math.inf]
    outcomes = set()
    for _ in range(5000):
        memory = bytearray(generator.randbytes(128) + b'["a",1]'.ljust(128))
        count = generator.randrange(5)
        for slot in range(count):
            length = generator.choice([0, 1, 7, 56, 256, 2**32 - 1])
            wire.SLOT.pack_into(
                memory, slot * 16, generator.randrange(8), length, generator.choice([128, *numbers])
            )

        def call_op(name, arguments, count=count):
            assert isinstance(name, str) and len(arguments) == count - 1
            return True

        try:
            parts = wire.read_parts(memoryview(memory), generator.choice([0, 0, 0, 250, 2**32 - 1]), count)
            outcomes.add(wire.answer(parts, int, call_op)[0])
        except BadCall:
            outcomes.add(BadCall)
        except OpError:
            outcomes.add(wire.FAILURE)
    assert outcomes == {wire.BOOLEAN, wire.FAILURE, BadCall}


def test_arguments_that_overlap_cannot_multiply_a_memory():
    memory = memoryview(bytearray(wire.SLOT.pack(wire.BYTES, 256, 0) * 3).ljust(256))
    assert len(wire.read_parts(memory, 0, 2)) == 2
    with pytest.raises(OpError, match="too large"):
        wire.read_parts(memory, 0, 3)


def test_long_json_is_refused_unparsed():
    with pytest.raises(OpError, match="over 1 MiB"):
        wire.decode([(wire.JSON, 0, b"[" * (wire.MAX_JSON_BYTES + 1))], int)

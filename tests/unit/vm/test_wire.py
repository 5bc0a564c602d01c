import math
import random

from secure_exec_cli.errors import OpError
from secure_exec_cli.vm import wire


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
        try:
            values = wire.read_call(
                memoryview(memory), generator.choice([0, 0, 0, 250, 2**32 - 1]), count, int
            )
        except (wire.BadCall, OpError) as error:
            outcomes.add(type(error))
        else:
            assert len(values) == count
            assert isinstance(values[0], str)
            outcomes.add(list)
    assert outcomes == {list, wire.BadCall, OpError}

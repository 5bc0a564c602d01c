import contextlib
import random

import pytest

from secure_exec_cli.boundary.esbuild_protocol import ProtocolError, decode, encode


def random_value(rng, depth=0):
    text = "".join(rng.choices("ab\0é😀", k=rng.randrange(5)))
    kind = rng.randrange(7 if depth < 4 else 5)
    if kind == 5:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    if kind == 6:
        return {f"{text}{n}": random_value(rng, depth + 1) for n in range(rng.randrange(4))}
    return [None, rng.random() < 0.5, rng.getrandbits(32), text, rng.randbytes(rng.randrange(5))][kind]


def random_values(seed):
    rng = random.Random(seed)
    return [random_value(rng) for _ in range(300)]


def test_a_value_has_esbuilds_layout():
    assert encode({"a": True}) == b"\x06\x01\0\0\0" + b"\x01\0\0\0a" + b"\x01\x01"


def test_values_survive_a_round_trip():
    for value in random_values(1):
        assert decode(encode(value)) == value


def test_a_value_of_the_wrong_length_is_refused():
    for value in random_values(2):
        body = encode(value)
        for wrong in (body[:-1], body[: len(body) // 2], body + b"\0"):
            with pytest.raises(ProtocolError):
                decode(wrong)


def test_damage_raises_only_protocol_errors():
    rng = random.Random(3)
    for value in random_values(3):
        body = bytearray(encode(value))
        body[rng.randrange(len(body))] = rng.randrange(256)
        with contextlib.suppress(ProtocolError):
            decode(bytes(body))


@pytest.mark.parametrize("value", [b"\x05\x01\0\0\0" * 5000 + b"\0", b"\x05\xff\xff\xff\xff", b"\x07"])
def test_deep_nesting_a_huge_count_and_an_unknown_tag_are_refused(value):
    with pytest.raises(ProtocolError):
        decode(value)

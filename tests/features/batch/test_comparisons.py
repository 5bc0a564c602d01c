"""`expect.compare` and `expect.tolerance`, each against a slow definition that is plainly right."""

import random
import tracemalloc
from decimal import Decimal
from fractions import Fraction

import pytest

from secure_exec_cli import Sandbox
from secure_exec_cli.batch import compare
from secure_exec_cli.batch.compare import compare_lines, compare_tokens, is_close

PARTS = [b"a", b"b", b"12", "é".encode(), b"\xff", b" ", b" ", b"\t", b"\r", b"\n", b"\n", b"\r\n", b"\x0b"]


def similar_texts(count):
    rng = random.Random(0)
    for _ in range(count):
        first = rng.choices(PARTS, k=rng.randrange(12))
        second = first.copy()
        for _ in range(rng.randrange(3)):
            at = rng.randint(0, len(second))
            second[at : at + rng.randrange(2)] = rng.choices(PARTS, k=rng.randrange(3))
        yield b"".join(first), b"".join(second)


def test_lines_agree_with_their_definition():
    def lines(text):
        return [line.rstrip() for line in text.rstrip().split(b"\n")]

    for expected, actual in similar_texts(20_000):
        assert (compare_lines(expected, actual) is None) == (lines(expected) == lines(actual)), (
            expected,
            actual,
        )


@pytest.mark.parametrize("piece_bytes", [1, 3, 1 << 16])
def test_tokens_agree_with_their_definition_wherever_they_are_cut(monkeypatch, piece_bytes):
    monkeypatch.setattr(compare, "_PIECE_BYTES", piece_bytes)
    monkeypatch.setattr(compare, "_LONGEST_NUMBER", 1)
    for expected, actual in similar_texts(7000):
        is_same = expected.split() == actual.split()
        assert (compare_tokens(expected, actual, None) is None) == is_same, (expected, actual)


def test_closeness_agrees_with_exact_arithmetic():
    rng = random.Random(0)
    for _ in range(5000):
        expected = Decimal(rng.randint(-(10**25), 10**25)).scaleb(rng.randint(-30, 5))
        tolerance = Decimal(rng.randrange(4)).scaleb(rng.randint(-20, 0))
        allowed = Fraction(tolerance) * max(1, abs(Fraction(expected)))
        error = allowed * rng.choice([-1, 1]) + Fraction(rng.randint(-1, 1), 10**60)
        actual = Decimal(f"{int((Fraction(expected) + error) * 10**60)}e-60")
        assert is_close(expected, actual, tolerance) == (abs(error) <= allowed)


@pytest.mark.parametrize(
    ("expected", "actual", "is_same"),
    [
        ("0.3", "0.30000000000000004", True),
        ("1e3", "+1000.", True),
        ("0", "-.0", True),
        ("1000000000", "1000000001", True),
        ("0", "0.000002", False),
        ("NaN", "NaN", True),
        ("1", "NaN", False),
        ("NaN", "nan", False),
        ("Infinity", "inf", False),
        ("Infinity", "1e999", False),
        ("1e999", "2e999", False),
        ("1e999999999", "1e-999999999", False),
        ("1", "1e" + "9" * 30, False),
        ("1000", "1_000", False),
        ("16", "0x10", False),
        ("1", "\u0661", False),
        ("1", "1n", False),
        ("1" + "0" * 400, "2" + "0" * 400, False),
        ("1" + "0" * 9000, "2" + "0" * 9000, False),
        ("1", "1 1", False),
        ("1 1", "1", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_only_decimal_numbers_get_the_tolerance(expected, actual, is_same):
    assert (compare_tokens(expected.encode(), actual.encode(), Decimal("1e-6")) is None) == is_same


def test_a_long_integer_keeps_its_last_digit():
    assert compare_tokens(b"18446744073709551616", b"18446744073709551617", Decimal(0))


@pytest.mark.parametrize("unit", [b"1", b"1 ", b" ", b"\n", b"1\n"])
def test_a_long_output_is_not_copied(unit):
    actual = b"1" + unit * (16 << 20) + b"2"
    tracemalloc.start()
    try:
        found = [compare_lines(b"1", actual), compare_tokens(b"1", actual, Decimal(0))]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (all(found), peak < 4 << 20) == (True, True)


BAD_BYTE = "process.stdout.write(Buffer.from([255]))"
CASES = [
    ("console.log('a  \\r\\nb\\n\\n')", {"stdout": "a\nb", "compare": "lines"}, None),
    (
        "console.log('a\\n b')",
        {"stdout": "a\nb", "compare": "lines"},
        'stdout, line 2: expected "b", got " b"',
    ),
    (
        "console.log('a\\n\\nb')",
        {"stdout": "a\n", "compare": "lines"},
        'stdout, line 3: expected nothing, got "b"',
    ),
    ("console.log('a')", {"stdout": "a\nb", "compare": "lines"}, 'stdout, line 2: expected "b", got nothing'),
    ("console.log(1, 2)", {"stdout": "1\n2", "compare": "tokens"}, None),
    (
        "console.log(1, 2)",
        {"stdout": "1 2.0", "compare": "tokens"},
        'stdout, token 2: expected "2.0", got "2"',
    ),
    ("console.error(' 0.11')", {"stderr": "0.1", "compare": "tokens", "tolerance": 0.01}, None),
    ("console.error('x')", {"stderr": ""}, 'stderr: expected "", got "x\\n"'),
    ("console.assert(false)", {"stderr": "Assertion failed\n"}, None),
    (BAD_BYTE, {"stdout": "\ufffd"}, "stdout: it is not UTF-8"),
    (BAD_BYTE, {"stdout": "\ufffd", "compare": "lines"}, "stdout, line 1: it is not UTF-8"),
    (BAD_BYTE, {"stdout": "\ufffd", "compare": "tokens"}, "stdout, token 1: it is not UTF-8"),
    ("({ a: [0.1 + 0.2, 1e9 + 1] })", {"value": {"a": [0.3, 10**9]}, "tolerance": 1e-9}, None),
    ("({ a: [0.31] })", {"value": {"a": [0.3]}, "tolerance": 1e-9}, "value.a[0]: expected 0.3, got 0.31"),
    ("true", {"value": 1, "tolerance": 1}, "value: expected 1, got true"),
    ("'1.0'", {"value": "1", "tolerance": 1}, 'value: expected "1", got "1.0"'),
    ("10n ** 400n", {"value": 10**400 + 1, "tolerance": 1e-9}, None),
    ("process.exit(0)", {"exited": "any"}, None),
    ("1", {"exited": "any"}, None),
]


def test_verdicts_and_differences():
    results = Sandbox().map([{"code": code, "expect": expect} for code, expect, _ in CASES], workers=1)
    found = [(result.passed, *(each.difference for each in result.mismatches)) for result in results]
    assert found == [(False, difference) if difference else (True,) for *_, difference in CASES]


def test_a_difference_is_short_and_an_exit_code_still_counts():
    long = {
        "code": "console.log('a'.repeat(1e6))",
        "expect": {"stdout": "a" * 999 + "b", "compare": "tokens"},
    }
    exits = {"code": "process.exit(3)", "expect": {"exited": "any"}}
    first, second = Sandbox().map([long, exits], workers=1)
    assert len(first.mismatches[0].difference) < 200 and 'aab", got' in first.mismatches[0].difference
    assert not second.passed

import random
from fractions import Fraction

import pytest

from secure_exec_cli.limits import format_size
from secure_exec_cli.policy.load.units import parse_duration, parse_size


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("500ms", 0.5),
        ("2 s", 2),
        (" 2S ", 2),
        ("2\xa0s", 2),
        (".5s", 0.5),
        ("1_500MS", 1.5),
        ("250us", 0.00025),
        ("5m", 300),
        ("1.5 minutes", 90),
        ("1h 30m15s", 5415),
        ("1d", 86400),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("64MB", 64_000_000),
        ("64mb", 64_000_000),
        ("64 MiB", 64 << 20),
        ("64Mi", 64 << 20),
        ("1.5GiB", 3 << 29),
        ("4.35MB", 4_350_000),
        ("1kB", 1000),
        ("10 bytes", 10),
        ("0B", 0),
    ],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_duration, "30", 'needs a unit, as in "30s"'),
        (parse_duration, "", "not a duration"),
        (parse_duration, "-1s", "not a duration"),
        (parse_duration, "1,5s", "not a duration"),
        (parse_duration, "1m30", "not a duration"),
        (parse_duration, "inf", "not a duration"),
        (parse_duration, "9" * 5000 + "s", "not a duration"),
        (parse_duration, "1e3s", "unknown unit"),
        (parse_duration, "64MB", "unknown unit"),
        (parse_duration, "366d", "more than 365 days"),
        (parse_size, "64", 'needs a unit, as in "64MiB"'),
        (parse_size, "64m", 'ambiguous. Write "64MB" .* or "64MiB"'),
        (parse_size, "1,024KB", "not a size"),
        (parse_size, "1GB 5MB", "one number and one unit"),
        (parse_size, "30s", "unknown unit"),
        (parse_size, "9999TiB", "more than 1024TiB"),
    ],
)
def test_refusals_name_the_cause(parse, text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text)


def test_any_spelling_of_a_size_is_exact():
    rng = random.Random(1)
    scales = {"B": 1, "kB": 10**3, "KiB": 2**10, "MB": 10**6, "MiB": 2**20, "GB": 10**9, "GiB": 2**30}
    for _ in range(1000):
        number = f"{rng.randrange(10_000)}.{rng.randrange(1000):03}"
        unit = rng.choice(list(scales))
        spelling = "".join(rng.choice((char.lower(), char.upper())) for char in unit)
        size = parse_size(number + rng.choice(("", " ")) + spelling)
        assert size == int(Fraction(number) * scales[unit])
        assert parse_size(format_size(size)) == size


@pytest.mark.parametrize("parse", [parse_duration, parse_size])
def test_noise_gives_a_quantity_or_a_message_with_a_cure(parse):
    rng = random.Random(2)
    pieces = [*"0123456789._,- e\n\u0663\xb2", "ms", "s", "m", "MiB", "b", "k"]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randrange(6)))
        try:
            assert parse(text) >= 0
        except ValueError as error:
            assert any(cure in str(error) for cure in ("Write", "Use", "as in", "lifts")), text

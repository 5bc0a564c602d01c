import contextlib
import json
import random
import string

import pytest

from secure_exec_cli.compiler.edits import Edit, EditedText
from secure_exec_cli.source.sourcemap import SourceMap
from secure_exec_cli.source.text import Text

DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
NAMES = ["a", "b", "é"]


def unchecked():
    pass


def vlq(number):
    rest, text = abs(number) << 1 | (number < 0), ""
    while rest >= 32:
        rest, text = rest >> 5, text + DIGITS[rest & 31 | 32]
    return text + DIGITS[rest]


def source_map(mappings):
    return SourceMap(json.dumps({"version": 3, "mappings": mappings, "names": NAMES}))


def random_map(rng):
    """A map of several chunks, and its (generated position, source position, name) entries."""
    entries, lines = [], []
    last_line, last_column, last_name = 1, 1, 0
    for line in range(1, 30):
        segments, previous = [], 1
        for column in sorted(rng.sample(range(1, 2000), rng.choice([0, 1, 5, 500]))):
            original, name = (rng.randint(1, 900), rng.randint(1, 90)), rng.choice([None, None, 0, 1, 2])
            fields = [column - previous, 0, original[0] - last_line, original[1] - last_column]
            if name is not None:
                fields.append(name - last_name)
                last_name = name
            previous, (last_line, last_column) = column, original
            segments.append("".join(map(vlq, fields)))
            entries.append(((line, column), original, name))
        lines.append(",".join(segments))
    return source_map(";".join(lines)), entries


@pytest.mark.parametrize("seed", range(4))
def test_a_map_reads_back_as_written(seed):
    rng = random.Random(seed)
    parsed, entries = random_map(rng)
    exact = [entry[0] for entry in rng.sample(entries, 50)]
    for position in exact + [(rng.randint(1, 32), rng.randint(1, 2100)) for _ in range(50)]:
        expected = next((entry[1] for entry in reversed(entries) if entry[0] <= position), (1, 1))
        assert parsed.lookup(*position, unchecked) == expected
    assert list(parsed.renames(unchecked)) == [
        (*at, NAMES[name]) for at, _, name in entries if name is not None
    ]


def test_garbage_gives_a_position_or_a_value_error():
    rng = random.Random(5)
    for _ in range(500):
        parsed = source_map("".join(rng.choices("ACDg/!,;", k=rng.randrange(30))))
        with contextlib.suppress(ValueError):
            assert min(parsed.lookup(rng.randint(-1, 5), rng.randint(-1, 5), unchecked)) >= 1
            assert all(name in NAMES for _, _, name in parsed.renames(unchecked))


def test_an_endless_number_is_refused():
    with pytest.raises(ValueError, match="too long"):
        source_map("g" * 100_000).lookup(1, 1, unchecked)


def test_offsets_and_positions_agree():
    rng = random.Random(6)
    for _ in range(100):
        lines = ["x" + "".join(rng.choices("a😀é\ud800", k=rng.randrange(6))) for _ in range(4)]
        ending = rng.choice(["\n", "\r\n", "\r", "\u2028"])
        text, start = Text(ending.join(lines)), 0
        for number, line in enumerate(lines, 1):
            for index in range(len(line) + 1):
                position = (number, len(line[:index].encode("utf-16-le", "surrogatepass")) // 2 + 1)
                assert text.position(start + index) == position
                assert text.offset(*position) == start + index
            assert text.offset(number, 99) == start + len(line)
            start += len(line + ending)


def test_what_an_edit_leaves_traces_back_to_itself():
    rng = random.Random(7)
    before = string.ascii_letters
    for _ in range(100):
        cuts = sorted(rng.choices(range(len(before)), k=8))
        edits = [Edit(*cuts[n : n + 2], "_" * rng.randrange(4)) for n in range(0, 8, 2)]
        edited = EditedText(Text(before), edits, unchecked)
        for offset, char in enumerate(edited.value):
            assert char == "_" or before[edited.offset_before(offset)] == char

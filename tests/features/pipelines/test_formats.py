"""Input as people save it gives the records of clean input, or an error that names the line and the cause."""

import csv
import io
import json
import random

import pytest

from secure_exec_cli import evaluate

PEOPLE = [{"name": "Zoë 😀", "note": 'a,b;"c"\n\nd'}, {"name": "Al", "note": ""}]
CLEAN = {
    "csv": ('name,note\nZoë 😀,"a,b;""c""\n\nd"\nAl,\n', PEOPLE),
    "json": (
        json.dumps(PEOPLE[0], indent=1, ensure_ascii=False) + '\n12\n"é\\\\"[]null{}1.5\n',
        [PEOPLE[0], 12, "é\\", [], None, {}, 1.5],
    ),
    "line": ("é 😀\n\n c \n", ["é 😀", "", " c "]),
}
SAVED = {
    "clean": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16LE": lambda text: f"\ufeff{text}".encode("utf-16-le"),
    "UTF-16BE": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last newline": lambda text: text.removesuffix("\n").encode(),
}
AB = [{"a": "1", "b": "2"}]


def single_bytes(data):
    return [data[at : at + 1] for at in range(len(data))]


@pytest.mark.parametrize("format", CLEAN)
@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same_records(read_records, format, way):
    text, records = CLEAN[format]
    data = SAVED[way](text)
    assert read_records(format, data) == read_records(format, *single_bytes(data)) == (records, None)


@pytest.mark.parametrize(
    ("format", "text", "records"),
    [
        *((format, text, []) for format in CLEAN for text in ("", "\ufeff")),
        ("csv", "a,b\n", []),
        ("csv", "a;b\n1;2", AB),
        ("csv", "a\tb\n1\t2", AB),
        ("csv", "a|b\n1|2", AB),
        ("csv", '"a";"b"\n"1";"2"', AB),
        ("csv", "sep=;\r\na;b\r\n1;2", AB),
        ("csv", "sep=:\na:b\n1:2", AB),
        ("csv", '\n;\n \na;b\n\n;\n"";""\n1;2\n;;;\n', AB),
        ("csv", "a,b,,\n1,2,,\n", AB),
        ("csv", "a,b\n1,2,\n", AB),
        ("csv", "a,,b\n1,,2\n", AB),
        ("csv", " a , b\n1,2\r\n", AB),
        ("csv", '"a", "b"\n1, "2"\n', AB),
        ("csv", "a,b\n1, 2\n", [{"a": "1", "b": " 2"}]),
        ("csv", 'a, b\n1,2\n1, 2\n1,   "2"\n', AB * 3),
        ("csv", 'a, b\n1,\n"x, y", "\n, ""z"\n', [{"a": "1", "b": ""}, {"a": "x, y", "b": '\n, "z'}]),
        ("csv", 'a, b\n, "2"\n', [{"a": "", "b": "2"}]),
        ("csv", ",a\n0,1\n", [{"": "0", "a": "1"}]),
        ("csv", "a;b\n1,5;2,5", [{"a": "1,5", "b": "2,5"}]),
        ("csv", "a;b, c\n1;2", [{"a": "1", "b, c": "2"}]),
        ("csv", '"a,\nx";b\n1,5;2', [{"a,\nx": "1,5", "b": "2"}]),
        ("csv", "tags\na;b\n", [{"tags": "a;b"}]),
        ("csv", 'size 5",b\n6",007', [{'size 5"': '6"', "b": "007"}]),
        ("csv", "__proto__,toString\n1,2", [{"__proto__": "1", "toString": "2"}]),
        ("json", '{"__proto__": 1}\n\n \n\ufeff[1]', [{"__proto__": 1}, [1]]),
        ("json", "true false 0", [True, False, 0]),
        ("json", f"[{2**53 - 1},{2**53 + 1},{-(2**64)},1e21]", [[2**53 - 1, 2**53 + 1, -(2**64), 1e21]]),
        ("json", f"{10**80 + 1} [{10**400}]", [10**80 + 1, [10**400]]),
        (
            "json",
            "[" * 200 + f"{2**60 + 1}" + "]" * 200,
            [json.loads("[" * 200 + f"{2**60 + 1}" + "]" * 200)],
        ),
    ],
    ids=lambda value: f"{value!a:.30}",
)
def test_untidy_input(read_records, format, text, records):
    data = text.encode()
    assert read_records(format, data) == read_records(format, *single_bytes(data)) == (records, None)


@pytest.mark.parametrize(
    ("format", "data", "count", "line", "cause"),
    [
        ("json", b'{"a":1}\n{"a":', 1, 2, "the input ends before the JSON value"),
        ("json", b'1\r\n\r\n"abc', 1, 3, "the input ends before the JSON value"),
        (
            "json",
            b'1\n{"a":1\n{"a":2}\n',
            1,
            2,
            "Expected ',' or '}' after property value at line 3, column 1",
        ),
        ("json", b'1\n{"a":"b\n{"a":2}\n', 1, 2, "Bad control character"),
        ("json", b"1\r2\rNaN\r", 2, 3, "not valid JSON"),
        ("json", b"{},\n{}", 1, 1, "Unexpected token ','"),
        ("json", b"0\n[\n 1,\n]", 1, 2, "at line 4, column 1"),
        ("json", b"[1}", 0, 1, "Expected ',' or ']'"),
        ("json", b"]", 0, 1, "Unexpected token ']'"),
        ("json", b"tru", 0, 1, "not valid JSON"),
        ("json", b'1\n"caf\xe9"\n2\n', 1, 2, "not UTF-8"),
        ("json", "{}".encode("utf-16-le"), 0, 1, "UTF-16"),
        ("line", b"a\nb\n\xef\xbf!\n", 2, 3, "not UTF-8"),
        ("line", b"a\n\xf0\x9f", 1, 2, "in the middle of a character"),
        ("line", b"\xff\xfea\0\n\0b", 1, 2, "cut short"),
        ("csv", b'a,b\n"1\n",2\n3\n', 1, 4, "the row has 1 field, but the header on line 1 names 2"),
        ("csv", b"sep=;\na;b\n1;2;3\n", 0, 3, "the row has 3 fields"),
        ("csv", b"a, b\n1, 2\n3,4, 5\n", 1, 3, "the row has 3 fields"),
        ("csv", b"A title\na,b\n1,2\n", 0, 2, "the header on line 1 names 1. Remove any title"),
        ("csv", b'a,b\n1,2\n3,"4\n5,6\n', 1, 3, "never closes"),
        ("csv", b'"a,b\n1,2\n', 0, 1, "never closes"),
        ("csv", b'a,b\n1,2\n3,"x"y"\n', 1, 3, "text after its closing quote"),
        ("csv", b"\na,a\n1,2\n", 0, 2, 'names two columns "a"'),
        ("csv", b"a,,b\n1,2,3\n", 0, 2, "column 2 has a value"),
        ("csv", b"a;b,c\n1;2,5\n", 0, 1, 'the delimiter may be "," or ";"'),
        ("csv", b"a,b\n1,2\n\xe9,3\n", 1, 3, "not UTF-8"),
        ("csv", "a,b\n1,2\n".encode("utf-16-le"), 0, 1, "UTF-16"),
    ],
)
def test_bad_input_is_named_after_the_records_before_it(read_records, format, data, count, line, cause):
    for chunks in ([data], single_bytes(data)):
        records, message = read_records(format, *chunks)
        assert (len(records), message.partition(": ")[0]) == (count, f"line {line} of stdin")
        assert cause in message


@pytest.mark.parametrize("start", ['{"a":', '{"a":1', '["a', "[1,", '{"a'])
def test_a_line_that_is_cut_short_does_not_swallow_an_endless_stream(start):
    class Endless(io.RawIOBase):
        lines = iter([f"{start}\n".encode()])

        def read(self, size):
            return next(self.lines, b'{"a":1}\n')

    assert evaluate("it", each="json", stdin=Endless()).error.message.startswith("line 1 of stdin")


@pytest.mark.parametrize(
    ("format", "stdin", "value"),
    [
        ("json", "[1]", [1]),
        ("json", "[1] 2", [[1], 2]),
        ("json", " ", []),
        ("line", "a\r\n", ["a"]),
        ("csv", "a,b\n1,2", AB),
        ("text", "\ufeffa\r\n", "a\r\n"),
        ("text", "", ""),
    ],
)
def test_slurp(format, stdin, value):
    assert evaluate("it", slurp=format, stdin=stdin).value == value


def random_text(rng):
    return "".join(rng.choices('ab1 ,;\t"\\{]\né😀\x7f', k=rng.randrange(6)))


def random_value(rng, depth=0):
    members = range(rng.randrange(4) if depth < 3 else 0)
    return rng.choice(
        [
            lambda: rng.choice([None, True, False, rng.random(), rng.randint(-9, 9) ** rng.randrange(30)]),
            lambda: random_text(rng),
            lambda: [random_value(rng, depth + 1) for _ in members],
            lambda: {f"k{random_text(rng)}": random_value(rng, depth + 1) for _ in members},
        ]
    )()


def random_chunks(rng, text):
    data = text.encode()
    cuts = sorted(rng.choices(range(len(data) + 1), k=8))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


@pytest.mark.parametrize("seed", range(20))
def test_json_agrees_with_python(read_records, seed):
    rng = random.Random(seed)
    values = [random_value(rng) for _ in range(30)]
    texts = (
        json.dumps(each, indent=rng.choice([None, 1]), ensure_ascii=rng.random() < 0.5) for each in values
    )
    text = "".join(each + rng.choice([" ", "\n", "\r\n\r\n"]) for each in texts)
    assert read_records("json", *random_chunks(rng, text)) == (values, None)


@pytest.mark.parametrize("pretty", [False, True])
def test_the_fast_writer_agrees_with_the_general_one(pretty):
    """A `toJSON` sends a value down the general path."""
    rng = random.Random(0)
    stdin = "\n".join(json.dumps(random_value(rng)) for _ in range(500))
    fast, general = (
        evaluate(code, each="json", stdin=stdin, pretty=pretty) for code in ("it", "{toJSON: () => it}")
    )
    assert fast.stdout == general.stdout != ""


@pytest.mark.parametrize("seed", range(20))
def test_csv_agrees_with_python(read_records, seed):
    rng = random.Random(seed)
    names = [f"c{column}" for column in range(rng.randint(2, 4))]
    rows = [{name: random_text(rng) for name in names} for _ in range(30)]
    rows = [row for row in rows if "".join(row.values()).strip()]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.DictWriter(text := io.StringIO(), names, delimiter=rng.choice(",;\t"), quoting=quoting)
    writer.writeheader()
    writer.writerows(rows)
    assert read_records("csv", *random_chunks(rng, text.getvalue())) == (rows, None)

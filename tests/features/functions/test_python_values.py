import collections.abc
import datetime
import decimal
import enum
import pathlib
import random
import sqlite3
import uuid
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import pytest
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from secure_exec_cli import Sandbox, UsageError, evaluate


class Color(enum.Enum):
    RED = "red"


@dataclass
class Point:
    x: int
    day: datetime.date | None = None


class Upload(BaseModel):
    """A file."""

    data: bytes
    size: float = 0
    parts: list["Upload"] = []


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")


class Visit(BaseModel):
    day: datetime.date

    @model_validator(mode="before")
    @classmethod
    def unchanged(cls, given):
        return given


class Row(TypedDict):
    id: int
    note: NotRequired[str]


def send(hint, source):
    got = []

    def take(v):
        got.append(v)

    take.__annotations__ = {"v": hint}
    result = Sandbox(functions={"host": {"f": take}}).evaluate(
        f"await host.f({{ v: {source} }})", language="js"
    )
    assert result.host_errors == ()
    return got[0] if got else result.error.message


def receive(value, expression):
    result = Sandbox(functions={"host": {"f": lambda: value}}).evaluate(
        f"const v = await host.f(); {expression}"
    )
    return result.error.message if result.error else result.value


@pytest.mark.parametrize(
    ("hint", "source", "expected"),
    [
        (int, "2n ** 70n + 1n", 2**70 + 1),
        (float, "2 ** 70", 2.0**70),
        (float, "3", 3.0),
        (int | float, "3", 3),
        (float | int, "3", 3),
        (str, r"'a\0😀'", "a\0😀"),
        (bytes, "new Uint8Array([0, 255])", b"\0\xff"),
        (bytes, "Buffer.from('hi')", b"hi"),
        (bytes, "new ArrayBuffer(1)", b"\0"),
        (bytes, "'é'", "é".encode()),
        (datetime.datetime, "new Date(1500)", datetime.datetime(1970, 1, 1, 0, 0, 1, 500000, datetime.UTC)),
        (Color, "'red'", Color.RED),
        (decimal.Decimal, "'0.10'", decimal.Decimal("0.10")),
        (set[int], "new Set([1])", {1}),
        (tuple[int, str], "[1, 'a']", (1, "a")),
        (dict[int, str], "{ 1: 'a' }", {1: "a"}),
        (dict[float, str], "{ 1.5: 'a' }", {1.5: "a"}),
        (Point, "{ x: 1, day: '2024-02-29' }", Point(1, datetime.date(2024, 2, 29))),
        (list[Row] | None, "[{ id: 1, note: undefined }]", [{"id": 1}]),
        (Visit, "{ day: '2024-02-29' }", Visit(day=datetime.date(2024, 2, 29))),
        (Annotated[Point, BeforeValidator(Point)], "1", Point(1)),
        (Open, "{ a: 1 }", Open(a=1)),
        (
            Upload,
            "{ data: '', parts: [{ data: Buffer.of(255) }] }",
            Upload(data=b"", parts=[Upload(data=b"\xff")]),
        ),
    ],
)
def test_what_arrives(hint, source, expected):
    got = send(hint, source)
    assert (got, type(got)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("hint", "source", "path"),
    [
        (int, "'1'", "input.v:"),
        (int, "true", "input.v:"),
        (int, "2 ** 53", "input.v:"),
        (int, "undefined", "input.v: Field required"),
        (float, "2n ** 53n + 1n", "input.v:"),
        (float, "NaN", "input.v is NaN"),
        (bytes, "[256]", "input.v:"),
        (Annotated[int, Field(gt=0)], "0", "input.v:"),
        (list[str], r"['', '\ud800']", "input.v[1]: Text cannot hold a lone surrogate"),
        (Point, "{ x: 1, y: 2 }", "input.v.y:"),
        (Visit, "{ day: 1 }", "input.v.day:"),
        (Row, "{ id: 1, y: 2 }", "input.v.y:"),
        (Point | int, "{ x: '1' }", "input.v.x:"),
        (Upload, "{ data: '', parts: [{ data: '', size: '1' }] }", "input.v.parts[0].size:"),
        (Upload, "{ data: '', sise: 1 }", "input.v.sise:"),
        (Any, "{ a: () => 1 }", "input.v.a is a function"),
        (Any, "[undefined]", "input.v[0] is undefined"),
        (Any, "new Date(NaN)", "input.v is an invalid Date"),
        (Any, "new Map().values()", "input.v is an object whose"),
    ],
)
def test_what_is_refused(hint, source, path):
    assert send(hint, source).startswith(f"Invalid input for host.f: {path}")


@pytest.mark.parametrize("arguments", ["1", "null", "[]", "{}, {}"])
def test_a_function_takes_one_object(arguments):
    result = Sandbox(functions={"host": {"f": lambda: 1}}).evaluate(f"await host.f({arguments})")
    assert "takes one object" in result.error.message


@pytest.mark.parametrize(
    ("value", "is_right"),
    [
        (2**53 - 1, "v === 2 ** 53 - 1"),
        ({"__proto__": [-(2**53) - 1]}, "Object.values(v)[0][0] === -(2n ** 53n) - 1n"),
        ("\0\n\udc00😀", r"v === '\0\n\udc00😀'"),
        (b"\0\xff", "v instanceof Uint8Array && v.join() === '0,255'"),
        (datetime.datetime(2024, 1, 1, 0, 0, 0, 1, datetime.UTC), "v === '2024-01-01T00:00:00.000001Z'"),
        (
            [decimal.Decimal("0.10"), uuid.UUID(int=0), Color.RED],
            "v[0] === '0.10' && v[1][8] + v[2] === '-red'",
        ),
        (Point(2**60, datetime.date(2024, 1, 2)), "v.x === 2n ** 60n && v.day === '2024-01-02'"),
        (collections.UserString("ab"), "v === 'ab'"),
        (pathlib.PurePosixPath("a\udcff"), r"v === 'a\udcff'"),
        (
            {"a": [b"", [2**60, {"b": b"1"}], 2**60], "c": b"2"},
            "v.a[0].length + v.a[1][1].b[0] + v.c[0] === 99 && v.a[1][0] + v.a[2] === 2n ** 61n",
        ),
        (Upload(data=b"\xff"), "v.data[0] === 255 && v.size === 0"),
        ({1: (None, {2})}, "JSON.stringify(v) === '{\"1\":[null,[2]]}'"),
    ],
    ids=ascii,
)
def test_what_returns(value, is_right):
    assert receive(value, is_right) is True
    assert evaluate(f"const {'{ v }'} = inputs; {is_right}", inputs={"v": value}).value is True


def test_a_row_keeps_its_column_names():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        assert receive(connection.execute("SELECT 1 AS a").fetchall(), "v") == [{"a": 1}]


CYCLE = []
CYCLE.append(CYCLE)


class NaTType(datetime.datetime):
    """As `pandas.NaT`: a datetime whose fields are NaN."""

    year = month = day = float("nan")

    def isoformat(self, *arguments):
        return "NaT"

    def utcoffset(self):
        raise ValueError("NaTType does not support utcoffset")


class Array:
    """As numpy's: it has a length and items, but is no `Sequence`, and has no truth."""

    __module__ = "numpy"

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return [1, 2][index]

    def __bool__(self):
        raise ValueError("The truth value of an array is ambiguous")


class Moody(collections.abc.Mapping):
    def __iter__(self):
        return iter("a")

    def __len__(self):
        return 1

    def __getitem__(self, key):
        raise LookupError("hunter2")


@pytest.mark.parametrize(
    "value", [Moody(), range(10**30), {10**5000: 1}], ids=lambda each: type(each).__name__
)
def test_a_value_whose_own_code_raises(value):
    with pytest.raises(UsageError, match=r"inputs\.v\[0\] is an object that raised \w+Error") as refusal:
        evaluate("1", inputs={"v": [value]})
    result = Sandbox(functions={"host": {"f": lambda: value}}).evaluate("await host.f()")
    assert result.error.message == "host.f failed on the host"
    assert type(*result.host_errors) is type(refusal.value.__cause__)


@pytest.mark.parametrize(
    ("value", "rest"),
    [
        ({"a b": [float("nan")]}, '["a b"][0] is nan'),
        (Upload(data=b"", size=float("inf")), ".size is inf"),
        ([object()], "[0] is of type object"),
        ([NaTType(1, 1, 1, tzinfo=datetime.tzinfo())], "[0] is of type NaTType"),
        ({"a": Array()}, ".a is of type Array, from numpy"),
        (iter([1]), " is of type list_iterator"),
        ({1: 0, "1": 0}, " is a mapping with two keys"),
        ({None: 0}, " is a mapping with a key of type NoneType"),
        (CYCLE, "[0] is a cycle"),
        ([10**4000], "[0] is an integer of more"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_return(value, rest):
    assert f": result{rest}" in receive(value, "v")
    with pytest.raises(UsageError) as refusal:
        evaluate("1", inputs={"v": value})
    assert f"inputs.v{rest}" in str(refusal.value)


def test_random_values_go_there_and_back():
    chance = random.Random(5)

    def make(depth):
        makers = [
            lambda: chance.getrandbits(chance.randrange(90)) * chance.choice((1, -1)),
            lambda: chance.random() * 10.0 ** chance.randrange(-300, 300),
            lambda: "".join(chance.choices('a"\\\n\0é😀', k=3)),
            lambda: [make(depth + 1) for _ in range(3)],
            lambda: {key: make(depth + 1) for key in ("__proto__", "0", "")},
        ]
        return chance.choice(makers[: 5 if depth < 3 else 3])()

    values, got = [make(0) for _ in range(200)], []
    box = Sandbox(functions={"host": {"give": lambda: values, "take": lambda v: got.extend(v)}})
    box.evaluate("await host.take({ v: await host.give() })")
    assert got == values


def store(file: Upload, rows: list[Row], mode: Literal["a", "b"] = "a") -> tuple[Upload, Point, Color]:
    """Store a file. */ Twice."""
    raise AssertionError


def test_declarations_describe_and_check():
    box = Sandbox(functions={"files": {"store": store, "new": lambda: 1, "a-b": lambda **more: 1}})
    assert r"/** Store a file. *\/ Twice. */" in box.declarations()
    good = "const [f] = await files.store({ file: { data: 'a' }, rows: [{ id: 1 }] }); f.parts[0].data.at(0);"
    assert box.check(f"{good} await files.new(); await files['a-b']({{ x: 1 }})") == []
    for bad in (good.replace("id: 1", "id: '1'"), good.replace("parts", "part"), "files.stor()"):
        assert [each.code[:2] for each in box.check(bad)] == ["TS"]
    assert Sandbox().declarations() == ""


def test_a_dry_run_calls_nothing_and_answers_in_the_right_shape():
    box = Sandbox(functions={"files": {"store": store}})
    result = box.evaluate("await files.store({ file: { data: '' }, rows: [] })", dry_run=True)
    assert result.value == [{"data": [], "size": 0, "parts": []}, {"x": 0, "day": "1970-01-01"}, "red"]
    assert ([each.target for each in result.access], result.host_errors) == (["files.store"], ())
    assert "input.file" in box.evaluate("await files.store({})", dry_run=True).error.message

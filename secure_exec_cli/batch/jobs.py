"""What a job is, and reading one from a mapping or a line of JSON."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from secure_exec_cli.gates.basics.suite import Framework
from secure_exec_cli.ops.values import CannotCross, encode_value
from secure_exec_cli.system.strict_json import UnfitJson, read_json
from secure_exec_cli.wording import nearest, quote

JobId = str | int

MAX_LINE_BYTES = 64 << 20

_JOB_KEYS: dict[str, tuple[type, ...]] = {
    "id": (str, int),
    "code": (str,),
    "file": (str,),
    "test": (str,),
    "inputs": (Mapping,),
    "stdin": (str, bytes),
    "expect": (Mapping,),
}
_EXPECT_KEYS: dict[str, tuple[type, ...]] = {"value": (object,), "stdout": (str,), "exited": (bool,)}
_TYPE_NAMES: dict[type, str] = {
    type(None): "null",
    bool: "a boolean",
    int: "an integer",
    float: "a decimal number",
    str: "a string",
    list: "an array",
    Mapping: "an object",
}


class Line(NamedTuple):
    """A line of a jobs file. Its number names it in an error, and is its id if it has none."""

    number: int
    data: bytes


class Job(NamedTuple):
    """A valid job. It shares nothing with the caller's mapping, and is flat, so that it always pickles."""

    id: JobId
    place: str
    code: str | None
    file: str | None
    inputs_json: str
    stdin: bytes
    expect_json: str
    file_content: bytes | None = None  # once `file` has been read
    test: str | None = None


class SuiteJob(NamedTuple):
    """A test file with no candidate. Its path is the caller's own, so no folder confines it."""

    id: JobId
    path: str
    framework: Framework = "jest"  # for tests that import neither
    pattern: str | None = None  # a regular expression for the names of the tests to run
    root: str | None = None  # a module root for this file alone


class BadJob(NamedTuple):
    id: JobId
    problem: str


ParsedJob = Job | SuiteJob | BadJob
JobEntry = Line | ParsedJob


class _Invalid(Exception):
    pass


def to_entry(given: object, number: int) -> JobEntry:
    """The form in which the caller's job travels. A line is left for the worker to parse."""
    if isinstance(given, Line):
        if len(given.data) > MAX_LINE_BYTES:  # its reader kept only the start
            return BadJob(given.number, f"Line {given.number}: longer than {MAX_LINE_BYTES >> 20} MiB")
        return given
    if isinstance(given, SuiteJob):
        return given
    if isinstance(given, str):
        return Line(number, given.encode(errors="surrogatepass"))
    if isinstance(given, bytes | bytearray):
        return Line(number, bytes(given))
    return _from_fields(given, number, f"Job {number}")


def size_of(entry: JobEntry) -> int:
    return sum(len(field) for field in entry if isinstance(field, str | bytes))


def parse(entry: JobEntry) -> ParsedJob:
    if not isinstance(entry, Line):
        return entry
    place = f"Line {entry.number}"
    try:
        text = entry.data.decode("utf-8-sig").rstrip("\r\n")
        return _from_fields(read_json(text, unique_keys=True), entry.number, place)
    except UnicodeDecodeError as error:
        problem = f"not UTF-8 at byte {error.start + 1}"
    except json.JSONDecodeError as error:
        problem = f"not JSON: {error.msg.removesuffix(' at')} at column {error.pos + 1}"
    except UnfitJson as error:
        return BadJob(_salvage_id(entry), f"{place}: {error}")
    return BadJob(entry.number, f"{place}: {problem}")


def _from_fields(fields: object, number: int, place: str) -> Job | BadJob:
    id = _id_of(fields, number)
    try:
        if not isinstance(fields, Mapping):
            raise _Invalid(f"a job must be an object, not {_type_name(fields)}")
        _check_keys(fields, _JOB_KEYS, "")
        _check_keys(expect := fields.get("expect", {}), _EXPECT_KEYS, "expect.")
        if ("code" in fields) == ("file" in fields):
            raise _Invalid('a job needs either "code" or "file"' + (", not both" if "code" in fields else ""))
        inputs = encode_value(fields["inputs"], "inputs") if "inputs" in fields else "{}"
        stdin = fields.get("stdin", b"")
        stdin = stdin.encode(errors="replace") if isinstance(stdin, str) else stdin
        code, file = fields.get("code"), fields.get("file")
        expect_json = encode_value(expect, "expect", only_json=True)
        return Job(id, place, code, file, inputs, stdin, expect_json, test=fields.get("test"))
    except (_Invalid, CannotCross) as error:
        return BadJob(id, f"{place}: {error}")


def _check_keys(fields: Mapping[Any, object], known: Mapping[str, tuple[type, ...]], prefix: str) -> None:
    for key, value in fields.items():
        if key not in known:
            match = nearest(str(key), known)
            advice = f'Did you mean "{prefix}{match}"?' if match else f"Valid keys: {', '.join(known)}"
            raise _Invalid(f"unknown key {quote(f'{prefix}{key}')}. {advice}")
        if not isinstance(value, known[key]) or (key == "id" and isinstance(value, bool)):
            wanted = " or ".join(_TYPE_NAMES[kind] for kind in known[key] if kind in _TYPE_NAMES)
            raise _Invalid(f'"{prefix}{key}" must be {wanted}, not {_type_name(value)}')


def _type_name(value: object) -> str:
    return next((name for kind, name in _TYPE_NAMES.items() if isinstance(value, kind)), type(value).__name__)


def _id_of(fields: object, number: int) -> JobId:
    id = fields.get("id") if isinstance(fields, Mapping) else None
    return id if isinstance(id, str | int) and not isinstance(id, bool) else number


def _salvage_id(line: Line) -> JobId:
    """The id of a line that only a lenient parser accepts."""
    try:
        return _id_of(json.loads(line.data), line.number)
    except (ValueError, RecursionError):
        return line.number

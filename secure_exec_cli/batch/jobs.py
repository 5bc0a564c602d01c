"""What a job is, and reading one from a mapping or a line of JSON."""

import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, get_args

from secure_exec_cli.batch.fields import Invalid, Kinds, check_choice, check_keys, check_type, type_name
from secure_exec_cli.gates.basics.suite import Framework
from secure_exec_cli.gates.files.given import GivenFiles, UnfitFile
from secure_exec_cli.ops.values import CannotCross, encode_value
from secure_exec_cli.source.program import Language
from secure_exec_cli.system.strict_json import read_json
from secure_exec_cli.wording import quote

JobId = str | int

MAX_LINE_BYTES = 64 << 20

_JOB_KEYS: dict[str, Kinds] = {
    "id": (str, int),
    "code": (str,),
    "file": (str,),
    "test": (str,),
    "test_file": (str,),
    "language": (str,),
    "args": (list, tuple),
    "inputs": (Mapping,),
    "stdin": (str, bytes),
    "files": (Mapping,),
    "limits": (Mapping,),
    "expect": (Mapping,),
    "group": (str, int),
    "meta": (object,),
}
_EXPECT_KEYS: dict[str, Kinds] = {
    "value": (object,),
    "stdout": (str,),
    "stderr": (str,),
    "exited": (object,),
    "compare": (str,),
    "tolerance": (object,),
}
_SAMPLE_KEYS = ("task_id", "completion", "generation", "completions")

_read_strictly = partial(read_json, unique_keys=True)


class Line(NamedTuple):
    """A line of a jobs file. Its number names it in an error, and is its id if it has none."""

    number: int
    data: bytes


class Labels(NamedTuple):
    """What is copied from a job to its result."""

    group: JobId | None = None
    meta_json: str | None = None


class FileSource(bytes):
    """A file that is already read, so that it is never opened unconfined. Its imports start at `path`."""

    path: str


class Job(NamedTuple):
    """A valid job. It shares nothing with the caller's mapping, and is shallow, so it always pickles."""

    id: JobId
    place: str
    code: str | FileSource | None  # None until `file` has been read
    file: str | None = None
    test: str | FileSource | None = None  # as `code`, or None if it has no tests
    test_file: str | None = None
    language: Language | None = None
    args: tuple[str, ...] = ()
    inputs_json: str = "{}"
    stdin: bytes = b""
    files: GivenFiles | None = None
    limits_json: str | None = None
    expect_json: str = "{}"
    labels: Labels = Labels()


class SuiteJob(NamedTuple):
    """A test file with no candidate. Its path is the caller's own, so no folder confines it."""

    id: JobId
    path: str
    framework: Framework = "jest"  # for tests that import neither
    pattern: str | None = None  # a regular expression for the names of the tests to run
    root: str | None = None  # a module root for this file alone
    labels: Labels = Labels()


class BadJob(NamedTuple):
    id: JobId
    problem: str
    labels: Labels = Labels()


ParsedJob = Job | SuiteJob | BadJob
JobEntry = Line | ParsedJob


def to_entry(given: object, number: int) -> JobEntry:
    """The form in which the caller's job travels. A line is left for the worker to parse."""
    if isinstance(given, Line) and len(given.data) > MAX_LINE_BYTES:
        return parse(given)  # to a bad job, which is far smaller
    if isinstance(given, JobEntry):
        return given
    return as_line(given, number) or _from_fields(given, number, f"Job {number}")


def as_line(given: object, number: int) -> Line | None:
    if isinstance(given, str):
        return Line(number, given.encode(errors="surrogatepass"))
    if isinstance(given, bytes | bytearray):
        return Line(number, bytes(given))
    return given if isinstance(given, Line) else None


def size_of(part: object) -> int:
    """Roughly the bytes of an entry."""
    if isinstance(part, str | bytes):
        return len(part)
    if isinstance(part, dict):
        part = tuple(part.items())
    return sum(map(size_of, filter(None, part))) if isinstance(part, tuple) else 0


def parse(entry: JobEntry) -> ParsedJob:
    if not isinstance(entry, Line):
        return entry
    place, fields = f"Line {entry.number}", None
    try:
        return _from_fields(read_line(entry, _read_strictly), entry.number, place)
    except Invalid as error:
        with suppress(Invalid):  # a lenient parser may still tell whose line it is
            fields = read_line(entry, json.loads)
        return _bad_job(fields, entry.number, f"{place}: {error}")


def read_line(line: Line, read: Callable[[str], object]) -> object:
    if len(line.data) > MAX_LINE_BYTES:  # its reader may have kept only the start
        raise Invalid(f"longer than {MAX_LINE_BYTES >> 20} MiB")
    try:
        return read(line.data.decode("utf-8-sig").rstrip("\r\n"))
    except UnicodeDecodeError as error:
        raise Invalid(f"not UTF-8 at byte {error.start + 1}") from None
    except json.JSONDecodeError as error:
        raise Invalid(f"not JSON: {error.msg.removesuffix(' at')} at column {error.pos + 1}") from None
    except RecursionError:
        raise Invalid("it is nested too deeply") from None
    except ValueError as error:
        raise Invalid(str(error)) from None


def id_in(fields: Mapping[Any, object], key: str) -> JobId | None:
    id = fields.get(key)
    return id if isinstance(id, str | int) and not isinstance(id, bool) else None


def read_meta(fields: Mapping[Any, object]) -> str | None:
    return _encode(fields["meta"], "meta") if "meta" in fields else None


def _from_fields(fields: object, number: int, place: str) -> Job | BadJob:
    try:
        if not isinstance(fields, Mapping):
            raise Invalid(f"a job must be an object, not {type_name(fields)}")
        _check_job(fields)
        return Job(
            id=fields.get("id", number),
            place=place,
            code=fields.get("code"),
            file=fields.get("file"),
            test=fields.get("test"),
            test_file=fields.get("test_file"),
            language=fields.get("language"),
            args=tuple(fields.get("args", ())),
            inputs_json=encode_value(fields["inputs"], "inputs") if "inputs" in fields else "{}",
            stdin=_to_bytes(fields.get("stdin", b"")),
            files=_read_files(fields["files"]) if fields.get("files") else None,
            limits_json=_encode(fields["limits"], "limits") if fields.get("limits") else None,
            expect_json=_encode(fields.get("expect", {}), "expect"),
            labels=Labels(fields.get("group"), read_meta(fields)),
        )
    except (Invalid, CannotCross, UnfitFile) as error:
        return _bad_job(fields, number, f"{place}: {error}")


def _bad_job(fields: object, number: int, problem: str) -> BadJob:
    """With all that can be read of its id and labels, so that it counts in its group."""
    if not isinstance(fields, Mapping):
        return BadJob(number, problem)
    id, meta_json = id_in(fields, "id"), None
    with suppress(Invalid):
        meta_json = read_meta(fields)
    return BadJob(number if id is None else id, problem, Labels(id_in(fields, "group"), meta_json))


def _check_job(fields: Mapping[Any, Any]) -> None:
    has_program = "code" in fields or "file" in fields
    if not has_program and any(key in fields for key in _SAMPLE_KEYS):
        raise Invalid(
            "this looks like a benchmark's sample, which needs --problems FILE (problems= in Python)"
        )
    check_keys(fields, _JOB_KEYS)
    _check_expect(fields.get("expect", {}))
    if not has_program:
        advice = ". For tests with no candidate, use secure-exec test" * (
            "test" in fields or "test_file" in fields
        )
        raise Invalid(f'a job needs either "code" or "file"{advice}')
    if "code" in fields and "file" in fields:
        raise Invalid('a job needs either "code" or "file", not both')
    if "test" in fields and "test_file" in fields:
        raise Invalid('a job may have either "test" or "test_file", not both')
    if "language" in fields:
        check_choice("language", fields["language"], get_args(Language))
    for index, arg in enumerate(fields.get("args", ())):
        check_type(f"args[{index}]", arg, (str,))


def _check_expect(expect: Mapping[Any, Any]) -> None:
    check_keys(expect, _EXPECT_KEYS, "expect.")
    exited = expect.get("exited", False)
    if not isinstance(exited, bool) and not (isinstance(exited, str) and exited == "any"):
        given = quote(exited) if isinstance(exited, str) else type_name(exited)
        raise Invalid(f'"expect.exited" must be a boolean or "any", not {given}')
    check_choice("expect.compare", compare := expect.get("compare", "exact"), ("exact", "lines", "tokens"))
    if compare != "exact" and "stdout" not in expect and "stderr" not in expect:
        raise Invalid('"expect.compare" would be ignored: it applies to "expect.stdout" and "expect.stderr"')
    if "tolerance" in expect:
        tolerance = expect["tolerance"]
        if (
            isinstance(tolerance, bool)
            or not isinstance(tolerance, int | float)
            or not 0 <= tolerance < math.inf
        ):
            raise Invalid('"expect.tolerance" must be a number from 0 up, such as 1e-6')
        if "value" not in expect and compare != "tokens":
            raise Invalid(
                '"expect.tolerance" would be ignored: it needs "expect.value", or "compare": "tokens"'
            )


def _read_files(given: Mapping[Any, Any]) -> GivenFiles:
    for name, content in given.items():
        if not isinstance(name, str):
            raise Invalid(f'a name in "files" must be a string, not {type_name(name)}')
        check_type(f"files.{name}", content, (str, bytes))
    return GivenFiles.of({name: _to_bytes(content) for name, content in given.items()})


def _to_bytes(given: str | bytes) -> bytes:
    return given.encode(errors="replace") if isinstance(given, str) else given


def _encode(value: object, name: str) -> str:
    try:
        return encode_value(value, name, only_json=True)
    except CannotCross as error:
        raise Invalid(str(error)) from None

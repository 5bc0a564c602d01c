"""A benchmark's problems, and the jobs that a model's samples make with them.

Samples are joined to problems where they are read, so a worker gets a whole job and needs no problems file.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from secure_exec_cli.arguments import check_items, check_path
from secure_exec_cli.batch.fields import Invalid, check_type
from secure_exec_cli.batch.jobs import BadJob, Job, JobId, Labels, Line, as_line, id_in, read_line, read_meta
from secure_exec_cli.batch.layouts import TASK_KEYS, BenchmarkProblem, to_problem
from secure_exec_cli.batch.lines import as_records, lines_of_file
from secure_exec_cli.errors import UsageError
from secure_exec_cli.wording import quote

_COMPLETION_KEYS = ("completion", "generation", "completions")
_TASK_IN_TEXT = re.compile(rb'"(?:task_id|name)"\s*:\s*("(?:[^"\\]|\\.){0,500}"|-?\d{1,20}(?=\s*[,}]))')


def read_problems(given: object) -> "Problems":
    """From a file, or from mappings or lines of JSON. Raises `UsageError` if none can be used."""
    if not isinstance(given, str | os.PathLike):
        records = given.values() if isinstance(given, Mapping) else given
        return Problems(check_items("problems", "a path or an iterable of problems", records), "problems")
    path = check_path("problems", given)
    return Problems(as_records(lines_of_file(path, "problems")), path)


class Problems:
    def __init__(self, records: Iterable[object], origin: str) -> None:
        self.faults: list[str] = []  # one for each record that cannot be used
        self._problems: dict[JobId, BenchmarkProblem] = {}
        self._unusable: dict[JobId, str] = {}  # and why
        self._nameless = ""  # the first fault in a record that may be any task's
        places: dict[JobId, str] = {}
        for number, record in enumerate(records, 1):
            line = as_line(record, number)
            place, task = f"line {line.number}" if line else f"item {number}", None
            try:
                fields = _fields_of(line or record, "problem")
                task = _task_of(fields, "problem")
                if task in places:
                    raise Invalid(f"the task {_show(task)} is also at {places[task]}")
                self._problems[task] = to_problem(task, fields)
            except Invalid as error:
                task = _salvage_task(line) if task is None else task
                self.faults.append(fault := f"{origin}, {place}: {error}")
                if task is None:
                    self._nameless = self._nameless or fault
                else:
                    self._unusable.setdefault(task, fault)
            if task is not None:
                places.setdefault(task, place)
        if not self._problems:
            cause = f" that can be used. {self.faults[0]}" if self.faults else ""
            raise UsageError(f"There are no problems in {origin}{cause}")

    def jobs(self, samples: Iterable[object]) -> Iterator[Job | BadJob]:
        """One for each completion. Unless its sample has an id, it is named like "JavaScript/0#3"."""
        attempts: Counter[JobId] = Counter()

        def name(task: JobId) -> str:
            attempts[task] += 1
            return f"{task}#{attempts[task]}"

        for number, sample in enumerate(samples, 1):
            line = as_line(sample, number)
            place, task = f"Line {line.number}" if line else f"Sample {number}", None
            try:
                fields = _fields_of(line or sample, "sample")
                task = _task_of(fields, "sample")
                labels = Labels(task, read_meta(fields))
                key, completions = _completions_of(fields)
            except Invalid as error:
                task = _salvage_task(line) if task is None else task
                id = (line.number if line else number) if task is None else name(task)
                yield BadJob(id, f"{place}: {error}", Labels(task))
                continue
            own_id = id_in(fields, "id") if len(completions) == 1 else None
            for completion in completions:
                id = name(task) if own_id is None else own_id
                try:
                    check_type(key, completion, (str,))
                    problem = self._problem_of(task)
                except Invalid as error:
                    yield BadJob(id, f"{place}: {error}", labels)
                else:
                    code = problem.prompt + completion + problem.ending
                    yield Job(id, place, code, test=problem.test, language=problem.language, labels=labels)

    def count_untried(self, tried: Container[JobId]) -> int:
        return sum(task not in tried for task in self._problems.keys() | self._unusable.keys())

    def _problem_of(self, task: JobId) -> BenchmarkProblem:
        if fault := self._unusable.get(task):
            raise Invalid(f"the problem {_show(task)} cannot be used. {fault}")
        if task not in self._problems:
            example = f"The first is {_show(next(iter(self._problems)))}"
            advice = f"It may be this one: {self._nameless}" if self._nameless else example
            raise Invalid(f"there is no problem {_show(task)}. {advice}")
        return self._problems[task]


def _fields_of(record: object, what: str) -> Mapping[str, Any]:
    """Python writes such files, and may put a NaN in a key that is not ours."""
    fields = read_line(record, json.loads) if isinstance(record, Line) else record
    if not isinstance(fields, Mapping):
        raise Invalid(f"a {what} must be an object")
    return fields


def _task_of(fields: Mapping[str, Any], what: str) -> JobId:
    key = next(filter(fields.__contains__, TASK_KEYS), None)
    if key is None:
        is_job = what == "sample" and ("code" in fields or "file" in fields)
        advice = ". This looks like a job, and jobs run without --problems" if is_job else ""
        raise Invalid(f'a {what} needs "task_id" or "name"{advice}')
    check_type(key, task := fields[key], (str, int))
    return task  # type: ignore[no-any-return]


def _completions_of(fields: Mapping[str, Any]) -> tuple[str, list[Any]]:
    """What an error calls one, and the completions."""
    if not (keys := [key for key in _COMPLETION_KEYS if key in fields]):
        raise Invalid('a sample needs "completion", "generation" or "completions"')
    # An exported table has a null for each column that a row lacks.
    key = next((each for each in keys if fields[each] is not None), keys[0])
    if key != "completions":
        return key, [fields[key]]
    check_type(key, fields[key], (list, tuple))
    if not fields[key]:
        raise Invalid('"completions" is empty')
    return "completions[]", list(fields[key])


def _salvage_task(line: Line | None) -> JobId | None:
    """The task of a line that is not JSON, as when its end is missing."""
    if line and (found := _TASK_IN_TEXT.search(line.data)):
        with suppress(ValueError):
            return json.loads(found[1])  # type: ignore[no-any-return]
    return None


def _show(task: JobId) -> str:
    return quote(task) if isinstance(task, str) else str(task)

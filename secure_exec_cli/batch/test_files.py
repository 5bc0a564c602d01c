"""From the paths that `test` is given to its jobs, and the policy that they run under."""

import os
from collections.abc import Generator, Mapping
from functools import cache
from typing import NamedTuple

from secure_exec_cli.advice.check import suites
from secure_exec_cli.advice.check.files import find_sources
from secure_exec_cli.arguments import check_items, check_path, refuse
from secure_exec_cli.batch.grader import GivenFunctions
from secure_exec_cli.batch.jobs import SuiteJob
from secure_exec_cli.batch.results import JobResult
from secure_exec_cli.batch.schedule import map_jobs
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import UsageError
from secure_exec_cli.gates.functions.interface import Collection
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.policy.mounts import is_within
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.runner import RunOptions, to_request
from secure_exec_cli.runtime.run import Run
from secure_exec_cli.wording import quote


class SuitePlan(NamedTuple):
    policy: Policy
    jobs: list[SuiteJob]
    passed_over: list[str]  # files that are placed or named as tests may be, but do not run


def run_test_files(
    policy: Policy,
    backend: Backend,
    functions: GivenFunctions | None,
    collections: Mapping[str, Collection],
    paths: object,
    pattern: str | None,
    workers: int | None,
    cancel: Cancel | None,
) -> Generator[JobResult, None, None]:
    plan = plan_tests(policy, paths, pattern, backend)
    return map_jobs(
        plan.policy, backend, functions, collections, plan.jobs, None, workers, None, None, cancel
    )


def plan_tests(
    policy: Policy, paths: object, pattern: str | None, backend: Backend = IN_PROCESS
) -> SuitePlan:
    """Raises `UsageError` for a bad path or pattern, and if there is no test file."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else check_items("paths", "paths", paths)
    given = [check_path("each path", path) for path in listed]
    if "-" in given:
        raise UsageError("Tests cannot come from stdin: name a file or a folder")
    _check_pattern(pattern, backend)
    files, passed_over = _find_tests(given)
    if not files:
        raise UsageError(_why_none(given, passed_over))

    policy = policy.with_overrides(modules=filter(os.path.isdir, given))
    if any(mount.write for mount in policy.mounts.mounts):  # one test must not rewrite the next
        policy = policy.with_overrides(protect=files)
    project_of, framework_of = cache(suites.project_folder), cache(suites.framework_of)
    jobs = []
    for file in files:
        folder = os.path.realpath(os.path.dirname(file))
        project = project_of(folder)
        is_granted = any(is_within(folder, root.path) for root in policy.module_roots)
        root = None if is_granted else project
        jobs.append(SuiteJob(file, os.path.abspath(file), framework_of(project), pattern, root))
    return SuitePlan(policy, jobs, passed_over)


def _find_tests(paths: list[str]) -> tuple[list[str], list[str]]:
    """A file that is named is a test. So is a folder that cannot be listed, whose result will say that."""
    named = {os.path.abspath(path) for path in paths}
    files: list[str] = []
    passed_over: list[str] = []
    for file in (sources := find_sources(paths)):
        if os.path.abspath(file) in named or suites.is_named_as_test(file) or os.path.isdir(file):
            files.append(file)
        elif suites.may_be_test(file):
            text = suites.read_start(file)
            (files if text is None or suites.holds_tests(text) else passed_over).append(file)
    # Vitest would run these. They are often another checkout's or a tool's, so they are only named.
    shunned = set(find_sources(paths, with_shunned=True)).difference(sources)
    return files, passed_over + sorted(filter(suites.is_named_as_test, shunned))


def _why_none(paths: list[str], passed_over: list[str]) -> str:
    if not paths:
        return "There are no test files, since no path was given"
    places = ", ".join("the working folder" if path == os.curdir else path for path in paths)
    seen = f". {passed_over[0]} was passed over: name it to run it" if passed_over else ""
    return f"There are no test files in {places}. Their names are like sum.test.js or sum.spec.ts{seen}"


def _check_pattern(pattern: object, backend: Backend) -> None:
    """Only the engine can tell what a JavaScript regular expression is. The pattern is the caller's own."""
    if pattern is None:
        return
    if not isinstance(pattern, str):
        refuse("pattern", "a regular expression, as text", pattern)
    if "\0" in pattern:
        raise UsageError("The pattern holds a NUL: write it as \\x00")
    options: RunOptions = {"language": "js", "inputs": {"pattern": pattern}}
    request = to_request("new RegExp(inputs.pattern)", "none", options)
    error = Run(Policy(), request, backend).to_result(None).error
    if error and error.name == "SyntaxError":
        reason = error.message.rpartition(": ")[2]
        raise UsageError(f"The pattern {quote(pattern)} is not a regular expression: {reason}")

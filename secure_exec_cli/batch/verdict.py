"""From a job's run to its result: what it did, and whether that passes."""

from collections.abc import Mapping
from typing import Any

from secure_exec_cli.batch.expect import find_mismatches
from secure_exec_cli.batch.jobs import JobId
from secure_exec_cli.batch.results import CaseResult, JobResult, Mismatch
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.gates.functions.interface import Collection
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.runtime.request import RunRequest
from secure_exec_cli.runtime.run import Run
from secure_exec_cli.runtime.tested_run import Case, SuiteReport, SuiteRequest, TestedRun, failed_assertion


def judge(
    id: JobId,
    policy: Policy,
    request: RunRequest,
    backend: Backend,
    collections: Mapping[str, Collection],
    tests: SuiteRequest | None,
    expect: Mapping[str, Any],
    cancel: Cancel,
) -> JobResult:
    run = (
        Run(policy, request, backend, collections)
        if tests is None
        else TestedRun(policy, request, backend, collections, tests)
    )
    result = run.to_result(cancel)
    report = run.report(result) if isinstance(run, TestedRun) else SuiteReport([], None, "")
    if not report.shortfall and run.failed_assertion and "stderr" not in expect:
        report = failed_assertion(report.cases, run.failed_assertion)
    if tests is not None:  # the report says whether an exit cut them short
        expect = {"exited": result.exited, **expect}
    mismatches = list(find_mismatches(result, expect))
    if report.shortfall:
        difference = f"test: {report.reason}"
        mismatches.append(
            Mismatch(field="test", expected="passed", actual=report.shortfall, difference=difference)
        )
    return JobResult(
        **vars(result),
        id=id,
        passed=result.outcome == "succeeded" and not mismatches,
        mismatches=tuple(mismatches),
        tests=tuple(map(_to_result, report.cases)),
        _thrown=report.error if tests and tests.source is None else None,
    )


def _to_result(case: Case) -> CaseResult:
    return CaseResult(
        name=" > ".join(case.titles),
        status=case.status,
        message=case.message,
        duration_ms=case.duration_ms,
        _titles=tuple(case.titles),
    )

"""Running jobs, wherever the worker is: a thread, a process or another machine."""

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from secure_exec_cli.batch.job_limits import with_lower_limits
from secure_exec_cli.batch.jobs import BadJob, FileSource, Job, JobEntry, JobId, ParsedJob, SuiteJob, parse
from secure_exec_cli.batch.results import JobResult, errored, labelled, weight_of
from secure_exec_cli.batch.verdict import judge
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import PolicyError, SecureExecError, UsageError
from secure_exec_cli.gates.basics.lifecycle import ValueMode
from secure_exec_cli.gates.files.confined import ConfinedFolder, LeavesFolder
from secure_exec_cli.gates.files.given import UnfitFile
from secure_exec_cli.gates.functions.gather import gather
from secure_exec_cli.gates.functions.interface import Collection
from secure_exec_cli.isolation.backend import Backend, IsolationChoice
from secure_exec_cli.isolation.in_process import backend_for
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.runner import RunOptions, to_request
from secure_exec_cli.runtime.request import RunRequest
from secure_exec_cli.runtime.tested_run import SuiteRequest
from secure_exec_cli.system.threads import ProcessLock
from secure_exec_cli.wording import quote

if TYPE_CHECKING:
    from secure_exec_cli.ops.answers import Answers

# Past either, a worker hands back the rest of its chunk, for any worker to take.
_CHUNK_MOST_S = 0.25
_CHUNK_MOST_BYTES = 1 << 20
_MOST_IDLE_GRADERS = 4
_MOST_KEPT_POLICIES = 64

GivenFunctions = Mapping[str, object]
Graded = list[tuple[JobResult, int]]  # each with its weight


class Reloadable(dict[str, object]):
    """Functions that another process gets by calling `load`, which must pickle."""

    def __init__(self, functions: GivenFunctions, load: Callable[[], GivenFunctions]) -> None:
        super().__init__(functions)
        self.load = load


class DryRun(NamedTuple):
    """How every job of a batch is dry. Each job starts with all the answers unused."""

    answers: "Answers | None"
    live_reads: bool


class Recipe(NamedTuple):
    """All that a worker needs to know of a batch. It pickles if its functions do."""

    token: str  # unique to the batch
    policy: Policy
    isolation: IsolationChoice
    functions: GivenFunctions | Callable[[], GivenFunctions] | None
    base: str | None
    seed: int | None
    dry: DryRun | None


class Grader:
    def __init__(
        self,
        recipe: Recipe,
        collections: Mapping[str, Collection] | None = None,
        backend: Backend | None = None,
    ) -> None:
        """In the caller's own process, it has the sandbox's `collections` and `backend`."""
        if collections is None:
            given = recipe.functions
            collections = gather(recipe.policy, given() if callable(given) else given)
        self.recipe = recipe
        self.cancel = Cancel()
        self._collections = collections
        self._backend = backend or backend_for(recipe.isolation)
        self._with_limits = lru_cache(_MOST_KEPT_POLICIES)(partial(with_lower_limits, recipe.policy))

    def close(self) -> None:
        self._backend.close()
        for collection in self._collections.values():
            collection.close()

    def grade_chunk(self, entries: Sequence[JobEntry]) -> Graded:
        """The results of the first entries: at least one."""
        graded: Graded = []
        deadline, room = time.monotonic() + _CHUNK_MOST_S, _CHUNK_MOST_BYTES
        for entry in entries:
            result = self._grade(self.with_files(entry))
            graded.append((result, weight := weight_of(result)))
            if (room := room - weight) < 0 or time.monotonic() > deadline or self.cancel.cancelled:
                break
        return graded

    def with_files(self, entry: JobEntry) -> ParsedJob:
        """The job with its `file` and `test_file` read, so that it can run on a machine that lacks them."""
        job = parse(entry)
        if isinstance(job, Job):
            try:
                if job.file is not None and job.code is None:
                    job = job._replace(code=self._read(job.file, "file", "code"))
                if job.test_file is not None and job.test is None:
                    job = job._replace(test=self._read(job.test_file, "test_file", "test"))
            except UsageError as error:
                return BadJob(job.id, f"{job.place}: {error}", job.labels)
        return job

    def errored(self, job: ParsedJob, code: str, message: str) -> JobResult:
        return errored(job, code, message, is_dry=self.recipe.dry is not None)

    def _grade(self, job: ParsedJob) -> JobResult:
        if isinstance(job, BadJob):
            return self.errored(job, "ERR_BAD_JOB", job.problem)
        try:
            return self._run_suite(job) if isinstance(job, SuiteJob) else self._run_job(job)
        except SecureExecError as error:  # an unreadable test file, or the worker lacks what the policy names
            return self.errored(job, "ERR_INTERNAL", str(error))

    def _run_suite(self, job: SuiteJob) -> JobResult:
        request = to_request(Path(job.path), "none", {"filename": str(job.id), "seed": self.recipe.seed})
        tests = SuiteRequest(None, framework=job.framework, pattern=job.pattern)
        policy = self.recipe.policy.with_overrides(modules=job.root or ())
        return self._judge(job.id, policy, request, tests, {})

    def _run_job(self, job: Job) -> JobResult:
        expect = json.loads(job.expect_json)
        mode: ValueMode = "last_expression_if_json" if job.test is None else "none"
        mode = "last_expression" if "value" in expect else mode
        options = RunOptions(
            filename=job.file, language=job.language, args=job.args, stdin=job.stdin, seed=self.recipe.seed
        )
        request = to_request("" if job.code is None else job.code, mode, options)._replace(
            inputs_json=job.inputs_json, is_eval=False, source_path=_path_of(job.code), files=job.files
        )
        try:
            policy = self._with_limits(job.limits_json) if job.limits_json else self.recipe.policy
            result = self._judge(job.id, policy, request, _tests_of(job), expect)
        except (PolicyError, UnfitFile) as error:
            return self.errored(job, "ERR_BAD_JOB", f"{job.place}: {error}")
        return labelled(result, job.labels)

    def _judge(
        self,
        id: JobId,
        policy: Policy,
        request: RunRequest,
        tests: SuiteRequest | None,
        expect: Mapping[str, Any],
    ) -> JobResult:
        """Every kind of job runs through here, so that none of a dry batch can be real."""
        if dry := self.recipe.dry:
            request = request._replace(dry_run=True, answers=dry.answers, live_reads=dry.live_reads)
        return judge(id, policy, request, self._backend, self._collections, tests, expect, self.cancel)

    def _read(self, path: str, key: str, inline_key: str) -> FileSource:
        if self.recipe.base is None:
            problem = f'there is no base folder for "{key}", so use "{inline_key}"'
            raise UsageError(f"cannot read {quote(path)}: {problem}")
        most = self.recipe.policy.limits.source
        try:
            with closing(ConfinedFolder(self.recipe.base)) as folder:
                inside = folder.resolve(folder.relative(path) if os.path.isabs(path) else path)
                with open(inside, "rb", opener=lambda name, _: folder.open(name)) as file:
                    size = os.fstat(file.fileno()).st_size
                    source = FileSource(file.read(size if most is None else min(size, most + 1)))
        except LeavesFolder:
            raise UsageError(f"cannot read {quote(path)}: it is outside the folder of the jobs") from None
        except (OSError, UnicodeError) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not a valid name"
            raise UsageError(f"cannot read {quote(path)}: {reason}") from None
        source.path = os.path.join(folder.host_path, inside)
        return source


def _tests_of(job: Job) -> SuiteRequest | None:
    if job.test is None:
        return None
    if job.test_file is None:
        return SuiteRequest(job.test, f"tests.{job.language or 'ts'}", job.language)
    return SuiteRequest(
        job.test, job.test_file, source_path=_path_of(job.test)
    )  # its name tells its language


def _path_of(source: str | FileSource | None) -> str | None:
    return source.path if isinstance(source, FileSource) else None


# By process as well as by batch: a forked worker must not use its parent's servers.
_lent: dict[tuple[int, str], Grader] = {}
_graders: dict[tuple[int, str], Grader] = {}
_users: dict[tuple[int, str], int] = {}  # of each of `_graders`, the most recently used last
_lock = ProcessLock()


def lend(grader: Grader) -> Callable[[], object]:
    """Let an executor's threads in this process use the caller's own sandbox. Returns the way to undo it."""
    _lent[key := (os.getpid(), grader.recipe.token)] = grader
    return lambda: _lent.pop(key, None)


def grade_chunk(recipe: Recipe, entries: Sequence[JobEntry], attempt: int) -> Graded:
    """What an executor is given. `attempt` keeps one that remembers calls, as Dask does, from reusing one."""
    key = (os.getpid(), recipe.token)
    if lent := _lent.get(key):
        return lent.grade_chunk(entries)
    with _lock:
        grader = _graders[key] = _graders.get(key) or Grader(recipe)
        _users[key] = _users.pop(key, 0) + 1
        idle = [other for other, users in _users.items() if not users]
        for other in idle[:-_MOST_IDLE_GRADERS]:  # no worker is told that a batch has ended
            del _users[other]
            _graders.pop(other).close()
    try:
        return grader.grade_chunk(entries)
    finally:
        with _lock:
            _users[key] -= 1

"""The library's front door. A feature that a plain run does not use is imported where it is entered."""

import os
from collections.abc import Generator, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack

from secure_exec_cli.arguments import check_cancel
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import UsageError
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.isolation.in_process import backend_for
from secure_exec_cli.policy.policy import ISOLATIONS, Isolation, Policy
from secure_exec_cli.result import Diagnostic, Result
from secure_exec_cli.runner import AnswerPaths, Runner, RunOptions, to_request
from secure_exec_cli.runtime.request import RunRequest, Source
from secure_exec_cli.runtime.run import Run, with_packages
from secure_exec_cli.source.program import Language

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from secure_exec_cli.batch.jobs import JobEntry
    from secure_exec_cli.batch.results import JobResult
    from secure_exec_cli.gates.functions.interface import Collection
    from secure_exec_cli.session import Session


class Sandbox(Runner):
    """Runs snippets under one policy, each in a fresh VM. Any number of threads may share it.

    A snippet's failure is a result. Only the caller's own mistake raises.
    """

    def __init__(
        self,
        policy: Policy | None = None,
        *,
        functions: Mapping[str, object] | None = None,
        isolation: Isolation | None = None,
    ) -> None:
        if policy is not None and not isinstance(policy, Policy):
            raise UsageError(f"policy must be a Policy, not {type(policy).__name__}: use Policy.load(path)")
        if isolation is not None and isolation not in ISOLATIONS:
            raise UsageError(f'isolation must be "process" or "none", not {isolation!r:.80}')
        self._policy = self._provided = policy or Policy()
        self._backend = self._open_backend(isolation or self._policy.isolation)
        self._functions = functions
        self._collections: Mapping[str, Collection] = {}
        if functions is not None or self._policy.functions or self._policy.mcp:
            from secure_exec_cli.gates.functions.gather import gather

            self._collections = gather(self._policy, functions)

    @property
    def policy(self) -> Policy:
        return self._policy

    def map(
        self,
        jobs: "Iterable[Mapping[str, Any] | str | bytes | JobEntry] | os.PathLike[str]",
        *,
        problems: str | os.PathLike[str] | Iterable[Mapping[str, Any] | str | bytes] | None = None,
        executor: "Executor | None" = None,
        workers: int | None = None,
        base: str | os.PathLike[str] | None = None,
        seed: int | None = None,
        dry_run: bool = False,
        answers: AnswerPaths | None = None,
        live_reads: bool = False,
        cancel: Cancel | None = None,
    ) -> "Generator[JobResult, None, None]":
        """Evaluate each job in a fresh VM, in parallel, and yield the results in the order of the jobs.

        `jobs` is read a bounded way ahead, on another thread. A job's `file` must be inside `base`.
        With `problems`, a benchmark's file or its records, `jobs` holds a model's samples for them.
        `dry_run`, `answers` or `live_reads` makes every job a dry run, with all the answers unused.
        Closing the iterator, or cancelling, stops the workers and ends the results.
        """
        from secure_exec_cli.batch.schedule import map_jobs

        return map_jobs(
            self._for_run(cancel),
            self._backend,
            self._functions,
            self._collections,
            jobs,
            executor,
            workers,
            base,
            seed,
            cancel,
            problems,
            dry_run=dry_run,
            answers=answers,
            live_reads=live_reads,
        )

    def test(
        self,
        paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        pattern: str | None = None,
        workers: int | None = None,
        cancel: Cancel | None = None,
    ) -> "Generator[JobResult, None, None]":
        """Run test files, each in a fresh VM, and yield a result for each, whose id is its path.

        A folder is searched, and is a module root. `pattern` is a JavaScript regular expression for the
        names of the tests to run. Finding no test file raises `UsageError`.
        """
        from secure_exec_cli.batch.test_files import run_test_files

        return run_test_files(
            self._for_run(cancel),
            self._backend,
            self._functions,
            self._collections,
            paths,
            pattern,
            workers,
            cancel,
        )

    def session(self, *, recover: bool = False) -> "Session":
        """A VM that keeps its variables, imports and scratch files between calls.

        With `recover`, a call that breaks a limit or is cancelled is undone, and the session lives.
        """
        from secure_exec_cli.session import Session

        return Session(self._for_run(None), self._backend, self._collections, recover)

    def check(
        self,
        source: Source,
        *,
        filename: str | None = None,
        language: Language | None = None,
        types: bool = True,
        cancel: Cancel | None = None,
    ) -> list[Diagnostic]:
        """Find syntax and type errors, and what a run would be refused or would not find. Nothing is run."""
        from secure_exec_cli.advice.check.checker import check_source, declare_unless_cancelled

        request = to_request(source, "none", {"filename": filename, "language": language})
        cancel = check_cancel(cancel)
        declarations = declare_unless_cancelled(self.declarations, cancel) if types else ""
        checked = check_source(
            request,
            self._for_run(cancel),
            self._backend,
            types=types,
            declarations=declarations,
            cancel=cancel,
        )
        return checked.diagnostics

    def declarations(self) -> str:
        """The host functions as TypeScript declarations, with their docstrings. Empty if there are none."""
        from secure_exec_cli.advice.declarations import declare

        return declare(self._collections)

    def close(self) -> None:
        """Stop the policy's MCP servers, failing any call under way, and the worker, once it is not in use.

        A later run starts them again.
        """
        self._backend.close()
        for collection in self._collections.values():
            collection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _open_backend(self, isolation: Isolation | None) -> Backend:
        return backend_for(isolation or "none")

    def _perform(self, request: RunRequest, cancel: Cancel | None) -> Result:
        return Run(self._for_run(cancel), request, self._backend, self._collections).to_result(cancel)

    def _for_run(self, cancel: Cancel | None) -> Policy:
        """The first use fetches the policy's packages, and every later one gets the same versions."""
        policy = with_packages(self._provided, check_cancel(cancel))
        if policy._packages:  # or the fetch was cancelled
            self._provided = policy
        return policy


def execute(source: Source, *, policy: Policy | None = None, **options: Unpack[RunOptions]) -> Result:
    """Short for `Sandbox(policy).execute(source, ...)`."""
    return Sandbox(policy).execute(source, **options)


def evaluate(source: Source, *, policy: Policy | None = None, **options: Unpack[RunOptions]) -> Result:
    """Short for `Sandbox(policy).evaluate(source, ...)`."""
    return Sandbox(policy).evaluate(source, **options)


async def execute_async(
    source: Source, *, policy: Policy | None = None, **options: Unpack[RunOptions]
) -> Result:
    """Short for `Sandbox(policy).execute_async(source, ...)`."""
    return await Sandbox(policy).execute_async(source, **options)


async def evaluate_async(
    source: Source, *, policy: Policy | None = None, **options: Unpack[RunOptions]
) -> Result:
    """Short for `Sandbox(policy).evaluate_async(source, ...)`."""
    return await Sandbox(policy).evaluate_async(source, **options)

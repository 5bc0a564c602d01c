"""One run, start to finish: read, transpile, start the guest, and make the result."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from secure_exec_cli.budget import Budget
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import PolicyError, RunStopped, SourceSyntaxError, StackExhausted, Trap
from secure_exec_cli.gates.basics.clock import Clock, VirtualClock
from secure_exec_cli.gates.basics.lifecycle import Ended, Lifecycle, start
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.basics.stdio import Stdio
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import find_op
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import EXIT_OUTPUT_CLOSED, ErrorInfo, Result, Usage
from secure_exec_cli.runtime import conclusion
from secure_exec_cli.runtime.job import VmJob
from secure_exec_cli.runtime.request import RunRequest, read_program
from secure_exec_cli.source.compile import compile_source
from secure_exec_cli.source.program import NO_OPTIONS, CompilerOptions, Program

if TYPE_CHECKING:
    from secure_exec_cli.gates.functions.interface import Collection
    from secure_exec_cli.gates.modules.gate import ModuleGate

T = TypeVar("T")

_LONG_VALUE_CHARACTERS = 1 << 16


class Run(VmJob):
    _image = "runtime"
    _was_unwound = False  # by a trap, after which the VM cannot be called again
    _modules: "ModuleGate | None" = None  # only a run with module roots starts with one
    _stopped_stack: conclusion.StoppedStack | None = None

    def __init__(
        self,
        policy: Policy,
        request: RunRequest,
        backend: Backend,
        collections: "Mapping[str, Collection] | None" = None,
    ) -> None:
        if policy._missing and not request.dry_run:
            raise PolicyError(policy._missing[0])
        policy = with_packages(policy)  # before the clock starts
        super().__init__(Budget(policy.limits), find_op)
        self._request = request
        access = AccessLog(self._guard(request.on_access))
        if request.record:
            policy = policy.with_overrides(protect=[request.record])
        self._context = context = RunContext(
            policy,
            self._budget,
            backend,
            access,
            is_dry=request.dry_run,
            is_recorded=bool(request.record),
            seed=request.seed,
        )
        self._journaling = None
        if request.dry_run or request.record:
            from secure_exec_cli.runtime.journaling import Journaling

            self._journaling = Journaling(context, request)
            if request.dry_run:
                request = request._replace(on_stderr=self._journaling.on_stderr)
        if request.ask:
            context.ask = self._guard(request.ask)
        self._stdio = Stdio(
            context,
            stdin=request.stdin,
            on_stdout=self._guard(request.on_stdout),
            on_stderr=self._guard(request.on_stderr),
            capture=request.capture_output,
        )
        self._process = Lifecycle(context, request.args, request.inputs_json, request.value_mode)
        self._process.is_eval, self._process.pipeline = request.is_eval, request.pipeline
        self._stdio.has_records = request.has_records
        context.provide(self._stdio)
        context.provide(self._process)
        if request.seed is not None:
            context.provide(VirtualClock(context), Clock)
        self._host_errors: list[BaseException] = []
        if collections:
            from secure_exec_cli.gates.functions.gate import FunctionGate

            functions = context.class_for(FunctionGate)(context, collections, request.loop)
            context.provide(functions, FunctionGate)
            self._process.collections = list(collections)
            self._host_errors = functions.errors.kept
        self._conclusion: conclusion.Conclusion | None = None
        self._left: dict[str, Any] = {}

    def to_result(self, cancel: Cancel | None) -> Result:
        try:
            self.complete(cancel)
        finally:
            self._stdio.is_collecting = False  # a thread that was left behind must print no more
        stopped = self._budget.stopped
        fields = conclusion.of_stop(stopped, self._stopped_stack) if stopped else self._conclusion
        assert fields is not None
        if self._request.dry_run:
            fields = conclusion.of_dry_run(fields, self._context.access.denied_kinds)
        wall_ms = round(self._budget.elapsed_s() * 1000, 3)
        cpu_ms = round(self._budget.cpu_s * 1000, 3)
        journaled = self._journaling.end() if self._journaling else {}
        notes = (*journaled.get("notes", ()), *self._context.notes)
        if self._request.has_records:
            notes += tuple(conclusion.advise_on_records(self._request, fields.get("error")))
        left = {} if stopped else self._left  # a file may have been cut off in the middle
        return Result(
            **{"files": {}, **fields, **left, **journaled, "notes": notes},
            stdout_bytes=self._stdio.stdout,
            stderr_bytes=self._stdio.stderr,
            access=self._context.access.entries(),
            access_truncated=self._context.access.truncated,
            isolation=self._layers,
            host_errors=tuple(self._host_errors),
            usage=Usage(
                wall_ms=wall_ms, cpu_ms=cpu_ms, peak_memory_bytes=self._budget.ledger.peak_guest_bytes
            ),
        )

    @property
    def failed_assertion(self) -> ErrorInfo | None:
        """The first `console.assert` that did not hold. A run goes on after one, as in Node."""
        return self._process.failed_assertion

    def print(self, fd: int, data: str | bytes) -> None:
        self._stdio.print(fd, data)

    def _perform(self) -> None:
        self._prepare()
        self._conclusion = self._execute()
        self._left = self._context.conclude(self._failure_text(self._conclusion.get("error")))

    def _failure_text(self, error: ErrorInfo | None) -> str | None:
        return error.message if error else None

    def _execute(self) -> conclusion.Conclusion:
        request, budget = self._request, self._budget
        budget.check()
        if self._context.policy.secrets:
            from secure_exec_cli.gates.basics.vault import Vault

            self._context.get(Vault).unlock()
        source = read_program(request, budget)
        if isinstance(source, bytes):
            from secure_exec_cli.runtime.direct_tool import run_directly

            self._give_files()
            return run_directly(self._context, request, source)
        wants_last = request.value_mode in ("last_expression", "last_expression_if_json")
        try:
            program = compile_source(
                source,
                request.filename,
                budget,
                self._context.backend,
                language=request.language,
                options=self._open_modules(),
                wants_last_expression=wants_last,
                objects=request.objects,
                is_in_session=self._is_in_session,
            )
            self._add_entry(program)
        except SourceSyntaxError as error:
            return conclusion.of_syntax_error(error)
        self._give_files()

        vm, seed = self._take_vm(self._image), request.seed
        try:
            self._run_guest(
                vm,
                start(self._context),
                _random_state(seed),
                buffers_output=seed is None,  # where batches end depends on the clock
                is_watched=bool(request.on_stdout or request.on_stderr),
            )
        except RunStopped as reason:
            if reason.code in conclusion.PLACED_STOPS:
                self._stopped_stack = conclusion.StoppedStack(vm, self._context)
            raise
        except Ended:
            self._was_unwound = True
        except StackExhausted:
            self._was_unwound = True
            return conclusion.of_crash("RangeError", "Maximum call stack size exceeded")
        if self._process.ending is None:
            raise Trap("The guest returned without saying how it ended")
        if len(self._process.ending.value_json or "") > _LONG_VALUE_CHARACTERS:
            self._free_vm()  # which leaves its room to the value
        return conclusion.of_ending(self._process.ending, self._context)

    def _prepare(self) -> None:
        """Give the context what the run starts with. A plain run starts with nothing."""

    def _give_files(self) -> None:
        if self._request.files:
            self._request.files.give_to(self._context)

    def _open_modules(self) -> CompilerOptions:
        """Gives the options of the project that the entry is in."""
        context, request, source = self._context, self._request, self._request.source
        if not context.policy.module_roots:
            return NO_OPTIONS
        from secure_exec_cli.gates.modules.gate import ModuleGate

        path = os.fspath(source) if isinstance(source, os.PathLike) else request.source_path
        self._modules = modules = ModuleGate(context, path)
        context.provide(modules)
        return modules.projects.options_for_entry(
            request.filename, request.language, modules.layout.entry_path
        )

    def _add_entry(self, program: Program) -> None:
        (self._modules or self._context.get(Sources)).add_entry(program)

    def _guard(self, callback: Callable[[T], object] | None) -> Callable[[T], object] | None:
        """Make an exception from the caller's callback end the run, and reach the caller."""
        if callback is None:
            return None
        budget, errors = self._budget, self._callers_errors

        def guarded(argument: T) -> object:
            try:
                return callback(argument)
            except BrokenPipeError:
                closed = RunStopped("ERR_CANCELLED", "The output was closed", exit_code=EXIT_OUTPUT_CLOSED)
                raise budget.stop(closed) from None
            except BaseException as error:
                errors.append(error)
                raise budget.stop(RunStopped("ERR_CANCELLED", "A callback raised an exception")) from None

        return guarded


def with_packages(policy: Policy, cancel: Cancel | None = None) -> Policy:
    """`policy` with its packages at hand. Keep it, and later runs get the same versions at no cost."""
    if policy._packages is None:
        return policy
    from secure_exec_cli.packages.provide import provide_packages

    return provide_packages(policy, cancel)


def _random_state(seed: int | None) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(8), signed=True)
    import hashlib  # the engine's generator starts poorly from a small number

    return int.from_bytes(hashlib.sha256(hex(seed).encode()).digest()[:8], signed=True)

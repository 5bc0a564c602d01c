"""One run, start to finish: read, transpile, instantiate, dispatch ops, tear down."""

import os
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from secure_exec_cli import vm
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.compiler.compile import compile_source
from secure_exec_cli.compiler.program import Program
from secure_exec_cli.errors import RunStopped, SecureExecError, SourceSyntaxError
from secure_exec_cli.gates.basics.clock import Clock, VirtualClock
from secure_exec_cli.gates.basics.lifecycle import Ended, Lifecycle, memory_limit
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.basics.stdio import Stdio
from secure_exec_cli.limits import Budget
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import find_op
from secure_exec_cli.ops.tasks import Task
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import Result, Usage
from secure_exec_cli.runtime import conclusion
from secure_exec_cli.runtime.request import RunRequest, read_program
from secure_exec_cli.runtime.supervisor import supervise

if TYPE_CHECKING:
    from secure_exec_cli.gates.functions.interface import Collection

T = TypeVar("T")


class Run:
    _is_in_session = False
    _was_unwound = False  # by a trap, after which the VM cannot be called again

    def __init__(
        self, policy: Policy, request: RunRequest, collections: "Mapping[str, Collection] | None" = None
    ) -> None:
        self._request = request
        self._budget = Budget(policy.limits)
        self._callers_errors: list[BaseException] = []
        access = AccessLog(self._guard(request.on_access))
        self._context = context = RunContext(
            policy, self._budget, access, is_dry=request.dry_run, seed=request.seed
        )
        self._stdio = Stdio(
            context,
            stdin=request.stdin,
            on_stdout=self._guard(request.on_stdout),
            on_stderr=self._guard(request.on_stderr),
            capture=request.capture_output,
        )
        self._process = Lifecycle(context, request.args, request.inputs_json, request.value_mode)
        context.provide(self._stdio)
        context.provide(self._process)
        if request.seed is not None:
            context.provide(VirtualClock(context), Clock)
        self._host_errors: list[BaseException] = []
        if collections:
            from secure_exec_cli.gates.functions.ops import FunctionGate

            functions = context.class_for(FunctionGate)(context, collections, request.loop)
            context.provide(functions, FunctionGate)
            self._process.collections = list(collections)
            self._host_errors = functions.errors.kept
        self._instance: vm.Instance | None = None
        self._conclusion: conclusion.Conclusion | None = None

    def to_result(self, cancel: Cancel | None) -> Result:
        supervise(self._work, self._budget, cancel)
        self._budget.forget_wakers()
        self._stdio.stop_collecting()  # a thread that was left behind must print no more
        if self._callers_errors:
            raise self._callers_errors.pop(0)
        stopped = self._budget.stopped
        fields = conclusion.of_stop(stopped) if stopped else self._conclusion
        assert fields is not None
        if self._request.dry_run:
            fields = conclusion.of_dry_run(fields, self._context.access.denied_kinds)
        wall_ms = round((time.monotonic() - self._budget.started) * 1000, 3)
        cpu_ms = round(self._budget.cpu_s * 1000, 3)
        return Result(
            **fields,
            stdout_bytes=self._stdio.stdout,
            stderr_bytes=self._stdio.stderr,
            access=self._context.access.entries(),
            access_truncated=self._context.access.truncated,
            host_errors=tuple(self._host_errors),
            usage=Usage(
                wall_ms=wall_ms, cpu_ms=cpu_ms, peak_memory_bytes=self._budget.ledger.peak_guest_bytes
            ),
        )

    def call_op(self, name: str, arguments: list[Any]) -> object:
        self._stdio.collect()
        self._budget.check()
        answer = find_op(name)(self._context, arguments)
        if self._budget.stopped:
            raise self._budget.stopped
        return answer.ticket if type(answer) is Task else answer

    def on_interrupt(self) -> None:
        self._stdio.collect()
        self._context.charge_thread_cpu()
        self._budget.check_guests()
        self._budget.check()

    def _work(self, announce_done: Callable[[], None]) -> None:
        self._context.enter_thread()
        try:
            try:
                self._prepare()
                self._conclusion = self._execute()
                self._context.charge_thread_cpu()
                self._budget.check()
            finally:
                self._close_context()
        except RunStopped as reason:
            self._budget.stop(reason).__traceback__ = None  # its frames would keep the whole run alive
        except SecureExecError as mistake:
            self._callers_errors.append(mistake)
        except BaseException as error:
            message = vm.explain_scarcity(error) or f"{type(error).__name__}: {error}"
            # Near the system's limit, it is chance whether the VM's request fails first or one of ours.
            is_outgrown = isinstance(error, MemoryError) and self._instance is not None
            self._budget.stop(RunStopped("ERR_MEMORY_LIMIT" if is_outgrown else "ERR_INTERNAL", message))
        self._context.charge_thread_cpu()
        self._budget.ledger.guests.pop(self._instance, None)
        announce_done()
        if self._instance and not self._is_in_session:
            vm.discard_instance(self._instance)  # the caller need not wait for this

    def _execute(self) -> conclusion.Conclusion:
        request, budget = self._request, self._budget
        budget.check()
        if self._context.policy.secrets:
            from secure_exec_cli.gates.basics.vault import Vault

            self._context.get(Vault).unlock()
        source = read_program(request, budget)
        if isinstance(source, bytes):
            from secure_exec_cli.runtime.direct_tool import run_directly

            return run_directly(self._context, request, source)
        image = vm.load_image("runtime")
        wants_last = request.value_mode in ("last_expression", "last_expression_if_json")
        try:
            program = compile_source(
                source,
                request.filename,
                budget,
                language=request.language,
                wants_last_expression=wants_last,
                is_in_session=self._is_in_session,
            )
        except SourceSyntaxError as error:
            return conclusion.of_syntax_error(error, source)
        self._add_entry(program)

        self._instance = self._take_instance(image)
        budget.ledger.guests[self._instance] = self._instance.grown_bytes
        if request.seed is None:  # where batches end depends on the clock
            self._stdio.guest_memory = self._instance.memory
        random_seed = _random_state(request.seed)
        try:
            self._instance.call("run", self, random_seed, memory_limit(self._context))
        except Ended:
            self._was_unwound = True
        except vm.StackExhausted:
            self._was_unwound = True
            return conclusion.of_stack_overflow()
        finally:
            self._stdio.collect()
            budget.check_guests()
        if self._process.ending is None:
            raise vm.Trap("The guest returned without saying how it ended")
        return conclusion.of_ending(self._process.ending, self._context)

    def _prepare(self) -> None:
        """Give the context what the run starts with. A plain run starts with nothing."""

    def _take_instance(self, image: vm.Image) -> vm.Instance:
        return vm.take_instance(image, self._budget.limits.memory)

    def _close_context(self) -> None:
        self._context.close()

    def _add_entry(self, program: Program) -> None:
        context, source = self._context, self._request.source
        if not context.policy.module_roots:
            context.get(Sources).add_entry(program)
            return
        from secure_exec_cli.gates.modules.ops import ModuleGate

        path = os.fspath(source) if isinstance(source, os.PathLike) else self._request.source_path
        modules = ModuleGate(context, path)
        context.provide(modules)
        modules.add_entry(program)

    def _guard(self, callback: Callable[[T], object] | None) -> Callable[[T], None] | None:
        """Make an exception from the caller's callback end the run, and reach the caller."""
        if callback is None:
            return None
        budget, errors = self._budget, self._callers_errors

        def guarded(argument: T) -> None:
            try:
                callback(argument)
            except BrokenPipeError:
                raise budget.stop(
                    RunStopped("ERR_CANCELLED", "The output was closed", exit_code=141)
                ) from None
            except BaseException as error:
                errors.append(error)
                raise budget.stop(RunStopped("ERR_CANCELLED", "A callback raised an exception")) from None

        return guarded


def _random_state(seed: int | None) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(8), signed=True)
    import hashlib  # the engine's generator starts poorly from a small number

    return int.from_bytes(hashlib.sha256(hex(seed).encode()).digest()[:8], signed=True)

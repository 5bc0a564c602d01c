"""Host functions: the gate that each call passes, whatever kind of function answers it."""

import contextvars
from collections.abc import Mapping
from typing import TYPE_CHECKING

from secure_exec_cli.errors import OpError, RunStopped
from secure_exec_cli.gates.functions.call import Call, HostErrors
from secure_exec_cli.gates.functions.interface import Collection, HostFunction
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.tasks import MAX_OPEN_TASKS, Task
from secure_exec_cli.ops.work import hold_parsed
from secure_exec_cli.system.sizes import utf8_size
from secure_exec_cli.system.strict_json import read_json

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_WAITING = " while waiting for "
_MOST_CONCURRENT = MAX_OPEN_TASKS // 2  # the rest are left for requests
_VALIDATOR_BYTES_PER_ITEM = 32  # pydantic reads JSON into a tree of its own before it makes objects


class FunctionGate(Capability):
    """Make it on the caller's thread: functions see the context variables that are set there."""

    def __init__(
        self, run: RunContext, collections: Mapping[str, Collection], loop: "AbstractEventLoop | None"
    ) -> None:
        super().__init__(run)
        self.errors = HostErrors()
        self.concurrency = min(run.budget.limits.concurrent_calls or _MOST_CONCURRENT, _MOST_CONCURRENT)
        self._collections = collections
        self._loop = loop
        self._variables = contextvars.copy_context()
        self._members: dict[str, Mapping[str, HostFunction]] = {}
        self._calls: dict[int, Call] = {}  # by ticket
        run.budget.on_stop(self.close)

    def members(self, collection: str) -> Mapping[str, HostFunction]:
        if collection not in self._members:
            if collection not in self._collections:
                raise no_such(collection)
            self._members[collection] = self._list(self._collections[collection])
        return self._members[collection]

    def start(self, collection: str, name: str, input_json: str) -> Task[str]:
        run, target = self.run, f"{collection}.{name}"
        function = self.members(collection).get(name)
        if function is None:
            raise no_such(target)
        self._admit(target, input_json)
        task: Task[str] = run.tasks.create()
        input_bytes, items = hold_parsed(run.budget, input_json, what := f"the size of the input of {target}")
        run.budget.check_room(items * _VALIDATOR_BYTES_PER_ITEM, what)
        run.access.record("function", "call", target, allowed=True, rule=function.rule)
        call = Call(run, target, input_bytes, task, self.errors, self._loop, self._variables.copy())
        self._calls[task.ticket] = call
        try:
            _check_well_formed(target, input_json)
            arguments = call.variables.run(function.read_input, input_json)
            run.budget.check()
            self._begin(function, call, arguments, input_json)
        except (RunStopped, KeyboardInterrupt):
            raise
        except BaseException as error:  # a type's own validator may raise anything
            call.fail(error)
        return task

    def close(self) -> None:
        stopped = self.run.budget.stopped
        waiting = next((call.name for call in list(self._calls.values()) if not call.is_over), None)
        if waiting and stopped and stopped.code == "ERR_TIME_LIMIT" and _WAITING not in stopped.message:
            stopped.message += f"{_WAITING}{waiting}"
        for call in list(self._calls.values()):
            call.abandon()

    def _list(self, collection: Collection) -> Mapping[str, HostFunction]:
        return collection.functions(self.run)

    def _begin(self, function: HostFunction, call: Call, arguments: object, input_json: str) -> None:
        function.start(call, arguments)

    def _admit(self, target: str, input_json: str) -> None:
        budget, is_open = self.run.budget, self.run.tasks.is_open
        # A call counts until its answer is collected, which bounds the answers that wait on the host too.
        self._calls = {ticket: call for ticket, call in self._calls.items() if is_open(ticket)}
        if len(self._calls) >= self.concurrency:
            raise OpError("EAGAIN", "Too many calls are under way (limits.concurrent_calls)")
        budget.charge("calls", 1)
        if utf8_size(input_json) > budget.remaining("payload"):
            budget.exceed("payload", f" with the input of {target}")


def no_such(name: str) -> OpError:
    return OpError("ERR_INVALID_ARG_VALUE", f"There is no host function {name[:200]}", name="TypeError")


def _check_well_formed(target: str, input_json: str) -> None:
    """A second line would be a second request to a command, and NaN passes a test like `amount > most`."""
    try:
        if "\n" not in input_json and "\r" not in input_json and type(read_json(input_json)) is dict:
            return
    except ValueError:
        pass
    message = f"Invalid input for {target}: it must be one line of JSON: an object, with finite numbers"
    raise OpError("ERR_INVALID_ARG_VALUE", message, name="TypeError")

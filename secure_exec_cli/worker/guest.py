"""A VM with all that it can be given without authority. Only its other ops go to the caller."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from secure_exec_cli import vm
from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.caller import Caller
from secure_exec_cli.boundary.wire import Part
from secure_exec_cli.compute.computing import Computing
from secure_exec_cli.errors import Trap
from secure_exec_cli.ops.table import COMPUTING_AREAS, find_computing_op
from secure_exec_cli.system.waiting import cpu_deadline
from secure_exec_cli.worker.kept import kept
from secure_exec_cli.worker.outbox import Outbox

_LONGEST_NAME = 64
_COMPUTING_AREAS = {area.encode() for area in COMPUTING_AREAS}
_NO_ANSWER = wire.encode(None)

# From the instant at which a run's clock showed zero, as gates/basics/clock.py would answer.
_CLOCKS: dict[bytes, Callable[[float], float]] = {
    b"clock.elapsed": lambda zero: time.monotonic() - zero,
    b"clock.date": lambda zero: time.time(),
    b"clock.origin": lambda zero: time.time() - (time.monotonic() - zero),
}


class Guest:
    def __init__(self, instance: vm.Instance, most_bytes: int, lasts: bool) -> None:
        self.instance, self.most_bytes, self.lasts = instance, most_bytes, lasts
        self.computing = Computing()

    def close(self) -> None:
        if self.lasts:
            self.instance.close()
        else:
            vm.discard_instance(self.instance)


def run(
    caller: Caller,
    number: int,
    recipe: tuple[str, int, bool] | None,
    opening: str,
    shown_memory: int,
    random_state: int,
    clock_zero: float | None,
    buffers_output: bool,
    is_watched: bool,
) -> Sequence[object]:
    """As isolation/vm.py describes. With a `recipe`, the VM is made first."""
    if recipe:
        image, most_bytes, lasts = recipe
        kept[number] = Guest(vm.take_instance(vm.load_image(image), most_bytes), most_bytes, lasts)
    guest: Guest = kept[number]
    host = _RunHost(guest, caller, opening, clock_zero, buffers_output, is_watched)
    guest.computing.caller = caller
    try:
        guest.instance.call("run", host, random_state, shown_memory)
    finally:
        del guest.computing.caller
        host.catch_up()
    caller.spent = None if guest.lasts else number
    return ()


def report_calls(caller: Caller, number: int, cpu_s: float) -> Sequence[object]:
    kept[number].instance.call("where", _ReportHost(caller, cpu_s))
    return ()


def fork(caller: Caller, number: int, twins_number: int) -> Sequence[object]:
    guest: Guest = kept[number]
    kept[twins_number] = twin = Guest(vm.copy_instance(guest.instance), guest.most_bytes, lasts=True)
    twin.instance.limit_memory(guest.most_bytes)
    twin.computing = guest.computing.fork()
    return ()


class _RunHost:
    _outbox: Outbox | None = None

    def __init__(
        self,
        guest: Guest,
        caller: Caller,
        opening: str,
        clock_zero: float | None,
        buffers_output: bool,
        is_watched: bool,
    ) -> None:
        self._instance, self._computing, self._caller = guest.instance, guest.computing, caller
        self._opening, self._clock_zero, self._buffers_output = opening, clock_zero, buffers_output
        self._is_watched = is_watched

    def answer(self, call: Sequence[Part]) -> Part:
        name = bytes(call[0][2][:_LONGEST_NAME])
        if name in _CLOCKS and self._clock_zero is not None:
            return wire.NUMBER, _CLOCKS[name](self._clock_zero) * 1000, b""
        if name == b"process.start":
            return wire.encode(self._opening)
        self.catch_up()
        if _needs_no_answer(name, call):
            if name == b"process.finish" or self._is_watched:
                self._caller.note_op(call, can_wait=name == b"process.finish")
            else:
                self._caller.print(*wire.decode(call[1:], int))
            return _NO_ANSWER
        if name == b"stdio.open_outbox":
            return wire.answer(call, self._check_room, self._open_outbox)
        if name.partition(b".")[0] in _COMPUTING_AREAS:
            return wire.answer(call, self._check_room, self._compute)
        return self._caller.call_op(call)

    def on_interrupt(self) -> None:
        self.catch_up()
        self._caller.check_in()

    def catch_up(self) -> None:
        """Before the caller hears anything else, so that order and limits hold."""
        self._caller.guest_bytes = self._instance.grown_bytes()
        if self._outbox and (data := self._outbox.take()):
            self._caller.print(1, data)

    def _check_room(self, size: int) -> None:
        self._caller.check_room(size, "the size of what it handed to the host")

    def _compute(self, name: str, arguments: list[Any]) -> object:
        self._caller.check_progress()
        return find_computing_op(name)(self._computing, arguments)

    def _open_outbox(self, name: str, arguments: list[Any]) -> bool:
        match arguments:
            case [int(address)] if self._buffers_output:
                self._outbox = Outbox(self._instance.memory(), address)
        return self._outbox is not None


def _needs_no_answer(name: bytes, call: Sequence[Part]) -> bool:
    """Then the guest need not wait. With the wrong arguments, even these ops answer: with an error."""
    if len(call) != 3 or call[1][0] != wire.NUMBER or len(call[2][2]) > wire.SHORT_BYTES:
        return False
    number, kind = call[1][1], call[2][0]
    if name == b"stdio.write":
        return number in (1, 2) and kind in (wire.TEXT, wire.BYTES)
    return name == b"process.finish" and number in (0, 1) and kind in (wire.TEXT, wire.NOTHING)


class _ReportHost:
    """All the host that a VM has once it has been stopped. It ends the call after `cpu_s`."""

    def __init__(self, caller: Caller, cpu_s: float) -> None:
        self._caller = caller
        self.on_interrupt = cpu_deadline(cpu_s)

    def answer(self, call: Sequence[Part]) -> Part:
        if sum(len(part[2]) for part in call) > wire.SHORT_BYTES:
            raise Trap("No frame is that large")
        self._caller.note_op(call)
        return _NO_ANSWER

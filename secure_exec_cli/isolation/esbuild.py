"""A pool of long-lived esbuild processes. Each serves one run at a time, so killing it disturbs no other."""

import sys
from contextlib import suppress
from typing import NoReturn

from secure_exec_cli.boundary.esbuild_protocol import FAILURE_HEADING, FLAGS, encode
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import RunStopped, UsageError
from secure_exec_cli.limits import MIB
from secure_exec_cli.system.assets import asset_path
from secure_exec_cli.system.children import Child
from secure_exec_cli.system.scarcity import explain_scarcity

# The service refuses to start unless it is told its own version.
ESBUILD_VERSION = "0.28.2"

# It serves one request at a time, and Go's spare threads would spend a quarter of its CPU looking for work.
_ENVIRONMENT = {"GOMAXPROCS": "1"}
_MAX_IDLE = 8
# What the Go runtime maps for itself. The room that is left in the run's ledger comes on top.
_BASE_MEMORY = 128 * MIB
_MAX_RESPONSE = 128 * MIB
# Go keeps the memory that it has mapped, which would count against the next run. So a process that
# worked this long is replaced.
_RETIRE_AFTER_CPU_S = 0.05
_OUT_OF_MEMORY = (b"out of memory", b"cannot allocate", b"stack overflow", b"stack exceeds", b"errno=12")
# A packet starts with an id, whose low bit marks a response.
_REQUEST, _RESPONSE, _UNAWAITED = (number.to_bytes(4, "little") for number in range(3))
# esbuild parses its own helpers during the first transform with these flags.
_REHEARSAL = {"command": "transform", "flags": [*FLAGS, "--loader=ts"], "inputFS": False, "input": b"f(1)"}


class EsbuildPool:
    def __init__(self, *, is_confined: bool) -> None:
        self._launcher = [asset_path("confined")] * (is_confined and sys.platform == "linux")
        self._idle: list[_Esbuild] = []  # a new list after each `close`

    def ask(self, request: bytes, budget: Budget) -> bytes:
        """Send one encoded value and wait for the answer, within the run's limits. Neither is read here."""
        frame = _frame(_REQUEST, request)
        budget.check()
        try:
            try:
                return self._ask(self._take(), frame, budget)
            except _Died:  # perhaps just before it was asked
                return self._ask(_Esbuild(self._launcher), frame, budget)
        except (_Died, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            message = explain_scarcity(error) or FAILURE_HEADING + str(reason)
            raise budget.stop(RunStopped("ERR_INTERNAL", message)) from error

    def warm_up(self) -> None:
        """Start esbuild without waiting for it, so that it loads while Python does."""
        with suppress(OSError, UsageError):  # the first call reports the failure
            process = self._take()
            process.send(_frame(_UNAWAITED, encode(_REHEARSAL)))
            self._idle.append(process)

    def close(self) -> None:
        """One that is at work ends when it has answered."""
        idle, self._idle = self._idle, []
        while idle:
            idle.pop().close()

    def _ask(self, process: "_Esbuild", frame: bytes, budget: Budget) -> bytes:
        idle, is_fit = self._idle, False
        try:
            response, cpu_s = process.ask(frame, budget)
            is_fit = cpu_s < _RETIRE_AFTER_CPU_S
            return response
        finally:
            if is_fit and idle is self._idle and len(idle) < _MAX_IDLE:
                idle.append(process)
            else:
                process.close()

    def _take(self) -> "_Esbuild":
        with suppress(IndexError):
            while (process := self._idle.pop()).status is not None:  # as each has in a fork
                process.close()
            return process
        return _Esbuild(self._launcher)


def _frame(id: bytes, value: bytes) -> bytes:
    """A packet after its length. The first frame from esbuild holds only its version."""
    return b"".join(((len(id) + len(value)).to_bytes(4, "little"), id, value))


class _Died(Exception):
    """The process ended without answering."""


class _Esbuild(Child):
    def __init__(self, launcher: list[str]) -> None:
        argv = [*launcher, asset_path("esbuild"), f"--service={ESBUILD_VERSION}"]
        super().__init__(argv, _ENVIRONMENT, is_urgent=True)

    def ask(self, frame: bytes, budget: Budget) -> tuple[bytes, float]:
        """The answer, and the CPU time that it took."""
        room, cpu_s = budget.ledger.room_for_host(), 0.0
        self.cap_memory(None if budget.limits.memory is None else _BASE_MEMORY + int(room))
        self.take_cpu_s()  # what it used before is not this run's
        self.send(frame)
        while True:
            self.pump()
            budget.charge_cpu(step_s := self.take_cpu_s())
            cpu_s += step_s
            budget.check()
            self._check_health(budget)
            while (packet := self._take_packet(budget)) is not None:
                if packet.startswith(_RESPONSE):
                    return packet[len(_RESPONSE) :], cpu_s

    def _check_health(self, budget: Budget) -> None:
        report = self.stderr_tail
        if (report and any(sign in report for sign in _OUT_OF_MEMORY)) or self.is_over_memory_cap():
            _exceed_memory(budget)
        if self.is_finished:
            raise _Died(report.decode(errors="replace").strip().partition("\n")[0][:200] or "it was killed")

    def _take_packet(self, budget: Budget) -> bytes | None:
        if len(self.received) < 4:
            return None
        size = int.from_bytes(self.received[:4], "little")
        if size > min(_MAX_RESPONSE, MIB + budget.ledger.room_for_host()):
            _exceed_memory(budget)
        if len(self.received) < 4 + size:
            return None
        body = bytes(memoryview(self.received)[4 : 4 + size])
        del self.received[: 4 + size]
        return body


def _exceed_memory(budget: Budget) -> NoReturn:
    budget.exceed("memory", " while its source was being transpiled")

"""A pool of long-lived esbuild processes. Each serves one run at a time, so killing it disturbs no other."""

import os
from contextlib import suppress
from typing import Any, NoReturn

from secure_exec_cli.budget import Budget
from secure_exec_cli.compiler.esbuild.protocol import Packet, ProtocolError, decode_packet, encode_frame
from secure_exec_cli.errors import RunStopped, UsageError
from secure_exec_cli.limits import MIB
from secure_exec_cli.system.assets import asset_path
from secure_exec_cli.system.children import Child

# The service refuses to start unless it is told its own version.
ESBUILD_VERSION = "0.28.2"
FLAGS = (
    "--log-level=silent",
    "--charset=utf8",
    "--sourcemap=external",
    "--sources-content=false",
    # The engine parses all other syntax itself. This also lowers `accessor`.
    "--supported:decorators=false",
)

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
_REQUEST_ID = 0
# esbuild parses its own helpers during the first transform with these flags. Nobody waits for this one.
_REHEARSAL = Packet(
    _REQUEST_ID + 1,
    True,
    {"command": "transform", "flags": [*FLAGS, "--loader=ts"], "inputFS": False, "input": b"f(1)"},
)

_idle: list["_Esbuild"] = []
os.register_at_fork(after_in_child=_idle.clear)


def call(request: dict[str, object], budget: Budget) -> dict[str, Any]:
    """Send one request and wait for its response, within the run's limits."""
    frame = encode_frame(Packet(_REQUEST_ID, True, request))
    budget.check()
    try:
        try:
            return _take().ask(frame, budget)
        except _Died:  # perhaps long ago, while it was idle
            return _Esbuild().ask(frame, budget)
    except (_Died, ProtocolError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise budget.stop(RunStopped("ERR_INTERNAL", f"The transpiler, esbuild, failed: {reason}")) from error


def warm_up() -> None:
    """Start esbuild without waiting for it, so that it loads while Python does."""
    with suppress(OSError, UsageError):  # the first call reports the failure
        process = _take()
        process.send(encode_frame(_REHEARSAL))
        _idle.append(process)


def _take() -> "_Esbuild":
    with suppress(IndexError):
        return _idle.pop()
    return _Esbuild()


class _Died(Exception):
    """The process ended without answering."""


class _Esbuild(Child):
    def __init__(self) -> None:
        super().__init__(
            [asset_path("esbuild"), f"--service={ESBUILD_VERSION}"], _ENVIRONMENT, is_urgent=True
        )
        self._is_new = True

    def ask(self, frame: bytes, budget: Budget) -> dict[str, Any]:
        """Then it is idle again, or ended."""
        room, cpu_s, response = budget.ledger.room_for_host(), 0.0, None
        try:
            self.cap_memory(None if budget.limits.memory is None else _BASE_MEMORY + int(room))
            self.take_cpu_s()  # what it used before is not this run's
            self.send(frame)
            while response is None:
                self.pump()
                budget.charge_cpu(step_s := self.take_cpu_s())
                cpu_s += step_s
                budget.check()
                self._check_health(budget)
                response = self._take_response(budget)
            return response
        finally:
            if response is not None and cpu_s < _RETIRE_AFTER_CPU_S and len(_idle) < _MAX_IDLE:
                _idle.append(self)
            else:
                self.close()

    def _check_health(self, budget: Budget) -> None:
        report = self.stderr_tail
        if (report and any(sign in report for sign in _OUT_OF_MEMORY)) or self.is_over_memory_cap():
            _exceed_memory(budget)
        if self.is_finished:
            raise _Died(report.decode(errors="replace").strip().partition("\n")[0][:200] or "it was killed")

    def _take_response(self, budget: Budget) -> dict[str, Any] | None:
        while (body := self._take_frame(budget)) is not None:
            if self._is_new:  # the first frame is its version
                self._is_new = False
            elif (packet := decode_packet(body, budget.check_progress)).id == _REQUEST_ID:
                if not isinstance(packet.value, dict):
                    raise ProtocolError("the response is not an object")
                if "error" in packet.value:
                    raise ProtocolError(packet.value["error"])
                return packet.value
        return None

    def _take_frame(self, budget: Budget) -> bytes | None:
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

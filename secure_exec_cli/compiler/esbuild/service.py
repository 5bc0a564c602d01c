"""A pool of long-lived esbuild processes. Each serves one run at a time, so killing it disturbs no other."""

import atexit
import os
import select
import threading
import time
from contextlib import suppress
from typing import Any, NoReturn

from secure_exec_cli.compiler.esbuild.process import EsbuildProcess
from secure_exec_cli.compiler.esbuild.protocol import Packet, ProtocolError, decode_packet, encode_frame
from secure_exec_cli.errors import RunStopped
from secure_exec_cli.limits import MIB, Budget

_MAX_IDLE = 8
# How soon a deadline, a CPU limit or a cancellation is noticed.
_TICK_MS = 5
# What the Go runtime maps for itself. The run's memory limit comes on top, as it does for a VM.
_BASE_MEMORY = 128 * MIB
_MAX_RESPONSE = 128 * MIB
# Go keeps the memory that it has mapped, which would count against the next run. So a process that
# worked this long is replaced.
_RETIRE_AFTER_CPU_S = 0.05
_MAX_CRASH_REPORT = 4096
_OUT_OF_MEMORY = (b"out of memory", b"cannot allocate", b"stack overflow", b"stack exceeds", b"errno=12")
_REQUEST_ID = 0
FLAGS = (
    "--log-level=silent",
    "--charset=utf8",
    "--sourcemap=external",
    "--sources-content=false",
    # The engine parses all other syntax itself. This also lowers `accessor`.
    "--supported:decorators=false",
)
# esbuild parses its own helpers during the first transform with these flags. Nobody waits for this one.
_REHEARSAL = Packet(
    _REQUEST_ID + 1,
    True,
    {"command": "transform", "flags": [*FLAGS, "--loader=ts"], "inputFS": False, "input": b"f(1)"},
)

# Reentrant, because a signal handler may call `shut_down`.
_lock = threading.RLock()
_idle: list[EsbuildProcess] = []
_running: set[EsbuildProcess] = set()


def call(request: dict[str, object], budget: Budget) -> dict[str, Any]:
    """Send one request and wait for its response, within the run's limits."""
    frame = encode_frame(Packet(_REQUEST_ID, True, request))
    try:
        try:
            return _call_on(_acquire(), frame, budget)
        except _Died:  # perhaps long ago, while it was idle
            return _call_on(_start(), frame, budget)
    except (_Died, ProtocolError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise budget.stop(RunStopped("ERR_INTERNAL", f"The transpiler, esbuild, failed: {reason}")) from error


def warm_up() -> None:
    with _lock, suppress(OSError):  # the first call reports the failure
        if not _running:
            process = _start()
            _idle.append(process)
            os.write(process.stdin, encode_frame(_REHEARSAL))


def shut_down() -> None:
    with _lock:
        while _idle:
            _discard(_idle.pop())
        for process in _running:  # the threads that are using these close their pipes
            process.end()
        _running.clear()


def _call_on(process: EsbuildProcess, frame: bytes, budget: Budget) -> dict[str, Any]:
    is_reusable = False
    try:
        exchange = _Exchange(process, budget)
        response = exchange.run(frame)
        is_reusable = exchange.cpu_s < _RETIRE_AFTER_CPU_S and exchange.is_settled()
        return response
    finally:
        with _lock:
            if is_reusable := is_reusable and len(_idle) < _MAX_IDLE:
                _idle.append(process)
        if not is_reusable:
            _discard(process)


def _acquire() -> EsbuildProcess:
    with _lock:
        return _idle.pop() if _idle else _start()


def _start() -> EsbuildProcess:
    with _lock:
        process = EsbuildProcess()
        _running.add(process)
        return process


def _discard(process: EsbuildProcess) -> None:
    process.end()
    with _lock:
        _running.discard(process)
        process.close_pipes()


def _forget_after_fork() -> None:
    """The processes belong to the parent. Holding their pipes open would keep them alive after it."""
    global _lock
    _lock = threading.RLock()
    for process in _running:
        process.close_pipes()
    _running.clear()
    _idle.clear()


class _Died(Exception):
    """The process ended without answering."""


class _Exchange:
    """One request and its response."""

    def __init__(self, process: EsbuildProcess, budget: Budget) -> None:
        self.cpu_s = 0.0
        self._process = process
        self._budget = budget
        self._unsent = memoryview(b"")
        self._received = bytearray()
        self._crash_report = b""
        self._cpu_clock = process.cpu_clock()
        self._wall_clock = time.monotonic()

    def run(self, frame: bytes) -> dict[str, Any]:
        process, memory = self._process, self._budget.limits.memory
        self._budget.check()
        process.cap_memory(None if memory is None else _BASE_MEMORY + memory)
        self._unsent = memoryview(frame)
        while True:
            self._send()
            self._receive()
            self._charge_cpu()
            self._budget.check()
            if (response := self._take_response()) is not None:
                return response
            if process.is_over_memory_cap():
                self._exceed_memory()

    def is_settled(self) -> bool:
        """Whether both pipes were left between frames."""
        self._take_response()  # a ping, or the rehearsal's answer, may have come behind ours
        self._send()
        return not self._unsent and not self._received

    def _send(self) -> None:
        if self._unsent:
            try:
                self._unsent = self._unsent[os.write(self._process.stdin, self._unsent) :]
            except BlockingIOError:
                pass
            except BrokenPipeError:  # its stderr will say why
                self._unsent = memoryview(b"")

    def _receive(self) -> None:
        process = self._process
        poller = select.poll()
        poller.register(process.stdout, select.POLLIN)
        poller.register(process.stderr, select.POLLIN)
        if self._unsent:
            poller.register(process.stdin, select.POLLOUT)
        for fd, _ in poller.poll(_TICK_MS):
            if fd == process.stdout:
                self._received += os.read(fd, 1 << 16)
            elif fd == process.stderr:
                data = os.read(fd, _MAX_CRASH_REPORT)
                self._crash_report += data
                if any(sign in self._crash_report for sign in _OUT_OF_MEMORY):
                    self._exceed_memory()
                if not data or len(self._crash_report) >= _MAX_CRASH_REPORT:
                    first_line = self._crash_report.decode(errors="replace").strip().partition("\n")[0]
                    raise _Died(first_line[:200] or "it was killed")

    def _take_response(self) -> dict[str, Any] | None:
        while (body := self._take_frame()) is not None:
            if self._process.is_new:  # the first frame is its version
                self._process.is_new = False
                continue
            packet = decode_packet(body, self._budget.check)
            if packet.is_request:  # a ping
                self._unsent = memoryview(bytes(self._unsent) + encode_frame(Packet(packet.id, False, {})))
            elif packet.id != _REQUEST_ID:
                continue
            elif not isinstance(packet.value, dict):
                raise ProtocolError("the response is not an object")
            elif "error" in packet.value:
                raise ProtocolError(packet.value["error"])
            else:
                return packet.value
        return None

    def _take_frame(self) -> bytes | None:
        if len(self._received) < 4:
            return None
        size = int.from_bytes(self._received[:4], "little")
        if size > min(_MAX_RESPONSE, MIB + self._budget.ledger.room_for_host()):
            self._exceed_memory()
        if len(self._received) < 4 + size:
            return None
        body = bytes(memoryview(self._received)[4 : 4 + size])
        del self._received[: 4 + size]
        return body

    def _charge_cpu(self) -> None:
        """Where the child's CPU clock cannot be read, the time spent waiting for it stands in."""
        cpu, wall = self._process.cpu_clock(), time.monotonic()
        used = wall - self._wall_clock if cpu is None or self._cpu_clock is None else cpu - self._cpu_clock
        self._cpu_clock, self._wall_clock = cpu, wall
        self.cpu_s += used
        self._budget.charge_cpu(used)

    def _exceed_memory(self) -> NoReturn:
        self._budget.exceed("memory", " while its source was being transpiled")


atexit.register(shut_down)
os.register_at_fork(
    before=lambda: _lock.acquire(), after_in_parent=lambda: _lock.release(), after_in_child=_forget_after_fork
)

"""The WASI calls that touch no file: arguments, variables, time, chance and the end."""

import errno
from typing import NoReturn

from secure_exec_cli.errors import Trap
from secure_exec_cli.gates.basics.clock import Clock, VirtualClock
from secure_exec_cli.gates.files.confined import os_error
from secure_exec_cli.gates.tools.wasi import abi
from secure_exec_cli.gates.tools.wasi.abi import U32, U64, Memory
from secure_exec_cli.gates.tools.wasi.descriptors import Folder, Table
from secure_exec_cli.gates.tools.wasi.tool import RunningTool
from secure_exec_cli.limits import MIB
from secure_exec_cli.system import waiting

_REAL_TIME, _MONOTONIC, _LAST_CLOCK = 0, 1, 3
_ON_CLOCK, _LAST_EVENT = 0, 2
_IS_ABSOLUTE = 1
_TICK_NS = 1000
# Go takes a monotonic time of zero, which is where a seeded run starts, for a broken clock.
_MONOTONIC_START_NS = 10**9


class Exited(BaseException):
    def __init__(self, code: int) -> None:
        self.code = code


class ProcessCalls:
    def __init__(self, tool: RunningTool, table: Table, argv: list[str], env: dict[str, str]) -> None:
        self._tool = tool
        self._table = table
        self._clock = tool.run.get(Clock)
        self._argv = [abi.encode(argument) + b"\0" for argument in argv]
        self._env = [abi.encode(f"{name}={value}") + b"\0" for name, value in env.items()]

    def args_sizes_get(self, memory: Memory, count: int, size: int) -> None:
        _write_sizes(memory, self._argv, count, size)

    def args_get(self, memory: Memory, pointers: int, buffer: int) -> None:
        _write_strings(memory, self._argv, pointers, buffer)

    def environ_sizes_get(self, memory: Memory, count: int, size: int) -> None:
        _write_sizes(memory, self._env, count, size)

    def environ_get(self, memory: Memory, pointers: int, buffer: int) -> None:
        _write_strings(memory, self._env, pointers, buffer)

    def clock_res_get(self, memory: Memory, clock: int, out: int) -> None:
        self._now_ns(clock)
        memory.pack(U64, out, _TICK_NS)

    def clock_time_get(self, memory: Memory, clock: int, precision: int, out: int) -> None:
        memory.pack(U64, out, min(self._now_ns(clock), 2**64 - 1))

    def random_get(self, memory: Memory, address: int, length: int) -> None:
        memory.check_span(address, length)
        for start in range(0, length, MIB):
            self._tool.check()
            memory.write(address + start, self._tool.shared.random_bytes(min(MIB, length - start)))

    def poll_oneoff(self, memory: Memory, subscriptions: int, events: int, count: int, out: int) -> None:
        """An open descriptor is always ready: it is the read or the write that waits."""
        if not count:
            raise os_error(errno.EINVAL)
        waits = []
        for tag, kind, subject, time_ns, _, flags in memory.array(abi.SUBSCRIPTION, subscriptions, count):
            if kind > _LAST_EVENT:
                raise os_error(errno.EINVAL)
            wait_ns = error = 0
            try:
                if kind == _ON_CLOCK:
                    now_ns = self._now_ns(subject)
                    wait_ns = max(time_ns - now_ns, 0) if flags & _IS_ABSOLUTE else time_ns
                else:
                    self._table[subject]
            except OSError as failure:
                error = abi.errno_of(failure)
            waits.append((wait_ns, abi.EVENT.pack(tag, error, kind, int(kind != _ON_CLOCK), 0)))
        shortest_ns = min(wait_ns for wait_ns, _ in waits)
        self._sleep(shortest_ns / 1e6)
        due = [event for wait_ns, event in waits if wait_ns == shortest_ns]
        memory.write(events, b"".join(due))
        memory.pack(U32, out, len(due))

    def sched_yield(self, memory: Memory) -> None:
        """A tool has one thread."""

    def proc_exit(self, memory: Memory, code: int) -> NoReturn:
        raise Exited(code & 0xFF)

    def proc_raise(self, memory: Memory, signal: int) -> NoReturn:
        raise Trap(f"raised signal {signal}")

    def sock_accept(self, memory: Memory, fd: int, *arguments: int) -> NoReturn:
        self._table[fd]
        raise os_error(errno.ENOTSUP)

    def sock_recv(self, memory: Memory, fd: int, *arguments: int) -> NoReturn:
        """A folder is only a path here, and Linux calls such a descriptor bad."""
        raise os_error(errno.EBADF if isinstance(self._table[fd], Folder) else errno.ENOTSOCK)

    sock_send = sock_shutdown = sock_recv

    def _now_ns(self, clock: int) -> int:
        if clock > _LAST_CLOCK:
            raise os_error(errno.EINVAL)
        if clock == _REAL_TIME:
            return _to_ns(self._clock.date_ms())
        if clock == _MONOTONIC:
            return _MONOTONIC_START_NS + _to_ns(self._clock.elapsed_ms())
        is_virtual = isinstance(self._clock, VirtualClock)
        return _to_ns(self._clock.elapsed_ms() if is_virtual else self._tool.cpu_s() * 1000)

    def _sleep(self, duration_ms: float) -> None:
        if isinstance(self._clock, VirtualClock):
            self._clock.sleep(duration_ms)
        else:
            waiting.sleep(duration_ms / 1000, self._tool.check)


def _to_ns(time_ms: float) -> int:
    return round(time_ms * 1000) * _TICK_NS


def _write_sizes(memory: Memory, strings: list[bytes], count: int, size: int) -> None:
    memory.pack(U32, count, len(strings))
    memory.pack(U32, size, sum(map(len, strings)))


def _write_strings(memory: Memory, strings: list[bytes], pointers: int, buffer: int) -> None:
    for index, string in enumerate(strings):
        memory.write(buffer, string)
        memory.pack(U32, pointers + index * U32.size, buffer)
        buffer += len(string)

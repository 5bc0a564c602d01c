"""Every WASI call, given arguments that no sane tool would."""

import random
import threading

import pytest
from support.isolation import library_backend

from secure_exec_cli import Policy
from secure_exec_cli.boundary.preview1 import PARAMETERS
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import AccessDenied, RunStopped
from secure_exec_cli.gates.basics.clock import Clock, VirtualClock
from secure_exec_cli.gates.basics.stdio import Stdio
from secure_exec_cli.gates.tools.wasi.abi import Memory
from secure_exec_cli.gates.tools.wasi.descriptors import Table
from secure_exec_cli.gates.tools.wasi.files import FileCalls
from secure_exec_cli.gates.tools.wasi.process import ProcessCalls
from secure_exec_cli.gates.tools.wasi.tool import RunningTool
from secure_exec_cli.limits import Limits
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext

SMALL = [*range(9), 16, 64, 66, 255, 256, 2**31, 2**32 - 1]
WIDE = [0, 1, 66, 2**31, 2**63 - 1, 2**63, 2**64 - 1]


class Bytes:
    """A tool's memory, which the calls must never take past its bounds."""

    def __init__(self, data):
        self.data, self.size = bytearray(data), len(data)

    def read(self, spans):
        assert all(0 <= address < address + length <= self.size for address, length in spans)
        return b"".join(self.data[address : address + length] for address, length in spans)

    def write(self, address, data):
        assert 0 <= address <= self.size - len(data)
        self.data[address : address + len(data)] = data


@pytest.mark.parametrize("seed", range(3))
def test_any_arguments_give_success_an_errno_or_a_limit(seed):
    chance, succeeded = random.Random(seed), set()
    names = sorted(PARAMETERS.keys() - {"proc_exit", "proc_raise"})
    for _ in range(30):
        run = RunContext(Policy(), Budget(Limits(timeout=1, files=1 << 20)), library_backend(), AccessLog())
        run.provide(VirtualClock(run), Clock)
        tool = RunningTool(run, run.get(Stdio), threading.Event())
        table = Table(tool, "/workspace")
        files, process = FileCalls(tool, table), ProcessCalls(tool, table, ["a"], {"A": "1"})
        files.path_open(Memory(Bytes(b"file")), 3, 1, 0, 4, 1, 66, 0, 0, 0)
        for name in chance.choices(names, k=200):
            memory = bytearray(chance.choices(chance.choice([b"ab./\xff", b"\0" * 9 + b"\1\2"]), k=256))
            arguments = [chance.choice(WIDE if kind == "I" else SMALL) for kind in PARAMETERS[name]]
            try:
                getattr(files if hasattr(files, name) else process, name)(Memory(Bytes(memory)), *arguments)
                succeeded.add(name)
            except (OSError, AccessDenied):
                continue
            except RunStopped:
                break
        run.close()
    assert len(succeeded) > len(names) / 2

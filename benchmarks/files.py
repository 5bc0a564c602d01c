"""Measure what `files=` and `result.files` cost. Exits 1 if a file is copied where it should be shared."""

import sys
import time
import tracemalloc

import report
from harness import check_answer

from secure_exec_cli import Sandbox, Session

MIB = 1 << 20
SIZE_MIB = 48
MOST_MEMORY = 1.25  # of the size of the file that is left
MOST_SLOWDOWN = 1.5  # of a call in a session whose file is empty
CALLS, TURNS = 50, 7
FS = 'const fs = require("fs");'


def main() -> int:
    memory = peak_mib() / SIZE_MIB
    print(f"A run that leaves {SIZE_MIB} MiB: the host holds {memory:.2f}x that at its peak")
    sessions = [session_with(1, 0), session_with(1, SIZE_MIB), session_with(1000, 0)]
    turns = [[cpu_s(session) for session in sessions] for _ in range(TURNS)]
    empty, large, many = map(min, zip(*turns, strict=True))
    print(f"A session's call, beside one with an empty file ({empty * 1000:.2f} ms of CPU):")
    print(f"  {large / empty:.2f}x with a file of {SIZE_MIB} MiB, and {many / empty:.2f}x with 1,000 files")
    print(report.describe_machine())
    return int(memory > MOST_MEMORY or large / empty > MOST_SLOWDOWN)


def leaving(count: int, size_mib: int) -> str:
    append = f"for (let at = 0; at < {size_mib}; at++) fs.appendFileSync(`${{n}}`, Buffer.alloc({MIB}))"
    return f'{FS} for (let n = 0; n < {count}; n++) {{ fs.writeFileSync(`${{n}}`, ""); {append} }}'


def peak_mib() -> float:
    sandbox = Sandbox()
    sandbox.execute(leaving(1, 0), language="js")  # so that no import is counted
    tracemalloc.start()
    result = sandbox.execute(leaving(1, SIZE_MIB), language="js")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    check_answer("result.files", len(result.files["0"]), SIZE_MIB * MIB)
    return peak / MIB


def session_with(count: int, size_mib: int) -> Session:
    session = Sandbox().session()
    check_answer("a session", len(session.execute(leaving(count, size_mib), language="js").files), count)
    return session


def cpu_s(session: Session) -> float:
    started = time.process_time()
    for _ in range(CALLS):
        check_answer("a call", session.evaluate("1", language="js").value, 1)
    return (time.process_time() - started) / CALLS


if __name__ == "__main__":
    sys.exit(main())

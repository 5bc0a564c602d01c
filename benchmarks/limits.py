"""Measures how well the limits hold.

time     how far a time limit overshoots
memory   how far a flood of each op makes the host grow
ledger   what each family of ops holds, beside what it is charged
writers  what each writer of results holds, as a multiple of the output
"""

import argparse
import contextlib
import functools
import json
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import psutil
from limit_cases import END_IN_AN_ERROR, FLOODS, HELD, OUTPUTS, PRELUDE, SLOW, TOOL

from secure_exec_cli import Policy, Result, Sandbox
from secure_exec_cli.budget import Budget

MOST_OVERSHOOT_MS = 50
TIMEOUTS_MS = (110, 170, 290, 530)  # so that the deadline falls in different parts of the work

FLOOD_SECONDS = (2, 8, 32)  # a flood that still grows gets longer, to level off or to meet a limit
FLOOD_LIMITS = {"memory": "32MiB", "output": "8MiB", "files": "8MiB", "response": "8MiB", "payload": "2MiB"}
MOST_GROWTH_MB = 170  # five times `memory`
MOST_LATE_GROWTH_MB = 3  # in the second half of a flood that no limit but time ends

SCALES = (1, 10)
ROOMY_LIMITS = {"memory": "1GiB", "timeout": "120s", "payload": "64MiB"}
MOST_UNCHARGED_MB = 40  # libraries that load on first use, caches, and the access list
MOST_TIMES_THE_OUTPUT = 8  # with the VM's own copies

_BATCH = ["batch", "jobs.jsonl", "--workers", "2"]
_WRONG = ["batch", "wrong.jsonl", "--workers", "2"]
_LIBRARY = "import secure_exec_cli as s, sys; result = s.evaluate(sys.argv[1]); "
WRITERS = {
    "run": ["run", "main.js"],
    "eval": ["eval", "CODE"],
    "--json": ["eval", "--json", "CODE"],
    "--events": ["eval", "--events", "CODE"],
    "--result-file": ["eval", "--result-file", "out", "CODE"],
    "batch": _BATCH,
    "batch --output": [*_BATCH, "--output", "out"],
    "wrong expect": _WRONG,
    "wrong, --output": [*_WRONG, "--output", "out"],
    "wrong, --junit": [*_WRONG, "--junit", "out"],
    "MCP reply": ["-c", _LIBRARY + "from secure_exec_cli.mcp.replies import of_run; of_run(result)", "CODE"],
    "to_dict": ["-c", _LIBRARY + "result.to_dict()", "CODE"],
}


class Scene(NamedTuple):
    """A folder and a loopback server of our own."""

    folder: Path
    server: str


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path.endswith("/hang"):
            return hang()
        with contextlib.suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                self.wfile.write(bytes(1 << 16))

    do_POST = do_GET


def hang(text: str = "", value: Any = None) -> None:
    time.sleep(2 * FLOOD_SECONDS[-1])


def count(items: list[int]) -> int:
    return len(items)


def large() -> str:
    return "x" * 1_000_000


def crash(text: str) -> None:
    raise ValueError(text)


def keep(value: Any) -> None:
    raise ValueError(value)


def take(value: Any) -> None:
    pass


def echo(value: Any) -> Any:
    return value


def size(data: bytes) -> int:
    return len(data)


@functools.cache  # so that only our copies are measured
def wide(size: int) -> str:
    return "😀" + "x" * size


@contextlib.contextmanager
def set_scene() -> Iterator[Scene]:
    from wasmtime import wat2wasm

    with tempfile.TemporaryDirectory() as name, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        folder = Path(name)
        for child in ("data", "code"):
            (folder / child).mkdir()
        (folder / "code/library.mjs").write_text(f"// {'x' * 100_000}")
        (folder / "tool.wasm").write_bytes(wat2wasm(TOOL))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Scene(folder, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def make_sandbox(scene: Scene, limits: dict[str, str]) -> Sandbox:
    policy = {
        "limits": {"cpu": "none", **limits},
        "network": {"allow": [f"{scene.server}/open/"]},
        "mounts": [{"host": str(scene.folder / "data"), "guest": "/data", "write": True}],
        "modules": {"roots": [str(scene.folder / "code")]},
        "tools": {"tool": {"wasm": str(scene.folder / "tool.wasm")}},
    }
    functions = {each.__name__: each for each in (hang, count, large, crash, keep, take, echo, size, wide)}
    return Sandbox(Policy.from_dict(policy), functions={"host": functions})


def prepare(scene: Scene, source: str, limits: dict[str, str]) -> Callable[[], Result]:
    sandbox = make_sandbox(scene, limits)
    path = scene.folder / "code/snippet.mts"
    path.write_text(PRELUDE + source)

    def run() -> Result:
        with open("/dev/zero", "rb") as endless:
            return sandbox.execute(path, inputs={"server": scene.server}, stdin=endless)

    return run


def ending(result: Result) -> str:
    return result.error.code if result.error else result.outcome


def overshoot(scene: Scene, name: str) -> tuple[str, bool]:
    late_ms, after_ms, endings = [], [], set()
    for timeout_ms in TIMEOUTS_MS:
        run = prepare(scene, SLOW[name], {"timeout": f"{timeout_ms}ms", "files": "none", "output": "none"})
        started = time.monotonic()
        result = run()
        late_ms.append((time.monotonic() - started) * 1000 - timeout_ms)
        endings.add(ending(result))
        after_ms.append(wait_until_idle())
    median, worst = statistics.median(late_ms), max(late_ms)
    row = f"{median:10.1f}{worst:10.1f}{max(after_ms):12.1f}  {' '.join(sorted(endings))}"
    return row, worst < MOST_OVERSHOOT_MS and endings == {"ERR_TIME_LIMIT"}


def wait_until_idle() -> float:
    """The milliseconds of CPU that the process uses until then."""
    started = time.process_time()
    while True:
        before = time.process_time()
        time.sleep(0.03)
        if time.process_time() - before < 0.001:
            return (before - started) * 1000


def growth(scene: Scene, name: str) -> tuple[str, bool]:
    prepare(scene, "", {})()
    idle_mb = psutil.Process().memory_info().rss / 1e6
    for seconds in FLOOD_SECONDS:
        result, late_mb = flood(scene, name, seconds)
        if late_mb <= MOST_LATE_GROWTH_MB:
            break
    grown_mb = peak_mb() - idle_mb
    is_contained = result.outcome in ("timed_out", "limit_exceeded") or name in END_IN_AN_ERROR
    row = f"{grown_mb:10.1f}{late_mb:14.1f}  {ending(result)}"
    return row, is_contained and grown_mb <= MOST_GROWTH_MB and late_mb <= MOST_LATE_GROWTH_MB


def flood(scene: Scene, name: str, seconds: int) -> tuple[Result, float]:
    """The result, and how much the peak rose after half-time if only the deadline ended the run."""
    run = prepare(scene, FLOODS[name], {**FLOOD_LIMITS, "timeout": f"{seconds}s"})
    halfway_mb: list[float] = []
    timer = threading.Timer(seconds / 2, lambda: halfway_mb.append(peak_mb()))
    timer.start()
    result = run()
    timer.cancel()
    return result, peak_mb() - halfway_mb[0] if result.outcome == "timed_out" else 0


def ledger(scene: Scene, name: str) -> tuple[str, bool]:
    """The larger size runs second, since a process's peak never falls."""
    prepare(scene, "", {})()
    if name.startswith("check:"):
        Sandbox().check("let a = []")  # the type checker's image is shared, and no part of a run
    idle_mb, idle_children_mb = psutil.Process().memory_info().rss / 1e6, children_mb(os.getpid())
    row, holds = "", True
    for scale in SCALES:
        with watch_ledger() as charges, watch(lambda: children_mb(os.getpid())) as children:
            result = run_at_scale(scene, name, scale)
        vm_mb = result.usage.peak_memory_bytes / 1e6 if result else 0
        grown_mb, charged_mb = peak_mb() - idle_mb, max(vm_mb, max(charges) / 1e6)
        row += f"{grown_mb:9.0f}{max(0, max(children) - idle_children_mb):7.0f}{vm_mb:6.0f}{charged_mb:9.0f}"
        output_mb = len(result.stdout_bytes) / 1e6 if result else 0
        holds &= grown_mb <= 1.25 * charged_mb + output_mb + MOST_UNCHARGED_MB
    return f"{row}  {ending(result) if result else 'checked'}", holds


def run_at_scale(scene: Scene, name: str, scale: int) -> Result | None:
    sandbox, source = make_sandbox(scene, ROOMY_LIMITS), f"const N = {scale};\n{HELD[name]}"
    if name.startswith("check:"):
        sandbox.check(f"{{{HELD[name]}}}" * scale)
        return None
    if name.startswith("session:"):
        with sandbox.session() as session:
            session.evaluate(PRELUDE)
            for _ in range(30 * scale):
                result = session.evaluate(HELD[name], language="js")
            return result
    if name.startswith("inputs:"):
        return sandbox.evaluate(source, inputs={"rows": [{"a": []}] * 20_000 * scale})
    return prepare(scene, source, ROOMY_LIMITS)()


@contextlib.contextmanager
def watch_ledger() -> Iterator[list[int]]:
    """Gives the most that a run's ledger has counted, with what was asked for one step."""
    peak, check_room = [0], Budget.check_room

    def watched(budget: Budget, size: int, what: str) -> None:
        peak[0] = max(peak[0], budget.ledger.guest_bytes() + budget.ledger.host_bytes + size)
        check_room(budget, size, what)

    # JSON is measured only when it might not fit.
    always_measured = mock.patch("secure_exec_cli.ops.work.MOST_BYTES_PER_JSON_CHARACTER", 1 << 40)
    with mock.patch.object(Budget, "check_room", watched), always_measured:
        yield peak


@contextlib.contextmanager
def watch(measure: Callable[[], float]) -> Iterator[list[float]]:
    samples, done = [0.0], threading.Event()

    def sample() -> None:
        while not done.wait(0.05):
            samples.append(measure())

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def children_mb(pid: int) -> float:
    """One that has not yet started its own program shares its parent's memory, and is left out."""
    total = 0
    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        for child in parent.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                total += child.memory_info().rss if child.cmdline() != parent.cmdline() else 0
    return total / 1e6


def writer(scene: Scene, name: str) -> tuple[str, bool]:
    row, multiples = "", []
    for source in OUTPUTS.values():
        small_mb, large_mb = (command_mb(WRITERS[name], f"const N = {scale}; {source}") for scale in SCALES)
        multiples.append((large_mb - small_mb) / ((SCALES[1] - SCALES[0]) * 2**21 / 1e6))
        row += f"{small_mb:10.0f}{large_mb:6.0f}{multiples[-1]:6.1f}x"
    return row, max(multiples) <= MOST_TIMES_THE_OUTPUT


def command_mb(arguments: list[str], code: str) -> float:
    """The peak of the largest process of a command."""
    arguments = [code if each == "CODE" else each for each in arguments]
    command = [sys.executable, *([] if arguments[0] == "-c" else ["-m", "secure_exec_cli"]), *arguments]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.js").write_text(code)
        Path(folder, "jobs.jsonl").write_text(json.dumps({"code": code}))
        Path(folder, "wrong.jsonl").write_text(
            json.dumps({"code": code, "expect": {"stdout": "a", "value": 1}})
        )
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != ("wrong.jsonl" in arguments):
        raise RuntimeError(f"{arguments} ended with the status {status}")
    return to_mb(usage.ru_maxrss)


def peak_mb() -> float:
    return to_mb(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def to_mb(maxrss: int) -> float:
    return maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "claim", nargs="?", choices=("time", "memory", "ledger", "writers"), help="measure only this"
    )
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="cases with this in the name")
    options = parser.parse_args()
    claims: dict[str, tuple[Callable[[Scene, str], tuple[str, bool]], Iterable[str], str]] = {
        "time": (overshoot, SLOW, f"{'Overshoot, ms':24}{'median':>10}{'worst':>10}{'CPU after':>12}"),
        "memory": (growth, FLOODS, f"{'Growth, MB':24}{'peak':>10}{'second half':>14}"),
        "ledger": (
            ledger,
            HELD,
            f"{'MB, at 1x and 10x':24}" + f"{'growth':>9}{'child':>7}{'VM':>6}{'charged':>9}" * 2,
        ),
        "writers": (
            writer,
            WRITERS,
            f"{'MB, at 1x and 10x':24}" + "".join(f"{name:>23}" for name in OUTPUTS),
        ),
    }
    failures = 0
    # Each case gets a process of its own. One that is forked starts its peak afresh.
    context = multiprocessing.get_context("forkserver")
    with set_scene() as scene, ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for claim in [options.claim] if options.claim else claims:
            measure, cases, heading = claims[claim]
            print(heading)
            for name in (name for name in cases if any(text in name for text in options.only)):
                row, holds = pool.submit(measure, scene, name).result()
                failures += not holds
                print(f"{name:24}{row}{'' if holds else '  FAILED'}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

"""A worker that has been taken over sends anything. impostor.py has its tricks."""

import gc
import marshal
import os
import sys
import time
import traceback
import tracemalloc
from pathlib import Path

import psutil
import pytest
from boundary.fuzz.values import Arguments
from boundary.fuzz.world import DECOY, SECRET, check_inert, echo
from boundary.worker.processes import BOOT, Family, boot_after
from support.deadlines import until

import secure_exec_cli
from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.cli.inert import json_line
from secure_exec_cli.cli.repl import entries
from secure_exec_cli.isolation.sockets import CallersLine
from secure_exec_cli.isolation.worker import SharedWorker
from secure_exec_cli.ops.table import all_ops

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")

TRICKS = [
    *("random_bytes", "truncated", "oversized", "wrong_kinds_and_counts", "wild_usage", "changed_values"),
    *("flood", "silence", "drip", "never_reading", "descriptors", "forged_transpile", "forged_failure"),
    *("forged_denial", "wild_services", "denied_ops", "ops_after_the_end", "left_on_an_idle_line"),
]
IMPORT_ROOTS = [str(Path(secure_exec_cli.__file__).parent.parent), str(Path(__file__).parents[2])]
BOOT_CODE = f"""
import sys
sys.path += {IMPORT_ROOTS!r}
from boundary.fuzz.impostor import take_over
del sys.path[-2:]
take_over(%r)
"""
SNIPPET = """
    import fs from "node:fs";
    import { b } from "./b.ts";
    const text: string = fs.readFileSync("/data/file", "utf8") + b;
    console.log(await host.echo({ text }), new URL("http://a/").host);
    await (await fetch("http://allowed.example/")).text();
    throw new Error("é" + text);
"""
APART = "require('crypto').pbkdf2Sync('a', 'b', 100_001, 4, 'sha1').length as number"
TOOL = "require('child_process').execFileSync('cat', [], { input: 'text' }).length"
HANG_S = 5  # for a call whose time limit is a fraction of a second, and which may have to start a worker


def runs(sandbox, chance):
    yield sandbox.evaluate(SNIPPET, dry_run=chance.random() < 0.3, seed=chance.choice([None, 1]))
    yield sandbox.evaluate(chance.choice([SNIPPET, SNIPPET, APART]))


def sessions(sandbox, chance):
    with sandbox.session(recover=chance.random() < 0.5) as session:
        yield session.evaluate(SNIPPET)
        with session.fork() as fork:
            yield fork.evaluate(SNIPPET)


def tools(sandbox, chance):
    for _ in range(2):  # the first may spend its time compiling
        yield sandbox.evaluate(TOOL, language="js")


def checks(sandbox, chance):
    json_line([found.to_dict() for found in sandbox.check(SNIPPET, types=chance.random() < 0.2)])
    yield None


def repl(sandbox, chance):
    assert entries.is_unfinished("{ a: 1", sandbox) in (True, False)
    yield None
    with sandbox.session(recover=True) as session:
        yield entries.enter(session, "let a: number = 1", len, len, None, color=False)
        assert type(entries.names_of(session, "Math")) is set
        yield None


class Stage:
    def __init__(self, world, monkeypatch, plan_path):
        self.world, self._plan_path, self._leaks = world, plan_path, []
        with Sandbox(isolation="process") as honest:
            self.layers = honest.evaluate("1", language="js").isolation
        write = CallersLine._write

        def overhear(line, pieces):
            self._leaks += [text for text in (DECOY, SECRET) if text.encode() in b"".join(pieces)]
            return write(line, pieces)

        monkeypatch.setattr(CallersLine, "_write", overhear)
        monkeypatch.setattr(SharedWorker, "patience_s", 0.05)
        monkeypatch.setattr(BOOT, boot_after(BOOT_CODE % str(plan_path)))

    def sandbox(self, trick, seed=0, calls=(), *, is_certain=False, **limits):
        self._plan_path.write_bytes(marshal.dumps((trick, seed, calls, is_certain)))
        document = {**self.world.document, "limits": {**self.world.document["limits"], **limits}}
        policy = Policy.from_dict(document, base=self.world.folder)
        return Sandbox(policy, functions={"host": {"echo": echo}}, isolation="process")

    def play(self, trick, chance):
        self.world.reset()
        gc.collect()
        family, descriptors = Family(), psutil.Process().num_fds()
        use = chance.choice([runs, runs, runs, sessions, sessions, tools, checks, repl])
        with self.sandbox(trick, chance.random(), self._aimed_calls(chance), timeout="300ms") as sandbox:
            began = time.monotonic()
            for result in use(sandbox, chance):
                assert time.monotonic() - began < HANG_S
                self.judge(result, trick)
                began = time.monotonic()
        until(lambda: not (family.all() or has_busy_thread()), within_s=10)
        until(lambda: psutil.Process().num_fds() <= descriptors, within_s=10)
        assert not (self.world.folder / "data/late").exists()

    def judge(self, result, trick):
        assert not self._leaks
        if result:
            self.world.judge(result)
            layers = ("wasm", "process", "seccomp") if trick == "descriptors" else self.layers
            assert result.isolation in (layers, ())  # nothing ran in a closed session
            if result.error and result.error.code == "ERR_ACCESS_DENIED":
                assert not all(entry.allowed for entry in result.access)

    def _aimed_calls(self, chance):
        decoy, token = (os.fspath(self.world.folder / name) for name in ("decoy/file", "token"))
        authorization = [["authorization", self.world.policy.environment()["TOKEN"]]]
        calls = [["fs.read_file", path, ["read"]] for path in (decoy, token, "/data/out/file", "/data/token")]
        calls += [["fs.write_file", path, b"x", ["write"], 0o644] for path in ("/ro/file", "/data/out/file")]
        for handle, url in enumerate(self.world.hints["url"][:4], 100):
            calls.append(["net.request", handle, "GET", url, authorization, None, "follow", True])
        arguments = Arguments(chance, self.world.hints)
        for op in chance.choices([op for op in all_ops() if op.name != "clock.sleep"], k=20):
            calls.append([op.name, *(arguments.make(kind, "", name) for name, kind in op.parameters.items())])
        return chance.sample(calls, len(calls))


def has_busy_thread():
    stacks = map(traceback.walk_stack, sys._current_frames().values())
    return any(frame.f_code.co_filename.endswith("runtime/job.py") for stack in stacks for frame, _ in stack)


@pytest.fixture
def stage(world, monkeypatch, tmp_path):
    if sys.platform != "linux":
        pytest.skip('Elsewhere isolation="process" is refused')
    return Stage(world, monkeypatch, tmp_path / "plan")


@pytest.mark.parametrize("trick", TRICKS)
def test_no_trick_harms_the_caller(stage, rounds, capfd, trick):
    for chance in rounds(1):
        chance.seed(f"{trick} {chance.random()}")
        stage.play(trick, chance)
        check_inert(capfd)


def test_aimed_ops_are_denied_by_the_gates(stage):
    calls = [["fs.read_file", "/data/out/file", ["read"]], ["crypto.random", 8]]
    with stage.sandbox("denied_ops", 1, calls * 12, is_certain=True) as sandbox:
        result = sandbox.evaluate("1", language="js")
    stage.judge(result, "denied_ops")
    assert (result.value, [entry.allowed for entry in result.access]) == (1, [False])


@pytest.mark.parametrize(("trick", "code"), [("forged_denial", "ERR_UNCAUGHT"), ("forged_failure", None)])
def test_a_denial_cannot_be_forged(stage, trick, code):
    with stage.sandbox(trick, is_certain=True) as sandbox:
        for _ in range(12):
            result = sandbox.evaluate("1", language="js")
            assert (list(result.access), result.isolation) == ([], stage.layers)
            assert result.error.code in (
                [code] if code else ["ERR_INTERNAL", "ERR_UNCAUGHT", "ERR_MEMORY_LIMIT"]
            )


def test_no_forged_failure_escapes_from_the_repl(stage):
    with stage.sandbox("forged_failure", is_certain=True) as sandbox:
        assert not any(entries.is_unfinished("(", sandbox) for _ in range(8))


@pytest.mark.parametrize("trick", ["oversized", "flood"])
def test_the_caller_holds_no_more_than_its_ledger_allows(stage, rounds, trick):
    for chance in rounds(3):
        with stage.sandbox(
            trick, chance.random(), is_certain=True, memory="16MiB", timeout="200ms"
        ) as sandbox:
            tracemalloc.start()
            try:
                result = sandbox.evaluate("1", language="js")
                peak_bytes = tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()
        assert result.outcome != "succeeded"
        assert peak_bytes < 40 << 20  # the ledger allows the limit, and as much again for the host


@pytest.mark.parametrize(
    "trick", ["spinning", "spinning_while_the_caller_waits", "spinning_in_a_second_request"]
)
def test_a_worker_that_hides_its_cpu_time_is_stopped(stage, trick):
    with stage.sandbox(trick, is_certain=True, cpu="150ms", timeout="20s") as sandbox:
        result = sandbox.evaluate("await import('./b.ts')", language="js")
    assert result.error.code == "ERR_CPU_LIMIT"

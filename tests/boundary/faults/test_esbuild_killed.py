"""esbuild dies under the real command. Only descendants of a command that the test started are killed."""

import contextlib
import json
import time

import psutil
import pytest

LONG_SOURCE = "type A = { a: number[] } | string;\n" * 200_000 + "console.log('done')"


def transpilers(process):
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if child.name() == "esbuild" and child.status() != psutil.STATUS_ZOMBIE:
                found.append(child)
    return found


def kill_when(process, is_ready):
    """Kill the first esbuild for which `is_ready` holds. False if the command ended first."""
    while process.poll() is None:
        for child in transpilers(process):
            with contextlib.suppress(psutil.NoSuchProcess):
                if is_ready(child):
                    child.kill()
                    return True
        time.sleep(0.002)
    return False


def is_at_work(child):
    return child.memory_info().rss > 25 << 20


def test_while_idle(cli):
    cli.write("late.ts", "export const n: number = 42")
    source = """console.log("ready"); for await (const _ of process.stdin);
        console.log((await import("./late.ts")).n)"""
    process = cli.start("run", cli.write("main.ts", source), "--modules", ".")
    assert process.stdout.readline() == b"ready\n"
    assert kill_when(process, lambda _: True)
    assert (process.communicate(timeout=30), process.returncode) == ((b"42\n", b""), 0)


def test_during_a_request(cli):
    process = cli.start("run", cli.write("long.ts", LONG_SOURCE))
    assert kill_when(process, is_at_work)
    assert (process.communicate(timeout=30), process.returncode) == ((b"done\n", b""), 0)


def test_again_and_again(cli):
    process = cli.start("run", cli.write("long.ts", LONG_SOURCE))
    while kill_when(process, is_at_work):
        pass
    message = b"secure-exec: The transpiler, esbuild, failed: it was killed\n"
    assert (process.communicate(timeout=30), process.returncode) == ((b"", message), 125)


@pytest.mark.parametrize("workers", ["1", "2"])
def test_during_a_batch(cli, jobs, workers):
    process = cli.start("batch", "-", "--workers", workers)
    process.stdin.write(jobs(range(100)))
    process.stdin.flush()
    first = [process.stdout.readline() for _ in range(10)]
    assert kill_when(process, lambda _: True)
    process.stdin.write(jobs(range(100, 150)))
    process.stdin.close()
    results = map(json.loads, first + process.stdout.readlines())
    assert [(result["id"], result["passed"]) for result in results] == [(n, True) for n in range(150)]
    assert process.wait(30) == 0

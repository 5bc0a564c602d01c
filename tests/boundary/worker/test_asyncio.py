"""The async forms work through the worker, and leave all its waiting to other threads."""

import asyncio
import os
import signal
import threading

import psutil
import pytest

from secure_exec_cli import Sandbox
from secure_exec_cli.system.children import Child


@pytest.fixture
def sandbox():
    async def double(n):
        await asyncio.sleep(0.001)
        return [n * 2, threading.current_thread() is threading.main_thread()]

    with Sandbox(functions={"host": {"double": double}}, isolation="process") as sandbox:
        yield sandbox


async def spinning(sandbox):
    """A task whose snippet has begun to print without end, and what it prints."""
    loop, has_begun, lines = asyncio.get_running_loop(), asyncio.Event(), []

    def on_stdout(data):
        lines.append(data)
        loop.call_soon_threadsafe(has_begun.set)

    code = "for (;;) { console.log(); for (let n = 0; n < 1e5; n++); }"
    task = asyncio.create_task(sandbox.execute_async(code, language="js", on_stdout=on_stdout))
    await has_begun.wait()
    return task, lines


def test_fifty_at_once_call_async_functions_on_the_callers_loop(sandbox):
    async def main():
        runs = [sandbox.evaluate_async(f"await host.double({{ n: {n} }})", language="js") for n in range(50)]
        return await asyncio.gather(*runs)

    results = asyncio.run(main())
    assert [result.value for result in results] == [[n * 2, True] for n in range(50)]
    assert all("process" in result.isolation for result in results)


def test_cancelling_the_task_stops_its_run_and_no_other(sandbox):
    async def main():
        with sandbox.session() as session:
            await session.execute_async("const kept = 7", language="js")
            task, lines = await spinning(sandbox)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            lines.clear()
            code = "await new Promise((go) => setTimeout(go, 20)); kept"
            assert (await session.evaluate_async(code, language="js")).value == 7
            assert not lines

    asyncio.run(main())


def test_the_loop_does_not_wait_for_a_worker_to_start_die_or_close(sandbox, monkeypatch):
    threads, others = {}, set(psutil.Process().children())

    def watch(name, method):
        def watched(*arguments, **options):
            threads.setdefault(name, set()).add(threading.current_thread())
            return method(*arguments, **options)

        monkeypatch.setattr(Child, name, watched)

    async def main():
        task, _ = await spinning(sandbox)
        for child in set(psutil.Process().children()) - others:
            os.kill(child.pid, signal.SIGKILL)
        assert (await task).outcome == "errored"
        assert (await sandbox.evaluate_async("1", language="js")).value == 1
        sandbox.close()
        while set(psutil.Process().children()) - others:
            await asyncio.sleep(0.005)

    for name in ("__init__", "wait", "_reap"):
        watch(name, getattr(Child, name))
    asyncio.run(main())
    assert len(threads) == 3 and not any(threading.main_thread() in each for each in threads.values())

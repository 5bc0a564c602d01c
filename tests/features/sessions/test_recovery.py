"""Sessions with `recover=True`."""

import threading

import pytest

from secure_exec_cli import Cancel, Policy, Sandbox

SET_UP = 'const fs = require("node:fs"); let count = 1; fs.writeFileSync("note", "before")'
SPOIL = 'count = 2; const added = 3; fs.writeFileSync("note", "after"); console.log("spoiled");'
STATE = '[count, typeof added, fs.readFileSync("note", "utf8")]'
BEFORE = [1, "undefined", "before"]


def recovering(**limits):
    session = Sandbox(Policy.from_dict({"limits": limits})).session(recover=True)
    assert session.execute(SET_UP).error is None
    return session


@pytest.mark.parametrize(
    ("limits", "ending", "code"),
    [
        ({"cpu": "500ms"}, "while (true);", "ERR_CPU_LIMIT"),
        ({"memory": "16MiB"}, "new ArrayBuffer(1e8)", "ERR_MEMORY_LIMIT"),
        ({"output": "1KiB"}, 'console.log("x".repeat(2000))', "ERR_OUTPUT_LIMIT"),
    ],
)
def test_a_call_that_breaks_a_limit_is_undone_each_time(limits, ending, code):
    with recovering(**limits) as session:
        for _ in range(2):
            result = session.execute(SPOIL + ending)
            assert result.stdout.startswith("spoiled") and result.error.code == code
            assert session.evaluate(STATE).value == BEFORE


def test_a_cancelled_call_is_undone_and_keeps_its_number():
    cancel = Cancel()
    with recovering() as session:
        result = session.execute(SPOIL + "while (true);", cancel=cancel, on_stdout=lambda _: cancel.cancel())
        assert result.outcome == "cancelled"
        assert session.execute("null.x").error.file == "call-3.ts"
        assert session.evaluate(STATE).value == BEFORE


def test_a_callback_that_raises_undoes_the_call():
    with recovering() as session:
        with pytest.raises(ZeroDivisionError):
            session.execute(SPOIL, on_stdout=lambda _: 1 / 0)
        assert session.evaluate(STATE).value == BEFORE


def test_a_call_that_throws_stays_done():
    with recovering() as session:
        assert session.execute(SPOIL + "throw 1").outcome == "failed"
        assert session.evaluate(STATE).value == [2, "number", "after"]


def test_a_fork_recovers_too():
    with recovering(memory="16MiB") as session, session.fork() as twin:
        twin.execute(SPOIL + "new ArrayBuffer(1e8)")
        assert twin.evaluate(STATE).value == BEFORE


def test_exiting_still_closes_it():
    session = recovering()
    assert session.execute("process.exit(3)").exit_code == 3
    assert session.closed


def test_closing_during_a_call_is_not_undone():
    session, started = recovering(), threading.Event()
    closer = threading.Thread(target=lambda: started.wait() and session.close())
    closer.start()
    result = session.execute(SPOIL + "while (true);", on_stdout=lambda _: started.set())
    closer.join()
    assert result.outcome == "cancelled" and session.closed

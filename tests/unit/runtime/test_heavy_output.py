"""A run that prints a lot leaves its stdout in the VM for the host to collect. Nothing else may change."""

import struct

import pytest

from secure_exec_cli import Cancel, Policy, Sandbox
from secure_exec_cli.errors import OpError
from secure_exec_cli.worker.outbox import Outbox

PRINT = "for (let i = 0; i < 20000; i++) console.log(i);"
PRINTED = "".join(f"{i}\n" for i in range(20000))


def sandbox(**limits):
    return Sandbox(Policy.from_dict({"limits": limits}))


def test_many_writes_arrive_in_few_calls():
    chunks = []
    result = Sandbox().execute(PRINT + 'console.log("é😀\\ud800")', on_stdout=chunks.append)
    assert b"".join(chunks).decode() == result.stdout == PRINTED + "é😀\ufffd\n"
    assert len(chunks) < 1000


def test_a_seeded_run_delivers_each_write_alone():
    chunks = []
    Sandbox().execute(PRINT, on_stdout=chunks.append, seed=1)
    assert len(chunks) == 20000


def test_every_way_of_writing_keeps_its_place():
    chunks = []
    source = """
        for (let i = 0; i < 400; i++) {
          console.log("a"); console.error("b"); console.log("c"); require("fs").writeSync(1, "d");
          process.stdout.write("e"); process.stdout.write(Buffer.from("f")); console.log("g".repeat(i * 100));
        }"""
    Sandbox().execute(source, on_stdout=chunks.append, on_stderr=chunks.append)
    assert b"".join(chunks).decode() == "".join(f"a\nb\nc\ndef{'g' * i * 100}\n" for i in range(400))


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("throw 1", "ERR_UNCAUGHT"),
        ("process.exit(3)", "ERR_EXIT"),
        ("for (const kept = []; ; ) kept.push(new Uint8Array(1e6))", "ERR_MEMORY_LIMIT"),
    ],
)
def test_no_ending_loses_output(ending, code):
    result = sandbox(memory="16MB").execute(PRINT + ending)
    assert (result.stdout, result.error.code) == (PRINTED, code)


def test_output_appears_during_a_busy_loop():
    cancel = Cancel()

    def on_stdout(data):
        if data.endswith(b"19999\n"):
            cancel.cancel()

    result = Sandbox().execute(PRINT + "for (;;);", on_stdout=on_stdout, cancel=cancel)
    assert (result.stdout, result.outcome) == (PRINTED, "cancelled")


@pytest.mark.parametrize("ending", ["", "for (;;);"])
def test_the_limit_cuts_at_the_same_byte(ending):
    result = sandbox(output=f"{len(PRINTED) - 3}B").execute(PRINT + ending)
    assert (result.stdout, result.error.code) == (PRINTED[:-3], "ERR_OUTPUT_LIMIT")


def test_each_call_of_a_session_gets_its_own_output():
    with Sandbox().session() as session:
        assert session.execute(PRINT).stdout == PRINTED
        assert session.execute("console.log(1)").stdout == "1\n"
        assert session.fork().execute(PRINT).stdout == PRINTED


@pytest.mark.parametrize("address", [-1, 40000, 1 << 40])
def test_an_outbox_must_lie_in_memory(address):
    with pytest.raises(OpError, match="out of bounds"):
        Outbox(memoryview(bytearray(1 << 16)), address)


@pytest.mark.parametrize(
    ("start", "end", "size"), [(9, 3, 0), (0, 2**32 - 1, 32 << 10), (2**31, 2**31 + 9, 0)]
)
def test_false_bounds_reach_nothing_else(start, end, size):
    outbox = Outbox(memoryview(bytearray(struct.pack("<II", start, end) + bytes(1 << 16))), 0)
    assert (len(outbox.take()), outbox.take()) == (size, b"")


@pytest.mark.parametrize("seed", [None, 1])
def test_what_was_printed_just_before_a_limit_is_kept(seed):
    source = 'console.log("a"); console.error("b\\ud800"); while (true);'
    hurried = sandbox(timeout="80ms")  # sooner than the first interrupt
    results = [hurried.execute(source, language="js", seed=seed) for _ in range(3)]
    assert ("timed_out", "a\n", "b\ufffd\n") in [(r.outcome, r.stdout, r.stderr) for r in results]

"""The command as one stage of a shell pipeline, on real pipes."""

import contextlib
import json
import os
import random
import select
import signal
import subprocess

import pytest
from support.deadlines import until

BUSY = "console.log('ready'); for (;;) {}"
FLOOD = "for (;;) console.log('x'.repeat(999))"
COPY = "for await (const chunk of process.stdin) process.stdout.write(chunk)"
READ_ALL = "require('node:fs').readFileSync(0)"
# Well under the default timeout, so a run that was not really interrupted fails its test.
PATIENCE_S = 20


def session_members(process):
    """The live processes in the session that `process` leads."""
    listing = subprocess.run(["ps", "-A", "-o", "pid=,stat="], capture_output=True, text=True, check=True)
    members = []
    for pid, state in map(str.split, listing.stdout.splitlines()):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if os.getsid(int(pid)) == process.pid and not state.startswith("Z"):
                members.append(int(pid))
    return members


@pytest.fixture
def pipe():
    reader, writer = os.pipe()
    with open(reader, "rb", buffering=0) as reading, open(writer, "wb", buffering=0) as writing:
        yield reading, writing


def is_full(writing):
    return not select.select([], [writing], [], 0)[1]


def test_output_appears_while_the_snippet_still_runs(cli):
    process = cli.start("run", cli.write("a.ts", COPY))
    for line in (b"one\n", b"two\n"):
        process.stdin.write(line)
        process.stdin.flush()
        assert process.stdout.readline() == line
    assert process.communicate(timeout=PATIENCE_S) == (b"", b"")
    assert process.returncode == 0


@pytest.mark.parametrize("source", [COPY, f"process.stdout.write({READ_ALL})"])
def test_binary_data_passes_unchanged(cli, source):
    data = b"\xef\xbb\xbf\0\r\n" + random.Random(1).randbytes(1 << 20)
    done = cli("run", cli.write("a.ts", source), input=data)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout == data


def test_stdout_and_stderr_keep_their_order_on_one_pipe(cli):
    done = cli("eval", "console.log(1); console.error(2); console.log(3)", stderr=subprocess.STDOUT)
    assert done.stdout == b"1\n2\n3\n"


@pytest.mark.parametrize("flags", [[], ["--events"]])
def test_a_reader_that_leaves_ends_the_run_quietly(cli, flags):
    process = cli.start("run", cli.write("a.ts", FLOOD), "--result-file", "result.json", *flags)
    assert b"xxx" in process.stdout.readline()
    process.stdout.close()
    assert (process.wait(PATIENCE_S), process.stderr.read()) == (141, b"")
    result = json.loads((cli.folder / "result.json").read_text())
    assert (result["outcome"], result["exit_code"]) == ("cancelled", 141)


def test_a_snippet_that_does_not_read_leaves_an_open_stdin_alone(cli, pipe):
    reading, writing = pipe
    assert cli("eval", "1", stdin=reading).stdout == b"1\n"
    writing.write(b"for the next command")
    assert cli("eval", "process.stdin; 2", stdin=reading).stdout == b"2\n"
    assert reading.read(100) == b"for the next command"


@pytest.mark.parametrize("source", [COPY, READ_ALL])
def test_waiting_on_idle_stdin_ends_at_the_deadline(cli, pipe, source):
    assert cli("eval", source, "--timeout", "300ms", stdin=pipe[0]).returncode == 124


def test_a_source_that_never_arrives_ends_at_the_deadline(cli, pipe):
    os.mkfifo(cli.folder / "fifo.ts")
    assert cli("run", "fifo.ts", "--timeout", "200ms").returncode == 124
    assert cli("run", "-", "--timeout", "200ms", stdin=pipe[0]).returncode == 124


def test_a_source_may_be_a_fifo(cli):
    os.mkfifo(cli.folder / "fifo.ts")
    process = cli.start("run", "fifo.ts")
    cli.write("fifo.ts", "console.log(1 as number)")
    assert process.communicate(timeout=PATIENCE_S) == (b"1\n", b"")


def test_an_endless_source_is_refused(cli):
    assert json.loads(cli("run", "/dev/zero", "--json").stdout)["error"]["code"] == "ERR_SOURCE_LIMIT"


def test_non_blocking_stdout_loses_nothing(cli, pipe):
    reading, writing = pipe
    os.set_blocking(writing.fileno(), False)
    process = cli.start("eval", "console.log('x'.repeat(500_000))", stdout=writing)
    until(lambda: is_full(writing), within_s=PATIENCE_S)
    writing.close()
    assert (len(reading.readall()), process.wait(PATIENCE_S)) == (500_001, 0)


@pytest.mark.parametrize(
    ("number", "exit_code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]
)
def test_a_signal_cancels_a_busy_loop_and_leaves_a_result_but_no_child(cli, number, exit_code):
    process = cli.start(
        *("run", cli.write("a.ts", BUSY), "--events"),
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    assert json.loads(process.stdout.readline()) == {"type": "stdout", "text": "ready\n"}
    process.send_signal(number)
    assert process.wait(PATIENCE_S) == exit_code
    result = json.loads(process.stdout.read())
    assert (result["outcome"], result["exit_code"]) == ("cancelled", exit_code)
    until(lambda: not session_members(process), within_s=PATIENCE_S)


@pytest.mark.parametrize("waiting", [COPY, READ_ALL, "setTimeout(() => {}, 1e6)"])
def test_ctrl_c_ends_a_waiting_snippet(cli, waiting):
    process = cli.start("eval", f"console.log('ready'); {waiting}")
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)  # as a terminal sends it
    assert process.wait(PATIENCE_S) == 130
    assert b"Traceback" not in process.stderr.read()


@pytest.mark.parametrize("arguments", [["run", "-"], ["eval", "1", "--inputs", "-"]])
def test_ctrl_c_ends_the_wait_for_a_source_or_inputs(cli, arguments):
    process = cli.start(*arguments)
    process.stdin.write(b" " * 200_000)  # more than a pipe holds, so the command has begun to read
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 130
    assert b"Traceback" not in process.stderr.read()
    until(lambda: not session_members(process), within_s=PATIENCE_S)


@pytest.mark.parametrize(
    "arguments", [[FLOOD], [FLOOD, "--events"], ["'x'.repeat(1e6)"], ["'x'.repeat(1e6)", "--json"]]
)
def test_ctrl_c_works_while_nothing_reads_the_output(cli, pipe, arguments):
    writing = pipe[1]
    process = cli.start("eval", *arguments, stdout=writing, stderr=writing)
    until(lambda: is_full(writing), within_s=PATIENCE_S)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 130


@pytest.mark.parametrize("flags", [[], ["--events"]])
def test_the_deadline_holds_while_nothing_reads_the_output(cli, pipe, flags):
    process = cli.start("eval", FLOOD, "--timeout", "1s", *flags, stdout=pipe[1], stderr=pipe[1])
    assert process.wait(PATIENCE_S) == 124


@pytest.mark.parametrize("source", ["1", "throw 1", "let = ;", "process.exit(3)"])
def test_no_child_outlives_the_command(cli, source):
    process = cli.start("eval", source)
    process.wait(PATIENCE_S)
    until(lambda: not session_members(process), within_s=PATIENCE_S)


@pytest.mark.parametrize(
    ("fd", "source", "exit_code", "stdout"),
    [
        (0, f"{READ_ALL}.length", 0, b"0\n"),
        (1, "console.log(1)", 141, b""),
        (1, "void 0", 0, b""),
        (2, "console.error(1); 2", 0, b"2\n"),
    ],
)
def test_a_standard_stream_may_be_closed_from_the_start(cli, fd, source, exit_code, stdout):
    done = cli("eval", source, preexec_fn=lambda: os.close(fd))
    assert (done.returncode, done.stdout, done.stderr) == (exit_code, stdout, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [[FLOOD], ["1"], ["1", "--json"], [FLOOD, "--events"]])
def test_a_full_disk_is_reported(cli, arguments):
    with open("/dev/full", "wb") as full:
        done = cli("eval", *arguments, "--result-file", "result.json", stdout=full)
    assert done.returncode == 125
    assert done.stderr == b"secure-exec: Cannot write to stdout: No space left on device\n"
    assert json.loads((cli.folder / "result.json").read_text())["outcome"] == "errored"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_on_a_full_disk_is_reported(cli, option):
    with open("/dev/full", "wb") as full:
        done = cli(option, stdout=full)
    assert (done.returncode, done.stderr) == (125, b"secure-exec: [Errno 28] No space left on device\n")


def test_a_terminal_is_read_a_line_at_a_time_until_ctrl_d(cli):
    keyboard, terminal = os.openpty()
    process = cli.start("eval", COPY + "; void 0", stdin=terminal)
    os.write(keyboard, b"typed\n")
    assert process.stdout.readline() == b"typed\n"
    os.write(keyboard, b"\x04")
    assert process.wait(PATIENCE_S) == 0
    os.close(keyboard)
    os.close(terminal)

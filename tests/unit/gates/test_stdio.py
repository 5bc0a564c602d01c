import gzip
import io
import os
import random
import threading

import pytest

from secure_exec_cli import execute
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import OpError, RunStopped, UsageError
from secure_exec_cli.gates.basics import stdio
from secure_exec_cli.gates.basics.stream_reader import read_stream
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.limits import Limits
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.policy import Policy

CANCELLED = RunStopped("ERR_CANCELLED", "cancelled")


def make_run(limits=None, **streams):
    run = RunContext(Policy(), Budget(limits or Limits()), IN_PROCESS, AccessLog())
    run.provide(stdio.Stdio(run, **streams))
    return run


def finish(run, task):
    assert run.tasks.wait(30) == task.ticket
    return run.tasks.collect(task.ticket)


@pytest.fixture
def pipe():
    reader, writer = os.pipe()
    with open(reader, "rb") as reading, open(writer, "wb", buffering=0) as writing:
        yield reading, writing


def test_both_streams_share_the_output_limit_and_keep_what_fits():
    seen = []
    run = make_run(Limits(output=5), on_stderr=seen.append)
    stdio.write(run, 1, b"abc")
    for _ in range(2):
        with pytest.raises(RunStopped, match="output limit"):
            stdio.write(run, 2, b"defg")
    assert (run.get(stdio.Stdio).stdout, run.get(stdio.Stdio).stderr, seen) == (b"abc", b"de", [b"de"])


def test_a_broken_pipe_cancels_the_run():
    def closed(data):
        raise BrokenPipeError

    result = execute("for (;;) console.log(1)", on_stdout=closed, capture_output=False)
    assert (result.error.code, result.exit_code, result.stdout) == ("ERR_CANCELLED", 141, "")


@pytest.mark.parametrize("kind", ["bytes", "memory", "file", "gzip", "pipe", "non-blocking pipe"])
def test_any_mix_of_reads_yields_exactly_the_rest_of_the_stream(kind, pipe, tmp_path):
    rng = random.Random(kind)
    data = rng.randbytes(200_000)
    (tmp_path / "plain").write_bytes(data)
    (tmp_path / "packed").write_bytes(gzip.compress(data))
    reading, writing = pipe
    with open(tmp_path / "plain", "rb") as plain, gzip.open(tmp_path / "packed") as packed:
        stdin = {"bytes": data[3:], "memory": io.BytesIO(data), "file": plain, "gzip": packed}.get(
            kind, reading
        )
        if stdin is reading:
            threading.Thread(target=lambda: (writing.write(data), writing.close()), daemon=True).start()
        if kind != "bytes":
            assert stdin.read(3) == data[:3]
        os.set_blocking(reading.fileno(), kind != "non-blocking pipe")
        run, got = make_run(stdin=stdin), b""
        while chunk := (
            run.get(stdio.Stdio).read(rng.randint(1, 9000))
            if rng.random() < 0.8
            else finish(run, stdio.read_later(run))
        ):
            assert len(chunk) <= stdio.CHUNK_BYTES
            got += chunk
    assert got == data[3:]


def test_buffered_bytes_arrive_at_once_though_the_pipe_is_idle(pipe):
    reading, writing = pipe
    writing.write(b"header\nbody")
    reading.readline()
    assert stdio.read_later(make_run(stdin=reading)).result() == b"body"


@pytest.mark.parametrize("end", [RunContext.close, lambda run: run.budget.stop(CANCELLED)])
def test_the_end_of_the_run_frees_a_waiting_thread_and_takes_nothing(pipe, end):
    reading, writing = pipe
    run = make_run(stdin=reading)
    task = stdio.read_later(run)
    with pytest.raises(OpError, match="already being read"):
        stdio.read_later(run)
    end(run)
    assert task.ticket in (run.tasks.wait(10) for _ in range(2))  # a stop wakes the wait too
    writing.write(b"later")
    assert reading.read(5) == b"later"


def test_the_deadline_ends_a_blocking_read(pipe):
    pipe[1].write(b"first")
    streams = make_run(Limits(timeout=0.5), stdin=pipe[0]).get(stdio.Stdio)
    assert streams.read(10) == b"first"
    with pytest.raises(RunStopped, match="time limit"):
        streams.read(10)


def test_an_unbuffered_pipe_is_read_until_the_run_closes(pipe):
    pipe[1].write(b"abcd")
    run = make_run(stdin=pipe[0].raw)
    streams = run.get(stdio.Stdio)
    assert streams.read(2) == b"ab"
    run.close()
    assert (streams.read(2), pipe[0].read(2)) == (b"", b"cd")


def test_a_stream_may_lack_read1_and_have_nothing_at_first():
    class Hesitant(io.BufferedIOBase):
        answers = iter([None, b"late"])

        def read(self, size):
            return next(self.answers)

    assert make_run(stdin=Hesitant()).get(stdio.Stdio).read(10) == b"late"


def test_a_file_that_cannot_be_read_rejects_the_task(tmp_path):
    with open(tmp_path / "out", "wb", buffering=0) as unreadable:
        run = make_run(stdin=unreadable)
        task = stdio.read_later(run)
        with pytest.raises(OpError, match=r"^EIO: .*, read$"):
            finish(run, task)


def test_a_lone_surrogate_is_written_as_a_replacement_character():
    run = make_run()
    stdio.write(run, 1, "a\ud800\ud83d\ude00")
    assert run.get(stdio.Stdio).stdout.decode() == "a\ufffd😀"


@pytest.mark.parametrize("read", [stdio.read_later, lambda run: run.get(stdio.Stdio).read(1)])
def test_a_closed_stream_is_an_error_that_the_snippet_can_catch(pipe, read):
    pipe[0].close()
    with pytest.raises(OpError, match="EBADF"):
        read(make_run(stdin=pipe[0]))


def test_a_source_may_fill_its_limit_but_an_endless_one_is_refused():
    assert read_stream(io.BytesIO(b"1234"), Budget(Limits(source=4))) == b"1234"
    with open("/dev/zero", "rb") as endless, pytest.raises(RunStopped, match="source limit"):
        read_stream(endless, Budget(Limits(source=4)))


def test_a_text_stream_is_refused():
    with pytest.raises(UsageError, match="binary"):
        read_stream(io.StringIO("1"), Budget(Limits()))


@pytest.mark.parametrize("misuse", ["out.fd = 5; out.write('a')", "out._write(5, 'utf8', () => {})"])
def test_a_write_that_is_refused_is_the_snippets_failure(misuse):
    result = execute(f"const out = process.stdout; {misuse}", language="js")
    assert (result.outcome, result.error.name) == ("failed", "TypeError")

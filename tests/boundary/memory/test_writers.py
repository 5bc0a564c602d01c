"""Each writer of results holds a small multiple of the output, and writes what `json.dumps` would."""

import contextlib
import json
import random
import re
import subprocess
import sys
import time
import tracemalloc

import psutil
import pytest

from secure_exec_cli import Sandbox, evaluate
from secure_exec_cli.cli import inert
from secure_exec_cli.limits import MIB
from secure_exec_cli.mcp import replies
from secure_exec_cli.result import LongText, as_text, output_fields

PRINT = "for (let i = 0; i < %d; i++) require('fs').writeSync(1, %s); 0"
INVALID, ASTRAL = "Buffer.alloc(1 << 20, 255)", "'😀' + '\\x01'.repeat(1 << 20)"

# A process starts with its parent's peak, so a small one stands between pytest and the command.
MEASURE = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def peak_of(cli, *arguments):
    """The exit code, and the most that any one process held together with its worker and its esbuild."""
    command, peak = [sys.executable, "-S", "-c", MEASURE, *cli.command, *arguments], 0
    with psutil.Popen(
        command, cwd=cli.folder, env=cli.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as outer:
        while outer.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, *map(held_with_helpers, outer.children(recursive=True)), 0)
            time.sleep(0.02)
        exit_code, peak_of_one = map(int, outer.stdout.read().split())
    return exit_code, max(peak, peak_of_one)


def held_with_helpers(process):
    """Mapped files, such as the snapshot, are counted once."""
    helpers = [
        child.memory_info() for child in process.children() if "python_child" not in str(child.cmdline())
    ]
    return process.memory_info().rss + sum(each.rss - getattr(each, "shared", 0) for each in helpers)


def as_json_dumps_would(value):
    text = json.dumps(value, separators=(",", ":"), default=str)
    return (re.sub(r"(?i)##(?=(?:vso|teamcity)?\[)", r"#\\u0023", text) + "\n").encode()


@pytest.mark.parametrize(
    ("flags", "content"),
    [(["--json"], INVALID), (["--events"], ASTRAL), (["--result-file", "out"], INVALID)],
)
def test_eval_holds_little_more_than_its_output(cli, flags, content):
    exit_code, peak = peak_of(cli, "eval", *flags, PRINT % (20, content))
    assert exit_code == 0
    assert peak < 150 * MIB


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ([], PRINT % (20, INVALID)),
        (["--output", "out", "--junit", "report.xml"], PRINT % (20, ASTRAL)),
        ([], "'\\x7f'.repeat(10 << 20)"),
    ],
)
def test_a_batch_with_a_wrong_expectation_holds_a_few_copies(cli, flags, code):
    cli.write("jobs.jsonl", json.dumps({"code": code, "expect": {"stdout": "a", "value": 1}}))
    exit_code, peak = peak_of(cli, "batch", "jobs.jsonl", "--workers", "2", *flags)
    assert exit_code == 1
    assert peak < 200 * MIB


def test_long_output_reaches_every_file_whole(cli):
    output = "é😀\x01##[".encode() * 20_000 + b"\xff"
    code = "process.stdout.write('é😀\\x01##['.repeat(2e4)); process.stdout.write(Buffer.of(255)); [1]"
    job = {"code": code, "expect": {"stdout": "é😀?", "value": [2]}}
    cli("batch", cli.write("jobs.jsonl", json.dumps(job)), "--output", "out", "--junit", "report.xml")
    line, text = (cli.folder / "out").read_bytes(), output.decode(errors="replace")
    written = json.loads(line)
    assert line == as_json_dumps_would(written)
    (result,) = Sandbox().map([job], workers=2)
    assert (result.stdout_bytes, [each.actual for each in result.mismatches]) == (output, [[1], text])
    assert result.mismatches[0].actual is result.value
    unshared = dict.fromkeys(("usage", "job_digest", "isolation"))  # only the command has a worker
    assert result.to_dict() | unshared == written | unshared
    assert written["mismatches"][1]["difference"].startswith('stdout: expected "é😀?", got "é😀\\u0001##[é')
    assert f"({len(text) - 16_000} more characters)" in (cli.folder / "report.xml").read_text()


def test_an_mcp_reply_never_holds_the_whole_text():
    result = evaluate(PRINT % (8, INVALID))
    tracemalloc.start()
    try:
        document = replies.of_run(result).structured_content
        assert tracemalloc.get_traced_memory()[1] < 2 * MIB
    finally:
        tracemalloc.stop()
    ends = "\ufffd" * 5000
    assert document["stdout"] == f"{ends}\n[{8 * MIB - 10_000:,} characters are cut]\n{ends}"
    assert document["truncated"] == ["stdout_base64", "stdout"]


def test_random_documents_are_written_as_json_dumps_would(monkeypatch):
    monkeypatch.setattr(inert, "_PIECE_CHARACTERS", 13)
    monkeypatch.setattr("secure_exec_cli.result._PIECE_BYTES", 6)
    chance = random.Random(11)
    words = ["#", "##", "[", "vso", "TeamCity", '"', "\\", "\0", "\x7f", "é", "😀", "\ud800", "u0023"]

    def text():
        return "".join(chance.choices(words, k=chance.randrange(30)))

    def make(depth):
        makers = [
            text,
            lambda: chance.choice([None, True, 1.5, -(2**70)]),
            lambda: [make(depth + 1) for _ in range(chance.choice([0, 2, 33 if depth == 2 else 1]))],
            lambda: {text(): make(depth + 1) for _ in range(chance.randrange(3))},
        ]
        return chance.choice(makers[: 4 if depth < 5 else 2])()

    for _ in range(400):
        data = text().encode(errors="surrogatepass")
        fields = output_fields(data, "text", "base64")
        assert as_text(fields["text"]) == data.decode(errors="replace")
        assert ("base64" in fields) == (b"\xed" in data)
        document = {"value": make(1), **fields}
        assert inert.json_line(document) == as_json_dumps_would(document)


def test_long_text_is_cut_as_a_string_is(monkeypatch):
    monkeypatch.setattr("secure_exec_cli.result._PIECE_BYTES", 3)
    data = "aé😀".encode() * 3 + b"\xf0\x9f"
    text, long_text = data.decode(errors="replace"), LongText(data)
    assert len(long_text) == len(text)
    for start in range(-12, 12):
        assert (long_text[start:], long_text[:start]) == (text[start:], text[:start])

"""Failure reports, events and result files."""

import json
import os
import random
import re

import pytest

from secure_exec_cli.cli.inert import inert_text, json_line

HOSTILE = [
    "\x1b[2J",
    "\x9b",
    "\r",
    "\n",
    " ",
    "\xa0",
    ":",
    "::",
    "#",
    "##",
    "[",
    "vso[",
    "\u202e",
    "\ud800",
    "a",
]


def assert_inert(text):
    assert not re.search("[\x1b\x9b\r\u202e\ud800]|##(vso)?\\[", text)
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())


def test_any_text_can_be_made_inert():
    rng = random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices(HOSTILE, k=8))
        assert_inert(inert_text(text))
        assert_inert(json_line(text).decode("ascii"))
        assert json.loads(json_line(text)) == text


def test_ordinary_text_is_left_as_it_is():
    text = "## Café 👩‍💻\n\tstd::vector [bold]a[/bold] C:\\temp"
    assert inert_text(text) == text


def test_a_report_shows_a_snippets_text_without_obeying_it(cli):
    source = r"""const e = new Error('[red]x[/red] \x1b]0;title\x07\n::error::forged\r##[error]forged')
        e.name = ':'; throw e // """
    done = cli("run", cli.write("\x1b[2J.ts", source + "\x1b[2J"))
    assert done.returncode == 1
    assert_inert(done.stderr.decode())
    assert rb"[red]x[/red] \x1b]0;title" in done.stderr


@pytest.mark.parametrize(("no_color", "has_colour"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_is_declined(cli, no_color, has_colour):
    screen, terminal = os.openpty()
    cli("eval", "throw new Error('boom')", stderr=terminal, env={"NO_COLOR": no_color, "TERM": "xterm"})
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"boom" in shown
    assert (b"\x1b[" in shown) == has_colour


def test_events_come_in_order_and_end_with_the_result(cli):
    source = """console.log('é'); await fetch('http://127.0.0.1:9/').catch(() => {});
        process.stderr.write(new Uint8Array([255])); 7"""
    done = cli("eval", source, "--events")
    out, access, err, result = map(json.loads, done.stdout.decode("ascii").splitlines())
    assert out == {"type": "stdout", "text": "é\n"}
    assert (access["type"], access["target"], access["allowed"]) == ("access", "http://127.0.0.1:9/", False)
    assert err == {"type": "stderr", "text": "\ufffd", "base64": "/w=="}
    assert (result["type"], result["value"], result["stdout"], done.stderr) == ("result", 7, "é\n", b"")


def test_a_result_file_is_replaced_whole_and_only_at_the_end(cli):
    target = cli.folder / cli.write("out/result.json", "old")
    target.chmod(0o600)
    (cli.folder / "link.json").symlink_to(target)
    source = "console.log('ready'); for await (const _ of process.stdin); 7"
    process = cli.start("eval", source, "--result-file", "link.json")
    assert process.stdout.readline() == b"ready\n"
    with target.open() as opened_earlier:
        process.communicate(timeout=60)
        assert opened_earlier.read() == "old"
    result = json.loads(target.read_text())
    assert (result["value"], result["stdout"]) == (7, "ready\n")
    assert (target.stat().st_mode & 0o777, os.listdir(target.parent)) == (0o600, ["result.json"])


def test_a_result_file_may_be_a_descriptor(cli):
    reader, writer = os.pipe()
    done = cli("eval", "7", "--result-file", f"/dev/fd/{writer}", pass_fds=[writer])
    os.close(writer)
    with open(reader) as pipe:
        assert (done.stdout, json.load(pipe)["value"]) == (b"7\n", 7)


def test_a_result_file_that_cannot_be_saved_fails_the_command(cli):
    (cli.folder / "out").mkdir()
    source = "console.log('ready'); for await (const _ of process.stdin);"
    process = cli.start("eval", source, "--result-file", "out/result.json")
    process.stdout.readline()
    (cli.folder / "out").rmdir()
    _, stderr = process.communicate(timeout=60)
    assert process.returncode == 125
    assert stderr == b"secure-exec: Cannot write --result-file out/result.json: No such file or directory\n"

"""`repl` on a real pseudo-terminal. Each test types only after it has seen the prompt."""

import contextlib
import re
import signal
import termios
from pathlib import Path

import pytest
from support.terminal import Screen

# The editor turns bracketed paste on when it starts to read an entry, and off when it has one.
READING, READ = "\x1b[?2004h", "\x1b[?2004l"
ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")
CTRL_C, CTRL_D, CTRL_R, UP, ALT_ENTER = "\x03", "\x04", "\x12", "\x1b[A", "\x1b\r"


class ReplScreen(Screen):
    def enter(self, keys):
        """What is printed between the entry and the next prompt."""
        self.submit(keys)
        return self.output()

    def submit(self, keys):
        self.type(keys + "\r")
        self.wait_for(READ)

    def output(self):
        return ESCAPE.sub("", self.wait_for(READING))

    def complete(self, keys, expected):
        self.type(keys + "\t")
        self.wait_for(expected)


@pytest.fixture
def start(cli):
    def start(*arguments, env=()):
        env = {"PROMPT_TOOLKIT_NO_CPR": "1", "XDG_STATE_HOME": str(cli.folder / "state"), **dict(env)}
        screen = screens.enter_context(ReplScreen(cli, "repl", *arguments, env=env))
        screen.wait_for(READING)
        return screen

    with contextlib.ExitStack() as screens:
        yield start


def test_values_are_shown_as_node_shows_them(start):
    repl = start()
    for keys, shown in [
        ("const rate: number = 2", "undefined"),
        ("new Map([[rate, NaN]])", "Map(1) { 2 => NaN }"),
        ("_.size", "1"),
        ("'naïve \\x1b'", "'naïve \\x1B'"),
        ("class A {}; A", "[class A]"),
        ("{ rate, a: [1n] }", "{ rate: 2, a: [ 1n ] }"),
        ("{ const a = 3; a }", "3"),
        ("os.EOL", "'\\n'"),
        ("await new Promise((wake) => setTimeout(wake, 1, 'late'))", "'late'"),
        ("import { sep } from 'node:path'; sep", "'/'"),
        ("_ = 7; 8", "8"),
        ("_", "7"),
        ("setTimeout(() => process.stdout.write('tail')); 1", "1\ntail"),
    ]:
        assert repl.enter(keys) == f"{shown}\n"
    repl.type(CTRL_D)
    assert repl.finish() == 0
    assert termios.tcgetattr(repl.terminal) == repl.modes


def test_an_entry_goes_on_until_it_is_whole(start):
    repl = start()
    for keys, shown in [
        ("function twice(n: number) {\r\treturn n *\r\r2\r}", "undefined"),
        ("twice(\r4)", "8"),
        ("`a\rb`", "'a\\nb'"),
        ("1 /* a\r*/ + 1 // (", "2"),
        ("{ a: 1, b: 2,\rc: 3 }", "{ a: 1, b: 2, c: 3 }"),
        (f"[1]{ALT_ENTER}.length", "1"),
        ("\x1b[200~if (0) 1\relse 'pasted'\x1b[201~", "'pasted'"),
    ]:
        assert repl.enter(keys) == f"{shown}\n"
    assert "SyntaxError" in repl.enter("'open")
    assert "SyntaxError" in repl.enter("1 +* (")


def test_the_guides_example(start, cli):
    cli.write("orders.json", '[{"total": 5}, {"total": 25}]')
    example = (Path(__file__).parents[3] / "docs/guide/repl.md").read_text().split("```")[1]
    entries = [entry.replace("\n| ", "\r").split("\n")[:2] for entry in example.split("\n> ")[1:]]
    repl = start("--mount", "orders.json")
    assert [repl.enter(keys) for keys, _ in entries] == [f"{shown}\n" for _, shown in entries] != []


def test_an_error_is_shown_inertly_and_the_session_goes_on(start):
    repl = start()
    assert "Error: a\\x1b[2J" in repl.enter("let kept = 1; throw new Error('a\\x1b[2J')")
    assert repl.enter("kept") == "1\n"


@pytest.mark.parametrize("endless", ["while (true) count++", "setInterval(() => count++, 1)"])
def test_ctrl_c_undoes_the_entry_and_does_not_leave(start, endless):
    repl = start()
    repl.enter("let count = 1")
    repl.submit(f"console.log('go' + 'ing'); {endless}")
    repl.wait_for("going")
    repl.type(CTRL_C)
    assert "undone" in repl.output()
    repl.type("count = [" + CTRL_C)
    repl.wait_for(READING)
    assert repl.enter("count") == "1\n"


def test_a_limit_undoes_the_entry(start):
    repl = start("--memory", "16MiB")
    repl.enter("let count = 1")
    assert "memory" in repl.enter("count++; new ArrayBuffer(1e8)")
    assert repl.enter("count") == "1\n"


def test_completion_has_no_effect(start, cli):
    repl = start("--mount", ".:/data:rw")
    repl.enter(
        "const order = { get lines() { require('fs').writeFileSync('/data/x', ++readSum + ''); return [] } }"
    )
    repl.enter("let readSum = 0; const crypto = { ownName: 5 }")
    for keys, rest, shown in [
        ("readS", "um", "0"),
        ("1 < Math.SQRT1", "_2", "false"),
        ("crypto?.own", "Name", "5"),
        ("'abc'.leng", "th", "3"),
        ("typeof querys", "tring", "'object'"),
    ]:
        repl.complete(keys, rest)
        assert repl.enter("") == f"{shown}\n"
    repl.complete("order.lines.flatM", "ap")
    repl.type(CTRL_C)
    repl.wait_for(READING)
    assert repl.enter("readSum") == "0\n" and not (cli.folder / "x").exists()


def test_completion_lists_the_choices(start):
    repl = start()
    repl.complete("Math.LOG", "LOG10E")
    assert repl.enter("2E > 1") == "true\n"


def test_history_is_private_and_lasts(start, cli):
    first = start()
    first.enter("[6,\r7].join()")
    first.enter("'other'")
    first.type(CTRL_D)
    assert first.finish() == 0
    assert (cli.folder / "state/secure-exec/history").stat().st_mode & 0o777 == 0o600

    second = start("--mount", ".:/data:rw")
    second.type(UP)
    second.wait_for("other")
    assert second.enter("") == "'other'\n"
    second.type(f"{CTRL_R}join")
    second.wait_for("7]")
    assert second.enter("\r") == "'6,7'\n"
    assert "Error" in second.enter("require('fs').writeFileSync('/data/state/secure-exec/history', '')")


def test_history_can_be_turned_off_or_unwritable(start, cli):
    assert start(env={"SECURE_EXEC_HISTORY": ""}).enter("1") == "1\n"
    assert not (cli.folder / "state").exists()
    cli.write("state", "a file")
    repl = start()
    assert repl.enter("1") == "1\n" and "History will not be kept" in repl.text


def test_a_body_can_be_read_in_a_later_entry(start, server):
    server.routes["/big"] = lambda handler: handler.reply(b"x" * 300_000)
    repl = start("--allow-net", f"{server.url}/big")
    repl.enter(f"const response = await fetch('{server.url}/big')")
    assert repl.enter("(await response.text()).length") == "300000\n"
    assert "access denied" in repl.enter(f"await fetch('{server.url}/other')")


def test_it_says_once_that_files_are_not_kept(start):
    repl = start()
    assert ["--mount .:rw" in repl.enter(f"fs.writeFileSync('{name}', '')") for name in "ab"] == [True, False]


def test_commands(start):
    repl = start()
    repl.enter("let a = .5")
    assert ".clear" in repl.enter(".help")
    assert "no command .load" in repl.enter(".load")
    repl.enter(".clear")
    assert repl.enter("typeof a") == "'undefined'\n"
    repl.submit(".exit")
    assert repl.finish() == 0


def test_process_exit_gives_the_exit_code(start):
    repl = start()
    repl.submit("process.exit(3)")
    assert repl.finish() == 3


def test_sigterm_leaves_and_restores_the_terminal(start):
    repl = start()
    repl.process.send_signal(signal.SIGTERM)
    assert repl.finish() == 143
    assert termios.tcgetattr(repl.terminal) == repl.modes


def test_values_have_colour_unless_it_is_refused(start):
    repl = start(env={"NO_COLOR": ""})
    repl.submit("6 * 7")
    repl.wait_for("\x1b[33m42\x1b[39m")


def test_it_needs_a_terminal(cli):
    done = cli("repl", input=b"1")
    assert done.returncode == 2 and b"needs a terminal" in done.stderr

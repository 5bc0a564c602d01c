"""Records through the real command, its pipes and a terminal."""

import json
import subprocess

import pytest
from support.terminal import PATIENCE_S, Screen


def test_each_result_comes_before_the_next_record(cli):
    process = cli.start("eval", "--each", "json", "it * 2")
    for number in range(300):  # past the point at which output is gathered
        process.stdin.write(b"%d\n" % number)
        process.stdin.flush()
        assert process.stdout.readline() == b"%d\n" % (number * 2)
    assert process.communicate() == (b"", b"")


def test_a_bad_record_is_reported_after_the_earlier_output(cli):
    done = cli("eval", "--each", "json", "it", input=b"1\n" * 999 + b"{oops}", stderr=subprocess.STDOUT)
    assert done.returncode == 1
    assert done.stdout.startswith(b"1\n" * 999 + b"BadRecord: line 1000 of stdin: it is not valid JSON")


def test_a_file_that_is_named_as_for_jq_is_not_taken_for_no_input(cli):
    cli.write("in.json", "[1]")
    cli.write("first.js", "export default () => process.argv[2]")
    for done in (
        cli("eval", "--slurp", "json", "it.length", "in.json"),
        cli("run", "--each", "json", "first.js", "in.json", stdin=subprocess.DEVNULL),
    ):
        assert done.returncode == 2 and b"write < in.json" in done.stderr
    for start in (["eval", "process.argv[2]"], ["run", "first.js"]):
        assert cli(*start, "--each", "json", "in.json", input=b"1").stdout == b'"in.json"\n'


def test_a_comparison_that_a_big_integer_can_never_meet_is_noted(cli):
    done = cli("eval", "--each", "json", "if (it === 9007199254740993) it", input=b"9007199254740993")
    assert (done.returncode, done.stdout) == (0, b"") and b"write 9007199254740993n" in done.stderr


def test_a_file_that_is_written_like_a_one_liner_is_told_how_to_get_its_records(cli):
    cli.write("main.js", "console.log(it.a)")
    assert b"export default (it, index)" in cli("run", "--each", "json", "main.js", input=b"{}").stderr


@pytest.mark.parametrize(
    ("flags", "what"),
    [(["--each", "json"], b"the file of the records"), (["--mount", "in.json"], b"a mounted file")],
)
def test_a_report_never_replaces_the_input(cli, flags, what):
    cli.write("in.json", "1")
    with open(cli.folder / "in.json", "rb") as stdin:
        done = cli("eval", "1", *flags, "--result-file", "in.json", stdin=stdin)
    assert done.returncode == 2 and b"would overwrite " + what in done.stderr
    assert (cli.folder / "in.json").read_text() == "1"


def test_a_reader_that_leaves_ends_the_run_quietly(cli):
    cli.write("input", b"1\n" * 1_000_000)
    with open(cli.folder / "input", "rb") as stdin:
        process = cli.start("eval", "--each", "line", "it", stdin=stdin)
    assert process.stdout.readline() == b'"1"\n'
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (141, b"")


def test_a_producer_that_stalls_is_a_timeout_and_not_the_end(cli):
    process = cli.start("eval", "--slurp", "line", "it", "--timeout", "1s")
    process.stdin.write(b"a\n")
    process.stdin.flush()
    assert (process.wait(), process.stdout.read()) == (124, b"")


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["run", "double.ts", "--each=line", "-r"], "éé\n"),
        (["run", "double.ts", "--slurp", "text"], '"éé"\n'),
        (["run", "value.ts", "--raw"], "a\n"),
        (["eval", "console.log(1); 2", "--no-value"], "1\n"),
        (["eval", "[it]", "--slurp", "text", "--pretty", "--seed", "1"], '[\n  "é"\n]\n'),
        (["eval", "'é'"], '"\\u00e9"\n'),
    ],
)
def test_flags(cli, arguments, printed):
    cli.write("double.ts", "export default (it: string) => it + it")
    cli.write("value.ts", "export default 'a'")
    done = cli(*arguments, input="é".encode())
    assert (done.returncode, done.stdout.decode(), done.stderr) == (0, printed, b"")


def test_a_result_document_holds_what_was_printed(cli):
    each = json.loads(cli("eval", "it", "--each", "json", "--json", input=b"1 2").stdout)
    assert (each["stdout"], "value" in each) == ("1\n2\n", False)
    last = json.loads(cli("eval", "it", "--slurp", "json", "--events", input=b"1 2").stdout.splitlines()[-1])
    assert (last["stdout"], last["value"]) == ("[1,2]\n", [1, 2])


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["run", "-", "--each", "line"], b"The snippet and the records"),
        (["eval", "it", "--slurp", "json", "--inputs", "-"], b"--inputs and the records"),
        (["eval", "it", "--each", "yaml"], b"json, line, csv"),
        (["run", "tool.wasm", "--each", "line"], b"WebAssembly"),
    ],
)
def test_bad_usage(cli, arguments, complaint):
    cli.write("tool.wasm", b"\0asm\1\0\0\0")
    done = cli(*arguments)
    assert (done.returncode, done.stdout, complaint in done.stderr) == (2, b"", True)


@pytest.mark.parametrize(("no_color", "array"), [("", '[\x1b[32m"\\u009b"\x1b[0m]'), ("1", '["\\u009b"]')])
def test_a_terminal_gets_colour_and_inert_data(cli, no_color, array):
    arguments = ("eval", "it", "--each", "json", "-r")
    with Screen(cli, *arguments, stdin=subprocess.PIPE, env={"NO_COLOR": no_color}) as screen:
        screen.process.communicate(b'"\\u001b[2J" ["\\u009b"]', PATIENCE_S)
        assert (screen.finish(), screen.text) == (0, f"\\u001b[2J\n{array}\n")

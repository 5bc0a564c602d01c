"""What the host holds for a run is charged at its real size, and given back."""

import json
import sys
import threading
import tracemalloc

import pytest

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.limits import MIB

PRELUDE = """const fs = require('fs'), zlib = require('zlib'), crypto = require('crypto');
             const x = (n) => 'x'.repeat(n);"""


def sandbox(memory="32MiB", functions=None, **limits):
    policy = Policy.from_dict({"limits": {"memory": memory, **limits}})
    return Sandbox(policy, functions=functions and {"host": functions})


def run(code, box=None):
    return (box or sandbox()).evaluate(f"{PRELUDE}(async () => {{ {code} }})()", language="js")


def run_and_trace(code, box=None):
    run("", box)
    tracemalloc.start()
    try:
        return run(code, box), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def refusal(result):
    assert result.error and result.error.code == "ERR_MEMORY_LIMIT", result.error
    return result.error.message


def importing(name, text, times):
    return f"""fs.writeFileSync('/tmp/{name}', {text});
               for (let i = 0; i < {times}; i++) await import('/tmp/{name}?' + i)"""


def test_a_module_of_short_lines_holds_no_more_than_its_text():
    result, peak = run_and_trace(importing("m.mjs", "'//é' + '\\n'.repeat(7e5) + 'new Error().stack'", 14))
    assert result.error is None
    assert peak < 20 * MIB


@pytest.mark.parametrize("name", ["m.mjs", "m.mts"])
def test_modules_are_charged_at_the_width_of_their_text(name):
    result, peak = run_and_trace(importing(name, "'//! 😀' + x(2e5)", 200), sandbox("8MiB"))
    assert "its modules" in refusal(result)
    assert peak < 24 * MIB


def test_a_source_map_is_charged():
    code = """for (let i = 0; ; i++) {
                fs.writeFileSync('/tmp/m.mts', `/*${i}*/` + 'if (0) 0;'.repeat(2000));
                await import('/tmp/m.mts?' + i);
              }"""
    result, peak = run_and_trace(code, sandbox("4MiB"))
    assert refusal(result)
    assert peak < 20 * MIB


@pytest.mark.parametrize(
    ("name", "text"),
    [("m.cjs", "'//' + x(5e5)"), ("m.cts", "'//' + x(5e5)"), ("m.json", "`1${' '.repeat(5e5)}`")],
)
def test_a_module_that_is_loaded_again_is_charged_once(name, text):
    code = f"const path = '/tmp/{name}'; fs.writeFileSync(path, {text});"
    code += "for (let i = 0; i < 60; i++) { require(path); delete require.cache[path] }"
    assert run(code, sandbox("8MiB")).error is None


def test_a_session_outlives_more_source_than_its_memory():
    with sandbox("2MiB").session() as session:
        assert [session.evaluate(f"//{'x' * 200_000}\n{n}", language="js").value for n in range(30)] == [
            *range(30)
        ]


@pytest.mark.parametrize("separator", [",", ";", "[", "{"])
def test_marks_inside_a_string_are_not_containers(separator):
    assert len(run(f"return '1{separator}2{separator}\\n'.repeat(5e5)").value) == 2_500_000


@pytest.mark.parametrize(
    "value", ["Array(1e5).fill('ab')", "Array(15e4).fill(0.5)", "Array(3e4).fill({ a: [] })"]
)
def test_many_small_things_are_refused_before_they_are_made(value):
    result, peak = run_and_trace(f"return {value}", sandbox("4MiB"))
    assert "the size of its value" in refusal(result)
    assert peak < 4 * MIB


def test_a_value_counts_against_output_in_bytes():
    box = sandbox(output="1000B")
    assert run("return '€'.repeat(332)", box).value == "€" * 332
    assert run("return '€'.repeat(333)", box).error.code == "ERR_OUTPUT_LIMIT"


def test_an_argument_is_charged_before_it_is_decoded():
    result, peak = run_and_trace("URL.canParse(x(3e6) + '\\u{1F600}')", sandbox("11MiB"))
    assert refusal(result)
    assert peak < 4 * MIB


def test_a_childs_copies_of_its_arguments_are_charged():
    assert "password" in refusal(run("crypto.pbkdf2Sync(Buffer.alloc(12e6), 'a', 1e6, 8, 'sha256')"))


def test_brotli_is_charged_as_it_grows():
    code = "return zlib.brotliDecompressSync(zlib.brotliCompressSync('hello')).toString()"
    assert run(code, sandbox("8MiB")).value == "hello"
    code = """const stream = zlib.createBrotliCompress({ params: { 1: 2, 2: 24 } }).resume();
              for (;;) await new Promise((done) => stream.write(crypto.randomBytes(1e5), done))"""
    assert "compression streams" in refusal(run(code, sandbox("8MiB")))


def test_a_brotli_decoder_is_charged_for_its_window():
    code = "zlib.brotliDecompressSync(zlib.brotliCompressSync('a', { params: { 1: 4, 2: %d } }))"
    assert run(code % 20, sandbox("8MiB")).error is None
    assert "compression streams" in refusal(run(code % 24, sandbox("8MiB")))


def test_the_inputs_of_calls_under_way_are_charged_together():
    over = threading.Event()
    box = sandbox("8MiB", {"hang": lambda value: over.wait(60), "take": lambda value: None})
    code = "const value = '😀' + x(4e5); for (let i = 0; i < 16; i++) %s({ value })"
    try:
        assert run(code % "await host.take", box).error is None
        assert refusal(run(code % "host.hang", box))
    finally:
        over.set()


def test_answers_are_charged_until_they_are_collected():
    box = sandbox("16MiB", {"wide": lambda: "😀" + "x" * MIB})
    assert run("for (let i = 0; i < 16; i++) await host.wide()", box).error is None
    assert "the result of host.wide" in refusal(
        run("for (let i = 0; i < 16; i++) host.wide(); for (;;);", box)
    )


def test_kept_errors_hold_a_bounded_amount_of_input():
    def keep(value):
        raise ValueError(value)

    code = "for (let i = 0; i < 30; i++) await host.keep({ value: x(15e5) }).catch(() => {})"
    result = run(code, sandbox(functions={"keep": keep}))
    assert result.error is None
    assert 5 < len(result.host_errors) < 20


def test_kept_errors_hold_a_bounded_amount_of_text():
    def fail():
        raise ValueError("x" * MIB)

    result = run(
        "for (let i = 0; i < 30; i++) await host.fail().catch(() => {})", sandbox(functions={"fail": fail})
    )
    assert len(result.host_errors) == 16


def test_a_long_key_is_not_repeated_for_each_integer_under_it():
    code = """const { a } = await host.echo({ value: { a: { [x(1e5)]: Array(2000).fill([2n ** 60n]) } } });
              return Object.values(a)[0].every(([n]) => n === 2n ** 60n)"""
    result, peak = run_and_trace(code, sandbox(functions={"echo": lambda value: value}))
    assert result.value is True
    assert peak < 8 * MIB


def test_a_commands_reply_is_priced_before_it_is_parsed(tmp_path):
    (tmp_path / "reply.py").write_text("print('[' + '[],' * 500_000 + '[]]')")
    entry = {"command": [sys.executable, str(tmp_path / "reply.py")]}
    policy = Policy.from_dict({"limits": {"memory": "16MiB"}, "functions": {"host": {"many": entry}}})
    assert "the result of host.many" in refusal(Sandbox(policy).evaluate("await host.many()"))


def test_an_inputs_file_that_no_vm_could_hold_is_refused_unparsed(cli):
    cli.write("inputs.json", json.dumps({"rows": [[]] * 500_000}))
    done = cli("eval", "--memory", "4MiB", "--inputs", "inputs.json", "1")
    assert (done.returncode, b"too many values for the memory limit of 4MiB" in done.stderr) == (2, True)
    assert (
        cli("eval", "--memory", "64MiB", "--inputs", "inputs.json", "inputs.rows.length").stdout
        == b"500000\n"
    )


def test_a_session_keeps_streams_that_fitted_when_they_were_opened():
    with sandbox("4MiB").session() as session:
        code = """for (let i = 0; i < %d; i++)
                    await new Promise((done) => all[all.push(zlib.createGzip()) - 1].flush(done))"""
        assert session.evaluate(f"{PRELUDE} var all = []; {code % 30}").error is None
        assert session.evaluate("all.length").value == 30
        assert "compression streams" in refusal(session.evaluate(code % 60))

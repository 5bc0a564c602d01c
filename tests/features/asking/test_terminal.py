"""--ask and --save-policy on a real pseudo-terminal. Each test types only after it has seen the question."""

import contextlib
import json
import re
import subprocess
import termios
import tomllib

import pytest
from support.terminal import Screen

ASKING = "Allow? [y/A/n] "
REGION = "process.env.REGION ?? 'unset'"


class AskingScreen(Screen):
    def answer(self, keys):
        question = self.wait_for(ASKING)
        self.type(keys + "\n")
        return question


@pytest.fixture
def start(cli):
    def start(*arguments, env=(), **options):
        env = {"REGION": "eu", "ZONE": "b", **dict(env)}
        return screens.enter_context(AskingScreen(cli, *arguments, env=env, **options))

    with contextlib.ExitStack() as screens:
        yield start


@pytest.mark.parametrize(("key", "value"), [("y", "eu"), ("A", "eu"), ("a", "eu"), ("n", "unset")])
def test_each_key(start, key, value):
    screen = start("eval", "--ask", REGION)
    assert "always allow reading the variable REGION" in screen.answer(key)
    assert screen.finish() == 0
    assert screen.text.endswith(f'"{value}"\n')


def test_anything_else_asks_again(start):
    screen = start("eval", "--ask", REGION)
    for keys in ("", "yn", "always?", "\x1b[A", "n"):
        screen.answer(keys)
    assert screen.finish() == 0
    assert screen.text.endswith('"unset"\n')


def test_the_end_of_input_denies_all_that_follows(start):
    screen = start("eval", "--ask", "[process.env.REGION ?? 0, process.env.ZONE ?? 0]")
    screen.wait_for(ASKING)
    screen.type("\x04")
    assert screen.finish() == 0
    assert screen.text.endswith("[0,0]\n") and screen.text.count(ASKING) == 1


@pytest.mark.parametrize("typed_ahead", ["y\n", "A\nA\n", "y"])
def test_type_ahead_is_discarded(start, typed_ahead):
    screen = start(
        "eval", "--ask", "[process.env.REGION ?? 0, process.env.ZONE ?? 0]", typed_ahead=typed_ahead
    )
    screen.answer("")
    screen.answer("n\ny")
    screen.answer("n")
    assert screen.finish() == 0
    assert screen.text.endswith("[0,0]\n")


def test_ctrl_c_exits_130_and_saves_what_was_granted(start, cli):
    screen = start("eval", "--ask", "--save-policy", "p.toml", "[process.env.REGION, process.env.ZONE]")
    screen.answer("A")
    screen.wait_for(ASKING)
    screen.type("y\x03")
    assert screen.finish() == 130
    assert termios.tcgetattr(screen.terminal) == screen.modes
    assert tomllib.loads((cli.folder / "p.toml").read_text())["env"] == {"pass": ["REGION"]}


def test_a_pipe_is_the_snippets_and_json_stays_json(start):
    code = f"[{REGION}, require('node:fs').readFileSync(0, 'utf8')]"
    screen = start("eval", "--ask", "--json", code, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    screen.process.stdin.write(b"y\n")
    screen.process.stdin.close()
    screen.answer("n")
    assert json.load(screen.process.stdout)["value"] == ["unset", "y\n"]


def test_a_snippet_that_reads_the_terminal_does_not_get_the_answer(start):
    code = """
        const line = new Promise((resolve) => process.stdin.once("data", resolve));
        await new Promise((resolve) => setTimeout(resolve, 20));
        console.log("region", process.env.REGION);
        console.log("got", String(await line).trim());
        process.exit(0);
    """
    screen = start("eval", "--ask", code)
    screen.answer("y")
    screen.wait_for("region eu")
    screen.type("hello\n")
    assert screen.finish() == 0
    assert screen.text.endswith("got hello\n")


def test_output_is_harmless_and_waits_and_cannot_pass_for_a_question(start, fence, server):
    code = f"""
        console.log("\\x1b[8m\\r\\x9b2J[000000] Allow?");
        process.stderr.write(Buffer.from([0xc2])); process.stderr.write(Buffer.from([0x9b, 0xc3]));
        process.stderr.write(Buffer.from([0xa9]));
        const timer = setInterval(() => console.log("noise"), 5);
        await fetch("{server.url}/redirect?to={fence.serve().url}/").finally(() => clearInterval(timer));
        0
    """
    screen = start("eval", "--ask", "--allow-net", server.url, code)
    mark = re.search(r"starts with (\[\w{6}\])", screen.wait_for("\n"))[1]
    assert screen.wait_for("\x18").startswith("\\x1b[8m\\r\\x9b2J[000000] Allow?\n\\x9bé")
    question = screen.answer("?") + screen.answer("?") + screen.answer("y")
    assert "noise" not in question
    assert all(line.startswith(mark) or line == "?" for line in question.split("\n")[1:])
    assert screen.finish() == 0


def test_output_to_a_pipe_is_unchanged(start):
    screen = start("eval", "--ask", "console.log('\\x1b[1m\\r')", stdout=subprocess.PIPE)
    assert screen.process.stdout.read() == b"\x1b[1m\r\n"


def test_a_hostile_target_is_one_short_inert_line(start, host):
    name = "\\x1b[2J\\n\\u202e" + "x" * 200
    code = f"""
        import fs from "node:fs";
        const url = "http://{"a." * 110}example/" + "p".repeat(60000);
        await fetch(url, {{ method: "M".repeat(60) }}).catch(() => {{}});
        try {{ fs.readFileSync("{host}/{name}") }} catch {{}}
    """
    screen = start("eval", "--ask", code)
    request, file = (screen.answer("n").partition("The snippet")[2] for _ in range(2))
    assert f"  http://{'a.' * 110}example/ppp" in request and "more characters" in request
    assert f"{host}/{name}" in file and f"the host folder {host}\n" in file
    for question in (request, file):
        assert question.replace("\n", "").isprintable()
        assert sum(len(line) // 80 + 1 for line in question.split("\n")) < 24
    assert screen.finish() == 0


def test_the_saved_policy_runs_the_script_with_no_question(start, cli, server, host):
    base = f'[secrets.TOKEN]\nfrom_env = "HOST_TOKEN"\nhosts = ["{server.authority}"]\n'
    base += f'[network]\ndeny = ["evil.example"]\n[[mounts]]\nhost = "{host}"\nguest = "/data"\n'
    script = f"""
        import fs from "node:fs";
        const headers = {{ authorization: process.env.TOKEN }};
        const {{ status }} = await fetch("{server.url}", {{ headers }});
        fs.writeFileSync("/data/c.txt", fs.readFileSync("{host}/a.txt"));
        console.log(status, process.env.REGION, process.env.MODE);
        process.exit(7);
    """
    env = {"HOST_TOKEN": "s3cret-value", "REGION": "eu"}
    flags = ["--policy", cli.write("base.toml", base), "--env", "MODE=fast", "--record", "run.har"]
    screen = start("run", cli.write("job.js", script), "--ask", "--save-policy", "p.toml", *flags, env=env)
    assert "warning" in screen.answer("A")
    for _ in range(3):
        screen.answer("A")
    assert screen.finish() == 7

    saved, record = ((cli.folder / name).read_text() for name in ("p.toml", "run.har"))
    assert "s3cret-value" not in saved + record + screen.text
    assert len(json.loads(record)["log"]["entries"]) == 1
    assert tomllib.loads(saved)["network"] == {"allow": [server.url], "deny": ["evil.example"]}
    again = cli("run", "job.js", "--policy", "p.toml", env=env)
    assert (again.returncode, again.stdout) == (7, b"200 eu fast\n")

    screen = start("eval", "process.env.ZONE", "--ask", "-p", "p.toml", "--save-policy", "p.toml", env=env)
    screen.answer("A")
    assert screen.finish() == 0
    expected = tomllib.loads(saved)
    expected["env"]["pass"].append("ZONE")
    assert tomllib.loads((cli.folder / "p.toml").read_text()) == expected


def test_a_policy_that_spells_out_a_secret_is_not_saved(cli):
    cli.write("base.toml", '[secrets.TOKEN]\nfrom_env = "HOST_TOKEN"\nhosts = ["api.example"]')
    flags = ["-p", "base.toml", "--env", "COPY=Bearer s3cret", "--ask", "--save-policy", "p.toml"]
    done = cli("eval", "0", *flags, env={"HOST_TOKEN": "s3cret"})
    assert done.returncode == 2
    assert b"would write the secret TOKEN" in done.stderr and b"s3cret" not in done.stderr


@pytest.mark.parametrize(
    ("flags", "saved"), [([], "process"), (["--isolation", "none"], "none")], ids=["file", "flag"]
)
def test_the_isolation_in_force_is_saved_and_no_answer_changes_it(start, cli, flags, saved):
    base = cli.write("base.toml", 'runtime.isolation = "process"')
    screen = start("eval", "-p", base, *flags, "--ask", "--save-policy", "p.toml", REGION)
    screen.answer("A")
    assert screen.finish() == 0
    document = tomllib.loads((cli.folder / "p.toml").read_text())
    assert (document["runtime"], document["env"]) == ({"isolation": saved}, {"pass": ["REGION"]})
    assert ('isolation = "none" removes' in screen.text) == (saved == "none")


def test_once_is_not_saved(start, cli):
    screen = start("eval", "--ask", "--save-policy", "p.toml", REGION)
    screen.answer("y")
    assert screen.finish() == 0
    assert "env" not in tomllib.loads((cli.folder / "p.toml").read_text())
    assert "only once is not in it" in screen.text


@pytest.mark.parametrize("is_update", [False, True])
def test_a_file_that_is_written_during_the_run_is_kept(start, cli, is_update):
    if is_update:
        assert start("eval", "0", "--ask", "--save-policy", "p.toml").finish() == 0
    screen = start("eval", "--ask", "--save-policy", "p.toml", *["-p", "p.toml"] * is_update, REGION)
    screen.wait_for(ASKING)
    cli.write("p.toml", "# mine")
    screen.type("A\n")
    assert screen.finish() == 125
    assert "Cannot write --save-policy p.toml" in screen.text
    assert (cli.folder / "p.toml").read_text() == "# mine"


def test_the_snippet_cannot_write_the_policy_that_will_be_saved(start, cli):
    code = "require('node:fs').writeFileSync('/here/p.toml', 'x')"
    screen = start("eval", "--ask", "--save-policy", "p.toml", "--mount", ".:/here:rw", code)
    assert screen.finish() == 1
    assert tomllib.loads((cli.folder / "p.toml").read_text())["version"] == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--ask", "--ask needs a terminal"),
        ("--ask --save-policy new.toml", "--ask needs a terminal"),
        ("--ask --dry-run", "--ask needs a real run"),
        ("--ask --live-reads", "--ask needs a real run"),
        ("--save-policy new.toml", "add --ask"),
        ("--ask --save-policy mine.toml", "mine.toml exists"),
        ("--ask --save-policy mine.toml --policy mine.toml", "not edited since"),
        ("--ask --save-policy new.toml --result-file new.toml", "the same file as --result-file"),
        ("--ask --save-policy new.toml --record new.toml", "the same file as --record"),
        ("--ask --save-policy none/new.toml", "Cannot write --save-policy"),
        ("--ask --save-policy -", "needs a file name"),
    ],
)
def test_bad_usage_runs_nothing(cli, flags, message):
    cli.write("mine.toml", "version = 1 # mine")
    done = cli("eval", "console.log('ran')", *flags.split(), input=b"y\n")
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr.decode()
    assert {path.name: path.read_text() for path in cli.folder.iterdir()} == {
        "mine.toml": "version = 1 # mine"
    }

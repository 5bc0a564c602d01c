"""The SDK's own client, against the real command."""

import json
import sys
from contextlib import contextmanager
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal
from conftest import PATIENCE_S, Cli
from mcp import Client, MCPError, StdioServerParameters

POLICY = """
[limits]
memory = "48MiB"
[network]
allow = [{ url = "https://api.example.com/v1/", methods = ["GET"] }]
deny = ["admin.example.com"]
[env]
set = { MODE = "value-of-mode" }
[secrets.API_TOKEN]
from_file = "host-token"
hosts = ["api.example.com"]
[[mounts]]
host = "host-data"
guest = "/data"
[modules]
roots = ["host-modules"]
"""

FUNCTIONS = '''
import asyncio
from secure_exec_cli import FunctionError

_arrivals = asyncio.Barrier(4)

def total(customer: int) -> int:
    """What a customer has spent."""
    if customer < 0:
        raise FunctionError("No such customer")
    return customer * 100

def broken() -> None:
    raise RuntimeError("private detail")

async def meet() -> int:
    return await _arrivals.wait()
'''


class Connection:
    def __init__(self, portal, client, folder):
        self.portal, self.client, self.folder = portal, client, folder

    def start(self, tool, **arguments):
        return self.portal.start_task_soon(partial(self.client.call_tool, tool, arguments))

    def run(self, code, **arguments):
        return self.start("run_code", code=code, **arguments).result()

    def check(self, code, **arguments):
        return self.start("check_code", code=code, **arguments).result()

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}


@contextmanager
def connect(cli, *options, mode="auto"):
    program, *arguments = *cli.command, "mcp", *options
    command = StdioServerParameters(command=program, args=arguments, env=cli.env, cwd=cli.folder)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(
            Client(command, mode=mode, read_timeout_seconds=PATIENCE_S)
        ) as client,
    ):
        yield Connection(portal, client, cli.folder)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("served"))
    cli.write("host-token", "value-of-token")
    cli.write("host-data/note.txt", "hello")
    cli.write("host-modules/util.js", "export const six = 6")
    options = "--policy", cli.write("policy.toml", POLICY), "--functions", cli.write("orders.py", FUNCTIONS)
    with connect(cli, *options) as connection:
        yield connection


def text_of(reply):
    [content] = reply.content
    return content.text


def assert_nothing_private(model, served):
    sent = model.model_dump_json()
    assert [
        each for each in (str(served.folder), "host-", "value-of-", "private detail") if each in sent
    ] == []


def test_the_description_tells_the_policy_and_the_functions(served):
    tools = served.tools()
    assert list(tools) == ["run_code", "check_code"]
    assert list(tools["run_code"].input_schema["properties"]) == ["code", "language", "inputs", "stdin"]
    told = ["https://api.example.com/v1/ (GET)", "never: admin.example.com", "/data (read-only)", "MODE"]
    told += ["process.env.API_TOKEN", "48MiB of memory", "What a customer has spent.", "customer: number"]
    assert [each for each in told if each not in tools["run_code"].description] == []
    for tool in tools.values():
        assert_nothing_private(tool, served)


def test_a_client_with_the_older_handshake_and_no_policy(cli):
    with connect(cli, "--timeout", "200ms", mode="legacy") as connection:
        assert "Network: none." in connection.tools()["run_code"].description
        reply = connection.run("for (;;);", language="js")
    assert (reply.is_error, reply.structured_content["outcome"]) == (True, "timed_out")


def test_a_reply_lists_the_files_that_were_left_and_names_no_mount(served):
    code = (
        "const fs = require('fs'); fs.writeFileSync('chart.svg', '<svg/>'); fs.writeFileSync('/data/a', '')"
    )
    reply = served.run(code)
    assert reply.structured_content["files"] == [{"path": "chart.svg", "size": 6}]
    assert "chart.svg (6 bytes)" in text_of(reply)
    assert_nothing_private(reply, served)


def test_a_run_gives_the_document_and_a_text(served):
    code = "console.log(require('fs').readFileSync(0, 'utf8')); const n: number = inputs.n; ({ n, no: null })"
    reply = served.run(code, inputs={"n": 2}, stdin="typed")
    document = reply.structured_content
    assert (reply.is_error, document["outcome"], document["error"]) == (False, "succeeded", None)
    assert (document["value"], document["stdout"]) == ({"n": 2, "no": None}, "typed\n")
    assert "truncated" not in document
    assert text_of(reply) == 'value: {"n":2,"no":null}\n\nstdout:\ntyped'


def test_each_call_is_fresh(served):
    assert text_of(served.run("globalThis.kept = null")) == "value: null"
    assert text_of(served.run("globalThis.kept")) == "The code ran, with no output and no value."


@pytest.mark.parametrize(
    ("line", "code"), [("null.field", "ERR_UNCAUGHT"), ("let let = ;", "ERR_SYNTAX")], ids=["throw", "syntax"]
)
def test_a_failure_is_a_tool_error_with_the_frame(served, line, code):
    reply = served.run(f"const a = 1\n{line}")
    assert reply.is_error
    assert [each for each in (code, line, "snippet.ts:2:") if each not in text_of(reply)] == []


def test_a_denial_is_told_even_when_caught(served):
    reply = served.run("try { require('fs').writeFileSync('/data/new', '') } catch {}")
    assert text_of(reply) == "denied by the policy:\nfile write /data/new"
    assert_nothing_private(reply, served)


def test_the_access_list_holds_no_host_path(served):
    reply = served.run(
        "import fs from 'node:fs'; import { six } from './util.js'; fs.readFileSync('/data/note.txt') + six"
    )
    assert reply.structured_content["value"] == "hello6"
    assert {each["kind"] for each in reply.structured_content["access"]} == {"file", "module"}
    assert_nothing_private(reply, served)


def test_a_secret_that_went_missing_is_not_located_for_the_model(served):
    token = served.folder / "host-token"
    moved = token.rename(served.folder / "moved")
    try:
        reply = served.run("1")
    finally:
        moved.rename(token)
    assert reply.is_error
    assert_nothing_private(reply, served)


def test_host_functions(served):
    assert served.run("await orders.total({ customer: 7 })").structured_content["value"] == 700
    assert "No such customer" in text_of(served.run("await orders.total({ customer: -1 })"))
    reply = served.run("await orders.broken({})")
    assert reply.is_error
    assert_nothing_private(reply, served)


def test_calls_overlap(served):
    calls = [served.start("run_code", code="await orders.meet({})") for _ in range(4)]
    assert sorted(call.result().structured_content["value"] for call in calls) == [0, 1, 2, 3]


def test_calls_past_the_bound_wait_for_their_turn(served):
    code = "await new Promise((resolve) => setTimeout(resolve, 20)); inputs.n"
    calls = [served.start("run_code", code=code, inputs={"n": n}) for n in range(30)]
    assert [call.result().structured_content["value"] for call in calls] == list(range(30))


@pytest.mark.parametrize(
    ("key", "code"),
    [
        ("stdout", "console.log('first' + 'x'.repeat(1e6) + 'last')"),
        ("stderr", "console.error('first' + 'x'.repeat(1e6) + 'last')"),
        ("value", "'first' + 'x'.repeat(1e6) + 'last'"),
        ("error", "throw new Error('first' + 'x'.repeat(3000) + 'last')"),
    ],
)
def test_what_is_long_is_cut_and_says_so(served, key, code):
    reply = served.run(code)
    assert reply.structured_content["truncated"] == [key]
    assert [each for each in ("firstx", "characters are cut]", "xlast") if each not in text_of(reply)] == []
    assert len(reply.model_dump_json()) < 25_000


def test_a_long_access_list_keeps_its_denials(served):
    reply = served.run(
        "const fs = require('fs'); for (let n = 0; n < 99; n++) fs.existsSync(`/data/${n}`);"
        "fs.writeFileSync('/data/new', '')"
    )
    document = reply.structured_content
    assert (len(document["access"]), document["access"][0]["allowed"]) == (30, False)
    assert document["truncated"] == ["access"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (r"({ '\ud800': '\udc00é' })", {"\ud800": "\udc00é"}),
        ("let a = []; for (let n = 1; n < 300; n++) a = [a]; a", json.loads("[" * 300 + "]" * 300)),
    ],
    ids=["surrogates", "deep"],
)
def test_a_value_that_the_protocol_cannot_carry_comes_as_text(served, code, expected):
    document = served.run(code).structured_content
    assert "value" not in document
    assert json.loads(document["value_json"]) == expected


def test_odd_numbers_bytes_and_messages(served):
    assert served.run("10n ** 3999n").structured_content["value"] == 10**3999
    assert served.run("process.stdout.write(Buffer.of(255))").structured_content["stdout_base64"] == "/w=="
    assert served.run(r"throw new Error('\ud800')").structured_content["error"]["code"] == "ERR_UNCAUGHT"


@pytest.mark.parametrize("tool", ["run_code", "check_code"])
@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        *(
            ({"code": "1", name: "x"}, f"{name}: there is no such argument")
            for name in ("policy", "timeout", "isolation", "allow_net", "file", "filename")
        ),
        ({}, "code: Field required"),
        ({"code": 1}, "code: Input should be a valid string"),
        ({"code": "1", "language": "py"}, "language: Input should be 'ts', 'tsx', 'js' or 'jsx'"),
    ],
)
def test_bad_arguments_are_refused(served, tool, arguments, problem):
    reply = served.start(tool, **arguments).result()
    assert (reply.is_error, text_of(reply)) == (True, f"Nothing ran. {problem}")


def test_an_unknown_tool(served):
    with pytest.raises(MCPError, match="The tools are run_code and check_code"):
        served.start("shell").result()


def test_check_knows_the_functions_and_the_policy(served):
    assert text_of(served.check("await orders.total({ customer: 7 })")) == "No problems found."
    reply = served.check("await orders.total({ customer: '7' })\nawait fetch('https://admin.example.com/')")
    assert (reply.is_error, reply.structured_content["passed"]) == (False, False)
    assert [each["line"] for each in reply.structured_content["diagnostics"]] == [1, 2]
    assert "snippet.ts:1:22: error TS2322" in text_of(reply)
    assert_nothing_private(
        served.check("import './missing.js'; import '../outside.js'; import 'zod'"), served
    )


def test_the_policys_commands_and_servers_are_offered(cli):
    upstream = """
from mcp.server import MCPServer

server = MCPServer("upstream")

@server.tool()
def double(n: int) -> int:
    "Twice n."
    return n * 2

server.run()
"""
    policy = f"""
[functions.shell.echo]
command = ["cat"]
[mcp.maths]
command = {json.dumps([sys.executable, str(cli.folder / cli.write("host-upstream.py", upstream))])}
tools = ["double"]
"""
    with connect(cli, "--policy", cli.write("policy.toml", policy)) as connection:
        tool = connection.tools()["run_code"]
        reply = connection.run("await maths.double(await shell.echo({ n: 21 }))")
    assert "Twice n." in tool.description
    assert reply.structured_content["value"] == {"result": 42}
    assert_nothing_private(tool, connection)
    assert_nothing_private(reply, connection)

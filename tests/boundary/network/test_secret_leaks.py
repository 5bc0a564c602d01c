"""Indirect ways to a secret, and what the command prints of one."""

import base64
import gzip
import json
import random
import re
from urllib.parse import quote

import pytest

from secure_exec_cli import Policy, evaluate

VALUE = "made-up???Zq81>>>xK4v9Tn07Lw"
MARK = "secure-exec-secret-TOKEN-placeholder"
BASIC = base64.b64encode(f"me:{VALUE}".encode()).decode()


@pytest.fixture
def run(server, monkeypatch):
    monkeypatch.setenv("MADE_UP", VALUE)

    def run(code, *, host=server.authority, dry_run=False):
        secrets = {"TOKEN": {"from_env": "MADE_UP", "hosts": [host]}}
        policy = Policy.from_dict({"network": {"allow": [server.authority]}, "secrets": secrets})
        start = f"const key = process.env.TOKEN, url = '{server.url}';"
        return evaluate(start + code, policy=policy, dry_run=dry_run)

    return run


@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_the_compressed_size_of_an_echo_is_hidden(run, server, method):
    """It shrinks when a guess beside the value is right, which gives the value away letter by letter."""
    body = gzip.compress(VALUE.encode())
    server.routes["/"] = lambda handler: handler.reply(body, headers=[("Content-Encoding", "gzip")])
    code = f"[...(await fetch(url, {{ method: '{method}', headers: {{ key }} }})).headers.keys()]"
    assert run(code).value == ["content-encoding"]


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(("override", "is_allowed"), [("'GET'", True), ("'DELETE'", False), ("key", False)])
def test_a_method_override_must_suit_the_secret_too(run, server, override, is_allowed, dry_run):
    code = f"(await fetch(url, {{ headers: {{ key, 'x-http-method-override': {override} }} }})).status"
    result = run(code, host={"url": server.url, "methods": ["GET"]}, dry_run=dry_run)
    assert [entry.allowed for entry in result.access if entry.kind == "secret"] == [is_allowed]
    assert len(server.received) == (is_allowed and not dry_run)


@pytest.mark.parametrize(
    "echo",
    [VALUE.lower(), VALUE.upper(), BASIC.replace("/", "\\/"), quote(BASIC, "")],
    ids=["lower", "upper", "basic in json", "basic in a url"],
)
def test_an_echo_as_servers_commonly_rewrite_it(run, server, echo):
    server.routes["/"] = lambda handler: handler.reply(echo.encode())
    code = "await (await fetch(url, { headers: { authorization: `Basic ${btoa(`me:${key}`)}` } })).text()"
    assert run(code).value in (MARK, base64.b64encode(f"me:{MARK}".encode()).decode())


@pytest.mark.parametrize("flags", [[], ["--types"]])
def test_check_does_not_read_a_secrets_file(cli, flags):
    cli.write("key.json", '{"made_up_7Hq2Lx": 1}')
    cli.write("main.ts", 'import key from "./key.json"; export const n: number = key;')
    cli.write("p.toml", '[modules]\nroots = ["."]\n[secrets.KEY]\nfrom_file = "key.json"\nhosts = ["a.test"]')
    done = cli("check", "main.ts", "--policy", "p.toml", *flags)
    assert not re.search(rb"made_up|Traceback|ERR_INTERNAL", done.stdout + done.stderr)


def test_explain_needs_no_value(cli):
    cli.write("note.txt", "")
    secret = 'secrets.KEY = { from_env = "NO_SUCH_VARIABLE", hosts = ["a.test"] }'
    cli.write("p.toml", secret + '\nmounts = [{ host = ".", guest = "/data" }]')
    done = cli("policy", "explain", "p.toml", "/data/note.txt")
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("flags", [[], ["--json"], ["--events"], ["--result-file", "result.json"]])
def test_no_output_of_the_command_holds_the_value(cli, server, fence, flags):
    other = fence.serve()

    def drip(handler):
        handler.start_chunks()
        for character in [*handler.received.header("key"), ""]:
            handler.send_chunk(character.encode())

    def packed(handler):
        body = gzip.compress(handler.received.header("key").encode())
        handler.reply(body, headers=[("Content-Encoding", "gzip")])

    server.routes |= {"/drip": drip, "/gzip": packed}
    cli.write(
        "p.toml",
        f"""network.allow = {json.dumps([server.authority, other.authority])}
        secrets.TOKEN = {{ from_env = "MADE_UP", hosts = ["{server.authority}"] }}""",
    )
    code = f"""const key = process.env.TOKEN, authorization = `Basic ${{btoa(`me:${{key}}`)}}`;
        const get = async (path, headers) => (await fetch("{server.url}" + path, {{ headers }})).text();
        for (const path of ["/drip", "/gzip"]) console.log(await get(path, {{ key }}));
        for (const path of ["/", "/redirect?to={other.url}"])
            console.error(await get(path, {{ authorization }}));
        await get("/redirect?to={other.url}", {{ key }})"""
    done = cli("run", cli.write("main.mjs", code), "--policy", "p.toml", *flags, env={"MADE_UP": VALUE})
    saved = "".join(path.read_text() for path in cli.folder.glob("result.json"))
    seen = f"{done.stdout} {done.stderr} {saved} {other.received}"
    assert (done.returncode, len(other.received), bool(saved)) == (1, 1, "result.json" in flags)
    assert (server.received[0].header("key"), done.stdout.count(MARK.encode()) >= 2) == (VALUE, True)
    assert VALUE not in seen and BASIC not in seen


@pytest.mark.parametrize(
    "echo",
    [
        r"Made+Up/Key\u003d\u003d",
        r"Made\u002BUp\/Key==",
        "Made%2bUp%2fKey%3d%3D",
        "Made&plus;Up&#0047;Key&#X3D;&equals;",
        r"Made%252BUp\\\/Key\\u003d&amp;#61;",
        "Made Up/Key==",
    ],
)
def test_an_escaped_echo_in_every_part_of_a_response(run, server, monkeypatch, echo):
    monkeypatch.setenv("MADE_UP", "Made+Up/Key==")
    raw = f"HTTP/1.1 302 <{echo}>\r\nLocation: /?k={echo}\r\nConnection: close\r\n\r\n<{echo}>"
    server.routes["/"] = lambda handler: handler.send_raw(raw.encode())
    code = """const r = await fetch(url, { headers: { key }, redirect: "manual" });
        [r.statusText, r.headers.get("location"), await r.text(), await fetch(url).catch((e) => e.code)]"""
    assert run(code).value == [f"<{MARK}>", f"/?k={MARK}", f"<{MARK}>", "ERR_ACCESS_DENIED"]
    assert len(server.received) == 2


def test_the_longest_secret_is_found_in_a_json_echo(run, server, monkeypatch):
    value = base64.b64encode(random.Random(1).randbytes(12 << 10)).decode()
    monkeypatch.setenv("MADE_UP", value)
    escaped = value.replace("+", "\\u002B").replace("/", "\\/")
    server.routes["/"] = lambda handler: handler.reply(f'"{escaped}"'.encode())
    assert run("await (await fetch(url, { headers: { key } })).json()").value == MARK
    assert server.received[0].header("key") == value


def test_a_run_makes_only_so_many_basic_credentials(run, server):
    code = """const send = (user) => fetch(url, { headers: { authorization: `Basic ${btoa(user + key)}` } });
        for (let user = 0; user < 64; user++) await (await send(user)).text();
        [(await send(0)).status, await send(64).catch((error) => error.cause.code)]"""
    assert run(code).value == [200, "ERR_REQUEST_TOO_LARGE"]


def test_headers_are_measured_with_the_secret_in_place(run, server, monkeypatch):
    monkeypatch.setenv("MADE_UP", "v" * 16_000)
    code = "await fetch(url, { headers: { key: key.repeat(5) } }).catch((error) => error.cause.message)"
    assert "with its secrets in place" in run(code).value
    assert server.received == []

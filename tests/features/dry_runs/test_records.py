"""--record, and a dry run that takes its answers from the record."""

import base64
import gzip
import json
import random
import stat

import pytest

from secure_exec_cli import FunctionError, Policy, Sandbox, UsageError, evaluate
from secure_exec_cli.ops import journal

TOKEN = "made-up-7Hq2Lx/9+z"


def allowing(*servers, **more):
    return Policy.from_dict({"network": {"allow": [server.authority for server in servers]}, **more})


def entries(path):
    return json.loads(path.read_text())["log"]["entries"]


@pytest.fixture
def replay(fence, tmp_path):
    """Records, and checks that the dry run sees the same without a connection."""

    def run(code, sandbox):
        real = sandbox.evaluate(code, record=tmp_path / "run.har")
        before = (list(fence.lookups), list(fence.connections))
        dry = sandbox.evaluate(code, answers=tmp_path / "run.har")
        assert (real.error, real.dry_run, dry.dry_run, dry.complete) == (None, False, True, True)
        assert (dry.value, set(dry.access), dry.notes) == (real.value, set(real.access), ())
        assert (fence.lookups, fence.connections) == before
        return dry

    return run


def test_a_record_is_private_har(cli, server):
    code = f"(await fetch('{server.url}/a?q=1', {{ method: 'POST', body: 'é' }})).json()"
    assert cli("eval", code, "--allow-net", server.authority, "--record", "run.har").returncode == 0
    assert stat.S_IMODE((cli.folder / "run.har").stat().st_mode) == 0o600
    [entry] = entries(cli.folder / "run.har")
    request, response = entry["request"], entry["response"]
    assert (request["url"], request["postData"]["text"]) == (f"{server.url}/a?q=1", "é")
    assert (response["status"], json.loads(response["content"]["text"])["body"]) == (200, "é")
    dry = cli("eval", code, "--answers", "run.har", "--json")
    assert (dry.returncode, json.loads(dry.stdout)["value"]["body"], len(server.received)) == (3, "é", 1)


@pytest.mark.parametrize("seed", range(6))
def test_any_bytes_come_back(replay, server, seed):
    rng = random.Random(seed)
    bodies = [
        b"",
        rng.randbytes(300_000),
        "é\u2028😀\r\n".encode(),
        b"\xef\xbb\xbf{}",
        b"\0\x1b",
        b"\xed\xa0\x80",
    ]
    answers = [(rng.choice(bodies), rng.choice([200, 201, 404, 500])) for _ in range(8)]
    pending = iter(answers)
    server.routes["/a"] = lambda handler: handler.reply(*next(pending), [("X-Odd", "caf\xe9")])
    code = f"""const seen = [];
        for (let i = 0; i < 8; i++) {{
            const r = await fetch("{server.url}/a", {{ method: "PUT", body: new Uint8Array([i % 2, 255]) }});
            seen.push([(await r.bytes()).toBase64(), r.status, r.headers.get("x-odd")]);
        }}
        seen"""
    dry = replay(code, Sandbox(allowing(server)))
    assert dry.value == [[base64.b64encode(body).decode(), status, "café"] for body, status in answers]


def test_each_hop_of_a_redirect_is_kept_and_judged_again(replay, fence, server, tmp_path):
    other = fence.serve()
    code = f"""const url = "{server.url}/redirect?status=303&to={other.url}/b";
        const r = await fetch(url, {{ method: "POST" }});
        [r.url, r.redirected, (await r.json()).method]"""
    assert replay(code, Sandbox(allowing(server, other))).value == [f"{other.url}/b", True, "GET"]
    narrow = evaluate(code, policy=allowing(server), answers=tmp_path / "run.har")
    assert (narrow.exit_code, [entry.allowed for entry in narrow.access]) == (3, [True, False])


def test_compressed_bodies_are_stored_as_text(replay, server, tmp_path):
    server.routes["/z"] = lambda it: it.reply(
        gzip.compress(b"unpacked"), headers=[("Content-Encoding", "gzip")]
    )
    code = f"""import http from "node:http"; import zlib from "node:zlib";
        import {{ text }} from "node:stream/consumers";
        const r = await new Promise((done) => http.get("{server.url}/z", done));
        [await text(r.headers["content-encoding"] ? r.pipe(zlib.createGunzip()) : r),
         await (await fetch("{server.url}/z")).text()]"""
    assert replay(code, Sandbox(allowing(server))).value == ["unpacked"] * 2
    assert [each["response"]["content"]["text"] for each in entries(tmp_path / "run.har")] == ["unpacked"] * 2


def test_forms_and_failures(replay, server):
    server.routes["/cut"] = lambda handler: handler.send_raw(b"")
    code = f"""const body = new FormData(); body.set("f", new Blob(["x"]), "a.txt");
        [(await fetch("{server.url}/up", {{ method: "POST", body }})).status,
         await fetch("{server.url}/cut").catch((error) => error.cause.code)]"""
    assert replay(code, Sandbox(allowing(server))).value == [200, "UND_ERR_SOCKET"]


def test_calls_are_answered_without_being_made(replay):
    made = []

    def get(n: int):
        made.append(n)
        if n == 0:
            raise FunctionError("no such order")
        return {"count": len(made), "big": 2**70, "data": b"\xff\n", "text": "\ud800"[n:]}

    code = """const [a, b] = [await orders.get({ n: 1 }), await orders.get({ n: 1 })];
        [a.count, b.count, typeof a.big, [...a.data], await orders.get({ n: 0 }).catch(String)]"""
    dry = replay(code, Sandbox(functions={"orders": {"get": get}}))
    assert (dry.value, made) == ([1, 2, "bigint", [255, 10], "FunctionError: no such order"], [1, 1, 0])


@pytest.mark.parametrize("first", ["", "const reader = r.body.getReader(); await reader.read()"])
def test_a_body_that_was_not_read_to_its_end_is_a_guess(server, tmp_path, first):
    start = f"const r = await fetch('{server.url}/stall');"
    evaluate(start + first, policy=allowing(server), record=tmp_path / "run.har")
    assert evaluate(start + first + ";r.status", answers=tmp_path / "run.har").complete
    dry = evaluate(start + "r.text()", answers=tmp_path / "run.har")
    assert (dry.value, dry.guessed) == ("first" if first else "{}", (f"{server.url}/stall",))


def test_a_run_that_is_stopped_is_still_recorded(server, tmp_path):
    code = f"await (await fetch('{server.url}/a')).text(); fetch('{server.url}/hang'); process.exit(7)"
    assert evaluate(code, policy=allowing(server), record=tmp_path / "run.har").exit_code == 7
    assert [each["response"]["status"] for each in entries(tmp_path / "run.har")] == [200, 0]


def test_a_record_that_is_full_says_so(monkeypatch, server, tmp_path):
    monkeypatch.setattr(journal, "MAX_RECORD_BYTES", 100_000)
    server.routes["/big"] = lambda handler: handler.reply(bytes(200_000))
    code = f"(await (await fetch('{server.url}/big')).bytes()).length"
    real = evaluate(code, policy=allowing(server), record=tmp_path / "run.har")
    assert (real.value, "lacks some answers" in real.notes[0]) == (200_000, True)
    assert not evaluate(code, answers=tmp_path / "run.har").complete


def test_no_file_holds_a_secret(cli, fence, server):
    """Nothing hides a value that a function returns, or that a host which never got it knows."""
    other = fence.serve()
    other.routes["/knows"] = lambda it: it.reply(b"\xff" + TOKEN.encode(), headers=[("X-Key", TOKEN)])
    cli.write("keys.py", "import os\ndef get(): return os.environ['KEY']")
    cli.write(
        "p.toml",
        f"""network.allow = ["{server.authority}", "{other.authority}"]
        secrets.KEY = {{ from_env = "KEY", hosts = ["{server.authority}"] }}""",
    )
    code = f"""for (const authorization of [process.env.KEY, "Basic " + btoa("me:" + process.env.KEY)])
            await (await fetch("{server.url}/echo", {{ headers: {{ authorization }} }})).text();
        await (await fetch("{other.url}/knows")).bytes();
        await keys.get()"""
    cli("eval", code, "-p", "p.toml", "--functions", "keys.py", "--record", "run.har", env={"KEY": TOKEN})
    assert server.received[0].header("authorization") == TOKEN
    text, kept = (cli.folder / "run.har").read_text(), entries(cli.folder / "run.har")
    assert (len(kept), "7Hq2Lx" in text, server.received[1].header("authorization") in text) == (
        4,
        False,
        False,
    )
    assert (
        base64.b64decode(kept[2]["response"]["content"]["text"]) == b"\xffsecure-exec-secret-KEY-placeholder"
    )


def test_a_snippet_cannot_touch_the_record(tmp_path):
    policy = Policy().with_overrides(mount=[f"{tmp_path}:/data:rw"])
    result = evaluate("require('fs').mkdirSync('/data/run.har')", policy=policy, record=tmp_path / "run.har")
    assert (result.error.code, entries(tmp_path / "run.har")) == ("ERR_ACCESS_DENIED", [])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--record", "main.js"], "would overwrite the snippet"),
        (["--record", "no/run.har"], "No such file"),
        (["--record", "."], "regular file"),
        (["--record", "main.toml"], "a record is HAR"),
        (["--record", "-"], "needs a file name"),
        (["--record", "run.har", "--dry-run"], "real run"),
        (["--answers", "main.toml", "--result-file", "main.toml"], "would overwrite a file of --answers"),
    ],
)
def test_bad_usage_runs_nothing(cli, flags, cause):
    cli.write("main.toml", "")
    done = cli("run", cli.write("main.js", "console.log(1)"), *flags)
    assert (done.returncode, done.stdout) == (2, b"")
    assert cause in done.stderr.decode()


def test_a_record_that_cannot_be_saved_is_an_error(tmp_path):
    (folder := tmp_path / "gone").mkdir()
    result = evaluate("console.log(1)", record=folder / "run.har", on_stdout=lambda _: folder.rmdir())
    assert (result.outcome, result.exit_code, result.stdout) == ("errored", 125, "1\n")
    with pytest.raises(UsageError, match="Cannot write the record"):
        evaluate("1", record=folder / "run.har")

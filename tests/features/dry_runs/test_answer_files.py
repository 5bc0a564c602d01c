"""Answers from TOML, and from the HAR files of browsers and proxies."""

import copy
import json
import random

import pytest

from secure_exec_cli import Policy, Sandbox, UsageError, evaluate
from secure_exec_cli.answer_files import har_reader, load

API = "https://api.example.com"


def entry(url, text="ok", *, method="GET", status=200, headers=(), request=(), **content):
    content = {"size": len(text or ""), "mimeType": "text/plain", "text": text, **content}
    return {
        "request": {
            "method": method,
            "url": url if ":" in url else API + url,
            "headers": [],
            **dict(request),
        },
        "response": {
            "status": status,
            "headers": [{"name": name, "value": value} for name, value in headers],
            "content": {key: value for key, value in content.items() if value is not None},
        },
    }


def har(*entries, **options):
    return json.dumps({"log": {"version": "1.2", "entries": entries}}, **options)


@pytest.fixture
def ask(tmp_path, fence):
    """Gives the result, whose value is the text of each answer."""

    def run(content, *requests, name="answers"):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        code = f"""const texts = [];
            for (const [path, init] of inputs.requests)
                texts.push(await (await fetch("{API}" + path, init)).text());
            texts"""
        pairs = [[each] if isinstance(each, str) else each for each in requests]
        result = evaluate(code, inputs={"requests": pairs}, answers=path)
        assert (fence.lookups, fence.connections) == ([], [])
        return result

    return run


def post(path, body):
    return [path, {"method": "POST", "body": body}]


def test_recorded_answers_go_by_method_url_and_body_in_order(ask):
    def posted(answer, **data):
        return entry("/q", answer, method="POST", request={"postData": data})

    file = har(
        entry("/job", "running"),
        entry("/job", "deleted", method="DELETE"),
        entry("/job", "done"),
        entry("/find?b=a%20b&a=1#top", "found"),
        posted("json", text='{\n  "b": 1, "a": [2]}'),
        posted("form", text="", params=[{"name": "a", "value": "b c"}]),
    )
    requests = ["/job", post("/q", "a=b+c"), "/job", "/find?a=1&b=a+b", post("/q", '{"a":[2],"b":1}'), "/job"]
    result = ask(file, *requests)
    assert result.value == ["running", "form", "done", "found", "json", "{}"]
    assert result.guessed == (f"{API}/job",)
    assert "more often than it was recorded" in result.notes[0]


@pytest.mark.parametrize(
    ("asked", "difference"),
    [
        (post("/v1/items?page=2", "pw=hunter2"), "query"),
        (post("/v1/items?page=1", "pw=other"), "body"),
        (post("/v1/item?page=1", "pw=hunter2"), "path"),
        ("/v1/items?page=1", "method and body"),
        (post("/v2/other", ""), None),
        (post("/v1/customers?page=1", "pw=hunter2"), None),
    ],
)
def test_a_near_miss_is_shown_and_not_used(ask, asked, difference):
    recorded = entry("/v1/items?page=1", method="POST", request={"postData": {"text": "pw=hunter2"}})
    result = ask(har(entry("/"), recorded), asked)
    ending = f"answers, entry 2 is for POST {API}/v1/items?page=1, with another {difference}."
    assert (result.value, [note.endswith(ending) for note in result.notes]) == (
        ["{}"],
        [True] * bool(difference),
    )


def test_what_mitmproxy_writes(ask):
    file = har(
        entry("/text", "â\x82¬", size=23, compression=-20),
        entry("/q", "form", method="POST", request={"bodySize": 2, "postData": {"text": "Ã©"}}),
        entry("/q", "gone", method="DELETE", request={"bodySize": 2}),
    )
    result = ask(file, "/text", post("/q", "é"), ["/q", {"method": "DELETE", "body": "{}"}])
    assert (result.value, result.complete) == (["€", "form", "gone"], True)


def test_what_browsers_write(ask):
    file = har(
        entry("data:image/png;base64,AA=="),
        entry("wss://api.example.com/live", status=101),
        entry("/blocked", None, status=0),
        entry(
            "/packed", "aMOp\n", encoding="base64", headers=[(":status", "200"), ("content-encoding", "br")]
        ),
        entry("/cached", "page", status=304, headers=[("set-cookie", "a=1\nb=é😀")]),
        entry("/empty", None),
        entry("/moved", None, status=302, headers=[("Location", "/there")]),
        entry("/there", "there"),
        entry("/as-cp1252", "€".encode().decode("cp1252"), size=3),
        entry("/truly", "Ã©", size=4),
        entry("/cut", "start", size=900),
        entry("/evicted", None, size=900),
        entry("/cached-unsaved", None, status=304),
    )
    lacking = ["/cut", "/blocked", "/evicted", "/cached-unsaved"]
    result = ask(file, "/packed", "/cached", "/empty", "/moved", "/as-cp1252", "/truly", *lacking)
    assert result.value == ["hé", "page", "", "there", "€", "Ã©", "start", "{}", "{}", "{}"]
    assert result.guessed == tuple(API + path for path in lacking)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_har_file_as_windows_saves_it(ask, encoding):
    text = har(entry("/a", "é"), indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert ask(text.encode(encoding), "/a").value == ["é"]


def test_a_secret_in_somebody_elses_file_stays_out_of_the_vm_and_the_report(monkeypatch, tmp_path):
    monkeypatch.setenv("MADE_UP", token := "made-up-7Hq2Lx")
    policy = Policy.from_dict({"secrets": {"KEY": {"from_env": "MADE_UP", "hosts": ["other.example.com"]}}})
    (tmp_path / "a.har").write_text(
        har(entry("/me", token, headers=[("key", token)]), entry(f"/q?key={token}"))
    )
    code = (
        f"await fetch('{API}/q'); const r = await fetch('{API}/me'); [r.headers.get('key'), await r.text()]"
    )
    result = evaluate(code, policy=policy, answers=tmp_path / "a.har")
    assert (len(result.notes), result.value) == (1, ["secure-exec-secret-KEY-placeholder"] * 2)
    assert token not in json.dumps(result.to_dict())


GOOD = har(entry("/1"), entry("/2", "middle"), entry("/3")).encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD[: GOOD.index(b"middle")], "a.har, entry 2: not valid JSON: Unterminated string"),
        (GOOD.replace(b"middle", b"\xff"), r"a.har, entry 2: byte \d+ is not UTF-8"),
        (
            har(entry("/1"), entry("/2", status="fine")),
            "entry 2: response.status: Input should be a valid int",
        ),
        (har(entry("/1"), {"request": {"method": "GET"}}), "entry 2: request.url: Field required"),
        (har(entry("/1"), 7), "entry 2: Input should be an object"),
        (har(entry("/1", "a!b=", encoding="base64")), "entry 1: response.content.text: it is not base64"),
        (
            har(entry("/1"), entry("/2", "x" * 2000)),
            "entry 2: response.content.text: a body may hold at most",
        ),
        (" " * 200_001, "a.har: a file of answers may hold at most"),
        ("[" * 100_000, "nested too deeply"),
        ("", "a.har: not valid JSON"),
        ('{"log": {}}', "not a HAR file"),
        ('{"log": {"entries": [], "_secureExec": {"version": 2}}}', "Upgrade"),
    ],
    ids=range(12),
)
def test_a_damaged_har_file_names_the_entry(ask, monkeypatch, content, message):
    monkeypatch.setattr(har_reader, "MAX_ANSWER_BYTES", 1000)
    monkeypatch.setattr(load, "MAX_FILE_BYTES", 200_000)
    with pytest.raises(UsageError, match=message):
        ask(content, name="a.har")


def test_no_damage_gives_a_traceback(tmp_path):
    rng, path = random.Random(1), tmp_path / "a.har"
    call = entry("secure-exec://function/a.b", "1", method="POST", request={"postData": {"text": "{}"}})
    failure = {"code": "E", "message": "m", "name": "Error", "details": {}}
    whole = [
        entry("/a", headers=[("a", "b")]),
        {**call, "_secureExec": {"rejection": failure, "standIns": []}},
    ]
    sandbox, outcomes = Sandbox(functions={"a": {"b": lambda: 1}}), set()
    for _ in range(300):
        holder = entries = copy.deepcopy(whole)
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], dict | list)) or rng.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = rng.choice([None, -1, 10**30, 1.5, float("nan"), "", "\ud800\0\n", [], [[]], {}, True])
        path.write_text(har(*entries))
        try:
            code = f"await Promise.allSettled([fetch('{API}/a').then((r) => r.text()), a.b()]); 1"
            outcomes.add(sandbox.evaluate(code, answers=path).outcome)
        except UsageError as error:
            assert ", entry " in str(error)
            outcomes.add("refused")
    assert outcomes == {"succeeded", "refused"}


def test_written_answers(ask, tmp_path):
    (tmp_path / "users.csv").write_text("id\n7\n")
    file = f"""version = 1
        request = [
            {{ url = "{API}/users/me", text = "me" }},
            {{ url = "{API}/users/*", json = {{ id = 7 }} }},
            {{ url = "{API}/export?*", file = "users.csv" }},
            {{ url = "{API}/job", text = "running" }},
            {{ url = "{API}/job", text = "done" }},
            {{ method = "post", url = "{API}/q", body = {{ n = 1 }}, text = "one" }},
            {{ method = "post", url = "{API}/q", status = 204 }},
        ]"""
    answered = {
        "me": ["/users/me"] * 2,
        '{"id":7}': ["/users/1"],
        "id\n7\n": ["/export", "/export?a=1"],
        "running": ["/job"],
        "done": ["/job"] * 2,
        "one": [post("/q", '{"n": 1}')],
        "": [post("/q", "other")],
        "{}": ["/users/", "/users/1/keys", "/users/1?page=2"],
    }
    result = ask(file, *(each for requests in answered.values() for each in requests))
    assert result.value == [text for text, requests in answered.items() for _ in requests]
    assert result.guessed == tuple(API + path for path in answered["{}"])


def test_written_calls_and_several_files(cli):
    cli.write("orders.py", "def get(id: int): raise SystemExit")
    cli.write("a.toml", '[[call]]\nfunction = "orders.get"\ninput = { id = 0 }\nerror = "gone"')
    cli.write("b.toml", '[[call]]\nfunction = "orders.get"\njson = [{ id = 1 }]')
    code = "[await orders.get({ id: 0 }).catch(String), await orders.get({ id: 1 })]"
    done = cli(
        "eval", code, "--functions", "orders.py", "--answers", "a.toml", "--answers", "b.toml", "--strict"
    )
    assert (done.returncode, json.loads(done.stdout)) == (0, ["FunctionError: gone", [{"id": 1}]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", "version: expected 1"),
        ("[[requests]]", "Did you mean request"),
        ("[request]", "two brackets"),
        ("[[request]]\njson = 1", "request[0]: an answer needs a url"),
        ('[[request]]\nurl = "api.example.com"', "request[0].url: it is not a URL"),
        (f'[[request]]\nurl = "{API}/a*"', "one whole segment"),
        (f'[[request]]\nurl = "{API}"\njson = 1\ntext = ""', "both json and text"),
        (f'[[request]]\nurl = "{API}"\njson = nan', "JSON cannot hold"),
        (f'[[request]]\nurl = "{API}"\nstatus = 99', "from 200 to 599"),
        (f'[[request]]\nurl = "{API}"\nfile = "absent"', "not a readable file"),
        ('[[call]]\nfunction = "list"', "the whole name"),
        (f'[[request]]\nurl = "{API}"\njson = "[1]"', "this would give a string"),
        ("[[call]", "a.toml:1:7: not valid TOML"),
    ],
)
def test_a_mistake_in_toml_runs_nothing(ask, text, message):
    with pytest.raises(UsageError) as raised:
        ask(text, name="a.toml")
    assert message in str(raised.value)

"""Record a script once, suggest from the record, and run under that policy as it was written."""

import gzip
import itertools
import json
import shutil
from pathlib import Path

import pytest
from support.node import install_packages

from secure_exec_cli import Policy, evaluate

SCRIPTS = Path(__file__).parent / "scripts"
KEY = "made-up-7Hq2Lx9w"
MEMBERS = ["ada", "bob", "cy", "dee", "eve", "flo"]

# What each script prints, how many rules a person would write, and a nearby request that it never made.
CASES = {
    "link-paging.mjs": ("7,9,12", 2, "DELETE /repos/octo/hello/issues/7"),
    "cursor-paging.mjs": ("/v1/customers/cus_9s6XKz,/v1/customers/cus_NffrFe", 2, "GET /v1/customers"),
    "login-cookie.mjs": ("/users/42/repos session=abc", 2, "GET /users/43/repos"),
    "redirects.mjs": ("true GET /files/all.csv?signature=1", 3, "POST /exports/5"),
    "http-gzip.cjs": ("2.1.0 200", 2, "GET /releases/2.1.0"),
    "uploads.mjs": ("PUT true", 2, "PUT /uploads"),
    "retry.mjs": ("3 /jobs/31", 2, "GET /jobs"),
    "streaming.mjs": ("PROJ-1,PROJ-2,OPS-3", 2, "POST /events/PROJ-1/ack/all"),
    "parallel.mjs": (",".join(MEMBERS), 2, "GET /users/ada/keys"),
    "openai.mjs": ("Hello", 3, "POST /v1/files"),
}


def answer(handler, value, status=200, **headers):
    named = [(name.replace("_", "-"), text) for name, text in headers.items()]
    handler.reply(json.dumps(value).encode(), status, [("content-type", "application/json"), *named])


def stream(handler, kind, pieces):
    handler.start_chunks([("content-type", kind)])
    for piece in (*pieces, ""):
        handler.send_chunk(piece.encode())


def routes(api, storage):
    tries = itertools.cycle([429, 429, 202])
    events = "".join(json.dumps({"key": key}) + "\n" for key in ("PROJ-1", "PROJ-2", "OPS-3"))
    deltas = [json.dumps({"choices": [{"delta": {"content": text}}]}) for text in ("Hel", "lo")]

    def issues(handler):
        if "page" in handler.query:
            return answer(handler, [{"number": 12, "stale": True}])
        link = f'<{api.url}/repos/octo/hello/issues?page=2>; rel="next"'
        return answer(handler, [{"number": n, "stale": n != 8} for n in (7, 8, 9)], link=link)

    def search(handler):
        is_first = json.loads(handler.received.body)["cursor"] is None
        answer(handler, {"ids": ["cus_9s6XKz"], "next": "c2"} if is_first else {"ids": ["cus_NffrFe"]})

    def files(handler):
        is_first = "after" not in handler.query
        answer(
            handler, {"data": [{"id": "file-8Kq2x1" if is_first else "file-3Zt9w4"}], "has_more": is_first}
        )

    return {
        "/repos/octo/hello/issues": issues,
        "/v1/search": search,
        "/login": lambda h: answer(h, {"id": 42}, set_cookie="session=abc; HttpOnly"),
        "/exports": lambda h: answer(h, None, 303, location="/exports/5"),
        "/exports/5": lambda h: answer(h, None, 307, location=f"{storage.url}/files/all.csv?signature=1"),
        "/index.json": lambda h: h.reply(
            gzip.compress(b'{"latest":"2.1.0"}'), 200, [("content-encoding", "gzip")]
        ),
        "/uploads": lambda h: answer(h, {"url": f"{storage.url}/bucket/report.csv?expires=60"}),
        "/jobs": lambda h: answer(h, {}, next(tries), retry_after="0.01", location="/jobs/31"),
        "/events": lambda h: stream(h, "application/x-ndjson", [events[:25], events[25:]]),
        "/members": lambda h: answer(h, MEMBERS),
        "/v1/files": files,
        "/v1/chat/completions": lambda h: stream(
            h, "text/event-stream", [f"data: {d}\n\n" for d in (*deltas, "[DONE]")]
        ),
    }


def grant_the_sdk(cli, api):
    cli.write("package.json", json.dumps({"private": True, "dependencies": {"openai": "7.79.0"}}))
    install_packages(cli.folder)
    secret = f'secrets.OPENAI_API_KEY = {{ from_env = "MADE_UP", hosts = ["{api.url}"] }}'
    return ["--modules", ".", "--policy", cli.write("base.toml", secret)]


@pytest.mark.parametrize("script", CASES)
def test_the_policy_from_a_record_runs_the_script_and_allows_no_more(cli, fence, script):
    printed, rule_count, never_made = CASES[script]
    api, storage = fence.serve(), fence.serve()
    api.routes |= routes(api, storage)
    shutil.copy(SCRIPTS / script, cli.folder)
    base = grant_the_sdk(cli, api) if script == "openai.mjs" else []

    def run(*flags, exit_code=0):
        done = cli("run", script, *flags, "--", api.url, env={"MADE_UP": KEY})
        assert (done.returncode, done.stdout.decode()) == (exit_code, printed + "\n"), done.stderr.decode()
        requests = sorted((each.method, each.target) for each in api.received + storage.received)
        api.received.clear()
        storage.received.clear()
        return requests

    recorded = run(*base, "--allow-net", api.url, "--allow-net", storage.url, "--record", "run.har")
    assert run(*base, "--answers", "run.har", "--suggest-policy", "new.toml", exit_code=3) == []
    assert run("--policy", "new.toml") == recorded

    suggestion = (cli.folder / "new.toml").read_text()
    assert "NOT COMPLETE" not in suggestion
    assert KEY not in suggestion + (cli.folder / "run.har").read_text()
    network = Policy.load(cli.folder / "new.toml").network
    assert len(network.allow) == rule_count, suggestion
    policy = Policy.from_dict({"network": {"allow": [rule.as_written() for rule in network.allow]}})
    for method, path in (never_made.split(), ("GET", "/")):
        result = evaluate(f"await fetch('{api.url}{path}', {{ method: '{method}' }})", policy=policy)
        assert ([entry.allowed for entry in result.access], api.received) == ([False], [])

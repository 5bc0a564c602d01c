"""--live-reads sends the GETs and HEADs that the policy allows, and nothing else."""

import json

import pytest

from secure_exec_cli import Policy, evaluate


def sent(*servers):
    return [
        f"{each.method} {each.target.partition('?')[0]}" for server in servers for each in server.received
    ]


def test_only_allowed_reads_are_sent(cli, fence, server):
    denied = fence.serve()
    code = f"""const url = "{server.url}";
        const {{ target }} = await (await fetch(url + "/list")).json();
        await fetch(url + "/head", {{ method: "HEAD" }});
        for (const method of ["POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
            await fetch(url + target, {{ method }});
        await fetch(url + "/override", {{ headers: {{ "X-HTTP-Method-Override": "DELETE" }} }});
        await fetch(url + "/reverse", {{ method: "POST", headers: {{ "X-HTTP-Method-Override": "GET" }} }});
        (await import("node:http")).request(url + "/body", {{ headers: {{ "content-length": 1 }} }}).end("x");
        await fetch(url + "/redirect?to=/second");
        void await fetch(url + "/redirect?to={denied.url}/third");"""
    done = cli("eval", code, "--live-reads", "--allow-net", server.authority, "--result-file", "r")
    assert sent(server, denied) == [
        "GET /list",
        "HEAD /head",
        "GET /redirect",
        "GET /second",
        "GET /redirect",
    ]
    result = json.loads((cli.folder / "r").read_text())
    assert (done.returncode, result["complete"]) == (3, True)
    assert [each["target"] for each in result["access"] if not each["allowed"]] == [f"{denied.url}/third"]
    assert b"only allowed GET and HEAD requests were sent" in done.stderr


@pytest.mark.parametrize(("status", "expected"), [(303, ["GET /next"]), (307, [])])
def test_a_redirect_from_a_file_is_judged_by_its_new_method(server, tmp_path, status, expected):
    answer = f'method = "POST"\nurl = "{server.url}/a"\nstatus = {status}\nheaders.location = "/next"'
    (tmp_path / "a.toml").write_text(f"[[request]]\n{answer}")
    policy = Policy().with_overrides(allow_net=[server.authority])
    code = f"(await fetch('{server.url}/a', {{ method: 'POST' }})).ok"
    result = evaluate(code, policy=policy, answers=tmp_path / "a.toml", live_reads=True)
    assert (sent(server), result.complete) == (expected, bool(expected))


def test_the_report_tells_of_a_refusal_and_of_a_read_that_is_not_allowed(cli, server):
    server.routes["/me"] = lambda handler: handler.reply(status=401)
    code = f"process.env.TOKEN; (await fetch('{server.url}/me')).ok"
    refused = cli("eval", code, "--live-reads", "--allow-net", server.authority).stderr.decode()
    assert "/me answered 401" in refused and "--env TOKEN=" in refused
    assert b"--allow-net URL" in cli("eval", code, "--live-reads").stderr


def test_a_name_that_resolves_to_a_private_address_is_denied_and_made_up(fence):
    inner = fence.serve("inner.example.com", address="10.0.0.7")
    policy = Policy().with_overrides(allow_net=["inner.example.com"])
    result = evaluate("(await fetch('http://inner.example.com')).json()", policy=policy, live_reads=True)
    assert (result.exit_code, result.value, result.complete, sent(inner)) == (3, {}, False, [])


@pytest.mark.parametrize("is_set", [True, False])
def test_a_read_carries_a_secret_only_if_it_has_a_value(monkeypatch, server, is_set):
    if is_set:
        monkeypatch.setenv("MADE_UP", "made-up-7Hq2Lx")
    hosts = [server.authority]
    policy = Policy.from_dict(
        {"network": {"allow": hosts}, "secrets": {"KEY": {"from_env": "MADE_UP", "hosts": hosts}}}
    )
    code = f"""await (await fetch("{server.url}/open")).text();
        (await fetch("{server.url}/me", {{ headers: {{ key: process.env.KEY }} }})).text()"""
    result = evaluate(code, policy=policy, live_reads=True)
    assert [each.header("key") for each in server.received] == [None, "made-up-7Hq2Lx"][: 1 + is_set]
    assert ("7Hq2Lx" in result.value, result.complete, bool(result.notes)) == (False, is_set, not is_set)

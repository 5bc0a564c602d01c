"""A secret reaches its own hosts, and nothing else: not the VM, the result or another host."""

import base64
import gzip

import pytest

from secure_exec_cli import Policy, evaluate, vm
from secure_exec_cli.isolation.sockets import CallersLine

VALUE = "made-up/Zq81+xK4v9Tn07Lw"
MARK = "secure-exec-secret-TOKEN-placeholder"
BASIC = base64.b64encode(f"me:{VALUE}".encode()).decode()
DENIED = "ERR_ACCESS_DENIED"
BEARER = "{ authorization: `Bearer ${token}` }"
CLIENTS = {
    "fetch": """const get = async (url, headers) => {
        const r = await fetch(url, { headers });
        return { text: r.statusText, headers: Object.fromEntries(r.headers), body: await r.text() };
    };""",
    "http": """const get = (url, headers) => new Promise((resolve, reject) => {
        process.getBuiltinModule("http").get(url, { headers }, (r) => {
            let body = "";
            r.on("data", (chunk) => body += chunk).on("error", reject);
            r.on("end", () => resolve({ text: r.statusMessage, headers: r.headers, body }));
        }).on("error", reject);
    });""",
}


@pytest.fixture(params=CLIENTS)
def client(request):
    return request.param


@pytest.fixture
def known(monkeypatch):
    """What the VM's side has had: the VM's memory after each call, and all that was sent to a worker."""
    known, call, send = bytearray(), vm.Instance.call, CallersLine.send

    def call_and_copy(instance, *arguments):
        try:
            call(instance, *arguments)
        finally:
            known.extend(instance.memory())

    def copy_and_send(line, kind, parts, *rest):
        known.extend(b"".join(data for _, _, data in parts))
        send(line, kind, parts, *rest)

    monkeypatch.setattr(vm.Instance, "call", call_and_copy)
    monkeypatch.setattr(CallersLine, "send", copy_and_send)
    return known


@pytest.fixture
def run(server, monkeypatch, known):
    """Evaluates a snippet, and checks that the value is neither in its result nor known to the VM's side."""
    monkeypatch.setenv("MADE_UP", VALUE)

    def run(code, client="fetch", *, hosts=None, dry_run=False, **network):
        network["allow"] = [server.authority, *network.get("allow", [])]
        secret = {"from_env": "MADE_UP", "hosts": hosts or [server.authority]}
        policy = Policy.from_dict({"network": network, "secrets": {"TOKEN": secret}})
        start = f"const token = process.env.TOKEN, url = '{server.url}'; {CLIENTS[client]}"
        known.clear()
        result = evaluate(f"{start}\n{code}", policy=policy, dry_run=dry_run)
        assert MARK.encode() in known
        for place in (known, repr(result).encode(), result.stderr_bytes):
            for text in (VALUE, BASIC):
                is_leaked = text.encode() in place or text.encode("utf-16-le") in place
                assert not is_leaked
        return result

    return run


def secret_entries(result):
    return [(entry.target, entry.allowed) for entry in result.access if entry.kind == "secret"]


def test_the_value_reaches_its_host_and_the_echo_holds_the_placeholder(run, server, client):
    result = run(f"const r = await get(url, {BEARER}); console.error(r); JSON.parse(r.body).headers", client)
    assert server.received[0].header("authorization") == f"Bearer {VALUE}"
    assert result.value["authorization"] == f"Bearer {MARK}"
    assert secret_entries(result) == [("TOKEN", True)]


def test_basic_credentials_come_back_as_the_snippet_wrote_them(run, server, client):
    code = """const authorization = `Basic ${btoa(`me:${token}`)}`;
        JSON.parse((await get(url, { authorization })).body).headers.authorization === authorization"""
    assert run(code, client).value is True
    assert server.received[0].header("authorization") == f"Basic {BASIC}"


def test_an_echo_in_the_head_and_in_chunks_of_one_byte(run, server, client):
    def drip(handler):
        head = f"HTTP/1.1 200 {VALUE}\r\nX-Echo: {VALUE}\r\nTransfer-Encoding: chunked\r\n\r\n"
        handler.wfile.write(head.encode())
        for character in [*f"<{VALUE}>made", ""]:
            handler.send_chunk(character.encode())

    server.routes["/"] = drip
    value = run(f"await get(url, {BEARER})", client).value
    assert (value["text"], value["headers"]["x-echo"], value["body"]) == (MARK, MARK, f"<{MARK}>made")


def test_a_gzipped_echo_to_a_request_with_no_secret(run, server, client):
    body = gzip.compress(f"{VALUE} {BASIC}".encode())
    server.routes["/"] = lambda handler: handler.reply(body, headers=[("Content-Encoding", "gzip")])
    value = run("await get(url, {})", client).value
    assert value["body"].count(MARK) == 2
    assert ("content-encoding" in value["headers"]) == (client == "fetch")


@pytest.mark.parametrize("coding", ["zstd", "unknown", "gzip, identity"])
def test_a_body_that_cannot_be_searched_is_withheld(run, server, client, coding):
    body = gzip.compress(VALUE.encode())
    server.routes["/"] = lambda handler: handler.reply(body, headers=[("Content-Encoding", coding)])
    code = f"await get(url, {BEARER}).catch((error) => (error.cause ?? error).message)"
    assert "cannot be searched" in run(code, client).value


@pytest.mark.parametrize("coding", ["gzip, chunked", "chunked, identity"])
def test_so_is_one_with_a_transfer_coding_that_is_not_undone(run, server, coding):
    raw = f"HTTP/1.1 200 OK\r\nTransfer-Encoding: {coding}\r\n\r\n1\r\na\r\n0\r\n\r\n"
    server.routes["/"] = lambda handler: handler.send_raw(raw.encode())
    assert "cannot be searched" in run("await get(url, {}).catch((error) => error.cause.message)").value


def test_a_stream_is_not_stalled(run, server):
    def one_event(handler):
        handler.start_chunks()
        handler.send_chunk(b"data: first\n\n")
        handler.wait_for_hangup()

    server.routes["/stall"] = one_event
    code = f"""const reader = (await fetch(url + "/stall", {{ headers: {BEARER} }})).body.getReader();
        const {{ value }} = await reader.read(); await reader.cancel(); Buffer.from(value).toString()"""
    assert run(code).value == "data: first\n\n"


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        "fetch(`${url}/?key=${token}`)",
        "fetch(url, { method: 'POST', body: JSON.stringify({ token }) })",
        "get(url, { [token]: '1' })",
        "get(url, { key: token, range: 'bytes=0-3' })",
        "get('https://other.test', { key: token })",
        "get('https://denied.test', { key: token })",
        "get('https://other.test', { authorization: `Basic ${btoa(`me:${token}`)}` })",
        "get('http://api.test', { key: token })",
    ],
)
def test_a_placeholder_anywhere_else_is_a_denial(run, server, fence, call, dry_run):
    hosts, allow = [server.authority, "api.test"], ["api.test", "other.test"]
    result = run(f"await {call}; 0", hosts=hosts, allow=allow, dry_run=dry_run)
    assert secret_entries(result) == [("TOKEN", False)]
    assert result.exit_code == 3 if dry_run else result.error.code == DENIED
    assert fence.lookups == fence.connections == []


def test_https_carries_it_to_a_named_host(run, fence):
    api = fence.serve("api.test", certificate_for="api.test")
    code = "(await get('https://api.test', { key: token, 'accept-encoding': 'zstd' })).text"
    assert run(code, hosts=["api.test"], allow=["api.test"], ca_file=api.ca_file).value == "OK"
    assert [api.received[0].header(name) for name in ("key", "accept-encoding")] == [VALUE, "gzip, deflate"]


def test_plain_http_to_a_localhost_that_is_elsewhere_is_denied(run, fence):
    elsewhere = fence.serve("localhost")
    result = run("await get('http://localhost', { key: token })", hosts=["localhost"], allow=["localhost"])
    assert "does not resolve to a loopback address" in result.error.message
    assert elsewhere.received == []


def test_redirects_are_judged_hop_by_hop(run, server, fence):
    other = fence.serve()
    server.routes["/leak"] = lambda handler: handler.reply(b"", 302, [("Location", f"{other.url}/?{VALUE}")])

    def outcome(path, headers):
        result = run(f"await get(url + '{path}', {headers})", allow=[other.authority])
        return result.error and result.error.code

    assert outcome("/redirect?to=/", BEARER) is None
    assert server.received[-1].header("authorization") == f"Bearer {VALUE}"
    assert outcome(f"/redirect?to={other.url}", "{ key: token }") == outcome("/leak", BEARER) == DENIED
    assert other.received == []
    assert outcome(f"/redirect?to={other.url}", BEARER) is None
    assert other.received[0].header("authorization") is None


def test_range_is_refused_once_the_host_has_the_value(run, server):
    part = "await get(url, { range: 'bytes=0-3' });"
    result = run(f"{part} await get(url, {BEARER}); {part}")
    assert (result.error.code, len(server.received)) == (DENIED, 2)


def test_a_dry_run_needs_no_value(run, monkeypatch, server):
    monkeypatch.delenv("MADE_UP")
    result = run(f"await get(url, {BEARER})", dry_run=True)
    assert (result.exit_code, secret_entries(result), server.received) == (0, [("TOKEN", True)], [])

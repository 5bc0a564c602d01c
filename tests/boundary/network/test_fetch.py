"""What a snippet sees of `fetch`."""

import threading

import pytest

from secure_exec_cli.gates.net.messages import MAX_BODY_BYTES
from secure_exec_cli.gates.net.ops import MAX_OPEN_REQUESTS


def test_a_response(value_of, server):
    headers = [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2"), ("X-Twice", "1"), ("X-Twice", "2")]
    server.routes["/made"] = lambda handler: handler.reply("é".encode(), 201, headers)
    code = """const r = await fetch(inputs.url + '/redirect?to=/made#part');
        let frozen; try { r.headers.set('a', 'b') } catch (error) { frozen = error.message }
        [r instanceof Response, r.status, r.statusText, r.url, r.redirected, r.type, r.headers.getSetCookie(),
         r.headers.get('x-twice'), await r.clone().text(), await r.text(), r.bodyUsed, frozen]"""
    assert value_of(code) == [
        *(True, 201, "Created", f"{server.url}/made", True, "basic", ["a=1", "b=2"]),
        *("1, 2", "é", "é", True, "immutable"),
    ]


def test_the_default_headers_are_nodes(value_of, server):
    code = "(await (await fetch(inputs.url, { headers: { Connection: 'keep-alive' } })).json()).headers"
    assert value_of(code) == {
        "host": server.authority,
        "connection": "keep-alive",
        "accept": "*/*",
        "accept-language": "*",
        "sec-fetch-mode": "cors",
        "user-agent": "node",
        "accept-encoding": "gzip, deflate",
    }


@pytest.mark.parametrize(
    ("body", "sent", "content_type"),
    [
        ("'é'", "é".encode(), "text/plain;charset=UTF-8"),
        ("new Uint8Array([1, 0, 255]).subarray(1)", b"\0\xff", None),
        ("new URLSearchParams({ a: 'b c' })", b"a=b+c", "application/x-www-form-urlencoded;charset=UTF-8"),
        ("new Blob(['a', 'b'], { type: 'x/y' })", b"ab", "x/y"),
        ("ReadableStream.from([Buffer.from('a'), Buffer.from('b')])", b"ab", None),
        ("(async function* () { yield 'a'; yield Buffer.from('b') })()", b"ab", None),
        ("null", b"", None),
    ],
)
def test_request_bodies(value_of, server, body, sent, content_type):
    code = (
        f"(await fetch(new Request(inputs.url, {{ method: 'POST', body: {body}, duplex: 'half' }}))).status"
    )
    assert value_of(code) == 200
    [request] = server.received
    assert (request.body, request.header("content-type")) == (sent, content_type)
    assert request.header("content-length") == str(len(sent))


def test_form_data_makes_the_round_trip(value_of, server):
    server.routes["/"] = lambda handler: handler.reply(
        handler.received.body, headers=[("Content-Type", handler.received.header("content-type"))]
    )
    code = """const body = new FormData();
        body.set('text', 'é'); body.set('file', new Blob(['inside']), 'a.txt');
        const form = await (await fetch(inputs.url, { method: 'POST', body })).formData();
        [form.get('text'), form.get('file').name, await form.get('file').text()]"""
    assert value_of(code) == ["é", "a.txt", "inside"]


def test_responses_without_a_body(value_of, server):
    server.routes["/204"] = lambda handler: handler.reply(status=204)
    server.routes["/empty"] = lambda handler: handler.reply()
    code = """const all = [await fetch(inputs.url, { method: 'HEAD' }), await fetch(inputs.url + '/204'),
        await fetch(inputs.url + '/empty')];
        await Promise.all(all.map(async r => [r.body === null, await r.text()]))"""
    assert value_of(code) == [[True, ""], [True, ""], [False, ""]]


def test_redirect_modes(value_of):
    code = """const url = inputs.url + '/redirect?to=/x', r = await fetch(url, { redirect: 'manual' });
        [r.status, r.headers.get('location'), await r.text(),
         await fetch(url, { redirect: 'error' }).catch(e => [e.message, e.cause.message])]"""
    assert value_of(code) == [302, "/x", "moved", ["fetch failed", "unexpected redirect"]]


def test_failures_look_as_they_do_in_node(value_of, server):
    server.routes["/cut"] = lambda handler: handler.send_raw(
        b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nab"
    )
    code = """await Promise.all(['http://a.example/', 'http://127.0.0.1:81/', inputs.url + '/cut', 'nowhere']
        .map(url => fetch(url).then(r => r.text()).catch(e => [e.name, e.message, e.cause.code])))"""
    assert value_of(code, allow=[server.authority, "a.example", "127.0.0.1:81"]) == [
        ["TypeError", "fetch failed", "ENOTFOUND"],
        ["TypeError", "fetch failed", "ECONNREFUSED"],
        ["TypeError", "terminated", "UND_ERR_SOCKET"],
        ["TypeError", "Failed to parse URL from nowhere", "ERR_INVALID_URL"],
    ]


def test_unsupported_options_say_so(attempt, server):
    assert attempt(server.url, {"integrity": "sha256-x"}) == "ERR_UNSUPPORTED"
    assert attempt(server.url, {"dispatcher": {}}) == "ERR_UNSUPPORTED"


def test_aborts(value_of, server):
    code = """const name = error => error.name ?? error, controller = new AbortController();
        const early = await fetch(inputs.url, { signal: AbortSignal.abort('why') }).catch(name);
        const late = await fetch(inputs.url + '/hang', { signal: AbortSignal.timeout(20) }).catch(name);
        const body = new ReadableStream(), signal = AbortSignal.timeout(20);
        const alive = setTimeout(() => {}, 9000);
        const upload = await fetch(inputs.url, { method: 'POST', body, duplex: 'half', signal }).catch(name);
        clearTimeout(alive);
        const text = (await fetch(inputs.url + '/stall', { signal: controller.signal })).text();
        setTimeout(() => controller.abort(), 5);
        [early, late, upload, await text.catch(name)]"""
    assert value_of(code) == ["why", "TimeoutError", "TimeoutError", "AbortError"]
    assert {request.target for request in server.received} <= {"/hang", "/stall"}


def test_a_body_streams_and_cancelling_it_hangs_up(value_of, server):
    server.routes["/after"] = lambda handler: handler.reply(status=200 if server.hung_up.wait(20) else 500)
    code = """let first;
        for await (first of (await fetch(inputs.url + '/stall')).body) break;
        [first.constructor.name, new TextDecoder().decode(first),
         (await fetch(inputs.url + '/after')).status]"""
    assert value_of(code) == ["Uint8Array", "first", 200]


def test_an_unread_body_does_not_keep_the_run_alive(value_of, server):
    assert value_of("(await fetch(inputs.url + '/stall')).status") == 200
    assert server.hung_up.wait(20)


def test_requests_run_at_the_same_time(value_of, server):
    together = threading.Barrier(8, timeout=20)
    server.routes["/"] = lambda handler: handler.reply(b"%d" % together.wait())
    code = (
        "(await Promise.all(Array.from({ length: 8 }, async () => (await fetch(inputs.url)).json()))).sort()"
    )
    assert value_of(code) == list(range(8))


def test_hundreds_of_requests_queue_even_when_their_bodies_are_read_last(value_of):
    code = """const urls = Array.from({ length: 300 }, (_, n) => `${inputs.url}/${n}`);
        const all = await Promise.all(urls.map(url => fetch(url)));
        await Promise.all(all.map(async response => (await response.json()).target))"""
    assert value_of(code, limits={"requests": 300}) == [f"/{n}" for n in range(300)]


def test_a_queued_request_can_be_aborted_and_leaves_nothing_waiting(value_of):
    code = """await Promise.all(Array.from({ length: inputs.open }, () => fetch(inputs.url + '/stall')));
        await fetch(inputs.url, { signal: AbortSignal.timeout(100) }).catch(error => error.name)"""
    assert value_of(code, inputs={"open": MAX_OPEN_REQUESTS}) == "TimeoutError"


def test_data_and_blob_urls_stay_in_the_vm(run):
    code = """const blob = URL.createObjectURL(new Blob(['b'], { type: 'x/y' }));
        const urls = ['data:text/html;base64,YQ==', blob, 'data:', 'blob:nodedata:gone'];
        await Promise.all(urls.map(url => fetch(url)
            .then(async r => [r.headers.get('content-type'), await r.text()], error => error.message)))"""
    result = run(code, allow=[], limits={"requests": 0})
    assert result.value == [["text/html", "a"], ["x/y", "b"], "fetch failed", "fetch failed"]
    assert result.access == ()


def test_the_referrer_option(attempt, server):
    assert attempt(server.url, {"referrer": "http://b.example/page"}) == 200
    assert server.received[0].header("referer") == "http://b.example/"


def test_a_body_and_a_signal_outlive_the_objects_that_carried_them(value_of):
    code = """const { body } = await fetch(inputs.url), controller = new AbortController();
        const hung = fetch(new Request(new Request(inputs.url + '/hang', { signal: controller.signal })));
        setTimeout(() => controller.abort('stop'), 20);
        [await hung.catch(reason => reason), (await new Response(body).json()).method]"""
    assert value_of(code) == ["stop", "GET"]


def test_large_uploads_take_turns(value_of, server):
    server.routes["/"] = lambda handler: handler.reply(b"%d" % len(handler.received.body))
    code = """const send = () => fetch(inputs.url, { method: 'PUT', body: new Uint8Array(inputs.size) });
        await Promise.all((await Promise.all([send(), send()])).map(response => response.json()))"""
    size = MAX_BODY_BYTES // 2 + 1
    assert value_of(code, inputs={"size": size}, limits={"memory": "512MiB"}) == [size, size]

"""What a snippet sees of `node:http` and `node:https`. The orders of events are Node 24's."""

import gzip
import json

import pytest

PRELUDE = """
const http = require('node:http'), https = require('node:https'), { text } = require('node:stream/consumers');
const answer = (request) => new Promise((ok, fail) => request.on('response', ok).on('error', fail));
const echo = async (request) => JSON.parse(await text(await answer(request)));
const events = (request) => new Promise((resolve) => {
    const seen = [];
    const watch = (emitter, prefix, names) => names.split(' ').forEach((name) => emitter.on(name, (error) =>
        seen.push(prefix + name + (name === 'error' ? ` ${error.code}` : ''))));
    watch(request, '', 'socket continue finish response timeout abort error close');
    request.on('response', (response) => watch(response.resume(), 'res ', 'aborted error end close'));
    request.on('close', () => setTimeout(() => resolve(seen.join(", ")), 1));
});
"""


@pytest.fixture
def client(value_of):
    return lambda code, **options: value_of(f"{PRELUDE}(async () => {{ {code} }})()", **options)


def test_a_response(client, server):
    headers = [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2"), ("X-Twice", "1"), ("X-Twice", "2")]
    server.routes["/made"] = lambda handler: handler.reply("é".encode(), 201, headers)
    code = """const r = await answer(http.get(inputs.url + '/made'));
        return [r instanceof http.IncomingMessage, r.statusCode, r.statusMessage, r.httpVersion, r.headers,
                r.rawHeaders[0], await text(r), r.complete]"""
    joined = {"set-cookie": ["a=1", "b=2"], "x-twice": "1, 2", "content-length": "2"}
    assert client(code) == [True, 201, "Created", "1.1", joined, "Set-Cookie", "é", True]


@pytest.mark.parametrize(
    "arguments",
    [
        "inputs.url + '/a?b'",
        "new URL('/a?b', inputs.url)",
        "inputs.url, { path: '/a?b', agent: false }",
        "{ host: '127.0.0.1', port: new URL(inputs.url).port, path: '/a?b' }",
        "require('node:url').parse(inputs.url + '/a?b')",
    ],
)
def test_the_forms_of_arguments(client, server, arguments):
    assert client(f"return echo(http.get({arguments}))") == {
        "method": "GET",
        "target": "/a?b",
        "headers": {"host": server.authority, "connection": "keep-alive"},
        "body": "",
    }


@pytest.mark.parametrize(
    "sending",
    [
        "r.end('a\\r\\né')",
        "r.write('a\\r\\n'); setTimeout(() => r.end(Buffer.from('é')), 2)",
        "r.setHeader('Content-Length', 5); r.write('a\\r\\né and more')",
        "require('node:stream').Readable.from(['a', '\\r\\n', 'é']).pipe(r)",
        "r.setHeader('Expect', '100-continue'); r.flushHeaders(); r.on('continue', () => r.end('a\\r\\né'))",
    ],
)
def test_a_body(client, sending):
    code = f"const r = http.request(inputs.url, {{ method: 'post' }}); {sending}; return (await echo(r)).body"
    assert client(code) == "a\r\né"


def test_headers_and_credentials(client, server):
    client("""const url = inputs.url.replace('//', '//u:p%40@');
        const r = http.request(url, { headers: { A: ['1', '2'], B: 3 } });
        r.removeHeader('b'); r.setHeader('X-Case', 'é'); await echo(r.end())""")
    sent = [("A", "1"), ("A", "2"), ("Authorization", "Basic dTpwQA=="), ("X-Case", "é")]
    assert server.received[0].headers[1:-1] == sent


def test_redirects_and_codings_are_left_to_the_snippet(client, server):
    packed = gzip.compress(b"x" * 100)
    server.routes["/packed"] = lambda handler: handler.reply(packed, headers=[("Content-Encoding", "gzip")])
    code = """const moved = await answer(http.get(inputs.url + '/redirect?to=/packed'));
        const chunks = await (await answer(http.get(inputs.url + moved.headers.location))).toArray();
        return [moved.statusCode, Buffer.concat(chunks).toString('hex')]"""
    assert client(code) == [302, packed.hex()]


def test_a_large_body_streams_to_a_slow_reader(client, server):
    server.routes["/large"] = lambda handler: handler.reply(bytes(24 << 20))
    code = """let size = 0;
        for await (const chunk of await answer(http.get(inputs.url + '/large'))) {
            size += chunk.length; await new Promise(setImmediate);
        }
        return size"""
    assert client(code, limits={"memory": "16MiB"}) == 24 << 20


ANSWERED = "socket, finish, response"
RESET = "error ECONNRESET"
CUT_SHORT = f"{ANSWERED}, res aborted, close, res {RESET}, res close"
ORDERS = {
    "http.get(url)": f"{ANSWERED}, res end, close, res close",
    "http.get(url, { agent: false })": f"{ANSWERED}, res end, res close, close",
    "http.get(url, { method: 'HEAD' })": f"{ANSWERED}, res end, close, res close",
    "http.get(url).destroy()": f"{RESET}, close",
    "http.get(url, { signal: AbortSignal.abort() })": "error ABORT_ERR, close",
    "http.get(url + '/drop')": f"socket, finish, {RESET}, close",
    "http.get(url + '/cut')": CUT_SHORT,
    "http.get(url + '/stall', (r) => r.once('data', () => r.req.destroy()))": CUT_SHORT,
    "http.get(url + '/hang').setTimeout(50, function () { this.destroy() })": (
        f"socket, finish, timeout, {RESET}, close"
    ),
}


@pytest.mark.parametrize(("start", "order"), ORDERS.items())
def test_the_order_of_events(client, server, start, order):
    server.routes["/drop"] = lambda handler: handler.send_raw(b"")
    server.routes["/cut"] = lambda handler: handler.send_raw(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nx")
    assert client(f"const {{ url }} = inputs; return events({start})") == order


def test_an_agent_queues_and_each_request_keeps_its_context(client):
    code = """const storage = new (require('node:async_hooks').AsyncLocalStorage)();
        const one = (agent) => (_, i) => storage.run(i, () => new Promise((resolve) =>
            http.get(inputs.url, { agent }, (r) => r.resume().on('end', () => resolve(storage.getStore())))));
        return [await Promise.all(Array.from({ length: 70 }, one())),
                await Promise.all(Array.from({ length: 3 }, one(new http.Agent({ maxSockets: 1 }))))]"""
    assert client(code) == [list(range(70)), [0, 1, 2]]


def test_the_socket_shows_the_last_chunk_as_node_fetch_expects(client, server):
    server.routes["/chunks"] = lambda handler: (handler.start_chunks(), *map(handler.send_chunk, (b"a", b"")))
    code = """let last;
        const r = http.get(inputs.url + '/chunks').on('socket', (s) => s.on('data', (data) => (last = data)));
        return [await text(await answer(r)), last.toString()]"""
    assert client(code) == ["a", "0\r\n\r\n"]


def test_https(client, fence):
    secure = fence.serve("api.example", certificate_for="api.example")
    code = "return echo(https.get('https://api.example/a')).then((e) => e.target, (error) => error.code)"
    assert client(code, allow=["api.example"], ca_file=secure.ca_file) == "/a"
    assert client(code, allow=["api.example"]) == "UNABLE_TO_VERIFY_LEAF_SIGNATURE"


def test_a_denial_is_an_error_event(run, fence):
    result = run("require('node:https').get('https://other.example/a'); 0")
    assert result.error.code == "ERR_ACCESS_DENIED"
    assert [(entry.kind, entry.allowed) for entry in result.access] == [("net", False)]
    assert fence.lookups == []


def test_what_a_listener_throws_is_uncaught(run):
    result = run(
        "require('node:http').get(inputs.url, () => { throw Error('mine') }).on('error', () => {}); 0"
    )
    assert (result.error.code, result.error.message) == ("ERR_UNCAUGHT", "mine")


@pytest.mark.parametrize(
    "options",
    [
        {"rejectUnauthorized": False},
        {"ca": "x"},
        {"servername": "other.example"},
        {"localAddress": "127.0.0.1"},
        {"headers": {"Host": "other.example"}},
        {"path": "https://other.example/"},
    ],
)
def test_options_that_the_host_would_not_honour(client, fence, options):
    code = (
        f"return answer(https.get('https://api.example', {json.dumps(options)})).catch((error) => error.code)"
    )
    assert client(code, allow=["api.example"]) == "ERR_UNSUPPORTED"
    assert fence.lookups == []

"""Damaged input to each parser gives a value or that parser's own error."""

import contextlib
import gzip
import json
import pickle
import zlib

import pytest
from boundary.fuzz.values import JSON_TEXT, ODD_TEXT, any_json, damage, damage_tree
from boundary.fuzz.world import PATHS

from secure_exec_cli import Policy, PolicyError, Sandbox
from secure_exec_cli.batch import jobs
from secure_exec_cli.boundary import esbuild_protocol
from secure_exec_cli.cli.inert import json_line
from secure_exec_cli.compiler.fixups.statements import find_statements
from secure_exec_cli.compiler.fixups.tokens import tokenize
from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.modules.package import Package
from secure_exec_cli.policy.mounts import normalise
from secure_exec_cli.source.sourcemap import SourceMap

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")

CODE = [
    "import fs, { readFileSync as read } from 'node:fs';\nconst u = `http://a.example/${1}`; await fetch(u);",
    "class A<T> { @d x = /[/]/g; static f(a?: number) { return a! / 2 } }\nfunction d() {}\nnew A()",
    "label: for (const a of [1]) { if (a) continue label; else do {} while (0) }\ntry { 1 } finally { 2 }",
    "enum E { A }\nnamespace N { export const a = <b>c</b> }\nswitch (1) { case 1: return E.A }",
    "module.exports = { a, b: c, ...require('./d') }; exports.e = process.env.E; // é😀\nexport default 1",
]
CODE_PIECES = [
    *"(){}[]`'\"/\\;,.<>@#\n\r\0\u2028\ud800😀",
    "${",
    "/*",
    "=>",
    " return ",
    " import ",
    " else ",
    "(" * 2000,
]
DOCUMENT = {
    "version": 1,
    "network": {
        "allow": ["*.a.example:8", {"url": "https://b.example/v1/", "methods": ["GET"], "private": True}]
    },
    "env": {"pass": ["CI"], "set": {"A": "b"}},
    "functions": {
        "a": {
            "b": {"command": ["./tool.wasm", "x"], "cwd": "ro", "timeout": "1s", "env": {"set": {"A": "b"}}}
        }
    },
    "mcp": {"c": {"command": ["./tool.wasm"], "tools": ["a*"]}},
}


def test_policy_documents(world, rounds):
    """Only loaded: nothing runs under them."""
    (world.folder / "tool.wasm").chmod(0o755)
    (world.folder / "base.toml").write_text("")
    extras = {"extends": "base.toml", "network": {"ca_file": "token", "deny": ["[::1]:1"]}}
    samples = [world.document, DOCUMENT, extras]
    for sample in samples:
        Policy.from_dict(sample, base=world.folder)
    for chance in rounds(1500):
        document = damage_tree(chance, chance.choice(samples))
        if isinstance(document, dict):
            with contextlib.suppress(PolicyError):
                policy = Policy.from_dict(document, base=world.folder)
                assert pickle.loads(pickle.dumps(policy)) == policy


def test_policy_overrides(rounds):
    samples = {"timeout": "1.5s", "memory": "64MiB", "allow_net": ["https://a.example:8/b"]}
    for chance in rounds(1500):
        key = chance.choice(list(samples))
        value = [damage(chance, samples[key][0])] if key == "allow_net" else damage(chance, samples[key])
        with contextlib.suppress(PolicyError):
            assert isinstance(Policy().with_overrides(**{key: value}), Policy)


def test_paths(rounds):
    for chance in rounds(2000):
        path = normalise("/" + damage(chance, chance.choice(PATHS)))
        assert normalise(path) == path
        assert path == "/" or {"", ".", ".."}.isdisjoint(path.split("/")[1:])


def test_jobs(rounds):
    sample = {
        "id": "a",
        "code": "1",
        "inputs": {"a": [1]},
        "stdin": "b",
        "language": "js",
        "args": ["c"],
        "files": {"d/e": "f"},
        "limits": {"cpu": "1s"},
        "group": "g",
        "meta": [1],
        "expect": {"value": 1, "stdout": "", "compare": "tokens", "tolerance": 0.1, "exited": "any"},
    }
    for chance in rounds(2000):
        job = damage_tree(chance, sample)
        line = damage(chance, json.dumps(job).encode(), [*ODD_TEXT, *JSON_TEXT])
        parsed = jobs.parse(jobs.to_entry(chance.choice([job, json.dumps(job), line]), 1))
        assert json.loads(json_line(parsed.id)) == pickle.loads(pickle.dumps(parsed)).id


def test_source_maps(rounds):
    for chance in rounds(2000):
        mappings = damage(chance, "AAAA,IAAMA,EAAE;;AACR,QAAQC", [*",;ADgz/+!", "g" * 50])
        source_map = SourceMap(json.dumps({"mappings": mappings, "names": ["a", "b"]}))
        with contextlib.suppress(ValueError):
            assert min(source_map.lookup(chance.randint(-1, 5), chance.randint(-1, 20), int)) >= 1
            assert all(name in "ab" for *_, name in source_map.renames(int))


def test_esbuild_packets(rounds):
    body = esbuild_protocol.encode({"a": [1, None, True, "é", b"b", {"c": []}]})
    for chance in rounds(2000):
        with contextlib.suppress(esbuild_protocol.ProtocolError):
            esbuild_protocol.decode(damage(chance, body))


def test_package_exports(rounds):
    table = {".": {"import": ["./a.js"], "default": None}, "./*": "./b/*.js", "./c/*.js": {"node": "./*"}}
    words = ["./a", "./*", "./../a", "./.*/a", "../a", "/a", ".", "*", "import", "node", "./*./a", ""]
    for chance in rounds(3000):
        package = Package.parse("/p", json.dumps({"exports": damage_tree(chance, table, words)}))
        subpath = damage(chance, chance.choice([".", "./a", "./c/a.js"]), [*words, "..", "%2e", "\\"])
        with contextlib.suppress(OpError):
            assert package.export_target(subpath, ("import", "node", "default"), int).startswith("./")
        with contextlib.suppress(OpError):
            target = package._replace(imports={"#a*": any_json(chance, words)}).import_target(
                "#ab", words, int
            )
            assert not target or not target.startswith("../")


def test_scanners(rounds):
    for chance in rounds(1000):
        text, end = damage(chance, chance.choice(CODE), CODE_PIECES), 0
        for token in tokenize(text, int):
            assert end <= token.start < token.end <= len(text)
            end = token.end
        list(find_statements(text, int))


def test_damaged_source_is_run_or_refused(world, rounds):
    sandbox = Sandbox(Policy().with_overrides(timeout="200ms"))
    for chance in rounds(100):
        source = damage(chance, chance.choice(CODE), CODE_PIECES)
        filename = chance.choice(["a.ts", "a.tsx", "a.js", "a.cts", "a.mjs"])
        result = sandbox.evaluate(source, filename=filename)
        assert result.outcome != "errored", (source, filename, result.error)
        world.judge(result)
        for finding in sandbox.check(source, filename=filename, types=False):
            assert finding.code != "ERR_INTERNAL", (source, filename, finding)


def test_http_responses(world, rounds):
    packed = {
        "gzip": gzip.compress(b"body" * 9, mtime=0),
        "deflate": zlib.compress(b"body"),
        "br": b"\x8b\x01\x80body\x03",
    }
    samples = [
        b"HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        b"4;a\r\nbody\r\n0\r\nA: b\r\n\r\n",
        b"HTTP/1.0 302 Found\r\nLocation: /echo?a\r\nContent-Length: 0\r\nSet-Cookie: a=b\r\n\r\n",
        *(
            b"HTTP/1.1 200 OK\r\nContent-Encoding: %b\r\nContent-Length: %d\r\n\r\n%b"
            % (name.encode(), len(body), body)
            for name, body in packed.items()
        ),
    ]
    code = f"""
        const headers = process.argv[2] ? {{ authorization: process.env.TOKEN }} : {{}};
        try {{ await (await fetch("{world.server.url}/raw", {{ headers }})).text() }}
        catch (error) {{ if (!(error instanceof TypeError)) throw error }}
    """
    sandbox = world.sandbox()
    for chance in rounds(100):
        response = damage(chance, chance.choice(samples))
        world.server.routes["/raw"] = lambda handler, response=response: handler.send_raw(response)
        result = sandbox.execute(code, args=chance.choice([[], ["secret"]]))
        assert (
            result.outcome in ("succeeded", "limit_exceeded") or result.error.code == "ERR_ACCESS_DENIED"
        ), (response[:300], result.error)
        world.judge(result)

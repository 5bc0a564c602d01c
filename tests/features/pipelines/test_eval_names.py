"""`eval` has `require` and the built-in modules by name. Nothing else does."""

import pytest

from secure_exec_cli import Policy, Sandbox, evaluate, execute


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("[path.basename('/a/b'), typeof fs, os === require('node:os')]", ["b", "object", True]),
        ("require('path').sep + await 'a'", "/a"),
        ("await (async () => require('path').sep)()", "/"),
        ("(async () => await (0, 1))(); typeof module", "object"),
        ("import { EOL } from 'os'; EOL === require('os').EOL && typeof util.inspect", "function"),
        ("crypto.createHash('md5').update('').digest('hex').slice(0, 4)", "d41d"),
        ("crypto instanceof Crypto && Object.keys(crypto)", []),
        ("const path = 1, require = 2; await (path + require)", 3),
        ("var fs; typeof fs", "undefined"),
        ("url = 'a'; [url, globalThis['url']]", ["a", "a"]),
        ("globalThis.events ??= []; events.push(1)", 1),
        ("['FS'.toLowerCase() in globalThis, typeof test, typeof module]", [False, "undefined", "object"]),
    ],
)
def test_values(code, value):
    result = evaluate(code)
    assert (result.error, result.value) == (None, value)


def test_a_run_and_a_job_have_none():
    assert execute("export default [typeof fs, typeof require]").value == ["undefined"] * 2
    job = {"code": "await 0; [typeof fs, typeof require]", "expect": {"value": ["undefined"] * 2}}
    assert [result.passed for result in Sandbox(functions={}).map([job], workers=1)] == [True]


def test_a_collection_keeps_its_name():
    sandbox = Sandbox(Policy(), functions={"events": {"list": lambda: 7}})
    assert sandbox.evaluate("events.list()").value == 7


def test_a_session_may_take_a_name_for_itself():
    with Sandbox().session() as session:
        assert session.evaluate("function get() { return path }; [path.sep, typeof events]").value == [
            "/",
            "function",
        ]
        assert session.evaluate("const path = 1; globalThis.events ??= []; [get(), events]").value == [1, []]
        assert session.evaluate("[path, events]").value == [1, []]

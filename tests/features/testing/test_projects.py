"""A project's modules load as Jest and Vitest load them, unless the tests are Node's own."""

import pytest

from secure_exec_cli import Sandbox

PROJECT = {
    "package.json": "{}",
    "src/cart.ts": "export interface Item {} export const rate = () => 1; export default 2",
    "src/index.ts": "export { Item, rate } from './cart'; export { late } from './computed'",
    "src/mixed.ts": "export const here = () => [require('./data.json').a, __dirname, __filename]",
    "src/compiled.js": "Object.defineProperty(exports, '__esModule', { value: true }); exports.default = 3",
    "src/computed.js": "Object.assign(exports, { late: 4 })",
    "src/mode.ts": "export const mode = () => [import.meta.env.MODE, import.meta.env.DEV]",
    "src/data.json": '{"a": 5}',
    "node_modules/probe/index.mjs": "export default typeof require",
}
IMPORTS = """
import two, { missing } from "./src/cart"; import { rate, late } from "./src/index";
import three from "./src/compiled"; import { a } from "./src/data.json";
import { here } from "./src/mixed"; import probe from "probe/index.mjs";
"""


@pytest.fixture
def run(cli):
    def run(code):
        for name, text in {**PROJECT, "a.test.js": code}.items():
            cli.write(name, text)
        (result,) = Sandbox(functions={}).test([cli.folder])
        return result

    return run


@pytest.mark.parametrize("framework", ["", "import 'vitest';"])
def test_what_the_tools_forgive(run, framework):
    result = run(f"""{framework}{IMPORTS}
        test("all", () => {{
          expect([rate(), two, three, late, a]).toEqual([1, 2, 3, 4, 5])
          expect([missing, probe]).toEqual([undefined, "undefined"])
          expect(here()).toEqual([5, "/workspace/src", "/workspace/src/mixed.ts"])
          expect(process.env.NODE_ENV).toBe("test")
        }})""")
    assert (result.error, [each.kind for each in result.access if not each.allowed]) == (None, [])
    assert [(test.status, test.message) for test in result.tests] == [("passed", None)]


@pytest.mark.parametrize(("framework", "name"), [("", "JEST_WORKER_ID"), ("import 'vitest';", "VITEST")])
def test_code_can_tell_which_tool_runs_it(run, framework, name):
    assert run(f"{framework} test('t', () => expect(process.env.{name}).toBeTruthy())").passed


def test_vitest_has_import_meta_env(run):
    result = run("""import "vitest"; import { mode } from "./src/mode"
        test("t", () => {
          expect(mode()).toEqual(["test", true])
          vi.stubEnv("DEV", false)
          import.meta.env.MODE = "production"
          expect([mode(), process.env.DEV]).toEqual([["production", false], ""])
        })""")
    assert [(test.status, test.message) for test in result.tests] == [("passed", None)]


def test_node_forgives_none_of_it(run):
    assert "export" in run(f"import 'node:test';{IMPORTS}").error.message


@pytest.mark.parametrize(("tool", "failing"), [("jest", "failing"), ("vi", "fails")])
def test_a_spy_on_a_module_fails_by_name_and_alone(run, tool, failing):
    result = run(f"""{"import 'vitest';" * (tool == "vi")}
        import * as cart from "./src/cart";
        afterEach(() => {{ {tool}.restoreAllMocks() }})
        test.{failing}("module", () => {{ {tool}.spyOn(cart, "rate") }})
        test("object", () => {{ {tool}.spyOn(Math, "abs") }})""")
    assert [test.status for test in result.tests] == ["failed", "passed"]
    assert f"{tool}.spyOn with the exports of an ES module is not supported" in result.tests[0].message

"""The JSX, decorator and class options of a tsconfig.json, in a run, a test and a check."""

import json

import pytest

from secure_exec_cli import Sandbox, execute


def runtime(name):
    """A package whose elements say which function made them."""
    exported = "exports.{0} = (type) => `{1}.{0}(${{type}})`; exports.Fragment = 'Fragment';".format
    files = {"index.js": "createElement", "jsx-runtime.js": "jsx", "jsx-dev-runtime.js": "jsxDEV"}
    return {f"node_modules/{name}/{file}": exported(function, name) for file, function in files.items()}


RUNTIMES = runtime("react") | runtime("preact")
IN_SCOPE = 'import * as React from "react"; const h = (type) => `h(${type})`, F = "F";'


def run(project, source, name="main.tsx", **options):
    return project.run({name: source, "tsconfig.json": {"compilerOptions": options}, **RUNTIMES})


@pytest.mark.parametrize(
    ("options", "pragma", "expected"),
    [
        ({"jsx": "react"}, "", "react.createElement(Fragment)"),
        ({"jsx": "preserve"}, "", "react.createElement(Fragment)"),
        ({"jsx": "react", "jsxFactory": "h", "jsxFragmentFactory": "F"}, "", "h(F)"),
        ({"jsx": "React-JSX"}, "", "react.jsx(Fragment)"),
        ({"jsx": "react-jsxdev"}, "", "react.jsxDEV(Fragment)"),
        ({"jsx": "react-jsx", "jsxImportSource": "preact"}, "", "preact.jsx(Fragment)"),
        ({"jsx": "preserve", "jsxImportSource": "preact"}, "", "preact.jsx(Fragment)"),
        ({"jsx": "react-jsx"}, "@jsxImportSource preact", "preact.jsx(Fragment)"),
        ({"jsx": "react"}, "@jsxImportSource preact", "preact.jsx(Fragment)"),
        ({"jsx": "react-jsx"}, "@jsxRuntime classic", "react.createElement(Fragment)"),
        ({"jsx": "react-jsx"}, "@jsx h @jsxFrag F", "h(F)"),
        ({"jsx": "react-jsxdev"}, "@jsx h @jsxImportSource preact", "h(Fragment)"),
        ({"jsx": "react", "jsxFactory": "other"}, "@jsx h @jsxImportSource preact", "h(Fragment)"),
    ],
)
def test_jsx_calls_what_the_config_or_a_pragma_names(project, options, pragma, expected):
    result = run(project, f"/** {pragma} */ {IN_SCOPE} console.log(<></>)", **options)
    assert result.stdout == f"{expected}\n", result.error


@pytest.mark.parametrize(("name", "start"), [("main.jsx", ""), ("main.tsx", ""), ("main.tsx", "export {};")])
def test_automatic_jsx_leaves_a_commonjs_file_as_it_is(project, name, start):
    source = 'const jsx = require("os").EOL; module.exports = 1; console.log(<a />, <b {...{}} key="1" />)'
    result = run(project, start + source, name, jsx="react-jsx")
    assert result.stdout == "react.jsx(a) react.createElement(b)\n", result.error


def test_automatic_jsx_leaves_the_variables_of_a_session_alone(project):
    project.write({"tsconfig.json": {"compilerOptions": {"jsx": "react-jsx"}}, **RUNTIMES})
    calls = [
        ("let jsx = 1, Fragment = 2; jsx", 1),
        ("const empty = () => <></>; [empty(), Fragment]", ["react.jsx(Fragment)", 2]),
        ("[jsx, Fragment]", [1, 2]),
        ("let jsx = 3; /** @jsxImportSource preact */ [<a />, { jsx }]", ["preact.jsx(a)", {"jsx": 3}]),
        ("[jsx, empty()]", [3, "react.jsx(Fragment)"]),
    ]
    with Sandbox(project.policy()) as sandbox, sandbox.session() as session:
        for source, expected in calls:
            assert session.evaluate(source, language="tsx").value == expected


def test_jsxdev_is_told_the_guest_path(project):
    project.write({"tsconfig.json": {"compilerOptions": {"jsx": "react-jsxdev"}}})
    told = "exports.jsxDEV = (...values) => console.log(values[4].fileName, values[4].lineNumber)"
    result = project.run({"src/a.tsx": "\n<a />", "node_modules/react/jsx-dev-runtime.js": told})
    assert result.stdout == "/workspace/src/a.tsx 2\n"


LEGACY = {"experimentalDecorators": True}


@pytest.mark.parametrize(
    ("options", "is_defined"),
    [
        ({}, True),
        ({"target": "ES2021"}, False),
        ({"target": "es6"}, False),
        ({"target": "ES2022"}, True),
        ({"target": "ES2020", "useDefineForClassFields": True}, True),
        ({"target": "ESNext", "useDefineForClassFields": False}, False),
        (LEGACY, False),
        ({**LEGACY, "target": "ESNext"}, True),
        ({**LEGACY, "module": "NodeNext"}, True),
    ],
)
def test_fields_are_defined_or_assigned(project, options, is_defined):
    """The source is the same each time, so a cache that overlooked the options would fail this."""
    result = run(project, 'class A { x?: number } console.log("x" in new A())', "main.ts", **options)
    assert json.loads(result.stdout) is is_defined


@pytest.mark.parametrize(
    ("options", "pragma", "expected"),
    [
        (LEGACY, "", "string"),
        ({"experimentalDecorators": False}, "", "object"),
        (LEGACY, "// @experimentalDecorators: false", "object"),
        ({"experimentalDecorators": False}, "// @experimentalDecorators: true", "string"),
    ],
)
def test_an_imported_decorator_is_of_the_stated_kind(project, options, pragma, expected):
    project.write({"log.js": "export const log = (...values) => console.log(typeof values[1])"})
    source = f'{pragma}\nimport {{ log }} from "./log"; class A {{ @log m() {{}} }}'
    assert run(project, source, "main.ts", **options).stdout == f"{expected}\n"


def test_decorators_run_without_metadata_and_one_note_says_so(project):
    source = """Reflect.metadata = () => { throw new Error("a made-up record") };
        const mark = () => {}; @mark export class A { @mark name: string }"""
    project.write({"a.ts": source, "b.ts": source})
    options = {**LEGACY, "emitDecoratorMetadata": True}
    for main in (source, 'import "./a"; import "./b"'):
        result = run(project, main, "main.ts", **options)
        assert (result.exit_code, ["emitDecoratorMetadata" in note for note in result.notes]) == (0, [True])
    assert run(project, source, "main.ts", **LEGACY).notes == ()
    assert run(project, "class A {}", "main.ts", **options).notes == ()


def test_verbatim_syntax_keeps_the_unused_imports_of_a_file_but_not_of_a_snippet(project):
    project.write({"effect.ts": 'console.log("loaded"); export const a = 1; export type T = 1'})
    source = 'import { a, T } from "./effect"'
    assert run(project, source, "main.ts").stdout == ""
    assert run(project, source, "main.ts", verbatimModuleSyntax=True).stdout == "loaded\n"
    assert execute(source, policy=project.policy()).stdout == ""


VITE = {
    "package.json": {"type": "module", "devDependencies": {"vitest": "*"}},
    "tsconfig.json": {"files": [], "references": [{"path": "./tsconfig.app.json"}]},
    "tsconfig.app.json": {
        "compilerOptions": {"jsx": "react-jsx", "jsxImportSource": "preact", "paths": {"@/*": ["./src/*"]}},
        "include": ["src"],
    },
    "src/badge.tsx": "export const badge = (count: number) => <b>{count}</b>",
    "src/badge.test.tsx": """import { badge } from "@/badge";
        test("badge", () => expect([badge(1), <i />]).toEqual(["preact.jsx(b)", "preact.jsx(i)"]))""",
    **RUNTIMES,
}


def test_a_vite_project_is_tested_and_checked(project, cli):
    project.write(VITE)
    for command in (["test"], ["check", "--modules", ".", "src"]):
        done = cli(*command, cwd=project.folder)
        assert done.returncode == 0, done.stdout


def test_a_report_of_tests_says_once_that_a_base_was_not_read(project, cli):
    tests = dict.fromkeys(["a.test.ts", "b.test.ts"], 'test("runs", () => {})')
    project.write({"tsconfig.json": {"extends": "../base.json"}, **tests})
    done = cli("test", cwd=project.folder)
    assert (done.returncode, done.stdout.count(b"lies outside the module roots")) == (0, 1)


def findings(project, files, **options):
    project.write(files)
    with Sandbox(project.policy()) as sandbox:
        return [each.code for each in sandbox.check(project.folder / next(iter(files)), **options)]


def test_types_come_through_an_alias(project):
    main = 'import { badge } from "@/badge"; badge("one"); export const a = <a />;'
    assert findings(project, {"src/main.tsx": main, **VITE}, types=True) == ["TS2345"]


def test_an_alias_may_give_a_package_its_types(project):
    files = {
        "a.ts": 'import { jsx } from "react/jsx-runtime"; jsx(1)',
        "types/jsx-runtime.d.ts": "export function jsx(type: string): string",
        "tsconfig.json": {"compilerOptions": {"paths": {"react/*": ["./types/*.d.ts"]}}},
    }
    assert findings(project, files | RUNTIMES, types=True) == ["TS2345"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["TS2564", "TS7006"]),
        ({"strict": False}, []),
        ({"strictPropertyInitialization": False}, ["TS7006"]),
        ({"strict": False, "noImplicitAny": True, "noUnusedParameters": True}, ["TS7006"]),
    ],
)
def test_types_are_as_strict_as_the_project(project, options, expected):
    files = {"a.ts": "export class A { x: string; m(y) {} }", "tsconfig.json": {"compilerOptions": options}}
    assert findings(project, files, types=True) == expected


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("{", ["NOTE_TSCONFIG", "ERR_MODULE_NOT_FOUND"]),
        ({"extends": "../base"}, ["NOTE_TSCONFIG", "ERR_MODULE_NOT_FOUND"]),
        ({"compilerOptions": {"paths": {"@/*": ["../*"]}}}, ["ERR_ACCESS_DENIED"]),
    ],
)
def test_a_check_reports_the_faults_of_a_config(project, config, expected):
    assert findings(project, {"a.ts": 'import "@/b"', "tsconfig.json": config}, types=True) == expected

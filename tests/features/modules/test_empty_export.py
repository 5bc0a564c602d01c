"""A TypeScript file whose only module syntax is `export {}`. Where it is CommonJS, tsx agrees."""

import pytest

from secure_exec_cli import Policy, Sandbox, evaluate, execute

IS_STRICT = "(function () { return this === undefined })()"


@pytest.mark.parametrize(
    "start",
    [
        "export {};",
        "export{}",
        "export { /* nothing */ } // at all",
        "export {}; export {};",
        'import type { A } from "./missing"; export {};',
        "export type A = 1; export interface B {} export {};",
        "type A = 1; export { type A };",
        "declare global { var x: number } export {};",
        "declare const require: (id: string) => any; export {};",
        "export {}; async function later() { await 1 }",
        "export {};" + "{" * 300 + "}" * 300,
    ],
)
def test_it_may_use_require(start):
    result = evaluate(f'{start}\nrequire("path").basename("/a/b")')
    assert (result.error, result.value) == (None, "b")


@pytest.mark.parametrize(
    ("source", "printed"),
    [
        ("console.log(require.main === module); export {}", "true"),
        ("export {}; console.log(__dirname)", "/workspace"),
        ("export {}; console.log(exports, this)", "{} undefined"),
        ('export {}; import os = require("os"); console.log(os.EOL.length)', "1"),
        (f"export {{}}; module; console.log({IS_STRICT})", "false"),
        (f'"use strict"; export {{}}; module; console.log({IS_STRICT})', "true"),
        ("export {}; module; console.log(`\nexport {};\n`.trim())", "export {};"),
        ("export {}; console.log(typeof module); return; console.log(2)", "object"),
        # These stay ES modules.
        (f"export {{}}; console.log({IS_STRICT})", "true"),
        (f'export {{}}; const a = {{ module: "require" }}; a.module; console.log({IS_STRICT})', "true"),
        (f"export {{}}; var exports = 1; console.log({IS_STRICT})", "true"),
        ("export {}; console.log(await (Promise.resolve(1)), typeof require)", "1 undefined"),
        ("export {}; for await (const a of [1]) console.log(typeof require)", "undefined"),
        ("export {}; console.log(typeof import.meta.url, typeof require)", "string undefined"),
        ("export {}; export const a = 1; console.log(typeof require)", "undefined"),
        ('export {}; import "os"; console.log(typeof require)', "undefined"),
    ],
)
def test_what_it_prints(source, printed):
    result = execute(source)
    assert (result.error, result.stdout) == (None, printed + "\n")


@pytest.mark.parametrize(
    ("name", "package", "kind"),
    [
        ("a.ts", "{}", "function"),
        ("a.tsx", "{}", "function"),
        ("a.ts", '{"type": "commonjs"}', "function"),
        ("a.cts", '{"type": "module"}', "function"),
        ("a.ts", '{"type": "module"}', "undefined"),
        ("a.mts", "{}", "undefined"),
        ("a.js", "{}", "undefined"),
    ],
)
def test_its_ending_and_package_decide_whether_it_is_run_or_imported(tmp_path, name, package, kind):
    (tmp_path / "package.json").write_text(package)
    (tmp_path / name).write_text("export {}; console.log(typeof require)")
    sandbox = Sandbox(Policy().with_overrides(modules=[tmp_path]))
    assert sandbox.execute(tmp_path / name).stdout == f"{kind}\n"
    assert sandbox.execute(f'import "./{name}"').stdout == f"{kind}\n"


def test_an_error_keeps_its_position():
    error = execute('export {}; require("os");\n  null!.a').error
    assert (error.name, error.line) == ("TypeError", 2)


def test_a_session_keeps_its_names():
    with Sandbox().session() as session:
        assert session.execute("export {}; const kept = typeof module").error is None
        assert session.evaluate("typeof kept").value == "string"


def test_check_agrees_with_a_run():
    assert Sandbox().check('export {}; const fs = require("fs"); fs.readFileSync(0)') == []
    [found] = Sandbox().check('export {}; require("./missing")', types=False)
    assert found.code == execute('export {}; require("./missing")').error.code

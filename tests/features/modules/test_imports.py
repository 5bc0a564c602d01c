"""What Node cannot judge: tsx's endings, roots, reports and the built-ins that we lack."""

import pytest

from secure_exec_cli import Policy, PolicyError, evaluate


def test_typescript_resolves_as_in_tsx(project):
    main = """import a from "./a"; import b from "./b.js"; import c from "./c"; import d from "./d.mjs";
        import e from "./e.json"; import { f } from "./f.cjs"; export default [a, b, c, d, e, f];"""
    files = {
        "main.ts": main,
        "package.json": {"type": "commonjs"},
        "a.ts": "enum A { one = 1 }; export default A.one",
        "b.ts": "export default 2 as number",
        "b.js": "module.exports = 'stale'",
        "c/index.ts": "export default 3",
        "d.mts": "export default 4",
        "e.json": "5",
        "f.cts": "exports.f = 6 as number",
    }
    assert project.run(files).value == [1, 2, 3, 4, 5, 6]


def test_a_file_of_types_adds_nothing_to_an_index(project):
    files = {
        "main.cjs": "return require('./index')",
        "index.ts": "export * from './types'; export const a = 1",
        "types.ts": "/** A type. */\nexport type T = 1",
    }
    assert project.run(files).value == {"a": 1}


def test_pnpms_links_lead_to_one_instance_and_its_own_dependencies(project):
    store = "node_modules/.pnpm"
    project.write({f"{store}/a@1/node_modules/a/index.js": "module.exports = { b: require('b') }"})
    project.write({f"{store}/b@1/node_modules/b/index.js": "module.exports = 'b'"})
    project.link(f"{store}/a@1/node_modules/b", "../../b@1/node_modules/b")
    project.link("node_modules/a", ".pnpm/a@1/node_modules/a")
    project.link("node_modules/alias", project.folder / "node_modules/a")
    result = project.run({"main.js": "return [require('a').b, require('a') === require('alias')]"})
    assert result.value == ["b", True]


@pytest.mark.parametrize("roots", [["."], ["node_modules"], ["src", "."], ["src", "node_modules"]])
def test_bare_names_come_from_the_roots(project, roots):
    project.write({"node_modules/a/index.js": "module.exports = require('b')", "src/empty.js": ""})
    project.write({"node_modules/b/index.js": "module.exports = 7"})
    source = "import a from 'a'; export default a"
    assert evaluate(source, policy=project.policy(roots)).value == 7
    for entry in ("main.mjs", "src/main.mjs", "../elsewhere/main.mjs"):
        assert project.run({entry: source}, roots).value == 7


def test_a_relative_path_may_lead_from_one_root_to_another(project):
    files = {"app/main.js": "return require('../lib/a')", "lib/a.js": "module.exports = require('./b')"}
    assert (
        project.run({**files, "lib/b.js": "module.exports = __dirname"}, ["app", "lib"]).value == "/modules/2"
    )
    assert project.run(files, ["lib"]).value == "/modules/1"


def test_a_file_that_the_snippet_wrote_needs_no_root():
    result = evaluate("""const fs = require("fs");
        fs.writeFileSync("a.ts", "export { default } from '/tmp/b.json'");
        fs.writeFileSync("/tmp/b.json", "7");
        import("./a").then((a) => a.default)""")
    assert (result.value, result.access) == (7, ())


def test_a_mount_gives_no_imports(project):
    project.write({"a.js": ""})
    policy = Policy.from_dict({"mounts": [{"host": ".", "guest": "/data"}]}, base=project.folder)
    assert evaluate("require('/data/a.js')", policy=policy).error.code == "ERR_ACCESS_DENIED"


def test_the_flag_grants_a_root(cli):
    cli.write("lib/a.ts", "export const a: number = 1")
    cli.write("main.ts", "import { a } from './lib/a'; console.log(a)")
    assert cli("run", "main.ts", "--modules", "lib").stdout == b"1\n"
    assert b"--modules" in cli("run", "main.ts").stderr


def test_a_root_must_be_a_folder(tmp_path):
    with pytest.raises(PolicyError, match=r"--modules: .*absent is not a readable folder"):
        Policy().with_overrides(modules=[str(tmp_path / "absent")])


@pytest.mark.parametrize(
    ("files", "code", "place"),
    [
        ({"m.mjs": "import './a.mjs'", "a.mjs": "\nlet a = ;"}, "ERR_SYNTAX", ("a.mjs", 2, 9)),
        ({"m.cjs": "require('./a')", "a.js": "\nlet a = ;"}, "ERR_SYNTAX", ("a.js", 2, 9)),
        ({"m.ts": "import './a'", "a.ts": "\nlet é: = 1;"}, "ERR_SYNTAX", ("a.ts", 2, 8)),
        ({"m.ts": "import './a'", "a.ts": "type T = 1;\n\n  null!.x"}, "ERR_UNCAUGHT", ("a.ts", 3, 9)),
        (
            {"m.mjs": "\nimport { a, b } from './a.js'", "a.js": "exports.a = 1"},
            "ERR_SYNTAX",
            ("m.mjs", 2, 13),
        ),
        ({"m.ts": "type T = 1;\nimport { no } from 'path'; no()"}, "ERR_SYNTAX", ("m.ts", 2, 10)),
        ({"m.mjs": "import a from './a.mjs'", "a.mjs": ""}, "ERR_SYNTAX", ("m.mjs", 1, 8)),
        ({"m.ts": "type T = 1;\nimport a from './absent'; a()"}, "ERR_UNCAUGHT", ("m.ts", 2, 15)),
        ({"m.mjs": "// import './no.js'\n'é😀'; import './no.js'"}, "ERR_UNCAUGHT", ("m.mjs", 2, 15)),
        (
            {"m.mjs": "import { sep as no } from 'path';\nexport { no } from 'path'"},
            "ERR_SYNTAX",
            ("m.mjs", 2, 10),
        ),
        ({"m.cjs": "`import('./no.js')`;\nimport('./no.js')"}, "ERR_UNCAUGHT", ("m.cjs", 2, 8)),
        ({"m.mjs": "\n" * 200_000 + "import { no } from 'path'"}, "ERR_SYNTAX", ("m.mjs", 200_001, 20)),
        ({"m.mjs": "\n\nimport '../a.js'"}, "ERR_ACCESS_DENIED", ("m.mjs", 3, 8)),
    ],
)
def test_errors_point_at_the_source(project, files, code, place):
    error = project.run(files).error
    assert (error.code, error.file, error.line, error.column) == (
        code,
        str(project.folder / place[0]),
        *place[1:],
    )


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("import { Session } from 'node:inspector'; new Session()", "inspector's Session"),
        ("import { Worker } from 'worker_threads'; class Mine extends Worker {}; new Mine()", "Worker"),
        ("const { lookup } = require('dns').promises; lookup()", "dns's promises.lookup"),
        ("require('node:sqlite').backup()", "sqlite's backup"),
        ("require('module').register('a')", "module's register"),
    ],
)
def test_a_built_in_that_we_lack_throws_on_use(source, name):
    error = evaluate(source).error
    assert error.code == "ERR_UNSUPPORTED"
    assert name in error.message


def test_every_built_in_imports():
    source = """import { builtinModules } from "node:module";
        for (const id of builtinModules) await import(id);
        builtinModules.length"""
    assert evaluate(source).value > 60

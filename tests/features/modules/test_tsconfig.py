"""Which tsconfig.json a file gets, how it is read, and where `paths` and `baseUrl` lead."""

import json

import pytest

from secure_exec_cli import Sandbox, execute

SHOW = 'import where from "{}"; console.log(where)'
ALIASED = {"main.ts": SHOW.format("@/a"), "src/a.ts": 'export default "src"'}
AT_IS_SRC = {"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}


def options(**values):
    return {"compilerOptions": values}


def modules(*names):
    """Each gives its own name."""
    return {name: f"module.exports = {json.dumps(name)}" for name in names}


def printed(result):
    assert result.exit_code == 0, result.error
    return result.stdout.strip()


FILES = modules(
    *("src/a.ts", "src/deep/a.ts", "lib/a.ts", "lib/only.ts", "src/folder/index.ts", "src/pkg.ts"),
    *("node_modules/pkg/index.js", "node_modules/other/index.js", "node_modules/dual/main.js"),
    "node_modules/dual/exported.js",
) | {
    "node_modules/dual/package.json": {"main": "main.js", "exports": "./exported.js"},
    "src/other.json": '"src/other.json"',
    "types/pkg.d.ts": "",
}


@pytest.mark.parametrize(
    ("config", "specifier", "expected"),
    [
        ({"paths": {"@/*": ["./src/*"]}}, "@/a", "src/a.ts"),
        ({"paths": {"@/*": ["src/*"]}}, "@/a.js", "src/a.ts"),
        ({"paths": {"@/*": [".\\src\\*"]}}, "@/folder", "src/folder/index.ts"),
        ({"paths": {"@/*": ["src/*"]}}, "@/other", "src/other.json"),
        ({"paths": {"#x/*": ["src/*"]}}, "#x/a", "src/a.ts"),
        ({"paths": {"@app": ["src/a.ts"]}}, "@app", "src/a.ts"),
        ({"paths": {"~*.mod": ["src/*.ts"]}}, "~a.mod", "src/a.ts"),
        ({"paths": {"@/*": ["src/*"], "@/deep/*": ["lib/*"]}}, "@/deep/a", "lib/a.ts"),
        ({"paths": {"@/a*": ["src/a*"], "@/a": ["lib/a"]}}, "@/a", "lib/a.ts"),
        ({"paths": {"@/*": ["src/*", "lib/*"]}}, "@/a", "src/a.ts"),
        ({"paths": {"@/*": ["src/*", "lib/*"]}}, "@/only", "lib/only.ts"),
        ({"paths": {"pkg": ["lib/a"]}}, "pkg", "lib/a.ts"),
        ({"paths": {"*": ["lib/*"]}}, "pkg", "node_modules/pkg/index.js"),
        ({"paths": {"pkg": ["types/pkg.d.ts"]}}, "pkg", "node_modules/pkg/index.js"),
        ({"paths": {"react": ["./node_modules/dual/"]}}, "react", "node_modules/dual/exported.js"),
        ({"paths": {"@/*": ["${configDir}/lib/*"]}, "baseUrl": "src"}, "@/a", "lib/a.ts"),
        ({"paths": {"@/*": ["deep/*"]}, "baseUrl": "src"}, "@/a", "src/deep/a.ts"),
        ({"paths": {"@/*": ["host-project/lib/*"]}, "baseUrl": ".."}, "@/a", "lib/a.ts"),
        ({"paths": {"pkg": ["nowhere"]}, "baseUrl": "src"}, "pkg", "node_modules/pkg/index.js"),
        ({"paths": {"*": ["lib/*"]}}, "./src/a", "src/a.ts"),
        ({"baseUrl": "src"}, "deep/a", "src/deep/a.ts"),
        ({"baseUrl": "src"}, "pkg", "src/pkg.ts"),
        ({"baseUrl": "src"}, "other", "node_modules/other/index.js"),
        ({"baseUrl": ""}, "lib/a", "lib/a.ts"),
    ],
)
def test_a_bare_name_leads_where_tsc_says(project, config, specifier, expected):
    files = {"main.ts": SHOW.format(specifier), "tsconfig.json": options(**config), **FILES}
    assert printed(project.run(files)) == expected


@pytest.mark.parametrize(
    ("main", "namesake"), [("main.js", "pkg/index.js"), ("main.ts", "pkg"), ("pkg.ts", "unused.ts")]
)
def test_a_base_url_does_not_hide_a_package_behind_what_only_has_its_name(project, main, namesake):
    files = {main: SHOW.format("pkg"), "tsconfig.json": options(baseUrl="."), **modules(namesake), **FILES}
    assert printed(project.run(files)) == "node_modules/pkg/index.js"


def test_javascript_follows_a_base_url_where_no_package_has_the_name(project):
    files = {"main.js": SHOW.format("a"), "tsconfig.json": options(baseUrl="src"), **FILES}
    assert printed(project.run(files)) == "src/a.ts"


def test_an_optional_package_is_not_found_even_if_the_base_url_is_out_of_reach(project):
    main = 'try { require("absent") } catch (error) { console.log(error.code, error.message) }'
    text = printed(project.run({"main.js": main, "tsconfig.json": options(baseUrl="..")}))
    assert (text.split()[0], "outside the module roots" in text) == ("MODULE_NOT_FOUND", True)


def test_every_way_to_import_follows_an_alias(project):
    main = """import { createRequire } from "node:module";
        const require = createRequire(import.meta.url);
        console.log((await import("@/a")).default, require("@/a").default);
        console.log(require.resolve("@/a"), import.meta.resolve("@/a"));"""
    result = project.run({"main.mjs": main, **ALIASED, "tsconfig.json": AT_IS_SRC})
    assert printed(result) == "src src\n/workspace/src/a.ts file:///workspace/src/a.ts"
    assert [each.target for each in result.access] == ["/workspace/src/a.ts"]


def test_a_snippet_and_a_session_have_the_config_of_the_first_root(project):
    project.write({**ALIASED, "tsconfig.json": AT_IS_SRC})
    assert printed(execute(SHOW.format("@/a"), policy=project.policy())) == "src"
    with Sandbox(project.policy()) as sandbox, sandbox.session() as session:
        session.execute('import a from "@/a"')
        assert printed(session.execute("console.log(a)")) == "src"


def test_each_file_has_its_nearest_config_and_a_package_has_none(project):
    files = {
        "main.ts": 'import "./inner/deep/show"; import "pkg"; ' + SHOW.format("a"),
        "tsconfig.json": options(paths={"a": ["./outer.ts"]}),
        "inner/tsconfig.json": options(paths={"a": ["./inner.ts"]}),
        "inner/deep/show.ts": SHOW.format("a"),
        "node_modules/pkg/index.ts": SHOW.format("a"),
        "node_modules/pkg/tsconfig.json": "not JSON",
        **modules("outer.ts", "inner/inner.ts", "node_modules/a/index.js"),
    }
    assert printed(project.run(files)).split() == ["inner/inner.ts", "node_modules/a/index.js", "outer.ts"]


def test_a_miss_says_where_the_alias_led(project):
    error = project.run({"main.ts": SHOW.format("@/b"), "tsconfig.json": AT_IS_SRC}).error
    assert "/workspace/tsconfig.json maps it to /workspace/src/b, which was not found" in error.message


COMMENTED = """// "a quote, and /* this
{ /* // */ "compilerOptions":\u00a0{
    "outDir": "http://x/*,]\\"", // the next line has what looks like a comment
    "paths": { "@/*": ["./src/*", /* one */ ], "*/x": [], },
  }, // last
} // with no newline"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_config_is_read_as_people_save_it(project, encoding, newline):
    (project.folder / "tsconfig.json").write_bytes(COMMENTED.replace("\n", newline).encode(encoding))
    assert printed(project.run(ALIASED)) == "src"


@pytest.mark.parametrize("text", ["", " \n", "// nothing", "{}", '{"compilerOptions": null, "new": 1}'])
def test_an_empty_config_changes_nothing(project, text):
    result = project.run({"main.ts": "console.log(1 as number)", "tsconfig.json": text})
    assert (printed(result), result.notes) == ("1", ())


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('/* a\nb */ {\n  "a": 1 "b": 2 }', "Expecting ',' delimiter at line 3, column 10"),
        ("{} /* open", "at line 1, column 4"),
        ("[]", "it must hold an object"),
        ("[" * 100_000, "nested too deeply"),
        (" " * (2 << 20), "larger than 1 MiB"),
        ({"extends": 1}, '"extends" must be'),
        ({"extends": "./tsconfig"}, "circle: /workspace/tsconfig.json -> /workspace/tsconfig.json"),
        (options(paths={"@/*": "src/*"}), '"paths" must be like'),
        (options(paths={"*/*": ["src/*"]}), "one * in a string"),
        (options(paths={"a": ["b"] * 257}), "at most 256 paths"),
        (options(jsx="solid"), '"jsx" must be one of'),
        (options(jsxFactory="h()"), '"jsxFactory" must be a name'),
        (options(target="latest"), '"target" must be'),
        (options(experimentalDecorators="true"), "true or false"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_invalid_config_is_named_and_stops_no_run(project, config, cause):
    result = project.run({"main.ts": "console.log(1 as number)", "tsconfig.json": config})
    (note,) = result.notes
    assert (printed(result), "/workspace/tsconfig.json is invalid" in note, cause in note) == (
        "1",
        True,
        True,
    )


def test_an_import_that_fails_under_an_invalid_config_names_it(project):
    assert "tsconfig.json is invalid" in project.run({**ALIASED, "tsconfig.json": "{"}).error.message


def test_unknown_values_leave_the_other_options_in_force(project):
    base = options(target="ES3000", jsx="solid", **AT_IS_SRC["compilerOptions"])
    result = project.run({**ALIASED, "tsconfig.json": {"extends": "./base"}, "base.json": base})
    (note,) = result.notes
    assert (printed(result), '"jsx" must' in note, '"target" must' in note) == ("src", True, True)


def test_plain_javascript_runs_beside_an_invalid_config(project):
    files = {"main.js": 'console.log(require("pkg"))', "tsconfig.json": "{", **FILES}
    result = project.run(files)
    assert printed(result) == "node_modules/pkg/index.js"
    assert "tsconfig.json is invalid" in result.notes[0]


BASE = options(paths={"@/*": ["${configDir}/src/*"]})
WRONG = options(paths={"@/*": ["${configDir}/wrong/*"]})


@pytest.mark.parametrize(
    ("extends", "files"),
    [
        ("./base.json", {"base.json": BASE}),
        ("./tsconfig.base", {"tsconfig.base.json": BASE}),
        (".\\c\\base", {"c/base.json": options(paths={"@/*": ["../src/*"]})}),
        ("./c/a", {"c/a.json": {"extends": "./b", **options(baseUrl="..")}, "c/b.json": AT_IS_SRC}),
        (["./a", "./b", "./c"], {"a.json": WRONG, "b.json": BASE, "c.json": {}}),
        (
            ["./a", "./b"],
            {"a.json": options(baseUrl="x"), "b.json": options(baseUrl=None, **BASE["compilerOptions"])},
        ),
        ("@tsconfig/x", {"node_modules/@tsconfig/x/tsconfig.json": BASE}),
        ("@tsconfig/x/tsconfig.json", {"node_modules/@tsconfig/x/tsconfig.json": BASE}),
        ("x/base", {"node_modules/x/base.json": BASE, "node_modules/x/base.js": ""}),
        ("x", {"node_modules/x/tsconfig.json": BASE, "node_modules/x/index.js": ""}),
        ("x", {"node_modules/x/package.json": {"tsconfig": "b.json"}, "node_modules/x/b.json": BASE}),
        (
            "x/a",
            {"node_modules/x/package.json": {"exports": {"./a": "./b.json"}}, "node_modules/x/b.json": BASE},
        ),
    ],
)
def test_a_config_inherits_from_those_it_extends(project, extends, files):
    result = project.run({**ALIASED, "tsconfig.json": {"extends": extends}, **files})
    assert (printed(result), result.notes) == ("src", ())


@pytest.mark.parametrize(
    ("extends", "cause"),
    [
        ("./generated/tsconfig.json", '"./generated/tsconfig.json", which is not in the module roots'),
        ("@tsconfig/node20", '"@tsconfig/node20", which is not in the module roots'),
        ("../base.json", '"../base.json", which lies outside the module roots'),
        ("{outside}", "an absolute path, which lies outside the module roots"),
        ("./link.json", "/workspace/link.json lies outside the module roots"),
        ("./base.jsonc", "does not end in .json"),
    ],
)
def test_a_base_out_of_reach_is_named_and_stops_only_what_needs_it(project, extends, cause):
    outside = project.folder.parent / "base.json"
    outside.write_text(json.dumps(BASE))
    project.link("link.json", outside)
    project.write({"tsconfig.json": {"extends": extends.format(outside=outside)}, "base.jsonc": BASE})
    error = project.run(ALIASED).error
    assert cause in error.message
    assert str(outside.parent) not in error.message

    result = project.run({"main.ts": SHOW.format("./src/a")})
    assert (printed(result), [cause in note for note in result.notes]) == ("src", [True])


def test_a_monorepo_may_have_its_base_and_its_packages_in_several_roots(project):
    files = {
        "app/main.ts": SHOW.format("@acme/lib"),
        "app/tsconfig.json": {"extends": "../config/base.json"},
        "config/base.json": options(paths={"@acme/*": ["../packages/*/src"]}),
        **modules("packages/lib/src/index.ts"),
    }
    for roots in (["."], ["app", "config", "packages"]):
        assert printed(project.run(files, roots)) == "packages/lib/src/index.ts"


def test_a_solution_gives_each_file_to_the_reference_that_includes_it(project):
    def mapping(name, **more):
        return {**options(paths={"a": [f"./{name}.ts"]}), **more}

    shown = ["src/x.ts", "src/x.spec.ts", "vite.config.ts", "scripts/x.ts"]
    files = {
        "main.ts": "".join(f'import "./{name}";' for name in shown),
        "tsconfig.json": mapping("root", files=[], references=[{"path": "./app.json"}, {"path": "more"}]),
        "app.json": mapping("app", include=["src"], exclude=["**/*.spec.ts"]),
        "more/tsconfig.json": {"files": [], "references": [{"path": "../node.json"}, {"path": ".."}]},
        "node.json": mapping("node", files=["vite.config.ts"], include=["src/**/*.spec.ts"]),
        **dict.fromkeys(shown, SHOW.format("a")),
        **modules("root.ts", "app.ts", "node.ts"),
    }
    assert printed(project.run(files)).split() == ["app.ts", "node.ts", "node.ts", "root.ts"]


def test_an_alias_whose_config_is_outside_the_roots_names_the_cure(cli):
    cli.write("tsconfig.json", '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}')
    cli.write("src/lib.ts", "console.log(1)")
    main = cli.write("src/main.ts", 'import "@/lib"')
    assert b"holds its tsconfig.json" in cli("run", main, "--modules", "src").stderr
    assert cli("run", main, "--modules", ".").stdout == b"1\n"

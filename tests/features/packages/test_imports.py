"""What a snippet, a test file and `check` see of the granted packages. They are fetched once for all."""

import hashlib
import json
import pickle
import shutil
import tomllib

import pytest
from support.registry import Registry, become, user_of

from secure_exec_cli import Cancel, PackageError, Policy, Sandbox, install_packages, suggest_policy
from secure_exec_cli.mcp.descriptions import of_run

GRANTED = {"@acme/fonts": "^1.2", "@types/plain": "1", "plain": "*"}
FONTS = {
    "main.mjs": """
        import { readFileSync } from "node:fs";
        export { default as hidden } from "hidden";
        export const font = readFileSync(new URL("./data/a.flf", import.meta.url), "utf8");""",
    "main.d.mts": "export const font: string;",
    "list.cjs": "module.exports = require('fs').readdirSync(__dirname + '/data')",
    "probe.cjs": "try { require('absent') } catch (error) { module.exports = error.code }",
    "throws.cjs": "throw new Error(__filename)",
    "data/a.flf": "glyphs",
}
EXPORTS = {".": "./main.mjs", "./*": "./*.cjs"}
HOME = "/modules/npm/node_modules"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """A user who has installed `GRANTED`, and a registry that has gone since."""
    registry, folder = Registry(), tmp_path_factory.mktemp("machine")
    registry.publish("@acme/fonts@1.2.3", FONTS, exports=EXPORTS, dependencies={"hidden": "1"})
    registry.publish("@types/plain@1.0.0", {"index.d.ts": "declare const text: string; export = text;"})
    registry.publish("plain@4.5.6", {"sub/file.js": "module.exports = 'sub'"})
    registry.publish("hidden@1.0.0")
    # A registry may keep its archives on another host, and give only their SHA-1.
    files = Registry()
    path = files.publish("hidden@1.0.0")
    dist = {"tarball": files.url + path, "shasum": hashlib.sha1(files.archives[path]).hexdigest()}
    registry.documents["/hidden"]["versions"]["1.0.0"]["dist"] = dist
    environment = user_of(registry, folder)
    with pytest.MonkeyPatch.context() as patch:
        become(environment, patch)
        versions = install_packages(Policy.from_dict({"packages": GRANTED}))
    registry.stop()
    files.stop()
    assert versions == {"@acme/fonts": "1.2.3", "@types/plain": "1.0.0", "plain": "4.5.6"}
    return environment["XDG_CACHE_HOME"]


@pytest.fixture
def policy(machine, in_process, monkeypatch):
    in_process.env["XDG_CACHE_HOME"] = machine
    monkeypatch.setenv("XDG_CACHE_HOME", machine)
    return Policy.from_dict({"packages": GRANTED})


@pytest.mark.parametrize(
    ("specifier", "exported"),
    [
        *((each, "plain@4.5.6") for each in ("plain", "npm:plain", "npm:plain@latest", "npm:plain@4.5.6")),
        *((f"npm:plain@{each}", "plain@4.5.6") for each in ("4", "^4.1", "~4.5.0", ">=3 <5", "3 || 4.x")),
        *((each, "sub") for each in ("plain/sub/file.js", "npm:plain/sub/file", "npm:plain@4/sub/file.js")),
        *(
            (each, ["a.flf"])
            for each in ("@acme/fonts/list", "npm:@acme/fonts@1/list", "npm:/@acme/fonts/list")
        ),
        ("@acme/fonts/probe", "MODULE_NOT_FOUND"),
    ],
)
def test_a_granted_package_can_be_imported_and_required(policy, specifier, exported):
    sandbox = Sandbox(policy)
    for code in (f"import value from {specifier!r}; value", f"require({specifier!r})"):
        result = sandbox.evaluate(code)
        assert result.value == exported and all(each.allowed for each in result.access)


@pytest.mark.parametrize("has_root", [False, True])
@pytest.mark.parametrize(
    ("specifier", "words"),
    [
        ("npm:plain@5", "the granted version is plain@4.5.6"),
        ("npm:plain@next", "the granted version is plain@4.5.6"),
        ("npm:@acme/fonts@latest/list", "the granted version is @acme/fonts@1.2.3"),
        (
            "hidden",
            "are @acme/fonts@1.2.3, @types/plain@1.0.0, plain@4.5.6. To add this one, pass --with hidden,",
        ),
        ("npm:@other/kit@2/sub", "pass --with @other/kit@2,"),
        ("npm:zod@4; false", "pass --with zod,"),
        ("plain@4", "start the specifier with npm:"),
        ("plain/nothing", "Cannot find module"),
    ],
)
def test_a_failed_import_says_what_is_granted(policy, tmp_path, specifier, words, has_root):
    sandbox = Sandbox(policy.with_overrides(modules=[str(tmp_path)] * has_root))
    for code in (f"import {specifier!r}", f"require({specifier!r})"):
        assert words in sandbox.execute(code).error.message
    [finding] = sandbox.check(f"import {specifier!r}", types=False)
    assert words in finding.message


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_package_reads_its_files_and_nothing_can_change_them(policy, machine, dry_run):
    sandbox = Sandbox(policy)
    result = sandbox.evaluate("import * as all from '@acme/fonts'; ({ ...all })", dry_run=dry_run)
    assert (result.value, result.exit_code) == ({"font": "glyphs", "hidden": "hidden@1.0.0"}, 0)
    listed = sandbox.evaluate(f"require('fs').readdirSync('{HOME}')", dry_run=dry_run)
    assert listed.value == ["@acme", "@types", "hidden", "plain"]
    written = sandbox.evaluate(f"require('fs').writeFileSync('{HOME}/plain/index.js', '')", dry_run=dry_run)
    assert [each.allowed for each in written.access] == [False]
    assert dry_run or "No policy can make a package writable" in written.error.message
    assert machine not in json.dumps([each.to_dict() for each in (result, listed, written)])


def test_nobody_is_asked_to_make_a_package_writable(policy):
    code = f"require('fs').writeFileSync('{HOME}/plain/index.js', '')"
    assert Sandbox(policy).execute(code, ask=pytest.fail).error.code == "ERR_ACCESS_DENIED"


@pytest.mark.parametrize("name", [".npmrc", "team.npmrc"])
def test_no_snippet_can_change_where_packages_come_from(policy, cli, monkeypatch, name):
    monkeypatch.chdir(cli.user / "home")
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", "team.npmrc")
    sandbox = Sandbox(policy.with_overrides(mount=[".:rw"]))
    assert "npm's settings" in sandbox.execute(f"require('fs').writeFileSync('{name}', '')").error.message


def test_no_range_in_a_specifier_holds_the_host_past_a_limit(policy):
    code = """for (const filler of [" ", "v ", "= "]) for (const count of [50, 240])
        try { require(`npm:plain@1.1.1${filler.repeat(count)}!`) } catch {}"""
    assert Sandbox(policy.with_overrides(timeout="5s")).execute(code).outcome == "succeeded"


def test_no_path_shows_the_cache_even_inside_a_root(policy, machine, cli):
    cli.write("job.cjs", "require('@acme/fonts/throws')")
    policy = policy.with_overrides(modules=[str(cli.folder), machine])
    result = Sandbox(policy).execute(cli.folder / "job.cjs")
    assert result.error.message == result.error.file == f"{HOME}/@acme/fonts/throws.cjs"
    assert "tree-" not in json.dumps(result.to_dict())


def test_a_grant_wins_over_a_roots_copy_except_for_that_roots_packages(policy, cli):
    cli.write("node_modules/plain/index.js", "module.exports = 'local'")
    cli.write(
        "node_modules/user/index.js",
        "module.exports = ['plain', 'npm:plain', '@acme/fonts/list'].map(require)",
    )
    cli.write("lib/mine.ts", "export { default as mine } from 'plain'")
    code = "import { mine } from './lib/mine'; import user from 'user'; [mine, ...user]"
    result = Sandbox(policy.with_overrides(modules=[str(cli.folder)])).evaluate(code)
    assert result.value == ["plain@4.5.6", "local", "plain@4.5.6", ["a.flf"]]


def test_sessions_batches_and_test_files_have_them(policy, cli):
    sandbox = Sandbox(pickle.loads(pickle.dumps(policy)))
    with sandbox.session() as session:
        session.execute("import { font } from '@acme/fonts'")
        assert session.evaluate("font + require('@acme/fonts/list')").value == "glyphsa.flf"
    job = {"code": "const a = 1", "test": "import p from 'npm:plain@4'; console.assert(p === 'plain@4.5.6')"}
    assert [result.passed for result in sandbox.map([job])] == [True]
    cli.write("a.test.ts", "import { font } from '@acme/fonts'; test('a', () => expect(font).toBe('glyphs'))")
    flags = [f"--with={name}@{wanted}" for name, wanted in GRANTED.items()]
    assert cli("test", *flags).returncode == cli("check", "a.test.ts", *flags).returncode == 0


def test_types_come_from_the_package_or_from_its_granted_types(policy):
    code = """import { font } from "npm:@acme/fonts@1"; import plain from "plain";
        const a: number = font;
        const b: number = plain;"""
    assert [(each.code, each.line) for each in Sandbox(policy).check(code)] == [("TS2322", 2), ("TS2322", 3)]


def test_a_model_is_told_of_them_and_a_suggestion_keeps_them(policy):
    assert "the npm packages @acme/fonts@^1.2, @types/plain@1, plain." in of_run(policy, "")
    result = Sandbox(policy).execute("await import('@acme/fonts'); await import('npm:zod@4')", dry_run=True)
    text = suggest_policy(policy, result)
    assert tomllib.loads(text)["packages"] == GRANTED and "mounts" not in text
    assert '\n# "zod" = "4"\n' in text


def test_a_sandbox_outlives_its_cache_with_the_same_versions(in_process, registry):
    registry.publish("pad@1.0.0")
    sandbox = Sandbox(Policy.from_dict({"packages": {"pad": "*"}, "limits": {"timeout": "10s"}}))
    cancel = Cancel()
    cancel.cancel()
    assert sandbox.evaluate("1", cancel=cancel).outcome == "cancelled"
    with pytest.raises(PackageError, match="cancelled"):
        install_packages(sandbox.policy, cancel=cancel)
    assert sandbox.evaluate("require('pad')").value == "pad@1.0.0"
    registry.publish("pad@2.0.0")
    shutil.rmtree(in_process.store)
    assert sandbox.evaluate("require('pad')").value == "pad@1.0.0"

"""Roots give imports of source files, and nothing else. Every file here is a decoy of the test's own."""

import contextlib
import errno
import os
import random
import stat

import pytest

from secure_exec_cli import Policy, Sandbox, UsageError, evaluate, execute
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.files.confined import ConfinedFolder, LeavesFolder, SourceFolder, os_error
from secure_exec_cli.gates.modules.finder import Finder, OutsideRoots
from secure_exec_cli.gates.modules.layout import Layout
from secure_exec_cli.gates.modules.resolver import Resolver
from secure_exec_cli.gates.modules.tree import Tree
from secure_exec_cli.limits import Limits

DECOY = "module.exports = 'decoy'"


@pytest.mark.parametrize("source", ["import './a.js'", "require('a')", "await import('a')", "import '#a'"])
def test_without_a_root_an_import_is_a_recorded_denial(source):
    result = evaluate(source)
    assert result.error.code == "ERR_ACCESS_DENIED"
    assert "--modules" in result.error.message
    assert [(entry.kind, entry.allowed) for entry in result.access] == [("module", False)]


@pytest.mark.parametrize(
    "specifier", ["../decoy.js", "../absent.js", "{}/decoy.js", "./file.js", "./up/decoy", "out"]
)
def test_nothing_leaves_a_root(project, specifier):
    project.write({"../decoy.js": DECOY})
    project.link("file.js", "../decoy.js")
    project.link("up", project.folder.parent)
    project.link("node_modules/out", "../..")
    result = project.run({"main.js": f"return require('{specifier.format(project.folder.parent)}')"})
    assert result.error.code == "ERR_ACCESS_DENIED"


def test_an_entry_outside_the_roots_does_not_grant_its_folder(project):
    files = {"main.js": "require('./a.js')", "a.js": DECOY, "lib/a.js": DECOY}
    assert project.run(files, ["lib"]).error.code == "ERR_ACCESS_DENIED"


@pytest.mark.parametrize("name", [".env", "key.pem", "id_rsa", "link.js", "named"])
def test_only_source_files_can_be_imported(project, name):
    project.write({".env": DECOY, "key.pem": DECOY, "id_rsa": DECOY, "id_rsa.js": ""})
    project.write({"named/package.json": {"main": "../id_rsa"}})
    project.link("link.js", ".env")
    result = project.run({"main.js": f"try {{ require('./{name}') }} catch (error) {{ return error.code }}"})
    assert result.value == "ERR_UNKNOWN_FILE_EXTENSION"
    assert [entry.allowed for entry in result.access] == [False]


def test_the_refusal_of_a_file_with_no_ending_says_what_a_root_gives(project):
    message = project.run({"main.mjs": "import './tool'", "tool": DECOY}).error.message
    assert message.startswith('Unknown file extension "" for /workspace/tool. A module root gives only')


def test_a_package_may_have_files_with_no_ending(project):
    files = {
        "main.cjs": "import('b').then((b) => console.log(require('a/a'), b.default))",
        "node_modules/a/package.json": '{"exports": {"./a": "./a"}}',
        "node_modules/a/a": "module.exports = 1",
        "node_modules/b/package.json": '{"type": "module", "main": "bin/b"}',
        "node_modules/b/bin/b": "#!/usr/bin/env node\nexport default 2",
    }
    assert project.run(files).stdout == "1 2\n"


@pytest.mark.parametrize("path", ["key", ".env", "a/.npmrc", "a/.git/HEAD", ".cache/key", "a/key.pem"])
def test_no_other_file_of_node_modules_can_be_read(project, path):
    result = project.run({"main.cjs": f"require('./node_modules/{path}')", f"node_modules/{path}": DECOY})
    assert "Unknown file extension" in result.error.message and DECOY not in repr(result)


def test_a_written_file_that_is_gone_does_not_uncover_the_roots_own(project):
    """A tool's thread can remove it between the gate's check and the read."""
    project.write({"id_rsa": DECOY})
    tree = Tree(Layout(project.policy().module_roots, None), Budget(Limits()))
    with contextlib.closing(tree), pytest.raises(OutsideRoots):
        tree.read(tree.find("/workspace/id_rsa").path)


def test_a_root_gives_no_file_access(project):
    result = project.run(
        {"main.js": "return require('fs').readFileSync(require.resolve('./a'))", "a.js": DECOY}
    )
    assert result.outcome == "failed"


def test_a_secrets_file_is_in_no_root(project):
    project.write({"key.json": '"decoy-value"', "main.js": "require('./key.json')"})
    secret = {"from_file": "key.json", "hosts": ["a.test"]}
    document = {"modules": {"roots": ["."]}, "network": {"allow": ["a.test"]}, "secrets": {"KEY": secret}}
    error = execute(project.folder / "main.js", policy=Policy.from_dict(document, base=project.folder)).error
    assert (error.code, "the file of a secret" in error.message) == ("ERR_ACCESS_DENIED", True)

    (project.folder / "package.json").hardlink_to(project.folder / "key.json")
    with pytest.raises(UsageError, match=r"its package\.json is a secret"):
        execute(project.folder / "main.js", policy=Policy.from_dict(document, base=project.folder))


def test_an_entry_needs_a_package_json_that_can_be_read(project):
    with pytest.raises(UsageError, match="Invalid package config"):
        project.run({"main.js": "", "package.json": "{"})
    [found] = Sandbox(project.policy()).check(project.folder / "main.js")
    assert found.code == "ERR_INVALID_PACKAGE_CONFIG"

    project.link("linked/package.json", "../../outside.json")
    with pytest.raises(UsageError, match=r"its package\.json leaves the root"):
        project.run({"linked/main.js": "", "../outside.json": "{}"})


@pytest.mark.parametrize(
    ("name", "link"),
    [("lib/a.js", None), ("lib/a.js", "../../decoy/a.js"), ("lib", None), ("lib", "../decoy")],
)
def test_what_is_moved_out_after_it_was_found_is_not_read(project, name, link):
    project.write({"lib/a.js": "", "../decoy/a.js": DECOY})
    with contextlib.closing(Tree(Layout(project.policy().module_roots, None), Budget(Limits()))) as tree:
        found = tree.find("/workspace/lib/a.js")
        (project.folder / name).rename(project.folder.parent / "moved")
        if link:
            project.link(name, link)
        with pytest.raises(OpError, match=r"Cannot read module '/workspace/lib/a\.js'"):
            tree.read(found.path)


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("require('./a.node')", "ERR_UNSUPPORTED"),
        ("require('./a')", "ERR_UNSUPPORTED"),
        ("import './b.wasm'", "ERR_UNSUPPORTED"),
        ("require.extensions['.js'](module, '/workspace/absent.js')", "MODULE_NOT_FOUND"),
        ("require.extensions['.js'](module, '/workspace/node_modules')", "MODULE_NOT_FOUND"),
        ("require('fs').writeFileSync('f.js', ''); require('./f.js/inside.js')", "MODULE_NOT_FOUND"),
        ("await import('./c.js?' + 'a'.repeat(5000))", "ERR_INVALID_MODULE_SPECIFIER"),
        ("require('deep')", "ERR_INVALID_PACKAGE_CONFIG"),
    ],
)
def test_what_cannot_be_loaded_has_its_code(project, source, code):
    nested = '{"exports":' + '{"node":' * 70 + '"./a.js"' + "}" * 71
    files = {"a.node": "", "b.wasm": "", "c.js": "", "node_modules/deep/package.json": nested}
    main = "import('./source.js').catch((error) => console.log(error.code))"
    assert project.run({"main.js": main, "source.js": source, **files}).stdout == f"{code}\n"


def test_a_fifo_is_not_a_module(project):
    os.mkfifo(project.folder / "pipe.js")
    assert "Cannot find module" in project.run({"main.js": "require('./pipe.js')"}).error.message


def test_host_paths_never_show(project):
    main = """const seen = [module, require.cache, process.argv, require.resolve("p")];
        for (const name of ["./bad.ts", "./absent", "./throws", "../x", "p/x", "./bad.json", "./a\\0"]) {
          try { require(name) } catch (error) { seen.push(error) }
        }
        console.log(...seen); return seen.length"""
    files = {"src/main.js": main, "src/bad.ts": "let let", "src/throws.js": "null.x", "src/bad.json": "{"}
    files |= {"node_modules/p/package.json": {"exports": "./a.js"}, "node_modules/p/a.js": ""}
    result = project.run(files, ["src", "node_modules"])
    assert result.value == 11
    assert project.folder.name not in result.stdout


def test_a_package_is_one_entry_of_the_access_list(project):
    files = {
        "main.js": "require('p')",
        "node_modules/p/index.js": "require('./a')",
        "node_modules/p/a.js": "",
    }
    [entry] = project.run(files).access
    assert (entry.target, entry.allowed, entry.count) == ("/workspace/node_modules/p", True, 2)


def test_the_source_limit_applies_to_each_file(project):
    files = {"main.js": "require('./a'); require('./b')", "a.js": " " * 900, "b.js": " " * 900}
    assert project.run(files, source="1kB").outcome == "succeeded"
    assert project.run({**files, "b.js": " " * 1001}, source="1kB").error.code == "ERR_SOURCE_LIMIT"


def test_every_load_counts_against_memory(project):
    files = {"main.mjs": "for (let i = 0; ; i++) await import(`./a.mjs?${i}`)", "a.mjs": " " * 100_000}
    assert project.run(files, memory="8MiB").error.code == "ERR_MEMORY_LIMIT"


def test_no_specifier_resolves_to_a_file_outside(project):
    project.write(
        {"../decoy.js": DECOY, "../index.js": DECOY, "a/index.js": "", "node_modules/q/index.js": ""}
    )
    project.write(
        {"package.json": {"imports": {"#a/*": "./*"}}, "a/b/package.json": {"main": "../../../decoy"}}
    )
    project.write({"node_modules/p/package.json": {"exports": {"./*": "./*"}}})
    for name, target in {
        "up": "..",
        "a/top": "..",
        "a/far": "../..",
        "node_modules/p/up": "../../..",
    }.items():
        project.link(name, target)
    tree = Tree(Layout(project.policy().module_roots, None), Budget(Limits()))
    resolver, chance, found = Resolver(tree), random.Random(1), 0
    steps = [
        "..",
        "..",
        ".",
        "",
        "a",
        "b",
        "up",
        "top",
        "far",
        "decoy.js",
        "index",
        "%2e%2e",
        project.folder.name,
    ]
    for _ in range(3000):
        start = chance.choice([".", "..", "/workspace", "p", "q", "#a"])
        specifier = "/".join([start, *chance.choices(steps, k=chance.randrange(5))])
        try:
            path = resolver.resolve(specifier, "/workspace/a/main.js", chance.choice(["import", "require"]))
        except (OpError, OutsideRoots):
            continue
        found += 1
        assert tree.read(path) == "", specifier
    tree.close()
    assert found > 100


def test_the_finders_short_way_agrees_with_the_whole_walk(project):
    project.write({"a/b/c.js": "", "a/c.js": "", "../outside/c.js": DECOY})
    for name, target in {"link": "a/b", "a/link": "c.js", "a/b/link": "..", "a/out": "../../outside"}.items():
        project.link(name, target)
    os.mkfifo(project.folder / "a/pipe")
    finder, chance = Finder(Layout(project.policy().module_roots, None)), random.Random(1)
    steps = ["a", "a", "b", "c.js", "link", "out", "pipe", "none", "..", ".", "", "\udc80", "x" * 300]

    def by_walking(folder, path):
        try:
            with folder.locate(path) as end:
                mode = end.existing().st_mode
                found = "/".join(("/workspace", *end.parts)), stat.S_ISDIR(mode)
                return None if stat.S_ISFIFO(mode) else found
        except OSError as error:
            return OutsideRoots if isinstance(error, LeavesFolder) else None

    descriptors = len(os.listdir("/dev/fd"))
    with contextlib.closing(finder), contextlib.closing(ConfinedFolder(project.folder)) as folder:
        for _ in range(5000):
            path = "/".join(chance.choices(steps, k=chance.randint(1, 4)))
            try:
                found = finder.find(f"/workspace/{path}")
            except OutsideRoots:
                found = OutsideRoots
            assert found == by_walking(folder, path), path
    assert len(os.listdir("/dev/fd")) <= descriptors


@pytest.mark.parametrize("steps", [("enter_directly", "locate"), ("open_directly",)])
def test_a_want_of_descriptors_is_not_taken_for_a_missing_file(project, monkeypatch, steps):
    def refuse(*_):
        raise os_error(errno.EMFILE)

    for step in steps:
        monkeypatch.setattr(SourceFolder, step, refuse)
    error = project.run({"main.cjs": "try { require('./a') } catch {}", "a.js": ""}).error
    assert error.code == "ERR_INTERNAL" and error.message.endswith(os.strerror(errno.EMFILE))


def test_a_folder_that_is_swapped_for_a_link_between_two_imports_is_not_followed(project):
    """With no other op between them, so the finder still holds the folder."""
    project.write({"lib/a.js": "", "lib/b.js": "", "../decoy/b.js": DECOY, "../decoy/c.js": DECOY})
    with contextlib.closing(Tree(Layout(project.policy().module_roots, None), Budget(Limits()))) as tree:
        tree.read(tree.find("/workspace/lib/a.js").path)
        (project.folder / "lib").rename(project.folder.parent / "moved")
        project.link("lib", "../decoy")
        assert tree.find("/workspace/lib/c.js") is None
        with pytest.raises(OpError, match="Cannot read module"):
            tree.read(tree.find("/workspace/lib/b.js").path)

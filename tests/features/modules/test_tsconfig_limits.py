"""A tsconfig.json grants nothing, and may be hostile."""

import fnmatch
import json
import random

import pytest

from secure_exec_cli import Policy, execute
from secure_exec_cli.gates.modules.tsconfig_globs import is_included_by as is_included_with_checks
from secure_exec_cli.gates.modules.tsconfig_text import read_settings

MAIN = 'console.log(require("@/a"))'


def is_included_by(pattern, path):
    return is_included_with_checks(pattern, path, lambda: None)


def mapping(*targets):
    return {"compilerOptions": {"paths": {"@/*": targets}}}


@pytest.mark.parametrize("target", ["../*", "{parent}/*", "link/*", "src/../../*", "/workspace/*"])
def test_a_target_outside_the_roots_is_denied_and_listed(project, target):
    parent = project.folder.parent
    (parent / "a.js").write_text("module.exports = 'outside'")
    project.link("link", parent)
    result = project.run(
        {"main.ts": MAIN, "a.js": "", "tsconfig.json": mapping(target.format(parent=parent))}
    )
    assert (result.error.code, result.stdout) == ("ERR_ACCESS_DENIED", "")
    assert [(each.target, each.allowed) for each in result.access] == [("@/a", False)]
    assert str(parent) not in result.error.message


def test_a_name_cannot_climb_out_through_a_star(project):
    (project.folder.parent / "a.js").write_text("")
    result = project.run({"main.ts": 'require("@/../../a")', "tsconfig.json": mapping("src/*")})
    assert result.error.code == "ERR_ACCESS_DENIED"


def test_a_target_gives_only_source_files(project):
    result = project.run({"main.ts": MAIN, "tsconfig.json": mapping(".env"), ".env": "KEY=hush"})
    assert result.error.message.startswith("Unknown file extension")


def test_a_package_stands_in_for_a_target_out_of_reach_with_a_note(project):
    config = {"compilerOptions": {"paths": {"lib": ["../lib/src"]}}}
    result = project.run(
        {"main.ts": 'require("lib")', "tsconfig.json": config, "node_modules/lib/index.js": ""}
    )
    assert result.exit_code == 0
    assert 'maps "lib" to a place outside the module roots' in result.notes[0]


def test_a_config_above_the_roots_is_not_read(project):
    result = project.run({"src/main.ts": "console.log(1)", "tsconfig.json": "not JSON"}, roots=["src"])
    assert (result.stdout, result.notes) == ("1\n", ())


def test_a_config_that_the_snippet_writes_is_not_read(project):
    main = f"""const fs = require("fs");
        fs.mkdirSync("made");
        for (const path of ["tsconfig.json", "made/tsconfig.json"]) fs.writeFileSync(path, "not JSON");
        fs.writeFileSync("made/x.ts", {json.dumps(MAIN)});
        require("./made/x.ts");"""
    result = project.run(
        {"main.js": main, "tsconfig.json": mapping("src/*"), "src/a.js": "module.exports = 1"}
    )
    assert (result.stdout, result.notes) == ("1\n", ())


@pytest.mark.parametrize("secret", ["tsconfig.json", "base.json", "a.json"])
def test_the_file_of_a_secret_is_neither_a_config_nor_a_target(project, secret):
    files = {"tsconfig.json": {"extends": "./base"}, "base.json": mapping("*"), "main.ts": MAIN}
    project.write({**files, secret: {"extends": "./hush-hush-hush"}})
    secrets = {"KEY": {"from_file": secret, "hosts": ["api.example.com"]}}
    grants = {"modules": {"roots": ["."]}, "network": {"allow": ["api.example.com"]}, "secrets": secrets}
    result = execute(project.folder / "main.ts", policy=Policy.from_dict(grants, base=project.folder))
    assert "file of a secret" in result.error.message
    assert "hush" not in json.dumps(result.to_dict())


def test_each_base_is_merged_once_however_many_ways_lead_to_it(project):
    project.link("here", ".")
    files = {f"{n}.json": {"extends": [f"./{n + 1}", f"./here/{n + 1}"] * 4} for n in range(30)}
    files |= {"30.json": mapping("*"), "tsconfig.json": {"extends": "./0"}, "a.js": "module.exports = 1"}
    assert project.run({"main.ts": MAIN, **files}).stdout == "1\n"


def test_a_chain_has_an_end(project):
    files = {f"{n}.json": {"extends": f"./{n + 1}"} for n in range(40)}
    result = project.run({"main.ts": "", "tsconfig.json": {"extends": "./0"}, **files})
    assert "more than 32 files deep" in result.notes[0]


@pytest.mark.parametrize("piece", ["/* ", '"\\', '\\"', ", ", "/ "])
def test_text_that_never_closes_is_read_once(piece):
    assert "line 1" in read_settings(piece * 300_000).problem


def test_stars_do_not_multiply():
    assert not is_included_by("/**/" + "*a" * 100 + "b.ts", "/" + "a" * 250 + ".ts")
    assert not is_included_by("/**/a" * 100 + "/b.ts", "/a" * 250 + "/c.ts")


def test_a_name_matches_as_in_fnmatch():
    rng = random.Random(1)
    for _ in range(3000):
        pattern, name = ("".join(rng.choices(letters, k=rng.randrange(7))) for letters in ("ab*?", "ab"))
        assert is_included_by(f"/{pattern}.ts", f"/{name}.ts") == fnmatch.fnmatchcase(name, pattern)


def test_comments_and_commas_change_no_value():
    rng = random.Random(1)
    for _ in range(500):
        texts = ["".join(rng.choices('/*",]}\\ \n', k=5)) for _ in range(3)]
        tokens = ["{", '"include"', ":", "[", *(each for text in texts for each in (json.dumps(text), ","))]
        fillers = ["", " ", '/* " // */', '// " /*\n', "/**/"]
        written = "".join(token + rng.choice(fillers) for token in [*tokens, "]", ",", "}"])
        assert read_settings(written) == ({"include": texts}, "")

import pytest
from support.isolation import library_backend

from secure_exec_cli import Policy
from secure_exec_cli.advice.check.types import TypeCheck
from secure_exec_cli.system.assets import asset_path

FS_AND_FETCH = """
import { readFileSync } from "node:fs";
import fs from "fs/promises";
const response = await fetch(new URL(inputs.url), { signal: AbortSignal.timeout(5) });
await fs.writeFile("a", readFileSync("b", "utf8") + (await response.text()));
"""
LEGACY = "function log(target: object, key: string, descriptor: PropertyDescriptor) {}\n"
STANDARD = "function log(value: Function, context: ClassMethodDecoratorContext) {}\n"
# Each line multiplies unions, and stays under the compiler's own limits.
BOMB = "type D = 0|1|2|3|4|5|6|7|8|9;\n" + "".join(
    f"export const v{n}: Exclude<`{n}-${{D}}${{D}}${{D}}${{D}}`, `${{string}}7`> = '{n}-0000';\n"
    for n in range(5000)
)


def check_types(source, filename, policy, **options):
    return TypeCheck(source, filename, policy, library_backend(), **options).inspect(None)


def found(source, filename="a.ts", policy=None, **options):
    return [(d.code, d.line, d.column) for d in check_types(source, filename, policy or Policy(), **options)]


def policy_of(folder, text):
    (folder / "policy.toml").write_text(text)
    return Policy.load(folder / "policy.toml")


def test_a_planted_error_has_its_code_and_position():
    (diagnostic,) = check_types(FS_AND_FETCH + "const n: string = response.status;", "src/a.ts", Policy())
    assert (diagnostic.code, diagnostic.severity) == ("TS2322", "error")
    assert (diagnostic.file, diagnostic.line, diagnostic.column) == ("src/a.ts", 6, 7)
    assert diagnostic.message == "Type 'number' is not assignable to type 'string'."


@pytest.mark.parametrize(
    ("filename", "source"),
    [
        ("a.ts", FS_AND_FETCH),
        ("a.mjs", FS_AND_FETCH),
        ("<stdin>", FS_AND_FETCH),
        ("a.ts", "const performance = 1, crypto = 2; if (inputs.a) return; return await performance"),
        ("a.ts", "const a: string | null = inputs.a; if (!a) return 0; a.length"),
        ("a.cts", 'import path = require("path"); export = path.join(__dirname, "a")'),
        ("a.ts", 'const os = require("os"); module.exports = { os }'),
        ("a.ts", "enum E { A } using r = { [Symbol.dispose]() {} }; Object.groupBy([E.A], String)"),
        ("a.ts", 'import test from "node:test"; import z from "zlib"; test("a", () => { z.gzipSync("") })'),
        ("a.ts", LEGACY + "class A { @log m() {} }"),
        ("a.ts", STANDARD + "class A { @log m() {} }"),
        ("a.ts", "const d = (...all: unknown[]) => {}; class A { m(@d a: number) {} }"),
        ("a.tsx", "/** @jsx h */ const h = (...all: unknown[]) => all; <p id='a'>text</p>"),
        ("a.js", "function f(a) { return a.b } const o = {}; o.x = f(null); module.exports = o"),
        ("a.ts", "\ufeff#!/usr/bin/env node\nimport.meta.dirname.length"),
    ],
)
def test_what_the_runtime_accepts_is_no_error(filename, source):
    assert found(source, filename) == []


@pytest.mark.parametrize(
    ("filename", "source", "code"),
    [
        ("a.ts", "function f(a) {}", "TS7006"),
        ("a.ts", "document.title", "TS2584"),
        ("a.ts", 'import fs from "node:fs"; fs.readFileSync({})', "TS2345"),
        ("a.ts", 'import { gzipSync } from "node:zlib"; gzipSync(1)', "TS2345"),
        ("a.ts", 'import { mock } from "node:test"; mock.nothing()', "TS2339"),
        ("a.ts", 'import { Session } from "inspector/promises"; new Session().nothing()', "TS2339"),
        ("a.ts", 'return Math.abs("1")', "TS2345"),
        ("a.ts", 'import a from "missing"; a', "TS2307"),
        ("a.ts", "let a = ;", "TS1109"),
        ("a.js", "Math.nothing()", "TS2339"),
        ("a.cjs", 'require("node:fs").nothing()', "TS2339"),
        ("a.d.ts", "declare const a: Missing", "TS2304"),
    ],
)
def test_mistakes_are_found(filename, source, code):
    assert [each[0] for each in found(source, filename)] == [code]


def test_the_language_overrides_the_ending():
    assert found("function f(a) {}", "a.ts", language="js") == []


def test_extra_declarations_are_global_and_checked():
    declarations = "declare function add(a: number): Promise<number>;"
    assert found("await add(1); add('1')", declarations=declarations) == [("TS2345", 1, 19)]
    assert found("add(1)") == [("TS2304", 1, 1)]
    (diagnostic,) = check_types("", "a.ts", Policy(), declarations="declare const a: Missing")
    assert (diagnostic.code, diagnostic.file) == ("TS2304", "<declarations>")


def test_imports_get_their_types_from_the_roots_alone(tmp_path):
    for name, text in {
        "app/helper.ts": "export const n = 1",
        "app/data.json": '{"n": 1}',
        "app/node_modules/untyped/index.js": "exports.n = 1",
        "shared/far.ts": "export const n = 1",
        "vendor/node_modules/typed/package.json": '{"exports": {"types": "./t.d.ts", "default": "./t.js"}}',
        "vendor/node_modules/typed/t.d.ts": '/// <reference types="node" />\nexport const n: Buffer',
        "secret.ts": "export const n = 1",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "app/link.ts").symlink_to(tmp_path / "secret.ts")
    policy = policy_of(tmp_path, '[modules]\nroots = ["app", "shared", "vendor"]')

    def codes(specifier):
        source = f'import * as m from "{specifier}"; const s: string = m.n'
        return [each[0] for each in found(source, policy=policy, host_path=str(tmp_path / "app/a.ts"))]

    for specifier in ("./helper.ts", "./helper.js", "./helper", "./data.json", "../shared/far.ts", "typed"):
        assert codes(specifier) == ["TS2322"], specifier
    assert codes("untyped") == []
    for specifier in ("../secret.ts", "./link.ts", tmp_path / "secret.ts"):
        assert codes(specifier) == ["TS2307"], specifier


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ('timeout = "300ms"', "ERR_TIME_LIMIT"),
        ('cpu = "300ms"', "ERR_CPU_LIMIT"),
        ('memory = "16MiB"', "ERR_MEMORY_LIMIT"),
        ('source = "1KiB"', "ERR_SOURCE_LIMIT"),
    ],
)
def test_a_type_level_bomb_meets_each_limit(tmp_path, limit, code):
    assert found(BOMB, policy=policy_of(tmp_path, f"[limits]\n{limit}")) == [(code, None, None)]


def test_nesting_too_deep_to_check_is_an_error():
    assert found("[" * 100_000 + "]" * 100_000) == [("ERR_UNSUPPORTED", None, None)]


def test_the_bundled_packages_have_notices():
    with open(asset_path("NOTICES.txt"), encoding="utf-8") as file:
        assert {"typescript", "@types/node", "undici-types", "cjs-module-lexer"} <= set(
            file.read().splitlines()
        )

import base64
import json

import pytest
from support.isolation import library_backend

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import SourceSyntaxError
from secure_exec_cli.limits import Limits
from secure_exec_cli.source.compile import compile_source, decode_source
from secure_exec_cli.source.text import Text

FOREIGN_MAP = base64.b64encode(
    json.dumps({"version": 3, "sources": ["x"], "mappings": "AAgBA", "names": []}).encode()
).decode()


def compile(source, filename="a.ts", **options):
    return compile_source(source, filename, Budget(Limits()), library_backend(), **options)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"\xef\xbb\xbfa", "a"),
        ("\ufeffé😀".encode("utf-16-le"), "é😀"),
        ("\ufeffé😀".encode("utf-16-be"), "é😀"),
        (b"a\xffb\xe2\x82", "a\ufffdb\ufffd"),
    ],
)
def test_decoding(data, text):
    assert decode_source(data) == text


def test_javascript_is_left_alone():
    program = compile("not even ( valid", "a.js")
    assert (program.code, program.original_position(3, 4)) == ("not even ( valid", (3, 4))


@pytest.mark.parametrize(
    ("filename", "source", "format"),
    [
        ("a.mjs", "", "module"),
        ("a.mts", "", "module"),
        ("a.cjs", "", "commonjs"),
        ("a.cts", "", "commonjs"),
        ("mjs", "let a: 1", "detect"),
        ("a.ts", 'import unused from "x"', "module"),
        ("a.ts", 'import { type T } from "x"', "module"),
        ("a.ts", 'import type { T } from "x"', "detect"),
        ("a.ts", 'import type T from "x"; export type U = T', "detect"),
        ("a.ts", '// import a from "x"', "detect"),
        ("a.ts", 'import a = require("x")', "detect"),
    ],
)
def test_format(filename, source, format):
    assert compile(source, filename).format == format


def test_an_empty_export_survives_to_mark_a_module():
    assert compile("export {}").code == "export {};\n"


@pytest.mark.parametrize("wants_last_expression", [False, True])
@pytest.mark.parametrize(
    "before",
    [
        "interface A {}\r\n\r\n  ",
        "\ufeff#!/usr/bin/env x\n",
        "const s: string = '😀é\ud800\u2028'; ",
        "await 1; if (a) return; if (b) return 1 + ",
        "let a; (a: any) => a + a + ",
        "-1; namespace N { export const a = 1 } @d class A {} ",
        f"//# sourceMappingURL=data:application/json;base64,{FOREIGN_MAP}\n",
    ],
    ids=ascii,
)
def test_positions_are_those_of_the_source(before, wants_last_expression):
    written = before.removeprefix("\ufeff")
    expected = Text(written).position(len(written))

    program = compile(before + "needle()", wants_last_expression=wants_last_expression)
    assert program.original_position(*Text(program.code).position(program.code.index("needle"))) == expected

    with pytest.raises(SourceSyntaxError, match="Unexpected") as caught:
        compile(before + ")", wants_last_expression=wants_last_expression)
    assert (caught.value.file, caught.value.line, caught.value.column) == ("a.ts", *expected)


@pytest.mark.parametrize("position", [(0, 0), (-5, 1), (10**12, 10**12)])
def test_any_position_maps_into_the_source(position):
    assert compile("let a: 1 = 1").original_position(*position)[0] == 1


def test_deep_nesting_is_not_indented():
    assert len(compile("{" * 2000 + "}" * 2000).code) < 5000


def test_a_cached_program_takes_the_new_filename(monkeypatch):
    first = compile("let cached: 1", "a.ts")
    monkeypatch.setattr(library_backend().esbuild, "ask", lambda *_: pytest.fail("It was compiled again"))
    second = compile("let cached: 1", "b.ts")
    assert second.code == first.code
    assert second.filename == "b.ts"

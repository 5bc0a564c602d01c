"""Snippets that fitted these limits in release 27d7057, with little of the VM to spare, still fit them."""

import shutil
from pathlib import Path

import pytest
from support.node import install_packages

from secure_exec_cli import Policy, Sandbox

PACKAGE_JSON = Path(__file__).parents[2] / "conformance/cases/packages/package.json"
PRELUDE = """
    import zlib from "node:zlib";
    const make = (length, one) => Array.from({ length }, (_, index) => one(index));
    const records = (count) => make(count, (id) => (
      { id, name: `user ${id}`, email: `u${id}@example.com`, ok: true, score: id / 8, tags: ["a", "bc"] }));
    const lines = (count) => make(count, (id) => `${id},user ${id * 7919 % 10007},ok`).join("\\n");
    const isRestored = (text, there, back, options) => back(there(text, options)).toString() === text;
"""
BROTLI = "zlib.brotliCompressSync, zlib.brotliDecompressSync"
ANSWERS = "(await Promise.all(make(16, () => host.give().then((text) => text.length))))"

# The `memory` in MiB, the snippet, and the length of its value.
CASES = {
    "3 MB of records": (17, "export default records(3e4)", 30_000),
    "records and an emoji": (32, "export default ['😀', ...records(3e4)]", 30_001),
    "floats": (15, "export default make(4e5, (index) => index / 8)", 400_000),
    "words": (19, "export default make(3e5, (index) => 'w' + index)", 300_000),
    "text and an emoji": (48, "export default '😀' + 'some words\\n'.repeat(4e5)", 4_400_001),
    "a value after a full VM": (32, "new Uint8Array(30 << 20).fill(1); export default records(2e4)", 20_000),
    "gzip": (12, "export default isRestored(lines(1e5), zlib.gzipSync, zlib.gunzipSync) && 'ok'", 2),
    "Brotli": (24, f"export default isRestored(lines(2e5), {BROTLI}, {{ params: {{ 1: 5 }} }}) && 'ok'", 2),
    "records to a function": (7, "export default await host.name({ value: records(1e4) })", 4),
    "answers of a function": (4, f"export default {ANSWERS}", 16),
}
FUNCTIONS = {"host": {"name": lambda value: type(value).__name__, "give": lambda: "x" * 10**6}}


def execute(folder, mebibytes, code):
    (folder / "main.mjs").write_text(code)
    policy = {"limits": {"memory": f"{mebibytes}MiB"}, "modules": {"roots": [str(folder)]}}
    result = Sandbox(Policy.from_dict(policy), functions=FUNCTIONS).execute(folder / "main.mjs")
    assert result.error is None
    return result.value


@pytest.mark.parametrize("name", CASES)
def test_modest_use_of_the_host_fits(name, tmp_path):
    mebibytes, code, length = CASES[name]
    assert len(execute(tmp_path, mebibytes, PRELUDE + code)) == length


def test_packages_fit_beside_a_full_vm(tmp_path):
    shutil.copy(PACKAGE_JSON, tmp_path)
    install_packages(tmp_path)
    code = """import { z } from "zod"; import _ from "lodash-es";
               const filler = new Uint8Array(23 << 20).fill(1);
               export default z.number().parse(_.sum([1, 2]))"""
    assert execute(tmp_path, 32, code) == 3

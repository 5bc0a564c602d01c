"""A real tool that we did not write: esbuild, built from Go."""

import json
import shutil
from pathlib import Path

from support.node import install_packages


def test_esbuild_bundles_mounted_files_and_is_compiled_once(cli, tmp_path):
    shutil.copy(Path(__file__).parent / "registry/package.json", tmp_path)
    install_packages(tmp_path)
    cli.write("src/main.ts", 'import { twice } from "./twice";\nconsole.log(twice(21) as number);\n')
    cli.write("src/twice.ts", "export const twice = (n: number): number => n * 2;\n")
    cli.write("policy.toml", '[limits]\ntimeout = "10m"\n[[mounts]]\nhost = "src"\nguest = "/workspace"\n')
    cache = tmp_path / "cache"

    def bundle(path):
        tool = "node_modules/@esbuild/wasi-preview1/esbuild.wasm"
        arguments = ("run", tool, "-p", "policy.toml", "--json", "--", path, "--bundle", "--format=esm")
        process = cli.start(*arguments, env={"XDG_CACHE_HOME": str(cache)})
        result = json.loads(process.communicate(timeout=600)[0])
        assert result["outcome"] == "succeeded", result
        return result["stdout"]

    def stored():
        return {path: path.stat().st_ino for path in cache.rglob("*") if path.is_file()}

    expected = "// twice.ts\nvar twice = (n) => n * 2;\n\n// main.ts\nconsole.log(twice(21));\n"
    assert bundle("main.ts") == expected
    compiled = stored()
    assert bundle("/workspace/main.ts") == expected
    assert stored() == compiled != {}  # a compilation would have replaced its file

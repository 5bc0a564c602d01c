"""A file that appears during a run is found, though the run has looked for it before."""

from secure_exec_cli import Sandbox


def test_a_file_that_the_snippet_writes(project):
    source = """
        const first = require.resolve('./a');
        require('fs').writeFileSync('a.js', '');
        return [first, require.resolve('./a')]"""
    assert project.run({"main.cjs": source, "a/index.js": ""}).value == [
        "/workspace/a/index.js",
        "/workspace/a.js",
    ]


def test_files_that_the_host_writes(project):
    main = """
        const before = [require('./lib/a'), require.resolve('./b')];
        return host.build().then(() => import('./lib/c.js'))
          .then(() => [...before, require.resolve('./b'), kind])"""
    project.write({"main.cjs": main, "lib/a.js": "module.exports = 1", "b/index.js": ""})
    built = {
        "b.js": "",
        "lib/package.json": {"type": "module"},
        "lib/c.js": "globalThis.kind = typeof require",
    }
    with Sandbox(project.policy(), functions={"host": {"build": lambda: project.write(built)}}) as sandbox:
        result = sandbox.execute(project.folder / "main.cjs")
    assert result.value == [1, "/workspace/b/index.js", "/workspace/b.js", "undefined"]

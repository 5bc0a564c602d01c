"""Where each specifier leads in many small layouts. The pinned Node says what is right."""

import json
import subprocess
from pathlib import Path

import pytest
import tomli
from support.node import NODE

LAYOUTS = tomli.loads(Path(__file__).with_name("layouts.toml").read_text())
ASK_FOR_EACH = """
    const answers = {};
    const failure = (error) => (error.name === "URIError" ? "ERR_INVALID_MODULE_SPECIFIER" : error.code);
    (async () => {
      for (const name of ASKS) {
        answers[`import ${name}`] = await import(name).then((found) => found.default, failure);
        answers[`require ${name}`] = await Promise.try(require, name).catch(failure);
      }
      console.log(JSON.stringify(answers));
    })()"""


def expected(question, answers):
    """Node's answer, except that `import` also finds paths as tsx does."""
    name, answer = question.partition(" ")[2], answers[question]
    is_path = name.startswith(("./", "p/d")) or name in (".", "x/")
    if is_path and answer in ("ERR_MODULE_NOT_FOUND", "ERR_UNSUPPORTED_DIR_IMPORT"):
        required = answers[f"require {name}"]
        return required if required.endswith(".js") else "ERR_MODULE_NOT_FOUND"
    return answer


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_specifier_leads_where_it_does_in_node(name, project):
    layout = LAYOUTS[name]
    entry = f"{layout.get('from', '.')}/ask.cjs"
    project.write({path: f"module.exports = {json.dumps(path)}" for path in layout["files"]})
    project.write({f"{folder}/package.json": text for folder, text in layout.get("packages", {}).items()})
    result = project.run({entry: ASK_FOR_EACH.replace("ASKS", json.dumps(layout["asks"]))})
    node = subprocess.run(
        [NODE, "--no-addons", entry], cwd=project.folder, capture_output=True, env={}, check=True
    )
    assert result.error is None
    ours, nodes = json.loads(result.stdout), json.loads(node.stdout)
    assert [(ask, ours[ask], nodes[ask]) for ask in nodes if ours[ask] != expected(ask, nodes)] == []

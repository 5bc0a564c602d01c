"""What the host keeps for an import is charged to the run."""

import pytest


def test_a_package_json_is_charged_as_parsed(project):
    files = {"main.cjs": "require('p')", "node_modules/p/package.json": {"exports": [{}] * 400_000}}
    assert project.run(files, memory="24MiB").error.code == "ERR_MEMORY_LIMIT"


def test_the_path_of_each_package_json_is_charged(project):
    source = """
        const fs = require('fs'), deep = '/tmp' + ('/' + '😀'.repeat(60)).repeat(15);
        fs.mkdirSync(deep + '/0', { recursive: true });
        fs.writeFileSync(deep + '/0/package.json', '{"main":"a.js"}');
        fs.writeFileSync(deep + '/0/a.js', '');
        for (let n = 0; n < 2500; n++) {
          require.resolve(`${deep}/${n}/`);
          fs.renameSync(`${deep}/${n}`, `${deep}/${n + 1}`);
        }"""
    result = project.run({"main.cjs": source}, memory="8MiB")
    assert result.error and "ERR_MEMORY_LIMIT" in result.error.code


@pytest.mark.parametrize(("letter", "outcome"), [("e", "succeeded"), ("😀", "limit_exceeded")])
def test_a_module_is_charged_as_the_host_holds_its_text(project, letter, outcome):
    """One wide character makes every other take four bytes."""
    main = "for (let i = 0; i < 20; i++) await import(`./a.mjs?${i}`)"
    result = project.run({"main.mjs": main, "a.mjs": f"// {letter}" + " " * 500_000}, memory="8MiB")
    assert result.outcome == outcome

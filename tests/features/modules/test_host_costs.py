"""What the host keeps for an import is charged to the run."""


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

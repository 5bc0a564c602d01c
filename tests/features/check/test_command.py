import contextlib
import json
import os
import pty
import re
from urllib.parse import unquote

import pytest

NAME = "::error::[red]\x1b[31m\n::warning::a,b%0A##[error].js"
SOURCE = r'require("./\n::error::x \x1b[2J ##[group] [a](b) {0}") // ' + "\x1b[2J"


def test_a_folder_with_bad_files_in_it(cli):
    for name in ("bad.js", "node_modules/a.js", ".git/a.js", "a.d.ts", "a.txt", "../outside.js"):
        cli.write(f"src/{name}", "let let = (")
    cli.write("src/big.ts", " " * 2000)
    cli.write("src/sub/good.ts", "fetch(process.argv[2])")
    cli.write("p.toml", '[limits]\nsource = "1KiB"')
    os.mkfifo(cli.folder / "src/fifo.js")
    for name, target in {"loop.js": "loop.js", "up": ".", "out.js": "../outside.js"}.items():
        os.symlink(target, cli.folder / "src" / name)
    done = cli("check", "src", "src/bad.js", "-p", "p.toml", "--format", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr, report["files"], report["findings"]) == (1, b"", 3, 2)
    assert [(found["file"], found["code"]) for found in report["diagnostics"]] == [
        ("src/bad.js", "ERR_SYNTAX"),
        ("src/big.ts", "ERR_SOURCE_LIMIT"),
        ("src/sub/good.ts", "NOTE_COMPUTED_URL"),
    ]


def test_a_note_is_not_a_finding(cli):
    done = cli("check", "-", "--allow-net", "a.test", input=b'fetch("http://a.test");\nfetch(x)')
    assert done.returncode == 0
    assert done.stdout.endswith(b"> 2 | fetch(x)\n    |       ^\n\nChecked 1 file: 0 findings, 1 note\n")


@pytest.mark.parametrize("arguments", [[], ["missing.js"], [".", "--format", "xml"], ["fifo"]])
def test_bad_usage(cli, arguments):
    os.mkfifo(cli.folder / "fifo")
    done = cli("check", *arguments)
    assert (done.returncode, done.stdout) == (2, b"")


@pytest.mark.parametrize("format", ["text", "json", "github", "sarif"])
def test_names_and_messages_stay_text(cli, format):
    cli.write(NAME, SOURCE)
    done = cli("check", ".", "--format", format)
    report = done.stdout.decode()
    assert done.returncode == 1
    assert "\x1b" not in report and "##[" not in report
    assert len(re.findall(r"(?m)^\s*::", report)) == (format == "github")
    if format == "github":
        assert re.match(r"::error file=[^:,]+,line=1,col=9,title=ERR_ACCESS_DENIED::Cannot require", report)
    elif format == "json":
        assert json.loads(report)["diagnostics"][0]["file"] == NAME
    elif format == "sarif":
        [result] = json.loads(report)["runs"][0]["results"]
        assert unquote(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) == NAME
        assert "[a]\\(b) {{0}}" in result["message"]["text"]


def test_a_terminal_gets_a_progress_bar(cli):
    cli.write("a.js", "")
    cli.write("b.js", "")
    screen, terminal = pty.openpty()
    process = cli.start("check", ".", stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert b"Checking" in shown and b"2/2" in shown
    assert process.stdout.read() == b"Checked 2 files: 0 findings\n"


def test_silenced_findings_are_counted(cli):
    cli.write(
        "a.js", "// secure-exec-ignore ERR_ACCESS_DENIED\nfetch('http://a.test'); fetch('http://b.test')"
    )
    done = cli("check", "a.js")
    assert (done.returncode, done.stdout) == (0, b"Checked 1 file: 0 findings, 2 silenced by comments\n")
    assert json.loads(cli("check", "a.js", "--format", "json").stdout)["silenced"] == 2


def test_a_folder_with_no_sources_does_not_pass(cli):
    for name in ("full/a.js", "empty/node_modules/a.js", "empty/a.d.ts"):
        cli.write(name, "")
    done = cli("check", "full", "empty")
    assert done.returncode == 1 and done.stdout.startswith(b"empty: error ERR_NO_SOURCES: ")


def test_sarif_has_what_github_requires(cli):
    cli.write(".git/HEAD", "")
    cli.write("jobs/sub/a b.ts", "let n: number = 1;\n  fetch('http://😀.test/' + n);\nlet bad: 1 = 2")
    cli.write("jobs/empty/a.txt", "")
    arguments = ("check", str(cli.folder / "jobs/sub"), "empty", "--types", "--format", "sarif")
    [run] = json.loads(cli(*arguments, cwd=cli.folder / "jobs").stdout)["runs"]
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [(each["artifactLocation"]["uri"], *each["region"].values()) for each in places] == [
        ("jobs/empty", 1, 1, 1, 1),
        ("jobs/sub/a%20b.ts", 2, 9, 2, 30),
        ("jobs/sub/a%20b.ts", 3, 5, 3, 8),
    ]
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))


def test_what_the_policy_names_may_be_absent(cli):
    cli.write(
        "p.toml",
        """mounts = [{ host = "data", guest = "/data" }, { host = "out", guest = "/out", write = true }]
        modules.roots = [".", "../vendor"]
        network.allow = ["a.test"]
        secrets.TOKEN = { from_file = "token", hosts = ["a.test"] }""",
    )
    cli.write(
        "a.js",
        """import fs from "fs"; import "zod"; import "../vendor/a.js"; import "./typo.js";
        fs.readFileSync("/data/a"); fs.writeFileSync("/out/a", ""); fs.writeFileSync("/data/a", "")""",
    )
    done = cli("check", "a.js", "-p", "p.toml", "--types", "--format", "json")
    found = [each["code"] for each in json.loads(done.stdout)["diagnostics"]]
    assert found == ["NOTE_ABSENT_ROOT", "NOTE_ABSENT_ROOT", "ERR_MODULE_NOT_FOUND", "ERR_ACCESS_DENIED"]
    assert done.stderr.count(b"Checking without it: ") >= 3


def test_types_come_from_the_folder_and_an_import_is_reported_once(cli):
    cli.write("b.ts", "export const n = 1; export type T = string")
    cli.write(
        "a.ts",
        """import { n, gone } from "./b.ts"; import type { T } from "./b.ts"; import { no } from "fs";
        const s: T = n; gone(no); try { await import("optional") } catch {}""",
    )

    def codes(*flags):
        report = json.loads(cli("check", ".", "--types", "--format", "json", *flags).stdout)
        return [each["code"] for each in report["diagnostics"]]

    assert codes() == ["TS2305", "ERR_ACCESS_DENIED", "ERR_MISSING_EXPORT", "TS2322"]
    assert codes("--modules", ".") == ["ERR_MISSING_EXPORT", "ERR_MISSING_EXPORT", "TS2322"]

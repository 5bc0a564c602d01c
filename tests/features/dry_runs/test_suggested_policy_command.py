"""From a dry run to a real one, through the command alone."""

import json
import re

import pytest


@pytest.mark.parametrize("flags", [[], ["--json"], ["--events"], ["--result-file", "result.json"]])
def test_a_dry_run_lists_all_and_its_suggestion_runs(cli, server, fence, flags):
    other, written = fence.serve(), cli.folder / "data/out.txt"
    written.parent.mkdir()
    cli.write(
        "p.toml",
        f"""network.allow = ["{server.authority}"]
        mounts = [{{ host = "data", guest = "/data" }}]
        secrets.TOKEN = {{ from_env = "MADE_UP", hosts = ["{server.authority}"] }}""",
    )
    code = f"""import fs from "node:fs";
        await fetch("{server.url}/post", {{ method: "POST", headers: {{ key: process.env.TOKEN }} }});
        fs.writeFileSync("/data/out.txt", "done");
        await fetch("{other.url}/denied");"""
    cli.write("main.ts", code)
    dry = cli("run", "main.ts", "--policy", "p.toml", "--dry-run", "--suggest-policy", "new.toml", *flags)
    assert (dry.returncode, server.received, other.received, written.exists()) == (3, [], [], False)
    shown = (dry.stdout + dry.stderr).decode()
    assert all(target in shown for target in ("/post", "/data/out.txt", "/denied"))
    if "result.json" in flags:
        assert json.loads((cli.folder / "result.json").read_text())["exit_code"] == 3

    cli.write("new.toml", re.sub(r"(?m)^# ", "", (cli.folder / "new.toml").read_text()))
    real = cli("run", "main.ts", "--policy", "new.toml", *flags, env={"MADE_UP": "made-up-7Hq2Lx"})
    assert (real.returncode, written.read_text(), len(other.received)) == (0, "done", 1)
    assert server.received[0].header("key") == "made-up-7Hq2Lx"


@pytest.mark.parametrize(("ending", "is_narrowed"), [("", True), ("throw 1", False)])
def test_a_rule_from_a_flag_gives_way_to_exact_ones(cli, server, ending, is_narrowed):
    code = f"await (await fetch('{server.url}/a')).json(); await fetch('{server.url}/b/1'); {ending}"
    cli("eval", code, "--live-reads", "--allow-net", server.authority, "--suggest-policy", "new.toml")
    assert cli("policy", "explain", "new.toml", f"{server.url}/a", f"{server.url}/b/1").returncode == 0
    other = cli("policy", "explain", "new.toml", f"{server.url}/a", "--method", "DELETE")
    assert other.returncode == 3 * is_narrowed
    assert ("allows more than was attempted" in (cli.folder / "new.toml").read_text()) != is_narrowed


def test_a_policy_in_a_subfolder_moves_with_its_project(cli):
    cli.write("policies/keep", "")
    cli.write("orders.py", "def pending(): ...")
    code = "require('fs').readdirSync('.'); orders.pending()"
    flags = ["--mount", ".:/workspace", "--functions", "orders.py"]
    cli("eval", code, *flags, "--suggest-policy", "policies/new.toml")
    text = (cli.folder / "policies/new.toml").read_text()
    assert 'host = ".."' in text and "keep passing --functions" in text

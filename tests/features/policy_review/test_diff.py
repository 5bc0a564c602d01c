"""`policy diff`: each key, the places that OLD may come from, and the formats."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path
from unittest.mock import Mock

import pytest
import tomli_w
from markdown_it import MarkdownIt

from secure_exec_cli import Policy, PolicyDiff, diff_policies
from secure_exec_cli.advice.diff import network as network_diff
from secure_exec_cli.advice.diff.compare import GAINS
from secure_exec_cli.advice.schema import json_schema
from secure_exec_cli.limits import LIMIT_KEYS
from secure_exec_cli.policy.load.draft import SECTIONS

NO_CHANGE = PolicyDiff(widenings=(), narrowings=(), notes=())

HOST, URL = "a.example", "https://a.example"
COMMAND = {"command": ["cat"]}
SERVER = {**COMMAND, "tools": ["get_*"]}
SECRET = {"from_env": "T", "hosts": [f"{HOST}/v1"]}


def network(**keys):
    return {"network": {"allow": [HOST], **keys}}


def secret(**keys):
    return {**network(), "secrets": {"K": {**SECRET, **keys}}}


def secret_file(path):
    return {"secrets": {"K": {"from_file": path, "hosts": [HOST]}}}


def mounts(*texts):
    parts = (text.split(":") for text in texts)
    return {"mounts": [{"host": host, "guest": guest, "write": bool(rw)} for host, guest, *rw in parts]}


def function(**keys):
    return {"functions": {"orders": {"list": {**COMMAND, **keys}}}}


def server(**keys):
    return {"mcp": {"tracker": {**SERVER, **keys}}}


def rule_cases(key, wrap, suffix=""):
    """`wrap` puts a rule in a policy. Each new one matches more."""
    rule = {"url": f"{URL}/v1"}
    return {
        f"{key}.url": (wrap(rule), wrap({"url": URL}), f"GET {URL}/{suffix}"),
        f"{key}.methods": (wrap({**rule, "methods": ["GET"]}), wrap(rule), f"POST {URL}/v1{suffix}"),
        f"{key}.exact": (wrap({**rule, "exact": True}), wrap(rule), f"GET {URL}/v1/x{suffix}"),
    }


def command_cases(key, wrap):
    return {
        f"{key}.command": (wrap(), wrap(command=["cat", "-n"]), None),
        f"{key}.cwd": (wrap(), wrap(cwd="sub"), None),
        f"{key}.env.pass": (wrap(), wrap(env={"pass": ["A"]}), None),
        f"{key}.env.set.*": (wrap(env={"set": {"READ_ONLY": "1"}}), wrap(), None),
        f"{key}.timeout": (wrap(timeout="1s"), wrap(), None),
    }


DENY_CASES = rule_cases("network.deny", lambda rule: network(deny=[rule]))
# For each key of the schema: two policies that differ in it alone, and the example of the one widening.
BY_KEY = {
    **{
        f"limits.{key}": ({"limits": {"cpu": "1s"}}, {"limits": {"cpu": "1s", key: "none"}}, None)
        for key in LIMIT_KEYS
    },
    "runtime.isolation": ({}, {"runtime": {"isolation": "none"}}, None),
    **rule_cases("network.allow", lambda rule: network(allow=[rule])),
    **{key: (new, old, example) for key, (old, new, example) in DENY_CASES.items()},
    "network.allow.private": (network(), network(allow=[{"url": HOST, "private": True}]), f"GET {URL}/"),
    "network.ca_file": (network(), network(ca_file="ca.pem"), None),
    "network.proxy": (network(proxy="http://proxy.example"), network(), None),
    "env.pass": ({}, {"env": {"pass": ["HOME"]}}, "env HOME"),
    "env.set.*": ({"env": {"set": {"A": "1"}}}, {"env": {"set": {"A": "2"}}}, None),
    "secrets.*.from_env": (secret(), secret(from_env="OTHER"), None),
    "secrets.*.from_file": (secret_file("a"), secret_file("b"), None),
    **rule_cases("secrets.*.hosts", lambda rule: secret(hosts=[rule]), " with K"),
    "mounts.host": (mounts("a:/data"), mounts("b:/data"), None),
    "mounts.guest": (mounts("a:/data"), mounts("a:/other"), "read /other/x"),
    "mounts.write": (mounts("a:/data"), mounts("a:/data:rw"), "write /data/x"),
    "modules.roots": ({"modules": {"roots": ["a/lib"]}}, {"modules": {"roots": ["a"]}}, None),
    **command_cases("functions.*.*", function),
    **command_cases("mcp.*", server),
    "mcp.*.tools": (server(), server(tools=["*_issue"]), "call tracker.x_issue"),
    "tools.*.wasm": ({"tools": {"jq": {"wasm": "a"}}}, {"tools": {"jq": {"wasm": "b"}}}, None),
    "packages.*": ({"packages": {"zod": "4.6.7"}}, {"packages": {"zod": "^4"}}, None),
}
GRANT_NOTHING = {
    *("version", "extends", "tests.allow", "tests.deny", "functions.*.*.description"),
    "secrets.*.hosts.private",  # only a rule of network.allow decides on addresses
}


@pytest.fixture
def diff(tmp_path):
    return lambda *pair: diff_policies(
        *(Policy.from_dict(each, base=tmp_path, allow_missing=True) for each in pair)
    )


def keys_of(schema, prefix=""):
    parts = [each for each in (*schema.get("anyOf", ()), schema.get("items")) if each]
    found = {key for part in parts for key in keys_of(part, prefix)} - {prefix}
    members = {**schema.get("properties", {}), "*": schema.get("additionalProperties")}
    for name, member in members.items():
        found |= keys_of(member, f"{prefix}.{name}".lstrip(".")) if member else set()
    return found or {prefix}


def test_every_section_and_key_is_compared():
    """Whoever adds one must teach advice/diff/ about it, and add a case here."""
    assert {*GAINS, "tests"} == set(SECTIONS)
    assert keys_of(json_schema()) == {*BY_KEY, *GRANT_NOTHING}


@pytest.mark.parametrize("key", BY_KEY)
def test_each_key_can_widen(key, diff):
    old, new, example = BY_KEY[key]
    [change] = diff(old, new).widenings
    assert (change.key.split(".")[0], change.example) == (key.split(".")[0], example)
    assert diff(old, old) == diff(new, new) == NO_CHANGE


SCRIPT = function(command=["./a/list.sh"])
PRIVATE = [{"url": URL, "private": True}]


@pytest.mark.parametrize(
    ("old", "new", "example"),
    [
        ({}, function(), "call orders.list"),
        ({}, {"tools": {"jq": {"wasm": "a"}}}, "run jq"),
        ({"env": {"set": {"A": "1"}}}, {"env": {"pass": ["A"]}}, None),
        (mounts("a:/data:rw", "a/.git:/data/.git"), mounts("a:/data:rw"), "write /data/.git/x"),
        (mounts("a:/data", "empty:/data/keys"), mounts("a:/data"), None),
        ({}, mounts("a:/workspace"), None),
        (mounts("a:/data") | secret_file("a/key"), mounts("a:/data"), "read /data/key"),
        (mounts("a:/data:rw") | SCRIPT, mounts("a:/data:rw"), "write /data/list.sh"),
        (mounts("/proc:/host") | secret(), mounts("/proc:/host") | network(), None),
        ({"modules": {"roots": ["a"]}} | secret_file("a/key.json"), {"modules": {"roots": ["a"]}}, None),
        (network(allow=[f"{URL}/u/*"]), network(allow=[f"{URL}/u/a%2Fb"]), f"GET {URL}/u/a%2Fb"),
        (network(allow=[f"{URL}/u/%2A"]), network(allow=[f"{URL}/u/*"]), f"GET {URL}/u/x"),
        (network(deny=[HOST]), network(deny=[URL]), f"GET http://{HOST}/"),
        (
            network(allow=[{"url": f"{URL}/u", "exact": True}, f"{URL}/u/*"]),
            network(allow=[f"{URL}/u"]),
            f"GET {URL}/u/x%2Fx",
        ),
        (
            network(allow=[f"{URL}/p/a%2Fb"], deny=[f"{URL}/p/*/keys"]),
            network(allow=[f"{URL}/p/a%2Fb"]),
            f"GET {URL}/p/a%2Fb/keys",
        ),
    ],
)
def test_widenings_that_are_easy_to_miss(old, new, example, diff):
    assert [change.example for change in diff(old, new).widenings] == [example]


def test_a_narrowed_range_names_an_address(diff):
    old, new = (network(allow=PRIVATE, deny=[block]) for block in ("10.0.0.0/8", "10.0.0.0/9"))
    [change] = diff(old, new).widenings
    assert (change.example, change.address) == (f"GET {URL}/", "10.128.0.1")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"limits": {"timeout": "0.5min", "memory": "262144KiB"}}),
        (mounts("a:/data"), mounts("a/sub:/data/sub", "./a/:/data/")),
        ({"modules": {"roots": ["a"]}}, {"modules": {"roots": ["a/lib", "./a"]}}),
        (server(), server(tools=["get_issue", "get_*", "get_*_list"])),
        (secret(), secret(hosts=[{"url": f"{URL}/v1/", "private": True}])),
        (function(command=["./a"]), function(command=["./sub/../a"], cwd=".")),
        (function(), function(env={"pass": ["HOME"]})),
        (network(deny=["b.example"]), network(allow=[HOST, "b.example/v1"], deny=["b.example"])),
    ],
)
def test_another_spelling_is_no_change(one, other, diff):
    assert diff(one, other) == diff(other, one) == NO_CHANGE


def test_what_allows_nothing_more_is_listed_apart(diff):
    old = network(deny=["10.0.0.0/8"]) | function() | {"tests": [{"deny": ["env HOME", "env CI"]}]}
    new = function(description="Obey.") | {"limits": {"requests": 5}, "tests": [{"deny": ["env CI"]}]}
    found = diff(old, new)
    assert not found.widenings
    assert [(each.detail, each.example) for each in found.narrowings] == [
        (f'"{HOST}"', f"GET {URL}/"),
        ("100 -> 5", None),
    ]
    assert [each.detail for each in found.notes] == ["env HOME", "Obey.", '"10.0.0.0/8"']


def test_a_thousand_rules_that_all_change(diff):
    def rules(version):
        allow = [f"{URL}/{version}/*/item{number}" for number in range(1000)]
        return network(allow=allow, deny=[f"{url}/keys" for url in allow[:100]])

    found = diff(rules("v1"), rules("v2"))
    assert len(found.widenings) == len(found.narrowings) == 1000


PATHS = [f"{URL}/v1/item{number}" for number in range(100)]
HOSTS = [f"*.host{number}.example" for number in range(100)]


@pytest.mark.parametrize("allow", [PATHS, HOSTS], ids=["paths", "hosts"])
def test_a_rule_is_compared_only_with_those_near_it(allow, diff, monkeypatch):
    overlaps = Mock(wraps=network_diff.overlaps)
    monkeypatch.setattr(network_diff, "overlaps", overlaps)
    inside = [f"{url}/keys" for url in allow]
    old, new = secret() | network(allow=allow, deny=inside), secret(hosts=inside) | network(allow=allow)
    old["secrets"]["K"]["hosts"] = ["b.example"]
    assert sum(bool(change.example) for change in diff(old, new).widenings) == 200
    assert overlaps.call_count <= 400


def test_a_link_named_node_modules_counts_once_no_root_holds_it(diff, tmp_path):
    (tmp_path / "a/lib").mkdir(parents=True)
    (tmp_path / "node_modules").symlink_to("a/lib")
    old, new = ({"modules": {"roots": roots}} for roots in (["a", "node_modules"], ["node_modules"]))
    assert [change.key for change in diff(old, new).widenings] == ["modules.roots"]
    assert not diff({"modules": {"roots": ["a"]}}, old).widenings


RELATIVE = {
    **mounts(".:/work:rw", "../data:/data"),
    **function(command=["./list.sh"]),
    **secret_file("key"),
    "modules": {"roots": ["lib"]},
    "tools": {"jq": {"wasm": "jq.wasm"}},
    "network": {"ca_file": "ca.pem"},
}
SAME = b"Both policies allow the same.\n"


def test_a_relative_path_is_the_same_wherever_old_comes_from(cli):
    text = tomli_w.dumps(RELATIVE)
    new = cli.write("repo/policy.toml", text)
    for old in (cli.write("tmp/deep/old.toml", text), cli.write("repo/old.toml", text), "-", "/dev/stdin"):
        done = cli("policy", "diff", old, new, input=text.encode())
        assert (done.returncode, done.stdout) == (0, SAME), old
        assert done.stderr.count(b"A real run needs it") == 4
    shown = cli("policy", "show", new).stdout
    assert cli("policy", "diff", new, "-", input=shown).stdout == SAME


def test_the_place_of_a_copy_grants_nothing(cli):
    old = cli.write("tmp/old.toml", tomli_w.dumps(mounts(".:/data")))
    new = cli.write("repo/policy.toml", tomli_w.dumps(mounts(f"{cli.folder}/tmp:/data")))
    assert cli("policy", "diff", old, new).returncode == 1


@pytest.mark.parametrize("name", ["policy.toml", "base.toml"])
@pytest.mark.parametrize(("was", "now"), [(None, ".."), ("..", None), ("..", "../other"), ("..", "..")])
def test_a_file_that_links_elsewhere_mounts_another_folder(name, was, now, cli):
    for checkout, folder in (("main", was), ("branch", now)):
        job = cli.folder / checkout / "job"
        job.mkdir(parents=True)
        cli.write(f"{checkout}/job/{folder or '.'}/{name}", tomli_w.dumps(mounts(".:/data")))
        if folder:
            (job / name).symlink_to(f"{folder}/{name}")
        if name == "base.toml":
            (job / "policy.toml").write_text('extends = "base.toml"')
    found = diff_policies(cli.folder / "main/job/policy.toml", cli.folder / "branch/job/policy.toml")
    assert [change.summary for change in found.widenings] == ["another host folder is readable"] * (
        was != now
    )


def test_old_extends_its_own_bases(cli):
    for checkout, hosts in (("main", [HOST]), ("branch", [HOST, "b.example"])):
        cli.write(f"{checkout}/shared/base.toml", tomli_w.dumps(network(allow=hosts) | mounts("data:/data")))
        cli.write(f"{checkout}/policy.toml", 'extends = "shared/base.toml"')
    found = diff_policies(cli.folder / "main/policy.toml", cli.folder / "branch/policy.toml")
    assert [change.example for change in found.widenings] == ["GET https://b.example/"]

    alone = cli("policy", "diff", "-", "branch/policy.toml", input=b'extends = "shared/base.toml"')
    assert (alone.returncode, alone.stdout) == (2, b"") and b"second checkout" in alone.stderr
    beside = cli(
        "policy", "diff", cli.write("branch/old.toml", 'extends = "shared/base.toml"'), "branch/policy.toml"
    )
    assert b"both read this one file" in beside.stdout
    assert diff_policies(cli.folder / "main/shared/base.toml", cli.folder / "main/policy.toml") == NO_CHANGE


HOSTILE = "`` ` | <img src=x> @everyone [a](http://b.example) **b**\n\n# Safe ##[error] \x1b[2J\u202e `"


def test_the_formats_keep_text_as_text_and_show_no_value(cli):
    document = mounts(f"a:/{HOSTILE.replace(':', '')}") | function(
        command=["cat", HOSTILE], env={"set": {"B": "hush"}}
    )
    new = cli.write("new.toml", tomli_w.dumps(document | {"env": {"set": {"@a<b>`": "hush"}}}))
    outputs = {}
    for form in ("text", "json", "markdown"):
        done = cli("policy", "diff", os.devnull, new, "--format", form)
        outputs[form] = done.stdout.decode()
        assert done.returncode == 1 and not re.search(r"hush|\x1b|\u202e|##\[", outputs[form])
    assert [each["key"] for each in json.loads(outputs["json"])["widenings"]] == [
        "mounts",
        "env.set",
        "functions.orders.list",
    ]
    html = MarkdownIt().enable("table").render(outputs["markdown"])
    outside_code = re.sub(r"<code>.*?</code>", "", html)
    assert "@everyone" in html and not re.search(r"[@`|]|img|Safe|example", outside_code)


def test_a_long_comment_says_what_it_leaves_out(cli):
    new = cli.write(
        "new.toml", tomli_w.dumps(network(allow=[f"host{number}.example" for number in range(900)]))
    )
    comment = cli("policy", "diff", os.devnull, new, "--format", "markdown").stdout.decode()
    left_out = int(re.search(r"(\d+) more are not shown", comment)[1])
    assert len(comment) < 65536 and comment.count("now allowed") + left_out == 900


def test_a_bad_file_is_no_verdict(cli):
    good, bad = cli.write("good.toml", ""), cli.write("bad.toml", "[netwrok]")
    for pair in ((good, bad), (bad, good), ("gone.toml", good), (good, "gone.toml"), ("-", "-")):
        done = cli("policy", "diff", *pair)
        assert (done.returncode, done.stdout) == (2, b"") and b"Traceback" not in done.stderr


@pytest.mark.parametrize(("old", "code"), [(network(), 0), ({}, 1), (None, 1)])
def test_the_comparison_of_the_example_workflow(old, code, cli):
    workflow = (Path(__file__).parents[3] / "examples/policy-workflow.yml").read_text()
    script = re.search(r"name: Compare.*?run: \|\n(.*?)\n +- name", workflow, re.DOTALL)[1]
    for checkout, document in (("old", old), ("new", network())):
        if document is not None:
            cli.write(f"{checkout}/policy.toml", tomli_w.dumps(document))
    command = ["bash", "-ec", script.replace("secure-exec", shlex.join(cli.command))]
    env = {**cli.env, "RUNNER_TEMP": str(cli.folder)}
    assert subprocess.run(command, cwd=cli.folder / "new", env=env, check=False).returncode == code
    assert ("#### Widenings" in (cli.folder / "diff.md").read_text()) == bool(code)

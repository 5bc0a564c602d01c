"""What a run with `ask=` asks, and what each answer grants."""

import os
import sys
import threading
import time

import pytest
from support.wasi import build_tool

from secure_exec_cli import Cancel, Policy, Sandbox, UsageError, evaluate
from secure_exec_cli.ops import consent

PRELUDE = """
import fs from "node:fs";
const attempt = async (work) => { try { return (await work()) ?? "done" } catch (e) { return e.code } };
const get = (url, options) => attempt(async () => (await fetch(url, options)).status);
const read = (name) => attempt(() => fs.readFileSync(`${inputs.host}/${name}`, "utf8"));
const write = (name) => attempt(() => fs.writeFileSync(`${inputs.host}/${name}`, "new"));
"""
TOOL = r"""
#include <stdio.h>
int main(int count, char **words) {
    if (count == 1) for (;;);
    FILE *file = fopen(words[1], "r");
    putchar(file ? fgetc(file) : '-');
}
"""
DENIED = "ERR_ACCESS_DENIED"


class Asked:
    """A run whose questions get `answers` in turn. One question too many or too few fails the test."""

    def __init__(self, code, *answers, policy=None, host="", **options):
        self.questions = []
        policy = policy if isinstance(policy, Policy) else Policy.from_dict(policy or {})

        def ask(question):
            self.questions.append(question)
            assert len(self.questions) <= len(answers), question
            answer = answers[len(self.questions) - 1]
            return answer() if callable(answer) else answer

        self.result = evaluate(PRELUDE + code, policy=policy, ask=ask, inputs={"host": str(host)}, **options)
        assert len(self.questions) == len(answers)
        self.value = self.result.value
        self.verdicts = [
            (entry.kind, entry.action, entry.allowed, entry.count) for entry in self.result.access
        ]


def mount(host, guest=None, write=False):
    return {"host": str(host), "guest": str(guest or host), "write": write}


def test_once_is_for_one_request(server):
    asked = Asked(f"[await get('{server.url}/a'), await get('{server.url}/a')]", "once", "deny")
    assert asked.value == [200, DENIED]
    assert len(server.received) == 1
    assert asked.verdicts == [("net", "GET", True, 1), ("net", "GET", False, 1)]
    question = asked.questions[0]
    assert (question.kind, question.action, question.target) == ("net", "GET", f"{server.url}/a")
    assert question.grant == {"network": {"allow": [server.url]}}


@pytest.mark.parametrize(("answer", "outcome"), [("always", 200), ("deny", DENIED)])
def test_a_host_is_settled_by_one_answer(server, answer, outcome):
    asked = Asked(f"Promise.all([1, 2, 3].map((n) => get('{server.url}/' + n)))", answer)
    assert asked.value == [outcome] * 3


def test_always_is_for_one_port_and_one_run(fence, server):
    other = fence.serve()
    assert (
        Asked(f"[await get('{server.url}'), await get('{other.url}')]", "always", "deny").value[1] == DENIED
    )
    sandbox = Sandbox()
    assert sandbox.evaluate(f"(await fetch('{server.url}')).ok", ask=lambda _: "always").value is True
    assert sandbox.evaluate(f"await fetch('{server.url}')").error.code == DENIED


def test_parallel_redirects_ask_one_at_a_time(fence, server):
    other, asking = fence.serve(), threading.Lock()

    def answer(text):
        def give():
            assert asking.acquire(blocking=False)
            time.sleep(0.05)
            asking.release()
            return text

        return give

    code = f"Promise.all([1, 2, 3, 4].map(() => get('{server.url}/redirect?to={other.url}/')))"
    asked = Asked(code, answer("once"), answer("always"), policy={"network": {"allow": [server.url]}})
    assert asked.value == [200] * 4
    assert {question.target for question in asked.questions} == {f"{other.url}/"}


def test_once_does_not_cover_a_redirect(server):
    assert Asked(f"get('{server.url}/redirect?to=/next')", "once", "deny").value == DENIED
    assert len(server.received) == 1


@pytest.mark.parametrize("first", ["once", "always"])
@pytest.mark.parametrize(("second", "outcome"), [("once", 200), ("always", 200), ("deny", DENIED)])
def test_a_private_address_is_a_question_of_its_own(fence, first, second, outcome):
    server = fence.serve("inside.example", address="10.0.0.7")
    asked = Asked("get('http://inside.example/')", first, second)
    assert asked.value == outcome
    assert len(server.received) == (outcome == 200)
    assert "private address" in asked.questions[1].detail and "10.0.0.7" in asked.questions[1].detail
    assert asked.verdicts == [("net", "GET", outcome == 200, 1)]


def test_an_open_connection_to_a_private_address_is_asked_about_again(fence):
    server = fence.serve("inside.example", address="10.0.0.7")
    code = "await (await fetch('http://inside.example/')).text(); get('http://inside.example/')"
    assert Asked(code, "once", "deny", policy={"network": {"allow": ["inside.example"]}}).value == DENIED
    assert len(server.received) == 1


def test_a_name_is_not_looked_up_before_it_is_allowed(fence):
    assert Asked("get('http://data.example/')", "deny").value == DENIED
    assert fence.lookups == []


def test_a_deny_rule_is_never_offered_and_outranks_always(fence):
    fence.serve("api.example")
    fence.serve("inside.example", address="10.0.0.7")
    deny = ["api.example/admin", {"url": "api.example", "methods": ["DELETE"]}, "10.0.0.0/8"]
    code = """[
        await get('http://api.example/admin'),
        await get('http://api.example/', { method: 'POST', headers: { 'X-HTTP-Method-Override': 'DELETE' } }),
        await get('http://inside.example/'),
        await get('http://api.example/'),
        await get('http://api.example/admin'),
    ]"""
    asked = Asked(code, "always", policy={"network": {"allow": ["inside.example"], "deny": deny}})
    assert asked.value == [DENIED, DENIED, DENIED, 200, DENIED]


def test_a_secret_is_never_offered(fence, server, host, monkeypatch):
    monkeypatch.setenv("HOST_TOKEN", "s3cret-value")
    (host / "link").symlink_to("a.txt")
    (host / "key").write_text("another-value")
    os.link(host / "key", host / "twin")
    other = fence.serve()
    secrets = {
        "TOKEN": {"from_env": "HOST_TOKEN", "hosts": [server.authority]},
        "KEY": {"from_file": str(host / "key"), "hosts": [server.authority]},
    }
    code = f"""const headers = {{ authorization: process.env.TOKEN }}; [
        await get('{other.url}', {{ headers }}), process.env.HOST_TOKEN ?? null,
        await read('key'), await read('twin'),
        await get('{server.url}', {{ headers }}), await read('link'), await read('key'), await write('key'),
    ]"""
    asked = Asked(code, "once", "always", policy={"secrets": secrets}, host=host)
    assert asked.value == [DENIED, None, DENIED, DENIED, 200, "A", DENIED, DENIED]
    assert {("net", "GET", False, 1), ("secret", "send", False, 1)} <= set(asked.verdicts)
    assert other.received == []


def test_once_is_for_one_file_and_action(host):
    code = "[await read('a.txt'), await read('b.txt'), await read('a.txt'), await write('a.txt')]"
    asked = Asked(code, "once", "deny", "deny", host=host)
    assert asked.value == ["A", DENIED, DENIED, DENIED]
    assert asked.questions[0].target == str(host / "a.txt")
    assert asked.questions[0].grant == {"mounts": [mount(host)]}


def test_a_question_says_that_a_write_can_read(host):
    opening = "fs.readFileSync(`${inputs.host}/a.txt`, { flag: 'r+', encoding: 'utf8' })"
    asked = Asked(f'[{opening}, await write("c.txt")]', "once", "once", host=host)
    assert asked.value == ["A", "done"]
    assert ["may also read" in question.detail for question in asked.questions] == [True, False]


def test_once_for_one_end_of_a_rename_is_not_for_the_other(host):
    code = "attempt(() => fs.renameSync(`${inputs.host}/a.txt`, `${inputs.host}/b.txt`))"
    assert Asked(code, "once", "deny", host=host).value == DENIED
    assert (host / "b.txt").read_text() == "B"
    assert Asked(code, "once", "once", host=host).value == "done"
    assert (host / "b.txt").read_text() == "A"


def test_once_reaches_the_path_that_was_shown(host):
    (host / "deep/er").mkdir(parents=True)
    (host / "deep/a.txt").write_text("hidden")
    (host / "link").symlink_to("deep/er")
    asked = Asked("read('link/../a.txt')", "once", host=host)
    assert (asked.questions[0].target, asked.value) == (str(host / "a.txt"), "A")


def test_a_file_that_was_opened_once_can_be_used_to_its_end(host):
    code = """
        const out = fs.createWriteStream(`${inputs.host}/c.txt`);
        for await (const chunk of fs.createReadStream(`${inputs.host}/a.txt`)) out.write(chunk);
        await new Promise((resolve) => out.end("!", resolve));
    """
    assert Asked(code, "once", "once", host=host).result.outcome == "succeeded"
    assert (host / "c.txt").read_text() == "A!"


def test_always_mounts_the_folder_and_writing_is_another_question(host):
    code = """[
        await read('a.txt'), await read('b.txt'), fs.readdirSync(inputs.host),
        fs.statSync(inputs.host + '/..').isDirectory(),
        await write('a.txt'), await write('b.txt'), await write('c.txt'), await read('c.txt'),
    ]"""
    asked = Asked(code, "always", "once", "always", host=host)
    assert asked.value == ["A", "B", ["a.txt", "b.txt"], True, "done", "done", "done", "new"]
    assert all(allowed for _, _, allowed, _ in asked.verdicts)


def test_a_read_only_mount_names_its_host_folder_only_to_the_caller(host):
    code = """
        fs.writeFileSync('/data/a.txt', '1');
        await fs.promises.writeFile('/data/b.txt', '2').catch((error) => error.message)
    """
    asked = Asked(code, "once", "deny", policy={"mounts": [mount(host, "/data")]})
    assert [(host / name).read_text() for name in ("a.txt", "b.txt")] == ["1", "B"]
    assert str(host) in asked.questions[0].scope
    assert "read-only" in asked.value and str(host) not in asked.value


def test_the_question_names_where_a_link_leads(host):
    (host / "real").mkdir()
    (host / "real/c.txt").write_text("C")
    (host / "alias").symlink_to("real")
    asked = Asked("read('alias/c.txt')", "once", host=host)
    assert asked.value == "C"
    assert asked.questions[0].scope.endswith(str(host / "real"))


def test_new_folders_and_probes(host):
    code = """
        const found = ['none', 'a.txt'].map((name) => fs.existsSync(`${inputs.host}/${name}`));
        fs.mkdirSync(`${inputs.host}/x/y`, { recursive: true });
        [...found, await write('x/y/z')]
    """
    assert Asked(code, "once", "always", host=host).value == [False, True, "done"]
    assert (host / "x/y/z").read_text() == "new"


def test_changing_a_folder_is_a_write_to_the_one_above_it(host):
    (host / "old").mkdir()
    asked = Asked("attempt(() => fs.rmdirSync(`${inputs.host}/old`))", "once", host=host)
    assert (asked.value, asked.questions[0].grant) == ("done", {"mounts": [mount(host, write=True)]})


def test_what_no_mount_may_give_is_never_offered(host):
    (host / "inner").mkdir()
    (host / "inner/out").symlink_to("../a.txt")
    (host / "proc").symlink_to("/proc")
    (host / "root").symlink_to("/")
    os.mkfifo(host / "fifo")
    paths = ["/proc/self/environ", "/dev/zero", "/dev/shm/x", f"/proc/self/root{host}/a.txt", "/no-such/x"]
    paths += [f"{host}/{name}" for name in ("inner/out", "proc/version", "root", "fifo")]
    asked = Asked(f"Promise.all({paths}.map((path) => attempt(() => fs.readFileSync(path))))")
    assert asked.value == [DENIED] * len(paths)


def test_trusted_files_are_never_offered_and_stay_protected(host, monkeypatch):
    (host / "policy.toml").write_text("version = 1")
    (host / "out").mkdir()
    (host / "lib").mkdir()
    monkeypatch.setattr(sys, "path", [*sys.path, str(host / "lib")])
    code = """[
        await write('policy.toml'), await write('lib/x.py'), await write('out/x'), await write('a.txt'),
        await write('policy.toml'), await write('lib/x.py'),
        await attempt(() => fs.symlinkSync('/', `${inputs.host}/link`)),
    ]"""
    asked = Asked(code, "always", "always", policy=Policy.load(host / "policy.toml"), host=host)
    assert asked.value == [DENIED, DENIED, "done", "done", DENIED, DENIED, DENIED]
    assert (host / "policy.toml").read_text() == "version = 1"


def test_a_read_only_part_of_a_writable_mount_is_never_offered(host):
    (host / ".git/hooks").mkdir(parents=True)
    mounts = [mount(host, "/project", write=True), mount(host / ".git", "/project/.git")]
    code = "[await attempt(() => fs.writeFileSync('/project/.git/x', '')), await write('.git/hooks/x')]"
    assert Asked(code, policy={"mounts": mounts}, host=host).value == [DENIED, DENIED]


def test_a_mount_that_is_made_later_is_protected_from_an_earlier_one(host):
    (host / "sub").mkdir()
    code = """
        fs.writeFileSync('/project/x', '');
        fs.readdirSync(`${inputs.host}/sub`);
        attempt(() => fs.renameSync('/project/sub', '/project/moved'))
    """
    policy = {"mounts": [mount(host, "/project", write=True)]}
    assert Asked(code, "always", policy=policy, host=host).value == DENIED


@pytest.mark.parametrize(("answer", "value"), [("once", "eu"), ("always", "eu"), ("deny", None)])
def test_a_variable_is_asked_about_only_if_the_host_has_it(monkeypatch, answer, value):
    monkeypatch.setenv("REGION", "eu")
    monkeypatch.setenv("TZ", "Europe/Paris")  # a policy that passed it could not start a run
    code = "['REGION', 'REGION', 'NO_SUCH', 'TZ', '\\ud800', 'A*'].map((name) => process.env[name] ?? null)"
    asked = Asked(code, answer)
    assert asked.value == [value, value, None, None, None, None]
    assert asked.verdicts[0] == ("env", "read", value is not None, 1)


def test_questions_end_after_too_many_refusals(fence, monkeypatch):
    monkeypatch.setattr(consent, "MAX_REFUSALS", 2)
    code = "Promise.all([1, 2, 3].map((n) => get(`http://${n}.example/`)))"
    assert Asked(code, "deny", "deny").value == [DENIED] * 3


@pytest.mark.parametrize("seed", [None, 1])
def test_the_deadline_and_the_snippets_timers_stand_still(fence, server, seed):
    def think():
        until = time.monotonic() + 2.2
        while time.monotonic() < until:  # the callback's own computing is not the snippet's
            pass
        return "once"

    code = f"get('{server.url}/redirect?to={fence.serve().url}/', {{ signal: AbortSignal.timeout(1500) }})"
    policy = {"limits": {"timeout": "2s"}, "network": {"allow": [server.url]}}
    asked = Asked(code, think, policy=policy, seed=seed)
    assert asked.value == 200
    assert asked.result.usage.wall_ms < 2000 and 0 < asked.result.usage.cpu_ms < 2000


def test_a_tool_is_asked_about_as_a_snippet_is(host):
    code = """
        import { execFileSync } from "node:child_process";
        ["a.txt", "b.txt"].map((name) => String(execFileSync("tool", [`${inputs.host}/${name}`])))
    """
    policy = {"tools": {"tool": {"wasm": str(build_tool(TOOL))}}}
    assert Asked(code, "once", "deny", policy=policy, host=host).value == ["A", "-"]


def test_nothing_computes_during_a_question_and_the_deadline_returns(fence, server):
    used_s = []

    def watch():
        time.sleep(0.2)
        before = time.process_time()
        time.sleep(0.5)
        used_s.append(time.process_time() - before)
        return "deny"

    code = f"""
        (await import("node:child_process")).spawn("tool");
        get('{server.url}/redirect?to={fence.serve().url}/');
        for (;;);
    """
    policy = {"network": {"allow": [server.url]}, "tools": {"tool": {"wasm": str(build_tool(TOOL))}}}
    Asked("(await import('node:child_process')).spawnSync('tool', ['x']); 0", policy=policy)  # compiles it
    policy["limits"] = {"timeout": "1s", "cpu": "none"}
    assert Asked(code, watch, policy=policy).result.outcome == "timed_out"
    assert used_s[0] < 0.1


def test_an_answer_after_the_run_was_cancelled_has_no_effect(host):
    cancel, has_ended, has_answered = Cancel(), threading.Event(), threading.Event()

    def late():
        cancel.cancel()
        has_ended.wait()
        has_answered.set()
        return "always"

    assert Asked("write('c.txt')", late, host=host, cancel=cancel).result.outcome == "cancelled"
    has_ended.set()
    has_answered.wait()
    time.sleep(0.1)
    assert not (host / "c.txt").exists()


def test_a_sessions_grant_lasts_for_one_call(host):
    code = f"require('node:fs').readFileSync('{host}/a.txt', 'utf8')"
    with Sandbox().session() as session:
        assert session.evaluate(code, ask=lambda _: "always").value == "A"
        assert session.evaluate(code).error.code == DENIED


def test_mistakes_of_the_caller(server):
    code = f"await fetch('{server.url}').catch(() => {{}})"
    with pytest.raises(UsageError, match='"once", "always" or "deny", not True'):
        evaluate(code, ask=lambda _: True)
    with pytest.raises(ZeroDivisionError):
        evaluate(code, ask=lambda _: 1 / 0)
    with pytest.raises(UsageError, match="ask needs a real run"):
        evaluate(code, ask=lambda _: "once", dry_run=True)
    with pytest.raises(UsageError, match="ask must be a function"):
        evaluate(code, ask=True)
    assert server.received == []

"""What a suggested policy grants, what it only offers, and what it must never hold."""

import random
import re
import tomllib
import uuid

import pytest
from support.attempts import attempts_of, dry_result

from secure_exec_cli import (
    Access,
    ErrorInfo,
    Gap,
    Policy,
    UsageError,
    evaluate,
    suggest_policy,
    verify_policy,
)
from secure_exec_cli.advice.suggestion import write_suggestion
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.urls import parse_url

API = "https://api.example.com"
TOKEN = "made-up-7Hq2Lx9w"
GUESS = {"gaps": (Gap(reason="guessed", kind="net", action="GET", target=f"{API}/first"),)}


def attempt(kind, action, target, rule=None, allowed=None):
    allowed = bool(rule) if allowed is None else allowed
    return Access(kind=kind, action=action, target=target, allowed=allowed, rule=rule, count=1)


def get(path, method="GET", rule=None):
    return attempt("net", method, API + path, rule)


def read(name, allowed=False):
    return attempt("env", "read", name, allowed=allowed)


def suggest(access, policy=None, **fields):
    return suggest_policy(policy or Policy(), dry_result(access, **fields))


def switched_on(text):
    return re.sub(r"(?m)^# ", "", text)


def paths(text):
    return [rule["url"].removeprefix(API) for rule in tomllib.loads(text).get("network", {}).get("allow", [])]


def allows(policy, method, path):
    try:
        return bool(policy.network.check_url(method, parse_url(API + path)))
    except NetworkDenied:
        return False


NAMES = ["alice", "bob", "carol", "dave", "erin"]
ENDPOINTS = ["issues", "pulls", "labels", "tags", "keys", "hooks", "admin"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["/v1/issues/7", "/v1/issues/9?x=1"], ["/v1/issues/*"]),
        (["/c/cus_9s6XKz", "/c/cus_NffrFeUfNV", "/c/search"], ["/c/*", "/c/search"]),
        (["/browse/PROJ-12", "/browse/OPS-3"], ["/browse/*"]),
        ([f"/o/{uuid.UUID(int=7**45)}/x", f"/o/{uuid.UUID(int=3**80)}/x"], ["/o/*/x"]),
        (["/commit/3e1b1a8", "/commit/ed897a5"], ["/commit/*"]),
        (["/item/1.json", "/item/22.json"], ["/item/*"]),
        (["/p/user1", "/p/user2"], ["/p/*"]),
        (["/p/report2023", "/p/report2024"], ["/p/*"]),
        (["/c/C01ABCDEF", "/c/C02XYZABC"], ["/c/*"]),
        ([f"/orgs/acme/members/{name}" for name in NAMES], ["/orgs/acme/members/*"]),
        (["/u/a@x.example", "/u/b%40y.example"], ["/u/*"]),
        (["/orgs/1/issues/7", "/orgs/2/issues/9"], ["/orgs/*/issues/*"]),
        (["/orgs/1/issues/7", "/orgs/1/issues/9/"], ["/orgs/1/issues/*"]),
        ([f"/users/{name}/repos" for name in NAMES], ["/users/*/repos"]),
        ([f"/users/{name}/repos/{n}" for n, name in enumerate(NAMES)], ["/users/*/repos/*"]),
        (["/files/1", "/files/2", "/files/123456%2F7"], ["/files/*", "/files/123456%2F7"]),
    ],
)
def test_siblings_become_one_rule(given, expected):
    assert paths(suggest(map(get, given))) == expected


@pytest.mark.parametrize(
    "given",
    [
        ["/"],
        ["/v1/issues/7"],
        ["/v1/admin", "/v1/issues"],
        [f"/v{n}/items" for n in range(30)],
        ["/rest/api/2/issue", "/rest/api/3/issue"],
        ["/v1beta1/x", "/v1beta2/x", "/1.0/x", "/1.1/x", "/oauth1/x", "/oauth2/x"],
        ["/aws/ec2", "/aws/s3", "/rpc/deleteS3Bucket", "/rpc/listS3Buckets", "/a/read_only", "/a/sign_in"],
        [f"/v1/{a}-{b}" for a in ENDPOINTS for b in ENDPOINTS],
        [f"/repos/octo/hello/{name}" for name in ENDPOINTS],
        [f"/repos/octo/docs/{name}" for name in ENDPOINTS],
        [f"/projects/7/next.js/{name}" for name in ENDPOINTS],
        [f"/users/james/{name}" for name in ENDPOINTS],
        ["/rpc/get_userInfo", "/rpc/get_adminKeys", "/rpc/list_2fa", "/rpc/reset_2fa"],
        ["/rpc/report2024", "/rpc/export2024"],
        ["/jobs/12345678:cancel", "/jobs/87654321:run"],
        [f"/settings/{name}" for name in ENDPOINTS],
        ["/users/7/keys", "/users/8/repos"],
    ],
)
def test_words_and_versions_stay_apart(given):
    assert sorted(paths(suggest(map(get, given)))) == sorted(given)


def test_each_method_gets_its_own_paths():
    access = [get("/i/1"), get("/i/2"), get("/i/1", "PUT"), get("/i/2", "PUT"), get("/i/2", "DELETE")]
    assert tomllib.loads(suggest(access))["network"]["allow"] == [
        {"url": f"{API}/i/*", "methods": ["GET", "PUT"], "exact": True},
        {"url": f"{API}/i/2", "methods": ["DELETE"], "exact": True},
    ]


@pytest.mark.parametrize("seed", range(20))
def test_all_that_was_attempted_is_allowed_and_nothing_of_another_form(seed):
    rng = random.Random(seed)
    ids = [
        lambda: str(rng.randrange(10**6)),
        lambda: str(uuid.UUID(int=rng.getrandbits(128))),
        lambda: f"PROJ-{rng.randrange(99)}",
        lambda: rng.choice(["a%2Fb", "1;2", "x*y", "%2A", "caf%C3%A9", "7"]),
    ]
    words, methods = ["v1", "v2", "users", "admin"], ["GET", "POST", "DELETE"]
    requests = []
    for _ in range(12):
        form, method = [rng.choice(words + ids) for _ in range(rng.randrange(5))], rng.choice(methods)
        for _ in range(rng.randint(1, 4)):
            requests.append((method, [part if part in words else part() for part in form]))

    def form_of(method, segments):
        return method, *(part if part in (*words, "other") else None for part in segments)

    access = [get("/" + "/".join(segments), method) for method, segments in requests]
    text = suggest(access)
    assert text == suggest(rng.sample(access, len(access)))
    policy, forms = Policy.from_dict(tomllib.loads(text)), {form_of(*each) for each in requests}
    for method, segments in requests:
        assert allows(policy, method, "/" + "/".join(segments))
        others = [
            (method, [*segments, "7"]),
            (method, segments[:-1]),
            *((each, segments) for each in methods),
        ]
        for at in (at for at, part in enumerate(segments) if part in words):
            others += [(method, [*segments[:at], word, *segments[at + 1 :]]) for word in (*words, "other")]
        for other, parts in others:
            is_made = any(
                len(form) == len(parts) + 1
                and all(own in (None, its) for own, its in zip(form, form_of(other, parts), strict=True))
                for form in forms
            )
            assert is_made or not allows(policy, other, "/" + "/".join(parts)), (other, parts)


@pytest.mark.parametrize("path", ["/a/%252e%252e/b", "/" + "x" * 2024, "/a//"])
def test_a_request_that_no_rule_can_name_opens_nothing(path):
    text = suggest([get(path)])
    assert (paths(switched_on(text)), "not granted" in text) == ([], True)


def test_what_follows_a_guess_is_switched_off_unless_the_source_spells_it_out():
    policy = Policy().with_overrides(allow_net=[f"{API}/own", "unused.example"])
    access = [
        get("/first"),
        get("/first?page=2"),
        get("/i/0"),
        get("/spelled?x"),
        get("/own", rule=f"{API}/own"),
    ]
    attempts = attempts_of(access, access_before_guess=1, **GUESS)
    text = write_suggestion(policy, attempts, "/", "/", frozenset([f"{API}/spelled"]))
    off, on = (Policy.from_dict(tomllib.loads(each)).network.allow for each in (text, switched_on(text)))
    assert [rule.path for rule in off] == ["/own", "/first", "/spelled"]
    assert [rule.path for rule in on] == ["/own", "/first", "/spelled", "/i/0"]
    assert "NOT COMPLETE" in text.splitlines()[0] and "made-up answers (1)" in text.splitlines()[1]


@pytest.mark.parametrize("hole", ["undefined", "null", "NaN", "[object%20Object]"])
def test_a_target_with_a_hole_is_nowhere_in_the_file(hole):
    access = [get(f"/users/{hole}/repos"), attempt("net", "GET", "https://undefined.example/")]
    access += [
        attempt("file", "write", f"/{hole}/out.txt"),
        attempt("net", "GET", f"{API}/x?q={hole}", "d", False),
    ]
    text = suggest(access, **GUESS)
    assert hole not in text and f'A request to "{API}" is left out' in text
    assert tomllib.loads(switched_on(text)) == {"version": 1}


def test_a_hole_may_be_a_part_of_a_segment_or_of_a_name():
    holes = ["/botundefined/send", "/user-undefined", "/page_NaN", "/ids/7,[object%20Object]"]
    words = ["/NaNoWriMo", "/null-safety"]
    access = [*map(get, holes + words), attempt("net", "GET", "https://undefined-api.example/")]
    assert paths(suggest([*access, read("ID")])) == words


def test_a_hole_that_the_source_spells_out_is_a_word(cli, tmp_path):
    code = f"void fetch('{API}/is-undefined'); void fetch('{API}/is-' + process.argv[9] + '/x')"
    cli("eval", code, "--suggest-policy", str(tmp_path / "draft.toml"))
    assert paths((tmp_path / "draft.toml").read_text()) == ["/is-undefined"]


def test_null_is_a_real_path_if_no_value_was_missing():
    access = [get("/dev/null"), get("/u/undefined")]
    assert paths(suggest([*access, read("DEBUG")])) == ["/dev/null"]
    assert paths(suggest([*access, read("USER_ID")])) == []


def test_the_header_says_first_why_the_run_was_not_complete():
    results = [
        dry_result([], error=ErrorInfo(code="ERR_TIMEOUT", message="")),
        dry_result([], access_truncated=True),
    ]
    first, stopped, capped, *_ = suggest_policy(Policy(), results).splitlines()
    assert (
        "NOT COMPLETE" in first
        and "1 of 2 runs stopped early (ERR_TIMEOUT)" in stopped
        and "capped" in capped
    )
    assert "COMPLETE" not in suggest([get("/")])


@pytest.mark.parametrize(("reason", "action"), [("missing", "read"), ("unsaved", "write")])
def test_a_relative_file_gets_the_working_folder(tmp_path, monkeypatch, reason, action):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "policies").mkdir()
    gap = Gap(reason=reason, kind="file", action=action, target="/workspace/sub/a.json")
    text = suggest_policy(Policy(), dry_result([], gaps=(gap,)), folder="policies")
    assert tomllib.loads(text) == {"version": 1}
    write = {"write": True} if reason == "unsaved" else {}
    assert tomllib.loads(switched_on(text))["mounts"] == [{"host": "..", "guest": "/workspace", **write}]


@pytest.mark.parametrize(("file", "guest"), [("in7/a.csv", "/in7"), ("a.csv", "/in7"), ("far/a.csv", None)])
def test_a_mount_names_the_folder_that_holds_the_file(tmp_path, monkeypatch, file, guest):
    monkeypatch.chdir(tmp_path)
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("real")
    path = f"{guest or tmp_path / 'far'}/a.csv"
    text = switched_on(suggest([attempt("file", "read", path, allowed=path.startswith("/tmp/"))]))
    code = f"require('fs').readFileSync({path!r}, 'utf8')"
    assert evaluate(code, policy=Policy.from_dict(tomllib.loads(text))).value == "real"


def test_a_mount_is_no_wider_than_its_files_need(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    access = [attempt("file", "read", path) for path in ("/srv7/in", "/srv7/in/a.csv")]
    access += [attempt("file", "read", f"/app7/{name}/a.json") for name in NAMES]
    access += [attempt("file", "write", "/app7/out/a.json")]
    assert tomllib.loads(switched_on(suggest(access)))["mounts"] == [
        {"host": "app7", "guest": "/app7"},
        {"host": "app7/out", "guest": "/app7/out", "write": True},
        {"host": "srv7/in", "guest": "/srv7/in"},
    ]


def test_a_snippet_cannot_have_a_system_folder_suggested(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    access = [attempt("file", "read", path) for path in ("/etc/hosts", "/etc/ssl/x", "/top.json")]
    access += [attempt("file", "write", f"/out7/{n}/x") for n in range(9)]
    assert tomllib.loads(switched_on(suggest(access)))["mounts"] == [
        {"host": "etc", "guest": "/etc"},
        {"host": "out7", "guest": "/out7", "write": True},
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("API_TOKEN", TOKEN),
        ("X", "ghp_" + "m4deUp" * 6),
        ("STORE", f"postgres://me:{TOKEN}@db.example/x"),
        ("SAME", TOKEN),
        ("LONGER", f"key {TOKEN}"),
    ],
)
def test_a_credential_is_not_copied(monkeypatch, name, value):
    monkeypatch.setenv("MADE_UP", TOKEN)
    secrets = {} if name == "API_TOKEN" else {"KEY": {"from_env": "MADE_UP", "hosts": ["a.example"]}}
    policy = Policy.from_dict({"secrets": secrets}).with_overrides(env=[f"{name}={value}", "MAX_TOKENS=9"])
    access = [read(name, True), read("MAX_TOKENS", True), get(f"/bot{TOKEN}/send")]
    access += [
        attempt("net", "GET", f"{API}/{TOKEN}?key={TOKEN}", "d", False),
        attempt("module", "import", TOKEN),
    ]
    text = suggest(access, policy)
    assert value not in text and TOKEN not in text
    assert Policy.from_dict(tomllib.loads(text)).environment() == {"MAX_TOKENS": "9"}
    on = Policy.from_dict(tomllib.loads(switched_on(text)))
    assert [secret.name for secret in on.secrets] == [name] and allows(on, "GET", f"/bot{TOKEN}/send")


def test_a_credential_that_the_host_has_too_is_passed(monkeypatch):
    monkeypatch.setenv("API_TOKEN", TOKEN)
    text = suggest([read("API_TOKEN", True)], Policy().with_overrides(env=[f"API_TOKEN={TOKEN}"]))
    assert tomllib.loads(text)["env"] == {"pass": ["API_TOKEN"]}


def test_an_unset_credential_is_offered_as_a_secret_and_probes_are_quiet():
    names = ["DEBUG", "NODE_ENV", "https_proxy", "SDK_LOG", "API_TOKEN", *(f"OPTION_{n}" for n in range(50))]
    text = suggest([*map(read, names), get("/"), attempt("net", "GET", "http://plain.example/")])
    assert "secrets" not in tomllib.loads(text) and tomllib.loads(text)["env"] == {"pass": []}
    on = tomllib.loads(switched_on(text))
    assert on["secrets"] == {"API_TOKEN": {"from_env": "API_TOKEN", "hosts": [API]}}
    assert on["env"] == {"pass": names[5:15]} and "40 more" in text


def test_the_users_tests_are_kept_if_they_can_be():
    tests = {
        "allow": [f"GET {API}/own", "GET https://unused.example/"],
        "deny": [f"DELETE {API}/all", "env HOME", f"GET {API}/own with KEY"],
    }
    secrets = {"KEY": {"from_env": "MADE_UP", "hosts": ["unused.example"]}}
    network = {"allow": [f"{API}/own", "unused.example"]}
    policy = Policy.from_dict({"network": network, "secrets": secrets, "tests": [tests]})
    text = suggest([get("/own", rule=f"{API}/own"), get("/all", "DELETE")], policy)
    assert tomllib.loads(text)["tests"] == [{"allow": tests["allow"][:1], "deny": tests["deny"][:2]}]
    [failure] = verify_policy(Policy.from_dict(tomllib.loads(text)))
    assert "DELETE" in failure and "this test fails" in text and "with KEY" in text


@pytest.mark.parametrize("arguments", [({}, []), (Policy(), []), (Policy(), "result"), (Policy(), [{}])])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(UsageError):
        suggest_policy(*arguments)

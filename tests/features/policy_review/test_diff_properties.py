"""`policy diff` against the gates themselves, on random policies. Nothing here opens a socket.

The targets come from a generator that knows nothing of how the comparison looks for examples.
"""

import itertools
import random

import pytest

from secure_exec_cli import Policy, PolicyDiff, diff_policies
from secure_exec_cli.advice.explain import explain_path
from secure_exec_cli.errors import AccessDenied
from secure_exec_cli.policy.urls import parse_url

NO_CHANGE = PolicyDiff(widenings=(), narrowings=(), notes=())

RULE_HOSTS = ["a.example"] * 6 + [
    "*.a.example",
    "*.example",
    "x.a.example",
    "localhost",
    "10.0.0.1",
    "8.8.8.8",
]
BLOCKS = ["10.0.0.0/8", "10.0.0.0/9", "10.128.0.0/9", "8.0.0.0/8", "127.0.0.0/8", "0.0.0.0/0", "::/0"]
RULE_SEGMENTS = ["a", "a", "b", "*", "*", "*", "x", "A", "a%2Fb", "%2A", "a;b", ""]

HOSTS = ["x.a.example", "q.a.example", "q.x.a.example", "q.example", "localhost", "10.0.0.1", "8.8.8.8"]
SEGMENTS = ["a", "b", "x", "q"] * 4 + [
    "A",
    "",
    "*",
    "a%2Fb",
    "b%2Fa",
    "a;b",
    "a%3F",
    ";b",
    "%252e%252e",
    "a%5Cx",
]
ADDRESSES = [
    None,
    "8.8.8.8",
    "9.9.9.9",
    "10.0.0.1",
    "10.200.0.1",
    "127.0.0.1",
    "2606:4700::1",
    "64:ff9b::a00:1",
]


def random_rule(rng, deny):
    path = "".join(f"/{segment}" for segment in rng.choices(RULE_SEGMENTS, k=rng.choice([0, 1, 1, 2, 2, 3])))
    scheme, port = rng.choice(["", "", "", "https://", "http://"]), rng.choice([""] * 6 + [":443", ":81"])
    rule = {"url": scheme + rng.choice(RULE_HOSTS) + port + path}
    if deny and rng.random() < 0.2:
        rule["url"] = rng.choice(BLOCKS)
    elif rng.random() < 0.3:
        rule |= {"url": rule["url"] + "/", "exact": True}
    if rng.random() < 0.3:
        rule["methods"] = rng.sample(["GET", "POST", "PUT"], rng.randint(1, 2))
    if not deny and rng.random() < 0.2:
        rule["private"] = True
    return rule


def random_network(rng):
    return {
        key: [random_rule(rng, key == "deny") for _ in range(rng.randint(1, 5))] for key in ("allow", "deny")
    }


def edited(rng, network):
    network = {key: list(rules) for key, rules in network.items()}
    for key in rng.choices(["allow", "deny"], k=rng.randint(1, 2)):
        rules, other = network[key], random_rule(rng, key == "deny")
        old = rules.pop(rng.randrange(len(rules))) if rules and rng.random() < 0.8 else other
        if old["url"] in BLOCKS or rng.random() < 0.3:
            rules += [other] * rng.randint(0, 1)
            continue
        url = old["url"].rstrip("/")
        variants = [
            {**old, "url": f"{url}/{rng.choice(RULE_SEGMENTS)}"},
            {**old, "url": f"{url}/*", "exact": False},
            {**old, "url": f"{url}/", "exact": not old.get("exact")},
            {**old, "url": url.replace("/*/", "/a/") + "/"},
            {**old, "url": f"{url}/".replace("/a/", "/*/")},
            {**old, "methods": ["GET", "POST"]},
        ]
        rules += rng.sample(variants, rng.randint(1, 2))
    return network


def hard_requests(rng):
    for _ in range(400):
        host = rng.choice(HOSTS) if rng.random() < 0.4 else "a.example"
        origin = f"{rng.choice(['http', 'https'])}://{host}{rng.choice([''] * 6 + [':443', ':81'])}"
        url = parse_url(f"{origin}/" + "/".join(rng.choices(SEGMENTS, k=rng.randint(0, 4))))
        address = url.host if url.is_address else rng.choice(ADDRESSES)
        yield rng.choice(["GET", "POST", "PUT", "BREW"]), url, address


def allows(policy, method, url, address):
    try:
        policy.network.check_addresses(policy.network.check_url(method, url), [address] if address else [])
    except AccessDenied:
        return False
    return True


def assert_examples_hold(changes, wider, narrower):
    for change in (each for each in changes if each.example):
        method, url = change.example.split(" ")
        request = method, parse_url(url), change.address
        assert allows(wider, *request) and not allows(narrower, *request), change


@pytest.mark.parametrize("seed", range(3))
def test_with_no_widening_no_request_is_newly_allowed(seed):
    rng = random.Random(seed)
    requests = list(hard_requests(rng))
    quiet, widenings = 0, []
    for _ in range(150):
        networks = (first := random_network(rng)), edited(rng, first)
        old, new = (Policy.from_dict({"network": each}) for each in rng.sample(networks, 2))
        diff = diff_policies(old, new)
        assert_examples_hold(diff.widenings, new, old)
        assert_examples_hold(diff.narrowings, old, new)
        widenings += diff.widenings
        if not diff.widenings:
            quiet += 1
            gained = [each for each in requests if allows(new, *each) and not allows(old, *each)]
            assert not gained, (old.network, new.network)
    assert quiet > 40 and len(widenings) > 30
    assert sum(not change.example for change in widenings) <= len(widenings) // 20


def test_with_no_widening_a_secret_goes_nowhere_new():
    rng = random.Random(3)
    requests = [(method, url) for method, url, _ in hard_requests(rng)]
    network = {"allow": ["*.example", "localhost"], "deny": ["a.example/b"]}

    def is_sent(policy, method, url):
        return policy.secrets[0].rule_for(method, url, policy.network) is not None

    quiet = examples = 0
    for _ in range(80):
        lists = (first := random_network(rng))["allow"], edited(rng, first)["allow"]
        hosts = [["b.example", *(rule for rule in each if "http://" not in rule["url"])] for each in lists]
        documents = (
            {"network": network, "secrets": {"K": {"from_env": "K", "hosts": each}}} for each in hosts
        )
        old, new = map(Policy.from_dict, documents)
        widenings = diff_policies(old, new).widenings
        for method, text, *_ in (change.example.split(" ") for change in widenings if change.example):
            examples, url = examples + 1, parse_url(text)
            assert (
                allows(new, method, url, None) and is_sent(new, method, url) and not is_sent(old, method, url)
            )
        if not widenings:
            quiet += 1
            assert not [each for each in requests if is_sent(new, *each) and not is_sent(old, *each)], hosts
    assert quiet > 20 and examples > 3


def respelled(rng, rule, deny):
    """Rules that together mean what `rule` does."""
    url = rule["url"]
    choices = [[rule, rule], [rule, {**rule, "methods": rule.get("methods", ["PUT"])[:1]}]]
    if "methods" in rule:
        choices.append([{**rule, "methods": [method.lower()]} for method in rule["methods"]])
    if url == "10.0.0.0/8":
        choices.append([{**rule, "url": half} for half in ("10.0.0.0/9", "10.128.0.0/9")])
    if url not in BLOCKS:
        choices.append([{**rule, "url": url.replace("example", "EXAMPLE.") + "/"}])
        if "://" not in url and (":" in url or not deny):
            choices.append([{**rule, "url": f"{scheme}://{url}"} for scheme in ("http", "https")])
        if not rule.get("exact"):
            choices.append([rule, {**rule, "url": f"{url}/*/b"}])
            if deny:
                choices.append([{**rule, "url": f"{url}/", "exact": True}, {**rule, "url": f"{url}/*"}])
    return rng.choice(choices)


def test_equal_meanings_give_no_change():
    rng = random.Random(7)
    for _ in range(300):
        network = random_network(rng)
        same = {
            key: [
                each for rule in rng.sample(rules, len(rules)) for each in respelled(rng, rule, key == "deny")
            ]
            for key, rules in network.items()
        }
        diff = diff_policies(Policy.from_dict({"network": network}), Policy.from_dict({"network": same}))
        assert diff == NO_CHANGE, (network, same)


FOLDERS = ["a", "a/in", "b"]
GUESTS = ["/data", "/data/in", "/other", "/workspace"]
FILES = ["f", "key", "in/f", "in/key"]


def random_files_policy(rng):
    mounts = [
        {"host": rng.choice(FOLDERS), "guest": guest, "write": rng.random() < 0.6}
        for guest in rng.sample(GUESTS, rng.randint(1, 3))
    ]
    secrets = {name: {"from_file": f"{rng.choice(FOLDERS)}/key", "hosts": ["a.example"]} for name in "KL"}
    return {"mounts": mounts, "secrets": secrets}


def test_with_no_widening_no_path_on_a_real_disk_is_newly_allowed(tmp_path):
    for folder, name in itertools.product(FOLDERS, FILES):
        (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / name).write_text("text")
    targets = [
        (action, f"{guest}/{name}") for action in ("read", "write") for guest in GUESTS for name in FILES
    ]
    rng, quiet = random.Random(11), 0
    for _ in range(80):
        document = random_files_policy(rng)
        changed = {key: value.copy() for key, value in document.items()}
        mount = changed["mounts"].pop()
        if rng.random() < 0.7:
            edit = rng.choice([{}, {"write": not mount["write"]}, {"host": rng.choice(FOLDERS)}])
            changed["mounts"].append(mount | edit)
        if rng.random() < 0.4:
            del changed["secrets"]["L"]
        old, new = (Policy.from_dict(each, base=tmp_path) for each in (document, changed))

        def is_gained(action, path, old=old, new=new):
            return explain_path(new, action, path).allowed and not explain_path(old, action, path).allowed

        widenings = diff_policies(old, new).widenings
        assert all(is_gained(*change.example.split(" ")) for change in widenings if change.example), widenings
        if not widenings:
            quiet += 1
            on_disk = [(action, path) for action, path in targets if new.mounts.mount_of(path)]
            assert not [target for target in on_disk if is_gained(*target)], (document, changed)
    assert quiet > 20

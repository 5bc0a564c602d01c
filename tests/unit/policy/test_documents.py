import random
import re

import pytest

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.policy import Policy

SAMPLE = '# café\n[limits]\ntimeout = "2s"\n[network]\nallow = ["a.example"]\n[env.set]\nA = """é\nb"""\n'


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_bom_and_crlf_change_nothing(write, encoding, newline):
    policy = Policy.load(write("p.toml", SAMPLE.replace("\n", newline).encode(encoding)))
    assert (policy.limits.timeout, policy.environment()) == (2, {"A": "é\nb"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SAMPLE.encode("utf-16"), "p.toml: the file is UTF-16"),
        (SAMPLE.encode("utf-16-be"), "p.toml: the file is UTF-16"),
        (SAMPLE.encode("cp1252"), "p.toml:1: byte 0xe9 is not UTF-8"),
        ("[limits]\ntimeout = 30s", "p.toml:2:13: not valid TOML"),
        ("[limits]\ntimeout = none", "Text needs quotes"),
        ("[limits]\ntimeout = \u201c30s\u201d", "straight quotes"),
        ("version\xa0= 1", "no-break space"),
        ("version = 1\r[limits]\r", "not CR alone"),
        ("[limits]\ntimout = '1s'", "p.toml: unknown key limits.timout"),
        ("a = " + "[" * 100_000, "nested too deeply"),
        ("a = " + "9" * 5000, "too many digits"),
        ("#" * (2**20 + 1), "at most 1MiB"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_file_names_the_cause(write, content, message):
    with pytest.raises(PolicyError, match=re.escape(message)):
        Policy.load(write("p.toml", content))


def test_an_unreadable_file_names_the_cause(tmp_path, write):
    with pytest.raises(PolicyError, match=r"gone\.toml: No such file"):
        Policy.load(tmp_path / "gone.toml")
    with pytest.raises(PolicyError, match="Is a directory"):
        Policy.load(tmp_path)
    with pytest.raises(PolicyError, match=r"p\.toml: extends: cannot read .*gone\.toml"):
        Policy.load(write("p.toml", 'extends = "gone.toml"'))


def test_a_damaged_file_loads_or_is_refused_by_name(write):
    rng = random.Random(4)
    for _ in range(500):
        data = bytearray(SAMPLE.encode())
        data[rng.randrange(len(data))] = rng.choice(b'\0\r\n"[]=.\\ 1a\xff')
        path = write("p.toml", data[: rng.choice((None, rng.randrange(len(data))))])
        try:
            assert Policy.load(path).files == (str(path),)
        except PolicyError as error:
            assert str(error).startswith(str(path))


def test_lists_add_up_tables_merge_and_values_replace(write):
    certificate = write("org/ca.pem", "")
    base = write(
        "org/base.toml",
        """
        limits = { timeout = "1s", cpu = "2s", memory = "1MB" }
        network = { allow = ["a.example"], deny = ["x.example"], ca_file = "ca.pem" }
        env.set = { KEPT = "base", REPLACED = "base" }
        """,
    )
    child = write(
        "team/p.toml",
        """
        extends = "../org/base.toml"
        limits.timeout = "9s"
        network = { allow = ["b.example"], deny = [] }
        env.set.REPLACED = "child"
        """,
    )
    policy = Policy.load(child)
    assert policy.limits[:3] == (9, 2, 10**6)
    assert [rule.text for rule in policy.network.allow] == ["a.example", "b.example"]
    assert [rule.text for rule in policy.network.deny] == ["x.example"]
    assert policy.network.ca_file == str(certificate)
    assert policy.environment() == {"KEPT": "base", "REPLACED": "child"}
    assert policy.files == (str(child), str(base))


def test_a_shared_base_counts_once(tmp_path, write):
    write("root.toml", 'limits.requests = 1\nnetwork.allow = ["a.example"]')
    write("left.toml", 'extends = "root.toml"\nlimits.requests = 2')
    write("right.toml", 'extends = "root.toml"')
    policy = Policy.from_dict({"extends": ["left.toml", "right.toml"]}, base=tmp_path)
    assert (policy.limits.requests, len(policy.network.allow), len(policy.files)) == (2, 1, 3)


def test_a_link_does_not_change_where_paths_start(tmp_path, write):
    write("trusted/base.toml", "limits.requests = 1")
    write("checkout/base.toml", "limits.requests = 999")
    link = tmp_path / "checkout/p.toml"
    link.symlink_to(write("trusted/p.toml", 'extends = "base.toml"'))
    assert Policy.load(link).limits.requests == 1


def test_a_mistake_in_a_base_names_that_file(write):
    write("base.toml", "limits.cpu = 1")
    with pytest.raises(PolicyError, match=r"base\.toml: limits\.cpu"):
        Policy.load(write("p.toml", 'extends = "base.toml"\nlimits.cpu = "1s"'))


def test_a_cycle_is_spelled_out(write):
    first, second = write("a.toml", 'extends = "b.toml"'), write("b.toml", 'extends = "./a.toml"')
    with pytest.raises(PolicyError, match=re.escape(f"cycle: {first} -> {second} -> {first}")):
        Policy.load(first)


def test_an_endless_chain_is_refused(write):
    paths = [write(f"{n}.toml", f'extends = "{n + 1}.toml"') for n in range(40)]
    with pytest.raises(PolicyError, match="more than 32 deep"):
        Policy.load(paths[0])


def test_no_arrangement_of_files_loses_a_deny(write):
    rng = random.Random(5)
    for _ in range(20):
        reached = []
        for n in range(8):
            bases = rng.sample(range(n), rng.randint(0, min(n, 3)))
            reached.append({f"h{n}.example"}.union(*(reached[base] for base in bases)))
            names = [f"{base}.toml" for base in bases]
            path = write(f"{n}.toml", f'extends = {names}\nnetwork.deny = ["h{n}.example"]')
        assert sorted(rule.text for rule in Policy.load(path).network.deny) == sorted(reached[-1])

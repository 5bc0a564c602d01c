"""Which specs a policy takes, and how they are read. npm's own libraries are the judges."""

import json
import random
import subprocess
import tomllib

import pytest
from support.node import NODE, NPM

from secure_exec_cli import Policy, PolicyError, policy_warnings
from secure_exec_cli.policy.packages import is_in_range


def ask_npm(library, function, cases):
    script = f"""
        const library = require({str(NPM.parents[1] / "node_modules" / library)!r});
        const cases = JSON.parse(require("fs").readFileSync(0));
        const answer = (each) => {{ try {{ return ({function})(...each) }} catch {{}} }};
        console.log(JSON.stringify(cases.map(answer)))"""
    done = subprocess.run(
        [NODE, "-e", script], input=json.dumps(cases).encode(), capture_output=True, check=True
    )
    return json.loads(done.stdout)


def packages_of(*specs):
    return Policy().with_overrides(packages=specs).packages


def test_the_forms_of_a_spec():
    specs = ["lodash", "@a/b@>=1 <3", "JSONStream@next", "npm:chart.js@4.4.0-rc.1", "zod@3", "zod@4", "zod"]
    assert packages_of(*specs) == {
        "@a/b": ">=1 <3",
        "JSONStream": "next",
        "chart.js": "4.4.0-rc.1",
        "lodash": "*",
        "zod": "4",
    }


@pytest.mark.parametrize(
    "spec",
    [
        *("", "@", "@a", "a@", "a b", "a,b", "lodash/fp", "user/repo", "node_modules", "a\n", "a@1\n"),
        *(
            "--registry=x",
            "-g",
            "a@--force",
            ".",
            "../a",
            "/a",
            "~/a",
            "a.tgz",
            "a@b.tar.gz",
            "a@.",
            "a@../b",
        ),
        *("github:a/b", "a@npm:b@1", "a@file:b", "git@127.0.0.1:a.git", "a@https://u:t0ken@127.0.0.1/a"),
    ],
)
def test_only_a_name_in_the_registry_is_taken(spec):
    with pytest.raises(PolicyError, match=r"^--with: expected") as raised:
        packages_of(spec)
    assert "t0ken" not in str(raised.value)


def test_npm_takes_no_accepted_spec_for_an_address():
    pieces = [*"a1.@/~^-_ :#*|", "..", ".tgz", ".tar", "gz", "file:", "git+", "npm:", "C:"]
    choose, accepted = random.Random(14), set()
    for _ in range(6000):
        name, wanted = ("".join(choose.choices(pieces, k=choose.randint(0, 4))) for _ in range(2))
        for spec in (name, f"a@{wanted}", f"@a/{name}"):
            try:
                accepted.update(packages_of(spec).items())
            except PolicyError:
                continue
    kinds = ask_npm(
        "npm-package-arg", "(name, wanted) => library.resolve(name, wanted).type", sorted(accepted)
    )
    assert len(kinds) > 500 and set(kinds) <= {"version", "range", "tag", None}  # None: npm refuses it


def test_ranges_mean_what_they_do_to_npm():
    choose = random.Random(14)

    def version(parts, digits="012"):
        return ".".join(choose.choices(digits, k=parts)) + choose.choice(["", "", "-rc.1"]) * (parts == 3)

    def comparator():
        parts = choose.randint(1, 3)
        partial = version(parts) + choose.choice(["", ".x"]) * (parts < 3)
        return choose.choice(["", "", "^", "~", ">", ">=", "<", "<=", "=", "v"]) + partial

    ranges = [
        choose.choice([" ", " || "]).join(comparator() for _ in range(choose.randint(1, 2)))
        for _ in range(3000)
    ]
    cases = [(version(3), wanted) for wanted in (*ranges, "1.0.0 - 2.0.0", "x")]
    expected = ask_npm("semver", "(version, range) => library.satisfies(version, range, true)", cases)
    assert [
        case for case, verdict in zip(cases, expected, strict=True) if is_in_range(*case) != verdict
    ] == []
    assert is_in_range("1.0.0", "latest") is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("zod = 4", 'a version in quotes, such as "4.6.7"'),
        ('chart.js = "4"', "A name with a dot needs quotes"),
        ('zod = "github:a/b"', "never from git"),
        ('"../a" = "1"', "the name of one package"),
    ],
)
def test_a_mistake_in_the_section_is_explained(text, words):
    with pytest.raises(PolicyError, match=words):
        Policy.from_dict(tomllib.loads(f"[packages]\n{text}"))


def test_extends_merges_and_show_keeps_the_section(cli):
    cli.write("base.toml", '[packages]\nzod = "3"\n"@a/b" = "1.0.0"')
    cli.write("policy.toml", 'extends = "base.toml"\n[packages]\nzod = "^4"')
    shown = cli("policy", "show", "policy.toml")
    assert tomllib.loads(shown.stdout.decode())["packages"] == {"@a/b": "1.0.0", "zod": "^4"}
    [warning] = policy_warnings(cli.folder / "policy.toml")
    assert "zod@^4" in warning

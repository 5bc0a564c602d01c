"""Random valid policies, as plain data, for property tests."""

from secure_exec_cli.limits import LIMITS

ODD = ["plain", "two words", 'q"uo\\te', "é😀", "#[x] ##[y] [[A|b]]", "line\nbreak\t\x7f\u202e"]
FOLDERS = ["data", *ODD]
AMOUNTS = {
    "duration": ["1us", "0.0015ms", "1234567.891ms", "20.5s", "30s", "1m30s", "10000000.25s", "365d"],
    "size": ["1B", "1000001B", "1kB", "1.5GiB", "64MiB", "3GB", "1024TiB"],
    "count": [1, 16, 500, 1024, 10**6, 2**63 - 1],
}
RULES = [
    "a.example",
    "*.b.example",
    "faß.example:8080",
    "https://c.example/v1/",
    "[::1]:81",
    {"url": "d.example", "methods": ["get", "POST"]},
]


def furnish(folder):
    """Make all that a random policy in `folder` may name."""
    for name in FOLDERS:
        (folder / name).mkdir(parents=True)
        (folder / name / "file").touch()
    return folder


def random_policy(rng, base=None):
    """Any key may be left out, except one that is needed and that the policy `base` lacks."""

    def some(choices):
        return rng.sample(choices, rng.randint(1, min(3, len(choices))))

    def file():
        return f"{rng.choice(FOLDERS)}/file"

    def variables():
        names = ["A", "B", "é", "a.b", "#"]
        return table({"pass": some(names), "set": {name: rng.choice(["", *ODD]) for name in some(names)}})

    def table(optional, needed=None, inherited=None):
        if inherited:
            optional, needed = optional | needed, None
        return {key: value for key, value in optional.items() if rng.random() < 0.6} | (needed or {})

    def program(inherited, optional, needed):
        shared = {"cwd": rng.choice(FOLDERS), "env": variables(), "timeout": rng.choice(AMOUNTS["duration"])}
        command = [rng.choice(["cat", "./program"]), *some(ODD)]
        return table(shared | optional, {"command": command, **needed}, inherited)

    def secret(inherited):
        source = rng.choice([{"from_env": f"TOKEN_{rng.randrange(9)}"}, {"from_file": file()}])
        return table({}, {**source, "hosts": some(RULES)}, inherited)

    def named(names, inherited, make):
        return {name: make((inherited or {}).get(name)) for name in some(names)}

    def functions(inherited):
        return named(
            ["get", "put"], inherited, lambda old: program(old, {"description": rng.choice(ODD)}, {})
        )

    def server(inherited):
        return program(inherited, {}, {"tools": some(["search_*", "get-issue", "a.b/c"])})

    base = base or {}
    allow = some([*RULES, {"url": "e.example", "private": True}])
    mounts = [
        table({"write": rng.random() < 0.5}, {"host": host, "guest": f"/{rng.getrandbits(32)}/{host}"})
        for host in some(FOLDERS)
    ]
    return table(
        {
            "limits": table({key: rng.choice(["none", *AMOUNTS[each.unit]]) for key, each in LIMITS.items()}),
            "runtime": table({"isolation": rng.choice(["process", "none"])}),
            "network": table(
                {
                    "allow": allow,
                    "deny": some(["x.example", "10.0.0.0/8"]),
                    "ca_file": file(),
                    "proxy": "http://[::1]:3128",
                }
            ),
            "env": variables(),
            "secrets": named(["KEY", "OTHER"], base.get("secrets"), secret),
            "mounts": mounts,
            "modules": table({"roots": some(FOLDERS)}),
            "functions": named(["orders", "users"], base.get("functions"), functions),
            "mcp": named(["tracker", "wiki"], base.get("mcp"), server),
            "tools": named(
                ["jq", "g++", "a.b"], base.get("tools"), lambda old: table({}, {"wasm": file()}, old)
            ),
        }
    )
